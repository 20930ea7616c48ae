package loadsim

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/driftless/driftless/internal/loadsim/measure"
)

const (
	// dialers is how many handshakes are under way at once.
	dialers = 64
	// longestCatchUp bounds the frames that are made up for. A longer burst would only be refused as too frequent.
	longestCatchUp = time.Second
)

// A member is one client of a fleet. Only its crew steps it, and calls finish after the last step.
type member interface {
	step(due time.Duration)
	finish()
	// close may wait for its socket.
	close()
}

// A fleet steps many clients at one rate, each at a moment of the interval that is its own, as players who joined at random would.
type fleet struct {
	*Run
	rate float64
	// join connects the nth member, whose steps are to write to a tally. An error that is not a refusal ends the run.
	join func(ctx context.Context, n, generation int, tally *measure.Tally) (member, error)

	seats []seat
	// Each crew is a goroutine that steps every so many seats, with a tally of its own.
	crews    []*measure.Tally
	turnover Turnover
	// refusals is for those who dial.
	mutex    sync.Mutex
	refusals measure.Tally

	ctx     context.Context
	cancel  context.CancelFunc
	workers sync.WaitGroup
}

type seat struct {
	member atomic.Pointer[member]
	// replace asks the crew for a new member, and dialing says that one is on its way.
	replace, dialing atomic.Bool
	generation       int
}

// A refusal is a connection that could not be made.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

// launch connects the members. The caller stops the fleet.
func (f *fleet) launch(ctx context.Context, count int) {
	f.ctx, f.cancel = context.WithCancel(context.WithoutCancel(ctx))
	f.seats, f.crews = make([]seat, count), make([]*measure.Tally, min(runtime.GOMAXPROCS(0), count))
	for n := range f.crews {
		f.crews[n] = &measure.Tally{}
		f.workers.Go(func() { f.keepStepping(n) })
	}
	var dialing sync.WaitGroup
	turns := make(chan struct{}, dialers)
	for n := 0; n < count && ctx.Err() == nil; n++ {
		turns <- struct{}{}
		f.progress("connecting", float64(n)/float64(count))
		dialing.Go(func() {
			f.connect(ctx, n)
			<-turns
		})
	}
	dialing.Wait()
}

func (f *fleet) connect(ctx context.Context, n int) {
	seat := &f.seats[n]
	m, err := f.join(ctx, n, seat.generation, f.crews[n%len(f.crews)])
	seat.generation++
	defer seat.dialing.Store(false)
	_, refused := errors.AsType[refusal](err)
	switch {
	case err == nil:
		seat.member.Store(&m)
	case ctx.Err() != nil || f.ended.Load() != 0:
	case refused:
		f.mutex.Lock()
		defer f.mutex.Unlock()
		f.refusals.Drop(err)
	default:
		f.Fail(err)
	}
}

// pass lets time go by, and has the members replaced whose turn has come.
func (f *fleet) pass(d time.Duration) {
	time.Sleep(d)
	f.turnover.Pass(f.Churn*d.Seconds(), len(f.seats), func(n int) { f.seats[n].replace.Store(true) })
}

// due returns when the nth seat should take a step. Those due in the same millisecond share a wake-up.
func (f *fleet) due(n int, step int64) time.Duration {
	return seconds((float64(step) + float64(n)/float64(len(f.seats))) / f.rate).Truncate(time.Millisecond)
}

func (f *fleet) keepStepping(crew int) {
	tally := f.crews[crew]
	for step := int64(f.Now().Seconds()*f.rate) + 1; f.ctx.Err() == nil; step++ {
		step = max(step, int64((f.Now()-longestCatchUp).Seconds()*f.rate))
		for n := crew; n < len(f.seats); n += len(f.crews) {
			due, now := f.due(n, step), f.Now()
			if due > now {
				time.Sleep(due - now)
				now = f.Now()
			}
			f.generator.add(due, now)
			if elapsed, counting := f.Elapsed(now); counting {
				tally.Lateness.Record(elapsed, now-due)
			}
			f.stepSeat(n, due)
		}
	}
}

func (f *fleet) stepSeat(n int, due time.Duration) {
	seat := &f.seats[n]
	if !seat.replace.Load() || !seat.dialing.CompareAndSwap(false, true) {
		if m := seat.member.Load(); m != nil {
			(*m).step(due)
		}
		return
	}
	seat.replace.Store(false)
	old := seat.member.Swap(nil)
	if old != nil {
		(*old).finish()
	}
	f.workers.Go(func() {
		if old != nil {
			(*old).close()
		}
		f.connect(f.ctx, n)
	})
}

// stop closes every member, and returns the tallies. It may be called twice.
func (f *fleet) stop() []*measure.Tally {
	f.cancel()
	f.workers.Wait()
	var closing sync.WaitGroup
	for n := range f.seats {
		if m := f.seats[n].member.Swap(nil); m != nil {
			(*m).finish()
			closing.Go((*m).close)
		}
	}
	closing.Wait()
	return append(f.crews, &f.refusals)
}
