package mesh

import (
	"fmt"
	"slices"

	"github.com/driftless/driftless/internal/travel"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// This file is a worker's part when a client follows its entities. Package travel has the steps.

// party is a client that can move, and all that it owns or controls.
type party struct {
	client  uint64
	sources []*source
}

// partyLedBy returns the party that goes where a source does, or nil. That is so if the source is the client's
// player, or is the client's and carries that player.
func (w *Worker) partyLedBy(s *source) *party {
	client, ids := w.port.Party(s.ID)
	if client == 0 {
		return nil
	}
	p := &party{client: client}
	for _, id := range ids {
		other := w.byID[id]
		if other == nil || other.pinned || other.writer == nil {
			return nil
		}
		p.sources = append(p.sources, other)
	}
	leader := p.sources[0]
	for depth := 0; leader != nil && leader != s && depth < interp.MaxDepth; depth++ {
		leader = w.containerSource(leader)
	}
	if leader != s {
		return nil
	}
	return p
}

// invite reports whether a party can be handed to a region now.
func (w *Worker) invite(p *party, to int) bool {
	next, grid := w.peer(to), w.config.Grid
	inReach := grid.around(grid.blockOf(to), w.config.Reach)
	for _, s := range p.sources[1:] {
		// The next worker could not put this one back aboard.
		if container := w.entities.Carrier(s.entity); !container.IsZero() && (w.meshID(container) == 0 || !inReach.has(s.writer.cell)) {
			return false
		}
	}
	return next.address != "" && w.port.Invite(p.client, travel.Worker{Boot: next.boot, Address: next.address})
}

// withLeaderFirst returns a party's sources, with one of them first.
func (p *party) withLeaderFirst(leader *source) []*source {
	others := slices.DeleteFunc(slices.Clone(p.sources), func(s *source) bool { return s == leader })
	return slices.Insert(others, 0, leader)
}

// asShown has a member's waypoint be the last that others were sent. A client's entity is not shown where it is.
func (w *Worker) asShown(s *source, m *member) {
	newest := w.feed.newest(s)
	if w.feed.private(newest.Container) {
		return
	}
	var restored wire.Message
	w.feed.sender.Precision().Restore(&newest.Point, &restored)
	pose := interp.Pose{Position: restored.Pose.Position, Rotation: restored.Pose.Rotation}
	m.Shown, m.Lead = &shownPose{pose, newest.Container}, min(max(newest.Tick()-float64(w.time.Tick), 0), maxAhead)
}

// welcome gives a client the entities that have come with it.
func (w *Worker) welcome(r *record, taken []*source) {
	err := w.port.Arrive(r.Player, float64(r.Tick))
	if err == nil {
		return
	}
	err = fmt.Errorf("client %d cannot follow its entities: %w", r.Player.Peer, err)
	w.nats.log.Warn("a client is lost", "error", err)
	for _, s := range taken {
		if r.Player.Has(s.ID) {
			w.events = append(w.events, systems.Event{Type: systems.Faulted, Tick: float64(w.time.Tick), Entity: s.entity, ID: s.ID, Name: s.Kind, Err: err})
		}
	}
}
