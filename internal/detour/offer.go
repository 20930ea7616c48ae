package detour

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"encoding/json"
	"net/url"
	"sync"
	"time"
)

// Feature is what a client names in its query, to be sent an offer.
const Feature = "datagrams"

// offerPrefix is how an offer's line starts.
const offerPrefix = `{"type":"datagrams"`

// Offer tells a client where to connect for datagrams.
type Offer struct {
	// URL is empty if that is the websocket's host, at Port.
	URL    string `json:"url,omitempty"`
	Port   int    `json:"port,omitempty"`
	Ticket string `json:"ticket"`
	// Hashes has the SHA-256 of each certificate that the server may show, unless its certificate is a real one.
	Hashes [][]byte `json:"hashes,omitempty"`
}

func (o Offer) line() []byte {
	text, _ := json.Marshal(o) // it has only text and numbers
	return append(append([]byte(offerPrefix+","), text[1:]...), '\n')
}

// readOffer takes any line that starts as an offer does. A bad one gives an offer that leads nowhere.
func readOffer(text []byte) (o Offer, ok bool) {
	if !bytes.HasPrefix(text, []byte(offerPrefix)) {
		return o, false
	}
	if json.Unmarshal(text, &o) != nil {
		return Offer{}, true
	}
	return o, true
}

// Offers has a server's connections that may attach a path. The zero value makes no offers.
type Offers struct {
	// Handshake is how long a client may take to show its ticket.
	Handshake time.Duration
	// Now stamps what arrives, and Refused counts a client that is not let in.
	Now     func() time.Time
	Refused func()

	mu       sync.Mutex
	describe func(host string) Offer
	byTicket map[string]offered
}

type offered struct {
	detour *Detour
	origin string
}

// Open starts to make offers, or returns false if that has been done. describe is given the host that a client has dialled.
func (o *Offers) Open(describe func(host string) Offer) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.describe != nil {
		return false
	}
	o.describe, o.byTicket = describe, map[string]offered{}
	return true
}

// Close ends the offers.
func (o *Offers) Close() {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.describe, o.byTicket = nil, nil
}

// Make starts a detour and sends its offer, if offers are open. It is for a websocket that has come with
// that host and origin. Call withdraw when that has ended.
func (o *Offers) Make(mount *Mount, host, origin string) (withdraw func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.describe == nil {
		return func() {}
	}
	offer := o.describe(host)
	offer.Ticket = rand.Text()
	d := mount.Start()
	d.sendFirst(offer.line())
	o.byTicket[offer.Ticket] = offered{d, origin}
	return func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		delete(o.byTicket, offer.Ticket)
	}
}

// Find returns the detour that a ticket is for, or nil. A request from a page must have the origin that its websocket had.
func (o *Offers) Find(ticket, origin string) *Detour {
	o.mu.Lock()
	defer o.mu.Unlock()
	if found := o.byTicket[ticket]; origin == "" || origin == found.origin {
		return found.detour
	}
	return nil
}

// Call is one offer that a client is to take up.
type Call struct {
	Offer
	Detour *Detour
	// Server is the websocket's address, and TLS its settings, or nil.
	Server url.URL
	TLS    *tls.Config
	Now    func() time.Time
	// Failed is told why an attempt has.
	Failed func(error)
}

// Dial keeps a path attached, as far as it can, until its context ends.
type Dial func(context.Context, Call)
