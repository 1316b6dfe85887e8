package spine

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/armature-rp/armature/test/harness"
)

func TestAnOperationOutlivesItsBackend(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*harness.Process, testing.TB){
		"SIGTERM": (*harness.Process).Terminate,
		"SIGKILL": func(p *harness.Process, _ testing.TB) { p.Kill() },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, "ARMATURE_LEASE=2s")
			id := s.newID(t)
			release := s.world.Hang(harness.Applies(id))
			created := s.Put(t, id, widgetBody)
			s.world.AwaitCall(t, harness.Applies(id))

			end(s.backend, t)
			release()
			assertRunning(t, s.Get(t, created.StatusURL()).Text("status"))
			accepted := s.Put(t, id+"-meanwhile", widgetBody).Expect(t, http.StatusCreated)

			s.backend.Restart(t)
			s.Finish(t, created)
			s.Finish(t, accepted)
			s.Finish(t, s.Delete(t, id))
		})
	}
}

func TestAnAcknowledgedWriteOutlivesItsFrontend(t *testing.T) {
	t.Parallel()
	s := start(t)
	id := s.newID(t)
	created := s.Put(t, id, fullWidget).Expect(t, http.StatusCreated)
	s.frontend.Kill()
	s.world.AwaitCall(t, harness.Applies(id))

	s.frontend.Restart(t)
	s.Finish(t, created)
	assertFields(t, s.Get(t, id), fields{"properties.size": "7"})
}

func TestAFrozenFrontendHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	s := start(t)
	id := s.newID(t)
	replica := s.deployment.Frontend(t).Client(apiVersion)
	s.frontend.Stop(t)
	created := replica.Create(t, id, widgetBody)
	s.frontend.Continue(t)
	s.assertUnchanged(t, created)
}

func TestSIGTERMLetsARequestFinish(t *testing.T) {
	t.Parallel()
	s := start(t)
	id, address := s.newID(t), s.frontend.Address("api")
	conn, err := net.Dial("tcp", address)
	require.NoError(t, err)
	defer conn.Close()
	answers := bufio.NewReader(conn)
	nextStatus := func() int {
		response, err := http.ReadResponse(answers, nil)
		require.NoError(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}

	// "100 Continue" shows that a handler is waiting for the body.
	fmt.Fprintf(conn, "PUT %s?api-version=%s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n",
		id, apiVersion, address, len(widgetBody))
	require.Equal(t, http.StatusContinue, nextStatus())
	s.frontend.Signal(t, syscall.SIGTERM)
	harness.Await(t, "the frontend to refuse new requests", func() bool {
		_, err := s.Try(t.Context(), http.MethodGet, id, "")
		return err != nil
	})

	fmt.Fprint(conn, widgetBody)
	assert.Equal(t, http.StatusCreated, nextStatus())
	assert.Zero(t, s.frontend.ExitCode(t))
	s.world.AwaitCall(t, harness.Applies(id))
}
