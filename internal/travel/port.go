package travel

import (
	"slices"

	"github.com/driftless/driftless/internal/predict"
	"github.com/driftless/driftless/internal/send"
)

// Player is what goes with a client's entities. It is stored as JSON.
type Player struct {
	// Peer is the client's id, and Until that of the ticket that it has used.
	Peer  uint64  `json:"peer"`
	Until float64 `json:"until"`
	// Seq is the last input or event that the game has had.
	Seq   uint64  `json:"seq,omitempty"`
	Owned []Grant `json:"owned,omitempty"`
	// Ended has the despawns that the client has lately been sent.
	Ended []send.End `json:"ended,omitempty"`
	// Secrets has the private components that it has been sent.
	Secrets send.Secrets `json:"secrets,omitempty"`
	// Lag is how many ticks ahead the stamps of its slowed entities are, at the most.
	Lag float64 `json:"lag,omitempty"`
	// Host is nil unless the client has controlled an entity.
	Host *predict.HostState `json:"host,omitempty"`
}

// Has reports whether the client owns or controls an entity.
func (p *Player) Has(id uint64) bool {
	return slices.ContainsFunc(p.Owned, func(g Grant) bool { return g.ID == id }) ||
		p.Host != nil && slices.ContainsFunc(p.Host.Pawns, func(pawn predict.PawnState) bool { return pawn.ID == id })
}

// Grant is an entity that a client moves.
type Grant struct {
	ID    uint64 `json:"id"`
	Epoch uint64 `json:"epoch,omitempty"`
}

// Worker is one run of a worker, and where its clients connect.
type Worker struct {
	Boot    uint64
	Address string
}

// Port is a server's part in moves. It names a client by its id, and entities by their network ids.
// Only the goroutine that steps the world may use it.
type Port interface {
	// Open lets clients come and go. It comes before the server has any. nextID gives an id that is unique in the mesh.
	Open(key Key, boot uint64, nextID func() uint64)
	// Party returns the client that owns or controls an entity, and all that it does, its player first.
	// The client is 0 if there is none, or if it cannot move.
	Party(entity uint64) (client uint64, entities []uint64)
	// Orphaned reports whether an entity's client has left, and the game has yet to poll that.
	Orphaned(entity uint64) bool
	// Invite has a client get ready for a worker, and reports whether it can depart now. Unless it is called at each send, the client stays.
	Invite(client uint64, to Worker) bool
	// Pack returns all that the next worker needs, and Depart then takes the client's entities from it unnoticed.
	Pack(client uint64) *Player
	Depart(client uint64)
	// Arrive gives a visitor its entities, which were packed after a tick.
	Arrive(player *Player, tick float64) error
	// ReaderOf returns the reader of a visitor or a former client that has an entity at another worker, or nil.
	ReaderOf(entity uint64) *send.Reader
}
