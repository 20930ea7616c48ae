package session

// drain is an admission's way to empty. It is under the admission's lock.
type drain struct {
	begun bool
	// unreported says that a player has left, and that the game may not know yet.
	unreported bool
	finished   bool
	empty      chan struct{} // closed when it has finished
}

func (d *drain) finish() {
	if !d.finished {
		d.finished = true
		close(d.empty)
	}
}

// Drain refuses new sessions from now on, and still lets the others resume. The
// channel is closed once the last has ended and [Admission.Reported] has been
// called, or at [Admission.Close]. It may be called twice.
func (a *Admission[C]) Drain() (empty <-chan struct{}) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.drain.begun = true
	a.finishDrainIfEmpty()
	return a.drain.empty
}

// Draining reports whether [Admission.Drain] has been called.
func (a *Admission[C]) Draining() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.drain.begun
}

// Reported notes that the game has been told of every [Admission.Leave] so far.
func (a *Admission[C]) Reported() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.drain.unreported = false
	a.finishDrainIfEmpty()
}

func (a *Admission[C]) finishDrainIfEmpty() {
	if a.drain.begun && a.sessions == 0 && !a.drain.unreported {
		a.drain.finish()
	}
}
