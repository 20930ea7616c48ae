package send

import (
	"slices"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// switchSeconds is the least time between a reader's changes of rate, each of
// which takes all that it sees out of step.
const switchSeconds = 0.5

// loanSweep is how many sends apart a reader's loans and keys are looked through.
const loanSweep = 32

// Reader is one client's share of the sender: what it sees, what it must not
// lose, and what it has been sent.
type Reader struct {
	sender *Sender
	Slots  SlotTable
	Queue  ReliableQueue
	// Distance ranks entities, for a snapshot that has no room for every keyframe.
	Distance func(Index) float64
	// MaySee says whether the client may see a living entity, however far away that is.
	MaySee func(Index) bool
	// Allows says whether the client may have a living entity's private component.
	Allows func(kind int, i Index) bool
	// Sealed says that its client has gone to another sender. It keeps the private components that it has, and is told
	// no more of any. An entity that leaves its sight gets no despawn, since [Reader.Ends] could not list that.
	Sealed bool
	// Numbered says that events are sent with any numbers that they have.
	Numbered bool
	// Latecomer says that it is not to get the events that wait for this send. The send clears it.
	Latecomer  bool
	components componentFeed
	transfer   transfer
	lateEnds   lastEnds

	// group is the reader's rate. Until switchedAt it was formerGroup, which is
	// kept for as long as a rewind reaches.
	group, formerGroup *RateGroup
	switchedAt         timeline.Present

	// sent is its last snapshot, and behind says that it has been passed over since.
	sent   timeline.Present
	behind bool
	ends   sharedEnds
	// away says that it has no connection.
	away      bool
	overheard overheard

	// These are kept for as long as a rewind reaches. gaps are the ticks that the
	// client went without, and departed is what it no longer sees.
	gaps      []timeline.Span
	departed  stays
	keyframes receipts
	Loans     Loans
}

// NewReader returns a reader at the full rate that sees nothing yet.
func (s *Sender) NewReader() *Reader {
	r := &Reader{sender: s, group: s.FullRate(), switchedAt: timeline.NoSnapshot, sent: timeline.NoSnapshot, behind: true, ends: sharedEnds{unsent: timeline.Never}, Loans: Loans{entities: &s.Entities}}
	r.Queue.forgotten, r.Distance = timeline.NoSnapshot, func(Index) float64 { return 0 }
	return r
}

// Close gives back all that the reader holds. It then sees nothing.
func (r *Reader) Close() {
	for n, i := range r.Slots.entities {
		if i != None {
			r.Slots.groups[n].Unwatch(i)
		}
	}
	*r = Reader{sender: r.sender, group: r.group, switchedAt: r.switchedAt, sent: r.sent, Loans: Loans{entities: &r.sender.Entities}}
}

// Divisor returns by how much the reader's rate is below the full one.
func (r *Reader) Divisor() int { return int(r.group.divisor) }

// Interval returns the ticks between two of the reader's snapshots.
func (r *Reader) Interval() timeline.Ticks { return r.group.interval() }

// Due reports whether the send that is under way has a snapshot for the reader.
func (r *Reader) Due() bool { return r.group.Due() }

// Sent returns the reader's last snapshot.
func (r *Reader) Sent() timeline.Present { return r.sent }

// ChooseRate moves the reader to the full rate divided by a whole number, once a
// send of that rate is due. It reports whether the rate changed.
func (r *Reader) ChooseRate(divisor int) bool {
	c := &r.sender.clock
	changes := divisor != r.Divisor() && c.send%timeline.Send(divisor) == 0 && c.present() >= r.switchedAt.Plus(c.Seconds(switchSeconds))
	if changes {
		next := r.sender.group(timeline.Send(divisor), 0, 0)
		for n, i := range r.Slots.entities {
			if i != None {
				// The new rate's points must not come between those that the client has drawn.
				r.withholdEarlier(int32(n))
				r.drift(int32(n))
				r.Slots.regroup(int32(n), next, 1)
			}
		}
		for n := range r.Queue.due {
			if last := r.Queue.due[n].last; last != nil {
				r.withhold(last.entity, &last.bounds)
			}
		}
		r.group, r.formerGroup, r.switchedAt = next, r.group, c.present()
		r.behind = true
	}
	r.group.usedAt = c.present()
	r.lateEnds.forget(c.present().Tick().Plus(-keyframeDepth * r.Interval()))
	r.forgetBefore(c.present().Plus(-r.sender.history))
	return changes
}

// Slow divides the reader's rate for the entity in a slot. It comes between [Reader.Settle]
// and [Reader.Pack].
func (r *Reader) Slow(n int32, divisor int) {
	if divisor == r.Slots.Divisor(n) {
		return
	}
	// Entities take turns, by the run, so that every snapshot is about as large.
	r.drift(n)
	r.regroup(n, divisor, r.group.divisor*timeline.Send(r.Slots.entities[n]/runLength))
}

// regroup gives a slot that is not in step a rate that is due at a send.
func (r *Reader) regroup(n int32, divisor int, due timeline.Send) {
	g := r.sender.group(r.group.divisor*timeline.Send(divisor), due, timeline.Ticks(divisor-1)*r.Interval())
	r.Slots.regroup(n, g, divisor)
}

// Active reports whether an entity is likely to have an update at each send.
func (s *Sender) Active(i Index) bool {
	return s.Log.Moving(i) || s.Values.changedSince(i, s.clock.send-2) || s.Components.changedLately(i)
}

// withholdEarlier leaves out of a slot's keyframes all that came before the newest point.
func (r *Reader) withholdEarlier(n int32) {
	if slot := &r.Slots.slots[n]; slot.state != unsent {
		r.withhold(r.Slots.entities[n], &slot.bounds)
	}
}

func (r *Reader) withhold(i Index, b *bounds) {
	var newest Entry
	if r.group.newestPoint(i, &newest) {
		b.hideBefore(&newest)
		b.secret = max(b.secret, r.sent.Tick())
	}
}

// forgetBefore drops what no rewind can reach.
func (r *Reader) forgetBefore(oldest timeline.Present) {
	if r.switchedAt < oldest || r.sender.history == 0 {
		r.formerGroup = nil
	}
	r.departed.forget(oldest.Tick())
	if r.sender.clock.send%loanSweep == 0 {
		r.Loans.forget(oldest.Tick())
		r.forgetSharedEnds()
		r.forgetSecrets()
		r.components.ends.forget(oldest.Tick().Plus(-r.sender.clock.Seconds(endSeconds)))
		r.components.receipts.forget(oldest.Tick())
	}
	r.keyframes.forget(oldest.Tick().Plus(-r.sender.clock.Seconds(containerSeconds)))
	r.gaps = slices.Delete(r.gaps, 0, leading(r.gaps, func(gap timeline.Span) bool { return gap.Until < oldest.Tick() }))
}

// Suspend is for a client that has lost its connection. It needs no [Reader.Skip] from here on.
func (r *Reader) Suspend() {
	for n := range r.Slots.slots {
		r.Slots.outdate(int32(n), r.sent)
	}
	r.components.suspend(r.sender.Components.logs)
	r.behind, r.away, r.Slots.courses = true, true, nil
}

// Resume repeats what an old connection may have lost after a snapshot.
func (r *Reader) Resume(read timeline.Present) {
	r.Queue.repeatAfter(read)
	r.queueOverheard()
	r.resumeComponents(read)
	r.Slots.resume(read)
	r.resumeSecrets()
	r.transfer = transfer{}
	r.departed.loseAfter(read)
	r.sent, r.behind, r.away = read, true, false
}

// Introduced returns the ids of the entities that the client has been sent, and still sees, in rising order.
func (r *Reader) Introduced() (ids []uint64) {
	for n, i := range r.Slots.entities {
		if i != None && r.Slots.slots[n].labelIn != notYet {
			ids = append(ids, r.sender.Entities.ID(i))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Tell queues a message that the client must not lose.
func (r *Reader) Tell(m *wire.Message) { r.Queue.add(r.noticeAbout(None, m)) }

// TellAbout is [Reader.Tell] for a message that needs the entity to be there. If
// the entity is in a slot, any keyframe that is due for it goes first.
func (r *Reader) TellAbout(i Index, m *wire.Message) { r.Queue.add(r.noticeAbout(i, m)) }

// noticeAbout puts an event on its entity's timeline, which may lag.
func (r *Reader) noticeAbout(i Index, m *wire.Message) notice {
	n := notice{message: m, tick: timeline.Tick(m.Tick), knows: r.Slots.lastTenancy}
	if slot, ok := r.Slots.slotOf[i]; ok {
		n.slot, n.tenancy = slot, r.Slots.slots[slot].tenancy
		n.tick = n.tick.Plus(r.Slots.slots[slot].lag)
	}
	return n
}
