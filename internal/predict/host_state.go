package predict

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/driftless/driftless/internal/wire"
)

// This file is how a host moves to another server, with the same client.

// HostState is all that a host needs to carry on elsewhere. It is stored as JSON.
type HostState struct {
	Rate        float64 `json:"rate"`
	Clock       float64 `json:"clock"`
	Done        int64   `json:"done"`
	LastControl uint32  `json:"lastControl"`
	// Played is the playhead, and Rewound how many steps it is to go back. See [Host.Pack].
	Played  float64     `json:"played"`
	Rewound float64     `json:"rewound"`
	Pawns   []PawnState `json:"pawns,omitempty"`
}

// PawnState is a pawn's part of a [HostState].
type PawnState struct {
	Control uint32  `json:"control"`
	ID      uint64  `json:"id"`
	Rule    string  `json:"rule"`
	State   []int64 `json:"state"`
	// Trail has the bodies of the steps up to the last, the newest first, each as varints of its difference from the one after.
	Trail []byte     `json:"trail"`
	Easer easerState `json:"easer"`
	// These are for whoever holds the host.
	ShownTeleports int64 `json:"shownTeleports,omitempty"`
	LentVelocity   bool  `json:"lentVelocity,omitempty"`
}

type easerState struct {
	Container uint64   `json:"container,omitempty"`
	Teleports int64    `json:"teleports,omitempty"`
	Path      flatPose `json:"path"`
	Rate      flatPose `json:"rate,omitzero"`
	Offset    flatPose `json:"offset,omitzero"`
	Span      float64  `json:"span,omitempty"`
	Left      float64  `json:"left,omitempty"`
}

// CanMove says whether the client has been sent all that the host has to tell, and is giving commands.
func (h *Host) CanMove() bool {
	untold := slices.ContainsFunc(h.effects, func(e toldEffect) bool { return math.IsInf(e.in, 1) })
	undeclared := slices.ContainsFunc(h.Pawns, func(p *HostedPawn) bool { return p.told == nil })
	return !untold && !undeclared && h.causes == 0 && (!h.idle || len(h.Pawns) == 0)
}

// Pack returns the host's state. No command will come for a gap of some seconds. Others would see the
// pawns stand for that long, so the playhead goes back by as much, and that is eased out as any seam.
func (h *Host) Pack(gap float64) *HostState {
	s := &HostState{Rate: h.rate, Clock: h.clock, Done: h.done, LastControl: h.lastControl, Played: h.playhead.at}
	lag := float64(h.done) - s.Played
	s.Rewound = max(min(gap*h.rate, mostCovered*h.rate-lag), 0)
	for _, pawn := range h.Pawns {
		e := &pawn.Easer
		p := PawnState{
			Control: pawn.Control, ID: pawn.ID, Rule: pawn.Rule.State.Name, State: slices.Clone(pawn.State),
			Easer: easerState{e.container, e.teleports, e.path, e.rate, e.offset, e.span, e.left},
		}
		after := pawn.State
		for back := range min(int64(lag+s.Rewound)+3, pawn.trail.rows) {
			body := pawn.trail.at(h.done - back)
			// The playhead must not go back across a jump or a crossing that it has shown.
			if float64(back) >= lag && !isSmooth(body, after) {
				s.Rewound = min(s.Rewound, max(float64(back)-2-lag, 0))
			}
			for part, word := range body {
				p.Trail = binary.AppendVarint(p.Trail, word-after[part])
			}
			after = body
		}
		s.Pawns = append(s.Pawns, p)
	}
	return s
}

// Unpack has a new host carry on from a state, some seconds after it was packed. Follow it with [Host.UnpackPawn] for each pawn.
func (h *Host) Unpack(s *HostState, seconds float64) error {
	if s.Rate != h.rate {
		return fmt.Errorf("its steps were at %v a second, and are at %v here", s.Rate, h.rate)
	}
	if played := s.Played - s.Rewound; s.Done < 0 || len(s.Pawns) > 0 && !(played <= float64(s.Done) && played >= float64(s.Done)-History*h.rate) {
		return errors.New("its steps are out of order")
	}
	h.clock, h.done, h.lastControl = s.Clock+max(seconds, 0)*h.rate, s.Done, s.LastControl
	h.playhead.reset(h.done)
	h.playhead.at, h.arriving = s.Played-s.Rewound, true
	return nil
}

// UnpackPawn gives the client a pawn that it had elsewhere.
func (h *Host) UnpackPawn(p *PawnState, kind string, rule *Rule) (*HostedPawn, error) {
	pawn := h.newPawn(p.Control, p.ID, kind, rule)
	if len(p.State) != len(pawn.State) {
		return nil, fmt.Errorf("the state %s has other fields here", p.Rule)
	}
	copy(pawn.State, p.State)
	body, rest := slices.Clone(pawn.State[:BodyParts]), p.Trail
	for back := range pawn.trail.rows {
		for part := 0; part < BodyParts && len(rest) > 0; part++ {
			change, size := binary.Varint(rest)
			if size <= 0 {
				return nil, errors.New("its steps are cut short")
			}
			body[part], rest = body[part]+change, rest[size:]
		}
		copy(pawn.trail.at(h.done-back), body)
	}
	e := &p.Easer
	pawn.Easer = Easer{begun: true, container: e.Container, teleports: e.Teleports, path: e.Path, rate: e.Rate, offset: e.Offset, span: e.Span, left: e.Left}
	pawn.Easer.Break(SeamSeconds)
	h.Pawns, h.stepped = append(h.Pawns, pawn), append(h.stepped, &pawn.Pawn)
	return pawn, nil
}

// Doubt says that the client may have stepped against waypoints that this server never sent it, up to a tick.
func (h *Host) Doubt(until float64) { h.doubtUntil = until }

// Abandon is for a host whose pawns another server has taken. It tells the client nothing more.
func (h *Host) Abandon() { h.Pawns, h.stepped, h.abandoned = nil, nil, true }

// noteArrival comes with each command that is run.
func (h *Host) noteArrival(stamp *wire.Stamp) {
	if h.arriving {
		h.arriving = false
		h.playhead.forgetLateness()
	}
	h.causes |= causeIf(stamp.Tick < h.doubtUntil, wire.Moved)
}
