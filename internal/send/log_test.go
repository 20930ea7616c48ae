package send

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/interp"
)

// kept returns all the points that the log has of an entity, oldest first.
func (r *rig) kept(i Index) (points []Entry) {
	var e Entry
	for more := r.Log.Newest(i, &e); more; more = r.Log.back(&e) {
		points = append(points, e)
	}
	slices.Reverse(points)
	return points
}

func TestTheLogGivesBackEveryPointWithinItsReach(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	r := newRig()
	appended := map[Index][]Entry{}
	for id := range uint64(50) {
		r.spawn(id + 1)
	}
	for range 200 {
		r.send(func() {
			for i := Index(1); i <= 50; i++ {
				var e Entry
				var before *Entry
				if r.Log.Newest(i, &e) {
					before = new(e)
				}
				fields := e.fields()
				for range random.IntN(8) {
					fields[3+random.IntN(entryFields-3)] = random.Int64N(1<<random.IntN(30)) - 5
				}
				e.setFields(&fields)
				e.Scale = [3]float32{float32(random.IntN(2)), 0, -0.5 * float32(i%2)}
				e.Parts[0] = random.Int64N(1<<46) - 1<<45
				e.MoveTo(r.tick)
				r.Log.append(i, &e, before)
				appended[i] = append(appended[i], e)
			}
		})
	}
	for i, want := range appended {
		got := r.kept(i)
		if len(got) < 23 || len(got) > 60 || !slices.Equal(got, want[len(want)-len(got):]) {
			t.Fatalf("entity %d has %d points, want the last 23 or a page more, as they were", i, len(got))
		}
	}
}

// Each line is a pose that an owner's message brings or a send, and the points that
// the log then has.
func TestOfferTranscripts(t *testing.T) {
	for name, transcript := range map[string]string{
		"the first unchanged pose is a rest, and the next is nothing": `
			5 at 0 | 0:5
			send   | 0:5
			5 at 1 | 0:5 1:5 rest
			send   | 0:5 1:5 rest
			5 at 2 | 0:5 1:5 rest`,
		"a fast owner is thinned out, and its teleport kept": `
			1 at 0            | 0:1
			send              | 0:1
			2 at 0.25         | 0:1 0.25:2
			3 teleport at 0.5 | 0:1 0.5:3 teleport
			4 at 0.75         | 0:1 0.75:4 teleport
			5 at 1            | 0:1 0.75:4 teleport 1:5`,
		"a late pose is dropped, but a late rest is not": `
			1 at 5 | 5:1
			send   | 5:1
			2 at 4 | 5:1
			1 at 4 | 5:1 5.004:1 rest`,
		"a send takes eight points, the newest among them": `
			0 at 0 | 0:0
			send   | 0:0
			1 at 1 | 0:0 1:1
			2 at 2 | 0:0 1:1 2:2
			3 at 3 | 0:0 1:1 2:2 3:3
			4 at 4 | 0:0 1:1 2:2 3:3 4:4
			5 at 5 | 0:0 1:1 2:2 3:3 4:4 5:5
			6 at 6 | 0:0 1:1 2:2 3:3 4:4 5:5 6:6
			7 at 7 | 0:0 1:1 2:2 3:3 4:4 5:5 6:6 7:7
			8 at 8 | 0:0 1:1 2:2 3:3 4:4 5:5 6:6 7:7 8:8
			9 at 9 | 0:0 1:1 2:2 3:3 4:4 5:5 6:6 7:7 9:9`,
		"a slow owner's move starts one of its own intervals before": `
			1 at 0              | 0:1
			stop at 1           | 0:1 1:1 rest
			send                | 0:1 1:1 rest
			wake for 10 every 4 | 0:1 1:1 rest 6:1`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig()
			i := r.spawn(1)
			eachLine(transcript, func(cells []string) {
				var x, tick float64
				switch command := cells[0]; {
				case scans(command, "%g at %g", &x, &tick):
					r.Log.Offer(i, r.point(interp.Waypoint{Tick: tick, Position: mgl64.Vec3{x}}), false)
				case scans(command, "%g teleport at %g", &x, &tick):
					r.Log.Offer(i, r.point(interp.Waypoint{Tick: tick, Position: mgl64.Vec3{x}, Marks: interp.Teleport}), false)
				case scans(command, "stop at %g", &tick):
					r.Log.Stop(i, timeline.Tick(tick))
				case scans(command, "wake for %g every %g", &tick, &x):
					r.Log.Wake(i, timeline.Tick(tick), timeline.Ticks(x))
				default:
					r.send(func() {})
				}
				var words []string
				for _, p := range r.kept(i) {
					words = append(words, fmt.Sprintf("%.4g:%g%s", p.Tick(), r.precision.Position(&p.Point)[0], describeMarks(p.Marks)))
				}
				expect(t, cells[0], strings.Join(words, " "), cells[1])
			})
		})
	}
}

func TestASlowOwnersPointsOutlastTheOthers(t *testing.T) {
	r := newRig()
	slow := r.spawn(1)
	for id := range uint64(2000) {
		r.spawn(id + 2)
	}
	for range 100 {
		r.send(func() {
			for i := Index(2); i < 2002; i++ {
				r.offerByEitherPath(i, float64(r.tick), true)
			}
			if int(r.tick)%20 == 0 {
				r.Log.Offer(slow, r.point(interp.Waypoint{Tick: float64(r.tick) + 22, Position: mgl64.Vec3{float64(r.tick)}}), false)
			}
		})
	}
	// A rewind reaches tick 79, and the smooth curve there starts from the point at 62 and two more.
	if oldest, crowd := r.kept(slow)[0].Tick(), len(r.kept(2)); oldest > 22 || crowd > 25 {
		t.Errorf("the slow owner's oldest point is at %v, and the crowd has %d each; want 22 and about 24", oldest, crowd)
	}
}

func TestPagesGoBackOnceEverythingRests(t *testing.T) {
	r := newRig()
	for id := range uint64(2000) {
		r.spawn(id + 1)
	}
	var most int
	for range 120 {
		r.send(func() {
			for i := Index(1); i <= 2000; i++ {
				r.offerByEitherPath(i, min(float64(r.tick), 40), true)
			}
		})
		most = max(most, len(r.pages.list))
	}
	if now := len(r.pages.list) + len(r.pages.spare); most < 20 || now > 1 {
		t.Errorf("it had %d pages at most and has %d now, want many and then one", most, now)
	}
	if points := r.kept(1); !points[len(points)-1].Has(interp.Rest) {
		t.Error("a resting entity has lost its point")
	}
}

func TestAnIndexIsFreedOnceNoRewindReachesIt(t *testing.T) {
	r := newRig()
	i := r.spawn(7)
	r.send(func() { r.put(i, 1) })
	r.remove(i)
	sends := 0
	for ; len(r.freed) == 0 && sends < 100; sends++ {
		r.send(func() {})
	}
	if sends <= 20 || sends > 25 || r.spawn(8) != i || r.Log.Has(i) {
		t.Errorf("it was freed after %d sends, want a little over 20, and then to start a new entity afresh", sends)
	}
}
