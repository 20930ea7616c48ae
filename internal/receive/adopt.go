package receive

import (
	"fmt"
	"math"

	"github.com/driftless/driftless/ecs"
)

// Adopt gives a network id to an entity that the game made, as if it had been
// received and then owned. Passengers that are received can then ride in it, and
// [Receiver.Own] can hand it to the waypoints. No spawn is listed.
func (r *Receiver) Adopt(id uint64, e ecs.Entity, kind string) error {
	r.Restore()
	if r.lives.byID[id] != nil || r.lives.of(e) != nil {
		return fmt.Errorf("id %d or its entity is in use", id)
	}
	if err := r.lives.room(id, 1); err != nil {
		return err
	}
	l := r.lives.add(id, math.Inf(1))
	l.start = never
	l.stage = shown
	l.owned = true
	l.kind = kind
	r.lives.bind(l, e)
	return nil
}
