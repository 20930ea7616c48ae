package mesh

import "errors"

// The two halves of a handover are state machines with no sockets, goroutines or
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
// again after its entity had come and gone.
type departure struct {
	id uint64
	// hold is the sender's own record, and offer the one to swap in.
	hold, offer []byte
	// revision is the last one known, and holding says that it is the sender's.
	revision uint64
	holding  bool
	// swapUnanswered says that a swap may have taken effect without an answer, and
	// reread that the next request reads the record.
	swapUnanswered bool
	reread         bool
}

func (d *departure) next() request {
	switch {
	case d.reread:
		return request{id: d.id}
	case d.holding:
		return request{d.id, d.offer, d.revision}
	}
	return request{d.id, d.hold, d.revision}
}

func (d *departure) handle(a answer) bool {
	switch {
	case d.reread && a.err != nil:
	case d.reread && d.swapUnanswered:
		d.reread = false
		return a.revision != d.revision
	case d.reread:
		d.revision = a.revision
		d.holding = false
		d.reread = false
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

// claim takes an offer for one run of a worker. So an offer is taken once,
// however often it is announced and however many processes think that the
// region is theirs. A worker must not run two claims at once for the same offer.
type claim struct {
	id, epoch uint64
	by        sender
	// offer is what is being claimed. At the end it is nil unless it was won.
	offer     *record
	revision  uint64
	writeNext bool
	// err says why the record made no sense.
	err error
}

func (c *claim) next() request {
	if c.writeNext {
		return request{c.id, heldRecord(c.by, c.epoch), c.revision}
	}
	return request{id: c.id}
}

func (c *claim) handle(a answer) bool {
	wrote := c.writeNext
	c.writeNext = false
	if a.err != nil {
		return false
	}
	c.revision = a.revision
	if wrote {
		return true
	}
	var found *record
	if a.revision != 0 {
		found, c.err = decodeRecord(a.value)
	}
	switch {
	case found == nil || c.err != nil || found.Owner != c.by.region || found.Epoch != c.epoch:
		c.offer = nil
	case found.Boot == 0:
		c.offer = found
		c.writeNext = true
		return false
	case found.Boot != c.by.boot:
		c.offer = nil
	}
	return true
}
