package chaos

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/armature-rp/armature/test/harness"
)

// BenchmarkCreateDuringCascade has one backend, so that both subscriptions share its workers.
func BenchmarkCreateDuringCascade(b *testing.B) {
	const resources, writers = 10_000, 25
	// A World searches all its things on each delete, which would be most of what is measured.
	webhook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"status":"Succeeded"}`)
	}))
	b.Cleanup(webhook.Close)
	d := deploy(b, webhook.URL)
	c, backend := d.Frontend(b).Client(apiVersion), d.Backend(b)
	small, created := c.Register(b), 0
	create := func() time.Duration {
		created++
		time.Sleep(time.Duration(created*37%100) * time.Millisecond) // Out of step with the backend's poll.
		start := time.Now()
		c.Finish(b, c.Put(b, fmt.Sprintf("%s%s/w%d", small, widgets, created), widgetBody))
		return time.Since(start)
	}
	var usual, during []time.Duration
	var cascade time.Duration
	for range 20 {
		usual = append(usual, create())
	}
	for b.Loop() {
		large := c.Register(b)
		var filling sync.WaitGroup
		for writer := range writers {
			filling.Go(func() {
				for i := writer; i < resources; i += writers {
					r, err := c.Try(b.Context(), http.MethodPut, fmt.Sprintf("%s%s/w%d", large, widgets, i), widgetBody)
					if !assert.NoError(b, err) || !assert.Equal(b, http.StatusCreated, r.Status) {
						return
					}
				}
			})
		}
		filling.Wait()
		harness.Await(b, "the creates to end", func() bool {
			return backend.Gauge(b, "armature_queue_depth") == 0 && !slices.ContainsFunc(c.Pages(b, large+widgets), func(page *harness.Response) bool {
				return page.Field(`value.#(properties.provisioningState!="Succeeded")`).Exists()
			})
		})
		require.Len(b, c.List(b, large+widgets), resources)

		start := time.Now()
		c.Notify(b, large, "Deleted")
		for len(c.Get(b, large+widgets).Expect(b, http.StatusOK).IDs()) > 0 {
			require.Less(b, time.Since(start), 5*time.Minute, "the cascade does not end")
			during = append(during, create())
		}
		cascade = time.Since(start)
	}
	slices.Sort(usual)
	slices.Sort(during)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(usual[len(usual)/2].Seconds(), "usual-s")
	b.ReportMetric(during[len(during)/2].Seconds(), "median-s")
	b.ReportMetric(slices.Max(during).Seconds(), "worst-s")
	b.ReportMetric(float64(len(during)), "creates")
	b.ReportMetric(cascade.Seconds(), "cascade-s")
}
