package send

import (
	"cmp"
	"math"
	"slices"
)

// leastCrowd is how many entities must come into sight at once for the order of their slots to matter.
const leastCrowd = 1024

// band rounds a distance down by up to an eighth. The entities of one band go in the order of their slots.
func band(distance float64) float32 {
	const droppedBits = 20
	return math.Float32frombits(math.Float32bits(float32(distance)) >> droppedBits << droppedBits)
}

// keptBand returns an earlier band if that is still about right for a distance, and else the distance's own.
func keptBand(earlier float32, distance float64) float32 {
	const drift = 1.25
	if now := float32(distance); earlier <= now*drift && now <= earlier*drift {
		return earlier
	}
	return band(distance)
}

// admitInOrder gives a crowd its slots in the order in which its keyframes will go. A client makes
// its entities in that order and reads their updates in the order of their slots, so its
// memory is read straight through only if the two agree.
func (r *Reader) admitInOrder(entered []Index, secrecy *Secrecy) {
	if len(entered) < leastCrowd {
		for _, i := range entered {
			r.admit(i, secrecy)
		}
		return
	}
	type arrival struct {
		entity Index
		band   float32
	}
	arrivals := make([]arrival, len(entered))
	for n, i := range entered {
		// A passenger stays beside its container, if that is about as far.
		var beside float32
		if container := r.sender.Container(i); container != None {
			beside = band(r.Distance(container))
		}
		arrivals[n] = arrival{i, keptBand(beside, r.Distance(i))}
	}
	slices.SortStableFunc(arrivals, func(a, b arrival) int { return cmp.Compare(a.band, b.band) })
	for _, a := range arrivals {
		r.admit(a.entity, secrecy)
		if n, ok := r.Slots.slotOf[a.entity]; ok {
			r.Slots.slots[n].band = a.band
		}
	}
}

// nearestFirst is a heap of slots. A client that joins a large world takes only a few from
// it in each snapshot, so sorting them all would be wasted.
type nearestFirst []queuedSlot

type queuedSlot struct {
	slot int32
	band float32
}

func (q queuedSlot) before(other queuedSlot) bool {
	return q.band < other.band || q.band == other.band && q.slot < other.slot
}

func (h nearestFirst) order(bandOf func(slot int32) float32) {
	for n := range h {
		h[n].band = bandOf(h[n].slot)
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
