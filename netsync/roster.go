package netsync

import (
	"math/bits"

	"github.com/driftless/driftless/internal/session"
)

// roster holds a server's peers. Each keeps its place for as long as it stays, and
// so its turn in the spread of snapshots.
type roster struct {
	places []*Peer // nil for a free one, but never at the end
	// taken has a bit for each place, and no word before firstOpen has a free one.
	taken     []uint64
	firstOpen int

	placeOf   map[*Peer]int
	byID      map[uint64]*Peer
	bySession map[*session.Session]*Peer
	absences  session.Absences
}

func newRoster(limits *Limits) roster {
	return roster{
		placeOf: map[*Peer]int{}, byID: map[uint64]*Peer{}, bySession: map[*session.Session]*Peer{},
		absences: session.Absences{Most: limits.Abandoned, Places: limits.Clients},
	}
}

// add gives a peer the lowest free place, and returns that.
func (r *roster) add(p *Peer) int {
	place := r.takePlace()
	if place == len(r.places) {
		r.places = append(r.places, nil)
	}
	r.places[place], r.placeOf[p], r.byID[p.ID()], r.bySession[p.session] = p, place, p, p
	return place
}

func (r *roster) takePlace() int {
	for r.firstOpen < len(r.taken) && ^r.taken[r.firstOpen] == 0 {
		r.firstOpen++
	}
	if r.firstOpen == len(r.taken) {
		r.taken = append(r.taken, 0)
	}
	bit := bits.TrailingZeros64(^r.taken[r.firstOpen])
	r.taken[r.firstOpen] |= 1 << bit
	return 64*r.firstOpen + bit
}

func (r *roster) remove(p *Peer) {
	place := r.placeOf[p]
	r.places[place] = nil
	r.taken[place/64] &^= 1 << (place % 64)
	r.firstOpen = min(r.firstOpen, place/64)
	for len(r.places) > 0 && r.places[len(r.places)-1] == nil {
		r.places = r.places[:len(r.places)-1]
	}
	delete(r.placeOf, p)
	delete(r.byID, p.ID())
	delete(r.bySession, p.session)
	r.absences.Left(p.session)
}

// all yields the peers by their places. The loop may remove them.
func (r *roster) all(yield func(*Peer) bool) {
	for _, p := range r.places {
		if p != nil && !yield(p) {
			return
		}
	}
}
