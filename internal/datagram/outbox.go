package datagram

import (
	"encoding/binary"
	"slices"
)

const (
	// The next copy of a piece goes along with a fresh one, if that is leastSpacing later. Otherwise it
	// goes alone after a spacing: usually longer than a send interval, but on a very lossy link shorter.
	leastSpacing, usualSpacing, closeSpacing = 5, 60, 30
	// The last piece is sent again once its acknowledgement is resendAfter late, and datagrams are doubted at doubtAfter.
	resendAfter, doubtAfter = ackDelay + 50, 300
)

// path is how a piece is about to go.
type path uint8

const (
	nowhere path = iota
	byDatagram
	byStream
)

// piece is a part of the records that has not been acknowledged.
type piece struct {
	data                []byte
	firstSent, lastSent Millis
	// copies counts its datagrams since it was cut, or found missing.
	copies int
	goes   path
	// held says that the other end has it, and streamed that it is on the stream. Either needs no more copies.
	held, streamed bool
	// late says that its acknowledgement is no measure of the round trip.
	late bool
}

func (p *piece) settled() bool { return p.held || p.streamed }

// outbox cuts records into pieces, and keeps each until it is acknowledged.
type outbox struct {
	// unsent has the records that are not yet pieces.
	unsent []byte
	// first is the number of pieces[0], and overtaken that of the last which the other end is known to hold.
	first, overtaken int
	pieces           []piece
	spare            spares
	// progressAt is when an acknowledgement last told anything new.
	progressAt, roundTrip Millis
}

func (o *outbox) write(r Record) {
	o.unsent = binary.AppendUvarint(o.unsent, uint64(len(r.Data))<<typeBits|uint64(r.Type))
	o.unsent = append(o.unsent, r.Data...)
}

// cut makes pieces until there are most, and returns the new ones.
func (o *outbox) cut(now Millis, most int) []piece {
	old, at := len(o.pieces), 0
	for at < len(o.unsent) && len(o.pieces) < most {
		end := min(at+maxPiece, len(o.unsent))
		o.pieces = append(o.pieces, piece{data: o.spare.copy(o.unsent[at:end]), firstSent: now})
		at = end
	}
	if at > 0 {
		o.unsent = dropFront(o.unsent, at)
	}
	return o.pieces[old:]
}

// acknowledge takes a header whose ack is so far past first, and the bits of what is held beyond that.
// It returns the round trip that this shows, or Never.
func (o *outbox) acknowledge(now Millis, ahead, hold int, held []byte) (sample Millis) {
	sample = Never
	if ahead > 0 {
		read := o.pieces[:ahead]
		if hold < maxHold && !slices.ContainsFunc(read, func(p piece) bool { return p.late || p.settled() }) {
			sample = max(now-read[ahead-1].firstSent-Millis(hold*holdStep), 0)
		}
		for n := range read {
			o.spare.keep(read[n].data)
		}
		o.pieces = slices.Delete(o.pieces, 0, ahead)
		o.first += ahead
		o.progressAt = now
	}
	// The first is never taken to be held. It is then sent again if the ack that frees the window is lost.
	for n := 1; n < min(8*len(held), len(o.pieces)); n++ {
		if p := &o.pieces[n]; held[n/8]>>(n%8)&1 != 0 && !p.held {
			p.held = true
			if !p.late && !p.streamed {
				sample = now - p.firstSent // word of a gap is not held back
			}
			o.overtaken, o.progressAt = max(o.overtaken, o.first+n), now
		}
	}
	if len(o.pieces) > 0 && o.pieces[0].held {
		o.pieces[0].held, o.pieces[0].late = false, true
	}
	if sample != Never {
		o.roundTrip = (7*o.roundTrip + sample + 4) / 8
	}
	return sample
}

// missingAt returns when a piece that has been sent is taken to be lost.
func (o *outbox) missingAt(n int) Millis {
	answered := o.pieces[n].lastSent + o.roundTrip
	switch {
	case o.first+n < o.overtaken:
		return answered + o.roundTrip/8 + leastSpacing
	case n < len(o.pieces)-1:
		return Never // the answer to the last will tell
	}
	return max(answered, o.progressAt) + resendAfter
}

// copyAt returns when the next copy of a piece goes, if no fresh piece takes it along sooner.
func (p *piece) copyAt(repeats int) Millis {
	switch {
	case p.copies > repeats:
		return Never
	case repeats == maxRepeats:
		return p.lastSent + closeSpacing
	}
	return p.lastSent + usualSpacing
}

// stuckAt returns when datagrams are to be doubted, unless an acknowledgement comes.
func (o *outbox) stuckAt() Millis {
	for n := range o.pieces {
		if p := &o.pieces[n]; !p.settled() {
			return max(p.firstSent+o.roundTrip, o.progressAt) + doubtAfter
		}
	}
	return Never
}

// due returns when a piece is next to be sent, or given up on.
func (o *outbox) due(repeats int) Millis {
	due := o.stuckAt()
	for n := range o.pieces {
		if p := &o.pieces[n]; !p.settled() {
			due = min(due, o.missingAt(n), p.copyAt(repeats))
		}
	}
	return due
}

// choose says how each piece goes, given the bytes that the congestion window has room for. What is
// missing comes first, then what is fresh, and copies get what is left.
func (o *outbox) choose(now Millis, fresh, repeats, room int) {
	needs := func(p *piece) {
		// QUIC sends a packet while there is any room at all.
		p.goes = byStream
		if room > 0 {
			p.goes = byDatagram
			room -= len(p.data) + headerSize + packetCost
		}
	}
	old := len(o.pieces) - fresh
	for n := range old {
		if p := &o.pieces[n]; !p.settled() && now >= o.missingAt(n) {
			p.copies, p.late = 0, true
			needs(p)
		}
	}
	for n := old; n < len(o.pieces); n++ {
		needs(&o.pieces[n])
	}
	for n := old - 1; n >= 0; n-- {
		p := &o.pieces[n]
		along := fresh > 0 && p.copies <= repeats && now >= p.lastSent+leastSpacing
		if p.settled() || p.goes != nowhere || !along && now < p.copyAt(repeats) {
			continue
		}
		room -= len(p.data) + lengthSize
		if room >= 0 {
			p.goes = byDatagram
		} else {
			p.copies = maxRepeats + 1
		}
	}
}

// chooseStream has all go on the stream that the other end may lack.
func (o *outbox) chooseStream() {
	for n := range o.pieces {
		if p := &o.pieces[n]; !p.settled() {
			p.goes = byStream
		}
	}
}

// run returns how many pieces from one on go the same way, and fit in one datagram.
func (o *outbox) run(from int) int {
	count, size := 1, headerSize+len(o.pieces[from].data)
	for ; count < maxCount && from+count < len(o.pieces); count++ {
		p := &o.pieces[from+count]
		size += lengthSize + len(p.data)
		if p.goes != o.pieces[from].goes || size > MaxSize {
			break
		}
	}
	return count
}
