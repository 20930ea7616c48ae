package datagram

import (
	"encoding/binary"
	"errors"
	"slices"
)

// The errors of a record. Either is final, since what follows cannot be read.
var (
	ErrTooLarge  = errors.New("a record is too large")
	ErrMalformed = errors.New("a record's length is malformed")
)

const (
	// typeBits is how many of a record's first number are its type. The rest is its length.
	typeBits = 2
	// maxPrefix is the most bytes that this number has.
	maxPrefix = 5
	// usualBuffer is the most memory that is kept for bytes that have gone.
	usualBuffer = 4 * MaxSize
)

// Record is one packet. The first two types are messages, and the others a ping and a pong.
type Record struct {
	Type uint8
	Data []byte
}

// inbox puts pieces in order, and reads records from them. A piece is acknowledged only as it
// is read, so a reader that stops holds the sender back.
type inbox struct {
	// next is the number of waiting[0]. A piece that has not arrived is nil.
	next    int
	waiting [][]byte
	spare   spares
	// bytes has the pieces that have been read, and the next record starts at start.
	bytes []byte
	start int
}

// hold keeps a copy of a piece that is so far past next, and reports whether it is new.
func (in *inbox) hold(ahead int, piece []byte) bool {
	for len(in.waiting) <= ahead {
		in.waiting = append(in.waiting, nil)
	}
	if ahead < 0 || in.waiting[ahead] != nil {
		return false
	}
	in.waiting[ahead] = in.spare.copy(piece)
	return true
}

// peek returns the next record and its size with its prefix, or 0 if it has not all come.
func (in *inbox) peek(limit int) (r Record, size int, err error) {
	for {
		rest := in.bytes[in.start:]
		first, prefix := binary.Uvarint(rest[:min(len(rest), maxPrefix)])
		length := first >> typeBits
		switch {
		case prefix == 0 && len(rest) >= maxPrefix:
			return r, 0, ErrMalformed
		case length > uint64(limit):
			return r, 0, ErrTooLarge
		case prefix > 0 && prefix+int(length) <= len(rest):
			size = prefix + int(length)
			return Record{uint8(first % (1 << typeBits)), rest[prefix:size]}, size, nil
		case len(in.waiting) == 0 || in.waiting[0] == nil:
			return r, 0, nil
		}
		in.readPiece()
	}
}

func (in *inbox) readPiece() {
	if in.start > 0 {
		in.bytes, in.start = dropFront(in.bytes, in.start), 0
	}
	in.bytes = append(in.bytes, in.waiting[0]...)
	in.spare.keep(in.waiting[0])
	in.waiting = slices.Delete(in.waiting, 0, 1)
	in.next++
}

// appendHeld appends a bit for each piece from next on.
func (in *inbox) appendHeld(b []byte) []byte {
	for n, piece := range in.waiting {
		if n%8 == 0 {
			b = append(b, 0)
		}
		if piece != nil {
			b[len(b)-1] |= 1 << (n % 8)
		}
	}
	return b
}

// dropFront removes the first bytes, and lets go of the memory that a large record took.
func dropFront(b []byte, count int) []byte {
	if cap(b) > usualBuffer && cap(b) > 4*len(b) {
		return slices.Clone(b[count:])
	}
	return slices.Delete(b, 0, count)
}

// spares has the memory of a few pieces that have gone.
type spares [][]byte

func (s *spares) copy(piece []byte) (kept []byte) {
	if last := len(*s) - 1; last >= 0 {
		kept, *s = (*s)[last], (*s)[:last]
	}
	return append(kept, piece...)
}

func (s *spares) keep(piece []byte) {
	const most = 32
	if len(*s) < most {
		*s = append(*s, piece[:0])
	}
}
