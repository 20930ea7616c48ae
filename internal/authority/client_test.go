package authority_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/internal/authority"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// clientScript plays a client whose entities are names.
type clientScript struct {
	client     authority.Client[string]
	lives      []clientLife
	renderTick float64
}

type clientLife struct {
	name        string
	id          uint64
	from, until float64
}

func (s *clientScript) Entity(id uint64) (string, bool) { return s.EntityAt(id, s.renderTick) }

func (s *clientScript) EntityAt(id uint64, tick float64) (string, bool) {
	for _, l := range s.lives {
		if l.id == id && l.from <= tick && tick < l.until {
			return l.name, true
		}
	}
	return "", false
}

// do runs one command, and returns what the client's caller is to do about it.
func (s *clientScript) do(command string) (actions []string) {
	var id, epoch uint64
	var tick float64
	is := func(format string, args ...any) bool {
		_, err := fmt.Sscanf(command, format, args...)
		return err == nil
	}
	switch {
	case is("own %d at %g in epoch %d", &id, &tick, &epoch):
		h, moved := s.client.Own(&wire.Message{ID: id, Tick: tick, Seq: epoch})
		if moved {
			actions = append(actions, "place "+h.Entity)
		}
		if h != nil {
			actions = append(actions, "confirm "+h.Entity)
		}
	case is("disown %d at %g", &id, &tick):
		if h := s.client.Disown(id, tick, s.renderTick); h != nil {
			actions = append(actions, "give back "+h.Entity)
		}
	case is("despawn %d", &id):
		s.client.Despawn(id)
	case is("waypoint %d at %g", &id, &tick):
		if _, stale := s.client.Stale(id, tick); stale {
			actions = append(actions, "stale")
		} else if s.client.Held(id) != nil {
			actions = append(actions, "echo")
		} else {
			actions = append(actions, "draw")
		}
	case is("drawn to %g", &s.renderTick):
		s.client.ForgetHandbacks(s.renderTick - 20)
		s.client.TakeOver(s.renderTick, func(h *authority.Holding[string]) error {
			actions = append(actions, "start "+h.Entity)
			if h.Entity == "wreck" {
				return errors.New("the game has removed it")
			}
			return nil
		})
	case is("end frame"):
		s.client.EndFrame()
	default:
		panic("no such command: " + command)
	}
	return actions
}

// playClient checks a transcript, whose lines are: command | actions | state.
func playClient(t *testing.T, transcript string) {
	t.Helper()
	s := &clientScript{lives: []clientLife{
		{"ball", 1, 0, 100}, {"second ball", 1, 100, 1000}, {"cart", 2, 0, 1000}, {"wreck", 3, 0, 1000},
	}}
	s.client = authority.NewClient(s)
	for line := range strings.Lines(strings.TrimSpace(transcript)) {
		command, _, _ := strings.Cut(line, "|")
		actions := s.do(strings.TrimSpace(command))
		got := fmt.Sprintf("%s | %s | %v", command, strings.Join(actions, ", "), &s.client)
		if strings.Join(strings.Fields(got), " ") != strings.Join(strings.Fields(line), " ") {
			t.Fatalf("\n got %s\nwant %s", strings.TrimSpace(got), strings.TrimSpace(line))
		}
	}
}

func TestAClientTakesOverOnceItHasDrawnUpToTheGrant(t *testing.T) {
	playClient(t, `
		own 1 at 10 in epoch 0 |            | 1 pending in epoch 0
		drawn to 9             |            | 1 pending in epoch 0
		end frame              |            | 1 pending in epoch 0
		waypoint 1 at 10       | draw       | 1 pending in epoch 0
		drawn to 10            | start ball | 1 placed in epoch 0
		end frame              |            | 1 moving in epoch 0
		waypoint 1 at 12       | echo       | 1 moving in epoch 0
		drawn to 11            |            | 1 moving in epoch 0`)
}

func TestAClientIsPlacedAgainOnlyInANewEpoch(t *testing.T) {
	playClient(t, `
		own 1 at 0 in epoch 0  |                          | 1 pending in epoch 0
		drawn to 5             | start ball               | 1 placed in epoch 0
		end frame              |                          | 1 moving in epoch 0
		own 1 at 20 in epoch 0 | confirm ball             | 1 moving in epoch 0
		own 1 at 30 in epoch 1 | place ball, confirm ball | 1 placed in epoch 1
		end frame              |                          | 1 moving in epoch 1`)
}

func TestAClientHandsBackAndRejoinsTheServersPath(t *testing.T) {
	playClient(t, `
		own 1 at 0 in epoch 0  |                | 1 pending in epoch 0
		drawn to 5             | start ball     | 1 placed in epoch 0
		disown 1 at 9          | give back ball | 1 rejoins at 9
		waypoint 1 at 8        | stale          | 1 rejoins at 9
		waypoint 1 at 9        | draw           | 1 rejoins at 9
		own 1 at 12 in epoch 1 |                | 1 pending in epoch 1, 1 rejoins at 9
		drawn to 20            | start ball     | 1 placed in epoch 1, 1 rejoins at 9
		disown 1 at 15         | give back ball | 1 rejoins at 20.00390625
		drawn to 41            |                | nothing`)
}

func TestAClientDropsAGrantThatItNeverTookUp(t *testing.T) {
	playClient(t, `
		disown 1 at 5          |             | nothing
		own 1 at 10 in epoch 0 |             | 1 pending in epoch 0
		own 2 at 10 in epoch 0 |             | 1 pending in epoch 0, 2 pending in epoch 0
		disown 1 at 11         |             | 2 pending in epoch 0
		despawn 2              |             | nothing
		own 3 at 10 in epoch 0 |             | 3 pending in epoch 0
		drawn to 10            | start wreck | nothing`)
}

func TestAClientKeepsAnEntityUntilItsDespawnIsDrawn(t *testing.T) {
	playClient(t, `
		own 1 at 0 in epoch 0 |            | 1 pending in epoch 0
		drawn to 98           | start ball | 1 placed in epoch 0
		despawn 1             |            | 1 placed in epoch 0
		drawn to 100          |            | nothing`)
}

func TestAClientWaitsAgainWhenAnIDBecomesAnotherEntitys(t *testing.T) {
	playClient(t, `
		own 1 at 0 in epoch 0   |                   | 1 pending in epoch 0
		drawn to 98             | start ball        | 1 placed in epoch 0
		own 1 at 101 in epoch 0 |                   | 1 pending in epoch 0
		drawn to 101            | start second ball | 1 placed in epoch 0`)
}

func TestAClientHoldsABoundedNumberOfGrants(t *testing.T) {
	c := authority.NewClient(&clientScript{})
	for id := range uint64(3000) {
		c.Own(&wire.Message{ID: id + 1})
	}
	if n := strings.Count(c.String(), "pending"); n != 2048 {
		t.Errorf("it holds %d", n)
	}
}

func TestAnOwnerSendsOneRestAndThenNothing(t *testing.T) {
	precision, err := wire.NewPrecision(0.001, 11)
	if err != nil {
		t.Fatal(err)
	}
	var c authority.Changes
	var got []string
	send := func(xs ...float64) {
		for _, x := range xs {
			p, err := precision.Quantise(&interp.Waypoint{Position: [3]float64{x}, Rotation: interp.ZUp.Yaw(0)}, 0, true)
			if err != nil {
				t.Fatal(err)
			}
			p, ok := c.Pose(p)
			c.Sent()
			word := map[interp.Marks]string{0: "move", interp.Rest: "rest", interp.Teleport: "jump"}[p.Marks]
			if !ok {
				word = "-"
			}
			got = append(got, word)
		}
	}
	send(1, 2, 2, 2, 2)
	c.Resend()
	send(2, 2, 2)
	c.Teleport()
	send(2, 3)
	if want := "move move rest - - move rest - jump move"; strings.Join(got, " ") != want {
		t.Errorf("it sent %v, want %s", got, want)
	}
}

func TestAnOwnerSendsOnlyTheValuesThatItsGameSets(t *testing.T) {
	var c authority.Changes
	one, two := interp.NumberValue(1), interp.NumberValue(2)
	expect := func(when string, present interp.Value, want bool) {
		t.Helper()
		c.Observe(3, present)
		if value, send := c.Value(3); send != want || value != present {
			t.Errorf("%s: the value is %v, and send is %v", when, value, send)
		}
		c.Sent()
	}
	c.Adopt(3, one)
	expect("from the server", one, false)
	expect("set by the game", two, true)
	expect("unchanged", two, false)
	c.Resend()
	expect("after resuming", two, true)
	if !c.SetByGame(3) || c.SetByGame(0) {
		t.Error("it does not know which variable the game has set")
	}
}

func TestStampsFollowTheWorldsStepsAndNotTheirJitter(t *testing.T) {
	const frame = time.Second / 60
	var s authority.Stamper
	for i := range time.Duration(600) {
		jitter := i * 7 % 10 * time.Millisecond
		stamp, due := s.Next(time.Hour+i*frame+jitter, i*frame, time.Second/20)
		if due != (i%3 == 0) || due && stamp != time.Hour+i*frame {
			t.Fatalf("frame %d has the stamp %v, and due is %v", i, stamp, due)
		}
	}
}

func TestStampsReturnToTheClock(t *testing.T) {
	const frame = 50 * time.Millisecond
	for name, clock := range map[string]func(elapsed time.Duration) time.Duration{
		"after a hang":     func(elapsed time.Duration) time.Duration { return elapsed + 100*min(elapsed, frame) },
		"in a slow world":  func(elapsed time.Duration) time.Duration { return elapsed * 2 },
		"in a hasty world": func(elapsed time.Duration) time.Duration { return elapsed / 2 },
	} {
		var s authority.Stamper
		var stamp, now time.Duration
		for elapsed := time.Duration(0); elapsed < 20*time.Second; elapsed += frame {
			now = clock(elapsed)
			s.Next(now, elapsed, frame)
			stamp = s.At(elapsed)
		}
		if stamp != now {
			t.Errorf("%s the stamp is %v at %v", name, stamp, now)
		}
	}
}
