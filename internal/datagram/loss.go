package datagram

const (
	maxRepeats = 2
	// A share is in millionths. One more copy is wanted from someLoss, and two from muchLoss.
	whole, someLoss, muchLoss = 1_000_000, 3000, 25_000
	// lossMemory is about how many datagrams the loss is the mean of.
	lossMemory = 512
	// A datagram is lost once one has come that is overtaking later. Of a run of losses, longestRun count.
	overtaking, longestRun = 3, 3
	// remembered is how far behind the newest a datagram can be told from a repeat, and farAhead how far ahead it can be.
	remembered, farAhead = 30, 2048
)

// lossMeter follows the counters of the datagrams that arrive.
type lossMeter struct {
	// next is one past the newest counter. Bit n of missing is for the counter next-1-n.
	next, missing int
	// judged counts datagrams, up to lossMemory, and share is how many of them were lost.
	judged, share int
}

// isNew reports whether a datagram is neither a repeat, nor far from the others.
func (l *lossMeter) isNew(counter int) bool {
	ahead := distance(counter, l.next, counters)
	if ahead >= 0 {
		return ahead < farAhead
	}
	return -ahead <= remembered && l.missing>>(-ahead-1)&1 != 0
}

// arrive takes a datagram that is new.
func (l *lossMeter) arrive(counter int) {
	ahead := distance(counter, l.next, counters)
	if ahead < 0 {
		l.missing &^= 1 << (-ahead - 1)
		if -ahead > overtaking {
			l.share = max(l.share-whole/l.judged, 0) // it was only late
		}
		return
	}
	for n := range min(ahead, remembered) {
		l.shift(1, n < longestRun)
	}
	l.shift(0, true)
	l.next = (counter + 1) % counters
}

// shift makes room for one more counter, and may judge the one that it overtakes.
func (l *lossMeter) shift(missing int, judges bool) {
	l.missing = (l.missing<<1 | missing) & (1<<remembered - 1)
	if !judges {
		return
	}
	l.judged = min(l.judged+1, lossMemory)
	lost := l.missing >> overtaking & 1
	l.share = (l.share*(l.judged-1) + lost*whole) / l.judged
}

// repeats returns how many more copies of each piece the loss calls for.
func (l *lossMeter) repeats() int {
	switch {
	case l.share >= muchLoss:
		return 2
	case l.share >= someLoss:
		return 1
	}
	return 0
}
