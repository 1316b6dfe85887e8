package contract

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/armature-rp/armature/test/harness"
)

func TestAnEmptyListAndALastPageHaveAValueAndNoNextLink(t *testing.T) {
	s := start(t)
	assert.JSONEq(t, `{"value":[]}`, s.Get(t, s.gadgets).Body)
	s.Create(t, s.id, gadgetBody)
	s.Create(t, s.id+"2", gadgetBody)
	pages := s.Pages(t, s.gadgets+"?$top=1")
	assert.NotContains(t, pages[len(pages)-1].Body, "nextLink")
}

func TestANewOperationIsVisibleOnAnotherReplicaAtOnce(t *testing.T) {
	s := start(t)
	replica := s.deployment.Frontend(t).Client(newVersion)
	replica.Get(t, s.Put(t, s.id, gadgetBody).StatusURL()).Expect(t, http.StatusOK)
}

func TestARecreatedResourceIsVisibleOnAnotherReplica(t *testing.T) {
	s := start(t)
	replica := s.deployment.Frontend(t).Client(newVersion)
	s.Create(t, s.id, gadgetBody)
	s.Finish(t, s.Delete(t, s.id))
	replica.Get(t, s.id).Expect(t, http.StatusNotFound)
	s.Create(t, s.id, gadgetBody)
	replica.Get(t, s.id).Expect(t, http.StatusOK)
}

func TestAnIdenticalSecondPutChangesNoProperty(t *testing.T) {
	s := start(t)
	body := gadgetWith(`"min":1,"label":"a"`)
	before := s.Create(t, s.id, body)
	s.Finish(t, s.Put(t, s.id, body).Expect(t, http.StatusOK))
	assert.JSONEq(t, before.Text("properties"), s.Get(t, s.id).Text("properties"))
}

func TestANullEntryRemovesAUserAssignedIdentity(t *testing.T) {
	s := start(t)
	identities := s.group + "/providers/Microsoft.ManagedIdentity/userAssignedIdentities/"
	a, b := identities+"a", identities+"b"
	s.Create(t, s.id, fmt.Sprintf(`{"location":"eastus","identity":{"type":"UserAssigned","userAssignedIdentities":{%q:{},%q:{}}}}`, a, b))
	s.Finish(t, s.Patch(t, s.id, fmt.Sprintf(`{"identity":{"userAssignedIdentities":{%q:null,%q:{}}}}`, a, b)))
	assert.JSONEq(t, fmt.Sprintf(`{%q:{}}`, b), s.Get(t, s.id).Text("identity.userAssignedIdentities"))
}

func TestAtTheFirstSucceededAnotherPatchIsAccepted(t *testing.T) {
	s := start(t)
	s.Create(t, s.id, gadgetBody)
	for i := range 4 {
		s.Finish(t, s.Patch(t, s.id, fmt.Sprintf(`{"properties":{"min":%d}}`, i)).Expect(t, http.StatusAccepted))
	}
}

func TestPreflightPassesOverAnExpressionWhereAnObjectBelongs(t *testing.T) {
	s := start(t)
	for _, properties := range []string{`"[parameters('p')]"`, `{"network":"[variables('n')]","min":"[add(1,2)]","max":1}`} {
		assert.JSONEq(t, `{"status":"Succeeded"}`, s.preflight(t, template("gadgets", "one", `"location":"[resourceGroup().location]","properties":`+properties)).Body)
	}
}

func TestAChildCannotBeCreatedUnderADeletingParent(t *testing.T) {
	s := start(t)
	s.Create(t, s.id, gadgetBody)
	s.world.Hold(harness.Deletes(s.id))
	s.Delete(t, s.id).Expect(t, http.StatusAccepted)
	s.Put(t, s.id+"/parts/p", itemBody).Expect(t, http.StatusConflict)
}

func TestAChangeToASubscriptionsPropertiesAloneIsStored(t *testing.T) {
	s := start(t)
	block := func(value bool) {
		s.Put(t, s.subscription+"?api-version=2.0", fmt.Sprintf(`{"state":"Registered","registrationDate":"Thu, 15 Jan 2026 08:00:00 GMT",
			"properties":{"additionalProperties":{"billingProperties":{"additionalStateInformation":{"blockNewResourceCreation":{"value":%t}}}}}}`, value)).Expect(t, http.StatusOK)
	}
	block(true)
	s.Put(t, s.id, gadgetBody).Expect(t, http.StatusConflict)
	block(false)
	s.Put(t, s.id, gadgetBody).Expect(t, http.StatusCreated)
}

func TestAfterTheFirst404ACreateSucceeds(t *testing.T) {
	s := start(t)
	for range 3 {
		s.Create(t, s.id, gadgetBody)
		s.Delete(t, s.id).Expect(t, http.StatusAccepted)
		s.AwaitGone(t, s.id)
	}
}
