package session

import (
	"fmt"
	"maps"
	"net/http"
	"net/netip"
	"slices"
	"sync"
)

const (
	// minSecret and maxSecret bound a session's secret, in bytes.
	minSecret, maxSecret = 16, 128
	// maxWaiting bounds the connections for one session between two ticks.
	maxWaiting = 4
)

// Limits bounds the sessions, and what each may send.
type Limits struct {
	Sessions, SessionsPerAddress int
	Rates
}

// Request is what a client says and is known to be when it connects.
type Request struct {
	// Secret names the session to resume or to start. Without one, the session
	// cannot be resumed.
	Secret   string
	Identity string
	// Address is the client's IP address, in any form that [ParseAddress] reads.
	Address string
	// HasSocket says that the connection has goroutines for [Admission.Close] to
	// wait for. Call [Admission.SocketGone] when they have ended.
	HasSocket bool
}

// Session is one player's place. It counts against the [Limits] for as long as
// it has a player or a waiting connection.
type Session struct {
	// Allowance outlasts a connection, or resuming would refill it.
	Allowance Allowance

	secret, identity string
	network          netip.Prefix // that of its first connection, or invalid
	attendance       attendance

	// These are under the admission's lock.
	waiting   int // connections that are neither attached nor discarded yet
	hasPlayer bool
}

// Identity returns who the client proved to be.
func (s *Session) Identity() string { return s.identity }

// Resumable reports whether another connection can take the session up.
func (s *Session) Resumable() bool { return s.secret != "" }

// Admission lets connections of the type C in, and holds them until the next
// tick. Any goroutine may call it. A connection goes one of two ways:
//
//	Admit → Collect → Attach → Detach
//	Admit → Collect → Discard
//
// A session has a player from its first Attach until [Admission.Leave].
type Admission[C comparable] struct {
	limits Limits

	mu         sync.Mutex
	sessions   int
	bySecret   map[string]*Session
	perNetwork map[netip.Prefix]int
	waiting    []C // admitted, and not yet collected
	open       map[C]*Session
	sockets    int
	drain      drain
	closed     bool
	quiet      chan struct{} // closed once the admission is, and the sockets are gone
}

// NewAdmission returns an admission with no sessions.
func NewAdmission[C comparable](limits Limits) *Admission[C] {
	return &Admission[C]{
		limits:     limits,
		bySecret:   map[string]*Session{},
		perNetwork: map[netip.Prefix]int{},
		open:       map[C]*Session{},
		drain:      drain{empty: make(chan struct{})},
		quiet:      make(chan struct{}),
	}
}

// Admit finds or starts the request's session, and returns the connection that
// connect makes for it. connect must not call the admission.
func (a *Admission[C]) Admit(r Request, connect func(*Session) C) (conn C, refused *Refusal) {
	network := networkOf(ParseAddress(r.Address))
	a.mu.Lock()
	defer a.mu.Unlock()
	if refused := a.check(r, network); refused != nil {
		return conn, refused
	}
	s := a.bySecret[r.Secret]
	if s == nil {
		s = a.start(r, network)
	}
	s.waiting++
	conn = connect(s)
	a.waiting = append(a.waiting, conn)
	a.open[conn] = s
	if r.HasSocket {
		// The socket is counted in the same step, so that Close cannot miss it.
		a.sockets++
	}
	return conn, nil
}

func (a *Admission[C]) check(r Request, network netip.Prefix) *Refusal {
	existing, size := a.bySecret[r.Secret], len(r.Secret)
	switch {
	case a.closed:
		return &Refusal{http.StatusServiceUnavailable, "the server is shutting down"}
	case size > 0 && size < minSecret || size > maxSecret:
		return &Refusal{http.StatusBadRequest, fmt.Sprintf("the session has %d bytes: make up %d to %d at random", size, minSecret, maxSecret)}
	case existing != nil && existing.identity != r.Identity:
		return &Refusal{http.StatusForbidden, "the session is someone else's"}
	case existing != nil && existing.waiting == maxWaiting:
		return &Refusal{http.StatusTooManyRequests, "the session is connecting too often"}
	case existing != nil:
		return nil // it has its place already
	case a.drain.begun:
		return &Refusal{http.StatusServiceUnavailable, "the server is draining, and takes no new players"}
	case a.sessions >= a.limits.Sessions:
		return &Refusal{http.StatusServiceUnavailable, fmt.Sprintf("the server is full, with %d clients", a.sessions)}
	case isPublic(network) && a.perNetwork[network] >= a.limits.SessionsPerAddress:
		return &Refusal{http.StatusTooManyRequests, fmt.Sprintf("this address already has %d clients", a.limits.SessionsPerAddress)}
	}
	return nil
}

func (a *Admission[C]) start(r Request, network netip.Prefix) *Session {
	s := &Session{Allowance: NewAllowance(a.limits.Rates), secret: r.Secret, identity: r.Identity, network: network}
	a.sessions++
	a.perNetwork[network]++
	if s.Resumable() {
		a.bySecret[s.secret] = s
	}
	return s
}

// Collect returns the connections admitted since the last call, in order. The
// caller attaches or discards each.
func (a *Admission[C]) Collect() []C {
	a.mu.Lock()
	defer a.mu.Unlock()
	conns := a.waiting
	a.waiting = nil
	return conns
}

// Attach notes that a collected connection now serves its session's player.
func (a *Admission[C]) Attach(conn C) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.open[conn]
	s.waiting--
	s.hasPlayer = true
}

// Discard forgets a collected connection that closed before it was of use.
func (a *Admission[C]) Discard(conn C) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.open[conn]
	delete(a.open, conn)
	s.waiting--
	a.endIfUnused(s)
}

// Detach forgets an attached connection that has closed. Its player stays.
func (a *Admission[C]) Detach(conn C) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.open, conn)
}

// Leave notes that a session's player has gone for good. A connection that is
// already waiting keeps the session, for a new player.
func (a *Admission[C]) Leave(s *Session) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s.hasPlayer = false
	a.drain.unreported = true
	a.endIfUnused(s)
}

func (a *Admission[C]) endIfUnused(s *Session) {
	if s.hasPlayer || s.waiting > 0 {
		return
	}
	a.sessions--
	delete(a.bySecret, s.secret)
	a.perNetwork[s.network]--
	if a.perNetwork[s.network] == 0 {
		delete(a.perNetwork, s.network)
	}
}

// SocketGone notes that the goroutines of a [Request.HasSocket] have ended.
func (a *Admission[C]) SocketGone() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sockets--
	if a.closed && a.sockets == 0 {
		close(a.quiet)
	}
}

// Close refuses every later request. It returns the connections for the caller
// to close, and a channel that is closed when the last socket has gone. It may
// be called twice.
func (a *Admission[C]) Close() (open []C, quiet <-chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.closed && a.sockets == 0 {
		close(a.quiet)
	}
	a.closed = true
	a.drain.finish()
	return slices.Collect(maps.Keys(a.open)), a.quiet
}
