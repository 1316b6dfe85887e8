package harness

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

// Response is an answer, read to its end.
type Response struct {
	Status int
	Header http.Header
	Body   string

	request string
}

func (r *Response) String() string {
	return fmt.Sprintf("%.400s: %d %.2000s", r.request, r.Status, r.Body)
}

// Expect requires a status.
func (r *Response) Expect(t testing.TB, status int) *Response {
	t.Helper()
	if r.Status != status {
		t.Fatalf("want %d from %v", status, r)
	}
	return r
}

// ExpectError requires a status and an error code.
func (r *Response) ExpectError(t testing.TB, status int, code string) {
	t.Helper()
	require.Equal(t, code, r.Expect(t, status).Text("error.code"), "%v", r)
}

// Field is the value at a gjson path in the body.
func (r *Response) Field(path string) gjson.Result { return gjson.Get(r.Body, path) }

// Text is Field as a string, empty when there is none.
func (r *Response) Text(path string) string { return r.Field(path).String() }

// State is the resource's provisioningState.
func (r *Response) State() string { return r.Text("properties.provisioningState") }

// ETag is the ETag header.
func (r *Response) ETag() string { return r.Header.Get("ETag") }

// StatusURL is the Azure-AsyncOperation header.
func (r *Response) StatusURL() string { return r.Header.Get("Azure-AsyncOperation") }

// ResultURL is the Location header.
func (r *Response) ResultURL() string { return r.Header.Get("Location") }

// IDs are the resource IDs on a page.
func (r *Response) IDs() []string { return r.texts("value.#.id") }

// Targets are the fields that an error blames: those of its details, or its own.
func (r *Response) Targets() []string {
	if details := r.texts("error.details.#.target"); len(details) > 0 {
		return details
	}
	return r.texts("error.target")
}

func (r *Response) texts(path string) []string {
	var texts []string
	for _, value := range r.Field(path).Array() {
		texts = append(texts, value.String())
	}
	return texts
}
