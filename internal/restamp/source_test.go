package restamp

import (
	"math"
	"math/rand/v2"
	"testing"
)

// Such stamps are a world's time, which is put back on the clock after a second astray, three times.
func TestStampsThatDriftAndJumpGiveWayToArrivals(t *testing.T) {
	for _, speed := range []float64{0.5, 0.8, 1.25, 2.4} {
		var s Source
		s.Reset(0.05)
		stamp, jumps := 0.0, 0.0
		for now := 0.0; now < 10; {
			gap := 0.05
			if jumps < 3 {
				gap /= speed
			}
			now, stamp = now+gap, stamp+0.05
			if jumps < 3 && now > 1.2*(jumps+1) {
				stamp, jumps = now, jumps+1
			}
			due, believed := s.Due(stamp, 100+now, true)
			if lead := due - 100 - now; now > 0.6 && (!believed || lead < 0.02 || lead > 0.07+driftBy) {
				t.Fatalf("at %v times the clock, after %.2f s: believed is %v, with a lead of %.3f", speed, now, believed, lead)
			}
		}
		if s.byArrival {
			t.Errorf("at %v times the clock: the stamps are not trusted again", speed)
		}
	}
}

func TestJitterAndStallsAreNoDrift(t *testing.T) {
	for _, jitter := range []float64{0.002, 0.01, 0.04} {
		var s Source
		s.Reset(0.05)
		random, arrival := rand.New(rand.NewPCG(1, 2)), 0.0
		for n := range 20_000 {
			stamp := float64(n) / 20
			arrival = math.Max(arrival, stamp+jitter*random.ExpFloat64())
			if n%200 == 199 {
				arrival += 2 * random.Float64()
			}
			s.Due(stamp, arrival, true)
			if s.byArrival {
				t.Fatalf("with a jitter of %v, stamp %d was not trusted", jitter, n)
			}
		}
	}
}
