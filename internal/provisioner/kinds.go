// Package provisioner lists the kinds of provisioner that provider.yaml can name.
package provisioner

import (
	"context"
	"strings"
	"time"

	"github.com/armature-rp/armature/api"
	"github.com/armature-rp/armature/internal/jsonvalue"
	"github.com/armature-rp/armature/internal/provider"
	"github.com/armature-rp/armature/internal/provisioner/adapters"
	"github.com/armature-rp/armature/internal/provisioner/kubernetes"
	"github.com/armature-rp/armature/internal/provisioner/simulator"
	"github.com/armature-rp/armature/internal/provisioner/webhook"
)

const (
	// Simulator is the kind that makes nothing.
	Simulator = "simulator"
	// DefaultDelay is how long it takes over an operation.
	DefaultDelay = 2 * time.Second
)

// Host is what a process offers to provisioners. The zero Host serves for one
// that checks provider.yaml and never calls them.
type Host struct {
	// Calls says that the process is a backend, so every provisioner must be usable.
	Calls bool
	// Simulate stands in for a missing provider.yaml or cluster.
	Simulate bool
	// Delay is the simulator's, where provider.yaml gives none.
	Delay time.Duration
	// Compiled has the provisioners that `kind: go` can name.
	Compiled map[string]api.Provisioner
	// Cluster serves `kind: kubernetes`. It is nil without a kubeconfig.
	Cluster *kubernetes.Cluster
}

// Load reads providers and makes their provisioners.
func (h Host) Load(ctx context.Context, paths []string) (*provider.Table, error) {
	options := provider.Options{Kinds: map[string]provider.Kind{
		"none": newNone, Simulator: h.newSimulator, "webhook": webhook.New, "go": h.newCompiled, kubernetes.Kind: h.newKubernetes,
		adapters.Kind: adapters.New,
	}}
	if !h.Calls || h.Simulate {
		options.BareKind = Simulator
	}
	table, err := provider.Load(paths, options)
	if err == nil && h.Cluster != nil {
		err = h.Cluster.Check(ctx, table)
	}
	return table, err
}

func (h Host) newKubernetes(typ *provider.Type, settings provider.Section) api.Provisioner {
	compiled := kubernetes.New(h.Cluster, typ, settings)
	switch {
	case h.Cluster != nil || !h.Calls:
	case h.Simulate:
		typ.Kind = Simulator
		return simulator.Simulator{Type: typ, Delay: h.Delay, Now: time.Now}
	default:
		settings.Fault("this provisioner needs --kubeconfig FILE, or --kubeconfig %s", kubernetes.InCluster)
	}
	return compiled
}

func (h Host) newSimulator(typ *provider.Type, settings provider.Section) api.Provisioner {
	settings.Only("kind", "delay")
	return simulator.Simulator{Type: typ, Delay: settings.Get("delay").Duration(h.Delay), Now: time.Now}
}

func (h Host) newCompiled(_ *provider.Type, settings provider.Section) api.Provisioner {
	settings.Only("kind", "name")
	name := settings.Require("name")
	compiled := h.Compiled[name.Text()]
	if compiled == nil && h.Calls && name.Present() {
		name.Fault("this binary has no provisioner named %q; backend.Config.Provisioners has [%s]", name.Text(), strings.Join(jsonvalue.Keys(h.Compiled), ", "))
	}
	return compiled
}

// none is for plain data: there is nothing to provision.
type none struct{}

func newNone(_ *provider.Type, settings provider.Section) api.Provisioner {
	settings.Only("kind")
	return none{}
}

func (none) Provision(context.Context, api.Request) (api.Response, error) {
	return api.Response{Status: api.Succeeded}, nil
}
