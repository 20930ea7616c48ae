package receive

import (
	"math"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
)

// A predicted entity is an owned one whose variables still come from the sender.

// Predict is [Receiver.Own] for such an entity.
func (r *Receiver) Predict(e ecs.Entity, predicted bool) error {
	if err := r.Own(e, predicted); err != nil {
		return err
	}
	r.lives.of(e).predicted = predicted
	return nil
}

// Claim gives a network id to a predicted entity that the client has made itself, as
// [Receiver.Adopt] does.
func (r *Receiver) Claim(id uint64, e ecs.Entity, kind string) error {
	if err := r.Adopt(id, e, kind); err != nil {
		return err
	}
	l := r.lives.of(e)
	l.predicted = true
	r.owned.add(l)
	if r.pin(l, &r.row) {
		r.row.Name = kind
		r.record(&r.row)
	}
	return nil
}

// Latest returns the entity of an id's latest life, if that has no despawn yet.
func (r *Receiver) Latest(id uint64) (ecs.Entity, bool) { return r.EntityAt(id, math.MaxFloat64) }

// takeValues is for a waypoint of a predicted entity.
func (r *Receiver) takeValues(l *life, m *wire.Message) error {
	if len(m.Vars) == 0 || !r.present(l) {
		return nil
	}
	values := *m
	values.HasPose = false
	r.record(&values)
	return r.push(l, &values)
}

// ExpectMispredictions comes before the first message. A recording is then of a version that has them.
func (r *Receiver) ExpectMispredictions() { r.recorder.leastVersion = 2 }

// Receives reports whether frames write the arche component with an id.
func (r *Receiver) Receives(id ecs.ID) bool { return r.components.boundTo(id) != nil }
