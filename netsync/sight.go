package netsync

import (
	"math"
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
)

// sight is the entities that one client sees, each in a slot that names it on
// the wire.
type sight struct {
	// slots is what each send reads, and notes is the rest, index for index.
	slots []slot
	notes []note
	seen  int
	// firstVacant is at or before the lowest vacant slot.
	firstVacant int
	serial      uint32
	// owed says that some slot needs a keyframe.
	owed bool
	// changed says that the client must look again though the world is the same.
	changed bool
	// departed is what it no longer sees, for as long as a rewind reaches.
	departed []departure
	// moved is, as far back, what it owned and so did not draw.
	moved []departure
}

type slot struct {
	index int32 // of the replica
	state slotState
}

type slotState uint8

const (
	vacant   slotState = iota
	unsent             // the client has never had it
	outdated           // the client has missed an update
	priming            // it has had keyframes, but not yet all the waypoints that a track needs
	inStep
)

type note struct {
	// serial tells this stay in the slot from any other.
	serial uint32
	// The client shows the entity from the tick from, or if keyframes were lost,
	// from spawnedBy at the latest.
	from, spawnedBy float64
	// It was in step until synced, and again from the keyframe sent in keyed.
	synced, keyed float64
	// secret is the tick before which its poses were out of the client's sight.
	secret float64
}

type departure struct {
	entity ecs.Entity
	span
}

func (p *Peer) occupy(index int32) int32 {
	for p.firstVacant < len(p.slots) && p.slots[p.firstVacant].state != vacant {
		p.firstVacant++
	}
	i := p.firstVacant
	if i == len(p.slots) {
		p.slots, p.notes = lengthen(p.slots), lengthen(p.notes)
	}
	p.serial++
	p.slots[i] = slot{index, unsent}
	p.notes[i] = note{serial: p.serial, from: math.Inf(1), spawnedBy: math.Inf(-1), synced: math.Inf(1), secret: p.secret(index)}
	p.seen++
	p.owed = true
	return int32(i)
}

// lengthen adds an element. It grows by an eighth where append would double,
// since slots are the largest part of what a client costs in memory.
func lengthen[T any](s []T) []T {
	if len(s) == cap(s) {
		s = append(make([]T, 0, len(s)+len(s)/8+16), s...)
	}
	return s[:len(s)+1]
}

// secret returns the tick from which the client may know of an entity that comes
// into sight. One that has walked in over the edge has nothing to hide, and
// that saves two keyframes.
func (p *Peer) secret(index int32) float64 {
	s := p.server
	r, poses := s.replicas[index], &p.lane.tracks[index].poses
	hides := s.config.Visible != nil
	for i := range poses.count {
		if earlier := poses.at(i); s.config.Radius > 0 {
			step := s.precision.Position(earlier).Sub(s.precision.Position(&r.last)).Len()
			hides = hides || earlier.Container != r.last.Container || step > (hysteresis-1)*s.config.Radius
		}
	}
	if !hides || r.always || r.version == 0 {
		return math.Inf(-1)
	}
	return r.last.Tick()
}

func (p *Peer) vacate(i int) {
	s := p.server
	if r := s.replicas[p.slots[i].index]; p.slots[i].state != unsent {
		// What is out of sight gets no last update, which might tell where it
		// hid. It goes where its waypoints end.
		tick := s.tick()
		if !r.dead {
			tick = max(p.sentTick, p.notes[i].keyed)
		}
		// A despawn ends only a life that began before it.
		tick = max(tick, p.notes[i].spawnedBy+wire.TickStep)
		if r.leftAt = max(r.leftAt, tick); r.dead && tick > s.tick() {
			s.lastLeftAt = max(s.lastLeftAt, tick)
		}
		p.journal.add(entry{id: r.id, tick: tick})
		if s.config.History > 0 {
			p.departed = append(p.departed, departure{r.entity, span{p.notes[i].from, tick}})
		}
	}
	p.slots[i], p.notes[i] = slot{}, note{}
	p.firstVacant = min(p.firstVacant, i)
	p.seen--
}

// outdate notes that the client has an entity's updates only up to a tick.
func (p *Peer) outdate(i int, synced float64) {
	at := &p.notes[i]
	switch state := p.slots[i].state; {
	case state == vacant || state == unsent:
		return
	case state >= priming && at.keyed <= synced:
		at.synced = synced
	default:
		at.synced = min(at.synced, synced)
	}
	p.slots[i].state, p.owed = outdated, true
}

// loseStep outdates everything, for a client whose tracks are of no use.
func (p *Peer) loseStep(synced float64) {
	for i := range p.slots {
		p.outdate(i, synced)
	}
}

func (p *Peer) slotOf(r *replica) int {
	return slices.IndexFunc(p.slots, func(s slot) bool { return s.index == r.index && s.state != vacant })
}

// forgetBefore drops what no rewind can reach.
func (p *Peer) forgetBefore(tick float64) {
	if len(p.departed) > 0 && p.departed[0].until < tick {
		p.departed = slices.DeleteFunc(p.departed, func(d departure) bool { return d.until < tick })
	}
	if len(p.moved) > 0 {
		p.moved = slices.DeleteFunc(p.moved, func(d departure) bool { return d.until < tick })
	}
	if len(p.gaps) > 0 && p.gaps[0].until < tick {
		p.gaps = slices.Delete(p.gaps, 0, 1)
	}
}
