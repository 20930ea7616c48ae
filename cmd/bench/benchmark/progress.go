package benchmark

import (
	"fmt"
	"io"
	"time"
)

// job is one scenario at one size.
type job struct {
	scenario *scenario
	entities int
}

// effort is in proportion to how long a job takes. A round of a small world has more frames.
func (j job) effort() float64 {
	return j.scenario.effort * (0.3 + 0.7*float64(j.entities)/defaultSize)
}

// progress says how long is left, from the pace so far.
type progress struct {
	to   io.Writer
	jobs []job
}

// before is called as each job starts. It says nothing until there is a pace to go by.
func (p progress) before(next int, elapsed time.Duration) {
	const leastElapsed = 2 * time.Second
	if next == 0 || elapsed < leastElapsed {
		return
	}
	var done, left float64
	for n, j := range p.jobs {
		if n < next {
			done += j.effort()
		} else {
			left += j.effort()
		}
	}
	remaining := time.Duration(float64(elapsed) * left / done).Round(time.Second)
	fmt.Fprintf(p.to, "bench: %d of %d done, about %v left\n", next, len(p.jobs), remaining)
}
