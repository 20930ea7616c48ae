package session

import (
	"cmp"
	"net/netip"
	"slices"
	"time"
)

const (
	// patience is how many times as long as a player has played it may be away, before
	// its session counts as abandoned. A client that starts one session after another
	// therefore holds only about that many which do not count.
	patience = 4
	// alwaysKept is how many abandoned sessions fit however few places are free, so
	// that a handful of friends on a small server are not taken for a flood.
	alwaysKept = 8
)

// Absences holds the sessions whose players are away, and chooses which to evict when
// too many are abandoned. Only the goroutine that steps the world uses it.
//
// A flood must pay for itself, even from the address of a proxy that honest players
// share. Its sessions are many and brief. So the first to go is the session that has
// played the least, divided by the number that are away from its source.
type Absences struct {
	// Most bounds the abandoned sessions, and Places all sessions.
	Most, Places int

	away      []*Session
	sources   map[sourceKey]*source
	abandoned []*Session // what Excess returns a part of
}

// sourceKey is all that tells one client's sessions from another's.
type sourceKey struct {
	network  netip.Prefix
	identity string
}

// source counts the sessions of one key that are away.
type source struct{ away int }

// attendance is a session's part of [Absences].
type attendance struct {
	// played is the time that it has been connected, over all its earlier connections.
	played time.Duration
	// since is when it last connected or went away.
	since time.Time
	// source is nil unless it is away, and index is then its place in the list.
	source *source
	index  int
}

// Len returns how many players are away.
func (a *Absences) Len() int { return len(a.away) }

// Connected notes that a session's player has joined or resumed.
func (a *Absences) Connected(s *Session, now time.Time) {
	a.remove(s)
	s.attendance.since = now
}

// Away notes that a connected player has gone away. The time of a client that has never
// answered does not count as play.
func (a *Absences) Away(s *Session, now time.Time, answered bool) {
	at, key := &s.attendance, sourceKey{s.network, s.identity}
	if answered {
		at.played += now.Sub(at.since)
	}
	if a.sources == nil {
		a.sources = map[sourceKey]*source{}
	}
	if a.sources[key] == nil {
		a.sources[key] = &source{}
	}
	at.since, at.source, at.index = now, a.sources[key], len(a.away)
	at.source.away++
	a.away = append(a.away, s)
}

// Left forgets a session whose player has gone for good.
func (a *Absences) Left(s *Session) {
	a.remove(s)
	s.attendance = attendance{}
}

func (a *Absences) remove(s *Session) {
	at := &s.attendance
	if at.source == nil {
		return
	}
	at.source.away--
	if at.source.away == 0 {
		delete(a.sources, sourceKey{s.network, s.identity})
	}
	at.source = nil
	last := len(a.away) - 1
	a.away[last].attendance.index = at.index
	a.away[at.index] = a.away[last]
	a.away = slices.Delete(a.away, last, last+1)
}

// Excess returns the sessions to evict, given how many players are connected. The
// caller ends each and calls [Absences.Left]. The list is valid until the next call.
func (a *Absences) Excess(now time.Time, connected int) []*Session {
	clear(a.abandoned)
	a.abandoned = a.abandoned[:0]
	if a.room(connected, len(a.away)) >= len(a.away) {
		return nil // they would fit even if all were abandoned
	}
	for _, s := range a.away {
		if at := &s.attendance; now.Sub(at.since) >= patience*at.played {
			a.abandoned = append(a.abandoned, s)
		}
	}
	excess := len(a.abandoned) - a.room(connected, len(a.abandoned))
	if excess <= 0 {
		return nil
	}
	slices.SortFunc(a.abandoned, evictionOrder)
	return a.abandoned[:excess]
}

// room returns how many abandoned sessions may stay. They get half of the places that
// the other players leave, so that newcomers find the other half.
func (a *Absences) room(connected, abandoned int) int {
	others := connected + len(a.away) - abandoned
	return min(a.Most, max((a.Places-others)/2, alwaysKept))
}

// evictionOrder puts the latest to go away first among equals, so that a flood does not
// push out those who were waiting before it began.
func evictionOrder(s, t *Session) int {
	a, b := &s.attendance, &t.attendance
	if order := cmp.Compare(float64(a.played)*float64(b.source.away), float64(b.played)*float64(a.source.away)); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(b.source.away, a.source.away), b.since.Compare(a.since))
}
