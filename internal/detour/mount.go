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
type DialHolder struct {
	dial Dial
	// taken says that the client has dialled, with whatever Dial it had then.
	taken bool
}

func (h *DialHolder) heldDial() *DialHolder { return h }

type dialHaver interface{ heldDial() *DialHolder }

// SetDial gives a client its Dial, or returns false if it is too late.
func SetDial(client dialHaver, dial Dial) bool {
	h := client.heldDial()
	h.dial = dial
	return !h.taken
}

// TakeDial returns a client's, which is nil unless it has been set.
func TakeDial(client dialHaver) Dial {
	h := client.heldDial()
	h.taken = true
	return h.dial
}

// ReturnDial is for a client whose first attempt has failed, and which may dial again.
func ReturnDial(client dialHaver) { client.heldDial().taken = false }
