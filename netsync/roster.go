package netsync

import (
	"slices"

	"github.com/driftless/driftless/internal/session"
)

// roster holds a server's peers. Each keeps its place for as long as it stays, and
// so its turn in the spread of snapshots.
type roster struct {
	places    []*Peer // nil for a free one
	byID      map[uint64]*Peer
	bySession map[*session.Session]*Peer
}

// add gives a peer the lowest free place, and returns that.
func (r *roster) add(p *Peer) int {
	if r.byID == nil {
		r.byID, r.bySession = map[uint64]*Peer{}, map[*session.Session]*Peer{}
	}
	place := slices.Index(r.places, nil)
	if place < 0 {
		place = len(r.places)
		r.places = append(r.places, nil)
	}
	r.places[place], r.byID[p.ID()], r.bySession[p.session] = p, p, p
	return place
}

func (r *roster) remove(p *Peer) {
	r.places[slices.Index(r.places, p)] = nil
	delete(r.byID, p.ID())
	delete(r.bySession, p.session)
}

// all yields the peers by their places. The loop may remove them.
func (r *roster) all(yield func(*Peer) bool) {
	for _, p := range r.places {
		if p != nil && !yield(p) {
			return
		}
	}
}
