package spine

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/armature-rp/armature/test/harness"
)

func TestAResourceIsCreatedUpdatedDeletedAndCreatedAgain(t *testing.T) {
	t.Parallel()
	s := start(t)
	id := s.newID(t)
	subscription := subscriptionOf(id)
	s.Get(t, id).Expect(t, http.StatusNotFound)
	s.Patch(t, id, resize).Expect(t, http.StatusNotFound)

	created := s.Put(t, id, widgetBody).Expect(t, http.StatusCreated)
	assertRunning(t, created.State())
	s.Finish(t, created)
	assertFields(t, s.Get(t, id), fields{
		"id": `"` + id + `"`, "name": `"one"`, "type": `"Contoso.Widgets/widgets"`, "location": `"eastus"`,
		"properties.size": "1", "properties.provisioningState": `"Succeeded"`,
	})
	assert.Equal(t, []string{id}, s.world.Things(subscription))

	replaced := s.Put(t, id, widgetWith(`"size":5`)).Expect(t, http.StatusOK)
	assertRunning(t, replaced.State())
	s.Finish(t, replaced)
	assertFields(t, s.Get(t, id), fields{"properties.size": "5"})

	patched := s.Patch(t, id, resize).Expect(t, http.StatusAccepted)
	assert.Empty(t, patched.Body)
	s.Finish(t, patched)
	assertFields(t, s.Get(t, id), fields{"properties.size": "2"})

	deleted := s.Delete(t, id).Expect(t, http.StatusAccepted)
	assert.Empty(t, deleted.Body)
	s.Finish(t, deleted)
	s.Get(t, id).Expect(t, http.StatusNotFound)
	assert.Empty(t, s.List(t, widgetsIn(subscription, "group")))
	assert.Empty(t, s.world.Things(subscription))

	s.Create(t, id, widgetBody)
	assert.Equal(t, []string{id}, s.world.Things(subscription))
}

func TestPutStoresWhatTheSpecSays(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, test := range []struct {
		name, body string
		want       fields
	}{
		{"defaults fill gaps", widgetWith(`"size":1,"network":{}`),
			fields{"properties.color": `"Red"`, "properties.network.mtu": "1500", "properties.label": absent}},
		{"a given value beats its default", widgetWith(`"size":1,"color":"Blue"`), fields{"properties.color": `"Blue"`}},
		{"names and enum values take the spec's case", `{"LOCATION":"eastus","Properties":{"SIZE":3,"color":"gREEN"}}`,
			fields{"location": `"eastus"`, "properties.size": "3", "properties.color": `"Green"`, "Properties": absent}},
		{"an open enum takes other values", widgetWith(`"size":1,"finish":"Satin"`), fields{"properties.finish": `"Satin"`}},
		{"read-only fields are ignored", `{"name":"other","type":"A.B/c","location":"eastus","properties":{"size":1,"endpoint":"mine"}}`,
			fields{"name": `"one"`, "type": `"Contoso.Widgets/widgets"`, "properties.endpoint": `""`}},
		{"a required read-only field is empty until it is known", widgetBody, fields{"properties.endpoint": `""`}},
		{"a secret is not returned", widgetWith(`"size":1,"password":"hunter2"`), fields{"properties.password": absent}},
		{"every digit is kept", widgetWith(`"size":1,"serial":9007199254740993,"settings":{"pi":3.14159265358979323846}`),
			fields{"properties.serial": "9007199254740993", "properties.settings.pi": "3.14159265358979323846"}},
		{"array order and JSON types are kept", widgetWith(`"size":1,"ports":[443,22,80],"settings":{"mixed":["1",1,true,{}]}`),
			fields{"properties.ports": "[443,22,80]", "properties.settings.mixed": `["1",1,true,{}]`}},
		{"location and tags come back as typed", `{"location":"East US","tags":{"Team":"Blue"},"properties":{"size":1}}`,
			fields{"location": `"East US"`, "tags": `{"Team":"Blue"}`}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			id := s.newID(t)
			created := s.Put(t, id, test.body).Expect(t, http.StatusCreated)
			assertFields(t, created, test.want)
			s.Finish(t, created)
			assertFields(t, s.Get(t, id), test.want)
		})
	}
}

const fullWidget = `{"location":"eastus","tags":{"a":"1","b":"2"},"properties":{"size":7,"color":"Blue","label":"old",
	"material":"steel","password":"hunter2","ports":[1,2],"network":{"cidr":"10.0.0.0/8","mtu":9000}}}`

func TestAnUpdateChangesWhatItsVerbSays(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, test := range []struct {
		name, method, body string
		want               fields
	}{
		{"PUT resets what it leaves out", http.MethodPut, widgetBody,
			fields{"properties.color": `"Red"`, "properties.label": absent, "tags.a": absent}},
		{"PUT keeps an immutable field that it leaves out", http.MethodPut, widgetBody, fields{"properties.material": `"steel"`}},
		{"PUT keeps a location that it leaves out", http.MethodPut, `{"properties":{"size":1}}`, fields{"location": `"eastus"`}},
		{"PUT may respell the location", http.MethodPut, `{"location":"East US","properties":{"size":1}}`, fields{"properties.size": "1"}},
		{"the same PUT again is harmless", http.MethodPut, fullWidget, fields{"properties.size": "7", "properties.label": `"old"`}},
		{"PATCH keeps what it leaves out, and applies no default", http.MethodPatch, resize,
			fields{"properties.size": "2", "properties.color": `"Blue"`, "properties.label": `"old"`, "tags.a": `"1"`}},
		{"PATCH merges objects", http.MethodPatch, `{"properties":{"network":{"cidr":"10.1.0.0/16"}}}`,
			fields{"properties.network.cidr": `"10.1.0.0/16"`, "properties.network.mtu": "9000"}},
		{"PATCH replaces arrays", http.MethodPatch, `{"properties":{"ports":[3]}}`, fields{"properties.ports": "[3]"}},
		{"PATCH removes with null", http.MethodPatch, `{"properties":{"label":null}}`, fields{"properties.label": absent}},
		{"PATCH replaces tags whole", http.MethodPatch, `{"tags":{"c":"3"}}`, fields{"tags": `{"c":"3"}`}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			id := s.newID(t)
			s.Create(t, id, fullWidget)
			s.Finish(t, s.Send(t, test.method, id, test.body))
			assertFields(t, s.Get(t, id), test.want)
		})
	}
}

func TestTheBodyOfAGetCanBePutBack(t *testing.T) {
	t.Parallel()
	s := start(t)
	id := s.newID(t)
	before := s.Create(t, id, fullWidget)
	s.Finish(t, s.Put(t, id, before.Body).Expect(t, http.StatusOK))
	assert.JSONEq(t, before.Text("properties"), s.Get(t, id).Text("properties"))
}

func TestPathsMatchLooselyAndIDsShowTheLastSpelling(t *testing.T) {
	t.Parallel()
	s := start(t)
	subscription := s.Register(t)
	id := widgetsIn(subscription, "Group1") + "/Lab1"
	s.Create(t, id, widgetBody)

	for name, target := range map[string]string{
		"upper case":           strings.ToUpper(id),
		"lower case":           strings.ToLower(id),
		"an upper-case query":  id + "?API-VERSION=" + apiVersion,
		"a doubled slash":      strings.Replace(id, "/widgets/", "//widgets/", 1),
		"a slash at the end":   id + "/",
		"an escaped character": strings.Replace(id, "Lab1", "%4Cab1", 1),
	} {
		t.Run(name, func(t *testing.T) {
			assert.Equal(t, id, s.Get(t, target).Expect(t, http.StatusOK).Text("id"))
		})
	}
	assert.Equal(t, []string{id}, s.List(t, widgetsIn(subscription, "GROUP1")))

	respelled := widgetsIn(subscription, "GROUP1") + "/LAB1"
	s.Finish(t, s.Put(t, respelled, widgetBody).Expect(t, http.StatusOK))
	assertFields(t, s.Get(t, id), fields{"id": `"` + respelled + `"`, "name": `"LAB1"`})
}

func TestUnusualNamesComeBackUnescaped(t *testing.T) {
	t.Parallel()
	s := start(t)
	for _, name := range []string{"two words", "größe", "a+b", "rocket🚀", "widgets", "providers"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			subscription := s.Register(t)
			got := s.Create(t, widgetID(subscription, url.PathEscape(name)), widgetBody)
			assert.Equal(t, name, got.Text("name"))
			assert.Equal(t, widgetID(subscription, name), got.Text("id"))
		})
	}
}

func TestAChildNeedsItsParent(t *testing.T) {
	t.Parallel()
	s := start(t)
	widget := s.newID(t)
	part, bolt := widget+"/parts/p", widget+"/parts/p/bolts/b"
	s.Put(t, part, childBody).ExpectError(t, http.StatusNotFound, "ParentResourceNotFound")
	s.Get(t, widget+"/parts").Expect(t, http.StatusNotFound)

	s.Create(t, widget, widgetBody)
	s.Put(t, bolt, childBody).ExpectError(t, http.StatusNotFound, "ParentResourceNotFound")
	s.Create(t, part, childBody)
	assertFields(t, s.Create(t, bolt, childBody), fields{
		"id": `"` + bolt + `"`, "name": `"b"`, "type": `"Contoso.Widgets/widgets/parts/bolts"`,
		"location": absent, "tags": absent,
	})
}

func TestASynchronousRouteAnswersWithTheOutcome(t *testing.T) {
	t.Parallel()
	s := start(t)
	note := s.newWidget(t) + "/notes/n"

	created := s.Put(t, note, childBody).Expect(t, http.StatusCreated)
	assert.Equal(t, "Succeeded", created.State())
	assert.Empty(t, created.StatusURL())
	assertFields(t, s.Put(t, note, `{"properties":{"text":"bye"}}`).Expect(t, http.StatusOK), fields{"properties.text": `"bye"`})

	s.Delete(t, note).Expect(t, http.StatusOK)
	s.Get(t, note).Expect(t, http.StatusNotFound)
	s.Delete(t, note).Expect(t, http.StatusNoContent)
	assert.Empty(t, s.world.Calls(harness.Applies(note)), "a type with no provisioner")
}
