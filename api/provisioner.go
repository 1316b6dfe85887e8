package api

import "context"

// Provisioner makes the real thing behind a resource.
//
// Provision is level-triggered: it is told what is wanted and answers where
// things stand. It is called until it reports an end and may be called again
// after that, so it must be idempotent. A call can arrive late, so it must treat
// a deleted UID as final and ignore a generation older than one it has seen.
//
// An error means "ask again": the call is retried with backoff until the
// operation's deadline, and the error's text never reaches the customer.
type Provisioner interface {
	Provision(ctx context.Context, request Request) (Response, error)
}
