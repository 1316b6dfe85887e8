package chaos

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/armature-rp/armature/test/harness"
)

const (
	poolSize, poolMaxSize, poolMaxConcurrent = 10, 25, 6
	poolClaims                               = 50
	// memberWork is how long a member takes to make or delete.
	memberWork = 100 * time.Millisecond
)

// census is a pool as its provisioner sees it. A call that is repeated after a
// kill does not reopen work that has ended.
type census struct {
	mu                      sync.Mutex
	began                   map[[2]string]time.Time // by verb and member
	ended                   map[[2]string]bool
	alive, busy             int
	mostAlive, mostUnderWay int
}

func (c *census) answer(call harness.Call) harness.Answer {
	c.mu.Lock()
	defer c.mu.Unlock()
	work := [2]string{call.Verb, call.ResourceID}
	if c.began[work].IsZero() {
		c.began[work] = time.Now()
		if c.busy++; call.Verb == "apply" {
			c.alive++
		}
		c.mostAlive, c.mostUnderWay = max(c.mostAlive, c.alive), max(c.mostUnderWay, c.busy)
	}
	if time.Since(c.began[work]) < memberWork {
		return harness.Answer{Status: "InProgress", RetryAfterSeconds: memberWork.Seconds()}
	}
	if !c.ended[work] {
		c.ended[work] = true
		if c.busy--; call.Verb == "delete" {
			c.alive--
		}
	}
	return harness.Answer{Status: "Succeeded"}
}

func TestClaimsAreServedThroughKills(t *testing.T) {
	world, seen := harness.NewWorld(t), &census{began: map[[2]string]time.Time{}, ended: map[[2]string]bool{}}
	world.Script(harness.Any, seen.answer)
	d := harness.NewDeployment(t, fmt.Sprintf(`specs: [%q]
types:
  hostedClusters: {provisioner: {kind: webhook, url: %[2]q}}
  hostedClusters/nodePools: {provisioner: {kind: none}}
  hostedClusters/ingresses: {provisioner: {kind: none}}
  clusterTemplates: {provisioner: {kind: none}}
  clusterPools: {template: clusterTemplates, pool: {members: members, claims: claims}, provisioner: {kind: none}}
  clusterPools/members: {powerState: own, provisioner: {kind: webhook, url: %[2]q}}
  clusterPools/claims: {onParentDelete: restrict, provisioner: {kind: none}}
`, harness.Path("api/openshift/openapi/2026-12-01.json"), world.URL))
	d.Env = append(d.Env, "ARMATURE_LEASE="+lease.String())
	client, backends := d.Frontend(t).Client("2026-12-01"), []*harness.Process{d.Backend(t), d.Backend(t)}
	provider := client.Register(t) + "/resourceGroups/group/providers/Armature.OpenShift"
	template, pool := provider+"/clusterTemplates/base", provider+"/clusterPools/ci"
	client.Create(t, template, harness.ReadFile(t, "api/openshift/examples/cluster.json"))
	client.Create(t, pool, fmt.Sprintf(`{"location":"eastus","properties":{"templateId":%q,"size":%d,"runningCount":5,"maxSize":%d,"maxConcurrent":%d}}`,
		template, poolSize, poolMaxSize, poolMaxConcurrent))
	full := func() bool {
		members := client.Get(t, pool+"/members")
		return len(members.IDs()) == poolSize && len(world.Things(pool)) == poolSize &&
			len(members.Field(`value.#(properties.provisioningState=="Succeeded")#`).Array()) == poolSize
	}
	harness.Await(t, "the pool to fill", full)

	var puts sync.WaitGroup
	started, errs := make([]*harness.Response, poolClaims), make([]error, poolClaims)
	for i := range started {
		puts.Go(func() {
			started[i], errs[i] = client.Try(t.Context(), http.MethodPut, fmt.Sprintf("%s/claims/claim-%d", pool, i), `{"properties":{}}`)
		})
	}
	puts.Wait()
	for i, put := range started {
		require.NoError(t, errs[i])
		put.Expect(t, http.StatusCreated)
	}

	// Kills follow progress, so that they land amid work however fast the machine is.
	const servedPerKill = 6
	owners, held, kills := map[string]string{}, map[string]string{}, 0 // claims by member, and members by claim
	release := func() {
		for claim, member := range held {
			require.Equal(t, claim, client.Get(t, member).Text("properties.claimId"))
			require.Empty(t, world.Calls(harness.Deletes(member)), "%s was destroyed while claimed", member)
			client.Delete(t, claim).Expect(t, http.StatusAccepted)
		}
	}
	serve := func(count int) {
		harness.Await(t, fmt.Sprint(count, " claims to be served"), func() bool {
			for _, page := range client.Pages(t, pool+"/claims") {
				for _, claim := range page.Field("value").Array() {
					id, member := claim.Get("id").Str, claim.Get("properties.memberId").Str
					if member != "" && owners[member] != id {
						require.Empty(t, owners[member], "%s shares %s", id, member)
						require.Empty(t, held[id], "%s has a second member", id)
						require.Equal(t, "Running", client.Get(t, member).Text("properties.powerState.current"))
						owners[member], held[id] = id, member
					}
				}
			}
			if kills*servedPerKill <= len(owners) {
				backends[kills%2].Restart(t)
				kills++
			}
			return len(owners) >= count
		})
	}
	for served := poolMaxSize; served <= poolClaims; served += poolMaxSize {
		serve(served)
		time.Sleep(lease / 2) // The pool is at maxSize and wants more.
		release()
		clear(held)
	}
	for _, put := range started {
		client.Finish(t, put)
	}
	harness.Await(t, "the claims to go", func() bool { return len(client.List(t, pool+"/claims")) == 0 })
	harness.Await(t, "the pool to return to its size", full)

	assert.Len(t, owners, poolClaims)
	for _, member := range world.Things(pool) {
		assert.NotContains(t, owners, member, "a released member is left")
	}
	seen.mu.Lock()
	defer seen.mu.Unlock()
	assert.Equal(t, poolMaxSize, seen.mostAlive, "the most members at once")
	assert.LessOrEqual(t, seen.mostUnderWay, poolMaxConcurrent, "the most being made or deleted at once")
	t.Logf("%d kills; at most %d members, and %d under way", kills, seen.mostAlive, seen.mostUnderWay)
}
