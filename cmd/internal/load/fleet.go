package load

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// dialers is how many handshakes are under way at once.
const dialers = 64

// A socket is one light client. One goroutine sends, and another receives.
type socket interface {
	// send writes the message for a step, which is a count of send intervals.
	send(step int64) error
	// receive reads one message.
	receive() error
	close()
}

// A fleet keeps many sockets sending at the send rate, each at a moment of the
// interval that is its own, as players who joined at random would.
type fleet struct {
	*run
	dial    func(ctx context.Context, n int) (socket, error)
	sockets []atomic.Pointer[socket]
	// late is how far behind its schedule the fleet sends.
	late     *stopwatch
	turnover turnover

	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
}

// launch connects the sockets. It fails only if the first cannot connect: later
// failures count as dropped clients. The caller stops the fleet in either case.
func (f *fleet) launch(ctx context.Context, count int) error {
	f.sockets, f.late = make([]atomic.Pointer[socket], count), newStopwatch()
	f.pass = f.sleep
	f.ctx, f.cancel = context.WithCancel(ctx)
	if err := f.connect(0); err != nil && ctx.Err() == nil {
		return err
	}
	senders := min(runtime.GOMAXPROCS(0), count)
	for first := range senders {
		f.workers.Go(func() { f.keepSending(first, senders) })
	}
	var dialing sync.WaitGroup
	turns := make(chan struct{}, dialers)
	for n := 1; n < count && ctx.Err() == nil; n++ {
		turns <- struct{}{}
		f.progress("connecting", float64(n)/float64(count))
		dialing.Go(func() {
			f.connectOrDrop(n)
			<-turns
		})
	}
	dialing.Wait()
	return nil
}

// connect dials the nth socket, and starts its reader.
func (f *fleet) connect(n int) error {
	s, err := f.dial(f.ctx, n)
	if err != nil {
		return err
	}
	f.replace(n, &s)
	f.workers.Go(func() {
		defer s.close()
		defer context.AfterFunc(f.ctx, s.close)()
		for err == nil {
			err = s.receive()
		}
		// One that has been replaced was closed on purpose.
		current := f.sockets[n].CompareAndSwap(&s, nil)
		if current && f.ctx.Err() == nil {
			f.drop(err)
		}
	})
	return nil
}

// replace closes the nth socket, and puts another or none in its place.
func (f *fleet) replace(n int, next *socket) {
	old := f.sockets[n].Swap(next)
	if old != nil {
		(*old).close()
	}
}

func (f *fleet) connectOrDrop(n int) {
	if err := f.connect(n); err != nil && f.ctx.Err() == nil {
		f.drop(err)
	}
}

// sleep also replaces the sockets whose turn has come.
func (f *fleet) sleep(d time.Duration) {
	time.Sleep(d)
	f.turnover.pass(f.Scenario, d.Seconds(), min(f.Clients, len(f.sockets)), func(n int) {
		f.workers.Go(func() {
			f.replace(n, nil)
			f.connectOrDrop(n)
		})
	})
}

// due returns when the nth socket should send a step. Those due in the same
// millisecond share a wake-up.
func (f *fleet) due(n int, step int64) time.Duration {
	return seconds((float64(step) + float64(n)/float64(len(f.sockets))) / f.SendRate).Truncate(time.Millisecond)
}

func (f *fleet) keepSending(first, stride int) {
	for step := int64(0); f.ctx.Err() == nil; step++ {
		// More than a second behind, a burst would only be refused as too frequent.
		step = max(step, int64((f.now()-time.Second).Seconds()*f.SendRate))
		for n := first; n < len(f.sockets); n += stride {
			due := f.due(n, step)
			time.Sleep(due - f.now())
			if s := f.sockets[n].Load(); s != nil {
				if f.counting() {
					f.late.record(f.now() - due)
				}
				_ = (*s).send(step) // its reader will say why it failed
			}
		}
	}
}

func (f *fleet) stop() {
	f.cancel()
	f.workers.Wait()
}
