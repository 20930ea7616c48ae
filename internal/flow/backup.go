package flow

import "time"

const (
	// grownQueue is by how much a queue must have grown to show that the link is too narrow.
	grownQueue = 40 * time.Millisecond
	// recentStretches is how many of a backup's stretches its rate is taken from.
	recentStretches = 12
)

// stretch is what passed between two answers.
type stretch struct {
	bytes int
	// busy is for how long the link had those bytes to carry.
	busy time.Duration
	// growth is by how much the second answer was later than the first.
	growth time.Duration
}

// backup is a run of late answers. On a link that is too narrow each is later than the
// last. After a stall the first is late, and the rest come at once. So a backup is judged
// without the one stretch in which the lateness grew the most.
type backup struct {
	recent []stretch
	// growth is the sum over the stretches since the last verdict, and greatest its largest term.
	growth, greatest time.Duration
	// latest is the greatest lateness, and narrow says that there has been a verdict.
	latest time.Duration
	narrow bool
}

func (b *backup) add(s stretch, late time.Duration) {
	if len(b.recent) == recentStretches {
		b.recent = append(b.recent[:0], b.recent[1:]...)
	}
	b.recent = append(b.recent, s)
	b.growth, b.greatest, b.latest = b.growth+s.growth, max(b.greatest, s.growth), max(b.latest, late)
	if b.growth < 0 {
		b.growth, b.greatest = 0, 0 // a queue that has drained hides none that grows afterwards
	}
}

func (b *backup) reset() { *b = backup{recent: b.recent[:0]} }

// verdict returns the bytes a second that the link has carried, if its queue has grown
// since the last verdict by more than jitter explains.
func (b *backup) verdict(jitter time.Duration) (capacity float64, narrow bool) {
	if b.growth-b.greatest < grownQueue+2*jitter {
		return 0, false
	}
	var sum, worst stretch
	for _, s := range b.recent {
		sum.bytes, sum.busy = sum.bytes+s.bytes, sum.busy+s.busy
		if s.growth > worst.growth {
			worst = s
		}
	}
	if sum.busy <= worst.busy {
		return 0, false
	}
	b.growth, b.greatest, b.narrow = 0, 0, true
	return float64(sum.bytes-worst.bytes) / (sum.busy - worst.busy).Seconds(), true
}
