package predict

import (
	"fmt"
	"math"
	"slices"

	"github.com/driftless/driftless/internal/wire"
)

// A host has a clock that counts steps, and command n is due when that reaches n.
//
//  1. A command runs as soon as it comes, unless it is ahead of the clock. So a client can
//     save up steps, but never gain one.
//  2. Numbers that a client has skipped are idle steps, at the stamp of the command after them.
//  3. Once the clock is a grace past the last step, the host runs idle steps by itself. It
//     then drops each command that was made before its client had heard of that.

// Times are in seconds.
const (
	// Grace is how long a command is waited for.
	Grace = 1.0
	// History is how far back a view may have to reach.
	History = 2.0
	// mostEarly is how far ahead of the clock a command may be, beside the two steps that an honest one can be.
	mostEarly = 0.1
)

const (
	// Every rehearseEvery'th command is run twice, to find a step that is not pure.
	rehearseEvery = 61
	// maxUntold bounds the effects that are kept for a client that is not reading.
	maxUntold = 1024
)

// Sight is what a client's steps may look at. It holds for one tick of the server.
type Sight struct {
	// Sent has the waypoints that the client was sent, up to the snapshot Newest. No stamp may be older than Oldest.
	Sent           Source
	Newest, Oldest float64
	// Truth has all waypoints, and Present is the stamp for them. They serve where the client's own cannot.
	Truth   Source
	Present wire.Stamp
}

// HostedPawn is a pawn at the server.
type HostedPawn struct {
	Pawn
	// held is the input of the last command that came. told is the state that the connection
	// has had, or nil before the pawn's declaration.
	held, told []int64
	// trail holds the body after each of the latest steps.
	trail ring
	Easer Easer
}

// Host runs one client's commands.
type Host struct {
	Pawns []*HostedPawn
	// Impure is told of a step that gave two results.
	Impure func(Difference)
	// Vanished reports whether the entity with an id has been removed, and the client is sent nothing of it.
	Vanished func(id uint64) bool
	// Commands, IdleSteps and Dropped are counted until the owner resets them.
	Commands, IdleSteps, Dropped uint64

	rate    float64
	stepper *Stepper
	// stepped lists the pawns again, for the stepper's view.
	stepped     []*Pawn
	lastControl uint32
	playhead    Playhead

	// clock counts the steps that are due, and done is the last that has been run.
	clock float64
	done  int64
	// idle says that steps are run with no commands, which the client was told in the snapshot idleSince.
	idle      bool
	idleSince float64
	// stamp is the last command's, as it was used. using is the source that the view has.
	stamp wire.Stamp
	using Source

	causes wire.Causes
	// skipsRefused says that the next numbers to be skipped were not skipped by the client.
	skipsRefused bool
	effects      []toldEffect
	writer       wire.StateWriter
	state        wire.State
	// toldNone says that the connection knows that the client controls nothing.
	toldNone bool

	// arriving says that the host has come from another server, and has had no command since. abandoned says that it has gone to one.
	arriving, abandoned bool
	doubtUntil          float64
}

// toldEffect is kept until the client has had the snapshot that it went in.
type toldEffect struct {
	wire.Effect
	in float64
}

// NewHost returns a host for some steps a second. Hosts may share a stepper, if they take turns.
func NewHost(rate float64, stepper *Stepper) *Host {
	return &Host{rate: rate, stepper: stepper, playhead: Playhead{rate: rate}, doubtUntil: math.Inf(-1)}
}

// Add gives the client a pawn. Fill in its State, and then call [Host.Rewrite].
func (h *Host) Add(id uint64, kind string, rule *Rule) *HostedPawn {
	if len(h.Pawns) == 0 {
		h.done, h.idle = max(h.done, int64(h.clock)), false
		h.playhead.reset(h.done)
	}
	h.lastControl++
	pawn := h.newPawn(h.lastControl, id, kind, rule)
	h.Pawns, h.stepped = append(h.Pawns, pawn), append(h.stepped, &pawn.Pawn)
	h.causes |= wire.Reassigned
	return pawn
}

func (h *Host) newPawn(control uint32, id uint64, kind string, rule *Rule) *HostedPawn {
	pawn := &HostedPawn{Pawn: newPawn(control, id, rule), trail: newRing(BodyParts, int(h.rate*longestLag)+3)}
	pawn.Kind, pawn.held = kind, slices.Clone(pawn.Input)
	return pawn
}

// Remove takes a pawn from the client.
func (h *Host) Remove(pawn *HostedPawn) {
	n := slices.Index(h.Pawns, pawn)
	h.Pawns, h.stepped = slices.Delete(h.Pawns, n, n+1), slices.Delete(h.stepped, n, n+1)
	h.causes |= wire.Reassigned
}

// Change says that the game has changed a pawn's State.
func (h *Host) Change(pawn *HostedPawn) {
	h.causes |= wire.Changed
	copy(pawn.trail.at(h.done), pawn.State)
}

// Rewrite has others see a pawn's present body at once, and none of the steps that led to it.
func (h *Host) Rewrite(pawn *HostedPawn) {
	for row := range pawn.trail.rows {
		copy(pawn.trail.at(row), pawn.State)
	}
}

// Pass moves the clock on. It begins a turn with the stepper.
func (h *Host) Pass(seconds float64) {
	h.clock += max(seconds, 0) * h.rate
	h.using = nil
}

// Take runs a command, if it may be run. An error means that the client is broken.
func (h *Host) Take(c *wire.Command, sight *Sight) error {
	if err := h.hold(c.Inputs); err != nil {
		return err
	}
	switch {
	case len(h.Pawns) == 0 || c.Number <= h.done:
		return nil // it was in flight, or has been sent again
	case float64(c.Number) > h.clock+mostEarly*h.rate+2:
		h.Dropped++
		h.skipsRefused = true
		return nil
	case h.idle && c.Horizon < h.idleSince:
		h.Dropped++
		return nil
	}
	if h.idle || h.skipsRefused {
		h.causes |= causeIf(h.idle, wire.Stalled) | causeIf(h.skipsRefused, wire.Refused)
		h.playhead.forgetLateness()
	}
	h.idle, h.skipsRefused = false, false
	h.noteArrival(&c.Stamp)
	h.aim(&c.Stamp, sight)
	h.runIdle(c.Number - 1)
	for _, pawn := range h.Pawns {
		copy(pawn.Input, pawn.held)
	}
	h.run()
	h.Commands++
	return nil
}

func causeIf(holds bool, cause wire.Causes) wire.Causes {
	if holds {
		return cause
	}
	return 0
}

// hold applies a command's changes. Those of a pawn that the client has lost are left out.
func (h *Host) hold(inputs []wire.Word) error {
	pawns := h.Pawns
	for _, word := range inputs {
		for len(pawns) > 0 && pawns[0].Control < word.Control {
			pawns = pawns[1:]
		}
		if len(pawns) == 0 || pawns[0].Control != word.Control {
			continue
		}
		pawn := pawns[0]
		if !admits(pawn.Rule.Input, word.Part, word.Value) {
			return fmt.Errorf("a command sets part %d of the input for %s to %d, which its type does not allow", word.Part, pawn.Rule.State.Name, word.Value)
		}
		pawn.held[word.Part] = word.Value
	}
	return nil
}

// aim puts the view at a command's stamp, or at the nearest that is allowed. Neither of a
// client's ticks may fall, and both must be recent.
func (h *Host) aim(claimed *wire.Stamp, sight *Sight) {
	last := h.stamp
	h.stamp = *claimed
	h.stamp.Horizon = min(max(claimed.Horizon, last.Horizon), sight.Newest)
	h.stamp.Tick = min(max(claimed.Tick, last.Tick, sight.Oldest), h.stamp.Horizon+longestStarving*h.stepper.View.paths.tickRate())
	if h.stamp.Horizon < sight.Oldest {
		// Or a client could freeze the world by not reading it.
		h.causes |= wire.Stalled
		h.look(sight.Truth, &sight.Present)
		return
	}
	h.causes |= causeIf(h.stamp.Tick != claimed.Tick || h.stamp.Horizon != claimed.Horizon, wire.Refused)
	h.look(sight.Sent, &h.stamp)
}

func (h *Host) look(source Source, stamp *wire.Stamp) {
	view := &h.stepper.View
	if source != h.using {
		h.using = source
		view.Use(source)
	}
	view.Pawns = h.stepped
	view.Aim(stamp)
}

// Excuse says that this turn's steps lacked waypoints that the client had, so that a stall explains a misprediction.
func (h *Host) Excuse() { h.causes |= wire.Stalled }

// Wait runs the idle steps that are due, if the client's commands are overdue.
func (h *Host) Wait(sight *Sight) {
	due := int64(math.Floor(h.clock - Grace*h.rate))
	if due <= h.done || len(h.Pawns) == 0 {
		return
	}
	if !h.idle {
		h.idle, h.idleSince = true, math.Inf(1)
	}
	h.causes |= wire.Stalled
	h.look(sight.Truth, &sight.Present)
	h.runIdle(due)
}

// runIdle runs steps with no input, up to a number. After a long pause of the server it leaves most out.
func (h *Host) runIdle(until int64) {
	if most := int64(History * h.rate); until-h.done > most {
		h.done = until - most
		h.causes |= wire.Stalled
	}
	for h.done < until {
		for _, pawn := range h.Pawns {
			clear(pawn.Input)
		}
		h.run()
		h.IdleSteps++
	}
}

func (h *Host) run() {
	h.done++
	if h.done%rehearseEvery != 0 {
		h.stepper.Run(h.done)
	} else if d, differs := h.stepper.RunTwice(h.done); differs {
		h.Impure(d)
	}
	for _, pawn := range h.Pawns {
		copy(pawn.trail.at(h.done), pawn.State)
	}
}
