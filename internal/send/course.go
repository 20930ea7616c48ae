package send

import (
	"slices"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// A group's update is of no use to a client that has missed the one before, or that is
// changing groups. A keyframe would put that right, at the price of twelve updates. So:
//
//  1. The slot drifts. The client's predictor is rebuilt from the log, and kept as a course.
//  2. It gets updates of its own, against that predictor, as the budget allows. Their lag
//     eases to that of its group, so that the entity's speed hardly changes.
//  3. A predictor depends on three points. Once the client's is the group's, the slot joins.

// stretch is the share by which an entity's time passes slower or faster while its lag changes.
const stretch = 1.0 / 8

// shortGap is in sends.
const shortGap = 8

// stamps says how much later than the log's an entity's ticks are for one client.
type stamps struct {
	lag timeline.Ticks
	// last is the tick of the last point that was stamped for the client alone. Its keys
	// reach no further than valuesFrom.
	last, valuesFrom timeline.Tick
}

var noStamps = stamps{last: timeline.Never, valuesFrom: timeline.Never}

// stamped notes a point that the client has at another tick than the log's, or without
// those before it. A keyframe must not put others among them.
func (s *slot) stamped(tick timeline.Tick) { s.last, s.secret = tick, max(s.secret, tick) }

// noteKeys takes the items of an update or a keyframe that was made for the client alone.
func (s *stamps) noteKeys(items []wire.Item) {
	for n := range items {
		if len(items[n].Vars) > 0 {
			s.valuesFrom = max(s.valuesFrom, timeline.Tick(items[n].Tick()))
		}
	}
}

// leavePoints is for a client that may have had all of a group's points, and leaves the group.
func (s *slot) leavePoints(g *RateGroup, i Index) {
	var newest Entry
	if g.lag > 0 && g.newestPoint(i, &newest) {
		s.hasLate(&newest)
	}
}

// hasLate notes the newest point that the client has from a group with a lag.
func (s *slot) hasLate(newest *Entry) {
	s.stamped(newest.At())
	s.hideBefore(newest)
}

// leaveKeys is for a client that has had a group's keys up to a send, and leaves the group.
func (s *stamps) leaveKeys(g *RateGroup, i Index, had timeline.Send) {
	for index := 0; g.lag > 0 && index < len(g.values.variables); index++ {
		var keys keyReader
		var k key
		for keys.open(&g.stream, index, i); keys.next(&k); {
			if k.sentIn <= had {
				s.valuesFrom = max(s.valuesFrom, k.tick)
				break
			}
		}
	}
}

// course is what a client has of the entity in a slot that is adrift.
type course struct {
	slot  int32
	track wire.Track
	// had is the last send whose points and keys the client has been given or spared.
	had timeline.Send
	// lastsUntil is the last snapshot that it can draw without more.
	lastsUntil timeline.Present
	// easedAt is when the slot's lag was last eased.
	easedAt timeline.Present
}

// drift takes a slot out of its group, whose update in the send under way it does not get.
func (r *Reader) drift(n int32) {
	t := &r.Slots
	s, g, i := &t.slots[n], t.groups[n], t.entities[n]
	if s.state != inStep {
		return
	}
	had := g.delivered()
	hadAt := timeline.Present(r.sender.clock.announcedIn(had))
	var recent recentPoints
	recent.readAt(&g.stream, i, had)
	if recent.cut {
		t.outdate(n, r.sent)
		return
	}
	if recent.count > 0 && g.lag > 0 {
		s.hasLate(&recent.newestFirst[0])
	}
	s.leaveKeys(g, i, had)
	s.supply.endAt(hadAt)
	t.become(n, adrift)
	*t.courseOf(n) = course{slot: n, track: recent.track(), had: had, lastsUntil: hadAt.Plus(g.lag), easedAt: hadAt}
}

// startCourse follows a keyframe that has not put a slot in step.
func (r *Reader) startCourse(n int32, k *Keyframe) {
	t, present := &r.Slots, r.sender.clock.present()
	t.become(n, adrift)
	c := t.courseOf(n)
	c.had, c.lastsUntil, c.easedAt = r.group.newest, present.Plus(t.slots[n].lag), present
	for item := range k.Items {
		if k.Items[item].HasPose {
			c.track.Follow(&k.Items[item].Point)
		}
	}
}

// ease moves a slot's lag towards its group's. Each change of pace costs about two updates,
// so on a link that is overloaded the entity slows down for one segment and has its lag.
func (r *Reader) ease(c *course, overloaded bool) {
	s, present := &r.Slots.slots[c.slot], r.sender.clock.present()
	most, change := stretch*present.Tick().Since(c.easedAt.Tick()), r.Slots.groups[c.slot].lag-s.lag
	if !overloaded {
		change = min(change, most)
	}
	s.lag, c.easedAt = timeline.Ticks(wire.RoundTick(float64(s.lag+max(change, -most)))), present
}

// hasNews reports whether the log has a point or a key that a course has not had.
func (r *Reader) hasNews(c *course) bool {
	i := r.Slots.entities[c.slot]
	return r.sender.Log.changedSince(i, c.had) || r.sender.Values.changedSince(i, c.had)
}

// update makes a course's own update, which has the log's newest point. After a short
// gap at the full rate it has all that was missed, which takes fewer bits than a leap.
func (p *packer) update(c *course) wire.Update {
	s, i, full := &p.Slots.slots[c.slot], p.Slots.entities[c.slot], p.sender.FullRate()
	short := p.Slots.groups[c.slot] == full && full.newest-c.had <= shortGap && !c.track.Resting()
	unbroken := s.lag == 0 && (c.had == full.previous || short)
	if hadAt := timeline.Present(full.clock.announcedIn(c.had)); p.sender.Entities.list[i].teleportedIn > hadAt {
		s.syncedUntil, s.jumpIn = hadAt, p.present
	}
	p.items.reset()
	if p.sender.Log.changedSince(i, c.had) {
		k := p.listPoints(c, unbroken)
		s.stamped(timeline.Tick(p.items.list[k.points-1].Tick()))
		if k.jumps {
			s.jumpsAt = k.firstTick
		}
		p.receipt(&s.supply, full, &k, s.lag)
	}
	if p.sender.Values.changedSince(i, c.had) {
		p.listKeys(c, unbroken)
	}
	s.noteKeys(p.items.list)
	c.had, c.lastsUntil = full.newest, p.present.Plus(s.lag)
	return p.own.Add(&c.track, p.items.sorted())
}

// listPoints returns what the receipt of the points needs.
func (p *packer) listPoints(c *course, unbroken bool) Keyframe {
	s, i := &p.Slots.slots[c.slot], p.Slots.entities[c.slot]
	var points pointReader
	var point Entry
	points.open(&p.sender.FullRate().stream, i)
	for len(p.items.list) == 0 || unbroken && points.sentAfter(c.had) && points.ahead.At() > s.last {
		points.next(&point)
		p.items.addPose(&point.Point)
	}
	slices.Reverse(p.items.list)
	first := &p.items.list[0]
	if points.sentAfter(c.had) || points.cut {
		if p.sender.Entities.list[i].teleportedIn.Tick() > p.sender.clock.announcedIn(c.had) && !point.Has(interp.Teleport) {
			first.Marks |= interp.Teleport
		}
	}
	tick := max(point.At().Plus(s.lag), s.last.Plus(timeline.Step))
	if c.track.Resting() && c.had != p.sender.FullRate().previous {
		// The client starts the move an interval before the point, and has drawn the rest until now.
		tick = max(tick, p.sent.Tick().Plus(p.sender.clock.Interval))
	}
	first.SetTick(float64(tick))
	return Keyframe{points: uint8(len(p.items.list)), jumps: first.Marks&interp.Teleport != 0, firstTick: timeline.Tick(first.Tick())}
}

// listKeys lists each variable's newest key, and the one that says when its change began.
func (p *packer) listKeys(c *course, unbroken bool) {
	s, i := &p.Slots.slots[c.slot], p.Slots.entities[c.slot]
	for index := range p.sender.Values.variables {
		var keys keyReader
		var k key
		later := timeline.Forever
		for keys.open(&p.sender.FullRate().stream, index, i); keys.sentAfter(c.had); {
			keys.next(&k)
			tick := max(k.tick.Plus(s.lag), s.valuesFrom.Plus(timeline.Step)).Rounded()
			if wanted := unbroken || later == timeline.Forever || k.role == repeat && !keys.sentAfter(c.had); wanted && tick < later {
				p.items.addValue(tick, index, k.value)
				later = tick
			}
		}
	}
}

// join puts a slot in step if its client has just what its group's other readers have.
func (p *packer) join(c *course) {
	n := c.slot
	s, g, i := &p.Slots.slots[n], p.Slots.groups[n], p.Slots.entities[n]
	next := p.present.Tick().Plus(g.lag)
	if !g.Due() || p.hasNews(c) || s.valuesFrom > p.sender.Values.reach(i, p.present.Tick()).Plus(g.lag) || s.lag != g.lag && !c.track.Resting() && p.sender.Log.Has(i) {
		return
	}
	var recent recentPoints
	recent.read(&g.stream, i)
	if track := recent.track(); recent.cut || !c.track.Agrees(&track) || recent.count > 0 && s.last > max(next, recent.newestFirst[0].At()) {
		return
	}
	s.lag = g.lag
	p.receipt(&s.supply, g, &Keyframe{Whole: true}, g.lag)
	p.Slots.become(n, inStep)
}
