package netsync

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"strings"

	"github.com/driftless/driftless/internal/session"
)

// ErrTryLater is for [ServerConfig.Authenticate] to return or wrap when it cannot tell,
// as when its database is down. The client gets 503 with Retry-After, and one that is
// reconnecting keeps trying.
//
// With [errors.Is] it also matches an error of [Server.Accept] or [Client.Dial] that is
// only for now, as from a server that is full or draining, and that of an Emit
// for which clients have no room.
var ErrTryLater = session.ErrTryLater

// RequireToken returns a [ServerConfig.Authenticate] that admits whoever knows
// the secret: from an "Authorization: Bearer" header, or from the query key
// "token", since a browser can set no header. An empty secret admits nobody.
func RequireToken(secret string) func(*http.Request) (string, error) {
	want := sha256.Sum256([]byte(secret))
	return func(r *http.Request) (string, error) {
		token := tokenOf(r)
		// Comparing hashes gives away not even the secret's length.
		if got := sha256.Sum256([]byte(token)); token == "" || subtle.ConstantTimeCompare(got[:], want[:]) != 1 {
			return "", errors.New("the token is missing or wrong")
		}
		return "", nil
	}
}

func tokenOf(r *http.Request) string {
	if scheme, token, ok := strings.Cut(r.Header.Get("Authorization"), " "); ok && strings.EqualFold(scheme, "Bearer") {
		return strings.TrimLeft(token, " ")
	}
	return r.URL.Query().Get("token")
}

// Data returns what [ServerConfig.Identify] or [Hello.Data] gave for the client's newest
// connection. It may change at each [Resumed], as when the client has a new token.
func (p *Peer) Data() any { return p.data }

// authenticate fills in who the client is, by whichever hook the game has set.
func (l *listener) authenticate(r *http.Request, hello *Hello) *session.Refusal {
	var err error
	switch c := l.config; {
	case c.Identify != nil:
		hello.Identity, hello.Data, err = c.Identify(r)
	case c.Authenticate != nil:
		hello.Identity, err = c.Authenticate(r)
	}
	if err == nil {
		return nil
	}
	l.config.Logger.Info("authentication failed", "address", hello.Address, "error", err)
	if errors.Is(err, ErrTryLater) {
		return &session.Refusal{Status: http.StatusServiceUnavailable, Reason: "the server cannot authenticate now: try again later"}
	}
	return &session.Refusal{Status: http.StatusUnauthorized, Reason: "not authenticated: check the token"}
}
