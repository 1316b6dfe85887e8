package handler

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/armature-rp/armature/api"
	"github.com/armature-rp/armature/internal/jsonvalue"
	"github.com/armature-rp/armature/internal/lifecycle"
	"github.com/armature-rp/armature/internal/spec"
)

// response is an answer, as a value.
type response struct {
	status int
	// header alternates names and values.
	header []string
	body   []byte
}

func (r response) with(header ...string) response {
	r.header = append(r.header, header...)
	return r
}

func (r response) send(w http.ResponseWriter) {
	for i := 0; i < len(r.header); i += 2 {
		w.Header().Set(r.header[i], r.header[i+1])
	}
	if r.body != nil {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.Header().Set("Content-Length", strconv.Itoa(len(r.body)))
	}
	w.WriteHeader(r.status)
	_, _ = w.Write(r.body) // Nothing can be done for a client that has gone.
}

func jsonResponse(status int, value any) (response, error) {
	body, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	return response{status: status, body: body}, err
}

func failed(failure *api.Error) response {
	answer, _ := jsonResponse(failure.Status, api.ErrorResponse{Error: failure}) // It holds only strings.
	if failure.Status == http.StatusTooManyRequests || failure.Status == http.StatusServiceUnavailable {
		answer = answer.with("Retry-After", "1")
	}
	return answer.with("X-Ms-Error-Code", failure.Code)
}

// fitError moves into the message what an old spec's error has no field for,
// since a generated client would drop it.
func fitError(failure *api.Error, route *spec.Operation) *api.Error {
	if route == nil || route.Failure.At("error", "message") == nil {
		return failure
	}
	fitted := *failure
	if route.Failure.At("error", "details") == nil {
		fitted.Details = nil
		for _, detail := range failure.Details {
			if !strings.Contains(fitted.Message, detail.Message) {
				fitted.Message += " " + detail.Message + targetNote(detail.Message, detail.Target)
			}
		}
	}
	if route.Failure.At("error", "target") == nil {
		fitted.Message, fitted.Target = fitted.Message+targetNote(fitted.Message, fitted.Target), ""
	}
	return &fitted
}

func targetNote(message, target string) string {
	if strings.Contains(message, target) {
		return ""
	}
	return " (Target: " + target + ")"
}

// WriteError sends an error in ARM's format, for what stands in front of the handlers.
func WriteError(w http.ResponseWriter, failure *api.Error) { failed(failure).send(w) }

// nothing is an answer with nothing to say. Where the route promises a body all the same, it has the least valid one.
func nothing(route *spec.Operation, status int) response {
	if schema := route.Responses[status]; schema != nil && status != http.StatusNoContent {
		return response{status: status, body: jsonvalue.Encode(schema.Sample(""))}
	}
	return response{status: status}
}

// resourceResponse shows a resource through one API version's schema.
func resourceResponse(status int, schema *spec.Schema, r *lifecycle.Resource) (response, error) {
	body, err := schema.Project(make([]byte, 0, len(r.Body)+64), r.Body)
	if err != nil {
		return response{}, lifecycle.Unreadable(r.Ref, err)
	}
	return response{status: status, body: body}.with("ETag", r.Version), nil
}

// retryAfter returns the headers that pace a client's polling. Only a wait below
// ARM's minimum, as on a laptop, is also given in milliseconds.
func (s *server) retryAfter() []string {
	header := []string{"Retry-After", strconv.Itoa(int(math.Ceil(s.RetryAfter.Seconds())))}
	if s.RetryAfter < 10*time.Second {
		header = append(header, "Retry-After-Ms", strconv.FormatInt(s.RetryAfter.Milliseconds(), 10))
	}
	return header
}
