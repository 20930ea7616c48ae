package mesh_test

import (
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/broker"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
)

var (
	soakFor  = flag.Duration("soak", 3*time.Second, "how long to soak four workers on loopback, with every feature on")
	soakSeed = flag.Uint64("soak-seed", 1, "what chooses the soak's troubles")
	soakLog  = flag.Bool("soak-log", false, "print each of the soak's troubles, and the workers' logs")
)

var soakGrid = mesh.Grid{Columns: 2, Rows: 2, Size: 80}

const soakPlayers = 20

// soak runs four workers and their players in real time, and steps the players from the test's goroutine.
type soak struct {
	*testing.T
	*rand.Rand
	broker    *broker.Broker
	addresses [4]string
	workers   [4]*soakWorker
	resume    time.Duration

	players []*soakPlayer
	joined  int
	frames  *time.Ticker
	// dialled gives the players that have connected.
	dialled chan *soakPlayer
	// errands are the troubles under way, and disaster says that one of them is to a worker or to NATS.
	errands  sync.WaitGroup
	disaster atomic.Bool
	// calmRound is the round's number while things are calm, and otherwise 0.
	calmRound atomic.Int32

	troubles map[string]int
	totals   netsync.ClientStats
	counting sync.Mutex
	counts   map[soakCounter]int
	counted  int
}

// soakCounter names a run of numbers, which a peer sends in a row.
type soakCounter struct {
	what string
	peer uint64
}

// soakTruth is what the workers simulate, by network id.
type soakTruth struct {
	courses map[uint64]course
	purses  map[uint64]purse
}

// Components, prediction, rates by distance, both transports and moves are all on. In each round links break, loops hang,
// and workers and NATS restart. Then all is calm until each client has the workers' world, with nothing lost or doubled.
func TestSoak(t *testing.T) {
	if racetest.Enabled() && testing.Short() {
		t.Skip("four workers and their players are too slow under the race detector")
	}
	s := newSoak(t)
	var firstHeap uint64
	var firstGoroutines int
	for round, end := int32(1), time.Now().Add(*soakFor); time.Now().Before(end) && !t.Failed(); round++ {
		s.calmRound.Store(0)
		for began := time.Now(); time.Since(began) < min(*soakFor, 40*time.Second); s.frame() {
			s.trouble()
		}
		s.calmRound.Store(round)
		s.settle()
		heap, goroutines := liveHeap(), runtime.NumGoroutine()
		t.Logf("round %d: %d MB live, %d goroutines, %v", round, heap>>20, goroutines, s.troubles)
		if round <= 3 { // buffers are still finding their sizes
			firstHeap, firstGoroutines = max(firstHeap, heap), max(firstGoroutines, goroutines)
		}
		if heap > 2*firstHeap || goroutines > 3*firstGoroutines/2 {
			t.Fatalf("%d bytes and %d goroutines are live, where %d and %d were in the first rounds", heap, goroutines, firstHeap, firstGoroutines)
		}
	}
	s.close()
	t.Logf("%d inputs and shots, each once and in order. The clients had %+v", s.counted, s.totals)
	if s.counted == 0 || s.totals.Commands == 0 {
		t.Error("nobody has played")
	}
}

func liveHeap() uint64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func newSoak(t *testing.T) *soak {
	s := &soak{
		T: t, Rand: rand.New(rand.NewPCG(*soakSeed, 0)), broker: must(broker.Start(nil)), resume: min(*soakFor, 10*time.Second),
		frames: time.NewTicker(frameTime), dialled: make(chan *soakPlayer, soakPlayers), troubles: map[string]int{}, counts: map[soakCounter]int{},
	}
	t.Cleanup(s.broker.Close)
	for region := range s.workers {
		s.addresses[region] = "127.0.0.1:0"
		s.workers[region] = must(s.startWorker(region))
	}
	t.Cleanup(s.close)
	s.workers[0].populate()
	for range soakPlayers {
		s.dial(s.join())
	}
	for len(s.players) < soakPlayers {
		s.frame()
	}
	return s
}

func (s *soak) logger(region int) *slog.Logger {
	if !*soakLog {
		return nil
	}
	return slog.New(slog.NewTextHandler(s.Output(), nil)).With("worker", region)
}

func (s *soak) dial(p *soakPlayer) {
	address := "ws://" + s.addresses[s.IntN(len(s.addresses))]
	s.errands.Go(func() {
		for p.client.Dial(s.Context(), address) != nil && s.Context().Err() == nil {
			time.Sleep(100 * time.Millisecond) // its worker is restarting
		}
		s.dialled <- p
	})
}

func (s *soak) frame() {
	<-s.frames.C
	for len(s.dialled) > 0 {
		s.players = append(s.players, <-s.dialled)
	}
	for _, p := range s.players {
		p.frame(time.Now())
	}
}

// count holds a peer's inputs, and its shots, to a run of numbers with no gap, whichever worker polls them.
func (s *soak) count(what string, m netsync.Message) {
	s.counting.Lock()
	defer s.counting.Unlock()
	counter, number := soakCounter{what, m.Peer.ID()}, must(strconv.Atoi(string(m.Data)))
	if last, begun := s.counts[counter]; begun && number != last+1 {
		s.Errorf("%s %d of player %s follows %d", what, number, m.Peer.Identity(), last)
	}
	s.counts[counter] = number
	s.counted++
}

// trouble does something to a player about three times a second, and to a worker or NATS about every five.
func (s *soak) trouble() {
	i, region := s.IntN(len(s.players)), s.IntN(len(s.workers))
	p, lasting := s.players[i], time.Duration(s.Float64()*float64(min(*soakFor/4, 3*time.Second)))
	switch roll := s.IntN(1500); {
	case roll < 30:
		s.note("hitches of a client", p.name, lasting)
		p.asleepUntil = time.Now().Add(lasting)
	case roll < 50:
		s.note("broken links", p.name)
		(*p.socket.Load()).Close()
	case roll < 55 && len(s.players) > soakPlayers/2:
		s.note("players replaced", p.name)
		s.players = append(s.players[:i], s.players[i+1:]...)
		s.dismiss(p)
		s.dial(s.join())
	case roll < 55 || roll >= 60 || s.disaster.Load():
	case roll < 57:
		s.befall("hitches of a worker", region, lasting, func() {
			s.workers[region].Lock()
			defer s.workers[region].Unlock()
			time.Sleep(lasting / 2)
		})
	case roll < 58:
		s.befall("restarts of NATS", region, lasting, func() {
			s.broker.Stop()
			time.Sleep(lasting / 2)
			await(s, "the port", func() bool { return s.broker.Resume() == nil })
		})
	case roll < 59:
		s.befall("deploys", region, lasting, func() { s.restart(region, false, lasting) })
	default:
		s.befall("kills", region, lasting, func() { s.restart(region, true, lasting) })
	}
}

func (s *soak) note(what string, details ...any) {
	s.troubles[what]++
	if *soakLog {
		s.Log(time.Now().Format("15:04:05.000"), what, details)
	}
}

func (s *soak) befall(what string, region int, lasting time.Duration, disaster func()) {
	s.note(what, region, lasting)
	s.disaster.Store(true)
	s.errands.Go(func() {
		defer s.disaster.Store(false)
		disaster()
	})
}

func (s *soak) restart(region int, kill bool, after time.Duration) {
	s.workers[region].end(kill)
	time.Sleep(after)
	await(s, "a successor", func() bool {
		successor, err := s.startWorker(region)
		s.workers[region] = successor
		return err == nil
	})
}

func (s *soak) dismiss(p *soakPlayer) {
	stats := p.client.Stats()
	if stats.Unexplained != 0 {
		s.Errorf("%s has had %d unexplained mispredictions. Its last: %v", p.name, stats.Unexplained, stats.LastMisprediction)
	}
	s.totals.Commands += stats.Commands
	s.totals.Mispredictions += stats.Mispredictions
	s.totals.Moves += stats.Moves
	s.totals.Reconnects += stats.Reconnects
	s.errands.Go(p.Close)
}

// settle waits for as long as a loaded machine could need. Ships go on taking players over the borders, so it is
// enough for the workers, and then each player, to be right at a moment of its own.
func (s *soak) settle() {
	s.until("the troubles go on", func() error {
		if s.disaster.Load() || len(s.players) < soakPlayers {
			return fmt.Errorf("a restart is under way, or there are only %d players", len(s.players))
		}
		return nil
	})
	unsettled := slices.Clone(s.players)
	s.until("the world differs", func() (err error) {
		truth := s.truth()
		if len(truth.courses) != soakShips+soakWalkers || len(truth.purses) != soakPlayers {
			return fmt.Errorf("the workers have %d ships and walkers, and %d players", len(truth.courses), len(truth.purses))
		}
		unsettled = slices.DeleteFunc(unsettled, func(p *soakPlayer) bool {
			difference := p.differs(truth)
			if difference != nil {
				err = fmt.Errorf("%s: %w", p.name, difference)
			}
			return difference == nil
		})
		return err
	})
}

// until plays on until there is no fault. If there still is after a minute, it fails with the last few.
func (s *soak) until(what string, fault func() error) {
	var faults []error
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); {
		for range 10 {
			s.frame()
		}
		err := fault()
		if err == nil {
			return
		}
		faults = append(faults, err)
	}
	s.Fatalf("after a minute of calm, %s:\n%v", what, errors.Join(faults[max(len(faults)-5, 0):]...))
}

func (s *soak) truth() soakTruth {
	for _, w := range s.workers {
		w.Lock()
		defer w.Unlock()
	}
	truth, entities := soakTruth{map[uint64]course{}, map[uint64]purse{}}, 0
	for _, w := range s.workers {
		for _, e := range own[course](w.Arche) {
			id, _ := w.server.ID(e)
			truth.courses[id] = *ecs.Get[course](w.Arche, e)
			entities++
		}
		for _, e := range own[purse](w.Arche) {
			id, _ := w.server.ID(e)
			truth.purses[id] = *ecs.Get[purse](w.Arche, e)
			entities++
		}
	}
	if doubled := entities - len(truth.courses) - len(truth.purses); doubled != 0 {
		s.Fatalf("%d entities are simulated by two workers", doubled)
	}
	return truth
}

// whereabouts says what each worker has of an entity.
func (s *soak) whereabouts(id uint64) (text string) {
	for _, w := range s.workers {
		w.Lock()
		if e, ok := w.server.Entity(id); ok {
			text += fmt.Sprintf("\nworker %d: %v, %v", w.region, transformOf(w.World, e), w.worker.Interpolation().Explain(e))
		}
		w.Unlock()
	}
	return text
}

func (s *soak) close() {
	for _, p := range s.players {
		s.dismiss(p)
	}
	s.players = nil
	s.errands.Wait()
	for len(s.dialled) > 0 {
		(<-s.dialled).Close()
	}
	for region, w := range s.workers {
		s.workers[region] = nil
		if w != nil {
			w.end(false)
		}
	}
}
