package ws

import (
	"sync"
	"time"
)

// batchSize bounds a batch, so that many writes that are due at once are shared
// between cores. It is about a millisecond of work.
const batchSize = 64

// pacer starts writers when they are due. Those that are scheduled one after
// another for the same time form a batch, which has one timer and one goroutine.
// A timer and a goroutine for each would cost a third as much as the write.
type pacer struct {
	mu      sync.Mutex
	filling *writeBatch // the newest batch, until it starts
	all     []*writeBatch
	free    []*writeBatch
	// unfinished counts the batches that wait or run.
	unfinished sync.WaitGroup
}

type writeBatch struct {
	due     time.Time
	timer   *time.Timer
	writers []*writer
}

// add has a writer take its turn at a time of the given clock.
func (p *pacer) add(w *writer, due time.Time, now func() time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	b := p.filling
	if b == nil || !b.due.Equal(due) || len(b.writers) == batchSize {
		b = p.startBatch(due.Sub(now()))
		b.due = due
		p.filling = b
	}
	b.writers = append(b.writers, w)
}

// startBatch returns an empty batch whose timer is running.
func (p *pacer) startBatch(delay time.Duration) *writeBatch {
	p.unfinished.Add(1)
	if last := len(p.free) - 1; last >= 0 {
		b := p.free[last]
		p.free = p.free[:last]
		b.timer.Reset(delay)
		return b
	}
	b := &writeBatch{}
	b.timer = time.AfterFunc(delay, func() { p.run(b) })
	p.all = append(p.all, b)
	return b
}

func (p *pacer) run(b *writeBatch) {
	p.mu.Lock()
	if p.filling == b {
		p.filling = nil
	}
	p.mu.Unlock()
	for _, w := range b.writers {
		w.writeDue()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.release(b)
}

// release is called under the lock.
func (p *pacer) release(b *writeBatch) {
	clear(b.writers)
	b.writers = b.writers[:0]
	p.free = append(p.free, b)
	p.unfinished.Done()
}

// stop drops the batches that wait, and waits for those that run.
func (p *pacer) stop() {
	p.mu.Lock()
	p.filling = nil
	for _, b := range p.all {
		stopped := b.timer.Stop()
		if stopped {
			p.release(b)
		}
	}
	p.mu.Unlock()
	p.unfinished.Wait()
}
