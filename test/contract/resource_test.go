package contract

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/armature-rp/armature/test/harness"
)

func isAction(call harness.Call) bool { return len(call.Action) > 0 }

func (s *stack) answerActions() {
	s.world.Script(isAction, func(harness.Call) harness.Answer {
		return harness.Answer{Status: "Succeeded", Output: []byte(`{"key":"secret"}`)}
	})
}

func TestASynchronousActionAnswersWithItsResult(t *testing.T) {
	s := start(t)
	s.answerActions()
	s.post(t, s.id+"/listKeys", "").Expect(t, http.StatusNotFound)
	s.Create(t, s.id, gadgetBody)
	assert.JSONEq(t, `{"key":"secret"}`, s.post(t, s.id+"/LISTKEYS", "").Expect(t, http.StatusOK).Body)
	s.post(t, s.id+"/explode", "").Expect(t, http.StatusNotFound)
	s.post(t, s.id+"/listKeys?api-version="+oldVersion, "").Expect(t, http.StatusNotFound)
}

func TestALongRunningActionChecksItsInputAndLeavesTheStateAlone(t *testing.T) {
	s := start(t)
	s.answerActions()
	s.Create(t, s.id, gadgetBody)
	for _, body := range []string{"", `{"days":0}`, `{"days":"x"}`} {
		assert.Equal(t, []string{"days"}, s.post(t, s.id+"/rotate", body).Expect(t, http.StatusBadRequest).Targets())
	}
	release := s.world.Hold(isAction)
	started := s.post(t, s.id+"/rotate", `{"DAYS":7}`).Expect(t, http.StatusAccepted)
	assert.Empty(t, started.Body)
	assert.Contains(t, string(s.world.AwaitCall(t, isAction).Action), `"days":7`)
	assert.Equal(t, "Succeeded", s.Get(t, s.id).State())
	s.Get(t, started.ResultURL()).Expect(t, http.StatusAccepted)
	s.Finish(t, s.Put(t, s.id, gadgetBody)) // An action runs beside writes.
	release()
	s.Finish(t, started)
	assert.JSONEq(t, `{"key":"secret"}`, s.Get(t, started.ResultURL()).Expect(t, http.StatusOK).Body)

	s.world.Fail(isAction, "Jammed", "It is jammed.")
	failed := s.post(t, s.id+"/rotate", `{"days":1}`)
	assert.Equal(t, "Jammed", s.Wait(t, failed).Text("error.code"))
	assert.Equal(t, "Jammed", s.Get(t, failed.ResultURL()).Text("error.code"))
	assert.Equal(t, "Succeeded", s.Get(t, s.id).State())
}

func TestSynchronousWritesAnswerOnceTheProvisionerHas(t *testing.T) {
	s := start(t)
	s.Create(t, s.id, gadgetBody)
	part := s.id + "/parts/p"
	for _, done := range []*harness.Response{
		s.Put(t, part, itemBody).Expect(t, http.StatusCreated),
		s.Patch(t, part, `{"properties":{"size":2}}`).Expect(t, http.StatusOK),
	} {
		assert.Equal(t, "Succeeded", done.State())
		assert.Empty(t, done.StatusURL())
	}
	assert.Equal(t, []string{part}, s.world.Things(s.id))
	stop := s.world.Fail(harness.Deletes(part), "Stuck", "It is stuck.")
	assert.Equal(t, "Stuck", s.Delete(t, part).Text("error.code"))
	s.Get(t, part).Expect(t, http.StatusOK)
	stop()
	s.Delete(t, part).Expect(t, http.StatusOK)
	assert.Empty(t, s.world.Things(s.id))
	s.Delete(t, part).Expect(t, http.StatusNoContent)
}

func TestAnOlderVersionNeitherShowsNorLosesNewerFields(t *testing.T) {
	s := start(t)
	before := s.Create(t, s.id, `{"location":"eastus","sku":{"name":"S1"},"kind":"k","zones":["2","1"],
		"properties":{"tier":"gold","network":{"cidr":"10.0.0.0/8","mtu":9000}}}`)
	assert.Equal(t, `["S1","k",["2","1"],9000]`, before.Text("[sku.name,kind,zones,properties.network.mtu]"))
	old := s.id + "?api-version=" + oldVersion
	seen := s.Get(t, old).Expect(t, http.StatusOK)
	assert.NotRegexp(t, "tier|mtu|sku|zones", seen.Body+s.Get(t, s.gadgets+"?api-version="+oldVersion).Body)
	s.Finish(t, s.Put(t, old, seen.Body))
	s.Finish(t, s.Patch(t, old, `{"properties":{"network":{"cidr":"10.0.0.0/8"}}}`))
	assert.JSONEq(t, before.Body, s.Get(t, s.id).Body)
	s.Put(t, old, gadgetWith(`"tier":"tin"`)).Expect(t, http.StatusBadRequest)
}

func TestASingletonHasOneNameAndGoesWithItsParent(t *testing.T) {
	s := start(t)
	s.Create(t, s.id, gadgetBody)
	assert.Equal(t, "default", s.Create(t, s.id+"/settings/default", itemBody).Text("name"))
	s.Get(t, s.id+"/settings/DEFAULT").Expect(t, http.StatusOK)
	s.Put(t, s.id+"/settings/other", itemBody).Expect(t, http.StatusNotFound)
	s.Finish(t, s.Delete(t, s.id))
	s.Get(t, s.id+"/settings/default").Expect(t, http.StatusNotFound)
}

func TestASubscriptionLevelResourceLivesOutsideGroups(t *testing.T) {
	s := start(t)
	list := s.subscription + namespace + "/policies"
	s.Create(t, list+"/p", itemBody)
	assert.Equal(t, []string{list + "/p"}, s.List(t, list))
	s.Put(t, s.group+namespace+"/policies/p", itemBody).Expect(t, http.StatusNotFound)
	s.Notify(t, s.subscription, "Deleted")
	s.AwaitGone(t, list+"/p")
}

func TestAnUnregisteredSubscriptionLosesOnlyItsExtensionResources(t *testing.T) {
	s := start(t)
	s.Create(t, s.id, gadgetBody)
	var badges []string
	for _, scope := range []string{s.subscription, s.group, s.id, s.group + "/providers/Microsoft.Compute/virtualMachines/vm"} {
		badge := scope + namespace + "/badges/b"
		assert.Equal(t, "Contoso.Gadgets/badges", s.Create(t, badge, itemBody).Text("type"))
		assert.Equal(t, []string{badge}, s.List(t, scope+namespace+"/badges"))
		badges = append(badges, badge)
	}
	s.Notify(t, s.subscription, "Unregistered")
	for _, badge := range badges {
		s.AwaitGone(t, badge)
	}
	assert.Equal(t, []string{s.id}, s.world.Things(s.subscription))
}

func TestAReadOnlyCollectionComesFromItsFileOrIsEmpty(t *testing.T) {
	s := start(t)
	models := s.subscription + namespace + "/locations/eastus/models"
	assert.Equal(t, []string{models + "/small", models + "/large"}, s.List(t, models+"?$top=1"))
	assert.Equal(t, "9", s.Get(t, models+"/LARGE").Text("properties.size"))
	s.Get(t, models+"/none").Expect(t, http.StatusNotFound)
	s.Put(t, models+"/small", itemBody).Expect(t, http.StatusMethodNotAllowed)
	assert.Empty(t, s.List(t, s.subscription+namespace+"/offers"))
}

func TestASystemIdentityComesFromARMsHeaders(t *testing.T) {
	s := start(t)
	const principal, tenant = "11111111-1111-1111-1111-111111111111", "22222222-2222-2222-2222-222222222222"
	arm := s.With("x-ms-identity-principal-id", principal).With("x-ms-client-tenant-id", tenant)
	identityURL := s.world.URL + "/identity"
	arm.With("x-ms-identity-url", identityURL).Create(t, s.id, `{"location":"eastus","identity":{"type":"SystemAssigned","principalId":"mine"}}`)
	assert.Equal(t, identityURL, s.world.AwaitCall(t, harness.Applies(s.id)).IdentityURL)
	s.Finish(t, s.Patch(t, s.id, `{"tags":{"a":"b"}}`))
	assert.JSONEq(t, fmt.Sprintf(`{"type":"SystemAssigned","principalId":%q,"tenantId":%q}`, principal, tenant), s.Get(t, s.id).Text("identity"))
	s.Finish(t, s.Patch(t, s.id, `{"identity":{"type":"None"}}`))
	assert.JSONEq(t, `{"type":"None"}`, s.Get(t, s.id).Text("identity"))
}

func TestOnlyAllowedLocationsTakeResources(t *testing.T) {
	s := start(t)
	s.Put(t, s.id, `{"location":"mars"}`).ExpectError(t, http.StatusBadRequest, "LocationNotAvailableForResourceType")
	assert.Equal(t, "westeurope", s.Create(t, s.id, `{"location":"westeurope"}`).Text("location"))
}

func TestRulesSeeTheNewBodyTheOldOneAndTheParent(t *testing.T) {
	s := start(t)
	violates := func(r *harness.Response, target, message string) {
		t.Helper()
		assert.Equal(t, []string{target}, r.Expect(t, http.StatusBadRequest).Targets())
		assert.Contains(t, r.Body, `"RuleViolated"`)
		assert.Contains(t, r.Body, message)
	}
	violates(s.Put(t, s.id, gadgetWith(`"min":6,"max":5`)), "properties.min", "above the maximum")
	s.Create(t, s.id, gadgetWith(`"min":1,"max":5`))
	violates(s.Patch(t, s.id, `{"properties":{"min":6}}`), "properties.min", "above the maximum")
	violates(s.Put(t, s.id+"/parts/p", `{"properties":{"size":6}}`), "properties.size", "too large")
	s.Create(t, s.id+"/parts/p", `{"properties":{"size":5}}`)
	violates(s.Put(t, s.id+"/parts/p", itemBody), "properties.size", "cannot shrink")
}
