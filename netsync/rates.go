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

// rateEvery is how often a client's entities are rated, in seconds.
const rateEvery = 0.25

// ratedSlot is an entity in a client's sight.
type ratedSlot struct {
	slot        int32
	distance    float32
	now, wanted flow.Level
	active      bool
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
	// Clients take turns, unless a link has just narrowed. A visitor's entities need their rates before their keyframes.
	every := max(uint64(rateEvery*p.sendRate()), 1)
	if (p.traffic.Snapshots+p.ID())%every != 0 && !demand.Squeezed(budget) && (p.journey.stage != visiting || p.traffic.Snapshots > 0) {
		return
	}
	list := p.listRated()
	moving := p.fitRates(list, budget)
	nearer, lowered, raises := 0, 0, demand.Raises(budget, int(every))
	for _, r := range list {
		now, level := r.now, r.wanted
		if forced := demand.Level(now, float64(nearer)/float64(max(moving, 1))); forced > level && !r.exempt {
			level = forced
			if forced > now {
				lowered++
			}
		}
		if r.active {
			nearer++
		}
		if level < now && !r.exempt {
			raises--
		}
		if level > now || level < now && (raises >= 0 || r.exempt) {
			p.reader.Slow(r.slot, flow.Divisor(level))
		}
	}
	p.count(Traffic{Lowered: uint64(lowered)})
}

// listRated returns what the client sees, each with the level that the game wants.
func (p *Peer) listRated() []ratedSlot {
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
	for i := range p.controller.Entities {
		exempt(i)
	}
	count, longest := 0, flow.UsualGap*p.sendRate()
	for n, i := range slots.Entities() {
		if i == send.None {
			continue
		}
		r := ratedSlot{slot: int32(n), now: flow.LevelFor(float64(slots.Divisor(int32(n)))), active: s.sender.Active(i), exempt: list[n].exempt}
		if !r.exempt {
			distance := p.distance(i)
			r.distance, r.wanted = float32(distance), flow.LevelFor(min(p.wantedDivisor(i, distance, flow.Divisor(r.now)), longest))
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

// wantedDivisor returns what the game would divide the client's rate by, for an entity
// that has a divisor now.
func (p *Peer) wantedDivisor(i send.Index, distance float64, now int) float64 {
	s := p.server
	if hook := s.config.EntityRate; hook != nil && s.replicas.Living(i) {
		if rate := hook(p, s.replicas.Entity(i), distance); rate > 0 {
			return p.sendRate() / rate
		}
	}
	radius := s.config.FullRateRadius
	if radius == 0 || !(distance > radius) {
		return 1
	}
	// The rate falls as an entity's area on the screen does. A client that has asked for
	// a lower rate has made some of that fall already.
	fall := distance * distance / (radius * radius) / float64(p.reader.Divisor())
	divisor := powerOfTwo(fall)
	if divisor > now {
		const margin = (1 + interest.Hysteresis) * (1 + interest.Hysteresis)
		divisor = max(powerOfTwo(fall/margin), now)
	}
	return float64(divisor)
}

// powerOfTwo returns the least that reaches a ratio.
func powerOfTwo(ratio float64) int { return 1 << bits.Len32(uint32(math.Ceil(min(ratio, 1<<20)))-1) }

// fitRates sets the pressure for a budget. If there is any it sorts the list, nearest first.
// It returns how many of the entities are active.
func (p *Peer) fitRates(list []ratedSlot, budget float64) (active int) {
	s := p.server
	var present flow.Census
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
			present[r.now]++
		}
	}
	p.conn.demand.Fit(budget, &present, s.wanted, p.sendRate())
	return len(s.wanted)
}
