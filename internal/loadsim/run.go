package loadsim

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/internal/loadsim/observe"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
)

// play runs a scenario once. If the context ends first, the result covers the time so far.
func play(ctx context.Context, s *Scenario) (*measure.Result, *Run, error) {
	if err := s.Validate(); err != nil {
		return nil, nil, err
	}
	running, stop := context.WithCancel(ctx)
	defer stop()
	r := newRun(s)
	game, err := s.NewGame(r)
	if err != nil {
		return nil, nil, err
	}
	r.game, r.stop = game, stop
	inTime := r.inRealTime
	if s.Virtual {
		inTime = r.inVirtualTime
	}
	result, err := inTime(running)
	if failure := r.failure.Load(); failure != nil {
		err = *failure
	}
	if err != nil {
		return nil, nil, err
	}
	result.Interrupted, result.Rules = ctx.Err() != nil, r.rules(result)
	if result.Prediction != nil && result.Unexplained > 0 && s.Sight != WholeSight && r.game.Spectator == nil {
		result.Note("A bot draws only %d entities of each kind. If its step looks at others, raise --sight.", s.Sight)
	}
	if s.Datagrams && !result.OnDatagrams.Measured {
		result.OnDatagrams = measure.Of(0)
		result.Note("No client used datagrams: the server may offer none, or UDP may be blocked.")
	}
	if r.game.Finish != nil {
		if err := r.game.Finish(result); err != nil {
			return nil, nil, err
		}
	}
	if s.Share.Of > 0 {
		result.Share = &measure.Share{Number: s.Share.Number, Of: s.Share.Of, Began: r.start.Add(time.Duration(r.began.Load())).UTC(), Rules: result.Rules, Tally: result.Tally}
	}
	result.Judge()
	return result, r, nil
}

// Run is what the parts of one run share. Any goroutine may use it.
type Run struct {
	*Scenario
	// Now is the time since start.
	Now   func() time.Duration
	start time.Time
	game  *Game

	// began and ended bound the time that counts. They are zero until then.
	began, ended atomic.Int64
	stream       atomic.Pointer[Stream]
	// predicts says that some bot has called [netsync.Predict].
	predicts atomic.Bool
	// observer is the present one.
	observer atomic.Pointer[observe.Observer]
	// These say when the bots' frames were late, and the ticks of the observer's server.
	generator, server hitches
	silence           silence

	failure atomic.Pointer[error]
	stop    context.CancelFunc
}

// Stream is what the server has told its clients.
type Stream struct{ TickRate, SendRate, Precision float64 }

func newRun(s *Scenario) *Run {
	r := &Run{Scenario: s, start: time.Now()}
	r.Now = func() time.Duration { return time.Since(r.start) }
	r.stream.Store(&Stream{TickRate: 20, SendRate: 20})
	return r
}

// Stream returns the server's rates and precision, once a client has been welcomed.
func (r *Run) Stream() *Stream { return r.stream.Load() }

func streamOf(config *wire.Config, welcome *wire.Welcome) *Stream {
	tickRate := cmp.Or(config.Interp.TickRate, 20)
	return &Stream{tickRate, cmp.Or(config.Interp.SendRate, tickRate), welcome.Precision.Step()}
}

func (r *Run) interval() time.Duration { return seconds(1 / r.Stream().SendRate) }

func (r *Run) frameRate() float64 { return cmp.Or(r.FrameRate, r.Stream().SendRate) }

// Elapsed returns the time counted up to a moment, and whether it still counts.
func (r *Run) Elapsed(now time.Duration) (time.Duration, bool) {
	began := time.Duration(r.began.Load())
	return now - began, began != 0 && now >= began && r.ended.Load() == 0
}

// Seen returns what the observer has had in sight, after the run.
func (r *Run) Seen() observe.Sight { return r.observer.Load().Sight }

// Fail ends the run with an error, unless that is nil or there has been one.
func (r *Run) Fail(err error) {
	if err != nil && r.failure.CompareAndSwap(nil, new(err)) {
		r.stop()
	}
}

// seat returns the room and the token of a bot that is about to join.
func (r *Run) seat(number int) (room, token string, err error) {
	if r.game.Seat != nil {
		room, token, err = r.game.Seat(number)
	}
	if err != nil {
		return "", "", fmt.Errorf("seating bot %d: %w", number, err)
	}
	if r.Rooms > 0 {
		room = strconv.Itoa(number % r.Rooms)
	}
	return room, cmp.Or(token, r.Token), nil
}

// serverConfig returns the game's, with room for the clients unless it has a limit of its own.
func (r *Run) serverConfig() *netsync.ServerConfig {
	config := r.game.Server
	config.Limits.Clients = cmp.Or(config.Limits.Clients, 2*r.Clients+16)
	return &config
}

func (r *Run) observerConfig() netsync.ClientConfig {
	return netsync.ClientConfig{Protocol: r.Protocol, Record: r.Record, Playback: netsync.Playback{Clock: interp.ClockConfig{Delay: r.Delay}}}
}

// wait lets time go by, in short stretches.
func (r *Run) wait(ctx context.Context, doing string, d time.Duration, pass func(time.Duration)) {
	for start := r.Now(); r.Now()-start < d && ctx.Err() == nil; {
		r.progress(doing, float64(r.Now()-start)/float64(d))
		pass(min(d-(r.Now()-start), 100*time.Millisecond))
	}
}

// settle lets the clocks and queues settle before anything counts.
func (r *Run) settle(ctx context.Context, pass func(time.Duration)) {
	r.wait(ctx, "warming up", 6*r.interval()+6*r.Link.Latency+r.WarmUp+r.transportWarmUp(), pass)
}

// count measures for the scenario's duration, and returns the seconds that it did.
func (r *Run) count(ctx context.Context, pass func(time.Duration)) float64 {
	r.began.Store(int64(r.Now()))
	r.wait(ctx, "running", r.Duration, pass)
	r.ended.Store(int64(r.Now()))
	return time.Duration(r.ended.Load() - r.began.Load()).Seconds()
}

// blame says who was late for most of a stretch in which the observer had trouble. Within one process
// and with no link, a snapshot can only have waited for the server or for a free core.
func (r *Run) blame(from, to time.Duration) measure.Cause {
	// What was late at one end is felt at the other somewhat later.
	earlier := from - 2*r.Link.Latency - 4*r.interval()
	generator, server := r.generator.within(earlier, to), r.server.within(earlier, to)+r.silence.unbrokenWithin(earlier, to, r.interval())
	hasLink := r.Virtual || r.URL != "" || r.Link != nettest.Link{}
	switch {
	case hasLink && max(generator, server) < max((to-from)/2, r.interval()/2):
		return measure.NoCause
	case server > generator*5/4: // a machine that hangs holds up both alike
		return measure.Server
	}
	return measure.Generator
}
