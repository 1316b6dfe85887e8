// Package security tests access, secrets, limits and the operator's tools from
// outside, with its own CA and token issuer on loopback. It needs only Go.
package security

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/armature-rp/armature/test/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

const (
	apiVersion = "2026-01-01"
	namespace  = "/providers/Contoso.Vaults"
	vaults     = "/resourceGroups/g" + namespace + "/vaults"
	vaultBody  = `{"location":"eastus"}`
	objectID   = "X-Ms-Client-Object-Id"
	alice, bob = "aaaaaaaa-0000-0000-0000-000000000001", "bbbbbbbb-0000-0000-0000-000000000002"
)

func vaultWith(properties string) string {
	return `{"location":"eastus","properties":{` + properties + `}}`
}

func deploy(t *testing.T, webhook string, env ...string) *harness.Deployment {
	t.Helper()
	d := harness.NewDeployment(t, fmt.Sprintf("specs: [%q]\ntypes:\n  vaults:\n    provisioner: {kind: webhook, %s}\n",
		harness.Path("test/security/testdata/vaults.json"), webhook))
	d.Env = append(d.Env, env...)
	return d
}

// stack is the vault provider, running, with one registered subscription.
type stack struct {
	*harness.Client
	world             *harness.World
	deployment        *harness.Deployment
	frontend, backend *harness.Process
	subscription, id  string
}

// start also makes the test parallel.
func start(t *testing.T, env ...string) *stack {
	t.Helper()
	t.Parallel()
	s := &stack{world: harness.NewWorld(t)}
	s.deployment = deploy(t, fmt.Sprintf("url: %q", s.world.URL), env...)
	s.frontend, s.backend = s.deployment.Frontend(t), s.deployment.Backend(t)
	s.Client = s.frontend.Client(apiVersion)
	s.subscription = s.Register(t)
	s.id = s.subscription + vaults + "/one"
	return s
}

// send takes headers as names and values in turn.
func send(t *testing.T, client *http.Client, method, url, body string, headers ...string) *harness.Response {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	require.NoError(t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := client.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return &harness.Response{Status: response.StatusCode, Header: response.Header, Body: string(text)}
}

// awaitAudit waits for at least n audit lines with the given fields.
func awaitAudit(t *testing.T, p *harness.Process, n int, want map[string]string) {
	t.Helper()
	harness.Await(t, fmt.Sprint(n, " audit lines with ", want), func() bool {
		found := 0
		for line := range strings.Lines(p.Log()) {
			matches := gjson.Get(line, "msg").Str == "audit"
			for name, value := range want {
				matches = matches && gjson.Get(line, name).String() == value
			}
			if matches {
				found++
			}
		}
		return found >= n
	})
}

func run(t *testing.T, env []string, args ...string) string {
	t.Helper()
	code, output := harness.Run(t, env, args...)
	require.Zero(t, code, "%v: %s", args, output)
	return output
}

func refuses(t *testing.T, env []string, reason string, args ...string) {
	t.Helper()
	code, output := harness.Run(t, env, args...)
	require.NotZero(t, code, "%v: %s", args, output)
	require.Contains(t, output, reason)
}
