package netsync

import (
	"fmt"
	"net/http"
	"net/netip"
	"sync"
)

const (
	minSession, maxSession = 16, 128
	// maxWaiting bounds the connections for one session between two ticks.
	maxWaiting = 4
)

// refusal is why a client was not let in.
type refusal struct {
	status int
	reason string
}

func (r *refusal) Error() string { return r.reason }

// door admits clients from any goroutine, and holds them until the next tick.
type door struct {
	mu        sync.Mutex
	seats     int
	sessions  map[string]*seat
	addresses map[netip.Prefix]int
	waiting   []*link
	open      map[*link]struct{}
	sockets   int
	refused   uint64
	closed    bool
	quiet     chan struct{} // closed once the door is, and the sockets are gone
}

// seat is one player's place, which lasts across its connections.
type seat struct {
	session, identity string
	address           netip.Prefix
	waiting           int
	peer              *Peer // only for the goroutine that steps the world
	allowance
}

func (d *door) init() {
	d.sessions, d.addresses = map[string]*seat{}, map[netip.Prefix]int{}
	d.open, d.quiet = map[*link]struct{}{}, make(chan struct{})
}

// Accept admits a client that comes by a transport other than ServeHTTP's, and
// returns the server's end of its connection. It applies the [Limits], but not
// Authenticate: the caller vouches for the identity.
func (s *Server) Accept(hello Hello) (*Line, error) {
	l := newLink(s, hello)
	if r := s.door.admit(l, &s.config.Limits, false); r != nil {
		s.door.countRefusal()
		return nil, r
	}
	return &l.Line, nil
}

// admit counts a socket, if there will be one, in the same step, so that
// Shutdown cannot miss it.
func (d *door) admit(l *link, limits *Limits, socket bool) *refusal {
	hello, address := &l.hello, publicNetwork(l.hello.Address)
	d.mu.Lock()
	defer d.mu.Unlock()
	at := d.sessions[hello.Session]
	switch n := len(hello.Session); {
	case d.closed:
		return &refusal{http.StatusServiceUnavailable, "the server is shutting down"}
	case n > 0 && n < minSession || n > maxSession:
		return &refusal{http.StatusBadRequest, fmt.Sprintf("the session has %d bytes: make up %d to %d at random", n, minSession, maxSession)}
	case at != nil && at.identity != hello.Identity:
		return &refusal{http.StatusForbidden, "the session is someone else's"}
	case at != nil && at.waiting == maxWaiting:
		return &refusal{http.StatusTooManyRequests, "the session is connecting too often"}
	case at != nil:
	case d.seats >= limits.Clients:
		return &refusal{http.StatusServiceUnavailable, fmt.Sprintf("the server is full, with %d clients", d.seats)}
	case address.IsValid() && d.addresses[address] >= limits.ClientsPerAddress:
		return &refusal{http.StatusTooManyRequests, fmt.Sprintf("this address already has %d clients", limits.ClientsPerAddress)}
	default:
		at = &seat{session: hello.Session, identity: hello.Identity, address: address, allowance: limits.allowance()}
		d.seats++
		d.addresses[address]++
		if n > 0 {
			d.sessions[at.session] = at
		}
	}
	l.seat = at
	at.waiting++
	d.waiting, d.open[l] = append(d.waiting, l), struct{}{}
	if socket {
		d.sockets++
	}
	return nil
}

// publicNetwork returns what one subscriber holds, or an invalid prefix.
func publicNetwork(host string) netip.Prefix {
	address, err := netip.ParseAddr(host)
	if address = address.Unmap(); err != nil || !address.IsGlobalUnicast() || address.IsPrivate() {
		return netip.Prefix{}
	}
	network, _ := address.Prefix(min(address.BitLen(), 64))
	return network
}

func (d *door) countRefusal() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.refused++
}

// collect returns the connections admitted since the last call. The caller
// settles each.
func (d *door) collect() (links []*link) {
	d.mu.Lock()
	defer d.mu.Unlock()
	links, d.waiting = d.waiting, nil
	return links
}

// settle notes whether a seat has a peer, after the given number of its waiting
// connections have been dealt with, and frees a seat that nobody needs.
func (d *door) settle(at *seat, collected int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if at.waiting -= collected; at.peer != nil || at.waiting > 0 {
		return
	}
	d.seats--
	delete(d.sessions, at.session)
	if d.addresses[at.address]--; d.addresses[at.address] == 0 {
		delete(d.addresses, at.address)
	}
}

func (d *door) forget(l *link) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.open, l)
}

func (d *door) socketGone() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.sockets--; d.closed && d.sockets == 0 {
		close(d.quiet)
	}
}

func (d *door) shut() <-chan struct{} {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.closed && d.sockets == 0 {
		close(d.quiet)
	}
	d.closed = true
	for l := range d.open {
		l.close(closeShutdown, "the server is shutting down")
	}
	return d.quiet
}
