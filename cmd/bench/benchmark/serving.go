package benchmark

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/go-gl/mathgl/mgl64"
	arche "github.com/mlange-42/arche/ecs"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

const (
	servedClients = 10
	// Each entity circles its own point of a square grid. A client's radius then
	// takes in about 100 of them.
	gridSpacing  = 10
	circleRadius = 5
	viewRadius   = 56
	// One in this many moves on a resting server.
	servedMoverEvery = 100
	// joinTicks is how long a client may take to get its first updates.
	joinTicks = 10
)

// serving is a trial of the sending end. A frame is one tick of a server that
// sends in every tick, with the default second of rewind. The clients have no
// sockets, and only answer pings.
type serving struct {
	world       *ecs.World
	transformID ecs.ID
	server      *netsync.Server
	clients     []servedClient

	// entities is by slot, row after row of the grid, and movers lists the slots
	// that move.
	entities []ecs.Entity
	columns  int
	movers   []int

	// ticks counts the ticks that have run. unread is true until the clients have
	// taken the last tick's packets.
	ticks  int
	unread bool
}

type servedClient struct {
	line *netsync.Line
	// peer is nil until the client has joined.
	peer *netsync.Peer
	// focus is the slot that the client sees from.
	focus int
	// updates is the peer's count of waypoints at the last tick that was read.
	updates uint64
}

func newServing(sc *scenario, n int, extend func(*ecs.World)) (*serving, error) {
	s := &serving{columns: int(math.Sqrt(float64(n)))}
	s.buildWorld(n)
	var err error
	s.server, err = netsync.NewServer(s.world, &netsync.ServerConfig{Radius: viewRadius, Now: s.now})
	if err != nil {
		return nil, err
	}
	for slot, e := range s.entities {
		if _, err := s.server.Replicate(e, nil); err != nil {
			return nil, err
		}
		if !sc.resting || slot%servedMoverEvery == 0 {
			s.movers = append(s.movers, slot)
		}
	}
	for i := range servedClients {
		line, err := s.server.Accept(netsync.Hello{})
		if err != nil {
			return nil, err
		}
		focus := s.focusOf(i)
		s.clients = append(s.clients, servedClient{line: line, focus: focus})
		// A focus always moves, so every client is due an update in every tick.
		if !slices.Contains(s.movers, focus) {
			s.movers = append(s.movers, focus)
		}
	}
	s.world.AddSystem(&joins{serving: s})
	if extend != nil {
		extend(s.world)
	}
	s.world.AddSystem(s.server)
	return s, nil
}

// buildWorld makes the world and its entities, with no server.
func (s *serving) buildWorld(n int) {
	s.world = ecs.NewWorld(tickRate)
	s.transformID = ecs.ComponentID[components.Transform](s.world.Arche)
	s.entities = populate(arche.NewBuilder(s.world.Arche, s.transformID), n)
	for slot := range s.entities {
		s.place(slot)
	}
}

// focusOf spreads the clients over the grid: evenly along the rows, and by the
// golden ratio across them.
func (s *serving) focusOf(client int) int {
	rows := len(s.entities) / s.columns
	row := rows * (2*client + 1) / (2 * servedClients)
	_, across := math.Modf(float64(client+1) * math.Phi)
	return row*s.columns + int(across*float64(s.columns))
}

// place writes a slot's pose for the coming tick. An entity turns by 0.01 to 0.06
// radians a tick, and goes round its circle at half that rate.
func (s *serving) place(slot int) {
	yaw := float64(slot) + float64(s.ticks)*float64(10+slot%50)/1000
	sin, cos := math.Sincos(yaw / 2)
	centre := mgl64.Vec3{float64(slot % s.columns), float64(slot / s.columns)}.Mul(gridSpacing)
	t := components.At(centre.Add(mgl64.Vec3{cos, sin}.Mul(circleRadius)))
	t.Rotation = mgl64.Quat{W: cos, V: mgl64.Vec3{0, 0, sin}}
	*(*components.Transform)(s.world.Get(s.entities[slot], s.transformID)) = t
}

func (s *serving) now() time.Time {
	return time.Unix(0, 0).Add(time.Duration(s.ticks) * time.Second / tickRate)
}

func (s *serving) prepare() error {
	for _, slot := range s.movers {
		s.place(slot)
	}
	return s.check()
}

func (s *serving) step() error {
	s.ticks++
	s.world.Step()
	s.unread = true
	return nil
}

// check has the clients read the last tick's packets, and returns an error
// unless each got a snapshot with updates in it.
func (s *serving) check() error {
	if !s.unread {
		return nil
	}
	s.unread = false
	for i := range s.clients {
		served := s.clients[i].read(s.now())
		if !served && s.ticks > joinTicks {
			return fmt.Errorf("client %d got no snapshot with updates in tick %d", i, s.ticks)
		}
	}
	return nil
}

// read takes a client's packets and answers its pings. It says whether a snapshot
// with updates has come since the last call.
func (c *servedClient) read(now time.Time) bool {
	gotSnapshot := false
	for {
		packet, ok := c.line.Take()
		if !ok {
			break
		}
		switch packet.Type {
		case netsync.BinaryPacket:
			gotSnapshot = true
		case netsync.PingPacket:
			c.line.Put(netsync.Packet{Type: netsync.PongPacket, Data: packet.Data}, now)
		}
	}
	if c.peer == nil {
		return false
	}
	before := c.updates
	c.updates = c.peer.Stats().Updates
	return gotSnapshot && c.updates > before
}

// warmUp is long enough for the second of rewind to fill, and to be reused.
func (s *serving) warmUp() int { return 3 * tickRate }

func (s *serving) schedule() *ecs.World { return s.world }

// release swaps the world for an equal one that no server has touched. So arche's
// own memory is not reported, and whatever the server has stored in the world is.
func (s *serving) release() {
	s.world.Close()
	s.server = nil
	s.clients = nil
	s.buildWorld(len(s.entities))
}

// joins is the game's system that gives each new client its focus.
type joins struct {
	*serving
	joined int
}

func (*joins) Initialize(*ecs.Arche) {}
func (*joins) Finalize(*ecs.Arche)   {}

// Update relies on clients joining in the order in which they were accepted.
func (j *joins) Update(*ecs.Arche) {
	for _, m := range j.server.Poll() {
		if m.Type == netsync.Joined {
			c := &j.clients[j.joined]
			j.joined++
			c.peer = m.Peer
			c.peer.SetFocus(j.entities[c.focus])
		}
	}
}
