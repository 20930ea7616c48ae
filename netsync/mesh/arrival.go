package mesh

import "slices"

// An arrival is a group that has been taken over, and whose record still has its state, so that a successor
// would start from that. Once the group has been simulated, or saved if the worker saves, the record is emptied.
// Until then none of the group may leave without the rest, as a successor would bring it back too.
type arrival struct {
	// id and epoch are those of the record.
	id, epoch, revision uint64
	members             []*source
	// saves is how many had been taken when it came.
	saves int
	// emptied is nil until the emptying starts, and then gets the record's new revision.
	emptied chan uint64
}

// settleArrivals has the records emptied of the groups that came before a save was taken.
func (w *Worker) settleArrivals(save int) {
	for _, a := range w.arrivals {
		if a.saves < save {
			w.empty(a)
		}
	}
}

func (w *Worker) empty(a *arrival) {
	if a.emptied == nil {
		a.emptied = make(chan uint64, 1)
		w.handovers.startEmptying(&emptying{id: a.id, epoch: a.epoch, by: w.self, revision: a.revision}, a.emptied)
	}
}

// endArrivals lets go of the groups whose records have been emptied.
func (w *Worker) endArrivals() {
	w.arrivals = slices.DeleteFunc(w.arrivals, func(a *arrival) bool {
		select {
		case a.revision = <-a.emptied:
			w.endArrival(a)
			return true
		default:
			return false
		}
	})
}

// endArrival gives the record to the entity that it is named after, or has it removed if that has gone.
func (w *Worker) endArrival(a *arrival) {
	for _, s := range a.members {
		s.arrival = nil
	}
	if root := w.byID[a.id]; root != nil && slices.Contains(a.members, root) {
		root.revision = a.revision
	} else {
		w.handovers.discard(a.id, a.revision)
	}
}

// clearToLeave says whether a group may be offered now. The offer replaces only the record of its first source, so
// any other record that still has a member would let a successor bring that back. clearToLeave starts to empty those.
func (w *Worker) clearToLeave(group []*source) bool {
	free := true
	for _, s := range group {
		if a := s.arrival; a != nil && a != group[0].arrival {
			w.empty(a)
			free = false
		}
	}
	if a := group[0].arrival; a != nil && (a.emptied != nil || a.id != group[0].ID || w.leavesBehind(a, group)) {
		w.empty(a)
		free = false
	}
	return free
}

// leavesBehind says whether some of an arrival are still simulated here, and are not in a group.
func (w *Worker) leavesBehind(a *arrival, group []*source) bool {
	staying := 0
	for _, s := range a.members {
		if w.simulates(s) {
			staying++
		}
	}
	for _, s := range group {
		if s.arrival == a {
			staying--
		}
	}
	return staying > 0
}
