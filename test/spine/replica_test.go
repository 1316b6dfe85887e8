package spine

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/armature-rp/armature/test/harness"
)

func awaitShards(t *testing.T, want float64, backends ...*harness.Process) {
	t.Helper()
	harness.Await(t, fmt.Sprintf("each backend to hold %v shards", want), func() bool {
		return !slices.ContainsFunc(backends, func(p *harness.Process) bool { return p.Gauge(t, "armature_leased_shards") != want })
	})
}

func TestBackendsShareShardsAndPassThemOn(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		lease string
		end   func(*harness.Process, testing.TB)
	}{
		// No wait lasts as long as this lease, so only a handover can pass.
		"SIGTERM": {"1h", (*harness.Process).Terminate},
		"SIGKILL": {"2s", func(p *harness.Process, _ testing.TB) { p.Kill() }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, "ARMATURE_LEASE="+c.lease)
			awaitShards(t, 64, s.backend)
			release := s.world.Hold(harness.Any)
			var started []*harness.Response
			for range 12 {
				id := s.newID(t)
				started = append(started, s.Put(t, id, widgetBody).Expect(t, http.StatusCreated))
				s.world.AwaitCall(t, harness.Applies(id))
			}
			joined := s.deployment.Backend(t)
			awaitShards(t, 32, s.backend, joined)

			ended := time.Now()
			c.end(s.backend, t)
			awaitShards(t, 64, joined)
			t.Logf("with a lease of %s, the shards moved in %s", c.lease, time.Since(ended).Round(time.Millisecond))
			release()
			for _, response := range started {
				s.Finish(t, response)
			}
		})
	}
}

// freeze stops the backend at a moment when it does not hold SQLite's write lock,
// which would keep every other process from writing.
func (s *stack) freeze(t *testing.T) {
	t.Helper()
	harness.Await(t, "a freeze outside a commit", func() bool {
		s.backend.Stop(t)
		if s.Put(t, harness.NewSubscription()+"?api-version=2.0", `{"state":"Registered"}`).Status == http.StatusOK {
			return true
		}
		s.backend.Continue(t)
		return false
	})
}

func TestAReplacedBackendCommitsNothing(t *testing.T) {
	t.Parallel()
	s := start(t, "ARMATURE_LEASE=2s")
	id := s.newID(t)
	answer := make(chan struct{})
	answerLate := sync.OnceFunc(func() { close(answer) })
	defer answerLate()
	stop := s.world.Script(harness.Any, func(harness.Call) harness.Answer {
		<-answer
		return harness.Answer{Status: "Succeeded", Properties: []byte(`{"endpoint":"stale"}`)}
	})
	created := s.Put(t, id, widgetBody)
	s.world.AwaitCall(t, harness.Applies(id))
	s.freeze(t)
	stop()

	// The successor keeps the operation running, so that only the lease stands in the late answer's way.
	release := s.world.Hold(harness.Any)
	successor := s.deployment.Backend(t)
	s.world.AwaitCall(t, func(call harness.Call) bool { return call.Answered == "InProgress" })
	before := s.Get(t, id)
	answerLate()
	s.world.AwaitCall(t, func(call harness.Call) bool { return call.Answered == "Succeeded" })
	s.backend.Continue(t)
	awaitShards(t, 32, s.backend, successor)
	s.backend.Terminate(t) // Whatever it was going to commit, it now has.

	s.assertUnchanged(t, before)
	assertRunning(t, s.Get(t, created.StatusURL()).Text("status"))
	release()
	s.Finish(t, created)
	assert.Empty(t, s.Get(t, id).Text("properties.endpoint"))
}

// race sends twenty PUTs at once, through two frontends.
func (s *stack) race(t *testing.T, request func(i int) (id, body string)) []*harness.Response {
	t.Helper()
	clients := []*harness.Client{s.Client, s.deployment.Frontend(t).Client(apiVersion)}
	responses, errs := make([]*harness.Response, 20), make([]error, 20)
	var all sync.WaitGroup
	for i := range responses {
		id, body := request(i)
		all.Go(func() { responses[i], errs[i] = clients[i%2].Try(t.Context(), http.MethodPut, id, body) })
	}
	all.Wait()
	for _, err := range errs {
		require.NoError(t, err)
	}
	return responses
}

func TestOneOfTwentyWritersWins(t *testing.T) {
	t.Parallel()
	s := start(t)
	id := s.newID(t)
	release := s.world.Hold(harness.Any)
	responses := s.race(t, func(i int) (string, string) { return id, widgetWith(fmt.Sprintf(`"size":%d`, i+1)) })
	winners := slices.DeleteFunc(responses, func(r *harness.Response) bool { return r.Status == http.StatusConflict })
	require.Len(t, winners, 1)
	release()
	s.Finish(t, winners[0].Expect(t, http.StatusCreated))
	assertFields(t, s.Get(t, id), fields{"properties.size": winners[0].Text("properties.size")})
	assert.Equal(t, []string{id}, s.world.Things(subscriptionOf(id)))
}

func TestTwentySiblingsAllSucceed(t *testing.T) {
	t.Parallel()
	s := start(t)
	id := s.newWidget(t)
	for _, response := range s.race(t, func(i int) (string, string) { return fmt.Sprintf("%s/parts/p%d", id, i), childBody }) {
		s.Finish(t, response.Expect(t, http.StatusCreated))
	}
	assert.Len(t, s.world.Things(id), 20)
	assert.ElementsMatch(t, s.world.Things(id), s.List(t, id+"/parts"))
}
