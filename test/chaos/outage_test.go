package chaos

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/armature-rp/armature/test/harness"
)

func TestEverythingResumesAfterTheStoreWasDown(t *testing.T) {
	endpoint := harness.CosmosEndpoint()
	if !strings.HasPrefix(endpoint, "http://127.0.0.1:") {
		t.Skip("needs the local Cosmos DB server")
	}
	target, err := url.Parse(endpoint)
	require.NoError(t, err)
	var down atomic.Bool
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if down.Load() {
			panic(http.ErrAbortHandler) // Drops the connection.
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	// The account names its own address, by which the SDK would go around the proxy.
	forward.ModifyResponse = func(r *http.Response) error {
		defer r.Body.Close()
		body, err := io.ReadAll(r.Body)
		body = bytes.ReplaceAll(body, []byte(endpoint), []byte(proxy.URL))
		r.Body = io.NopCloser(bytes.NewReader(body))
		r.Header.Set("Content-Length", strconv.Itoa(len(body)))
		return err
	}
	world := harness.NewWorld(t)
	d := deploy(t, world.URL)
	d.Store = strings.Replace(d.Store, endpoint, proxy.URL, 1)
	survive(t, d, world, func(_ *harness.Process, broken bool) { down.Store(broken) })
}

// survive breaks the store in the middle of an operation, and mends it. No process restarts.
func survive(t *testing.T, d *harness.Deployment, world *harness.World, setBroken func(*harness.Process, bool)) {
	t.Helper()
	processes := []*harness.Process{d.Frontend(t), d.Backend(t, "--lease", "1s")}
	c := processes[0].Client(apiVersion)
	subscription := c.Register(t)
	running, refused := subscription+widgets+"/running", subscription+widgets+"/refused"
	release := world.Hang(harness.Applies(running))
	started := c.Put(t, running, widgetBody).Expect(t, http.StatusCreated)
	world.AwaitCall(t, harness.Applies(running))
	awaitReadiness := func(want int) {
		for _, p := range processes {
			harness.Await(t, "/readyz to answer "+strconv.Itoa(want), func() bool {
				status, _ := p.Admin(t, "/readyz")
				return status == want
			})
			status, _ := p.Admin(t, "/healthz")
			assert.Equal(t, http.StatusOK, status)
		}
	}

	for _, p := range processes {
		setBroken(p, true)
	}
	release()
	assert.NotEmpty(t, c.Put(t, refused, widgetBody).Expect(t, http.StatusServiceUnavailable).Header.Get("Retry-After"))
	awaitReadiness(http.StatusServiceUnavailable)
	harness.Await(t, "the lease to run out", func() bool { return processes[1].Gauge(t, "armature_leased_shards") == 0 })

	for _, p := range processes {
		setBroken(p, false)
	}
	awaitReadiness(http.StatusOK)
	c.Finish(t, started)
	c.Create(t, refused, widgetBody)
	c.Finish(t, c.Delete(t, running))
	assert.Equal(t, []string{refused}, world.Things(subscription))
}
