package interp

// Times are in seconds.
const (
	// longStall is the lateness past which a backlog is more than one retransmission.
	longStall = 0.3
	// maxBacklog bounds the backlog that is remembered, and stallMemory is the time
	// constant with which it is forgotten.
	maxBacklog, stallMemory = 2.0, 60.0
	// roughJitter is the least jitter of a link that is prone to stalls. Behind a
	// quieter one, a backlog is likelier a sender that caught up, or a frozen page.
	roughJitter = 0.003
	// A second of backlog earns patiencePerBacklog. Less than leastPatience counts as none.
	patiencePerBacklog, leastPatience, maxPatience = 8.0, 1.0, 5.0
)

// stalls remembers whether silences have turned out to be the link's doing.
//
// A silence looks the same whether the link has stalled or the sender has paused.
// After a pause, whatever the playhead overran is time that it must stand still.
// After a stall, whatever it waited is a jump. So it waits early, unless this link
// has lately stalled for long, as a mobile one does.
type stalls struct {
	// backlog is how much the link has lately delivered more than longStall late.
	backlog float64
	// patience is how much further than usual the playhead runs into a silence.
	patience float64
}

// add takes in an arrival's lateness, that of the one before, and the time between them.
func (s *stalls) add(late, before, elapsed float64) {
	delivered := max(before-max(late, longStall), 0)
	s.backlog = min(s.backlog/(1+elapsed/stallMemory)+delivered, maxBacklog)
}

// judge sets the patience. Call it only between stalls: during one, more patience
// would send a waiting playhead ahead.
func (s *stalls) judge(jitter float64) {
	s.patience = min(patiencePerBacklog*s.backlog, maxPatience)
	if jitter <= roughJitter || s.patience <= leastPatience {
		s.patience = 0
	}
}

func (s *stalls) prone() bool { return s.patience > 0 }
