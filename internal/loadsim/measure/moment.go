package measure

import (
	"cmp"
	"slices"

	"github.com/go-gl/mathgl/mgl64"
)

// listedMoments is how many moments a result lists, beside the one with the largest error.
const listedMoments = 5

// Cause is what held a picture up.
type Cause string

// The causes. Client is a real player's own frames, in a recording.
const (
	NoCause   Cause = "none"
	Link      Cause = "link"
	Server    Cause = "server"
	Generator Cause = "generator"
	Client    Cause = "client"
)

// Moment is a stretch in which the observer's picture was at its worst.
type Moment struct {
	// Time is when its longest stall began, or with no stall when its error was largest. It is in seconds from the start.
	Time float64 `json:"time"`
	// Entity is the network id of the one that was furthest off, by Error.
	Entity uint64  `json:"entity"`
	Kind   string  `json:"kind,omitempty"`
	Error  float64 `json:"error"`
	// Stall is how much longer than usual the screen went with nothing new.
	Stall float64 `json:"stall_ms"`
	// Seconds is how long any entity was starved or being corrected.
	Seconds float64 `json:"seconds"`
	Cause   Cause   `json:"cause"`
	Trail   *Trail  `json:"trail,omitempty"`
}

// Trail is an entity's paths around a moment.
type Trail struct {
	// Received has each waypoint at the time that it arrived. The others have each frame.
	True     []Step `json:"true"`
	Received []Step `json:"received"`
	Drawn    []Step `json:"drawn"`
}

// Step is an absolute position, at some seconds from the start.
type Step struct {
	Time     float64    `json:"t"`
	Position mgl64.Vec3 `json:"pos"`
	// Leap says that the step does not follow on from the last: there was a teleport, or no frames.
	Leap bool `json:"leap,omitempty"`
}

// Moments is the few worst: the longest stalls, and then the largest errors.
type Moments []Moment

// With returns the list after a moment has been offered to it. It always holds the largest error of all.
func (list Moments) With(m Moment) Moments {
	list = append(slices.Clone(list), m)
	slices.SortStableFunc(list, func(a, b Moment) int { return cmp.Or(cmp.Compare(b.Stall, a.Stall), cmp.Compare(b.Error, a.Error)) })
	// An entity takes the same bend again and again, so where nothing went wrong it is listed once.
	calm := map[uint64]bool{}
	list = slices.DeleteFunc(list, func(m Moment) bool {
		repeated := m.Cause == NoCause && calm[m.Entity]
		calm[m.Entity] = calm[m.Entity] || m.Cause == NoCause
		return repeated
	})
	if largest := list.largest(); largest >= listedMoments {
		return append(list[:listedMoments], list[largest])
	}
	return list[:min(len(list), listedMoments)]
}

// withShared is With for another observer's moment. A stall of the server's that both have seen is listed once, with the larger error.
func (list Moments) withShared(m Moment) Moments {
	n := slices.IndexFunc(list, m.sharesStallWith)
	if n < 0 {
		return list.With(m)
	}
	longest := max(m.Stall, list[n].Stall)
	if list[n].Error >= m.Error {
		m = list[n]
	}
	m.Stall = longest
	return slices.Delete(slices.Clone(list), n, n+1).With(m)
}

func (m Moment) sharesStallWith(other Moment) bool {
	overlap := max(m.Time, other.Time) < min(m.Time+m.Stall/1000, other.Time+other.Stall/1000)
	return overlap && m.Cause == Server && other.Cause == Server
}

// Wants reports whether a moment with no stall, and so large an error of an entity's, would be listed.
func (list Moments) Wants(entity uint64, size float64) bool {
	for _, m := range list {
		if m.Cause == NoCause && m.Entity == entity && m.Error >= size {
			return false
		}
	}
	if len(list) < listedMoments || size > list[list.largest()].Error {
		return true
	}
	last := list[listedMoments-1]
	return last.Stall == 0 && size > last.Error
}

// largest returns the place of the first moment with the largest error.
func (list Moments) largest() (place int) {
	for n, m := range list {
		if m.Error > list[place].Error {
			place = n
		}
	}
	return place
}
