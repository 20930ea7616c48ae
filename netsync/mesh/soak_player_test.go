package mesh_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/mlange-42/arche/generic"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
	"github.com/driftless/driftless/netsync/webtransport"
)

// The last link is narrower than the stream at its full rate.
var soakLinks = []string{"clean", "wifi", "mobile", "lossy", "latency=20ms,bandwidth=48kbit"}

// soakPlayer is a client on a real socket. It wanders over the borders and the ships, and shoots.
type soakPlayer struct {
	*ecs.World
	soak   *soak
	name   string
	number int
	client *netsync.Client
	socket atomic.Pointer[net.Conn]

	target      vec
	inputs      int
	asleepUntil time.Time
	stepped     time.Time
}

func (s *soak) join() *soakPlayer {
	s.joined++
	linkName, protocol, datagrams := soakLinks[s.joined%len(soakLinks)], netsync.Binary, s.joined%2 == 0
	if linkName == "clean" && s.joined%3 == 0 {
		protocol = netsync.JSON
	}
	p := &soakPlayer{World: ecs.NewWorld(tickRate * framesPerTick), soak: s, number: s.joined, stepped: time.Now()}
	p.name = fmt.Sprintf("player %d (%s, datagrams %v)", s.joined, linkName, datagrams)

	link := must(nettest.ParseLink(linkName))
	dialer := link.Dialer(s.Uint64())
	dial := dialer.NetDialContext
	dialer.NetDialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		socket, err := dial(ctx, network, address)
		if err == nil {
			p.socket.Store(&socket)
		}
		return socket, err
	}
	p.client = must(netsync.NewClient(p.World, &netsync.ClientConfig{Protocol: protocol, Token: strconv.Itoa(s.joined), Dialer: dialer}))
	if datagrams {
		webtransport.Enable(p.client, &webtransport.ClientConfig{ListenPacket: link.ListenPacket(s.Uint64())})
	}
	check(errors.Join(
		netsync.Predict(p.client, stepSailor),
		netsync.ReceiveComponent[course](p.client, nil), netsync.ReceiveComponent[mood](p.client, nil), netsync.ReceiveComponent[purse](p.client, nil),
	))
	p.AddSystem(p.client)
	return p
}

func (p *soakPlayer) frame(now time.Time) {
	if now.Before(p.asleepUntil) {
		return
	}
	me, playing := p.client.Player()
	if playing {
		check(netsync.SetInput(p.client, me, p.keys(me)))
	}
	if playing && p.soak.calmRound.Load() == 0 && p.soak.IntN(10) == 0 {
		if _, err := p.client.Input(strconv.AppendInt(nil, int64(p.inputs+1), 10)); err == nil { // the outbox may be full
			p.inputs++
		}
	}
	p.Advance(now.Sub(p.stepped))
	p.stepped = now
	if err := p.client.Err(); err != nil {
		p.soak.Fatalf("%s gave up: %v", p.name, err)
	}
	p.checkPurses()
}

func (p *soakPlayer) keys(me ecs.Entity) sailorKeys {
	if p.soak.calmRound.Load() != 0 {
		return sailorKeys{}
	}
	way := p.target.Sub(transformOf(p.World, me).Position)
	if way.Len() < 1 || p.soak.IntN(600) == 0 {
		p.target = vec{40*p.soak.Float64() - 20, 40*p.soak.Float64() - 20, 0}
		return sailorKeys{}
	}
	way = way.Normalize()
	return sailorKeys{X: way[0], Y: way[1], Shoot: p.soak.IntN(120) == 0}
}

// checkPurses fails if the client has that of any player but its own.
func (p *soakPlayer) checkPurses() {
	for query := generic.NewFilter1[purse]().Query(p.Arche); query.Next(); {
		if holder := query.Get().Holder; holder != p.number {
			p.soak.Errorf("%s has the purse of player %d", p.name, holder)
		}
	}
}

// differs says how the client's world is not the workers', once all is calm.
func (p *soakPlayer) differs(truth soakTruth) error {
	me, playing := p.client.Player()
	if !playing || !p.client.Connected() {
		return errors.New("it is not playing")
	}
	id, _ := p.client.ID(me)
	at, coins := transformOf(p.World, me).Position, ecs.Get[purse](p.Arche, me)
	if want, ok := truth.purses[id]; !ok || coins == nil || *coins != want {
		return fmt.Errorf("its purse is %v, want %v", coins, want)
	}
	renderTick, _ := p.client.RenderTick()
	for id, c := range truth.courses {
		e, drawn := p.client.Entity(id)
		if !drawn {
			if c.at(renderTick).Position.Sub(at).Len() < 0.8*soakRadius {
				return fmt.Errorf("it does not draw entity %d, which is in sight: %s", id, p.soak.whereabouts(id))
			}
			continue
		}
		if m := ecs.Get[mood](p.Arche, e); m == nil || m.Level != p.soak.calmRound.Load() {
			return fmt.Errorf("the mood of entity %d is %v: %v, %v", id, m, ecs.Get[course](p.Arche, e), p.client.Interpolation().Explain(e))
		}
		if off := offCourse(c, transformOf(p.World, e).Position, renderTick); off > 0.1 {
			return fmt.Errorf("it draws entity %d %.2f off its course", id, off)
		}
	}
	for query := generic.NewFilter1[components.Transform]().Query(p.Arche); query.Next(); {
		id, _ := p.client.ID(query.Entity())
		_, isPlayer := truth.purses[id]
		if _, isOnCourse := truth.courses[id]; !isPlayer && !isOnCourse {
			defer query.Close()
			return fmt.Errorf("it draws the %s %d, which should be gone: %v%s", p.client.Kind(query.Entity()), id, p.client.Interpolation().Explain(query.Entity()), p.soak.whereabouts(id))
		}
	}
	return nil
}

// offCourse is the distance to the nearest place of the last second. A slowed entity is drawn up to that much later.
func offCourse(c course, drawn vec, renderTick float64) float64 {
	least := math.Inf(1)
	for ago := 0.0; ago <= tickRate; ago += 0.25 {
		least = min(least, c.at(renderTick-ago).Position.Sub(drawn).Len())
	}
	return least
}
