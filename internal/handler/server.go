// Package handler is the frontend's logic: one set of HTTP handlers that serves
// every type in the table. Each reads, decides through lifecycle, commits and answers.
package handler

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-chi/chi/v5"

	"github.com/armature-rp/armature/api"
	"github.com/armature-rp/armature/internal/ledger"
	"github.com/armature-rp/armature/internal/notify"
	"github.com/armature-rp/armature/internal/store"
	"github.com/armature-rp/armature/internal/telemetry"
)

// Defaults of Options.
const (
	DefaultLocation   = "global"
	DefaultRetryAfter = 10 * time.Second
)

// Options tunes the handlers. A zero value takes its default.
type Options struct {
	// Location goes in the URLs of operations.
	Location string
	// RetryAfter is how long clients are told to wait between polls.
	RetryAfter  time.Duration
	NotifyHosts notify.Hosts
	// Trust, if set, says why a caller is not ARM.
	Trust func(*http.Request) error
	// RateLimit is in requests a second for one subscription. Zero is no limit.
	RateLimit   int
	MaxInFlight int
	// AutoRegister registers a subscription on its first write.
	AutoRegister bool
}

type server struct {
	Options
	ledger    *ledger.Ledger
	telemetry *telemetry.Telemetry
	limits    limits
}

// handler answers one kind of request. An *api.Error goes to the customer as it is.
type handler func(*request) (response, error)

// New returns the frontend's routes.
func New(l *ledger.Ledger, t *telemetry.Telemetry, options Options) http.Handler {
	options.Location = cmp.Or(options.Location, DefaultLocation)
	options.RetryAfter = cmp.Or(options.RetryAfter, DefaultRetryAfter)
	s := &server{Options: options, ledger: l, telemetry: t}
	s.limits.rate, s.limits.maxInFlight = options.RateLimit, cmp.Or(options.MaxInFlight, DefaultMaxInFlight)

	const operations = "/subscriptions/{s}/providers/{ns}/locations/{l}"
	const group = "/subscriptions/{s}/resourcegroups/{g}"
	router := chi.NewRouter()
	router.Use(FoldPath)
	router.Put("/subscriptions/{s}", s.serve("subscription", s.putSubscription))
	router.Get(operations+"/operationstatuses/{id}", s.serve("operationStatus", s.operationStatus))
	router.Get(operations+"/operationresults/{id}", s.serve("operationResult", s.operationResult))
	router.Get("/providers/{ns}/operations", s.serve("operations", s.permissions))
	router.Post("/subscriptions/{s}/providers/{ns}/checknameavailability", s.serve("checkNameAvailability", s.checkName))
	router.Post(operations+"/checknameavailability", s.serve("checkNameAvailability", s.checkName))
	router.Post(group+"/providers/{ns}/deployments/{d}/preflight", s.serve("preflight", s.preflight))
	router.Post(group+"/moveresources", s.serve("move", refuseMove))
	router.Post(group+"/validatemoveresources", s.serve("move", refuseMove))
	router.Get("/subscriptions/{s}/*", s.serve("resource", s.get))
	router.Head("/subscriptions/{s}/*", s.serve("resource", s.get))
	router.Put("/subscriptions/{s}/*", s.serve("resource", s.write))
	router.Patch("/subscriptions/{s}/*", s.serve("resource", s.write))
	router.Delete("/subscriptions/{s}/*", s.serve("resource", s.delete))
	router.Post("/subscriptions/{s}/*", s.serve("action", s.act))
	router.NotFound(s.serve("unknown", func(*request) (response, error) { return response{}, errNoRoute }))
	router.MethodNotAllowed(s.serve("unknown", func(r *request) (response, error) { return response{}, methodNotAllowed(r) }))
	return router
}

// FoldPath has chi route on the path in lower case, without empty segments.
func FoldPath(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		chi.RouteContext(r.Context()).RoutePath = "/" + strings.ToLower(strings.Join(Segments(r.URL), "/"))
		next.ServeHTTP(w, r)
	})
}

// explain turns any error into one for the customer, and says whether the cause is ours.
func (s *server) explain(r *request, err error) (_ *api.Error, ours bool) {
	if failure, ok := errors.AsType[*api.Error](err); ok {
		return r.explainUnserved(failure), false
	}
	switch {
	case errors.Is(err, store.ErrConflict):
		return api.Errorf(http.StatusTooManyRequests, "TooManyRequests", "", "Others keep changing the resource. Try again."), false
	case errors.Is(err, store.ErrThrottled):
		return errBusy, true
	case errors.Is(err, store.ErrUnavailable), errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return api.Errorf(http.StatusServiceUnavailable, "ServiceUnavailable", "", "The provider is unavailable for the moment. Try again."), r.Context().Err() == nil
	}
	return api.Errorf(http.StatusInternalServerError, "InternalServerError", "", "The provider failed. Quote the x-ms-request-id header when you report this."), true
}

// explainUnserved keeps an error from saying that the API lacks a route that its spec has.
func (r *request) explainUnserved(failure *api.Error) *api.Error {
	// With an operation, the error is the provisioner's.
	if r.operationID == "" && slices.Contains([]string{"NotFound", "InvalidResourceType", "InvalidResourceAction", "MethodNotAllowed"}, failure.Code) {
		if reason := r.table.WhyUnserved(r.Method, r.origin.APIVersion, r.segments); reason != "" {
			return api.Errorf(failure.Status, failure.Code, "", "This route of the API is not served: %s.", reason)
		}
	}
	return failure
}

var errNoRoute = api.Errorf(http.StatusNotFound, "NotFound", "",
	"Nothing is served at this path. A resource's is /subscriptions/{id}/resourceGroups/{group}/providers/{namespace}/{type}/{name}.")

func refuseMove(*request) (response, error) {
	return response{}, api.Errorf(http.StatusBadRequest, "ResourceMoveNotSupported", "", "This provider's resources cannot be moved. Create them anew in the other group.")
}

func methodNotAllowed(r *request) error {
	return api.Errorf(http.StatusMethodNotAllowed, "MethodNotAllowed", "", "The method %s is not supported at this path.", knownMethod(r.Method))
}

func knownMethod(method string) string {
	switch method {
	case http.MethodGet, http.MethodHead, http.MethodPut, http.MethodPatch, http.MethodDelete, http.MethodPost, http.MethodOptions:
		return method
	}
	return "OTHER"
}
