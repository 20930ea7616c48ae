package session

import (
	"errors"
	"net/http"
)

// ErrTryLater matches a [Refusal] that is only for now.
var ErrTryLater = errors.New("try again later")

// Refusal is why a client was not let in.
type Refusal struct {
	// Status is the HTTP status.
	Status int
	Reason string
}

// Error returns the reason.
func (r *Refusal) Error() string { return r.Reason }

// Is lets [errors.Is] match [ErrTryLater].
func (r *Refusal) Is(target error) bool {
	return target == ErrTryLater && (r.Status == http.StatusServiceUnavailable || r.Status == http.StatusTooManyRequests)
}

// Final reports whether trying again is of no use. It is false for what a proxy
// may say while its server restarts.
func (r *Refusal) Final() bool {
	return r.Status == http.StatusBadRequest || r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden
}
