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
	// err is errConflict, or else says nothing of whether a write took effect.
	err error
}

var errConflict = errors.New("the record has another revision")

type machine interface {
	next() request
	// hear takes the answer to the last request, and says whether that is all.
	hear(answer) (done bool)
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
	// doubt says that a swap went unanswered.
	doubt  bool
	reread bool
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

func (d *departure) hear(a answer) bool {
	switch {
	case d.reread && a.err != nil:
	case d.reread && d.doubt:
		d.reread = false
		return a.revision != d.revision
	case d.reread:
		d.revision, d.holding, d.reread = a.revision, false, false
	case a.err != nil:
		d.reread = true
		d.doubt = d.doubt || d.holding && !errors.Is(a.err, errConflict)
	case d.holding:
		return true
	default:
		d.revision, d.holding = a.revision, true
	}
	return false
}

// arrival claims an offer for one run of a worker. So an offer is taken once,
// however often it is announced and however many processes think that the
// region is theirs. A worker must not run two at a time for the same offer.
type arrival struct {
	id, epoch uint64
	by        sender
	// offer is what is being claimed. At the end it is nil unless it was won.
	offer    *record
	revision uint64
	write    bool
	// err says why the record made no sense.
	err error
}

func (r *arrival) next() request {
	if r.write {
		return request{r.id, held(r.by, r.epoch), r.revision}
	}
	return request{id: r.id}
}

func (r *arrival) hear(a answer) bool {
	wrote := r.write
	if r.write = false; a.err != nil {
		return false
	}
	if r.revision = a.revision; wrote {
		return true
	}
	var found *record
	if a.revision != 0 {
		found, r.err = decodeRecord(a.value)
	}
	switch {
	case found == nil || r.err != nil || found.Owner != r.by.region || found.Epoch != r.epoch:
		r.offer = nil
	case found.Boot == 0:
		r.offer, r.write = found, true
		return false
	case found.Boot != r.by.boot:
		r.offer = nil
	}
	return true
}
