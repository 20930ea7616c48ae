package send

// nearestFirst is a heap of slots. A client that joins a large world takes only a few from
// it in each snapshot, so sorting them all would be wasted.
type nearestFirst []queuedSlot

type queuedSlot struct {
	slot     int32
	distance float32
}

func (q queuedSlot) before(other queuedSlot) bool {
	return q.distance < other.distance || q.distance == other.distance && q.slot < other.slot
}

func (h nearestFirst) order(distance func(slot int32) float64) {
	for n := range h {
		h[n].distance = float32(distance(h[n].slot))
	}
	for n := len(h)/2 - 1; n >= 0; n-- {
		h.sink(n)
	}
}

func (h *nearestFirst) pop() int32 {
	list := *h
	nearest, last := list[0], len(list)-1
	list[0], *h = list[last], list[:last]
	h.sink(0)
	return nearest.slot
}

func (h nearestFirst) sink(n int) {
	for child := 2*n + 1; child < len(h); n, child = child, 2*child+1 {
		if child+1 < len(h) && h[child+1].before(h[child]) {
			child++
		}
		if !h[child].before(h[n]) {
			return
		}
		h[n], h[child] = h[child], h[n]
	}
}
