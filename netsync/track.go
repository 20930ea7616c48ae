package netsync

import (
	"cmp"
	"slices"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// track is what one lane has sent of one entity.
type track struct {
	wire.Track
	version int
	poses   recent[wire.Point]
	values  []valueTrack
}

type valueTrack struct {
	sent recent[stamped]
	// heldAt is the latest tick at which the value was still the last one sent.
	heldAt float64
}

// recent holds the last three of something, which is what a keyframe needs.
type recent[T any] struct {
	ring        [3]T
	next, count uint8
}

func (r *recent[T]) add(v *T) {
	r.ring[r.next] = *v
	r.next, r.count = (r.next+1)%3, min(r.count+1, 3)
}

// at counts from the oldest.
func (r *recent[T]) at(i uint8) *T { return &r.ring[(r.next+3-r.count+i)%3] }

func (r *recent[T]) newest() *T { return r.at(r.count - 1) }

// addPoses lists the entity's waypoints since the lane's last send. A slower
// lane takes only the newest, and any teleport with it.
func (t *track) addPoses(items *itemList, l *lane, r *replica) {
	switch {
	case t.version == r.version:
	case l.divisor == 1 && t.version+len(r.pending) == r.version:
		for i := range r.pending {
			t.addPose(items, &r.pending[i])
		}
	default:
		newest := r.last
		if r.teleportedIn > max(l.sentTick, l.born) {
			newest.Marks |= interp.Teleport
		} else if t.poses.count > 0 && t.poses.newest().Marks&newest.Marks&interp.Rest != 0 {
			// A move is drawn from an interval before its waypoint. One that came and
			// went between two sends must not start where clients have drawn it resting.
			newest.SetTick(max(newest.Tick(), l.sentTick+float64(l.every)))
		}
		t.addPose(items, &newest)
	}
	t.version = r.version
}

func (t *track) addPose(items *itemList, p *wire.Point) {
	if p.Marks&interp.Rest != 0 {
		t.poses.count = 0
	}
	t.poses.add(p)
	items.pose(p)
}

// addValues lists the variables that have changed. gap is the ticks between two
// of the entity's updates, and second those in a second. watched says that the
// tick of a value moves on while it stands still.
func (t *track) addValues(items *itemList, values []stamped, variables []*interp.Variable, lastSend, gap, second float64, watched bool) {
	if missing := len(values) - len(t.values); missing > 0 {
		t.values = append(t.values, make([]valueTrack, missing)...)
	}
	for i, now := range values {
		v := &t.values[i]
		if !now.set || v.sent.count > 0 && v.sent.newest().value == now.value {
			v.heldAt = now.tick
			continue
		}
		if v.sent.count > 0 {
			// A keyframe may have shown the old value as late as the last send.
			old := *v.sent.newest()
			now.tick = max(now.tick, max(old.tick, lastSend)+wire.TickStep)
			// A value that stood still is repeated where it starts to change, or
			// the change would be drawn across all the time that it stood.
			start, least := now.tick-gap, gap/2
			if variables[i].Latch() == interp.Animation {
				start, least = max(v.heldAt, now.tick-second), 0
			}
			if watched && v.heldAt <= old.tick {
				start = old.tick // two values came between sends, and it never stood
			}
			if start = wire.RoundTick(start); variables[i].Kind() != interp.Step && start > old.tick+least && start < now.tick {
				old.tick = start
				v.send(items, i, &old)
			}
		}
		v.send(items, i, &now)
	}
}

func (v *valueTrack) send(items *itemList, index int, s *stamped) {
	v.sent.add(s)
	v.heldAt = s.tick
	items.value(s.tick, index, s.value)
}

// audience is what a keyframe must know of its client.
type audience struct {
	// present is the snapshot's tick, and drawing about as far back as the
	// client draws. Nothing is moved past the present, where it could override
	// what has yet to be sent.
	present, drawing float64
	// A waypoint before notBefore might go to the entity's former self, from
	// before it left the client's sight. What still holds is moved up to there.
	notBefore float64
	// Poses before secret are left out.
	secret float64
	// missedTeleport says that the entity has jumped since the client last heard.
	missedTeleport bool
}

// ready reports whether a keyframe now would reach the entity's new self.
func (t *track) ready(to audience) bool {
	if t.poses.count > 0 && t.poses.newest().Marks&interp.Rest == 0 && t.poses.newest().Tick() < to.notBefore {
		return false
	}
	return to.notBefore <= to.present
}

// keyframe lists what a client needs to draw the entity. It returns the tick from
// which the client shows it, and whether the client can read its next update.
func (t *track) keyframe(items *itemList, to audience) (from float64, whole bool) {
	to.notBefore = min(to.notBefore, to.present)
	from, whole = max(to.drawing, to.notBefore), true
	for i := range t.poses.count {
		p := *t.poses.at(i)
		switch rests := p.Marks&interp.Rest != 0; {
		case rests && t.poses.count == 1:
			p.SetTick(max(p.Tick(), from))
		case rests && t.poses.at(1).Marks&interp.Teleport != 0:
			continue // nothing depends on where it was
		case p.Tick() < to.secret:
			whole = false
			continue
		}
		to.missedTeleport = to.missedTeleport && p.Marks&interp.Teleport == 0
		items.pose(&p)
	}
	if len(items.list) > 0 {
		from = max(items.list[0].Tick(), to.notBefore)
		if to.missedTeleport {
			items.list[0].Marks |= interp.Teleport
		}
	}
	since := min(from, to.present)
	for index := range t.values {
		sent := &t.values[index].sent
		for i := range sent.count {
			if s := sent.at(i); i+1 == sent.count || sent.at(i+1).tick > since {
				items.value(max(s.tick, since), index, s.value)
			}
		}
	}
	return from, whole
}

// itemList gathers one entity's items, and keeps their memory for the next.
type itemList struct{ list []wire.Item }

func (l *itemList) reset() { l.list = l.list[:0] }

func (l *itemList) add() *wire.Item {
	l.list = slices.Grow(l.list, 1)[:len(l.list)+1]
	it := &l.list[len(l.list)-1]
	it.Vars = it.Vars[:0]
	return it
}

func (l *itemList) pose(p *wire.Point) {
	it := l.add()
	it.Point, it.HasPose = *p, true
}

// value must be called in the order of the variables, after every pose.
func (l *itemList) value(tick float64, index int, value interp.Value) {
	i := 0
	for i < len(l.list) && l.list[i].Tick() != tick {
		i++
	}
	if i == len(l.list) {
		it := l.add()
		it.Point, it.HasPose = wire.Point{}, false
		it.SetTick(tick)
	}
	l.list[i].Vars = append(l.list[i].Vars, wire.Setting{Index: index, Value: value})
}

func (l *itemList) sorted() []wire.Item {
	if len(l.list) > 1 {
		slices.SortStableFunc(l.list, func(a, b wire.Item) int { return cmp.Compare(a.Tick(), b.Tick()) })
	}
	return l.list
}
