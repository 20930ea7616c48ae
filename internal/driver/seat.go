// Package driver lets what drives a system reach more of it than the system exports.
//
// A system embeds a [Seat], a [Port] or a [Hatch] under an unexported name. None has an
// exported field or method, so the system gains none.
package driver

// Seat marks a system that may be in a schedule only once, since its second update
// in a step would undo what its first had listed.
type Seat struct{ noticeReset func() }

// NewSeat returns a seat whose system is told as soon as its world has been reset.
// The zero Seat tells nobody. A world that arche resets tells nobody either, so the
// system must also find out by itself.
func NewSeat(noticeReset func()) Seat { return Seat{noticeReset} }

type seated interface{ seat() *Seat }

func (s *Seat) seat() *Seat { return s }

// HasSeat reports whether a system's type embeds a seat. The system may be a nil pointer.
func HasSeat(system any) bool {
	_, ok := system.(seated)
	return ok
}

// SeatOf returns the seat that a system embeds, or nil.
func SeatOf(system any) *Seat {
	if s, ok := system.(seated); ok {
		return s.seat()
	}
	return nil
}

// NoticeReset has a system with a seat look whether its world has been reset.
func NoticeReset(system any) {
	if s := SeatOf(system); s != nil && s.noticeReset != nil {
		s.noticeReset()
	}
}
