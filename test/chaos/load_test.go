package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/armature-rp/armature/test/harness"
)

// absent is the version of a resource that does not exist.
const absent = 0

// tree is the resources that a tenant writes to.
var tree = []string{widgets + "/w", widgets + "/w/parts/a", widgets + "/w/parts/b", widgets + "/w/parts/a/bolts/x"}

// tenant is a subscription with one sequential client, and what that client has been promised.
type tenant struct {
	subscription string
	// acknowledged is the version that each path must end with, unless it ends with
	// one in doubtful: those of the requests whose outcome the client cannot know.
	acknowledged map[string]int
	doubtful     map[string][]int
	operations   []string
	writes, lost int
}

func (n *tenant) allowed(path string) []int {
	return append([]int{n.acknowledged[path]}, n.doubtful[path]...)
}

func (n *tenant) wrote(path string, version int, sure bool) {
	for _, other := range tree {
		// A write can be accepted under a grandparent whose cascade is yet to reach it.
		if version != absent && strings.HasPrefix(path, other+"/") && n.acknowledged[other] == absent {
			sure = false
		}
	}
	for _, other := range tree {
		if other != path && (version != absent || !strings.HasPrefix(other, path+"/")) {
			continue
		}
		if sure {
			n.acknowledged[other] = version
		} else {
			n.doubtful[other] = append(n.doubtful[other], version)
		}
	}
}

// runTenant sends a new subscription's requests, each to a random frontend.
func runTenant(ctx context.Context, t *testing.T, random *rand.Rand, frontends []*harness.Client) *tenant {
	n := &tenant{
		subscription: fmt.Sprintf("/subscriptions/%08x-0000-4000-8000-%012x", random.Uint32(), random.Uint64()>>16),
		acknowledged: map[string]int{}, doubtful: map[string][]int{},
	}
	// send returns nil if the outcome is unknown.
	send := func(method, path, body string) *harness.Response {
		time.Sleep(time.Duration(random.IntN(150)) * time.Millisecond)
		r, err := frontends[random.IntN(len(frontends))].Try(ctx, method, n.subscription+path, body)
		if err != nil || r.Status == http.StatusServiceUnavailable {
			n.lost++
			return nil
		}
		if r.Status < http.StatusMultipleChoices {
			n.writes++
		} else if r.Status != http.StatusNotFound && r.Status != http.StatusConflict {
			t.Errorf("unexpected answer: %v", r)
		}
		return r
	}
	// ARM repeats a notification until it is acknowledged.
	notify := func(state string) {
		body := fmt.Sprintf(`{"state":%q,"registrationDate":"Thu, 15 Jan 2026 08:00:00 GMT","properties":{}}`, state)
		for ctx.Err() == nil {
			if r := send(http.MethodPut, "?api-version=2.0", body); r != nil && r.Status == http.StatusOK {
				return
			}
		}
	}
	notify("Registered")
	for version := 1; version <= 16; version++ {
		path := tree[random.IntN(len(tree))]
		if n.acknowledged[tree[0]] == absent {
			path = tree[0]
		}
		method, body, result := http.MethodPut, fmt.Sprintf(`{"properties":{"text":"%d"}}`, version), version
		switch roll := random.IntN(100); {
		case roll < 3:
			notify("Deleted")
			n.wrote("", absent, true)
			notify("Registered")
			continue
		case roll < 20:
			method, body, result = http.MethodDelete, "", absent
		case path == tree[0]:
			body = fmt.Sprintf(`{"location":"eastus","properties":{"size":%d}}`, version)
		}
		if r := send(method, path, body); r == nil {
			n.wrote(path, result, false)
		} else if r.Status < http.StatusMultipleChoices {
			n.wrote(path, result, true)
			if r.StatusURL() != "" && !slices.Contains(n.operations, r.StatusURL()) {
				n.operations = append(n.operations, r.StatusURL())
			}
		}
	}
	return n
}
