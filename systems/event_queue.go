package systems

// eventQueue is a binary heap of events by tick, and within a tick by the order
// in which they were added. container/heap would allocate for each event, to box
// it.
type eventQueue struct {
	heap  []entry
	added uint64
}

type entry struct {
	event Event
	order uint64
}

func (e *entry) before(other *entry) bool {
	return e.event.Tick < other.event.Tick || e.event.Tick == other.event.Tick && e.order < other.order
}

func (a *eventQueue) due(tick float64) bool { return len(a.heap) > 0 && a.heap[0].event.Tick <= tick }

func (a *eventQueue) add(event Event) {
	a.added++
	a.heap = append(a.heap, entry{event, a.added})
	for i := len(a.heap) - 1; i > 0 && a.heap[i].before(&a.heap[(i-1)/2]); i = (i - 1) / 2 {
		a.heap[i], a.heap[(i-1)/2] = a.heap[(i-1)/2], a.heap[i]
	}
}

func (a *eventQueue) take() Event {
	first, n := a.heap[0].event, len(a.heap)-1
	moved := a.heap[n]
	i := 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && a.heap[child+1].before(&a.heap[child]) {
			child++
		}
		if !a.heap[child].before(&moved) {
			break
		}
		a.heap[i] = a.heap[child]
		i = child
	}
	a.heap[i] = moved
	a.heap[n] = entry{}
	a.heap = a.heap[:n]
	return first
}
