package mesh_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// socketAct is something that a tab does with one of its sockets, or that happens to it.
type socketAct struct {
	Socket int
	// Open is an address, and Close a status.
	Open  string
	Close int
	Text  bool
	Data  []byte
}

// tab is a browser client in Node, which web/test/walker-played.js steps. Its sockets are on the border's network.
type tab struct {
	witness
	border  *border
	in      *json.Encoder
	out     *json.Decoder
	sockets map[int]chan socketAct
	got     chan socketAct
	// next is what its next frame is told, and last what its last one said.
	next struct {
		Now float64
		Got []socketAct
		// Keys are for a predicted player, and Stride is how far an owned one moves along y.
		Keys   keys
		Stride float64
		Input  int
		Close  bool
	}
	last struct {
		Acts   []socketAct
		Events []struct {
			Type, Name string
			ID         uint64
			Data       []byte
		}
		Places                map[uint64]vec
		Player                uint64
		Secret                bool
		Moves, Mispredictions int
		Unexplained           int
		Status                string
	}
	// act runs before each frame in which it has its player, and drawn after each frame.
	act, drawn func()
}

func (b *border) openTab(t *testing.T) *tab {
	if _, err := exec.LookPath("node"); (err != nil || testing.Short()) && os.Getenv("DRIFTLESS_WEB_TESTS") != "required" {
		t.Skip("it needs Node, and no -short")
	}
	command := exec.Command("node", "--no-warnings", "../web/test/walker-played.js")
	in, out := must(command.StdinPipe()), must(command.StdoutPipe())
	command.Stderr = os.Stderr
	check(command.Start())
	opened := &tab{border: b, in: json.NewEncoder(in), out: json.NewDecoder(out), sockets: map[int]chan socketAct{}, got: make(chan socketAct, 1<<12)}
	t.Cleanup(func() {
		for _, acts := range opened.sockets {
			close(acts)
		}
		check(errors.Join(in.Close(), command.Wait()))
	})
	b.tabs = append(b.tabs, opened)
	b.playUntil("its player", func() bool { return opened.last.Player != 0 })
	return opened
}

var tabEvents = map[string]systems.EventType{
	"spawn": systems.Spawned, "despawn": systems.Despawned, "event": systems.Emitted, "own": systems.Granted, "disown": systems.Revoked, "fault": systems.Faulted,
}

func (t *tab) frame() {
	t.next.Now, t.next.Got, t.next.Input = float64(t.border.network.now.Load())/1e6, nil, 0
	for len(t.got) > 0 {
		t.next.Got = append(t.next.Got, <-t.got)
	}
	if t.act != nil {
		t.act()
	}
	t.last.Acts, t.last.Events, t.last.Places = nil, nil, nil
	check(errors.Join(t.in.Encode(&t.next), t.out.Decode(&t.last)))
	for _, act := range t.last.Acts {
		if act.Open != "" {
			t.sockets[act.Socket] = make(chan socketAct, 1<<12)
			go t.carry(act, t.sockets[act.Socket])
		} else {
			t.sockets[act.Socket] <- act
		}
	}
	for _, e := range t.last.Events {
		if kind, known := tabEvents[e.Type]; known {
			t.events = append(t.events, systems.Event{Type: kind, ID: e.ID, Name: e.Name, Data: e.Data})
		}
	}
	if t.drawn != nil {
		t.drawn()
	}
}

// carry is one socket's life.
func (t *tab) carry(open socketAct, acts <-chan socketAct) {
	dialer := websocket.Dialer{NetDialContext: t.border.network.dial, Subprotocols: []string{"driftless.v1"}}
	conn, _, err := dialer.Dial(open.Open, nil)
	if err != nil {
		t.got <- socketAct{Socket: open.Socket, Close: websocket.CloseAbnormalClosure}
		return
	}
	defer conn.Close()
	go t.read(open.Socket, conn)
	for act := range acts {
		kind, data := websocket.BinaryMessage, act.Data
		if act.Text {
			kind = websocket.TextMessage
		} else if act.Close != 0 {
			kind, data = websocket.CloseMessage, websocket.FormatCloseMessage(act.Close, "")
		}
		_ = conn.WriteMessage(kind, data) // the reader notices a broken link
	}
}

func (t *tab) read(socket int, conn *websocket.Conn) {
	for {
		kind, data, err := conn.ReadMessage()
		if err != nil {
			closed := &websocket.CloseError{Code: websocket.CloseAbnormalClosure}
			errors.As(err, &closed)
			t.got <- socketAct{Socket: socket, Close: closed.Code}
			return
		}
		t.got <- socketAct{Socket: socket, Text: kind == websocket.TextMessage, Data: data}
	}
}

func (t *tab) input() {
	t.inputs++
	t.next.Input = t.inputs
}

func (t *tab) pace(id uint64) *pace {
	return paceOf(&t.drawn, func() vec { return t.last.Places[id] })
}

func (t *tab) checkUnbroken(moves, entities int) {
	t.border.Helper()
	t.act, t.drawn = nil, nil
	t.border.play(tickRate)
	if t.last.Moves != moves || t.last.Status != "connected" {
		t.border.Fatalf("it has moved %d times, want %d, and is %s", t.last.Moves, moves, t.last.Status)
	}
	t.border.checkWitness(&t.witness, moves, entities)
}

func TestNodeWalksAcrossAndBack(t *testing.T) {
	for name, latencies := range links {
		t.Run(name, func(t *testing.T) {
			b := newBorder(t, latencies)
			b.nodes[0].spawn(orbit{Center: vec{-8, 0, 0}, Radius: 4, Turn: 0.05}, ecs.Entity{}, &netsync.Spawn{Kind: "ship"})
			b.seat = controlled(vec{-10, 0, 0})
			p := b.openTab(t)
			b.play(tickRate)
			shots, id := 0, p.last.Player
			p.act = func() {
				p.next.Keys.Shoot = p.inputs%4 == 0
				p.input()
				if p.next.Keys.Shoot {
					shots++
				}
				if !p.last.Secret {
					t.Fatal("it has lost its private component")
				}
			}
			for _, p.next.Keys.X = range []float64{1, -1} {
				p.drawn = nil
				b.play(tickRate)
				own, beacon := p.pace(id), p.pace(b.beacons[1])
				b.play(4 * tickRate)
				own.within(t, "the player", walkSpeed, 0.01)
				beacon.within(t, "a beacon", 6, 0.15)
			}
			p.next.Keys = keys{}
			p.checkUnbroken(2, 4)
			if p.last.Mispredictions != 0 || p.listed(systems.Granted) != 1 {
				t.Errorf("it was granted its player %d times, and has %d mispredictions", p.listed(systems.Granted), p.last.Mispredictions)
			}
			inARow(t, "its own shots", p.counts("shot", id), shots)
		})
	}
}

func TestNodeCrossesAsAnOwnerAboardAShip(t *testing.T) {
	b := newBorder(t, links["uneven"])
	ship, _ := b.nodes[0].spawn(orbit{Radius: 12, Angle: -2.8, Turn: 0.02}, ecs.Entity{}, nil)
	b.seat = func(n *node, peer *netsync.Peer) { check(n.worker.Server().SetOwner(avatar(n, vec{}, ship), peer)) }
	p := b.openTab(t)
	p.act, p.next.Stride = p.input, frameTime.Seconds()
	b.play(tickRate)
	own := p.pace(p.last.Player)
	b.play(5 * tickRate)
	own.within(t, "the player", 1, 1e-6)
	p.next.Stride = 0
	p.checkUnbroken(1, 4)
	east := b.nodes[1]
	near(t, "the player on the deck", east.seat(east.entity(p.last.Player)).Local.Position, p.last.Places[p.last.Player], 0.001)
}

func TestNodeStaysUntilItCanReachTheNextWorker(t *testing.T) {
	b := newBorder(t, links["far"])
	b.network.change(func() { b.hosts[1].unreachable = true })
	b.seat = controlled(vec{5, 0, 0})
	p := b.openTab(t)
	p.act = p.input
	b.play(12 * tickRate)
	if len(b.letters(netsync.Departed)) != 0 || p.last.Status != "connected" {
		t.Fatal("it has not stayed")
	}
	b.network.change(func() { b.hosts[1].unreachable = false })
	b.playUntil("the move", func() bool { return p.last.Moves == 1 })
	p.checkUnbroken(1, 3)
}

func TestNodeOutlastsABrokenLinkAtAnyMomentOfAMove(t *testing.T) {
	for moment := range 28 {
		t.Run(fmt.Sprint(hostNames[moment%2], "-", moment), func(t *testing.T) {
			b := newBorder(t, [2]time.Duration{20 * time.Millisecond, 50 * time.Millisecond})
			b.seat = controlled(vec{-1, 0, 0})
			p := b.openTab(t)
			b.play(2 * tickRate)
			p.act, p.next.Keys.X = p.input, 1
			b.play(12 + moment/2)
			b.network.change(b.hosts[moment%2].cut)
			b.play(tickRate)
			b.playUntil("the move", func() bool { return p.last.Moves == 1 && p.last.Status == "connected" })
			p.checkUnbroken(1, 3)
			if p.last.Unexplained != 0 {
				t.Errorf("%d mispredictions are unexplained", p.last.Unexplained)
			}
		})
	}
}

func TestNodeListsOnceWhatComesAndGoesDuringAMove(t *testing.T) {
	for name, latencies := range links {
		t.Run(name, func(t *testing.T) {
			b := newBorder(t, latencies)
			b.seat = controlled(vec{-2, 0, 0})
			p := b.openTab(t)
			b.play(tickRate)
			checkListed := b.scatter()
			p.next.Keys.X = 1
			b.play(4 * tickRate)
			if p.last.Moves != 1 {
				t.Fatal("it has not moved")
			}
			checkListed(&p.witness)
		})
	}
}
