package interp

import (
	"fmt"
	"math"
	"slices"

	"github.com/driftless/driftless/internal/despawn"
)

// Columns is a run of entities and the arrays that their poses are written to,
// row for row. Keep the arrays from one update to the next: what has not
// changed, such as a resting entity's transform, is not written again. To have
// a row written afresh, set its state to Hidden.
type Columns struct {
	IDs        []ID
	Transforms []Transform
	States     []State
	// Containers is optional.
	Containers []Aboard
}

// Aboard says what an entity rides in, and where. In the world Container is
// zero and Local is not written.
type Aboard struct {
	Container ID
	Local     Pose
}

// Update moves the render tick to tick: it pops the waypoints that are consumed
// and writes the pose of every row. No entity may have two rows. With no
// columns it only pops. It panics if the tick is not finite, or if a column has
// the wrong length.
func (s *Store) Update(tick float64, columns ...Columns) {
	if err := checkTick(tick); err != nil {
		panic(fmt.Sprintf("interp: render %v", err))
	}
	total := 0
	for i := range columns {
		c := &columns[i]
		n := len(c.IDs)
		if len(c.Transforms) != n || len(c.States) != n || len(c.Containers) != n && len(c.Containers) != 0 {
			panic("interp: the columns differ in length: give Transforms and States a row for each ID")
		}
		total += n
	}

	s.trimHistory()
	s.moveTo(tick)
	s.noteEndings(despawn.TakeAnnounced(&s.despawnQueue))
	if len(s.cleared) > 0 {
		s.detachPassengers()
	}
	despawned := despawn.Take(&s.despawnQueue)
	if len(despawned) > 0 {
		s.detachAtDespawns(despawned)
	}
	s.drawn.begin(columns, s.cohorts.members+len(s.containers) > 0)
	s.drawContainers(columns)
	s.drawCohorts(columns)
	if s.pool.worthSharing(total) {
		s.drawShared(columns)
	} else {
		for i := range columns {
			s.pool.workers[0].draw(&columns[i], i, 0, len(columns[i].IDs), false)
		}
	}
	s.pool.collect()
	s.gather(columns, total)
	s.sweep(len(columns) == 0)
	for _, c := range despawned {
		s.Clear(c.ID)
	}
	clear(s.cleared)
}

func (s *Store) moveTo(tick float64) {
	s.last, s.tick = s.tick, tick
	s.fade, s.quickFade = 0, 0
	if tick < s.last {
		s.disband()
		for i := range s.tracks {
			s.tracks[i].forgetShown()
		}
	} else if s.rules.correction > 0 {
		s.fade = math.Exp((s.last - tick) / s.rules.correction)
		s.quickFade = math.Exp(quickPace * (s.last - tick) / s.rules.correction)
	}
	s.constraint.updates++
	s.fadingLines.begin()
	s.settling.begin()
	s.faults.begin()
}

// drawCohorts draws the members' rows and marks them as drawn. The members that it cannot draw are
// in the log afterwards.
func (s *Store) drawCohorts(columns []Columns) {
	if s.cohorts.members == 0 {
		return
	}
	p := &s.pool
	p.columns = append(p.columns[:0], columns...)
	for _, w := range p.workers {
		w.fit()
		if w.drawer == nil {
			w.drawer = newCohortDrawer()
		}
		w.drawer.frameRules = frameRules{
			rules: &s.rules, tick: s.tick, fade: s.fade, constrained: s.constraint.apply != nil,
			fewest: s.gatherer.fewest, columns: p.columns, drawn: s.drawn.marks, intakes: s.cohorts.intakes,
		}
		w.drawer.writing.origin = s.origin
	}
	if order := s.cohorts.inOrder(); p.worthSharing(s.cohorts.members) {
		p.divideCohorts(len(order))
		p.work()
	} else {
		p.workers[0].drawer.drawAll(order, p.workers[0].freed)
	}
	clear(p.columns)
	unused := len(s.cohorts.unused)
	for _, w := range p.workers {
		for i := range w.drawer.unsettled {
			o := &w.drawer.unsettled[i]
			s.leaveAll(o.cohort, o.leaving)
			o.commit(&w.drawer.frameRules, w.freed)
		}
		w.drawer.finish()
		s.stats.absorb(&w.drawer.tally)
	}
	// The next to be founded must not depend on which worker drew which.
	slices.SortFunc(s.cohorts.unused[unused:], func(a, b int) int { return b - a })
}
