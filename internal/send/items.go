package send

import (
	"cmp"
	"slices"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// itemList gathers one entity's items, and keeps their memory for the next.
type itemList struct{ list []wire.Item }

func (l *itemList) reset() { l.list = l.list[:0] }

func (l *itemList) add() *wire.Item {
	l.list = slices.Grow(l.list, 1)[:len(l.list)+1]
	item := &l.list[len(l.list)-1]
	item.Vars = item.Vars[:0]
	return item
}

func (l *itemList) addPose(p *wire.Point) {
	item := l.add()
	item.Point, item.HasPose = *p, true
}

// addBare adds an item with no pose and no values.
func (l *itemList) addBare(tick timeline.Tick) {
	item := l.add()
	item.Point, item.HasPose = wire.Point{}, false
	item.SetTick(float64(tick))
}

// addValue puts a value in the first item that has its tick, or else in a new
// one. It must be called in the order of the variables, after every pose.
func (l *itemList) addValue(tick timeline.Tick, index int, value interp.Value) {
	i := 0
	for i < len(l.list) && l.list[i].Tick() != float64(tick) {
		i++
	}
	if i == len(l.list) {
		l.addBare(tick)
	}
	l.list[i].Vars = append(l.list[i].Vars, wire.Setting{Index: index, Value: value})
}

func (l *itemList) sorted() []wire.Item {
	if len(l.list) > 1 {
		slices.SortStableFunc(l.list, func(a, b wire.Item) int { return cmp.Compare(a.Subticks, b.Subticks) })
	}
	return l.list
}
