package chaos

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/armature-rp/armature/test/harness"
)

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
