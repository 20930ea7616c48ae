package interp

import (
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// shareFrom is the fewest rows that repay waking another thread.
	shareFrom = 16384
	// shareSize is how many rows a worker takes at a time.
	shareSize = 4096
)

// worker is one goroutine's state. The first is the caller's.
type worker struct {
	store *Store
	lane  lane
	job   lineJob
	// freed counts, for each page, the records that the kernel has popped.
	freed   []int32
	scratch segment
	// putOff lists the rows left for the caller's goroutine.
	putOff []rowAt
	// run is made once, because a go statement with arguments allocates.
	run func()
}

type rowAt struct {
	columns *Columns
	row     int
}

// share is a range of rows of columns to draw, or of the crew's batch to push.
type share struct {
	columns  *Columns
	from, to int
}

// crew shares a large update or batch between goroutines. They only run the
// paths that touch nothing but a row's own track, and those give the same
// result in any order.
type crew struct {
	workers []*worker
	active  int
	columns []Columns
	batch   appendJob
	shares  []share
	next    atomic.Int64
	done    sync.WaitGroup
	// opening guards the log's list of free pages.
	opening sync.Mutex
}

func (c *crew) hire(s *Store, n int) {
	for len(c.workers) < max(n, 1) {
		w := &worker{store: s}
		w.run = func() {
			w.takeShares()
			c.done.Done()
		}
		c.workers = append(c.workers, w)
	}
	c.active = max(n, 1)
}

func (c *crew) worthSharing(rows int) bool { return c.active > 1 && rows >= shareFrom }

func (w *worker) fit() {
	if short := len(w.store.log.pages) - len(w.freed); short > 0 {
		w.freed = append(w.freed, make([]int32, short)...)
	}
}

// collect books what the workers have popped and counted.
func (c *crew) collect() {
	for _, w := range c.workers {
		// Backwards, so that they are opened in the order of their addresses and
		// reading ahead runs on from one into the next.
		for p := len(w.freed) - 1; p > 0; p-- {
			if n := w.freed[p]; n != 0 {
				w.store.log.releaseFrom(uint32(p), n)
				w.freed[p] = 0
			}
		}
		w.store.stats.absorb(&w.job.tally)
	}
}

func (c *crew) divide(columns *Columns, rows int) {
	for from := 0; from < rows; from += shareSize {
		c.shares = append(c.shares, share{columns, from, min(from+shareSize, rows)})
	}
}

// work runs the shares on every worker and waits for them.
func (c *crew) work() {
	c.next.Store(0)
	c.done.Add(c.active)
	for _, w := range c.workers[1:c.active] {
		go w.run()
	}
	c.workers[0].run()
	c.done.Wait()
	c.shares = c.shares[:0]
}

func (w *worker) takeShares() {
	c := &w.store.crew
	for {
		n := int(c.next.Add(1)) - 1
		switch {
		case n >= len(c.shares):
			return
		case c.shares[n].columns != nil:
			w.draw(c.shares[n].columns, c.shares[n].from, c.shares[n].to, true)
		default:
			w.push(c.shares[n].from, c.shares[n].to)
		}
	}
}

func (s *Store) drawShared(columns []Columns) {
	c := &s.crew
	c.columns = append(c.columns[:0], columns...)
	for i := range c.columns {
		c.divide(&c.columns[i], len(c.columns[i].IDs))
	}
	c.work()
	for _, w := range c.workers {
		for _, r := range w.putOff {
			c.workers[0].drawAnew(r.columns, r.row)
		}
		w.putOff = w.putOff[:0]
	}
	slices.SortFunc(s.faults.fresh, func(a, b Fault) int { return int(a.ID.Index) - int(b.ID.Index) })
	clear(c.columns)
}

func (s *Store) pushShared(b *Batch) error {
	c := &s.crew
	c.batch = s.newAppendJob(b)
	s.log.reserve(len(b.IDs)/pageSize + c.active)
	c.divide(nil, len(b.IDs))
	c.work()
	c.batch = appendJob{}

	var first error
	var waypoint Waypoint
	firstRow := len(b.IDs)
	for _, w := range c.workers {
		for _, r := range w.putOff {
			if err := s.pushRow(b, r.row, &waypoint); err != nil && r.row < firstRow {
				first, firstRow = err, r.row
			}
		}
		w.putOff = w.putOff[:0]
	}
	return first
}

func (w *worker) push(i, end int) {
	s, job := w.store, w.store.crew.batch
	for i < end {
		if w.lane.room() == 0 {
			s.crew.opening.Lock()
			w.lane = s.log.open()
			s.crew.opening.Unlock()
		}
		if i = s.appendRows(&w.lane, &job, i, end); i < end && w.lane.room() > 0 {
			w.putOff = append(w.putOff, rowAt{row: i})
			i++
		}
	}
}
