package simulation

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/armature-rp/armature/api"
	"github.com/armature-rp/armature/internal/lifecycle"
	"github.com/armature-rp/armature/internal/store"
	"github.com/armature-rp/armature/internal/testbed"
)

// TestMain makes the default run seeded and quick. -rapid.checks and -rapid.seed override that.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "100", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// There are few names, so that requests collide.
var names = []string{testbed.Widgets + "/a", testbed.Widgets + "/a/parts/p", testbed.Widgets + "/a/parts/p/screws/s", testbed.Widgets + "/a/locks/l", testbed.Widgets + "/b"}

// maxRequestCalls is ten attempts of four calls each, whatever the subscription holds.
const maxRequestCalls = 40

type acknowledgement struct {
	response testbed.Response
	size     int64
}

type simulation struct {
	model
	bed      *testbed.Bed
	frontend *process
	backends [2]*process

	current *actor
	paused  []*actor
	fault   storeFault

	things map[string]*thing // by UID
	script []behaviour
	late   []api.Request

	lastSize     int64
	acknowledged []acknowledgement
}

func TestInvariantsHoldThroughRandomHistories(t *testing.T) {
	var s *simulation
	table := testbed.Shop(t, t.TempDir(), testbed.Func(func(call api.Request) (api.Response, error) { return s.provision(call) }))
	rapid.Check(t, func(t *rapid.T) {
		folder, err := os.MkdirTemp("", "simulation-")
		require.NoError(t, err)
		t.Cleanup(func() { os.RemoveAll(folder) })
		s = newSimulation(testbed.New(t, folder, table))
		t.Cleanup(func() { s.crash(append(s.backends[:], s.frontend)...) })
		for _, name := range names[:rapid.IntRange(0, 3).Draw(t, "existing")] {
			s.bed.Send(http.MethodPut, name, `{}`).Expect(http.StatusCreated)
		}
		for range rapid.IntRange(10, 70).Draw(t, "moves") {
			s.move(t)
			require.Empty(t, s.violations)
		}
		s.settle(t)
		require.Empty(t, s.violations)
	})
}

func newSimulation(bed *testbed.Bed) *simulation {
	s := &simulation{bed: bed, frontend: &process{}, things: map[string]*thing{}, model: model{
		resources: map[string]*lifecycle.Resource{}, operations: map[string]*lifecycle.Operation{}, sizes: map[string]int64{}, doomed: map[string]bool{},
	}}
	// With no jitter and no sleep, a call's real timeout is never short.
	bed.Ledger.Jitter = func(wait time.Duration) time.Duration { return wait }
	bed.Ledger.Sleep = func(ctx context.Context, _ time.Duration) error { return ctx.Err() }
	bed.Around = s.around
	for i := range s.backends {
		s.backends[i] = &process{backend: bed.NewBackend()}
	}
	bed.SetState(testbed.Subscription, api.Registered)
	return s
}

func pick[T any](t *rapid.T, label string, from ...T) T {
	// A plain draw favours the ends of its range, which would starve the middle.
	return from[rapid.Uint32().Draw(t, label)*2654435761>>16%uint32(len(from))]
}

func (s *simulation) move(t *rapid.T) {
	budget := pick(t, "budget", unlimited, unlimited, unlimited, 1, 1, 2, 3, 4, 5, 6, 7)
	which := pick(t, "backend", 0, 0, 0, 1)
	p := s.backends[which]
	switch pick(t, "move", "request", "request", "request", "request", "notify", "work", "work", "work", "step", "step", "step",
		"resume", "resume", "wait", "wait", "crash", "store fault", "world fault", "late call") {
	case "request":
		s.request(pick(t, "method", "PUT", "PUT", "PUT", "PATCH", "DELETE", "DELETE", "POST"), pick(t, "name", names...), pick(t, "note", "", "", "", "", "never"), budget)
	case "notify":
		state := pick(t, "state", api.Deleted, api.Deleted, api.Registered, api.Registered, api.Registered, api.Registered, api.Suspended)
		s.start(&actor{process: s.frontend}, budget, func() { s.bed.SetState(testbed.Subscription, state) })
	case "work":
		for range 3 {
			s.poll(p, unlimited)
			for _, ref := range p.backend.Ready() {
				s.step(p, ref, unlimited)
			}
		}
	case "step":
		s.poll(p, pick(t, "poll budget", unlimited, unlimited, unlimited, 1, 2))
		if ready := p.backend.Ready(); len(ready) > 0 {
			s.step(p, pick(t, "document", ready...), budget)
		}
	case "resume":
		if len(s.paused) > 0 {
			a := pick(t, "actor", s.paused...)
			s.paused = slices.DeleteFunc(s.paused, func(other *actor) bool { return other == a })
			s.run(a, budget)
		}
	case "wait":
		s.bed.Now = s.bed.Now.Add(pick(t, "time", time.Second, time.Second, testbed.Term, testbed.Term, 3*time.Minute, 11*time.Minute))
	case "crash":
		if pick(t, "of the frontend", true, false) {
			s.crash(s.frontend)
			s.frontend = &process{}
		} else {
			s.crash(p)
			s.backends[which] = &process{backend: s.bed.NewBackend()}
		}
	case "store fault":
		s.fault = pick(t, "fault", refuseCommit, loseResponse, loseResponse)
	case "world fault":
		how := pick(t, "behaviour", stalls, fails, losesItsAnswer, arrivesLate)
		s.script = append(s.script, slices.Repeat([]behaviour{how}, pick(t, "times", 1, 1, 4))...)
	case "late call":
		if len(s.late) > 0 {
			s.affect(s.late[0], succeeds)
			s.late = s.late[1:]
		}
	}
}

func (s *simulation) request(method, name, note string, budget int) {
	s.lastSize++
	size, a := s.lastSize, &actor{process: s.frontend}
	body := fmt.Sprintf(`{"properties":{"size":%d,"note":%q}}`, size, note)
	if method == "POST" {
		name += "/polish"
	}
	if method == "POST" || method == "DELETE" {
		size = 0
	}
	s.start(a, budget, func() {
		response := s.bed.Send(method, name, body, "Azure-AsyncNotificationUri", "https://"+testbed.NotifyHost)
		if response.Header().Get("Azure-AsyncOperation") != "" {
			s.acknowledged = append(s.acknowledged, acknowledgement{response, size})
		}
		if response.Code == http.StatusInternalServerError || a.calls > maxRequestCalls {
			s.violated(7, "%s %s answered %d after %d store calls", method, name, response.Code, a.calls)
		}
	})
}

// poll is skipped while the backend is in the middle of one, as it has one loop for that.
func (s *simulation) poll(p *process, budget int) {
	if !slices.ContainsFunc(s.paused, func(a *actor) bool { return a.process == p && a.stepping == store.Ref{} }) {
		s.start(&actor{process: p}, budget, func() { _ = p.backend.Poll() })
	}
}

func (s *simulation) step(p *process, ref store.Ref, budget int) {
	a := &actor{process: p, stepping: ref}
	token, exit := p.backend.Keeper.Enter(ref.Partition)
	if a.token = token; exit != nil {
		exit()
	}
	s.start(a, budget, func() { _ = p.backend.Step(ref, false) })
}

// crash ends processes wherever their actors stand.
func (s *simulation) crash(processes ...*process) {
	for _, p := range processes {
		p.crashed = true
	}
	s.finish(func(a *actor) bool { return a.process.crashed })
}

func (s *simulation) finish(which func(*actor) bool) {
	paused := s.paused
	s.paused = nil
	for _, a := range paused {
		if which(a) {
			s.run(a, unlimited)
		} else {
			s.paused = append(s.paused, a)
		}
	}
}

// settle stops the faults and lets one backend run until nothing is due. It is a
// survivor, so work that its memory has lost track of stays lost.
func (s *simulation) settle(t *rapid.T) {
	s.fault, s.script = noFault, nil
	s.finish(func(*actor) bool { return true })
	calm, survivor := s.bed.Now, s.backends[0].backend
	for turn := 0; ; turn++ {
		queued, err := s.bed.Store.Scan(t.Context(), store.Filter{Queued: true}, "", 1)
		require.NoError(t, err)
		if len(queued.Documents) == 0 {
			break
		}
		require.Less(t, turn, 1000, "invariant 3: work never ends: %s", queued.Documents[0].Payload)
		survivor.Turn()
	}
	s.checkSettled(calm)
	// Calls that arrive after all this may change nothing that has been deleted.
	for _, call := range s.late {
		if s.affect(call, succeeds); s.things[call.UID].exists && s.resources[refOf(call)] == nil {
			s.violated(4, "a late call made %s again", call.ResourceID)
		}
	}
}

func refOf(call api.Request) string {
	id, _ := api.ParseResourceID(call.ResourceID)
	return lifecycle.ResourceRef(id).Key
}
