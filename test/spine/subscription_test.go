package spine

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/armature-rp/armature/test/harness"
)

const notification = "?api-version=2.0"

func TestANotificationIsEchoed(t *testing.T) {
	t.Parallel()
	s := start(t)
	for name, body := range map[string]string{
		"with an RFC 1123 date":    `{"state":"Registered","registrationDate":"Thu, 15 Jan 2026 08:00:00 GMT","properties":{}}`,
		"with an ISO 8601 date":    `{"state":"Registered","registrationDate":"2026-01-15T08:00:00Z","properties":{}}`,
		"with unknown properties":  `{"state":"Warned","registrationDate":"2026-01-15T08:00:00Z","properties":{"new":[1]},"newer":true}`,
		"when Deleted comes first": `{"state":"Deleted","registrationDate":"2026-01-15T08:00:00Z","properties":{}}`,
	} {
		t.Run(name, func(t *testing.T) {
			target := harness.NewSubscription() + notification
			for range 2 {
				assert.JSONEq(t, body, s.Put(t, target, body).Expect(t, http.StatusOK).Body)
			}
		})
	}
}

func TestABadNotificationChangesNothing(t *testing.T) {
	t.Parallel()
	s := start(t)
	for name, body := range map[string]string{"an unknown state": `{"state":"Asleep"}`, "no state": `{"properties":{}}`} {
		t.Run(name, func(t *testing.T) {
			id := s.newID(t)
			assertBlames(t, s.Put(t, subscriptionOf(id)+notification, body).Expect(t, http.StatusBadRequest), "state")
			s.Put(t, id, widgetBody).Expect(t, http.StatusCreated)
		})
	}
}

func TestTheFrontendNeverRegistersASubscription(t *testing.T) {
	t.Parallel()
	s := start(t)
	subscription := harness.NewSubscription()
	id := widgetID(subscription, "one")
	for range 2 {
		s.Get(t, id).Expect(t, http.StatusNotFound)
		assert.Empty(t, s.List(t, subscription+namespace+"/widgets"))
		s.Put(t, id, widgetBody).ExpectError(t, http.StatusNotFound, "SubscriptionNotFound")
	}
}

func TestEachStateAllowsItsVerbs(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, test := range []struct {
		state         string
		allowsDeletes bool
	}{
		{"Warned", true},
		{"Suspended", true},
		{"Unregistered", false},
		{"Deleted", true},
	} {
		t.Run(test.state, func(t *testing.T) {
			t.Parallel()
			id := s.newID(t)
			created := s.Put(t, id, widgetBody)
			s.Finish(t, created)
			s.world.Hold(harness.Deletes(id))
			s.Notify(t, subscriptionOf(id), test.state)

			s.Get(t, id).Expect(t, http.StatusOK)
			s.Get(t, created.StatusURL()).Expect(t, http.StatusOK)
			assert.Equal(t, []string{id}, s.List(t, widgetsIn(subscriptionOf(id), "group")))
			refused := []*harness.Response{s.Put(t, id+"-new", widgetBody), s.Put(t, id, widgetBody), s.Patch(t, id, resize)}
			if deleted := s.Delete(t, id); test.allowsDeletes {
				s.Get(t, deleted.Expect(t, http.StatusAccepted).StatusURL()).Expect(t, http.StatusOK)
			} else {
				refused = append(refused, deleted)
			}
			for _, response := range refused {
				response.ExpectError(t, http.StatusConflict, "InvalidSubscriptionState")
			}

			s.Notify(t, subscriptionOf(id), "Registered")
			s.Create(t, id+"-new", widgetBody)
		})
	}
}

func TestBillingCanBlockCreatesAlone(t *testing.T) {
	t.Parallel()
	s := start(t)
	id := s.newWidget(t)
	s.Put(t, subscriptionOf(id)+notification, `{"state":"Registered","registrationDate":"Thu, 15 Jan 2026 08:00:00 GMT",
		"properties":{"additionalProperties":{"billingProperties":{"additionalStateInformation":{"blockNewResourceCreation":{"value":true}}}}}}`,
	).Expect(t, http.StatusOK)

	s.Put(t, id+"-new", widgetBody).Expect(t, http.StatusConflict)
	s.Finish(t, s.Put(t, id, widgetWith(`"size":2`)))

	s.Notify(t, subscriptionOf(id), "Registered")
	s.Put(t, id+"-new", widgetBody).Expect(t, http.StatusCreated)
}

func TestADeletedSubscriptionLosesEverythingRestrictedOrNot(t *testing.T) {
	t.Parallel()
	s := start(t)
	widget, bystander := s.newWidget(t), s.newWidget(t)
	subscription := subscriptionOf(widget)
	children := []string{widget + "/parts/p", widget + "/locks/l", widget + "/notes/n"}
	s.createAll(t, childBody, children...)
	s.createAll(t, childBody, widget+"/parts/p/bolts/b")
	before := s.Get(t, bystander)

	release := s.world.Hold(harness.Deletes())
	s.Notify(t, subscription, "Deleted")
	s.world.AwaitCall(t, harness.Deletes())
	s.Notify(t, subscription, "Deleted")
	release()

	s.AwaitGone(t, widget)
	for _, id := range children {
		s.Get(t, id).Expect(t, http.StatusNotFound)
	}
	assert.Empty(t, s.world.Things(subscription))
	s.Notify(t, subscription, "Deleted")
	s.assertUnchanged(t, before)
}

func TestASubscriptionRegisteredAgainKeepsOnlyItsNewResources(t *testing.T) {
	t.Parallel()
	s := start(t)
	old := s.newWidget(t)
	subscription, fresh := subscriptionOf(old), old+"-new"
	release := s.world.Hold(harness.Deletes(old))
	s.Notify(t, subscription, "Deleted")
	s.Notify(t, subscription, "Registered")

	s.Patch(t, old, resize).Expect(t, http.StatusConflict)
	s.Put(t, old+"/parts/p", childBody).Expect(t, http.StatusConflict)
	s.Create(t, fresh, widgetBody)

	release()
	s.AwaitGone(t, old)
	assert.Equal(t, "Succeeded", s.Get(t, fresh).State())
	assert.Equal(t, []string{fresh}, s.world.Things(subscription))
}
