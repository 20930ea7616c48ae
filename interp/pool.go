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
	store    *Store
	appender appender
	job      lineJob
	// freed counts, for each page, the records that the kernel has popped.
	freed   []int32
	scratch segment
	// column is the number of the one that it is drawing.
	column int
	drawer *cohortDrawer
	// deferred lists the rows left for the caller's goroutine.
	deferred []rowAt
	// run is made once, because a go statement with arguments allocates.
	run func()
}

type rowAt struct {
	columns     *Columns
	column, row int
}

// share is a range of the cohorts to draw, or of the rows of columns to draw, or else of those of the
// pool's batch to push.
type share struct {
	cohorts  bool
	columns  *Columns
	column   int
	from, to int
}

// pool shares a large update or batch between goroutines. The goroutines run only
// the paths that touch nothing but a row's own track, and those paths give the
// same result in any order.
type pool struct {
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

func (p *pool) resize(s *Store, n int) {
	for len(p.workers) < max(n, 1) {
		w := &worker{store: s}
		w.run = func() {
			w.takeShares()
			p.done.Done()
		}
		p.workers = append(p.workers, w)
	}
	p.active = max(n, 1)
}

func (p *pool) worthSharing(rows int) bool { return p.active > 1 && rows >= shareFrom }

func (w *worker) fit() {
	lengthen(&w.freed, len(w.store.log.pages))
}

// collect releases the records that the workers have popped, and adds their
// counts to the statistics.
func (p *pool) collect() {
	for _, w := range p.workers {
		for page, n := range w.freed {
			if n != 0 {
				w.store.log.releaseFrom(uint32(page), n)
				w.freed[page] = 0
			}
		}
		w.store.stats.absorb(&w.job.tally)
		w.store.fadingLines.next = w.store.fadingLines.next || w.job.stillFading
		w.job.stillFading = false
	}
}

func (p *pool) divide(columns *Columns, column, rows int) {
	for from := 0; from < rows; from += shareSize {
		p.shares = append(p.shares, share{columns: columns, column: column, from: from, to: min(from+shareSize, rows)})
	}
}

func (p *pool) divideCohorts(count int) {
	const size = shareSize / cohortSize
	for from := 0; from < count; from += size {
		p.shares = append(p.shares, share{cohorts: true, from: from, to: min(from+size, count)})
	}
}

// work runs the shares on every worker and waits for them.
func (p *pool) work() {
	p.next.Store(0)
	p.done.Add(p.active)
	for _, w := range p.workers[1:p.active] {
		go w.run()
	}
	p.workers[0].run()
	p.done.Wait()
	p.shares = p.shares[:0]
}

func (w *worker) takeShares() {
	p := &w.store.pool
	for {
		n := int(p.next.Add(1)) - 1
		if n >= len(p.shares) {
			return
		}
		switch part := &p.shares[n]; {
		case part.cohorts:
			w.drawer.drawAll(w.store.cohorts.order[part.from:part.to], w.freed)
		case part.columns != nil:
			w.draw(part.columns, part.column, part.from, part.to, true)
		default:
			w.push(part.from, part.to)
		}
	}
}

func (s *Store) drawShared(columns []Columns) {
	p := &s.pool
	p.columns = append(p.columns[:0], columns...)
	for i := range p.columns {
		p.divide(&p.columns[i], i, len(p.columns[i].IDs))
	}
	p.work()
	for _, w := range p.workers {
		for _, r := range w.deferred {
			caller := p.workers[0]
			caller.column = r.column
			if !caller.drawPlanned(r.columns, r.row, false) {
				caller.drawAnew(r.columns, r.row)
			}
		}
		w.deferred = w.deferred[:0]
	}
	slices.SortFunc(s.faults.fresh, func(a, b Fault) int { return int(a.ID.Index) - int(b.ID.Index) })
	clear(p.columns)
}

func (s *Store) pushShared(b *Batch) error {
	p := &s.pool
	p.batch = s.newAppendJob(b)
	s.log.reserve(len(b.IDs)/pageSize + p.active)
	p.divide(nil, 0, len(b.IDs))
	p.work()
	p.batch = appendJob{}

	var first error
	var waypoint Waypoint
	firstRow := len(b.IDs)
	for _, w := range p.workers {
		for _, r := range w.deferred {
			if err := s.pushRow(b, r.row, &waypoint); err != nil && r.row < firstRow {
				first, firstRow = err, r.row
			}
		}
		w.deferred = w.deferred[:0]
	}
	return first
}

func (w *worker) push(i, end int) {
	s, job := w.store, w.store.pool.batch
	for i < end {
		if w.appender.room() == 0 {
			s.pool.opening.Lock()
			w.appender = s.log.open()
			s.pool.opening.Unlock()
		}
		i = s.appendRows(&w.appender, &job, i, end)
		if i < end && w.appender.room() > 0 {
			w.deferred = append(w.deferred, rowAt{row: i})
			i++
		}
	}
}
