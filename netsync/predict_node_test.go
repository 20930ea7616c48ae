package netsync_test

import (
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
)

var nodeBoardings = flag.Int("nodeboardings", 100, "how many boardings the browser clients make on each link")

// nodeProcess runs browser clients, a frame at a time.
type nodeProcess struct {
	in      *json.Encoder
	out     *json.Decoder
	clients int
}

func startNode(t *testing.T) *nodeProcess {
	if _, err := exec.LookPath("node"); (err != nil || testing.Short()) && os.Getenv("DRIFTLESS_WEB_TESTS") != "required" {
		t.Skip("it needs Node, and no -short")
	}
	command := exec.Command("node", "--no-warnings", "web/test/sailors-played.js")
	in, out := must(command.StdinPipe()), must(command.StdoutPipe())
	command.Stderr = os.Stderr
	check(command.Start())
	t.Cleanup(func() {
		check(in.Close())
		check(command.Wait())
	})
	return &nodeProcess{in: json.NewEncoder(in), out: json.NewDecoder(out)}
}

type carried struct {
	At   float64
	Text bool
	Data []byte
}

type tabEvent struct {
	Type, Name     string
	Effect, Entity int
}

type tabEntity struct {
	ID                int64
	Kind, State       string
	Entity, Container int
	Correcting        bool
	Position          vec
	Rotation          [4]float64
}

// tab is a browser client. A Go client that is never updated carries its messages over the link.
type tab struct {
	*nettest.Connection
	// next is what its next frame is told, and last what its last one said.
	next struct {
		Client                int
		Now                   float64
		Delay                 float64 // if not 0, it is a fixed one, in seconds
		Got                   []carried
		Cut, Hidden, Disabled bool
		Inputs                map[string]any
		Watch                 []string
	}
	last struct {
		Sent   []carried
		Events []tabEvent
		Drawn  []tabEntity
		Player int64
		Tick   float64
		State  sailor
		Stats  struct {
			Commands, Mispredictions, Unexplained int
			LastMisprediction                     netsync.Misprediction
		}
		Error string
	}
	events []tabEvent
	orders orders
	// after runs after each frame that has a player, and afterAny after every frame.
	after, afterAny func()
}

func (s *sea) openTab(node *nodeProcess, link nettest.Link, framesPerSecond float64) *tab {
	world := ecs.NewWorld(framesPerSecond)
	b := &tab{Connection: must(s.Join(world, nil, link))}
	check(netsync.Predict(b.Client, stepSailor)) // so that it names the feature
	check(b.Reconnect())
	b.next.Client, b.next.Watch, b.next.Inputs = node.clients, []string{"ship", "sailor"}, map[string]any{"sailor": &b.orders}
	node.clients++
	milliseconds := func(at time.Time) float64 { return float64(at.Sub(time.Unix(946684800, 0))) / 1e6 }
	world.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {
		netsync.TakeInbox(b.Client, func(text bool, data []byte, at time.Time) {
			b.next.Got = append(b.next.Got, carried{milliseconds(at), text, data})
		})
		b.next.Now = milliseconds(s.Now())
		check(node.in.Encode(&b.next))
		b.next.Got, b.next.Cut, b.last.Player, b.last.Drawn, b.last.Events = nil, false, 0, nil, nil
		check(node.out.Decode(&b.last))
		for _, m := range b.last.Sent {
			netsync.SendFor(b.Client, m.Text, m.Data)
		}
		b.events = append(b.events, b.last.Events...)
		if b.after != nil && b.last.Player != 0 {
			b.after()
		}
		if b.afterAny != nil {
			b.afterAny()
		}
	}))
	return b
}

func (b *tab) drawn(id int64) tabEntity {
	if n := slices.IndexFunc(b.last.Drawn, func(e tabEntity) bool { return e.ID == id }); n >= 0 {
		return b.last.Drawn[n]
	}
	return tabEntity{}
}

func (b *tab) me() tabEntity { return b.drawn(b.last.Player) }

func (b *tab) listed(kind, name string) (list []tabEvent) {
	return slices.DeleteFunc(slices.Clone(b.events), func(e tabEvent) bool { return e.Type != kind || e.Name != name })
}

func (b *tab) faultless(t *testing.T) {
	t.Helper()
	if b.last.Stats.Mispredictions > 0 || b.last.Stats.Commands == 0 || b.last.Error != "" {
		t.Errorf("it has %+v, and the error %q", b.last.Stats, b.last.Error)
	}
}

// hop does what a [hopper] does, and counts the landings.
func (b *tab) hop(s *sea, landings *int) {
	frames, aboard, own := 0, false, 0
	b.after = func() {
		me, ship := b.me(), b.drawn(int64(s.shipID))
		if now := me.Container != 0; now != aboard {
			aboard, frames = now, 0
			if aboard {
				*landings, own = *landings+1, own+1
			}
		}
		hull := interp.Pose{Position: ship.Position, Rotation: mgl64.Quat{V: vec(ship.Rotation[:3]), W: ship.Rotation[3]}}
		frames++
		b.orders = hopOrders(hull.Local(interp.Pose{Position: me.Position}).Position, own, frames)
	}
}

func TestNodeBoardsATurningShipWithNoMisprediction(t *testing.T) {
	node := startNode(t)
	for n, name := range namedLinks {
		s := newSea(t, netsync.ServerConfig{Curve: interp.Curve(n % 2)}, farOut, *seeds+uint64(n))
		s.shiftNowAndThen()
		var tabs []*tab
		landings := 0
		for n := range 4 {
			tabs = append(tabs, s.openTab(node, linkNamed(name), []float64{60, 30, 75, 50}[n]))
			tabs[n].hop(s, &landings)
		}
		for seconds := 0; landings < *nodeBoardings && seconds < 2**nodeBoardings; seconds++ {
			s.run(time.Second)
		}
		t.Logf("%s: %d landings in %d commands", name, landings, s.Server.Stats().Commands)
		if landings < *nodeBoardings {
			t.Error("those are too few")
		}
		for _, b := range tabs {
			b.faultless(t)
		}
	}
}

func TestNodeWalksEvenlyAndShowsAPressInTheNextFrame(t *testing.T) {
	node := startNode(t)
	for _, rate := range []float64{30, 60, 144, 240} {
		s := newSea(t, netsync.ServerConfig{}, farOut, 30)
		s.ashore = true
		b := s.openTab(node, linkNamed("mobile"), rate)
		s.run(2 * time.Second)
		frames, period, last, shots := 0, int(rate/2)+1, b.me().Position[0], 0
		b.after = func() {
			share, changed := (b.me().Position[0]-last)*rate/sailorSpeed, frames%period == 0 && frames > 0
			settled := float64(frames%period) > rate/30
			if off := math.Abs(share - b.orders.Move[0]); share < -1e-4 || share > 1.005 || changed && off > 0.9999 || settled && off > 0.005 {
				t.Fatalf("at %v frames a second, frame %d moves at %v of the speed, for the input %v", rate, frames, share, b.orders.Move[0])
			}
			if played := len(b.listed("event", "bang")); played != shots {
				t.Fatalf("at %v frames a second, %d of %d shots have been played", rate, played, shots)
			}
			frames, last = frames+1, b.me().Position[0]
			b.orders = orders{Move: [2]float64{float64(frames / period % 2)}, Fire: frames%period == 7}
			if b.orders.Fire {
				shots++
			}
		}
		s.run(5 * time.Second)
		b.after, b.orders = nil, orders{}
		s.run(time.Second)
		if got := *ecs.Get[sailor](s.Arche, s.sailors[0]); int(got.Shots) != shots || got != b.last.State || len(b.listed("confirm", "bang")) != shots {
			t.Errorf("%d shots give %+v, and %+v in the tab", shots, got, b.last.State)
		}
		b.faultless(t)
	}
}

func TestNodeKeepsAProjectileAndCancelsWhatNeverWas(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, farOut, 31)
	b := s.openTab(startNode(t), linkNamed("mobile"), 60)
	s.run(2 * time.Second)
	var shell []tabEntity
	b.orders.Fire, b.next.Watch = true, []string{"shell"}
	b.after = func() { shell = append(shell, b.last.Drawn...) }
	s.run(3 * time.Second)
	way := shell[1].Position.Sub(shell[0].Position).Normalize()
	for n, now := range shell[1:] {
		if speed := now.Position.Sub(shell[n].Position).Dot(way) * 60; now.Entity != shell[0].Entity || speed < shellSpeed/3 || speed > 1.2*shellSpeed {
			t.Fatalf("in frame %d it moves at %v, as %+v", n, speed, now)
		}
	}
	if end := shell[len(shell)-1]; len(shell) != 180 || shell[0].ID >= 0 || uint64(end.ID) != first(s.Server.ID(s.shells[0])) || len(b.listed("spawn", "shell")) != 1 {
		t.Errorf("in %d frames, it has gone from %+v to %+v", len(shell), shell[0], end)
	}
	check(s.Server.Despawn(s.shells[0]))
	b.orders.Fire = false
	s.run(time.Second)
	check(s.Server.SetController(s.sailors[0], nil))
	b.orders.Fire = true
	s.run(2 * time.Second)
	got := fmt.Sprint(len(b.listed("cancel", "bang")), len(b.listed("cancel", "shell")), len(b.listed("despawn", "shell")), len(b.listed("disown", "sailor")))
	if got != "1 1 2 1" || len(b.last.Drawn) > 0 || b.last.Player != 0 {
		t.Errorf("it has listed %v, and draws %v", b.events, b.last.Drawn)
	}
	b.faultless(t)
}

func TestNodeSteersAShipAndHandsItBack(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, farOut, 32)
	b, landings := s.openTab(startNode(t), linkNamed("wifi"), 60), 0
	b.hop(s, &landings)
	s.run(2 * time.Second)
	hop, rough, places := b.after, 0.0, []vec{}
	b.after = func() {
		hop()
		places = append(places, b.drawn(int64(s.shipID)).Position)
		if len(places) > 2 {
			rough = max(rough, places[2].Sub(places[1]).Sub(places[1].Sub(places[0])).Len())
			places = places[1:]
		}
	}
	ecs.Set(s.Arche, s.ship, hull{0.3 * float64(ecs.TimeOf(s.Arche).Tick-1) / 20})
	check(s.Server.SetController(s.ship, s.Server.Peers()[0]))
	b.next.Inputs["ship"] = helm{10, 0.3}
	s.run(2 * time.Second)
	before := b.last.Stats.Mispredictions
	s.run(20 * time.Second)
	lead := func() float64 {
		truth := ecs.Get[components.Transform](s.Arche, s.ship)
		return b.drawn(int64(s.shipID)).Position.Sub(truth.Position).Dot(truth.Rotation.Rotate(vec{1, 0, 0}))
	}
	predicted := lead()
	b.next.Disabled = true
	s.run(2 * time.Second)
	t.Logf("a frame's step changes by up to %.3f", rough)
	if rough > 0.25 || landings < 8 || b.last.Stats.Mispredictions > before || predicted < 0 || lead() > -0.5 {
		t.Errorf("in %d landings it has %+v. The ship was %v ahead, and with prediction off is %v", landings, b.last.Stats, predicted, lead())
	}
}

func TestNodeSaysWhyAndOutlastsAHiddenTabAndACut(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, vec{}, 33)
	s.ashore = true
	b := s.openTab(startNode(t), linkNamed("wifi"), 60)
	b.orders.Move[0] = 1
	s.run(2 * time.Second)
	truth := func() *components.Transform { return ecs.Get[components.Transform](s.Arche, s.sailors[0]) }
	truth().Position[1] += 2
	s.run(time.Second)
	if got := b.last.Stats.LastMisprediction; b.last.Stats.Mispredictions != 1 || got.Cause != "server" || got.Field != "Body.Position[1]" || got.Actual != 2 || b.me().Position[1] != 2 {
		t.Errorf("a shove gives %+v", b.last.Stats)
	}

	x := truth().Position[0]
	b.next.Hidden = true
	s.run(10 * time.Second)
	b.next.Hidden = false
	s.run(time.Second)
	if truth().Position[0]-x > sailorSpeed || truth().Position[0]-x < sailorSpeed/2 || b.last.Stats.Mispredictions > 2 {
		t.Errorf("hidden for 10 s of 11, it has walked %v, with %+v", truth().Position[0]-x, b.last.Stats)
	}

	before := b.last.Stats.Mispredictions
	b.Cut()
	s.run(400 * ms)
	netsync.Stand(b.Client, b.last.Tick)
	check(b.Reconnect())
	b.next.Cut = true
	s.run(2 * time.Second)
	if b.last.Stats.Mispredictions > before || math.Abs(b.me().Position[0]-truth().Position[0]) > 1 || b.last.Error != "" {
		t.Errorf("after a cut it is at %v for %v, with %+v", b.me().Position, truth().Position, b.last.Stats)
	}
}

func TestNodesShotIsJudgedAgainstWhatItDrewEvenWhileStarved(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{Curve: interp.Smooth}, farOut, 34)
	check(netsync.Simulate(s.Server, stepSniper))
	s.join(linkNamed("wifi"), 60, nil).hop()
	s.run(time.Second)
	b := s.openTab(startNode(t), linkNamed("clean"), 144)
	s.run(time.Second)
	gun, trigger := s.NewEntity(), &orders{}
	ecs.Set(s.Arche, gun, components.At(vec{}))
	ecs.Set(s.Arche, gun, sniper{})
	must(s.Server.Replicate(gun, &netsync.Spawn{Kind: "gun"}))
	check(s.Server.SetController(gun, s.Server.Peers()[1]))
	b.next.Inputs["gun"] = trigger
	s.run(time.Second)
	frames, seen := 0, []tabEntity{}
	b.after = func() {
		frames++
		trigger.Fire = frames%5 == 0
		if trigger.Fire {
			seen = append(seen, b.drawn(int64(s.idOf(0))))
		}
		if frames%300 == 0 {
			b.Stall(time.Duration(100+frames/300%5*100) * ms)
		}
	}
	s.run(30 * time.Second)
	b.after = nil
	s.run(2 * time.Second)
	worst, counts := 0.0, map[string]int{}
	for _, m := range s.polled(netsync.StepEmitted) {
		if m.Name != fmt.Sprint(s.idOf(0)) {
			continue
		}
		var judged vec
		must(binary.Decode(m.Data, binary.LittleEndian, &judged))
		if !seen[0].Correcting {
			worst, counts[seen[0].State] = max(worst, judged.Sub(seen[0].Position).Len()), counts[seen[0].State]+1
		}
		seen = seen[1:]
	}
	t.Logf("up to %.2g off in %v", worst, counts)
	if worst > 0.001 || counts["extrapolated"] == 0 || counts["held"] == 0 || len(seen) > 0 {
		t.Error("that is too far, or too few")
	}
	b.faultless(t)
}

func TestNodeKeepsNoProjectileThatEndedAtOnce(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, vec{}, 35)
	b := s.openTab(startNode(t), linkNamed("wifi"), 60)
	s.run(2 * time.Second)
	s.endShellsAtOnce(func(s *sea, e ecs.Entity) { s.RemoveEntity(e) })
	b.orders.Fire, b.next.Watch = true, []string{"shell"}
	s.run(500 * ms)
	if len(b.listed("confirm", "shell")) != 1 || len(b.listed("despawn", "shell")) != 1 || len(b.last.Drawn) > 0 {
		t.Errorf("it has listed %v, and draws %v", b.events, b.last.Drawn)
	}
	b.faultless(t)
}

func TestNodeKeepsAnEffectThoughAStallTurnsItsCommandIntoAnIdleStep(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, vec{}, 37)
	check(netsync.Simulate(s.Server, stepDrummer))
	b := s.openTab(startNode(t), linkNamed("wifi"), 60)
	s.run(time.Second)
	ecs.Set(s.Arche, s.ship, drummer{})
	check(s.Server.SetController(s.ship, s.Server.Peers()[0]))
	s.run(2 * time.Second)
	b.Stall(1500 * ms)
	s.run(800 * ms)
	b.orders.Fire = true
	s.run(3 * time.Second)
	// The tab may be one beat ahead of the server.
	played, want := len(b.listed("event", "beat")), ecs.Get[drummer](s.Arche, s.ship).Steps/10
	if played < want || played > want+1 || len(b.listed("cancel", "beat")) > 0 || len(b.listed("cancel", "bang")) != 1 {
		t.Errorf("for %d beats and a shot that never was, it has listed %v", want, b.events)
	}
}

func TestNodeSaysThatControlWasTakenAndGivenInOneTick(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, vec{}, 38)
	check(netsync.Simulate(s.Server, stepDrummer))
	b := s.openTab(startNode(t), linkNamed("wifi"), 60)
	s.run(time.Second)
	s.regiveDrummer()
	if len(b.listed("own", "ship")) != 10 || len(b.listed("disown", "ship")) != 9 || len(b.listed("own", "sailor")) != 1 || len(b.listed("cancel", "beat")) > 0 {
		t.Errorf("it has listed %v", b.events)
	}
}

func TestNodeKeepsATeleportOneJumpThoughControlChangesWithIt(t *testing.T) {
	node := startNode(t)
	for _, script := range teleportsAndHandovers {
		s := newSea(t, netsync.ServerConfig{}, vec{}, 40)
		s.ashore = true
		b := s.openTab(node, linkNamed("wifi"), 60)
		b.next.Delay = 0.3
		s.run(4 * time.Second)
		var path []float64
		b.afterAny = func() { path = append(path, math.Round(b.drawn(int64(s.idOf(0))).Position[0])) }
		s.enact(script)
		path = slices.Compact(path)
		if !slices.Equal(path, []float64{0, 500}) {
			t.Errorf("after %q it is drawn at %v", script, path)
		}
	}
}
