package spine

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/armature-rp/armature/test/harness"
)

func widgetTagged(tags string) string {
	return `{"location":"eastus","tags":{` + tags + `},"properties":{"size":1}}`
}

// assertBlames accepts a target inside the field too, such as one tag of "tags".
func assertBlames(t *testing.T, response *harness.Response, field string) {
	t.Helper()
	assert.True(t, slices.ContainsFunc(response.Targets(), func(target string) bool {
		return target == field || strings.HasPrefix(target, field+".") || strings.HasPrefix(target, field+"[")
	}), "want the target %s in %v", field, response)
}

func TestABadPutNamesItsFieldAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := start(t)
	id := s.newID(t)
	before := s.Create(t, id, fullWidget)
	var manyTags []string
	for i := range 51 {
		manyTags = append(manyTags, fmt.Sprintf(`"t%d":""`, i))
	}

	for _, test := range []struct{ name, body, field string }{
		{"a required field is missing", widgetWith(``), "properties.size"},
		{"a string for a number", widgetWith(`"size":"1"`), "properties.size"},
		{"a fraction for an integer", widgetWith(`"size":1.5`), "properties.size"},
		{"below the minimum", widgetWith(`"size":0`), "properties.size"},
		{"above the maximum", widgetWith(`"size":101`), "properties.size"},
		{"too big for int32", widgetWith(`"size":1,"network":{"mtu":2147483648}`), "properties.network.mtu"},
		{"outside a closed enum", widgetWith(`"size":1,"color":"Pink"`), "properties.color"},
		{"against the pattern", widgetWith(`"size":1,"label":"A1"`), "properties.label"},
		{"too long", widgetWith(`"size":1,"label":"` + strings.Repeat("a", 21) + `"`), "properties.label"},
		{"too many items", widgetWith(`"size":1,"ports":[1,2,3,4,5]`), "properties.ports"},
		{"one bad item", widgetWith(`"size":1,"ports":[1,"two"]`), "properties.ports[1]"},
		{"an unknown property", widgetWith(`"size":1,"weight":1`), "properties.weight"},
		{"an unknown nested property", widgetWith(`"size":1,"network":{"speed":1}`), "properties.network.speed"},
		{"an unknown top-level property", `{"location":"eastus","extra":1,"properties":{"size":1}}`, "extra"},
		{"too many tags", widgetTagged(strings.Join(manyTags, ",")), "tags"},
		{"a forbidden character in a tag", widgetTagged(`"a<b":""`), "tags"},
		{"tags that differ only in case", widgetTagged(`"a":"","A":""`), "tags"},
		{"a long tag key", widgetTagged(`"` + strings.Repeat("k", 513) + `":""`), "tags"},
		{"a long tag value", widgetTagged(`"a":"` + strings.Repeat("v", 257) + `"`), "tags"},
		{"a tag that is not a string", widgetTagged(`"a":1`), "tags"},
	} {
		t.Run(test.name, func(t *testing.T) {
			assertBlames(t, s.Put(t, id, test.body).Expect(t, http.StatusBadRequest), test.field)
			s.assertUnchanged(t, before)
			assertBlames(t, s.Put(t, id+"-new", test.body).Expect(t, http.StatusBadRequest), test.field)
			s.Get(t, id+"-new").Expect(t, http.StatusNotFound)
		})
	}
}

func TestABadUpdateNamesItsFieldAndChangesNothing(t *testing.T) {
	t.Parallel()
	s := start(t)
	id := s.newID(t)
	before := s.Create(t, id, fullWidget)
	for _, test := range []struct{ name, method, body, field string }{
		{"PUT of another location", http.MethodPut, `{"location":"westus","properties":{"size":1}}`, "location"},
		{"PUT of an immutable field", http.MethodPut, widgetWith(`"size":1,"material":"wood"`), "properties.material"},
		{"PUT of another provisioningState", http.MethodPut, widgetWith(`"size":1,"provisioningState":"Failed"`), "properties.provisioningState"},
		{"PATCH of an immutable field", http.MethodPatch, `{"properties":{"material":"wood"}}`, "properties.material"},
		{"PATCH out of range", http.MethodPatch, `{"properties":{"size":0}}`, "properties.size"},
		{"PATCH that removes a required field", http.MethodPatch, `{"properties":{"size":null}}`, "properties.size"},
		{"PATCH of an unknown property", http.MethodPatch, `{"properties":{"weight":1}}`, "properties.weight"},
	} {
		t.Run(test.name, func(t *testing.T) {
			assertBlames(t, s.Send(t, test.method, id, test.body).Expect(t, http.StatusBadRequest), test.field)
			s.assertUnchanged(t, before)
		})
	}
}

func TestAllTheFaultsOfABodyComeTogether(t *testing.T) {
	t.Parallel()
	s := start(t)
	refused := s.Put(t, s.newID(t), `{"properties":{"size":0,"color":"Pink","weight":1}}`).Expect(t, http.StatusBadRequest)
	assert.ElementsMatch(t, []string{"location", "properties.size", "properties.color", "properties.weight"}, refused.Targets())
}

func TestAProxyResourceTakesNoLocationOrTags(t *testing.T) {
	t.Parallel()
	s := start(t)
	refused := s.Put(t, s.newWidget(t)+"/parts/p", `{"location":"eastus","tags":{"a":"1"},"properties":{}}`)
	assert.ElementsMatch(t, []string{"location", "tags"}, refused.Expect(t, http.StatusBadRequest).Targets())
}

func TestAnUnreadableBodyChangesNothing(t *testing.T) {
	t.Parallel()
	s := start(t)
	id := s.newID(t)
	before := s.Create(t, id, fullWidget)
	const json = "application/json"
	withSetting := func(value string) string { return widgetWith(`"size":1,"settings":{"a":` + value + `}`) }

	for _, test := range []struct {
		name, contentType, body string
		want                    int
	}{
		{"empty", json, ``, http.StatusBadRequest},
		{"cut short", json, `{"location":`, http.StatusBadRequest},
		{"an array", json, `[]`, http.StatusBadRequest},
		{"null", json, `null`, http.StatusBadRequest},
		{"text after the object", json, widgetBody + `{}`, http.StatusBadRequest},
		{"a duplicate key", json, widgetWith(`"size":1,"size":2`), http.StatusBadRequest},
		{"a duplicate key in another case", json, widgetWith(`"size":1,"Size":2`), http.StatusBadRequest},
		{"nested too deep", json, withSetting(strings.Repeat("[", 65) + strings.Repeat("]", 65)), http.StatusBadRequest},
		{"over 1 MB", json, withSetting(`"` + strings.Repeat("x", 1<<20) + `"`), http.StatusRequestEntityTooLarge},
		{"another media type", "text/plain", widgetBody, http.StatusUnsupportedMediaType},
	} {
		t.Run(test.name, func(t *testing.T) {
			s.With("Content-Type", test.contentType).Put(t, id, test.body).Expect(t, test.want)
			s.assertUnchanged(t, before)
		})
	}
}

func TestABadNameIsRefused(t *testing.T) {
	t.Parallel()
	s := start(t)
	widget := s.newWidget(t)
	subscription := subscriptionOf(widget)
	for _, test := range []struct{ name, id, body string }{
		{"a forbidden character", widgetID(subscription, "a%3Cb"), widgetBody},
		{"an escaped slash", widgetID(subscription, "a%2Fb"), widgetBody},
		{"a control character", widgetID(subscription, "a%01b"), widgetBody},
		{"too long", widgetID(subscription, strings.Repeat("n", 261)), widgetBody},
		{"against the spec's pattern", widget + "/parts/9lives", childBody},
		{"a group that ends in a dot", widgetsIn(subscription, "group.") + "/w", widgetBody},
		{"a group that is too long", widgetsIn(subscription, strings.Repeat("g", 91)) + "/w", widgetBody},
	} {
		t.Run(test.name, func(t *testing.T) {
			assert.NotEmpty(t, s.Put(t, test.id, test.body).Expect(t, http.StatusBadRequest).Targets())
		})
	}
	assert.Equal(t, []string{widget}, s.List(t, subscription+namespace+"/widgets"))
	assert.Empty(t, s.List(t, widget+"/parts"))
}

func TestABadAPIVersionGetsTheSupportedOnes(t *testing.T) {
	t.Parallel()
	s := start(t)
	id := s.newID(t)
	for name, version := range map[string]string{"missing": "", "unknown": "1999-01-01"} {
		t.Run(name, func(t *testing.T) {
			refused := s.frontend.Client(version).Put(t, id, widgetBody).Expect(t, http.StatusBadRequest)
			assert.Contains(t, refused.Text("error.message"), apiVersion)
			s.Get(t, id).Expect(t, http.StatusNotFound)
		})
	}
}

// The client checks the format of every error that it receives.
func TestAnUnknownRouteGetsAnARMError(t *testing.T) {
	t.Parallel()
	s := start(t)
	id := s.newID(t)
	for _, test := range []struct {
		name, method, target string
		want                 int
	}{
		{"the root", http.MethodGet, "/", http.StatusNotFound},
		{"an admin path", http.MethodGet, "/metrics", http.StatusNotFound},
		{"an unknown type", http.MethodGet, subscriptionOf(id) + namespace + "/gadgets", http.StatusNotFound},
		{"an unknown child type", http.MethodGet, id + "/gears/g", http.StatusNotFound},
		{"a verb that the spec lacks", http.MethodPatch, id + "/parts/p", http.StatusMethodNotAllowed},
		{"DELETE of a collection", http.MethodDelete, widgetsIn(subscriptionOf(id), "group"), http.StatusMethodNotAllowed},
	} {
		t.Run(test.name, func(t *testing.T) {
			s.Send(t, test.method, test.target, "").Expect(t, test.want)
		})
	}
}
