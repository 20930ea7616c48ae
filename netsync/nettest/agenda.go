package nettest

import (
	"container/heap"
	"time"
)

// A task is something that happens at a virtual time, perhaps again and again.
type task struct {
	run    func()
	at     time.Duration
	turn   uint64 // orders tasks that are due at the same time
	queued bool
}

// An agenda runs tasks in order of time, and keeps the virtual clock.
type agenda struct {
	now   time.Duration
	turns uint64
	tasks taskHeap
}

// plan queues a task, unless it is queued already.
func (a *agenda) plan(t *task, at time.Duration) {
	if !t.queued {
		a.turns++
		t.at, t.turn, t.queued = max(at, a.now), a.turns, true
		heap.Push(&a.tasks, t)
	}
}

// runUntil runs every task that is due before a time.
func (a *agenda) runUntil(end time.Duration) {
	for len(a.tasks) > 0 && a.tasks[0].at < end {
		t := heap.Pop(&a.tasks).(*task)
		a.now, t.queued = t.at, false
		t.run()
	}
	a.now = end
}

type taskHeap []*task

func (h taskHeap) Len() int      { return len(h) }
func (h taskHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *taskHeap) Push(t any)   { *h = append(*h, t.(*task)) }

func (h taskHeap) Less(i, j int) bool {
	return h[i].at < h[j].at || h[i].at == h[j].at && h[i].turn < h[j].turn
}

func (h *taskHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	*h = (*h)[:last]
	return t
}
