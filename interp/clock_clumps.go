package interp

// Times are in seconds.
const (
	// clumpGap is how long an update must have been held back to begin a clump.
	clumpGap = 0.1
	// clumpWeight is the most proof that one silence gives, so that a few long
	// stalls are not enough.
	clumpWeight = 0.5
	// Updates count as clumped from clumpProof, until the proof is used up.
	clumpProof, maxClumpProof = 1.8, 2.8
)

// clumps notices a link that always holds updates back and delivers them together.
// Each clump alone looks like a stall, which raises no delay.
type clumps struct {
	// proof grows by the silences before clumps, and shrinks by all other time.
	proof  float64
	steady bool
	// held is a ring of how long the last clumps were held back.
	held [16]float64
	next int
}

// add takes in how long an arrival was held back, and the time since the last one.
func (c *clumps) add(held, gap float64) {
	if held <= clumpGap {
		c.proof -= gap
		if c.proof <= 0 {
			*c = clumps{}
		}
		return
	}
	c.held[c.next] = held
	c.next = (c.next + 1) % len(c.held)
	c.proof = min(c.proof+min(gap, clumpWeight), maxClumpProof)
	c.steady = c.steady || c.proof > clumpProof
}

// blur is how far clumps can shift even the quickest arrivals. The last update of
// each has waited for up to an interval, and that wait creeps as evenly as a pace.
func (c *clumps) blur(interval float64) float64 {
	if !c.steady {
		return 0
	}
	return interval
}

// lateness is what the delay must cover. It is the second longest hold, so that a
// stall among the clumps does not count.
func (c *clumps) lateness() float64 {
	if !c.steady {
		return 0
	}
	var longest, second float64
	for _, held := range c.held {
		longest, second = max(longest, held), max(second, min(longest, held))
	}
	return second
}
