package netsync

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/driftless/driftless/internal/flow"
	"github.com/driftless/driftless/internal/interest"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/interp"
)

// This file gives each entity in a client's sight its rate: what the game wants for it,
// or less if the link has no room for that.

const (
	// rateEvery is how often a client's entities are rated, in seconds.
	rateEvery = 0.25
	// longestGap bounds the time between two updates of an entity that is slowed, in seconds.
	longestGap = 0.41
)

// ratedSlot is an entity in a client's sight.
type ratedSlot struct {
	slot     int32
	distance float32
	wanted   flow.Level
	active   bool
	// exempt is for what the client moves or looks from, and what carries that.
	exempt bool
}

// rate runs at each of the client's snapshots, before that is packed.
func (p *Peer) rate() {
	c, slots, demand := &p.server.config, &p.reader.Slots, &p.conn.demand
	budget := demand.Budget(p.conn.flow.Rate(), 1/p.sendRate())
	if c.FullRateRadius == 0 && c.EntityRate == nil && math.IsInf(budget, 1) && slots.Slowed() == 0 {
		demand.Relax()
		return
	}
	// Clients take turns, unless a link has just narrowed.
	every := max(uint64(rateEvery*p.sendRate()), 1)
	if (p.traffic.Snapshots+p.ID())%every != 0 && !demand.Squeezed(budget) {
		return
	}
	lowest := max(int(math.Log2(longestGap*p.sendRate())), 0)
	list := p.listRated(lowest)
	moving := p.fitRates(list, budget, lowest)
	nearer, lowered := 0, 0
	for _, r := range list {
		now, level := slots.Level(r.slot), r.wanted
		if forced := min(demand.Level(now, float64(nearer)/float64(max(moving, 1))), lowest); forced > level && !r.exempt {
			level = forced
			if forced > now {
				lowered++
			}
		}
		if r.active {
			nearer++
		}
		p.reader.SetLevel(r.slot, level)
	}
	p.count(Traffic{Lowered: uint64(lowered)})
}

// listRated returns what the client sees, each with the level that the game wants.
func (p *Peer) listRated(lowest flow.Level) []ratedSlot {
	s, slots := p.server, &p.reader.Slots
	list := slices.Grow(s.rated[:0], len(slots.Entities()))[:len(slots.Entities())]
	clear(list)
	exempt := func(i send.Index) {
		for depth := 0; i != send.None && depth <= interp.MaxDepth; i, depth = s.sender.Container(i), depth+1 {
			if n, ok := slots.Find(i); ok {
				list[n].exempt = true
			}
		}
	}
	exempt(s.replicas.Find(p.focus))
	for _, i := range p.owner.Owned() {
		exempt(i)
	}
	count := 0
	for n, i := range slots.Entities() {
		if i == send.None {
			continue
		}
		r := ratedSlot{slot: int32(n), active: s.sender.Active(i), exempt: list[n].exempt}
		if !r.exempt {
			distance := p.distance(i)
			r.distance, r.wanted = float32(distance), min(p.wantedLevel(i, distance, slots.Level(r.slot)), lowest)
		}
		list[count] = r
		count++
	}
	s.rated = list[:count]
	return s.rated
}

// distance is from the client's focus, across the up axis.
func (p *Peer) distance(i send.Index) float64 {
	if !p.server.sender.Log.Has(i) {
		return 0
	}
	return p.server.places.Distance(&p.viewer, i)
}

// wantedLevel returns how many times the game would halve the client's rate for an entity
// that has a level now.
func (p *Peer) wantedLevel(i send.Index, distance float64, now flow.Level) flow.Level {
	s := p.server
	if hook := s.config.EntityRate; hook != nil && s.replicas.Living(i) {
		if rate := hook(p, s.replicas.Entity(i), distance); rate > 0 {
			return int(min(max(math.Log2(p.sendRate()/rate)+1e-9, 0), 64))
		}
	}
	// A client that has asked for half the rate has that for twice as far.
	radius := s.config.FullRateRadius * float64(p.reader.Divisor())
	if radius == 0 || !(distance > radius) {
		return 0
	}
	level := doublings(distance / radius)
	if level > now {
		return max(doublings(distance/radius/(1+interest.Hysteresis)), now)
	}
	return level
}

// doublings returns how many times 1 must be doubled to reach a ratio.
func doublings(ratio float64) int { return bits.Len32(uint32(math.Ceil(min(ratio, 1<<30))) - 1) }

// fitRates sets the pressure for a budget. If there is any it sorts the list, nearest first.
// It returns how many of the entities are active.
func (p *Peer) fitRates(list []ratedSlot, budget float64, lowest flow.Level) (active int) {
	s, weight := p.server, 0.0
	if math.IsInf(budget, 1) {
		p.conn.demand.Relax()
		return 0
	}
	slices.SortFunc(list, func(a, b ratedSlot) int {
		return cmp.Or(cmp.Compare(a.distance, b.distance), cmp.Compare(a.slot, b.slot))
	})
	s.wanted = s.wanted[:0]
	for _, r := range list {
		if r.active {
			s.wanted = append(s.wanted, r.wanted)
			weight += flow.Weight(p.reader.Slots.Level(r.slot))
		}
	}
	p.conn.demand.Fit(budget, weight, s.wanted, lowest)
	return len(s.wanted)
}
