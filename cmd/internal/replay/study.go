package replay

import (
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/internal/loadsim/observe"
	"github.com/driftless/driftless/internal/predict"
	"github.com/driftless/driftless/internal/receive"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/systems"
)

// Study measures a recording as a run measures its observer. Its time counts from the first frame that drew anything.
type Study struct {
	tally    measure.Tally
	observer *observe.Observer
	receiver *receive.Receiver
	system   *systems.InterpolationSystem

	begun bool
	// arrived is when the newest snapshot did. A recording does not say when it was sent.
	began, now, arrived time.Duration
}

func (s *Study) start(world *ecs.Arche, system *systems.InterpolationSystem, receiver *receive.Receiver) {
	s.system, s.receiver = system, receiver
	s.observer = observe.New(&observe.Config{World: world, System: system, Own: measure.Client}, &s.tally.Picture)
}

// before takes a line that is about to be applied.
func (s *Study) before(m *wire.Message) {
	if m.Type == wire.TypeFrame {
		s.observer.BeforeFrame()
	}
}

// after takes a line that has been applied.
func (s *Study) after(m *wire.Message) {
	switch m.Type {
	case wire.TypeWaypoint, wire.TypeDespawn:
		s.observer.Line(m)
	case wire.TypeTick:
		s.arrived = m.At
		s.observer.Snapshot(m.Tick, m.At)
	case wire.TypeMisprediction:
		s.tally.All.Mispredictions++
		if cause := m.Misprediction.Cause; cause == predict.Impure || cause == predict.Unknown {
			s.tally.All.Unexplained++
		}
	case wire.TypeFrame:
		s.frame(m)
	}
}

// frame leaves out one that has no time, as the last of a connection and those of a scenario have not.
func (s *Study) frame(m *wire.Message) {
	_, ticking := s.receiver.Clock().Newest()
	ticking = ticking && m.HasAt
	if m.HasAt {
		s.now = m.At
	}
	if ticking && !s.begun {
		s.begun, s.began = true, s.now
	}
	s.observer.Frame(&observe.Frame{
		Now: s.now, Elapsed: s.now - s.began, Counts: ticking, Tick: s.system.RenderTick(), Ticking: ticking,
		Delay: s.receiver.Clock().Delay(), Events: s.receiver.Events(),
	})
	if ticking {
		s.tally.Staleness.Record(s.now-s.began, s.now-s.arrived)
	}
}

// Result returns what was found, once the replay has ended. It is nil if no frame had a time and a snapshot.
func (s *Study) Result() *measure.Result {
	if !s.begun {
		return nil
	}
	s.observer.Finish()
	return measure.NewResult(&s.tally, 0, (s.now - s.began).Seconds())
}
