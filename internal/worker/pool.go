package worker

import (
	"context"
	"time"

	"github.com/armature-rp/armature/internal/fleet"
	"github.com/armature-rp/armature/internal/lifecycle"
	"github.com/armature-rp/armature/internal/provider"
	"github.com/armature-rp/armature/internal/store"
)

// poolRecheck covers changes made outside this backend, such as by an operator.
// Its members, claims and template nudge a pool, and a new backend looks at once.
const poolRecheck = 10 * time.Minute

// tend takes a pool one commit toward what it asks for.
func (st *step) tend(ctx context.Context) error {
	var at time.Time
	err := st.change(ctx, func(c *lifecycle.Change, s *lifecycle.Snapshot) (err error) {
		if s.Resource == nil || s.Resource.Deleting || !c.TypeOf(s.Resource).IsPool() {
			return nil
		}
		pool, types := fleet.Pool{Snapshot: s}, c.TypeOf(s.Resource).Pool
		if pool.Members, err = st.children(ctx, s, types.Members); err != nil {
			return err
		}
		if pool.Claims, err = st.children(ctx, s, types.Claims); err != nil {
			return err
		}
		if at, err = fleet.Reconcile(c, pool); !c.Empty() {
			at = c.Now
		}
		return err
	})
	now := st.Ledger.Now()
	if st.next.by(now.Add(poolRecheck)); !at.IsZero() {
		st.next.by(at)
	}
	if st.next.NudgeAt.IsZero() {
		st.next.NudgeAt = now
	}
	return err
}

func (st *step) children(ctx context.Context, parent *lifecycle.Snapshot, typ *provider.Type) ([]*lifecycle.Snapshot, error) {
	var resources []*lifecycle.Resource
	for document, err := range store.All(ctx, st.Ledger.Store, lifecycle.Collection(parent.Resource.ID.Child(typ.Segment()))) {
		if err != nil {
			return nil, err
		}
		// One that cannot be read stops the pool, which could otherwise destroy a claimed member.
		child, err := lifecycle.Decode[lifecycle.Resource](&document)
		if err != nil {
			return nil, err
		}
		if child.ParentUID() == parent.Resource.UID {
			resources = append(resources, child)
		}
	}
	active, errs, err := st.Ledger.ActiveOperations(ctx, resources)
	if err != nil {
		return nil, err
	}
	children := make([]*lifecycle.Snapshot, len(resources))
	for i, child := range resources {
		if errs[i] != nil {
			return nil, errs[i]
		}
		children[i] = &lifecycle.Snapshot{Subscription: parent.Subscription, Parent: parent.Resource, Resource: child, Active: active[i]}
	}
	return children, nil
}
