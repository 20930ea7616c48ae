package netsync_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

// may reports whether a client was in the audience at a tick.
func (w *ware) may(c *shopper, kind, tick int) bool {
	at := w.past[tick]
	return at != nil && (kind < ownersKind || kind == ownersKind && at.owner == c.peer || kind == teamKind && at.team == c.team)
}

// mayHave reports whether the write with a stamp had been made by a tick, and has stood at a
// time for which the client was in the audience.
func (b *bazaar) mayHave(c *shopper, w *ware, kind int, stamp float64, by int) bool {
	write := b.writes[int(stamp)]
	if write.ware != w || write.kind != kind || write.tick > by {
		return false
	}
	for tick := write.tick; w.past[tick] != nil && w.past[tick].values[kind] != nil && w.past[tick].values[kind][0] == stamp; tick++ {
		send := (tick + b.interval - 1) / b.interval * b.interval
		if kind < ownersKind || w.may(c, kind, send) && (kind == teamKind || !w.handedIn(tick+1, send)) {
			return true
		}
	}
	return false
}

func (w *ware) handedIn(from, to int) bool {
	for tick := from; tick <= to; tick++ {
		if w.past[tick] != nil && w.past[tick].handed {
			return true
		}
	}
	return false
}

// judge holds a drawn value to the server's at the render tick. If the client may have lacked
// that, it must be an earlier one that the client was allowed.
func (b *bazaar) judge(c *shopper, w *ware, kind int, tick float64, drawn []float64, fed bool) error {
	whole := int(math.Floor(tick))
	lastSend := whole / b.interval * b.interval
	nextSend := lastSend + b.interval
	if drawn != nil && !b.mayHave(c, w, kind, drawn[0], whole+1) {
		return fmt.Errorf("it has %v, which it may not", drawn)
	}
	before, after := w.may(c, kind, lastSend), w.may(c, kind, nextSend)
	// An audience is first asked about as the entity comes into sight.
	// Nor can it be asked about the last interval of a life.
	changes := kind >= ownersKind && (before != after || w.past[nextSend+1] == nil || w.handedIn(lastSend+1, nextSend) || tick < c.spawned[w.id]+float64(4*b.interval))
	if !fed || whole <= c.lateUntil || whole <= c.shakyAt+12*b.interval || changes || w.past[whole] == nil || w.past[whole+1] == nil || w.past[nextSend] == nil {
		b.total.unsure++
		return nil
	}
	from, to := w.past[whole].values[kind], w.past[whole+1].values[kind]
	if w.past[whole+2] == nil && tick-float64(whole) >= 255.0/256 {
		from = to // its last values come that much before its despawn
	}
	if kind >= ownersKind && !before && from != nil {
		from = nil
		b.total.withheld++
	}
	// What goes out of sight gets no last update, and one whose poses were ahead is drawn past its last snapshot.
	unlessOutOfSight := func(err error) error {
		if w.past[nextSend+1] != nil && c.lostSightBy(w.id, float64(nextSend)) {
			return nil
		}
		return err
	}
	if (drawn == nil) != (from == nil) {
		return unlessOutOfSight(fmt.Errorf("it has %v, want %v", drawn, from))
	}
	if from == nil {
		return nil
	}
	share := tick - float64(whole)
	switch {
	case b.interval > 1 && w.drifts || w.past[whole+2] == nil || float64(whole) < c.spawned[w.id]:
		share = math.NaN() // a steady blend may leave ticks out, and one that a spawn cuts starts late
	case to == nil:
		share = 0
	case !slices.Equal(from, to):
		b.total.blended++
	}
	if n := b.types[kind].differs(drawn, from, to, share, c.sees); n >= 0 {
		return unlessOutOfSight(fmt.Errorf("its number %d is %v, on the way from %v to %v", n, drawn[n], from, to))
	}
	b.count(w, kind, whole)
	return nil
}

// lostSightBy reports whether the despawn of an entity's present life came in a snapshot up to a tick.
func (c *shopper) lostSightBy(id uint64, tick float64) bool {
	last := func(lines []byte, start string) (at int, tick float64) {
		at = bytes.LastIndex(lines, []byte(start))
		var line struct{ Tick float64 }
		if at >= 0 {
			check(json.NewDecoder(bytes.NewReader(lines[at:])).Decode(&line))
		}
		return at, line.Tick
	}
	at, despawn := last(c.received.Bytes(), fmt.Sprintf(`{"type":"despawn","id":%d,`, id))
	_, snapshot := last(c.received.Bytes()[:max(at, 0)], `{"type":"tick"`)
	return at >= 0 && despawn > c.spawned[id] && snapshot <= tick
}

func (b *bazaar) count(w *ware, kind, tick int) {
	b.total.exact++
	if kind >= ownersKind {
		b.total.private++
	}
	differs := func(other *wareAt) bool {
		return other != nil && !slices.Equal(other.values[kind], w.past[tick].values[kind])
	}
	if tick%b.interval != 0 && !w.drifts && differs(w.past[tick-1]) && differs(w.past[tick+1]) {
		b.total.brief++
	}
}

// conclude checks that the client has ended as the server has, and every key that it was ever sent.
func (b *bazaar) conclude(c *shopper) {
	now := int(b.tick()) - 1
	for id, values := range b.drawn(c) {
		for kind, value := range values {
			want := b.byID[id].past[now].values[kind]
			if !b.byID[id].may(c, kind, now) {
				want = nil
			}
			if (value == nil) != (want == nil) || want != nil && b.types[kind].differs(value, want, want, 0, c.sees) >= 0 {
				b.t.Errorf("peer %d ends with %s = %v on entity %d, want %v", c.peer.ID(), b.types[kind].name, value, id, want)
			}
		}
	}
	for line := range bytes.Lines(c.received.Bytes()) {
		var key struct {
			Type, Name string
			ID         uint64
			Value      map[string]any
		}
		if !bytes.HasPrefix(line, []byte(`{"type":"component"`)) {
			continue
		}
		check(json.Unmarshal(line, &key))
		stamp, stamped := key.Value["Stamp"+key.Name].(float64)
		b.total.keys++
		if stamped && !b.mayHave(c, b.byID[key.ID], int(key.Name[0]-'A'), stamp, now) {
			b.t.Fatalf("peer %d was sent %s", c.peer.ID(), line)
		}
	}
}

func (b *bazaar) judgeRewind(view netsync.View, drawn drawnWares) {
	idOf := func(e ecs.Entity) (uint64, bool) {
		for id, w := range b.byID {
			if w.entity == e {
				return id, true
			}
		}
		return 0, false
	}
	for id, values := range drawn {
		for kind, t := range b.types {
			var rewound []float64
			if value := reflect.New(t.Type); netsync.RewoundType(view, b.byID[id].entity, t.Type, value.UnsafePointer()) {
				rewound = flatten(value.Elem(), idOf)
			}
			for n, l := range t.leaves {
				if rewound != nil && values[kind] != nil && l.draw == "entity" && drawn.lacks(uint64(max(rewound[n], values[kind][n]))) {
					rewound[n] = values[kind][n] // it names an entity that stays for a frame past its despawn
				}
			}
			if !slices.EqualFunc(rewound, values[kind], closeTo) {
				b.t.Fatalf("at %v entity %d was drawn with %s = %v, and rewinds to %v", view.Tick, id, t.name, values[kind], rewound)
			}
			b.total.rewound++
		}
	}
}

func (d drawnWares) lacks(id uint64) bool {
	_, has := d[id]
	return !has
}
