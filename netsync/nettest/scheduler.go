package nettest

import (
	"container/heap"
	"slices"
	"time"
)

// A task is something that happens at a virtual time, perhaps again and again.
type task struct {
	run    func()
	at     time.Duration
	seq    uint64 // orders tasks that are due at the same time
	queued bool
}

// A scheduler runs tasks in order of time, and keeps the virtual clock.
type scheduler struct {
	now     time.Duration
	lastSeq uint64
	tasks   taskHeap
}

// schedule queues a task, unless it is queued already.
func (s *scheduler) schedule(t *task, at time.Duration) {
	if !t.queued {
		s.lastSeq++
		t.at = max(at, s.now)
		t.seq = s.lastSeq
		t.queued = true
		heap.Push(&s.tasks, t)
	}
}

// move changes the time of a task, if it is queued.
func (s *scheduler) move(t *task, at time.Duration) {
	if t.queued {
		t.at = max(at, s.now)
		heap.Fix(&s.tasks, slices.Index(s.tasks, t))
	}
}

// runUntil runs every task that is due before a time.
func (s *scheduler) runUntil(end time.Duration) {
	for len(s.tasks) > 0 && s.tasks[0].at < end {
		t := heap.Pop(&s.tasks).(*task)
		s.now = t.at
		t.queued = false
		t.run()
	}
	s.now = end
}

type taskHeap []*task

func (h taskHeap) Len() int      { return len(h) }
func (h taskHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *taskHeap) Push(t any)   { *h = append(*h, t.(*task)) }

func (h taskHeap) Less(i, j int) bool {
	return h[i].at < h[j].at || h[i].at == h[j].at && h[i].seq < h[j].seq
}

func (h *taskHeap) Pop() any {
	last := len(*h) - 1
	t := (*h)[last]
	*h = (*h)[:last]
	return t
}
