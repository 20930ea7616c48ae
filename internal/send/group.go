package send

import (
	"slices"

	"github.com/driftless/driftless/internal/sparse"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// Handle names an entity's update in a [RateGroup], while that entity is watched.
// The zero Handle never has one.
type Handle = int32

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

	// handles is by entity, and the two columns after it by handle.
	handles []Handle
	tracks  []track
	updates []wire.Update
	free    []Handle
	encoded wire.Updates

	items itemList
}

// track is the predictor that every reader who is in step has too.
type track struct {
	wire.Track
	entity   Index // None for a free handle
	watchers int32
}

// Due reports whether the group has encoded the send that is under way.
func (g *RateGroup) Due() bool { return g.newest == g.clock.send }

// Watch has an entity encoded until a matching [RateGroup.Unwatch]. Its predictor
// depends on three points at most, so it is rebuilt from the log. The watcher
// starts with a keyframe.
func (g *RateGroup) Watch(i Index) Handle {
	g.handles = sparse.Reach(g.handles, i)
	if g.handles[i] == 0 {
		g.handles[i] = g.newHandle()
		t := &g.tracks[g.handles[i]]
		t.entity = i
		var recent recentPoints
		recent.read(&g.stream, i)
		for p := range recent.count {
			t.Follow(&recent.at(p).Point)
		}
	}
	g.tracks[g.handles[i]].watchers++
	return g.handles[i]
}

func (g *RateGroup) newHandle() Handle {
	if n := len(g.free); n > 0 {
		h := g.free[n-1]
		g.free = g.free[:n-1]
		return h
	}
	h := Handle(len(g.tracks))
	g.tracks, g.updates = sparse.Reach(g.tracks, h), sparse.Reach(g.updates, h)
	return h
}

// Unwatch undoes one [RateGroup.Watch].
func (g *RateGroup) Unwatch(i Index) {
	h := g.handles[i]
	g.tracks[h].watchers--
	if g.tracks[h].watchers == 0 {
		g.handles[i], g.tracks[h], g.updates[h] = 0, track{}, wire.Update{}
		g.free = append(g.free, h)
	}
}

// Updated reports whether the group's newest send has an update for a watched entity.
func (g *RateGroup) Updated(i Index) bool { return g.updates[g.handles[i]].Len() > 0 }

// WriteUpdate copies that update into a frame, for the entity in a slot.
func (g *RateGroup) WriteUpdate(f *wire.Frame, slot int, i Index) {
	f.Update(slot, &g.encoded, g.updates[g.handles[i]])
}

// Announced returns the tick of the frames that the newest updates belong in.
func (g *RateGroup) Announced() timeline.Present { return g.announced }

// encode makes the updates of the send that is under way.
func (g *RateGroup) encode() {
	g.previous, g.newest, g.announced = g.newest, g.clock.send, g.clock.present()
	g.encoded.Reset(float64(g.announced))
	for h := range g.tracks {
		t := &g.tracks[h]
		if t.entity == None {
			continue
		}
		newest := &g.log.heads[t.entity]
		moved := newest.exists && newest.sentIn > g.previous
		changed := g.values.changedSince(t.entity, g.previous)
		var update wire.Update
		if moved && !changed && newest.kind&steady != 0 && g.divisor == 1 {
			update = t.Plain(&newest.position, &newest.rotation, newest.form, newest.subticks)
		}
		if update.Len() == 0 && (moved || changed) {
			update = g.encoded.Add(&t.Track, g.news(t.entity, changed))
		}
		g.updates[h] = update
	}
}

// news is the definition of an update: the points and the keys that the stream's
// newest send carries. The items are valid until the group lists others.
func (g *RateGroup) news(i Index, withValues bool) []wire.Item {
	g.items.reset()
	var points pointReader
	var point Entry
	for points.open(&g.stream, i); points.more && points.ahead.sentIn > g.previous; {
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
	return g.items.sorted()
}
