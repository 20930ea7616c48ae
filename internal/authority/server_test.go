package authority_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/driftless/driftless/internal/authority"
	"github.com/driftless/driftless/internal/timeline"
)

// doOnServer runs one command. The clients are "ann" and "bob".
func doOnServer(a *authority.Server[string], command string) {
	var who string
	var number uint64
	is := func(format string, args ...any) bool {
		_, err := fmt.Sscanf(command, format, args...)
		return err == nil
	}
	switch {
	case is("hand to %s until %d", &who, &number):
		a.Hand(who, timeline.Tick(number))
	case is("hand to %s", &who):
		a.Hand(who, 0)
	case is("take back"):
		a.Hand("", 0)
	case is("send at %d", &number):
		a.Expire(timeline.Tick(number))
		a.Captured()
	case is("tell"):
		a.Told(0)
	case is("answer %d from %s", &number, &who):
		a.Answered(who, number)
	case is("refuse %s", &who):
		a.Refused(who)
	case is("pose"):
		a.Accepted()
	case is("last pose"):
		a.Drained()
	case is("teleport"):
		a.Regrant()
	case is("stand in"):
		a.AwaitFirstPose()
	case is("resume"):
		a.Resumed()
	case is("owner leaves"):
		a.OwnerLeft()
	default:
		panic("no such command: " + command)
	}
}

// Each line is a command, the state after it, and whose poses then count.
func TestServerTranscripts(t *testing.T) {
	for name, transcript := range map[string]string{
		"the first grant needs no answer": `
			hand to ann | Granting owner=ann epoch=0              |
			send at 1   | ClientMoves owner=ann epoch=0 must-tell | ann
			tell        | ClientMoves owner=ann epoch=0           | ann
			take back   | Reclaiming                              |
			send at 2   | ServerMoves                             |`,
		"a teleport drops the poses on their way": `
			hand to ann       | Granting owner=ann epoch=0                 |
			send at 1         | ClientMoves owner=ann epoch=0 must-tell    | ann
			tell              | ClientMoves owner=ann epoch=0              | ann
			teleport          | Granting owner=ann epoch=1                 |
			teleport          | Granting owner=ann epoch=1                 |
			answer 1 from ann | Granting owner=ann epoch=1                 |
			send at 2         | AwaitingAnswer owner=ann epoch=1 must-tell |
			tell              | AwaitingAnswer owner=ann epoch=1           |
			answer 0 from ann | AwaitingAnswer owner=ann epoch=1           |
			answer 1 from bob | AwaitingAnswer owner=ann epoch=1           |
			answer 1 from ann | ClientMoves owner=ann epoch=1              | ann
			resume            | ClientMoves owner=ann epoch=1 must-tell    | ann`,
		"a handover waits for the last pose": `
			hand to ann         | Granting owner=ann epoch=0                  |
			send at 1           | ClientMoves owner=ann epoch=0 must-tell     | ann
			tell                | ClientMoves owner=ann epoch=0               | ann
			hand to bob until 9 | Draining owner=bob epoch=1 from=ann until=9 | ann
			refuse ann          | Draining owner=bob epoch=1 from=ann until=9 | ann
			send at 9           | Draining owner=bob epoch=1 from=ann until=9 | ann
			last pose           | Granting owner=bob epoch=1                  |
			send at 9           | AwaitingAnswer owner=bob epoch=1 must-tell  |`,
		"a handover does not wait for ever, even if the new owner leaves": `
			hand to ann         | Granting owner=ann epoch=0                  |
			send at 1           | ClientMoves owner=ann epoch=0 must-tell     | ann
			tell                | ClientMoves owner=ann epoch=0               | ann
			hand to bob until 9 | Draining owner=bob epoch=1 from=ann until=9 | ann
			owner leaves        | Draining from=ann until=9                   | ann
			send at 10          | ServerMoves                                 |`,
		"an owner that never took over has nothing to drain": `
			hand to ann         | Granting owner=ann epoch=0 |
			hand to bob until 9 | Granting owner=bob epoch=0 |
			owner leaves        | Reclaiming                 |`,
		"a relay's player may move before it is told": `
			hand to ann | Granting owner=ann epoch=0              |
			stand in    | Granting owner=ann epoch=0 stand-in     | ann
			pose        | ClientMoves owner=ann epoch=0 must-tell | ann`,
		"a refused first pose starts an epoch": `
			hand to ann | Granting owner=ann epoch=0                          |
			stand in    | Granting owner=ann epoch=0 stand-in                 | ann
			refuse ann  | Granting owner=ann epoch=1 stand-in                 |
			send at 1   | AwaitingAnswer owner=ann epoch=1 stand-in must-tell |`,
	} {
		t.Run(name, func(t *testing.T) {
			var a authority.Server[string]
			for line := range strings.Lines(strings.TrimSpace(transcript)) {
				cells := strings.Split(line, "|")
				for i := range cells {
					cells[i] = strings.TrimSpace(cells[i])
				}
				doOnServer(&a, cells[0])
				if got := mover(&a); a.String() != cells[1] || got != cells[2] {
					t.Fatalf("after %q: %v, moved by %q; want %s, moved by %q", cells[0], &a, got, cells[1], cells[2])
				}
			}
		})
	}
}

func mover(a *authority.Server[string]) (names string) {
	for _, name := range []string{"ann", "bob"} {
		if a.Accepts(name) {
			names += name
		}
	}
	return names
}

func TestAtMostOneClientMovesAnEntityWhateverHappens(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var a authority.Server[string]
	visited := map[authority.ServerState]bool{}
	for range 20_000 {
		who := []string{"ann", "bob"}[random.IntN(2)]
		command := []string{
			"hand to " + who + " until 5", "take back", "send at 1", "send at 9", "tell", "last pose", "teleport", "resume", "owner leaves",
			fmt.Sprintf("answer %d from %s", a.Epoch(), who), "refuse " + who,
		}[random.IntN(11)]
		if strings.HasPrefix(command, "hand") && a.Owner() == who || command == "take back" && a.Owner() == "" {
			continue
		}
		doOnServer(&a, command)
		visited[a.State()] = true
		ownerless := a.State() == authority.ServerMoves || a.State() == authority.Reclaiming
		if len(mover(&a)) > len(who) || a.State() != authority.Draining && ownerless != (a.Owner() == "") {
			t.Fatalf("after %q: %v, moved by %q", command, &a, mover(&a))
		}
	}
	if len(visited) != 6 {
		t.Errorf("only these states were reached: %v", visited)
	}
}
