package kubernetes

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"

	"github.com/armature-rp/armature/internal/provider"
	"github.com/armature-rp/armature/internal/provisioner/kubernetes/schemas"
)

const (
	// resync catches news that went to a backend just as it lost the resource.
	resync = 30 * time.Minute
	// sweepDelay lets a delete that raced with a late apply remove its document first.
	sweepDelay = 3 * time.Second
)

// watches has one informer for each resource that a template makes.
type watches struct {
	mu        sync.Mutex
	informers map[schema.GroupVersionResource]cache.SharedIndexInformer
	// suspects are the objects whose document is yet to be looked for.
	suspects workqueue.TypedDelayingInterface[suspect]
}

type suspect struct {
	resource schema.GroupVersionResource
	key      string
}

// Watch follows the objects of a table's templates until Close. It can be called
// again with a new table.
func (c *Cluster) Watch(ctx context.Context, table *provider.Table) error {
	w := &c.watches
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.informers == nil {
		w.informers, w.suspects = map[schema.GroupVersionResource]cache.SharedIndexInformer{}, workqueue.NewTypedDelayingQueue[suspect]()
		context.AfterFunc(c.life, w.suspects.ShutDown)
		c.running.Go(c.sweep)
	}
	kinds := []schema.GroupVersionKind{{Version: "v1", Kind: "Namespace"}}
	for _, t := range templatesOf(table) {
		kinds = append(kinds, t.gvk)
	}
	for _, gvk := range kinds {
		kind, err := c.resolver.Resolve(ctx, gvk)
		if err == nil && w.informers[kind.Resource] == nil {
			w.informers[kind.Resource], err = c.inform(kind.Resource)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Cluster) inform(resource schema.GroupVersionResource) (cache.SharedIndexInformer, error) {
	informer := schemas.NewInformer(c.client.Resource(resource), instanceLabel+"="+c.Owner.Instance, cache.SharedIndexInformerOptions{ResyncPeriod: resync})
	changed := func(object any, suspicious bool) {
		if deleted, ok := object.(cache.DeletedFinalStateUnknown); ok {
			object = deleted.Obj
		}
		if live, ok := object.(*unstructured.Unstructured); ok {
			if c.Owner.Wake(live.GetAnnotations()[resourceAnnotation]); suspicious {
				c.watches.suspects.AddAfter(suspect{resource, cache.MetaObjectToName(live).String()}, sweepDelay)
			}
		}
	}
	_, err := informer.AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    func(object any) { changed(object, true) },
		UpdateFunc: func(old, updated any) { changed(updated, old == updated) }, // The same object comes twice on a resync.
		DeleteFunc: func(object any) { changed(object, false) },
	})
	if err := errors.Join(err, informer.SetTransform(keepIdentity)); err != nil {
		return nil, err
	}
	c.running.Go(func() { informer.RunWithContext(c.life) })
	return informer, nil
}

// keepIdentity keeps the cache small, and secrets out of it.
func keepIdentity(object any) (any, error) {
	if live, ok := object.(*unstructured.Unstructured); ok {
		live.SetManagedFields(nil)
		live.SetAnnotations(map[string]string{resourceAnnotation: live.GetAnnotations()[resourceAnnotation]})
		live.Object = map[string]any{"apiVersion": live.GetAPIVersion(), "kind": live.GetKind(), "metadata": live.Object["metadata"]}
	}
	return object, nil
}

// sweep deletes objects of ours whose resource has been deleted, which a late apply can leave.
func (c *Cluster) sweep() {
	for {
		s, closed := c.watches.suspects.Get()
		if closed {
			return
		}
		if err := c.sweepOne(s); err != nil && c.life.Err() == nil {
			c.log.Warn("could not check an object for being orphaned", "object", s.key, "error", err)
			c.watches.suspects.AddAfter(s, time.Minute)
		}
		c.watches.suspects.Done(s)
	}
}

func (c *Cluster) sweepOne(s suspect) error {
	c.watches.mu.Lock()
	cached, _, err := c.watches.informers[s.resource].GetStore().GetByKey(s.key)
	c.watches.mu.Unlock()
	live, exists := cached.(*unstructured.Unstructured)
	if !exists || live.GetDeletionTimestamp() != nil {
		return err
	}
	// An operator may copy our labels to objects of its own, which are not named after the UID.
	id, uid := live.GetAnnotations()[resourceAnnotation], live.GetLabels()[uidLabel]
	if name := live.GetName(); uid == "" || name != namespaceName(uid) && !strings.HasPrefix(name, objectName(uid)) {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.life, startTimeout)
	defer cancel()
	if deleted, err := c.Owner.Deleted(ctx, id, uid); !deleted || err != nil {
		return err
	}
	c.log.Warn("deleting an object that outlived its resource", "kind", live.GetKind(), "object", s.key, "resource", id)
	return deleteExactly(ctx, c.client.Resource(s.resource).Namespace(live.GetNamespace()), live)
}
