// Package api holds what Armature shares with the programs around it: ARM's
// wire types, resource IDs, errors, and the Provisioner contract.
package api

import "fmt"

// Error is ARM's error object. Everything in it is shown to the customer.
type Error struct {
	// Code is a stable, PascalCase name that programs can match on.
	Code    string `json:"code"`
	Message string `json:"message"`
	// Target is the JSON path, parameter or resource ID that is at fault.
	Target  string   `json:"target,omitempty"`
	Details []*Error `json:"details,omitempty"`
	// Status is the HTTP status that carries the error. It is not in the body.
	Status int `json:"-"`
}

// Errorf returns an Error with a formatted message.
func Errorf(status int, code, target, format string, args ...any) *Error {
	return &Error{Status: status, Code: code, Target: target, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

// ErrorResponse is the body of every failed request.
type ErrorResponse struct {
	Error *Error `json:"error"`
}
