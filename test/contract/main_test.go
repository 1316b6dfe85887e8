// Package contract tests the parts of ARM's contract that lie beyond the life of a
// plain resource, and faults that other providers have had. It needs only Go.
package contract

import (
	"net/http"
	"strings"
	"testing"

	"github.com/armature-rp/armature/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	oldVersion, newVersion = "2025-01-01", "2026-01-01"

	namespace  = "/providers/Contoso.Gadgets"
	gadgetBody = `{"location":"eastus"}`
	itemBody   = `{"properties":{"size":1}}`
)

func gadgetWith(properties string) string {
	return `{"location":"eastus","properties":{` + properties + `}}`
}

// writeProvider copies the gadget provider through edit, and returns its provider.yaml.
func writeProvider(t *testing.T, edit func(text string) string) (path string) {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"gadgets-" + oldVersion + ".json", "gadgets-" + newVersion + ".json", "models.json", "provider.yaml"} {
		path = harness.WriteFile(t, dir, name, edit(harness.ReadFile(t, "test/contract/testdata/"+name)))
	}
	return path
}

// stack is the gadget provider, running, with one registered subscription.
type stack struct {
	*harness.Client
	world                        *harness.World
	deployment                   *harness.Deployment
	subscription, group, gadgets string
	// id is a gadget that does not exist yet.
	id string
}

// start also makes the test parallel.
func start(t *testing.T) *stack {
	t.Helper()
	t.Parallel()
	s := &stack{world: harness.NewWorld(t), deployment: harness.NewDeployment(t, "")}
	s.deployment.Provider = writeProvider(t, strings.NewReplacer("http://127.0.0.1:9000", s.world.URL).Replace)
	s.Client = s.deployment.Frontend(t).Client(newVersion)
	s.deployment.Backend(t)
	s.subscription = s.Register(t)
	s.group = s.subscription + "/resourceGroups/group"
	s.gadgets = s.group + namespace + "/gadgets"
	s.id = s.gadgets + "/one"
	return s
}

func (s *stack) post(t *testing.T, target, body string) *harness.Response {
	t.Helper()
	return s.Send(t, http.MethodPost, target, body)
}
