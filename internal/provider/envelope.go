package provider

import (
	"cmp"
	"slices"

	"github.com/armature-rp/armature/internal/spec"
)

// deriveSchemas works out each endpoint's request and response schemas, and the
// type's stored one.
func (t *Type) deriveSchemas() {
	for _, e := range t.Endpoints() {
		if e.List != nil {
			e.Item = e.List.Result().At("value").Items
		}
		e.Response = cmp.Or(e.Get.Result(), e.Put.Result(), e.Patch.Result(), e.Item)
		if e.Put != nil {
			e.Body = envelope(spec.Accepting(e.Put.Body, e.Response))
		} else {
			e.Body = envelope(e.Response)
		}
		if e.PatchBody = e.Body; e.Patch != nil && e.Patch.Body != nil {
			e.PatchBody = spec.Union(e.Body, e.Patch.Body)
		}
		if e.Put != nil || e.Get != nil || e.Patch != nil {
			t.Stored = spec.Union(t.Stored, e.PatchBody)
		}
	}
	t.States = States{
		Creating: t.state("Accepted", "Creating", "Provisioning"),
		Updating: t.state("Updating", "Accepted", "Provisioning", "Creating"),
		Deleting: t.state("Deleting", "Accepted", "Updating"),
	}
}

// envelope returns a request schema in which the fields that Armature sets are
// read-only, whether an old spec leaves them out or calls them writable.
func envelope(body *spec.Schema) *spec.Schema {
	if body == nil || len(body.Properties) == 0 {
		body = &spec.Schema{Type: "object", Additional: &spec.Schema{}}
	}
	readOnly := &spec.Schema{ReadOnly: true}
	body = spec.Union(body, &spec.Schema{Properties: map[string]*spec.Schema{
		"id": readOnly, "name": readOnly, "type": readOnly, "etag": readOnly, "systemData": readOnly,
	}})
	for _, path := range [][]string{{"id"}, {"name"}, {"type"}, {"etag"}, {"eTag"}, {"systemData"}, {"properties", "provisioningState"}} {
		body = body.With(func(s *spec.Schema) { s.ReadOnly = true }, path...)
	}
	// Some emitters mark the whole bag as create-only, which no author means.
	body = body.With(func(s *spec.Schema) { s.Mutability = spec.Inherited }, "properties")
	return body.With(func(s *spec.Schema) { s.Mutability = spec.Immutable }, "location")
}

// state picks the first word that every version's provisioningState lists, or
// else the first that they all admit.
func (t *Type) state(words ...string) string {
	for _, listed := range []bool{true, false} {
		for _, word := range words {
			refused := slices.ContainsFunc(t.Endpoints(), func(e *Endpoint) bool {
				field := e.Response.At("properties", "provisioningState")
				return field != nil && len(field.Enum) > 0 && (listed || !field.OpenEnum) && !slices.Contains(field.Enum, any(word))
			})
			if !refused {
				return word
			}
		}
	}
	return words[0]
}
