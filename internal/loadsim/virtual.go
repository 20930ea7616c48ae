package loadsim

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/driver"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
)

// A simulation is a run in virtual time. It reads no wall clock and no memory
// figures, so that a seed always gives the same result.
type simulation struct {
	*Run
	tally measure.Tally
	// Each room has a harness of its own. They take turns to run, and current is the one whose time it is.
	rooms   []*virtualRoom
	byName  map[string]*virtualRoom
	current *virtualRoom

	// seats has the observer first.
	seats    []virtualSeat
	turnover Turnover
	planted  bool
}

type virtualRoom struct {
	*nettest.Harness
	world *ecs.World
}

type virtualSeat struct {
	// client is nil if the server has refused it.
	client     *client
	connection *nettest.Connection
	generation int
}

func (r *Run) inVirtualTime(ctx context.Context) (*measure.Result, error) {
	s := &simulation{Run: r, byName: map[string]*virtualRoom{}, seats: make([]virtualSeat, r.Clients-r.observerPlace())}
	r.Now = s.now
	defer s.close()
	for place := 0; place < len(s.seats) && (place == 0 || ctx.Err() == nil); place++ {
		r.progress("connecting", float64(place)/float64(len(s.seats)))
		if err := s.join(place); err != nil {
			return nil, err
		}
	}
	r.settle(ctx, s.pass)
	counted := r.count(ctx, s.pass)
	for place := range s.seats {
		s.leave(place)
	}
	return measure.NewResult(&s.tally, r.Clients, counted), nil
}

func (s *simulation) now() time.Duration {
	if s.current == nil {
		return 0
	}
	return s.current.Now().Sub(s.start)
}

// room opens a room if it is new.
func (s *simulation) room(name string) (*virtualRoom, error) {
	if room := s.byName[name]; room != nil {
		return room, nil
	}
	if len(s.rooms) == maxRooms {
		return nil, errTooManyRooms
	}
	room, config, now := &virtualRoom{world: ecs.NewWorld(s.game.TickRate)}, s.serverConfig(), s.now()
	var err error
	room.Harness, err = nettest.NewHarness(room.world, config, s.Seed+uint64(len(s.rooms))<<32)
	if err != nil {
		return nil, err
	}
	if len(s.rooms) == 0 {
		s.start = room.Now()
		s.stream.Store(s.game.stream())
	}
	// Its clock catches up with the others', while its world stands still.
	room.Pause(now)
	room.Run(now)
	*driver.Open(room.Harness) = func(token string, hello *netsync.Hello) error { return authenticate(config, token, hello) }
	s.rooms, s.byName[name], s.current = append(s.rooms, room), room, room
	return room, s.game.World(name, room.world, room.Server)
}

// authenticate asks a game who a client is, with the request that it would have had over a socket.
func authenticate(config *netsync.ServerConfig, token string, hello *netsync.Hello) (err error) {
	request := &http.Request{Method: http.MethodGet, URL: &url.URL{Path: "/ws"}, Header: bearer(token), RemoteAddr: "127.0.0.1:0"}
	if config.Identify != nil {
		hello.Identity, hello.Data, err = config.Identify(request)
	} else if config.Authenticate != nil {
		hello.Identity, err = config.Authenticate(request)
	}
	if err != nil {
		return fmt.Errorf("not authenticated: %w", err)
	}
	return nil
}

// join fills a seat. If the server refuses the observer, that is an error, and for any other a drop.
func (s *simulation) join(place int) error {
	seat := &s.seats[place]
	role, err := s.newRole(place+s.observerPlace(), seat.generation)
	if err != nil {
		return err
	}
	seat.generation++
	room, err := s.room(role.room)
	if err != nil {
		return err
	}
	world, config := s.equip(role)
	connection, err := room.Join(world, config, s.virtualLink())
	if err != nil && role.observes {
		return err
	} else if err != nil {
		s.tally.Drop(err)
		return nil
	}
	c, err := s.newClient(role, world, connection.Client, &s.tally)
	if err != nil {
		return errors.Join(err, connection.Leave())
	}
	connection.Delivered = func(transit time.Duration) { c.gauge.heard(s.now(), transit) }
	// Like a client on a socket, it comes back. A refusal closes its line, and shows in its next frame.
	c.lost = func() { _ = connection.Reconnect() }
	seat.client, seat.connection = c, connection
	return nil
}

func (s *simulation) leave(place int) {
	if seat := &s.seats[place]; seat.client != nil {
		seat.client.finish()
		s.Fail(seat.connection.Leave())
		seat.client.close()
		seat.client = nil
	}
}

func (s *simulation) pass(d time.Duration) {
	if elapsed, counting := s.Elapsed(s.now()); counting && s.Stall.Length > 0 && !s.planted && elapsed+d > s.Stall.At {
		s.advance(s.Stall.At - elapsed)
		s.plant()
		d -= s.Stall.At - elapsed
	}
	s.advance(d)
	s.turnover.Pass(s.Churn*d.Seconds(), len(s.seats)-1, func(n int) {
		s.leave(n + 1)
		s.Fail(s.join(n + 1))
	})
}

func (s *simulation) advance(d time.Duration) {
	for _, s.current = range s.rooms {
		s.current.Run(d)
	}
}

// plant holds up every link, every server or every client.
func (s *simulation) plant() {
	s.planted = true
	length, now := s.Stall.Length, s.now()
	if s.Stall.In == measure.Server {
		s.server.add(now, now+length)
		for _, room := range s.rooms {
			room.Pause(length)
		}
		return
	}
	hold := (*nettest.Connection).Stall
	if s.Stall.In == measure.Generator {
		s.generator.add(now, now+length)
		hold = (*nettest.Connection).Pause
	}
	for _, seat := range s.seats {
		if seat.client != nil {
			hold(seat.connection, length)
		}
	}
}

func (s *simulation) close() {
	for place := range s.seats {
		s.leave(place)
	}
	for _, room := range s.rooms {
		room.world.Close()
	}
}
