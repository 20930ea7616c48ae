package predict

import (
	"math"
	"slices"

	"github.com/driftless/driftless/internal/wire"
)

// This file is what a host tells its client.

// Confirm has the next report list an effect.
func (h *Host) Confirm(effect *wire.Effect) {
	if len(h.effects) == maxUntold {
		h.effects = slices.Delete(h.effects, 0, maxUntold/2)
	}
	h.effects = append(h.effects, toldEffect{*effect, math.Inf(1)})
}

// Connected is for a new connection of a client that has read up to a snapshot.
func (h *Host) Connected(read float64) {
	h.writer, h.toldNone = wire.StateWriter{}, false
	h.causes |= wire.Stalled // those of the last states may have been lost
	h.stamp.Horizon = min(h.stamp.Horizon, read)
	for _, pawn := range h.Pawns {
		pawn.told = nil
		clear(pawn.held)
	}
	h.forgetEffects(read)
	for n := range h.effects {
		h.effects[n].in = math.Inf(1)
	}
}

// forgetEffects drops those that were in the snapshots up to one.
func (h *Host) forgetEffects(read float64) {
	h.effects = slices.DeleteFunc(h.effects, func(e toldEffect) bool { return e.in <= read })
}

// Report writes the pawns' states into the snapshot of a tick, after any new pawns and effects.
func (h *Host) Report(f *wire.Frame, snapshot float64) {
	if len(h.Pawns) == 0 && h.toldNone || h.abandoned {
		return
	}
	h.toldNone = len(h.Pawns) == 0
	s := &h.state
	*s = wire.State{Number: h.done, Behind: h.clock - float64(h.done), Idle: h.idle, Causes: h.causes, Controls: s.Controls[:0], Words: s.Words[:0]}
	for _, pawn := range h.Pawns {
		if pawn.told == nil {
			pawn.told = make([]int64, len(pawn.State))
			rule := pawn.Rule
			f.Message(&wire.Message{Type: wire.TypeControl, Control: &wire.Control{
				Number: pawn.Control, ID: pawn.ID, Kind: pawn.Kind, StepRate: h.rate, State: rule.State, Input: rule.Input, Presses: rule.Presses,
			}})
		}
		s.Controls = append(s.Controls, pawn.Control)
		s.Words = appendChanges(s.Words, pawn.Control, pawn.told, pawn.State)
	}
	h.forgetEffects(h.stamp.Horizon)
	for n := range h.effects {
		if e := &h.effects[n]; e.in > snapshot {
			e.in = snapshot
			h.writeEffect(f, &e.Effect, snapshot)
		}
	}
	f.State(&h.writer, s)
	h.causes = 0
	if h.idle {
		h.idleSince = min(h.idleSince, snapshot)
	}
}

// writeEffect also ends a projectile that would get no despawn, or the client's own would fly on.
func (h *Host) writeEffect(f *wire.Frame, effect *wire.Effect, snapshot float64) {
	f.Effect(&h.writer, effect)
	if effect.Spawned != 0 && h.Vanished(effect.Spawned) {
		f.Message(&wire.Message{Type: wire.TypeDespawn, ID: effect.Spawned, Tick: snapshot})
	}
}
