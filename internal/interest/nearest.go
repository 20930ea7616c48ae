package interest

import (
	"cmp"
	"slices"
)

// nearest keeps a number of the nearest entities that it is offered. Once it is
// full it is a heap with the furthest on top, so an offer mostly costs one
// comparison, however many there are.
type nearest[I ~int32] struct {
	list []candidate[I]
	room int
}

type candidate[I ~int32] struct {
	distance float64
	entity   I
}

func (n *nearest[I]) reset(room int) { n.list, n.room = n.list[:0], room }

func (n *nearest[I]) full() bool { return len(n.list) == n.room }

// takes reports whether an entity at a distance would be kept.
func (n *nearest[I]) takes(distance float64) bool { return !n.full() || distance < n.list[0].distance }

// offer keeps an entity that [nearest.takes] is true for.
func (n *nearest[I]) offer(entity I, distance float64) {
	if n.full() {
		n.list[0] = candidate[I]{distance, entity}
		n.sink(0)
		return
	}
	n.list = append(n.list, candidate[I]{distance, entity})
	if n.full() {
		for i := len(n.list)/2 - 1; i >= 0; i-- {
			n.sink(i)
		}
	}
}

func (n *nearest[I]) sink(i int) {
	for child := 2*i + 1; child < len(n.list); i, child = child, 2*child+1 {
		if child+1 < len(n.list) && n.list[child+1].distance > n.list[child].distance {
			child++
		}
		if n.list[child].distance <= n.list[i].distance {
			return
		}
		n.list[i], n.list[child] = n.list[child], n.list[i]
	}
}

// result returns the entities kept. If they had to compete, the nearest is first.
// Otherwise they are by index, so that their slots follow the order of memory.
func (n *nearest[I]) result() []candidate[I] {
	competed := n.full()
	slices.SortFunc(n.list, func(a, b candidate[I]) int {
		if competed && a.distance != b.distance {
			return cmp.Compare(a.distance, b.distance)
		}
		return cmp.Compare(a.entity, b.entity)
	})
	return n.list
}
