package netsync

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/driftless/driftless/internal/replica"
	"github.com/driftless/driftless/internal/session"
)

func TestARosterGivesOutTheLowestFreePlace(t *testing.T) {
	r, random := newRoster(&Limits{}), rand.New(rand.NewPCG(1, 2))
	model := make([]*Peer, 300)
	for id := range uint64(5000) {
		if place := random.IntN(len(model)); model[place] != nil {
			r.remove(model[place])
			model[place] = nil
			continue
		}
		p, want := &Peer{owner: &replica.Owner{ID: id}, session: &session.Session{}}, slices.Index(model, nil)
		if got := r.add(p); got != want {
			t.Fatalf("it gave place %d, want %d", got, want)
		}
		model[want] = p
	}
	for p := range r.all {
		r.remove(p)
	}
	if len(r.places)+len(r.placeOf)+len(r.byID)+len(r.bySession) != 0 {
		t.Errorf("an empty roster is %+v", r)
	}
}
