package dev

import (
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/armature-rp/armature/api"
	"github.com/armature-rp/armature/api/openshift"
	"github.com/armature-rp/armature/internal/jsonvalue"
	"github.com/armature-rp/armature/internal/provider"
	"github.com/armature-rp/armature/internal/provisioner"
	"github.com/armature-rp/armature/internal/spec"
)

// Subscription is the one that the printed lines use. Any other works too.
const Subscription = "00000000-0000-0000-0000-000000000000"

// Banner says what is served, with lines to paste.
func (r Running) Banner(w io.Writer) {
	fmt.Fprintf(w, "\nArmature is running on %s.\n\n", r.Store)
	for _, typ := range r.Table.Types() {
		how := typ.Kind
		if typ.Kind == provisioner.Simulator {
			how = "simulated: nothing real is made"
		} else if !typ.IsStored() {
			how = "read-only"
		}
		fmt.Fprintf(w, "  %s (%s)\n", typ.Name, how)
	}
	if r.AdminAddress != "" {
		fmt.Fprintf(w, "\nHealth and metrics: http://%s/readyz, /metrics\n", r.AdminAddress)
	}
	sample, ok := r.sample()
	if r.Address == "" || !ok {
		return
	}
	fmt.Fprintf(w, `
Try it from another terminal:

  URL='http://%s%s?api-version=%s'
  curl -i -X PUT "$URL" -H 'Content-Type: application/json' -d %s
  curl "$URL"
  curl -i -X DELETE "$URL"

`, r.Address, sample.id, sample.version, quote(sample.body))
}

func quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// sample is a resource that can be created as it stands.
type sample struct {
	id            api.ResourceID
	typ           *provider.Type
	version, body string
}

// sample picks a top-level type, and prefers one with children as the provider's main one.
func (r Running) sample() (best sample, ok bool) {
	for _, typ := range r.Table.Types() {
		if !typ.Writable || typ.IsPool() || strings.Contains(typ.Path(), "/") || ok && (len(best.typ.Children) > 0 || len(typ.Children) == 0) {
			continue
		}
		id := api.ResourceID{Subscription: Subscription, Group: "demo", Namespace: typ.Namespace.Name, Path: []string{typ.Path(), "example"}}
		version := typ.Versions[len(typ.Versions)-1]
		if endpoint := typ.Endpoint(version, id); endpoint != nil && endpoint.Put != nil {
			best, ok = sample{id, typ, version, string(jsonvalue.Encode(sampleBody(endpoint.Body)))}, true
		}
	}
	return best, ok
}

// sampleBody prefers the built-in provider's example, where it fits, to a made-up body.
func sampleBody(schema *spec.Schema) any {
	data, _ := fs.ReadFile(openshift.Files(), "examples/cluster.json")
	if example, err := jsonvalue.DecodeObject(data); err == nil && schema.At("properties", "releaseImage") != nil {
		var problems spec.Problems
		if schema.Put(example, nil, &problems); len(problems) == 0 {
			return example
		}
	}
	body, _ := schema.Sample("example").(jsonvalue.Object)
	if bag := schema.At("properties"); bag != nil {
		body["properties"] = bag.Sample("example")
	}
	if schema.At("location") != nil {
		body["location"] = "eastus"
	}
	return schema.Writable(body)
}
