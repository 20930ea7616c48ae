package interp_test

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/internal/despawn"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/interp"
)

// parade sends waypoints that mostly keep in step, at three rates, over a link that stalls. Its
// first stage makes no cohorts, and gets the waypoints one by one, as the last does.
type parade struct {
	dice
	stages   []*stage
	marchers []marcher
	// calm is how rare anything but a plain step is.
	calm int
	// waiting holds the batches that the link has not delivered.
	waiting []interp.Batch
	stalled int
	// split is where the rows are cut into two columns.
	split   int
	swapped bool
	// seen counts the members' samples by state, and the corrected ones under Hidden.
	seen [interp.Paused + 1]int
	// rounded says that a ship has had a correction in a cohort, before anybody boarded it. Its turn
	// is then a float32, whose rounding moves the passengers.
	rounded bool
}

type marcher struct {
	id        interp.ID
	pose      interp.Pose
	step      vec
	turn      mgl64.Quat
	container int
	every     int
}

func newParade(t *testing.T, seed, n, calm int, configs ...interp.Config) *parade {
	p := &parade{dice: seeded(seed), calm: calm, split: n / 3}
	for i, config := range configs {
		s := newStage(t, n, &config)
		s.GatherAll()
		if i == 0 {
			s.GatherNone()
		}
		p.stages = append(p.stages, s)
	}
	for i := range n {
		m := marcher{
			id: id(i + 1), pose: interp.Pose{Position: p.vec(100), Rotation: p.turn(360)}, step: p.vec(1), turn: p.turn(12),
			container: -1, every: [...]int{1, 1, 1, 2, 3}[i/20%5],
		}
		if i >= ships && i/7%3 == 0 {
			m.container = i / 7 % ships
		}
		p.marchers = append(p.marchers, m)
	}
	return p
}

func (p *parade) each(do func(s *stage)) {
	for _, s := range p.stages {
		do(s)
	}
}

// next returns a marcher's waypoint, which now and then breaks step.
func (p *parade) next(m *marcher, tick float64) interp.Waypoint {
	m.step, m.pose.Rotation = m.turn.Rotate(m.step), m.turn.Mul(m.pose.Rotation).Normalize()
	w := interp.Waypoint{Tick: tick}
	switch p.IntN(16 * p.calm) {
	case 0:
		w.Marks = [...]interp.Marks{interp.Teleport, interp.Rest}[p.IntN(2)]
	case 1:
		w.Scale = p.vec(1).Add(vec{2, 2, 2})
	case 2:
		w.Velocity = p.vec(20)
	case 3:
		m.pose.Rotation = p.turn(360)
	case 4:
		m.pose.Rotation = m.pose.Rotation.Scale(-1)
	case 5:
		if m.id.Index > ships || p.oneIn(2) {
			m.container = p.IntN(min(ships, int(m.id.Index)-1)+1) - 1
		}
	case 6:
		m.pose.Position = p.vec(100)
	case 7:
		w.Tick += float64(p.IntN(8)-6) / 4
	case 8:
		m.step = p.vec(1)
	case 9:
		m.step[p.IntN(3)] = 0
	case 10:
		m.step, m.turn = vec{}, upright
	case 11:
		m.step, m.turn = p.vec(1), p.turn(29)
	case 12:
		m.every = 1 + p.IntN(3)
	}
	m.pose.Position = m.pose.Position.Add(m.step)
	w.Position, w.Rotation = m.pose.Position, m.pose.Rotation
	if p.oneIn(16 * p.calm) {
		w.Rotation = w.Rotation.Scale(2)
	}
	if m.container >= 0 {
		w.Container = p.marchers[m.container].id
	}
	return w
}

func (p *parade) send(tick int) {
	b := interp.Batch{Tick: float64(tick) + float64(tick%5)/16}
	for i := range p.marchers {
		m := &p.marchers[i]
		if tick%m.every != 0 || p.oneIn(20*p.calm) {
			continue
		}
		w := p.next(m, b.Tick)
		if w.Tick != b.Tick || w.Scale != (vec{}) || w.Velocity != (vec{}) {
			p.each(func(s *stage) { _ = s.Push(m.id, &w) })
			continue
		}
		b.IDs, b.Poses = append(b.IDs, m.id), append(b.Poses, interp.Pose{Position: w.Position, Rotation: w.Rotation})
		b.Containers, b.Marks = append(b.Containers, w.Container), append(b.Marks, w.Marks)
	}
	p.waiting = append(p.waiting, b)
	p.stalled--
	if p.stalled < 0 && p.oneIn(8) {
		p.stalled = p.IntN(10)
	}
	for ; p.stalled <= 0 && len(p.waiting) > 0; p.waiting = p.waiting[1:] {
		p.deliver(&p.waiting[0])
	}
}

func (p *parade) deliver(b *interp.Batch) {
	for n, s := range p.stages {
		if n > 0 && n < len(p.stages)-1 {
			_ = s.PushBatch(b) // an entity may have been replaced
			continue
		}
		for i, e := range b.IDs {
			_ = s.Push(e, &interp.Waypoint{Tick: b.Tick, Position: b.Poses[i].Position, Rotation: b.Poses[i].Rotation, Container: b.Containers[i], Marks: b.Marks[i]})
		}
	}
}

// meddle does one of the things that a game may do between frames.
func (p *parade) meddle(render float64) {
	m, row, other := &p.marchers[p.IntN(len(p.marchers))], p.IntN(len(p.marchers)), p.IntN(len(p.marchers))
	delta, reach, ship := p.vec(500), time.Duration(p.IntN(200))*time.Millisecond, &p.marchers[p.IntN(ships)]
	replace := func(m *marcher) {
		p.each(func(s *stage) {
			row := slices.Index(s.IDs, m.id)
			s.IDs[row].Generation++
			s.States[row] = interp.Hidden
		})
		m.id.Generation++
	}
	switch p.IntN(40 + 2*p.calm) {
	case 0:
		p.each(func(s *stage) { s.shift(delta) })
	case 1:
		p.each(func(s *stage) { s.Clear(m.id) })
	case 2:
		replace(m)
	case 3:
		p.each(func(s *stage) { s.Pause(m.id, true); s.Pause(m.id, false) })
	case 4:
		p.each(func(s *stage) { s.States[row], s.Transforms[row] = interp.Hidden, interp.Transform{} })
	case 5, 6:
		p.each(func(s *stage) { s.swap(row, other) })
	case 7:
		p.each(func(s *stage) { _ = s.SetMaxExtrapolation(m.id, reach) })
	case 8:
		p.swapped = !p.swapped
	case 9:
		if p.oneIn(4) {
			p.each(func(s *stage) { s.Clear(ship.id) })
		}
	case 10:
		if p.oneIn(4) {
			p.each(func(s *stage) { despawn.Add(s.Store, ship.id, render-0.1) })
		}
	}
}

func (s *stage) swap(i, j int) {
	s.IDs[i], s.IDs[j] = s.IDs[j], s.IDs[i]
	s.Transforms[i], s.Transforms[j] = s.Transforms[j], s.Transforms[i]
	s.States[i], s.States[j] = s.States[j], s.States[i]
	s.Columns.Containers[i], s.Columns.Containers[j] = s.Columns.Containers[j], s.Columns.Containers[i]
}

func (s *stage) clearReplaced() {
	for _, e := range s.IDs {
		for generation := range e.Generation {
			s.Clear(interp.ID{Index: e.Index, Generation: generation})
		}
	}
}

func (s *stage) part(from, to int) interp.Columns {
	return interp.Columns{IDs: s.IDs[from:to], Transforms: s.Transforms[from:to], States: s.States[from:to], Containers: s.Columns.Containers[from:to]}
}

func (p *parade) frame(tick float64) {
	p.each(func(s *stage) {
		columns := []interp.Columns{s.part(0, p.split), s.part(p.split, len(s.IDs))}
		if p.swapped {
			slices.Reverse(columns)
		}
		s.Update(tick, columns...)
		if err := s.Audit(); err != nil {
			s.t.Fatalf("at tick %v: %v", tick, err)
		}
	})
}

func (p *parade) run(ticks int, check func(tick float64)) {
	render, delay := -2.0, 0.5+2*p.Float64()
	for tick := range ticks {
		p.send(tick)
		for render < float64(tick)-delay {
			render += 0.2 + p.Float64()/4
			switch p.IntN(300) {
			case 0:
				render -= 0.5
			case 1, 2, 3:
				render += 3
			default:
				if whole := math.Ceil(render); p.oneIn(8) {
					render = whole + float64(int(whole)%5)/16
				}
			}
			p.meddle(render)
			p.frame(render)
			check(render)
		}
	}
}

// compare returns how a stage differs from the one that has no cohorts, in anything that it tells of a row.
func (p *parade) compare(s *stage, row int, tick float64) error {
	plain, e := p.stages[0], s.IDs[row]
	slack := 1e-9
	if p.rounded {
		slack = 1e-3
	}
	if err := differ(s, row, drawn(plain, row), slack); err != nil {
		return err
	}
	if s.Correcting(e) != plain.Correcting(e) {
		return fmt.Errorf("correcting is %v", s.Correcting(e))
	}
	if s.IsMember(e) {
		p.seen[s.States[row]]++
		if s.Correcting(e) {
			p.seen[interp.Hidden]++
			p.rounded = p.rounded || e.Index <= ships
		}
	}
	if !p.oneIn(10) {
		return nil
	}
	at := tick + 8*p.Float64() - 3
	got, want := tells(s, e, at), tells(plain, e, at)
	same := func(a, b interp.Pose) bool {
		return a.Position.Sub(b.Position).Len() <= slack && angle(a.Rotation, b.Rotation) <= 1e-5
	}
	if !slices.EqualFunc(got.poses, want.poses, same) || !reflect.DeepEqual(got.rest, want.rest) {
		return fmt.Errorf("it tells\n%v\nwant\n%v", got, want)
	}
	return nil
}

// told has the poses apart, since a passenger that is left behind keeps its correction, with that one's rounding.
type told struct {
	poses []interp.Pose
	rest  []any
}

func tells(s *stage, e interp.ID, tick float64) told {
	newest, _ := s.Newest(e)
	world, _ := s.NewestWorld(e)
	sample, why := s.Sample(e, tick), s.Explain(e)
	t := told{
		[]interp.Pose{world, sample.Local, sample.Transform.Pose()},
		[]any{s.Has(e), s.MaxExtrapolation(e), sample.State, sample.Container, sample.Transform.Scale, why.State, why.Reason},
	}
	for _, w := range append(why.Waypoints, newest) {
		t.poses = append(t.poses, interp.Pose{Position: w.Position, Rotation: w.Rotation})
		t.rest = append(t.rest, w.Tick, w.Marks, w.Container, w.Scale, w.Velocity)
	}
	return t
}

func TestCohortsChangeNothingThatAGameCanTell(t *testing.T) {
	racetest.Skip(t)
	var seen [interp.Paused + 1]int
	parades := 0
	for seed := range seeds(36) {
		if testing.Short() && seed%3 != seed/12%3 {
			continue // which leaves each configuration once
		}
		parades++
		config := everyConfig()[seed%12]
		switch seed / 36 % 4 {
		case 1:
			config.MaxExtrapolation = 120 * time.Millisecond
		case 2:
			config.Correction = interp.Off
		}
		portable := config
		portable.PureGo = true
		p := newParade(t, seed, 110, [...]int{3, 15, 80}[seed/12%3], config, config, portable, config)
		if seed%7 == 6 {
			p.each(func(s *stage) {
				s.Constrain(func(g interp.Guess) interp.Pose { g.Pose.Position[2] = g.Known.Position[2]; return g.Pose })
			})
		}
		p.run(60, func(tick float64) {
			for n, s := range p.stages[1:] {
				for row, e := range s.IDs {
					if err := p.compare(s, row, tick); err != nil {
						t.Fatalf("seed %d, stage %d, tick %v, member %v: %v\n%v\nwant\n%v", seed, n+1, tick, s.IsMember(e), err, s.Explain(e), p.stages[0].Explain(e))
					}
				}
			}
		})
		// An entity that has lost its row awaits the sweep. Until then a cohort goes on dropping its used waypoints, and the log does not.
		p.each((*stage).clearReplaced)
		for _, s := range p.stages[1:] {
			got, want := s.Stats(), p.stages[0].Stats()
			// The kernel counts a passenger's overshoot before it finds it hidden.
			got.Pages, got.MaxOvershoot = want.Pages, max(got.MaxOvershoot, want.MaxOvershoot)
			if got != want {
				t.Fatalf("seed %d: statistics are %+v, want %+v", seed, got, want)
			}
		}
		for state, count := range p.seen {
			seen[state] += count
		}
	}
	if min(seen[interp.Interpolated], seen[interp.Extrapolated], seen[interp.Held], seen[interp.Hidden]) < 280*parades {
		t.Errorf("the members' samples by state, with the corrected ones first, are only %v", seen)
	}
}

func TestWorkersChangeNoBitOfACohort(t *testing.T) {
	one := interp.Config{Curve: interp.Smooth, Extrapolation: interp.Estimated}
	many := one
	many.Goroutines = 3
	p := newParade(t, 1, 30_000, 2000, one, one, many, one)
	p.stages = p.stages[1:]
	most := 0
	p.run(30, func(tick float64) {
		a, b := p.stages[1], p.stages[2]
		most = max(most, a.Members())
		if !slices.Equal(a.Transforms, b.Transforms) || !slices.Equal(a.States, b.States) || !slices.Equal(a.Columns.Containers, b.Columns.Containers) {
			t.Fatalf("tick %v: three workers drew something else than one", tick)
		}
	})
	if most < 17_000 {
		t.Errorf("at most %d were in cohorts, which is too few to share", most)
	}
}

// march moves n entities along x at a unit a tick, from one tick up to another, with three frames to a tick.
func (s *stage) march(from, to int, sends func(n, tick int) bool) {
	for tick := from; tick < to; tick++ {
		for n := 1; n <= len(s.IDs); n++ {
			if sends == nil || sends(n, tick) {
				s.along(n, float64(tick), float64(tick+n))
			}
		}
		for frame := range 3 {
			s.Update(float64(tick-4)+float64(frame)/3, s.Columns)
		}
	}
}

func TestOnlyManyInStepAreGathered(t *testing.T) {
	for n, want := range map[int]int{100: 0, 1000: 1000} {
		s := newStage(t, n, nil)
		s.march(0, 40, nil)
		if s.Members() != want {
			t.Errorf("%d of %d are in cohorts, want %d", s.Members(), n, want)
		}
	}
	s := newStage(t, 1000, nil)
	for tick := range 120 {
		for n := 1; n <= 1000; n++ {
			s.along(n, float64(tick)+float64(n)/1024, float64(tick))
		}
		s.frame(float64(tick - 2))
	}
	if s.Members() != 0 {
		t.Errorf("%d are in cohorts, though each has ticks of its own", s.Members())
	}
}

func TestOneThatChangesItsRateDoesNotBreakUpItsCohort(t *testing.T) {
	s := newStage(t, 1024, nil)
	s.march(0, 40, func(_, tick int) bool { return tick%2 == 0 })
	s.march(40, 43, func(n, tick int) bool { return n == 1 || tick%2 == 0 })
	if s.Members() != 1023 || s.IsMember(id(1)) {
		t.Errorf("%d are in cohorts, want all but the first", s.Members())
	}
}

func TestThoseThatOftenMissATickStayOutUntilTheyStop(t *testing.T) {
	racetest.Skip(t)
	s, random := newStage(t, 2000, nil), seeded(1)
	joins, was := 0, make([]bool, 2001)
	s.march(0, 340, func(n, _ int) bool {
		if s.IsMember(id(n)) && !was[n] {
			joins++
		}
		was[n] = s.IsMember(id(n))
		return !random.oneIn(10)
	})
	// That was 32 rounds. With bars of 0, 3 and 15 between them, it has room for four stays, and
	// for more only after one that got through its trial.
	if joins == 0 || joins > 5*2000 {
		t.Errorf("2,000 entities joined %d times", joins)
	}
	for n := 1; n <= 1000; n++ {
		s.Clear(id(n))
	}
	s.march(340, 380, nil)
	if s.Members() < 950 || s.Members() > 1200 {
		t.Errorf("%d are in cohorts, want about the 1,000 that have started afresh", s.Members())
	}
	s.march(380, 1060, nil)
	if s.Members() < 1900 {
		t.Errorf("%d are in cohorts, though they have kept step since", s.Members())
	}
}

func TestTheRenderTickCanGoBackWhileACrowdIsStarved(t *testing.T) {
	racetest.Skip(t)
	for _, config := range everyConfig() {
		plain, gathered := newStage(t, 600, &config), newStage(t, 600, &config)
		plain.GatherNone()
		for _, s := range []*stage{plain, gathered} {
			s.march(0, 40, nil)
			s.frame(39.2)
		}
		for tick := 38.05; tick < 39; tick += 0.025 {
			plain.frame(tick)
			gathered.frame(tick)
			for row := range plain.IDs {
				if err := differ(gathered, row, drawn(plain, row), 1e-9); err != nil {
					t.Fatalf("%+v at %v: %v", config, tick, err)
				}
			}
		}
	}
}

func TestACohortThatIsNotDrawnKeepsTheLimitOnWaypoints(t *testing.T) {
	s := newStage(t, 600, nil)
	s.march(0, 40, nil)
	for tick := 40; tick < 50+interp.MaxWaypoints; tick++ {
		for n := 1; n <= 3; n++ {
			s.along(n, float64(tick), float64(tick+n))
		}
	}
	s.frame(1000.5).expect(2, interp.Interpolated, vec{1002.5})
	if s.Stats().Overflowed == 0 {
		t.Error("no waypoint overflowed")
	}
}

func TestABadRowAmongMembersIsRefusedAlone(t *testing.T) {
	spoilers := []func(*interp.Pose){
		func(p *interp.Pose) { p.Position[0] = math.NaN() },
		func(p *interp.Pose) { p.Position[2] = -2 * interp.MaxMagnitude },
		func(p *interp.Pose) { p.Rotation.V[2] = math.Inf(1) },
		func(p *interp.Pose) { p.Rotation.V[1] = math.NaN() },
		func(p *interp.Pose) { p.Rotation = mgl64.Quat{} },
	}
	for _, pureGo := range []bool{false, true} {
		s := newStage(t, 600, &interp.Config{PureGo: pureGo})
		s.march(0, 40, nil)
		b := interp.Batch{Tick: 40, IDs: s.IDs}
		for row := range s.IDs {
			b.Poses = append(b.Poses, interp.Pose{Position: vec{float64(41 + row)}, Rotation: upright})
			if row%7 == 3 {
				spoilers[row/7%len(spoilers)](&b.Poses[row])
			}
		}
		if err := s.PushBatch(&b); err == nil || s.Stats().Invalid != 86 {
			t.Fatalf("%d rows were refused, with the error %v", s.Stats().Invalid, err)
		}
		for row, e := range s.IDs {
			if w, _ := s.Newest(e); (w.Tick == 40) == (row%7 == 3) || w.Position[0] != w.Tick+float64(row+1) {
				t.Fatalf("row %d has %+v", row, w)
			}
		}
	}
}

func TestMembersCanBeSampledFromManyGoroutines(t *testing.T) {
	s := newStage(t, 600, nil)
	s.march(0, 40, nil)
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for n := 1; n <= 600; n++ {
				if x := s.Sample(id(n), 37.5).Transform.Position[0]; x != 37.5+float64(n) || !s.IsMember(id(n)) {
					t.Errorf("entity %d is at %v, or is no member", n, x)
				}
			}
		})
	}
	readers.Wait()
}

func TestGatheringGivesTheRecordsMemoryBack(t *testing.T) {
	racetest.Skip(t)
	var pages [2]int
	for i := range pages {
		s := newStage(t, 5000, nil)
		if i == 0 {
			s.GatherNone()
		}
		s.march(0, 100, nil)
		pages[i] = s.Stats().Pages
	}
	if pages[1] > pages[0]*3/4 {
		t.Errorf("cohorts take %d pages, and the log alone %d", pages[1], pages[0])
	}
}
