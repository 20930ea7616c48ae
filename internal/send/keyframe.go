package send

import (
	"slices"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// keyframeDepth is how many points decide a predictor, and how many keys of a
// variable a keyframe brings at most.
const keyframeDepth = 3

// recentPoints is the points that decide an entity's predictor: the last three,
// and none before one at rest.
type recentPoints struct {
	newestFirst [keyframeDepth]Entry
	count       int
	// cut says that the log no longer keeps one of them.
	cut bool
}

func (r *recentPoints) read(s *stream, i Index) { r.readAt(s, i, s.newest) }

// readAt reads them as they were after one of the stream's sends.
func (r *recentPoints) readAt(s *stream, i Index, send timeline.Send) {
	var points pointReader
	points.openAt(s, i, send)
	r.count, r.cut = 0, false
	for r.count < keyframeDepth {
		point := &r.newestFirst[r.count]
		if !points.next(point) {
			r.cut = points.cut
			return
		}
		r.count++
		if point.Has(interp.Rest) {
			return
		}
	}
}

// at counts from the oldest.
func (r *recentPoints) at(p int) *Entry { return &r.newestFirst[r.count-1-p] }

// track returns that of a client which has had the points.
func (r *recentPoints) track() (track wire.Track) {
	for p := range r.count {
		track.Follow(&r.at(p).Point)
	}
	return track
}

// bounds keeps an entity's keyframes from telling a reader too much, or from undoing
// what it has drawn.
type bounds struct {
	// Points before secret are left out, but for the newest.
	secret timeline.Tick
	// jumpsAt is the tick of a point that the reader has as a teleport, though the log
	// may not have it as one.
	jumpsAt timeline.Tick
}

// hideBefore leaves out all that came before a point which the reader has.
func (b *bounds) hideBefore(point *Entry) {
	b.secret = max(b.secret, point.At())
	if point.Has(interp.Teleport) {
		b.jumpsAt = point.At()
	}
}

// audience is what a keyframe must know of its reader.
type audience struct {
	// present is the snapshot's tick. Nothing is moved past it, where it could
	// override what has yet to be sent.
	present timeline.Tick
	// drawing is about as far back as the reader draws.
	drawing timeline.Tick
	// A point before notBefore might go to the entity's former life, from before it
	// left the reader's sight. What still holds is moved up to that tick.
	notBefore timeline.Tick
	bounds
	// missedTeleport says that the entity has jumped since the reader last heard.
	missedTeleport bool
	stamps
	// known says that the reader has had the entity before.
	known bool
}

// reaches reports whether a keyframe now can go to the entity's new life.
func (to *audience) reaches() bool { return to.notBefore <= to.present }

// moves reports whether the newest point cannot have its own tick. That is so if the reader
// has later ones, or if the entity's owner has been silent since its former life.
func (to *audience) moves(newest *Entry) bool {
	return to.lag > 0 && to.known || to.last > newest.At() || !newest.Has(interp.Rest) && newest.At() < to.notBefore
}

// Keyframe is what a reader needs to draw an entity, having had nothing of it.
type Keyframe struct {
	// Items are valid until the group lists others.
	Items []wire.Item
	// Whole says that the reader is now in step, and can read the entity's next update.
	Whole bool
	// moved says that it has one point, at another tick than the log's.
	moved bool
	// from is the tick from which the reader shows the entity, unless an earlier
	// life of it lasts longer.
	from timeline.Tick
	// Its points are the group's newest few. The oldest of them is at firstTick, and
	// is a teleport if jumps is set.
	points              uint8
	jumps               bool
	firstTick, lastTick timeline.Tick
}

// Keyframe lists an entity for a reader that may know all of its past. It takes
// the place of the entity's update in the group's newest send.
func (g *RateGroup) Keyframe(i Index) Keyframe {
	var recent recentPoints
	recent.read(&g.stream, i)
	return g.keyframe(i, &recent, audience{
		present: g.announced.Tick(), drawing: timeline.Never, notBefore: timeline.Never,
		bounds: bounds{secret: timeline.Never, jumpsAt: timeline.Never}, stamps: noStamps,
		missedTeleport: g.entities.list[i].teleportedIn > g.announced.Plus(-g.interval()),
	})
}

func (g *RateGroup) keyframe(i Index, recent *recentPoints, to audience) Keyframe {
	to.notBefore = min(to.notBefore, to.present)
	k := Keyframe{Whole: !recent.cut, from: max(to.drawing, to.notBefore)}
	g.items.reset()
	if recent.count > 0 && to.moves(&recent.newestFirst[0]) {
		recent.count, k.Whole, k.moved = 1, false, true
	}
	for p := range recent.count {
		point := recent.at(p)
		switch rests := point.Has(interp.Rest); {
		case k.moved && rests:
			point.MoveTo(max(max(point.At(), to.drawing).Plus(to.lag), to.last, to.notBefore))
		case k.moved:
			point.MoveTo(max(point.At().Plus(to.lag), to.last, to.notBefore))
		case rests && recent.count == 1:
			point.MoveTo(max(point.At(), k.from, min(to.secret, to.present)))
		case rests && recent.at(1).Has(interp.Teleport):
			continue // nothing depends on where the entity was
		case point.At() < to.secret && p < recent.count-1:
			k.Whole = false
			continue
		case rests && point.Container != 0:
			// The container's id may have meant an earlier life of it when the rest began.
			back := g.entities.list[g.entities.resolve(point.Container, point.Carrier)].leftAt
			point.MoveTo(max(point.At(), min(back, to.present, recent.at(1).At().Plus(-timeline.Step))))
		}
		if !k.moved {
			point.MoveTo(point.At().Plus(to.lag))
		}
		to.missedTeleport = to.missedTeleport && !point.Has(interp.Teleport)
		g.items.addPose(&point.Point)
	}
	k.from = k.from.Plus(to.lag)
	if len(g.items.list) > 0 {
		first := &g.items.list[0]
		if to.missedTeleport || timeline.Tick(first.Tick()) == to.jumpsAt {
			first.Marks |= interp.Teleport
		}
		k.points, k.jumps, k.firstTick = uint8(len(g.items.list)), first.Marks&interp.Teleport != 0, timeline.Tick(first.Tick())
		k.from, k.lastTick = k.firstTick, timeline.Tick(g.items.list[k.points-1].Tick())
	}
	if g.values.Has(i) {
		g.listValues(i, max(min(max(k.from, to.notBefore.Plus(to.lag)), to.present.Plus(to.lag)), to.valuesFrom), to.lag)
	}
	if firstAt := g.components.firstAt.Find(i); firstAt != nil && len(g.items.list) == 0 {
		// An entity with components alone needs something to spawn with.
		tick := max(k.from, firstAt.Plus(to.lag), to.notBefore.Plus(to.lag))
		g.items.addBare(max(min(tick, to.present.Plus(to.lag)), to.valuesFrom))
	}
	k.Items = g.items.sorted()
	if len(k.Items) > 0 {
		k.from = timeline.Tick(k.Items[0].Tick()) // a value may come before the first point
	}
	return k
}

// listValues adds the keys that say what each variable has been since a tick.
func (g *RateGroup) listValues(i Index, since timeline.Tick, lag timeline.Ticks) {
	for index := range g.values.variables {
		var keys keyReader
		keys.open(&g.stream, index, i)
		var newestFirst [keyframeDepth]key
		count := 0
		for count < keyframeDepth && (count == 0 || newestFirst[count-1].tick.Plus(lag) > since) && keys.next(&newestFirst[count]) {
			count++
		}
		for _, k := range slices.Backward(newestFirst[:count]) {
			g.items.addValue(max(k.tick.Plus(lag), since), index, k.value)
		}
	}
}
