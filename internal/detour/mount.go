package detour

import "sync/atomic"

// Mount is where a connection's detour goes, if it gets one.
type Mount struct {
	// Config is set as the connection is made, and may be added to before Start.
	Config  Config
	started atomic.Pointer[Detour]
}

// Start puts a detour on the line, before any packet is taken or put.
func (m *Mount) Start() *Detour {
	d := start(m.Config)
	m.started.Store(d)
	return d
}

// Detour returns the one that has been started, or nil.
func (m *Mount) Detour() *Detour { return m.started.Load() }

// OffersHolder lets a server have [Offers] that only this module can reach. Embed it by an unexported name.
type OffersHolder struct{ offers Offers }

func (h *OffersHolder) heldOffers() *Offers { return &h.offers }

// OffersOf returns a server's.
func OffersOf(server interface{ heldOffers() *Offers }) *Offers { return server.heldOffers() }

// DialHolder is to a client and its [Dial] what an [OffersHolder] is to a server.
type DialHolder struct{ dial Dial }

func (h *DialHolder) heldDial() *Dial { return &h.dial }

// DialOf returns a client's, which is nil until it is set.
func DialOf(client interface{ heldDial() *Dial }) *Dial { return client.heldDial() }
