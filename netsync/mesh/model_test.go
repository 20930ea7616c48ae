package mesh

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

var seeds = flag.Uint64("seeds", 150, "how many seeds the model of the handovers is run with")

// model is a key-value store behind a network that loses requests and answers,
// and delivers some requests long after they were given up on.
type model struct {
	dice     *rand.Rand
	faults   int // in a hundred
	revision uint64
	records  map[string]answer
	late     []func()
	// meanwhile, if set, lets the others act before each request.
	meanwhile func()
}

var errTimeout = errors.New("timeout")

func (m *model) ask(execute func() answer) answer {
	if m.meanwhile != nil {
		m.meanwhile()
	}
	if m.dice.IntN(100) >= m.faults {
		return execute()
	}
	switch m.dice.IntN(3) {
	case 0:
		execute()
	case 1:
		m.late = append(m.late, func() { execute() })
	}
	return answer{err: errTimeout}
}

func (m *model) read(_ context.Context, key string) answer {
	return m.ask(func() answer { return m.records[key] })
}

func (m *model) write(_ context.Context, key string, value []byte, revision uint64) answer {
	return m.ask(func() answer {
		if revision != m.records[key].revision {
			return answer{err: errConflict}
		}
		m.revision++
		m.records[key] = answer{revision: m.revision, value: value}
		return answer{revision: m.revision}
	})
}

func (m *model) scan(_ context.Context, _ int, _ uint64, found func(uint64, *record, uint64)) error {
	for id := uint64(1); id <= modelEntities; id++ {
		if a := m.records[entityKey(id)]; a.revision != 0 {
			r, _ := decodeRecord(a.value)
			found(id, r, a.revision)
		}
	}
	return nil
}

func (m *model) do(r request, confirm func() error) answer {
	switch {
	case r.confirm:
		return answer{err: confirm()}
	case r.value == nil:
		return m.read(context.Background(), entityKey(r.id))
	}
	return m.write(context.Background(), entityKey(r.id), r.value, r.revision)
}

func (m *model) discard(id, revision uint64) {
	m.late = append(m.late, func() {
		if m.records[entityKey(id)].revision <= revision {
			delete(m.records, entityKey(id))
		}
	})
}

const modelEntities, modelRegions = 4, 3

// simulation is some workers that pass a few entities around, and are killed or replaced while they go on.
type simulation struct {
	model
	*testing.T
	saving bool
	// current has each region's newest run, and runs all that have not ended.
	current [modelRegions]*run
	runs    []*run
	boots   uint64
	tick    int64
	saves   map[savePlace]*record
	running []*job
	// notices are all that were ever sent. Any may come again.
	notices []offerNotice
	// lost has the entities that a replaced run had, and that nothing had to bring back.
	lost                  map[uint64]bool
	handovers, recoveries int
}

type run struct {
	*ledger
	owned map[uint64]*holding
	saves int
	// storing says that a save is under way, and unheld counts the departures whose entities the bucket lacks, by saves.
	storing bool
	unheld  map[int]int
}

type holding struct {
	epoch, revision uint64
	arrival         *modelArrival
}

type modelArrival struct {
	storedRecord
	saves    int
	emptying bool
}

type offerNotice struct {
	id, epoch uint64
	to        int
}

// A job makes one request at each turn, and says whether it is done.
type job struct {
	by    *run
	turn  func() bool
	claim *claim
	// stalls is how many of its turns it sits out, as one that is cut off does.
	stalls int
}

func (s *simulation) start(by *run, m machine, held, done func()) *job {
	j := &job{by: by, turn: func() bool {
		a := s.do(m.next(), func() error {
			held()
			return s.confirm(by)
		})
		if !m.handle(a) {
			return false
		}
		done()
		return true
	}}
	s.running = append(s.running, j)
	return j
}

func (s *simulation) confirm(r *run) error {
	err := r.confirm(context.Background())
	if errors.Is(err, ErrReplaced) {
		s.end(r)
	}
	return err
}

func (s *simulation) end(r *run) {
	s.runs = slices.DeleteFunc(s.runs, func(other *run) bool { return other == r })
}

// depart sends an entity off, sometimes with another as its passenger.
func (s *simulation) depart(from *run, id uint64) {
	root := from.owned[id]
	if root == nil {
		return
	}
	group := []uint64{id}
	if other := id%modelEntities + 1; from.owned[other] != nil && s.dice.IntN(2) == 0 {
		group = append(group, other)
	}
	for other, h := range from.owned {
		in := slices.Contains(group, other)
		if a := h.arrival; a != nil && (in && (a != root.arrival || a.emptying || a.id != id) || !in && a == root.arrival) {
			return
		}
	}
	if root.arrival != nil {
		root.revision = root.arrival.revision
	}
	offer := record{Epoch: root.epoch + 1, Owner: (from.self.region + 1 + s.dice.IntN(2)) % modelRegions, Tick: s.tick}
	epochs, saves := map[uint64]uint64{}, from.saves
	for _, other := range group {
		h := from.owned[other]
		epochs[other] = h.epoch
		offer.Members = append(offer.Members, member{identity: identity{ID: other, Epoch: h.epoch + 1}})
		delete(from.owned, other)
		if other != id {
			s.discard(other, h.revision)
		}
	}
	hold := offer
	hold.Epoch, hold.Owner, hold.Boot, hold.Leaving = root.epoch, from.self.region, from.self.boot, true
	direct := !s.saving && root.revision != 0
	d := &departure{id: id, by: from.self, epoch: root.epoch, revision: root.revision, holding: direct, confirmed: direct}
	d.offer, _ = json.Marshal(&offer)
	d.hold, _ = json.Marshal(&hold)
	from.unheld[saves]++
	held := false
	s.start(from, d, func() {
		if !held && s.saving {
			from.noteLeft(epochs, saves)
			from.unheld[saves]--
		}
		held = true
	}, func() {})
	// A search of the bucket can find the offer before its sender knows of it.
	s.notices = append(s.notices, offerNotice{id, offer.Epoch, offer.Owner})
}

func (s *simulation) notify(by *run, n offerNotice) {
	if by.self.region != n.to || slices.ContainsFunc(s.running, func(j *job) bool {
		return j.by == by && j.claim != nil && j.claim.id == n.id && j.claim.epoch == n.epoch
	}) {
		return
	}
	c := &claim{id: n.id, epoch: n.epoch, by: by.self}
	s.start(by, c, func() {}, func() {
		if c.offer != nil {
			s.handovers++
			s.take(by, storedRecord{c.offer, c.id, c.revision})
		}
	}).claim = c
}

func (s *simulation) take(by *run, r storedRecord) {
	var a *modelArrival
	if r.id != 0 {
		a = &modelArrival{storedRecord: r, saves: by.saves}
	}
	for _, m := range r.Members {
		for _, other := range s.current {
			if other != nil && other.owned[m.ID] != nil && s.current[by.self.region] == by {
				s.Fatalf("%v took entity %d at epoch %d, which %v has as %+v", by.self, m.ID, m.Epoch, other.self, other.owned[m.ID])
			}
		}
		by.owned[m.ID] = &holding{epoch: m.Epoch, arrival: a}
	}
}

// empty empties the record of the group that an entity came in, if a successor no longer needs that.
func (s *simulation) empty(by *run, id uint64) {
	h := by.owned[id]
	if h == nil || h.arrival == nil || h.arrival.emptying {
		return
	}
	a, save := h.arrival, by.ledger.current().Save
	if s.saving && (by.storing || save.Boot != by.self.boot || save.Number <= a.saves) {
		return
	}
	a.emptying = true
	for _, m := range a.Members {
		s.lost[m.ID] = !s.saving
	}
	e := &emptying{id: a.id, epoch: a.Epoch, by: by.self, revision: a.revision}
	s.start(by, e, func() {}, func() {
		for _, m := range a.Members {
			by.owned[m.ID].arrival = nil
		}
		by.owned[a.id].revision = e.revision
	})
}

func (s *simulation) save(by *run) {
	if by.storing || !s.saving {
		return
	}
	by.saves++
	by.storing = true
	place, save := savePlace{by.self.boot, by.saves, 1}, &record{Tick: s.tick}
	for _, id := range slices.Sorted(maps.Keys(by.owned)) {
		save.Members = append(save.Members, member{identity: identity{ID: id, Epoch: by.owned[id].epoch}})
	}
	s.saves[place] = save
	s.running = append(s.running, &job{by: by, turn: func() bool {
		if by.unheld[place.Number-1] > 0 {
			return false
		}
		by.noteSave(place)
		by.storing = s.confirm(by) != nil
		return !by.storing
	}})
}

// replace starts a region's next run, which may itself be killed as it recovers.
func (s *simulation) replace(region int) {
	if old := s.current[region]; old != nil && s.dice.IntN(2) == 0 {
		s.end(old)
	}
	s.boots++
	s.revision++
	var found regionRecord
	_ = json.Unmarshal(s.records[regionKey(region)].value, &found)
	found.Boot = s.boots
	value, _ := json.Marshal(&found)
	s.records[regionKey(region)] = answer{revision: s.revision, value: value}
	r := &run{ledger: newLedger(&s.model, sender{region, s.boots}, found, s.revision), owned: map[uint64]*holding{}, unheld: map[int]int{}}
	s.current[region] = r

	s.meanwhile = func() {
		meanwhile := s.meanwhile
		s.meanwhile = nil
		for range s.dice.IntN(12) {
			s.step()
		}
		s.meanwhile = meanwhile
	}
	recovered, err := recoverRegion(context.Background(), &s.model, r.ledger, s.saves[found.Save])
	for err != nil && s.dice.IntN(4) > 0 {
		recovered, err = recoverRegion(context.Background(), &s.model, r.ledger, s.saves[found.Save])
	}
	if err == nil {
		r.noteSettled()
		err = r.confirm(context.Background())
	}
	s.meanwhile = nil
	if err != nil {
		s.replace(region)
		return
	}
	s.runs = append(s.runs, r)
	if recovered.save != nil {
		s.take(r, storedRecord{record: recovered.save})
	}
	for _, group := range recovered.records {
		s.take(r, group)
		s.recoveries++
	}
	for _, old := range recovered.obsolete {
		s.discard(old.id, old.revision)
	}
}

func (s *simulation) step() {
	s.tick++
	s.running = slices.DeleteFunc(s.running, func(j *job) bool { return !slices.Contains(s.runs, j.by) })
	if len(s.runs) == 0 {
		return
	}
	by, id := s.runs[s.dice.IntN(len(s.runs))], 1+s.dice.Uint64N(modelEntities)
	switch n := len(s.notices); {
	case s.dice.IntN(8) == 0 && len(s.late) > 0:
		i := s.dice.IntN(len(s.late))
		s.late[i]()
		s.late = slices.Delete(s.late, i, i+1)
	case s.dice.IntN(3) == 0 && n > 0:
		s.notify(by, s.notices[n-1-s.dice.IntN(1+s.dice.IntN(n))])
	case s.dice.IntN(4) == 0 && s.faults > 0:
		s.depart(by, id)
	case s.dice.IntN(5) == 0:
		s.empty(by, id)
	case s.dice.IntN(25) == 0:
		s.save(by)
	case len(s.running) > 0:
		j := s.running[s.dice.IntN(len(s.running))]
		j.stalls--
		if j.stalls > 0 {
			return
		}
		if j.turn() {
			s.running = slices.DeleteFunc(s.running, func(other *job) bool { return other == j })
		} else if s.dice.IntN(500) < s.faults {
			j.stalls = 30
		}
	}
}

// missing returns an entity that has no owner and may not be lost, or 0.
func (s *simulation) missing() uint64 {
	for id := uint64(1); id <= modelEntities; id++ {
		if !s.lost[id] && !slices.ContainsFunc(s.current[:], func(r *run) bool { return r.owned[id] != nil }) {
			return id
		}
	}
	return 0
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	s := &simulation{
		T: t, model: model{dice: rand.New(rand.NewPCG(seed, 0)), records: map[string]answer{}},
		saving: seed%3 != 0, saves: map[savePlace]*record{}, lost: map[uint64]bool{},
	}
	for region := range modelRegions {
		s.replace(region)
	}
	first := s.current[0]
	for id := range uint64(modelEntities) {
		first.owned[id+1], s.lost[id+1] = &holding{}, !s.saving
	}
	for before := first.saves; s.saving && (first.saves == before || first.storing); {
		s.step()
	}
	s.faults = int(5 + seed%30)
	return s
}

func TestNoFaultOrDeathCopiesAnEntityOrLosesASavedOne(t *testing.T) {
	handovers, recoveries := 0, 0
	for seed := range *seeds {
		s := newSimulation(t, seed)
		for range 4000 {
			s.step()
			if s.dice.IntN(300) == 0 {
				s.replace(s.dice.IntN(modelRegions))
			}
		}
		s.faults = 0
		for turn := 0; s.missing() != 0 || len(s.late) > 0 || turn < 2000; turn++ {
			s.step()
			if turn == 1e6 {
				t.Fatalf("seed %d: entity %d has no owner", seed, s.missing())
			}
		}
		handovers, recoveries = handovers+s.handovers, recoveries+s.recoveries
	}
	t.Log(handovers, "handovers and", recoveries, "recoveries")
	if handovers < 1000 || recoveries < 200 {
		t.Error("too few to show anything")
	}
}
