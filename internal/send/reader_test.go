package send

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// do runs one command of a transcript, in which the entities are 1 and 2.
func (r *rig) do(c *client, command string) {
	var i Index
	var x float64
	var name string
	switch {
	case command == "":
	case scans(command, "%d to %g", &i, &x):
		r.put(i, x)
	case scans(command, "%d jumps to %g", &i, &x):
		r.Log.Offer(i, r.point(interp.Waypoint{Tick: float64(r.tick), Position: mgl64.Vec3{x}, Marks: interp.Teleport}), false)
		r.Entities.Teleported(i, r.clock.present())
	case scans(command, "%d boards 1 at %g", &i, &x):
		point := r.point(interp.Waypoint{Tick: float64(r.tick), Position: mgl64.Vec3{x}})
		point.Container, point.Carrier = 1, 1
		r.Entities.Carry(1)
		r.Log.Offer(i, point, false)
	case scans(command, "%d says %s", &i, &name):
		r.Events.Add(Event{About: i, Message: &wire.Message{Type: wire.TypeEvent, ID: uint64(i), Tick: float64(r.tick), Name: name}})
	case scans(command, "see %d", &i):
		c.wants[i] = true
	case scans(command, "lose %d", &i):
		c.wants[i] = false
	case scans(command, "remove %d", &i):
		r.remove(i)
	case scans(command, "resume after %g", &x):
		c.Resume(timeline.Present(x))
	case scans(command, "divide by %d", &c.divisor):
	case scans(command, "slow %d by %g", &i, &x):
		c.slowed[i] = int(x)
	case command == "overload":
		c.budget.Overloaded = true
	case command == "starve":
		c.budget.Updates = 0
	case command == "feed":
		c.budget.Updates = 1 << 30
	case command == "filter":
		c.secrecy.Filtered = true
	case command == "stall" || command == "go on":
		c.stalled = command == "stall"
	default:
		panic("no such command: " + command)
	}
}

// Each line is one send, from tick 0: what happens, the client's slots after it, and
// what the client hears.
func TestSlotTranscripts(t *testing.T) {
	for name, transcript := range map[string]string{
		"what is not seen costs nothing, and enters with three points": `
			1 to 1           |            |
			1 to 2           |            |
			1 to 3           |            |
			1 to 4; see 1    | [1 inStep] | 1@1 x=2, 1@2 x=3, 1@3 x=4
			1 to 6           | [1 inStep] | 1@4 x=6
			1 to 6           | [1 inStep] | 1@5 x=6 rest
			1 to 6           | [1 inStep] |
			1 to 7; lose 1   | [vacant]   | despawn 1@6`,
		"what was hidden is adrift until it has three points in sight": `
			1 to 1; filter   |            |
			1 to 2           |            |
			1 to 3; see 1    | [1 adrift] | 1@2 x=3
			1 to 4           | [1 adrift] | 1@3 x=4
			1 to 5           | [1 inStep] | 1@4 x=5
			1 to 6           | [1 inStep] | 1@5 x=6`,
		"a short stall sets only what moved adrift, and is made up in full": `
			1 to 1; 2 to 9; see 1; see 2 | [1 inStep] [2 inStep] | 1@0 x=1, 2@0 x=9
			1 to 2; 2 to 9               | [1 inStep] [2 inStep] | 1@1 x=2, 2@1 x=9 rest
			1 jumps to 50; stall         | [1 adrift] [2 inStep] |
			1 to 51                      | [1 adrift] [2 inStep] |
			1 to 52; go on               | [1 inStep] [2 inStep] | 1@2 x=50 teleport, 1@3 x=51, 1@4 x=52`,
		"after a long stall comes the present, with any teleport": `
			1 to 1; see 1        | [1 inStep] | 1@0 x=1
			1 jumps to 50; stall | [1 adrift] |` + strings.Repeat("\n| [1 adrift] |", 8) + `
			1 to 51              | [1 adrift] |
			1 to 52; go on       | [1 adrift] | 1@11 x=52 teleport
			1 to 53              | [1 adrift] | 1@12 x=53
			1 to 54              | [1 inStep] | 1@13 x=54`,
		"a rest that ends unheard ends no sooner than the client can draw it": `
			1 to 1; see 1    | [1 inStep] | 1@0 x=1
			1 to 1           | [1 inStep] | 1@1 x=1 rest
			1 to 2; starve   | [1 adrift] |
			1 to 2           | [1 adrift] |
			                 | [1 adrift] |
			feed             | [1 inStep] | 1@5 x=2 rest`,
		"an overloaded link gets a lag at once, and loses it by degrees": `
			1 to 0; see 1                 | [1 inStep] | 1@0 x=0
			1 to 1; overload; slow 1 by 2 | [1 adrift] | 1@2 x=1
			1 to 2                        | [1 adrift] |
			1 to 3                        | [1 adrift] | 1@4 x=3
			1 to 4                        | [1 adrift] |
			1 to 5                        | [1 inStep] | 1@6 x=5
			1 to 6; 1 says late           | [1 inStep] | event 1@7 late
			1 to 7                        | [1 inStep] | 1@8 x=7
			1 to 8; slow 1 by 1           | [1 adrift] | 1@8.875 x=8
			1 to 9                        | [1 adrift] | 1@9.75 x=9
			remove 1                      | [vacant]   | despawn 1@10.75`,
		"an entity that was never sent needs no despawn": `
			1 to 1; see 1; stall | [1 unsent] |
			lose 1; go on        | [vacant]   |`,
		"an event follows its entity's keyframe, and comes before its despawn": `
			1 to 1; 2 to 2; see 1; 1 says hello; 2 says unheard | [1 inStep] | 1@0 x=1, event 1@0 hello
			1 says boom; remove 1                               | [vacant]   | event 1@1 boom, despawn 1@1`,
		"resuming repeats what was not read": `
			1 to 1; see 1; 1 says one | [1 inStep] | 1@0 x=1, event 1@0 one
			1 to 1; 1 says two        | [1 inStep] | 1@1 x=1 rest, event 1@1 two
			resume after 0            | [1 inStep] | 1@1 x=1 rest, event 1@1 two`,
		"a container that comes back brings its passengers again": `
			1 to 1; 2 boards 1 at 5; see 2 | [2 inStep]                      | 2@0 x=5
			1 to 1; 2 boards 1 at 5; see 1 | [2 inStep] [1 inStep]           | 2@1 x=5 rest, 1@1 x=1 rest
			                               | [2 inStep] [1 inStep]           |
			lose 1                         | [2 inStep] [vacant]             | despawn 1@2
			see 1                          | [2 inStep] [1 inStep]           | 1@2 x=1 rest, 2@2 x=5 rest`,
		"a slower rate gets the newest point, and any teleport with it": `
			1 to 1; see 1         | [1 inStep] | 1@0 x=1
			1 to 2; divide by 2   | [1 inStep] | 1@1 x=2
			1 to 3                | [1 adrift] | 1@2 x=3
			1 jumps to 40         | [1 adrift] |
			1 to 41               | [1 inStep] | 1@4 x=41 teleport
			1 to 41               | [1 inStep] |
			1 to 41               | [1 inStep] | 1@5 x=41 rest`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig()
			r.spawn(1)
			r.spawn(2)
			c := r.join(1)
			eachLine(transcript, func(cells []string) {
				r.send(func() {
					for command := range strings.SplitSeq(cells[0], ";") {
						r.do(c, strings.TrimSpace(command))
					}
				})
				expect(t, cells[0], c.Slots.String()+" | "+c.heard(), cells[1]+" | "+cells[2])
			})
		})
	}
}

// A predictor is rebuilt from the log whenever an entity gets its first watcher, and
// a client that joins later gets the same updates. Any slip shows as a wrong pose.
func TestEveryClientDecodesTheTruePosesWhoeverWatchedFirst(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	r, positions := newRig(), make([]float64, 40)
	truth := map[[2]float64]float64{}
	for id := 1; id < len(positions); id++ {
		r.spawn(uint64(id))
	}
	for _, divisor := range []int{1, 1, 3, 3} {
		r.join(divisor)
	}
	checked := 0
	for range 1500 {
		r.send(func() {
			for i := Index(1); int(i) < len(positions); i++ {
				// Some are too fast for a steady record or a predictor.
				if (int(r.tick)/7+int(i))%4 > 0 {
					positions[i] += float64(random.IntN(20)) * []float64{0.001, 1, 100}[i%3]
				}
				r.offerByEitherPath(i, positions[i], random.IntN(4) > 0)
				truth[[2]float64{float64(i), float64(r.tick)}] = positions[i]
			}
			c := r.clients[random.IntN(len(r.clients))]
			c.stalled = random.IntN(10) == 0
			if random.IntN(50) == 0 {
				c.divisor = 1 + random.IntN(3)
			}
			c.budget.Updates = []int{0, 20, 1 << 30, 1 << 30}[random.IntN(4)]
			for range 4 {
				c.wants[1+Index(random.IntN(len(positions)-1))] = random.IntN(3) == 0
			}
		})
		for _, c := range r.clients {
			for _, m := range c.got {
				if want, ok := truth[[2]float64{float64(m.ID), m.Tick}]; ok && m.HasPose && m.Pose.Marks&interp.Rest == 0 {
					checked++
					if !mgl64.FloatEqualThreshold(m.Pose.Position[0], want, 1e-9) {
						t.Fatalf("entity %d is at %v at tick %v, want %v", m.ID, m.Pose.Position[0], m.Tick, want)
					}
				}
			}
		}
	}
	if checked < 10_000 {
		t.Errorf("only %d poses were checked", checked)
	}
}

// offerByEitherPath tries the fast path if asked, as a scanner would.
func (r *rig) offerByEitherPath(i Index, x float64, fast bool) {
	batch := Batch{Len: 1, Entities: [BatchSize]Index{i}}
	r.precision.QuantiseColumn([]interp.Transform{{Position: mgl64.Vec3{x}}}, []int32{0}, mgl64.Vec3{}, batch.Poses[:])
	r.Expect(&batch)
	if !fast || !r.Log.Has(i) || r.Advance(&batch) == 0 {
		r.put(i, x)
	}
}

func TestAGroupHoldsNothingForWhatNobodyWatches(t *testing.T) {
	r := newRig()
	for id := range uint64(1000) {
		r.spawn(id + 1)
	}
	c := r.join(1)
	for i := Index(1); i <= 1000; i++ {
		c.wants = map[Index]bool{i: true}
		r.send(func() { r.put(i, 1) })
	}
	if held := len(r.FullRate().watched); held > 3*runLength {
		t.Errorf("one watched entity at a time takes %d handles", held)
	}
}

func TestEventsReachTheirReadersInOrder(t *testing.T) {
	r := newRig()
	for id := range uint64(4) {
		r.spawn(id + 1)
	}
	// One sees fewer entities than have events, and the other as many.
	few, all := r.join(1, 1), r.join(1, 1, 2, 3, 4)
	r.send(func() {
		for i := range Index(4) {
			r.put(i+1, 0)
		}
	})
	r.send(func() {
		for n, event := range []Event{{About: 2}, {}, {About: 1, Only: all.Reader}, {About: 1}, {From: all.Reader}, {About: 3, Only: few.Reader}, {Only: few.Reader}} {
			event.Message = &wire.Message{Type: wire.TypeEvent, Name: string(rune('a' + n))}
			r.Events.Add(event)
		}
	})
	for c, want := range map[*client]string{few: "bdeg", all: "abcd"} {
		got := ""
		for _, m := range c.got {
			got += m.Name
		}
		expect(t, "seven events", got, want)
	}
}

func TestAReaderThatClosesLeavesNothingWatched(t *testing.T) {
	r := newRig()
	i := r.spawn(1)
	c := r.join(1, i)
	for range 4 {
		r.send(func() { r.put(i, 1000*float64(r.tick)) }) // too fast for a predictor
	}
	g := r.FullRate()
	if g.fast.Find(i) == nil {
		t.Fatal("the entity has no track of its own")
	}
	c.Close()
	if g.runs[0].members != 0 || g.fast.Find(i) != nil {
		t.Error("the group still encodes the entity, or keeps its track")
	}
}

// With no history, the log can forget the points from before an entity fell silent.
func TestAKeyframeThatLacksPointsLeavesItsClientAdrift(t *testing.T) {
	r := newRigWith(0, 0)
	i, moveCrowd := r.spawn(1), r.crowd()
	early, late := r.join(1, i), r.join(1)
	for range 30 {
		r.send(func() {
			moveCrowd()
			late.wants[i] = r.tick >= 20
			if r.tick < 5 || r.tick >= 25 {
				r.put(i, float64(r.tick*r.tick))
			}
		})
		if r.tick == 21 {
			expect(t, "its first keyframe", late.Slots.String()+" "+late.heard(), "[1 adrift] 1@4 x=16")
		}
	}
	expect(t, "five more points", late.Slots.String()+" "+late.heard(), "[1 inStep] "+early.heard())
	expect(t, "five more points", early.heard(), "1@29 x=841")
}
