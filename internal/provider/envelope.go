package provider

import (
	"cmp"
	"slices"

	"github.com/armature-rp/armature/internal/jsonvalue"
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
		var put *spec.Schema
		if e.Put != nil {
			put, e.FlatPut = nest(e.Put.Body, e.Response)
		}
		if e.Patch != nil {
			e.PatchModel, e.FlatPatch = nest(e.Patch.Body, e.Response)
		}
		e.Body = envelope(spec.Accepting(put, e.Response))
		if e.PatchBody = spec.Union(e.Body, e.PatchModel); e.Put != nil || e.Get != nil || e.Patch != nil {
			t.Stored = spec.Union(t.Stored, e.PatchBody)
		}
	}
	for _, e := range t.endpoints {
		e.Response, e.Item = spec.Showing(e.Response, t.Stored), spec.Showing(e.Item, t.Stored)
		for _, op := range []*spec.Operation{e.Put, e.Patch, e.Delete} {
			if op == nil {
				continue
			}
			for status, schema := range op.Responses {
				op.Responses[status] = spec.Showing(schema, t.Stored)
			}
		}
	}
	t.States = States{
		Creating: t.state("Accepted", "Creating", "Provisioning", "InProgress"),
		Updating: t.state("Updating", "Accepted", "Provisioning", "Creating", "InProgress"),
		Deleting: t.state("Deleting", "Accepted", "Updating", "InProgress", "Provisioning"),
	}
}

// nest moves the fields of a flat request model to where the resource has them,
// under properties, and returns their names.
func nest(model, resource *spec.Schema) (_ *spec.Schema, flat []string) {
	if model == nil || model.At("properties") != nil || model.Discriminator != "" {
		return model, nil
	}
	nested, bag := *model, &spec.Schema{Type: "object", Properties: map[string]*spec.Schema{}}
	nested.Properties, nested.Required = map[string]*spec.Schema{"properties": bag}, nil
	for _, name := range jsonvalue.Keys(model.Properties) {
		into := &nested
		if resource.At(name) == nil && resource.At("properties", name) != nil {
			into, flat = bag, append(flat, name)
		}
		if into.Properties[name] = model.Properties[name]; slices.Contains(model.Required, name) {
			into.Required = append(into.Required, name)
		}
	}
	if flat == nil {
		return model, nil
	}
	return &nested, flat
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
				return field != nil && len(field.Enum) > 0 && (listed || !field.OpenEnum) && field.Enumerated(word) == nil
			})
			if !refused {
				return word
			}
		}
	}
	return words[0]
}

// ShownState returns a provisioningState as the spec spells it. It is empty if the
// properties are a map of the customer's, in which ours would be one more entry.
func (t *Type) ShownState(state string) string {
	bag := t.Stored.At("properties")
	if field := bag.At("provisioningState"); field != nil {
		return cmp.Or(jsonvalue.String(field.Enumerated(state)), state)
	} else if bag != nil && bag.Additional != nil && bag.Additional.Type != "" {
		return ""
	}
	return state
}
