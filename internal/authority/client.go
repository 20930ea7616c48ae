package authority

import (
	"fmt"
	"slices"
	"strings"

	"github.com/driftless/driftless/internal/wire"
)

// A client's side of ownership takes each entity through these states:
//
//	     Own            TakeOver            EndFrame
//	none ──► HoldPending ──────► HoldPlaced ───────► HoldMoving
//	                                  ▲                   │
//	                                  └───────────────────┘
//	                                   Own in a new epoch
//
// Disown ends any state. A despawn ends HoldPending as it arrives, and the other
// two as it is drawn. After a Disown, the server's older waypoints for the entity
// are stale for a while, whether or not it is granted again.

// HoldState is how far a client has got with an entity that it was granted.
type HoldState uint8

const (
	// HoldPending is an entity that is still drawn from the server's waypoints. It
	// would jump if the game took it before the render tick reached the grant.
	HoldPending HoldState = iota
	// HoldPlaced is an entity that has just been put at the grant's pose. The game
	// has yet to see that, so no pose is sent.
	HoldPlaced
	// HoldMoving is an entity that the game moves, and whose poses are sent.
	HoldMoving
)

// String returns the state's name.
func (s HoldState) String() string { return [...]string{"pending", "placed", "moving"}[s] }

// maxHoldings bounds a client's memory. No server grants so many.
const maxHoldings = 2048

// Holding is one entity that the server has granted. E is the game's handle.
type Holding[E comparable] struct {
	State HoldState
	// Grant is the newest own line. Its Seq is the epoch.
	Grant wire.Message
	// Entity is zero exactly while the state is HoldPending.
	Entity  E
	Changes Changes
}

// place is the transition to HoldPlaced.
func (h *Holding[E]) place() {
	h.State = HoldPlaced
	h.Changes.restart()
}

// Directory says which entity a network id stands for. An id can be used again
// after a despawn, so the answer depends on the tick.
type Directory[E comparable] interface {
	// Entity returns the entity that is drawn in this frame.
	Entity(id uint64) (E, bool)
	// EntityAt returns the entity of a tick, drawn yet or not.
	EntityAt(id uint64, tick float64) (E, bool)
}

// Client is what one client owns. It has at most one holding and one handback
// for an id, and keeps its holdings in the order in which they were granted.
type Client[E comparable] struct {
	directory Directory[E]
	holdings  []*Holding[E]
	handbacks []handback[E]
}

// handback is an entity that the game moved until the server took it back.
type handback[E comparable] struct {
	id uint64
	// entity tells it from the id's next life, which has no path to rejoin.
	entity E
	// rejoin is the tick from which the server's waypoints are drawn again.
	rejoin float64
	// jumped says that the server has teleported the entity before that tick.
	jumped bool
}

// NewClient returns a client that owns nothing.
func NewClient[E comparable](directory Directory[E]) Client[E] {
	return Client[E]{directory: directory}
}

// Own takes an own line. If the game already has the entity, Own returns its
// holding, and the caller confirms the epoch to the server. If that epoch is new
// the server has moved the entity, and the caller first puts it at the grant's pose.
func (c *Client[E]) Own(grant *wire.Message) (held *Holding[E], moved bool) {
	h := c.find(grant.ID)
	if h == nil {
		if len(c.holdings) == maxHoldings {
			return nil, false
		}
		h = &Holding[E]{}
		c.holdings = append(c.holdings, h)
	}
	if e, _ := c.directory.EntityAt(grant.ID, grant.Tick); e != h.Entity {
		*h = Holding[E]{} // the id is another entity's now
	}
	moved = grant.Seq != h.Grant.Seq
	h.Grant = *grant
	h.Grant.Vars = nil // they are the decoder's
	if !c.gameHas(h) {
		return nil, false
	}
	if moved {
		h.place()
	}
	// The server may have lost or dropped what was sent before the confirmation.
	h.Changes.Resend()
	return h, moved
}

// TakeOver is called before each frame, with the render tick of the last. For
// each pending entity that has been drawn up to its grant it calls start, which
// gives the entity to the game, places it and confirms the epoch. TakeOver
// forgets an entity for which start fails, and those that have despawned.
func (c *Client[E]) TakeOver(renderTick float64, start func(*Holding[E]) error) {
	kept := c.holdings[:0]
	for _, h := range c.holdings {
		if h.State != HoldPending && !c.gameHas(h) {
			continue
		}
		if e, reached := c.reached(h, renderTick); reached {
			h.Entity = e
			h.place()
			if err := start(h); err != nil {
				continue
			}
		}
		kept = append(kept, h)
	}
	clear(c.holdings[len(kept):])
	c.holdings = kept
}

// reached returns a pending holding's entity, if it has been drawn up to the grant.
func (c *Client[E]) reached(h *Holding[E], renderTick float64) (e E, ok bool) {
	if h.State != HoldPending || renderTick < h.Grant.Tick {
		return e, false
	}
	granted, exists := c.directory.EntityAt(h.Grant.ID, h.Grant.Tick)
	drawn, _ := c.directory.Entity(h.Grant.ID)
	return granted, exists && drawn == granted
}

// Rename gives the held entities their new handles, after a reset of the world.
// One that has no successor has despawned.
func (c *Client[E]) Rename(successors map[E]E) {
	for _, h := range c.holdings {
		if h.State != HoldPending {
			h.Entity = successors[h.Entity]
		}
	}
}

// EndFrame says that the game runs next, and so will see what has been placed.
func (c *Client[E]) EndFrame() {
	for _, h := range c.holdings {
		if h.State == HoldPlaced {
			h.State = HoldMoving
		}
	}
}

// Disown takes a disown line. If the game had the entity, Disown returns its
// holding, and the caller sends a last pose and takes the entity from the game.
func (c *Client[E]) Disown(id uint64, tick, renderTick float64) *Holding[E] {
	h := c.find(id)
	if h == nil {
		return nil
	}
	c.remove(h)
	if !c.gameHas(h) {
		return nil
	}
	h.Changes.Resend()
	// The entity moves on from where the game left it, which is drawn now. The
	// server's waypoints must come after that, even if the link had stalled.
	c.handbacks = slices.DeleteFunc(c.handbacks, func(b handback[E]) bool { return b.id == id })
	c.handbacks = append(c.handbacks, handback[E]{id: id, entity: h.Entity, rejoin: max(tick, renderTick+wire.TickStep)})
	return h
}

// Despawn takes a despawn line. The game keeps an entity that it already has
// until the despawn is drawn.
func (c *Client[E]) Despawn(id uint64) {
	if h := c.find(id); h != nil && h.State == HoldPending {
		c.remove(h)
	}
}

// Stale reports whether a waypoint is of an entity that was handed back, and
// from before the tick at which that rejoins the server's path.
func (c *Client[E]) Stale(id uint64, tick float64) (rejoin float64, stale bool) {
	for _, b := range c.handbacks {
		if b.id == id && tick < b.rejoin {
			e, exists := c.directory.EntityAt(id, tick)
			return b.rejoin, exists && e == b.entity
		}
	}
	return 0, false
}

// Jumped takes a stale pose, and reports whether that or an earlier one was a teleport.
func (c *Client[E]) Jumped(id uint64, teleport bool) bool {
	b := &c.handbacks[slices.IndexFunc(c.handbacks, func(b handback[E]) bool { return b.id == id })]
	b.jumped = b.jumped || teleport
	return b.jumped
}

// HandingBack reports whether any waypoint can be [Client.Stale].
func (c *Client[E]) HandingBack() bool { return len(c.handbacks) > 0 }

// ForgetHandbacks forgets those that rejoined before a tick.
func (c *Client[E]) ForgetHandbacks(before float64) {
	c.handbacks = slices.DeleteFunc(c.handbacks, func(b handback[E]) bool { return b.rejoin < before })
}

// Empty reports whether nothing is granted, not even pending.
func (c *Client[E]) Empty() bool { return len(c.holdings) == 0 }

// Held returns the holding of an entity that the game has, or nil.
func (c *Client[E]) Held(id uint64) *Holding[E] {
	if h := c.find(id); h != nil && c.gameHas(h) {
		return h
	}
	return nil
}

// AllHeld yields the holdings of the entities that the game has.
func (c *Client[E]) AllHeld(yield func(*Holding[E]) bool) {
	for _, h := range c.holdings {
		if c.gameHas(h) && !yield(h) {
			return
		}
	}
}

// gameHas is false from the frame that draws the entity's despawn.
func (c *Client[E]) gameHas(h *Holding[E]) bool {
	drawn, ok := c.directory.Entity(h.Grant.ID)
	return h.State != HoldPending && ok && drawn == h.Entity
}

func (c *Client[E]) find(id uint64) *Holding[E] {
	for _, h := range c.holdings {
		if h.Grant.ID == id {
			return h
		}
	}
	return nil
}

func (c *Client[E]) remove(h *Holding[E]) {
	c.holdings = slices.DeleteFunc(c.holdings, func(other *Holding[E]) bool { return other == h })
}

// String lists the holdings and the handbacks.
func (c *Client[E]) String() string {
	var parts []string
	for _, h := range c.holdings {
		parts = append(parts, fmt.Sprintf("%d %v in epoch %d", h.Grant.ID, h.State, h.Grant.Seq))
	}
	for _, b := range c.handbacks {
		parts = append(parts, fmt.Sprintf("%d rejoins at %v", b.id, b.rejoin))
	}
	if len(parts) == 0 {
		return "nothing"
	}
	return strings.Join(parts, ", ")
}
