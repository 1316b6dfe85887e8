package kube

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/armature-rp/armature/test/harness"
	"github.com/armature-rp/armature/test/kube/kubetest"
)

// crd defines the kind Gadget in a group, with the one field spec.size.
func crd(group string) string {
	return fmt.Sprintf(`{"metadata":{"name":"gadgets.%s"},"spec":{"group":%[1]q,"scope":"Namespaced","names":{"kind":"Gadget","plural":"gadgets"},
		"versions":[{"name":"v1","served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object","properties":{
		"spec":{"type":"object","properties":{"size":{"type":"string"}}}}}}}]}}`, group)
}

// provider writes one that has the example's type, with other objects.
func provider(t *testing.T, objects ...string) string {
	dir := t.TempDir()
	harness.WriteFile(t, dir, "openapi.json", harness.ReadFile(t, "docs/examples/configmap/openapi.json"))
	return harness.WriteFile(t, dir, "provider.yaml",
		"specs: [openapi.json]\ntypes: {settings: {provisioner: {kind: kubernetes, objects: ["+strings.Join(objects, ",")+"]}}}")
}

func serve(t *testing.T, kube *kubetest.Server, provider string) (dev *harness.Process, client *harness.Client, id string) {
	dev = harness.Dev(t, "--provider", provider, "--kubeconfig", kube.Kubeconfig)
	client = dev.Client("2026-01-01")
	return dev, client, client.Register(t) + "/resourceGroups/rg/providers/Example.Config/settings/one"
}

func values(members string) string { return `{"properties":{"values":{` + members + `}}}` }

func testConfigMapExample(t *testing.T, kube *kubetest.Server) {
	_, client, id := serve(t, kube, harness.Path("docs/examples/configmap/provider.yaml"))
	const texts = `"sum":"${1+1}","escape":"$${uid}","yaml":"a\nkind: Secret","json":"\"},\"immutable\":true"`
	created := client.Create(t, id, values(texts))
	config := kube.Find(t, kubetest.ConfigMaps, id)
	assert.JSONEq(t, "{"+texts+"}", config.Get(t, "data").Raw)
	assert.Equal(t, config.Namespace+"/"+config.Name, created.Text("properties.location"))
	client.Finish(t, client.Put(t, id, values(`"a":"b"`)))
	assert.JSONEq(t, `{"a":"b"}`, config.Get(t, "data").Raw)
	client.Finish(t, client.Delete(t, id))
	assert.Empty(t, kube.Under(t, id, kubetest.ConfigMaps, kubetest.Namespaces))
}

func testOwnership(t *testing.T, kube *kubetest.Server) {
	const leases kubetest.Kind = "/apis/coordination.k8s.io/v1/leases"
	_, client, id := serve(t, kube, provider(t,
		`{id: lease, template: {apiVersion: coordination.k8s.io/v1, kind: Lease, spec: {holderIdentity: "${name}"}}}`,
		`{id: extra, suffix: -extra, includeWhen: "'extra' in resource.properties.values", template: {apiVersion: v1, kind: ConfigMap, data: {whose: ours}}}`))
	with, without := values(`"extra":"yes"`), values(`"a":"b"`)
	client.Create(t, id, with)
	lease, extra := kube.Find(t, leases, id), kube.Find(t, kubetest.ConfigMaps, id)
	assert.Equal(t, lease.Name, lease.Get(t, "spec.holderIdentity").Str)
	client.Finish(t, client.Put(t, id, without))
	require.False(t, extra.Exists(t), "not pruned")

	foreign := kube.Create(t, kubetest.ConfigMaps, extra.Namespace, fmt.Sprintf(`{"metadata":{"name":%q},"data":{"whose":"theirs"}}`, extra.Name))
	before := foreign.Get(t, "@this").Raw
	client.Put(t, id, with).ExpectError(t, http.StatusConflict, "ObjectNotOwned")
	client.Finish(t, client.Put(t, id, without))

	stray := func(instance string) kubetest.Object {
		return kube.Create(t, kubetest.ConfigMaps, extra.Namespace, fmt.Sprintf(`{"metadata":{"name":"r-%s",
			"labels":{"armature/uid":%[1]q,"armature/instance":%[2]q},"annotations":{"armature/resource-id":%[3]q}}}`, uuid.NewString(), instance, id))
	}
	anotherStores, orphan := stray("another"), stray(lease.Get(t, "metadata.labels.armature/instance").Str)
	harness.Await(t, "the orphan to be swept", func() bool { return !orphan.Exists(t) })
	assert.True(t, lease.Exists(t), "an object with a resource was swept")
	client.Finish(t, client.Delete(t, id))
	assert.False(t, lease.Exists(t))
	assert.True(t, anotherStores.Exists(t))
	assert.Equal(t, before, foreign.Get(t, "@this").Raw)
}

func testCheck(t *testing.T, kube *kubetest.Server) {
	code, output := harness.Run(t, nil, "check", "--kubeconfig", kube.Kubeconfig, "builtin")
	assert.Zero(t, code, output)
	misspelt := provider(t,
		`{id: core, template: {apiVersion: v1, kind: ConfigMap, metadata: {lables: {a: b}}}}`,
		`{id: custom, template: {apiVersion: hypershift.openshift.io/v1beta1, kind: NodePool, spec: {release: {imgae: "${name}"}}}}`,
		`{id: described, template: {apiVersion: apps/v1, kind: Deployment, spec: {strategy: {tpye: Recreate}}}}`,
		`{id: unknown, template: {apiVersion: example.com/v1, kind: Missing}}`)
	for _, command := range [][]string{{"check", misspelt}, {"dev", "--provider", misspelt, "--tls-listen", "off", "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0"}} {
		code, output = harness.Run(t, nil, append(command, "--kubeconfig", kube.Kubeconfig)...)
		assert.NotZero(t, code, output)
		for _, want := range []string{"metadata.lables", "spec.release.imgae", "spec.strategy.tpye", "Missing"} {
			assert.Contains(t, output, want)
		}
	}
}

func testChangedCRD(t *testing.T, kube *kubetest.Server) {
	definition := kube.InstallCRD(t, crd("used.example.com"))
	dev, client, id := serve(t, kube, provider(t, `{id: gadget, template: {apiVersion: used.example.com/v1, kind: Gadget, spec: "${resource.properties.values}"}}`))
	client.Create(t, id, values(`"size":"L"`))
	assert.Equal(t, 1.0, dev.Gauge(t, extracted))
	paint := func() *harness.Response { return client.Put(t, id, values(`"shade":"red"`)) }
	refused := paint()
	refused.ExpectError(t, http.StatusBadRequest, "InvalidObject")
	assert.Contains(t, refused.Text("error.message"), "spec.shade")

	definition.Patch(t, strings.Replace(crd("used.example.com"), `"size":`, `"shade":{"type":"string"},"size":`, 1))
	// The wait gives up long before the OpenAPI cache would expire.
	harness.Await(t, "the new schema", func() bool { return paint().Status == http.StatusOK })
	assert.Equal(t, "red", kube.Find(t, "/apis/used.example.com/v1/gadgets", id).Get(t, "spec.shade").Str)
	assert.Equal(t, 2.0, dev.Gauge(t, extracted))
	assert.Equal(t, "Succeeded", client.Get(t, id).Expect(t, http.StatusOK).State())
}
