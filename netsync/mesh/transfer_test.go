package mesh

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

// model is a key-value store behind a network that loses requests and answers,
// and delivers some requests long after they were given up on.
type model struct {
	*testing.T
	dice     *rand.Rand
	faults   int // in a hundred
	revision uint64
	records  map[uint64]answer
	late     []func()
}

var errTimeout = errors.New("timeout")

func (m *model) execute(r request) answer {
	switch {
	case r.value == nil:
		return m.records[r.id]
	case r.revision != m.records[r.id].revision:
		return answer{err: errConflict}
	}
	m.revision++
	m.records[r.id] = answer{revision: m.revision, value: r.value}
	return answer{revision: m.revision}
}

func (m *model) ask(r request) answer {
	if m.dice.IntN(100) >= m.faults {
		return m.execute(r)
	}
	switch m.dice.IntN(3) {
	case 0:
		m.execute(r)
	case 1:
		m.late = append(m.late, func() { m.execute(r) })
	}
	return answer{err: errTimeout}
}

// simulation is some processes that pass a few entities around. Two of them
// believe that they have the same region.
type simulation struct {
	model
	processes []sender
	owners    map[uint64]*holding
	// epochs holds each entity's last, whoever has it.
	epochs  map[uint64]uint64
	running []*job
	// notices are all that were ever sent. Any may come again.
	notices   []offerNotice
	handovers int
}

type holding struct {
	by       sender
	revision uint64
}

type offerNotice struct {
	id, epoch uint64
	to        int
}

type job struct {
	machine
	done func()
	// stalls is how many of its turns it sits out, as one that is cut off does.
	stalls int
}

// depart sends an entity off, sometimes with another as its passenger.
func (s *simulation) depart(id uint64) {
	from := s.owners[id]
	if from == nil {
		return
	}
	offer := record{Epoch: s.epochs[id] + 1, Owner: (from.by.region + 1 + s.dice.IntN(2)) % 3}
	group := []uint64{id}
	if other := id%3 + 1; s.owners[other] != nil && s.owners[other].by == from.by && s.dice.IntN(2) == 0 {
		group = append(group, other)
		revision := s.owners[other].revision
		s.late = append(s.late, func() {
			if s.records[other].revision <= revision {
				delete(s.records, other)
			}
		})
	}
	for _, id := range group {
		offer.Members = append(offer.Members, member{identity: identity{ID: id, Epoch: s.epochs[id] + 1}})
		delete(s.owners, id)
	}
	value, err := json.Marshal(&offer)
	if err != nil {
		s.Fatal(err)
	}
	d := &departure{id: id, hold: heldRecord(from.by, s.epochs[id]), offer: value, revision: from.revision, holding: from.revision != 0}
	s.running = append(s.running, &job{machine: d, done: func() {}})
	// A search of the bucket can find the offer before its sender knows of it.
	s.notices = append(s.notices, offerNotice{id, offer.Epoch, offer.Owner})
}

func (s *simulation) notify(n offerNotice) {
	by := s.processes[s.dice.IntN(len(s.processes))]
	if by.region != n.to || slices.ContainsFunc(s.running, func(j *job) bool {
		a, ok := j.machine.(*claim)
		return ok && a.by == by && a.id == n.id && a.epoch == n.epoch
	}) {
		return
	}
	a := &claim{id: n.id, epoch: n.epoch, by: by}
	s.running = append(s.running, &job{machine: a, done: func() {
		if a.offer == nil {
			return
		}
		s.handovers++
		for i, m := range a.offer.Members {
			if s.owners[m.ID] != nil || m.Epoch != s.epochs[m.ID]+1 {
				s.Fatalf("%v took entity %d at epoch %d, which is at epoch %d with %+v", by, m.ID, m.Epoch, s.epochs[m.ID], s.owners[m.ID])
			}
			if s.owners[m.ID], s.epochs[m.ID] = (&holding{by: by}), m.Epoch; i == 0 {
				s.owners[m.ID].revision = a.revision
			}
		}
	}})
}

func (s *simulation) step() {
	switch n := len(s.notices); {
	case s.dice.IntN(8) == 0 && len(s.late) > 0:
		i := s.dice.IntN(len(s.late))
		s.late[i]()
		s.late = slices.Delete(s.late, i, i+1)
	case s.dice.IntN(3) == 0 && n > 0:
		s.notify(s.notices[n-1-s.dice.IntN(1+s.dice.IntN(n))])
	case len(s.running) > 0:
		i := s.dice.IntN(len(s.running))
		j := s.running[i]
		if j.stalls--; j.stalls > 0 {
			return
		}
		a := s.ask(j.next())
		if errors.Is(a.err, errTimeout) && s.dice.IntN(5) == 0 {
			j.stalls = 100
		}
		if j.handle(a) {
			s.running = slices.Delete(s.running, i, i+1)
			j.done()
		}
	}
}

func TestNoFaultLosesOrCopiesAnEntity(t *testing.T) {
	handovers := 0
	for seed := range uint64(80) {
		s := &simulation{
			model:     model{T: t, dice: rand.New(rand.NewPCG(seed, 0)), faults: int(10 + seed%40), records: map[uint64]answer{}},
			processes: []sender{{0, 1}, {1, 2}, {2, 3}, {2, 4}},
			owners:    map[uint64]*holding{}, epochs: map[uint64]uint64{},
		}
		for id := range uint64(3) {
			s.owners[id+1] = &holding{by: s.processes[0]}
		}
		for range 3000 {
			if s.step(); s.dice.IntN(4) == 0 {
				s.depart(1 + s.dice.Uint64N(3))
			}
		}
		s.faults = 0
		for turn := 0; len(s.owners) < 3 || len(s.late) > 0; turn++ {
			if s.step(); turn == 1e6 {
				t.Fatalf("seed %d: only %d entities have an owner", seed, len(s.owners))
			}
		}
		handovers += s.handovers
	}
	if t.Log(handovers, "handovers"); handovers < 1000 {
		t.Error("too few to show anything")
	}
}

func TestARecordThatWasWipedIsWrittenAgain(t *testing.T) {
	m := model{records: map[uint64]answer{}, revision: 10}
	d := &departure{id: 1, hold: []byte("mine"), offer: []byte("yours"), revision: 7, holding: true}
	for done := false; !done; {
		done = d.handle(m.execute(d.next()))
	}
	if got := string(m.records[1].value); got != "yours" {
		t.Fatalf("the record is %q", got)
	}
}

func TestABrokenOfferIsNotClaimed(t *testing.T) {
	for _, value := range []string{
		`not JSON`, `{"epoch":1}`, `{"epoch":1,"members":[{"id":0}]}`, `{"epoch":1,"members":[{"id":1},{"id":1}]}`,
		`{"epoch":1,"members":[{"id":1,"transform":{"Position":[1e300,0,0]}}]}`,
	} {
		a := &claim{id: 1, epoch: 1, by: sender{0, 1}}
		if done := a.handle(answer{revision: 1, value: []byte(value)}); !done || a.offer != nil || a.err == nil {
			t.Errorf("%s: %+v", value, a)
		}
	}
}
