package receive

// playout lets the frames reach the last events of a sender that has gone. The clock
// would not: it stops a little past the newest snapshot.
type playout struct {
	// lastEvent is the highest tick of any event, and drawn that of the last frame.
	lastEvent, drawn float64
	// least is the tick below which no frame is drawn.
	least float64
}

func newPlayout() playout { return playout{never, never, never} }

// PlayOut says that the sender has gone, so that the next frame is drawn far enough
// on to list every event. That frame lists what is scheduled for the tick returned
// after them.
func (r *Receiver) PlayOut() (tick float64) {
	p := &r.playout
	if p.lastEvent > p.drawn {
		p.least = p.lastEvent
	}
	return max(p.least, p.drawn)
}
