package bots

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/cmd/internal/motion"
	"github.com/driftless/driftless/interp"
)

// A Path says where a bot is at any time, in seconds.
type Path func(seconds float64) Place

// Place is a point of a path.
type Place struct {
	// Pose is in the world, and absolute.
	interp.Pose
	// Aboard says that the bot is its ship's passenger.
	Aboard bool
	// Leg changes at each teleport.
	Leg int
}

// Patterns returns the names that [Pattern] knows.
func Patterns() []string {
	return []string{"circle", "stroll", "sprint", "turn", "stop", "teleport", "wander"}
}

// Pattern returns a named way of moving near home. phase, from 0 to 1, sets
// bots of one pattern apart.
func Pattern(name string, home mgl64.Vec3, phase float64) (Path, error) {
	i := slices.Index(Patterns(), name)
	if i < 0 {
		return nil, fmt.Errorf("no pattern is called %q: the patterns are %s", name, strings.Join(Patterns(), ", "))
	}
	shape := [...]Path{circle, stroll, sprint, turn, stop, teleport, wander(phase)}[i]
	return func(t float64) Place {
		p := shape(t + 600*phase)
		p.Position = p.Position.Add(home)
		return p
	}, nil
}

func at(x, y, yaw float64) Place {
	return Place{Pose: interp.Pose{Position: mgl64.Vec3{x, y, 0}, Rotation: interp.ZUp.Yaw(yaw)}}
}

// lap is the place some distance along a running track, which starts at the
// origin along +x and turns left. With no straight it is a circle.
func lap(distance, straight, radius float64) Place {
	half := straight + math.Pi*radius
	halves := math.Floor(distance / half)
	along := distance - halves*half
	bend := max(along-straight, 0) / radius
	sin, cos := math.Sincos(bend)
	x, y := min(along, straight)+radius*sin, radius*(1-cos)
	if math.Mod(halves, 2) != 0 {
		return at(straight-x, 2*radius-y, bend+math.Pi)
	}
	return at(x, y, bend)
}

func circle(t float64) Place { return lap(3*t, 0, 5) }
func stroll(t float64) Place { return lap(t, 12, 2) }
func sprint(t float64) Place { return lap(100*t, 300, 500) }

// turn stands and looks from side to side, between 340° and 20°.
func turn(t float64) Place { return at(0, 0, 20*math.Pi/180*math.Sin(2*t)) }

// stopPeriod is two seconds of walking and one and a half of standing.
const stopPeriod = 3.5

func stop(t float64) Place {
	walks := math.Floor(t / stopPeriod)
	return lap(4*(walks+ease((t-walks*stopPeriod)/2)), 4, 3)
}

// teleport jumps 500 units, there and back, in the middle of each stop.
func teleport(t float64) Place {
	p := stop(t)
	p.Leg = int(math.Floor((t + 0.75) / stopPeriod))
	p.Position[0] += float64(500 * (p.Leg & 1))
	return p
}

// wander walks at 1 to 2 units a second on a looping curve that never stops:
// a small circle whose centre goes round a large one.
func wander(phase float64) Path {
	const large, small = 10.0, 1.5
	slow, fast := math.Copysign(0.13+0.04*phase, math.Sin(1000*phase)), 0.4-0.1*phase
	return func(t float64) Place {
		sinA, cosA := math.Sincos(slow * t)
		sinB, cosB := math.Sincos(fast * t)
		heading := math.Atan2(large*slow*cosA+small*fast*cosB, -large*slow*sinA-small*fast*sinB)
		return at(large*cosA+small*cosB, large*sinA+small*sinB, heading)
	}
}

// ease goes from 0 to 1 as its argument does, and starts and ends at rest.
func ease(part float64) float64 {
	part = min(max(part, 0), 1)
	return part * part * (3 - 2*part)
}

// Recorded returns the nth of count paths through a motion file. Each track is
// used in turn, and the copies of one start evenly spread over the file. At
// its end the file plays backwards, so that there is no jump but the
// file's own teleports.
func Recorded(m *motion.Motion, n, count int) Path {
	tracks := len(m.Tracks)
	track, copies := &m.Tracks[n%tracks], (count+tracks-1)/tracks
	start := m.Seconds * float64(n/tracks) / float64(copies)
	return func(t float64) Place {
		if m.Seconds > 0 {
			t = math.Abs(math.Remainder(start+t, 2*m.Seconds))
		}
		return Place{Pose: track.At(t), Leg: track.Leg(t)}
	}
}
