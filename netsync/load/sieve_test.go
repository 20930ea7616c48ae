package load

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/driver"
	"github.com/driftless/driftless/internal/tap"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
	"github.com/driftless/driftless/systems"
)

// deaf is a tap's listener that notes nothing.
type deaf struct{}

func (deaf) Line(*wire.Message)               {}
func (deaf) Rows(*wire.Snapshot)              {}
func (deaf) Decoded(time.Time, time.Duration) {}
func (deaf) BeforeFrame()                     {}
func (deaf) Posted(uint64)                    {}
func (deaf) Commanded(int64)                  {}

// A pond is a lake whose ducks a test moves, with one light client at its middle.
type pond struct {
	lake
	harness *nettest.Harness
	player  *nettest.Connection
	view    *ecs.World
	// drawn has the kind of each entity that the client has.
	drawn map[ecs.Entity]string
}

const pondRadius = 50

func newPond(t *testing.T, sight int, link nettest.Link, seed uint64) *pond {
	p := &pond{lake: lake{World: ecs.NewWorld(20)}, view: ecs.NewWorld(60), drawn: map[ecs.Entity]string{}}
	var err error
	p.harness, err = nettest.NewHarness(p.World, &netsync.ServerConfig{Radius: pondRadius, SendRate: 10}, seed)
	check(err)
	p.server = p.harness.Server
	p.onMessage = func(l *lake, m netsync.Message) {
		if m.Type == netsync.Joined {
			m.Peer.SetFocus(l.add("buoy", nil))
		}
	}
	check(netsync.SendComponent[Cargo](p.server, nil))
	p.AddSystem(ecs.SystemFunc(p.update), p.server)

	p.player, err = p.harness.Join(p.view, nil, link)
	check(err)
	client := p.player.Client
	*driver.Open(client) = tap.Tap{Light: true, Sight: sight, Listener: deaf{}}
	check(netsync.ReceiveComponent[Cargo](client, nil))
	p.view.AddSystem(client, ecs.SystemFunc(func(*ecs.Arche) {
		for _, event := range client.Events() {
			switch event.Type {
			case systems.Spawned:
				p.drawn[event.Entity] = event.Name
				if string(event.Data) != "of "+event.Name {
					t.Errorf("seed %d: entity %d spawned as a %q with %q", seed, event.ID, event.Name, event.Data)
				}
			case systems.Despawned:
				delete(p.drawn, event.Entity)
			case systems.Faulted:
				t.Errorf("seed %d: %v", seed, event.Err)
			}
		}
	}))
	return p
}

func (p *pond) hatch(crates int) ecs.Entity {
	duck := p.add("duck", nil)
	ecs.Set(p.Arche, duck, Cargo{crates})
	return duck
}

func (p *pond) move(duck ecs.Entity, x float64) {
	ecs.Get[components.Transform](p.Arche, duck).Position = mgl64.Vec3{x}
}

// describe says where a duck is and what it has, at either end.
func describe(world *ecs.World, duck ecs.Entity) string {
	crates := "no"
	if world.Has(duck, ecs.ComponentID[Cargo](world.Arche)) {
		crates = fmt.Sprint(ecs.Get[Cargo](world.Arche, duck).Crates)
	}
	return fmt.Sprintf("%s crates at %.0f", crates, ecs.Get[components.Transform](world.Arche, duck).Position[0])
}

// ducksDrawn describes the client's ducks, in order.
func (p *pond) ducksDrawn() (ducks []string) {
	for e, kind := range p.drawn {
		if kind == "duck" {
			ducks = append(ducks, describe(p.view, e))
		}
	}
	slices.Sort(ducks)
	return ducks
}

func TestAFreePlaceGoesToAnEntityThatWasLeftOut(t *testing.T) {
	p := newPond(t, 2, nettest.Link{}, 1)
	first, second := p.hatch(1), p.hatch(2)
	p.harness.Run(time.Second)
	p.move(p.hatch(3), 7)
	p.harness.Run(time.Second)
	p.RemoveEntity(first)
	p.RemoveEntity(second)
	p.harness.Run(time.Second)
	if got := p.ducksDrawn(); !slices.Equal(got, []string{"3 crates at 7"}) {
		t.Errorf("it draws %q", got)
	}
}

func TestAnEntityThatComesBackIntoSightTakesOnePlace(t *testing.T) {
	p := newPond(t, 2, nettest.Link{}, 1)
	duck := p.hatch(1)
	for _, x := range []float64{0, 3 * pondRadius, 0} {
		p.move(duck, x)
		p.harness.Run(2 * time.Second)
	}
	p.hatch(2)
	p.harness.Run(time.Second)
	if got := p.ducksDrawn(); len(got) != 2 {
		t.Errorf("it draws %q", got)
	}
}

func TestAnEntityThatIsGrantedDuringAnOutageKeepsItsKindAndData(t *testing.T) {
	p := newPond(t, 0, nettest.Link{}, 1)
	duck := p.hatch(5)
	p.harness.Run(time.Second)
	p.player.Stall(time.Second)
	check(p.server.SetOwner(duck, p.server.Peers()[0]))
	p.harness.Run(500 * time.Millisecond)
	check(p.player.Reconnect())
	p.harness.Run(2 * time.Second)
	if got := p.ducksDrawn(); !slices.Equal(got, []string{"5 crates at 0"}) || len(p.player.Client.Owned()) != 1 {
		t.Errorf("it draws %q, of %v", got, p.drawn)
	}
}

func TestALightClientEndsWithItsPlacesFullOfWhatIsThere(t *testing.T) {
	const sight = 3
	for seed := range uint64(60) {
		p := newPond(t, sight, nettest.Link{Latency: 40 * time.Millisecond, Jitter: 10 * time.Millisecond}, seed)
		random := rand.New(rand.NewPCG(seed, 0))
		var ducks []ecs.Entity
		for step := range 300 {
			switch n, deed := random.IntN(max(len(ducks), 1)), random.IntN(40); {
			case deed == 0:
				check(p.player.Reconnect())
			case deed < 10 || len(ducks) < 6:
				ducks = append(ducks, p.hatch(step))
			case deed < 20:
				p.move(ducks[n], 1)
				p.harness.Run(time.Duration(random.IntN(2)) * 50 * time.Millisecond)
				p.RemoveEntity(ducks[n])
				ducks = slices.Delete(ducks, n, n+1)
			case deed < 25:
				ecs.Set(p.Arche, ducks[n], Cargo{step})
			default:
				p.move(ducks[n], float64(random.IntN(20)+random.IntN(2)*3*pondRadius))
			}
			p.harness.Run(time.Duration(random.IntN(2)) * 50 * time.Millisecond)
		}
		p.harness.Run(3 * time.Second)
		var near []string
		for _, duck := range ducks {
			if ecs.Get[components.Transform](p.Arche, duck).Position[0] < pondRadius {
				near = append(near, describe(p.World, duck))
			}
		}
		got := p.ducksDrawn()
		if len(got) != min(sight, len(near)) || slices.ContainsFunc(got, func(duck string) bool { return !slices.Contains(near, duck) }) {
			t.Errorf("seed %d: it draws %q, of %q", seed, got, near)
		}
	}
}
