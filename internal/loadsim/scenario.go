package loadsim

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
)

// Limits on a scenario.
const (
	// MaxClients stays below the ports that one address has for loopback.
	MaxClients  = 20_000
	maxRooms    = 1000
	maxSight    = 100_000
	maxDuration = 7 * 24 * time.Hour
	maxStall    = 10 * time.Minute
)

const (
	// ObserverRate is the observer's frames a second, if it is a spectator.
	ObserverRate = 60
	// WholeSight is the Sight of bots that draw all that they are sent.
	WholeSight = -1
	// roomMark is what a bot's room replaces in a URL.
	roomMark = "{room}"
)

// Scenario says what to run. Errors name its fields by the flags that set them.
type Scenario struct {
	// NewGame makes the game of each run.
	NewGame func(*Run) (*Game, error)

	Duration time.Duration
	// WarmUp is how much longer than the clocks the game needs to settle.
	WarmUp time.Duration
	Seed   uint64
	// Virtual runs in virtual time, with no sockets.
	Virtual bool
	// URL is a server to use in place of one in this process.
	URL, Token string

	// Clients is the whole load, of which this process has one Share.
	Clients int
	Share   Share
	// Rooms, if set, deals the clients out over so many, which are numbered from 0.
	Rooms int
	// Churn is the share of the clients that is replaced each second.
	Churn float64
	// Each bot has FrameRate frames a second, or with 0 one for each snapshot. It draws Sight entities of each kind.
	FrameRate float64
	Sight     int
	Link      nettest.Link
	Stall     Stall
	// Datagrams has the clients use them. In real time that needs QUIC.
	Datagrams bool
	QUIC      *QUIC

	// These are the observer's.
	Protocol netsync.Protocol
	Delay    interp.Delay
	Record   io.Writer

	Thresholds Thresholds
	// Progress, if set, is told now and then what the run is doing, and what share of that is done.
	Progress func(doing string, done float64)
}

// GameWarmUp is the WarmUp of a game in which a player has to be given its entity, and may have to ask for it.
func GameWarmUp(link nettest.Link) time.Duration { return time.Second + 4*link.Latency }

// Share is one of several processes. The zero value is a load that is not shared.
type Share struct{ Number, Of int }

// UnmarshalText reads a share as 2/4.
func (s *Share) UnmarshalText(text []byte) error {
	_, err := fmt.Sscanf(string(text)+"\n", "%d/%d\n", &s.Number, &s.Of)
	if err != nil || s.Number < 1 || s.Number > s.Of || s.Of > measure.MaxShares {
		return fmt.Errorf("%.40q is not a share such as 2/4, with at most %d in all", text, measure.MaxShares)
	}
	return nil
}

// Stall is one that is planted in a run in virtual time.
type Stall struct {
	Length, At time.Duration
	In         measure.Cause
}

// Range is a flag's value and its bounds.
type Range struct {
	Flag             string
	Value, Low, High float64
}

// CheckRanges returns an error that names the first flag out of its range.
func CheckRanges(ranges ...Range) error {
	for _, r := range ranges {
		if !(r.Value >= r.Low && r.Value <= r.High) {
			return fmt.Errorf("--%s is %.10g: it must be from %.10g to %.10g", r.Flag, r.Value, r.Low, r.High)
		}
	}
	return nil
}

// Validate returns an error that names the first flag at fault.
func (s *Scenario) Validate() error {
	err := CheckRanges(
		Range{"clients", float64(s.Clients), float64(s.Share.Of), float64(MaxClients * max(s.Share.Of, 1))},
		Range{"rooms", float64(s.Rooms), 0, maxRooms},
		Range{"churn", s.Churn, 0, 1},
		Range{"sight", float64(s.Sight), WholeSight, maxSight},
	)
	switch {
	case err != nil:
		return err
	case s.Duration < 100*time.Millisecond || s.Duration > maxDuration:
		return fmt.Errorf("--duration is %v: it must be from 100ms to %v", s.Duration, maxDuration)
	case s.URL != "" && s.Virtual:
		return errors.New("--virtual has no sockets, so it cannot reach --url: use one")
	case s.URL == "" && s.Share.Of > 0:
		return errors.New("--share is for processes that load one server together, so it needs --url")
	case s.URL != "" && s.Rooms > 0 && !strings.Contains(s.URL, roomMark):
		return fmt.Errorf("--rooms needs %s in --url, where each bot's room goes", roomMark)
	}
	return cmp.Or(s.validateStall(), s.validateTransport(), s.Link.Validate(), s.Thresholds.validate())
}

func (s *Scenario) validateStall() error {
	switch stall := s.Stall; {
	case stall.Length == 0 && stall.At == 0:
	case !s.Virtual:
		return errors.New("--stall is planted in virtual time, so it needs --virtual")
	case stall.Length <= 0 || stall.Length > maxStall:
		return fmt.Errorf("--stall is %v: it must be above 0 and at most %v", stall.Length, maxStall)
	case stall.At < 0 || stall.At >= s.Duration:
		return fmt.Errorf("--stall-at is %v: it must be within the --duration of %v", stall.At, s.Duration)
	}
	return nil
}

// ownClients counts those of this process.
func (s *Scenario) ownClients() int {
	if s.Share.Of == 0 {
		return s.Clients
	}
	return (s.Clients - s.Share.Number + s.Share.Of) / s.Share.Of
}

// numberOf returns the number, in the whole load, of this process's nth client.
func (s *Scenario) numberOf(n int) int { return n*max(s.Share.Of, 1) + max(s.Share.Number-1, 0) }

func (s *Scenario) progress(doing string, done float64) {
	if s.Progress != nil {
		s.Progress(doing, done)
	}
}

func seconds(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
