package authority

import (
	"fmt"

	"github.com/driftless/driftless/internal/timeline"
)

// ServerState says whose poses move an entity, as the server sees it.
//
//	ServerMoves ──Hand──▶ Granting ──Captured──▶ AwaitingAnswer ──Answered──▶ ClientMoves
//	ClientMoves ──Hand to another client──▶ Draining ──Drained──▶ Granting
//	ServerMoves ──Inherit──▶ ClientMoves
//	any state with an owner ──Regrant──▶ Granting
//	any state with an owner ──Hand to the server──▶ Reclaiming ──Captured──▶ ServerMoves
//
// The first epoch needs no answer, so it goes from Granting to ClientMoves.
type ServerState uint8

const (
	// ServerMoves means that the server sends what the game writes.
	ServerMoves ServerState = iota
	// Reclaiming means that the next send takes the pose that the server carries on from.
	Reclaiming
	// Draining means that the previous owner's last poses still count.
	Draining
	// Granting means that the next send takes the pose that the owner starts from.
	Granting
	// AwaitingAnswer means that the owner's poses are dropped until it shows that
	// it has heard of this epoch.
	AwaitingAnswer
	// ClientMoves means that the owner's poses count.
	ClientMoves
)

// String returns the state's name.
func (s ServerState) String() string {
	return [...]string{"ServerMoves", "Reclaiming", "Draining", "Granting", "AwaitingAnswer", "ClientMoves"}[s]
}

// Server is the server's record of who moves one entity. C names a client, and
// its zero value is none. In the zero Server the server moves the entity.
//
// Its invariants:
//
//   - there is no owner in ServerMoves and Reclaiming, and there is one in
//     Granting, AwaitingAnswer and ClientMoves;
//   - there is a previous owner exactly in Draining, and it is not the owner;
//   - an epoch is announced with one pose only, so poses from before a teleport
//     or a refusal can never count after it.
type Server[C comparable] struct {
	state                ServerState
	owner, previousOwner C
	drainUntil           timeline.Tick

	// epoch tells one grant from the next. epochUsed says that a client may have
	// sent poses under it.
	epoch     uint64
	epochUsed bool
	// untold says that the owner has yet to be told of the epoch on its connection.
	untold bool
	// standIn says that the pose is only there until the owner's first.
	standIn bool
	// ownedFrom is the tick from which the owner no longer draws the entity.
	ownedFrom timeline.Tick
}

// State returns the state.
func (a *Server[C]) State() ServerState { return a.state }

// Owner returns the client that has the entity, or is about to.
func (a *Server[C]) Owner() C { return a.owner }

// Epoch returns the number of the present grant.
func (a *Server[C]) Epoch() uint64 { return a.epoch }

// OwnedFrom returns the tick from which the owner no longer draws the entity.
func (a *Server[C]) OwnedFrom() timeline.Tick { return a.ownedFrom }

// StandIn reports whether the entity is still waiting for its owner's first pose.
func (a *Server[C]) StandIn() bool { return a.standIn }

func (a *Server[C]) owned() bool {
	var none C
	return a.owner != none
}

// Changing reports whether the pose at which authority changes is yet to be taken.
func (a *Server[C]) Changing() bool {
	return a.state == Reclaiming || a.state == Draining || a.state == Granting
}

// Accepts reports whether a client's poses count now. A handover or a teleport
// may have crossed them on their way.
func (a *Server[C]) Accepts(from C) bool {
	switch a.state {
	case ClientMoves:
		return from == a.owner
	case Draining:
		return from == a.previousOwner
	case Granting:
		// A player need not wait to be told where it stands in.
		return from == a.owner && a.standIn && a.epoch == 0
	}
	return false
}

// MustTell reports whether the owner is now to be told of its grant.
func (a *Server[C]) MustTell() bool {
	return a.untold && (a.state == AwaitingAnswer || a.state == ClientMoves)
}

// Hand gives the entity to another client, or with none to the server. From one
// client to another, the first one's poses count until a tick or its last pose.
func (a *Server[C]) Hand(to C, drainUntil timeline.Tick) {
	var none C
	from := a.owner
	drains := from != none && to != none && a.Accepts(from)
	a.Drained()
	a.owner = to
	if from != none {
		a.state, a.standIn = Reclaiming, false
	}
	if to != none {
		a.ownedFrom = timeline.Forever
		a.Regrant()
	}
	if drains {
		a.state, a.previousOwner, a.drainUntil = Draining, from, drainUntil
	}
}

// SkipFirstEpoch is for an entity whose id was another's until now. Poses for that one
// may be on their way, so even the first grant needs an answer.
func (a *Server[C]) SkipFirstEpoch() { a.epochUsed = true }

// AwaitFirstPose makes the entity's present pose a stand-in for its owner's first.
func (a *Server[C]) AwaitFirstPose() { a.standIn = true }

// Regrant says that the server has put the entity somewhere else. An owner starts
// again from there, in a new epoch, and the poses on their way no longer count.
func (a *Server[C]) Regrant() {
	a.Drained()
	if !a.owned() {
		return
	}
	if a.epochUsed {
		a.epoch++
	}
	a.state, a.epochUsed, a.untold = Granting, false, true
}

// Refused says that a client's pose may not stand. The owner is put back.
func (a *Server[C]) Refused(from C) {
	if from == a.owner {
		a.epochUsed = true
		a.Regrant()
	}
}

// Accepted says that a client's pose has been taken.
func (a *Server[C]) Accepted() {
	if a.standIn {
		a.standIn = false
		a.Captured()
	}
}

// Drained ends the previous owner's time, as its last pose does.
func (a *Server[C]) Drained() {
	if a.state != Draining {
		return
	}
	var none C
	a.state, a.previousOwner = Reclaiming, none
	if a.owned() {
		a.state = Granting
	}
}

// Expire ends the previous owner's time if that has run out.
func (a *Server[C]) Expire(now timeline.Tick) {
	if now > a.drainUntil {
		a.Drained()
	}
}

// Captured says that a send has taken the pose at which authority changes.
func (a *Server[C]) Captured() {
	switch {
	case a.state == Reclaiming:
		a.state = ServerMoves
	case a.state == Granting && a.epoch == 0:
		a.state = ClientMoves
	case a.state == Granting:
		a.state = AwaitingAnswer
	}
}

// Told says that the owner has been sent its grant, with the pose of a tick.
func (a *Server[C]) Told(tick timeline.Tick) {
	a.untold, a.epochUsed, a.ownedFrom = false, true, min(a.ownedFrom, tick)
}

// Answered says that a client has heard of an epoch.
func (a *Server[C]) Answered(from C, epoch uint64) {
	if a.state == AwaitingAnswer && from == a.owner && epoch == a.epoch {
		a.state = ClientMoves
	}
}

// Resumed says that the owner has a new connection, on which it is told again.
func (a *Server[C]) Resumed() { a.untold = true }

// Inherit is for an owner that has moved the entity at another server, in an epoch. It is told of that again, and goes on.
func (a *Server[C]) Inherit(owner C, epoch uint64) {
	*a = Server[C]{state: ClientMoves, owner: owner, epoch: epoch, epochUsed: true, untold: true, ownedFrom: timeline.Never}
}

// OwnerLeft gives the entity back to the server.
func (a *Server[C]) OwnerLeft() {
	var none C
	a.owner = none
	switch a.state {
	case Granting:
		a.state = Reclaiming
	case AwaitingAnswer, ClientMoves:
		a.state = ServerMoves
	}
}

// String returns the state and all that counts in it.
func (a *Server[C]) String() string {
	text := a.state.String()
	if a.owned() {
		text += fmt.Sprintf(" owner=%v epoch=%d", a.owner, a.epoch)
	}
	if a.state == Draining {
		text += fmt.Sprintf(" from=%v until=%v", a.previousOwner, a.drainUntil)
	}
	if a.standIn {
		text += " stand-in"
	}
	if a.MustTell() {
		text += " must-tell"
	}
	return text
}
