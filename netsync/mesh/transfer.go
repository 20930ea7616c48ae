package mesh

import (
	"encoding/json"
	"errors"
)

// The parts of a handover are state machines with no sockets, goroutines or
// clock. Each says what to ask of the key-value store next, and is told what
// came of it. They stay right if a request is lost, if its answer is, and if it
// takes effect long after it was given up on, because every write names the
// revision that it replaces and the store never gives out a revision twice.

// request reads an entity's record or, if it has a value, replaces a revision.
// Revision 0 stands for no record.
type request struct {
	id       uint64
	value    []byte
	revision uint64
	// confirm asks instead for proof that the region is still the worker's: see [ledger.confirm].
	confirm bool
}

// answer is the revision that was written, or the record that was read.
type answer struct {
	revision uint64
	value    []byte
	// err is errConflict, or another error, after which a write may or may not have
	// taken effect.
	err error
}

var errConflict = errors.New("the record has another revision")

type machine interface {
	next() request
	// handle takes the answer to the last request, and says whether the machine is done.
	handle(answer) (done bool)
}

// departure replaces the sender's record of a frozen entity with an offer.
//
// Only an owner writes a record. So once the swap has been tried, any change to
// the record, even its removal, proves that the swap took effect. That needs a
// record to start from: an offer written where there was none could be written
// again after its entity had come and gone. The sender confirms its region after
// writing that record, so a successor either finds it or has stopped the sender.
type departure struct {
	id uint64
	// by is the sender, and epoch the entity's there.
	by    sender
	epoch uint64
	// hold is the sender's own record, and offer the one to swap in.
	hold, offer []byte
	// revision is the last one known, and holding says that it is the sender's.
	revision           uint64
	holding, confirmed bool
	// swapUnanswered says that a swap may have taken effect without an answer, and
	// reread that the next request reads the record.
	swapUnanswered bool
	reread         bool
}

func (d *departure) next() request {
	switch {
	case d.reread:
		return request{id: d.id}
	case !d.holding:
		return request{id: d.id, value: d.hold, revision: d.revision}
	case !d.confirmed:
		return request{confirm: true}
	}
	return request{id: d.id, value: d.offer, revision: d.revision}
}

func (d *departure) handle(a answer) bool {
	switch {
	case d.reread && (a.err != nil || a.revision != 0 && a.revision < d.revision):
	case d.reread && d.swapUnanswered:
		d.reread = false
		return a.revision != d.revision
	case d.reread:
		d.revision = a.revision
		d.holding, d.confirmed, d.reread = false, false, false
		return d.isSuperseded(a)
	case d.holding && !d.confirmed:
		d.confirmed = a.err == nil
	case a.err != nil:
		d.reread = true
		d.swapUnanswered = d.swapUnanswered || d.holding && !errors.Is(a.err, errConflict)
	case d.holding:
		return true
	default:
		d.revision = a.revision
		d.holding = true
	}
	return false
}

// isSuperseded says whether a record shows that the sender's successor has brought the entity back.
func (d *departure) isSuperseded(a answer) bool {
	found, err := decodeRecord(a.value)
	return err == nil && (found.Epoch > d.epoch || found.Epoch == d.epoch && found.Boot != d.by.boot)
}

// claim takes an offer for one run of a worker. So an offer is taken once,
// however often it is announced and however many processes think that the
// region is theirs. A worker must not run two claims at once for the same offer.
//
// The record keeps the members, and the claim is won only once the region has been
// confirmed. So an earlier run's claim that its successor did not find as it joined
// was never won, and is as good as an offer.
type claim struct {
	id, epoch uint64
	by        sender
	// offer is what is being claimed. At the end it is nil unless it was won.
	offer    *record
	revision uint64
	stage    claimStage
	// err says why the record made no sense.
	err error
}

type claimStage uint8

const (
	reading claimStage = iota
	writing
	confirming
)

func (c *claim) next() request {
	switch c.stage {
	case writing:
		claimed := *c.offer
		claimed.Boot = c.by.boot
		value, _ := json.Marshal(&claimed) // it was read from JSON
		return request{id: c.id, value: value, revision: c.revision}
	case confirming:
		return request{confirm: true}
	}
	return request{id: c.id}
}

func (c *claim) handle(a answer) bool {
	switch {
	case c.stage == confirming:
		return a.err == nil
	case a.err != nil:
		c.stage = reading
		return false
	case c.stage == writing:
		c.revision, c.stage = a.revision, confirming
		return false
	}
	c.revision = a.revision
	var found *record
	if a.revision != 0 {
		found, c.err = decodeRecord(a.value)
	}
	switch {
	case found == nil || c.err != nil || found.Epoch != c.epoch:
	case found.waitsFor(c.by):
		c.offer, c.stage = found, writing
		return false
	case found.Boot == c.by.boot && c.offer != nil:
		c.stage = confirming
		return false
	}
	c.offer = nil
	return true
}

// emptying takes the members out of the record of a group that has arrived. At its end revision is
// the record's, or 0 if that has gone.
type emptying struct {
	id, epoch uint64
	by        sender
	revision  uint64
	reread    bool
}

func (e *emptying) next() request {
	switch {
	case e.revision == 0: // a successor may have taken the record
		return request{confirm: true}
	case e.reread:
		return request{id: e.id}
	}
	return request{id: e.id, value: heldRecord(e.by, e.epoch), revision: e.revision}
}

func (e *emptying) handle(a answer) bool {
	switch {
	case e.revision == 0:
		return a.err == nil
	case a.err != nil:
		e.reread = true
		return false
	case !e.reread:
		e.revision = a.revision
		return true
	}
	e.revision, e.reread = a.revision, false
	found, err := decodeRecord(a.value)
	if err != nil || found.Boot != e.by.boot {
		e.revision = 0
		return false
	}
	return len(found.Members) == 0
}
