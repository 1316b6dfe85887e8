// Package spine tests the core of Armature from outside: a frontend and a backend
// as separate processes, between an ARM client and a webhook. It needs only Go.
package spine

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/armature-rp/armature/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	widgetSpec = "test/testdata/widgets.json"
	apiVersion = "2026-01-01"
	namespace  = "/providers/Contoso.Widgets"

	widgetBody = `{"location":"eastus","properties":{"size":1}}`
	childBody  = `{"properties":{"text":"hello"}}`
	resize     = `{"properties":{"size":2}}`
)

// widgetWith is the body of a widget with the given members in its properties.
func widgetWith(properties string) string {
	return `{"location":"eastus","properties":{` + properties + `}}`
}

func widgetsIn(subscription, group string) string {
	return subscription + "/resourceGroups/" + group + namespace + "/widgets"
}

func widgetID(subscription, name string) string { return widgetsIn(subscription, "group") + "/" + name }

// subscriptionOf is the path of the subscription that a resource is in.
func subscriptionOf(id string) string {
	subscription, _, _ := strings.Cut(id, "/resourceGroups/")
	return subscription
}

func widgetProvider(spec, webhook string) string {
	return fmt.Sprintf(`specs: [%q]
types:
  widgets:
    provisioner: {kind: webhook, url: %[2]q}
  widgets/parts:
    provisioner: {kind: webhook, url: %[2]q}
  widgets/parts/bolts:
    onParentDelete: cascade
    provisioner: {kind: webhook, url: %[2]q}
  widgets/locks:
    onParentDelete: restrict
    provisioner: {kind: webhook, url: %[2]q}
  widgets/notes:
    provisioner: {kind: none}
`, spec, webhook)
}

// stack is the widget provider, running. Subtests share one, each in a
// subscription of its own.
type stack struct {
	*harness.Client
	world             *harness.World
	deployment        *harness.Deployment
	frontend, backend *harness.Process
}

func start(t *testing.T, env ...string) *stack {
	t.Helper()
	s := &stack{world: harness.NewWorld(t)}
	s.deployment = harness.NewDeployment(t, widgetProvider(harness.Path(widgetSpec), s.world.URL))
	s.deployment.Env = append(s.deployment.Env, env...)
	s.frontend = s.deployment.Frontend(t)
	s.backend = s.deployment.Backend(t)
	s.Client = s.frontend.Client(apiVersion)
	return s
}

// newID is the ID of a widget that does not exist, in a new, registered subscription.
func (s *stack) newID(t *testing.T) string {
	t.Helper()
	return widgetID(s.Register(t), "one")
}

// newWidget creates a widget in a new subscription and returns its ID.
func (s *stack) newWidget(t *testing.T) string {
	t.Helper()
	id := s.newID(t)
	s.Create(t, id, widgetBody)
	return id
}

// createAll creates resources side by side.
func (s *stack) createAll(t *testing.T, body string, ids ...string) {
	t.Helper()
	var started []*harness.Response
	for _, id := range ids {
		started = append(started, s.Put(t, id, body).Expect(t, http.StatusCreated))
	}
	for _, response := range started {
		s.Finish(t, response)
	}
}

// assertUnchanged checks a resource against an earlier GET of it.
func (s *stack) assertUnchanged(t *testing.T, before *harness.Response) {
	t.Helper()
	after := s.Get(t, before.Text("id")).Expect(t, http.StatusOK)
	assert.JSONEq(t, before.Body, after.Body)
	assert.Equal(t, before.ETag(), after.ETag())
}

// fields maps paths in a body to their JSON text, or to absent.
type fields map[string]string

const absent = ""

func assertFields(t *testing.T, response *harness.Response, want fields) {
	t.Helper()
	for path, value := range want {
		assert.Equal(t, value, response.Field(path+"|@ugly").Raw, "%s in %v", path, response)
	}
}

func assertRunning(t *testing.T, state string) {
	t.Helper()
	assert.NotContains(t, []string{"", "Succeeded", "Failed", "Canceled"}, state)
}
