package send

import (
	"math"
	"math/bits"
	"slices"

	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// RateGroup is what the readers of one send rate share: each watched entity's
// update, encoded once. An entity that nobody watches costs it nothing.
type RateGroup struct {
	stream
	// previous is the group's send before its newest, and announced is what the
	// newest announced.
	previous  timeline.Send
	announced timeline.Present
	// usedAt is when the group last had a reader.
	usedAt timeline.Present

	watchlist
	// fast holds the whole track of a watched entity that is too fast for a predictor.
	fast    sparse.Table[Index, wire.Track]
	encoded wire.Updates
	items   itemList
}

// Due reports whether the group has encoded the send that is under way.
func (g *RateGroup) Due() bool { return g.newest == g.clock.send }

// delivered returns the group's last send that has been packed into snapshots.
func (g *RateGroup) delivered() timeline.Send {
	if g.Due() {
		return g.previous
	}
	return g.newest
}

// announcedBy returns what the group's last send up to a snapshot announced.
func (g *RateGroup) announcedBy(snapshot timeline.Present) timeline.Present {
	later := math.Ceil(float64(g.announced.Tick().Since(snapshot.Tick()) / g.interval()))
	return g.announced.Plus(-timeline.Ticks(max(later, 0)) * g.interval())
}

// Watch has an entity encoded until a matching [RateGroup.Unwatch]. Its predictor
// depends on three points at most, so it is rebuilt from the log. The watcher
// starts with a keyframe.
func (g *RateGroup) Watch(i Index) {
	if !g.add(i) {
		return
	}
	var recent recentPoints
	recent.read(&g.stream, i)
	track := recent.track()
	g.keep(i, &track)
}

// Unwatch undoes one [RateGroup.Watch].
func (g *RateGroup) Unwatch(i Index) {
	if g.remove(i) {
		g.fast.Delete(i)
	}
}

// keep stores a watched entity's track.
func (g *RateGroup) keep(i Index, track *wire.Track) {
	predictor, fits := track.Predictor()
	g.watched[g.handle(i)].predictor = predictor
	if fits {
		g.fast.Delete(i)
	} else {
		*g.fast.Ensure(i) = *track
	}
}

// Updated reports whether the group's newest send has an update for a watched entity.
func (g *RateGroup) Updated(i Index) bool { return g.updates[g.handle(i)] != 0 }

// WriteUpdate copies that update into a frame, for the entity in a slot.
func (g *RateGroup) WriteUpdate(f *wire.Frame, slot int, i Index) {
	f.Update(slot, &g.encoded, g.updates[g.handle(i)])
}

// Announced returns the tick of the frames that the newest updates belong in.
func (g *RateGroup) Announced() timeline.Present { return g.announced }

// encode makes the updates of the send that is under way.
func (g *RateGroup) encode() {
	g.previous, g.newest, g.announced = g.newest, g.clock.send, g.clock.present()
	g.encoded.Reset(float64(g.announced))
	for number := range g.runs {
		r := &g.runs[number]
		for rest := r.members &^ r.encoded; rest != 0; rest &= rest - 1 {
			i := Index(number*runLength + bits.TrailingZeros16(rest))
			newest, changed := &g.log.heads[i], g.values.changedSince(i, g.previous)
			g.updates[g.handle(i)] = 0
			if changed || newest.exists && newest.sentIn > g.previous {
				g.updates[g.handle(i)] = g.encodeAny(i, changed)
			}
		}
		r.encoded = 0
	}
}

// encodeAny is the definition of an update: the points and the keys that the
// stream's newest send carries.
func (g *RateGroup) encodeAny(i Index, withValues bool) wire.Update {
	g.items.reset()
	var points pointReader
	var point Entry
	for points.open(&g.stream, i); points.sentAfter(g.previous); {
		points.next(&point)
		g.items.addPose(&point.Point)
	}
	slices.Reverse(g.items.list)
	for index := 0; withValues && index < len(g.values.variables); index++ {
		var keys keyReader
		var k key
		for keys.open(&g.stream, index, i); keys.sentAfter(g.previous); {
			keys.next(&k)
			g.items.addValue(k.tick, index, k.value)
		}
	}

	// The reader now stands at the last point that was sent before.
	var track wire.Track
	if whole := g.fast.Find(i); whole != nil {
		track = *whole
	} else if points.next(&point) {
		track = g.watched[g.handle(i)].predictor.Track(&point.Point)
	}
	update := g.encoded.Add(&track, g.items.sorted())
	g.keep(i, &track)
	return update
}
