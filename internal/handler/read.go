package handler

import (
	"net/http"

	"github.com/armature-rp/armature/internal/ledger"
	"github.com/armature-rp/armature/internal/lifecycle"
)

func (s *server) get(r *request) (response, error) {
	t, err := r.target()
	switch {
	case err != nil:
		return response{}, err
	case t.id.Name() == "":
		return s.list(r, t)
	case t.endpoint.Get == nil && (r.Method != http.MethodHead || t.endpoint.Head == nil):
		return response{}, methodNotAllowed(r)
	case !t.typ.IsStored():
		return s.getFromCatalog(r, t)
	}
	resource, err := ledger.Read[lifecycle.Resource](r.Context(), s.ledger, lifecycle.ResourceRef(t.id))
	if err != nil {
		return response{}, err
	} else if resource == nil {
		return response{}, lifecycle.NotFound(t.id)
	}
	return resourceResponse(http.StatusOK, t.endpoint.Response, resource)
}

// head is ARM's check for existence.
func (s *server) head(r *request) (response, error) {
	found, err := s.get(r)
	status := http.StatusNoContent
	if t, _ := r.target(); err == nil && t.endpoint.Head != nil {
		status = t.endpoint.Head.Status(status, http.StatusOK)
	}
	return response{status: status, header: found.header}, err
}
