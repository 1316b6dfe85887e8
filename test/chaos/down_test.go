//go:build cosmos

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

	"github.com/stretchr/testify/require"

	"github.com/armature-rp/armature/test/harness"
)

func TestEverythingResumesAfterTheStoreWasDown(t *testing.T) {
	endpoint := harness.CosmosEndpoint()
	require.Contains(t, endpoint, "http://127.0.0.1:", "this needs the local Cosmos DB server: run make test-chaos")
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
