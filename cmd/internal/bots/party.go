package bots

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

const (
	frameRate = 60
	// longestGrant is how long after its first frame a relay's client has its player, with much to spare.
	longestGrant = 2 * time.Second
)

// Party is some clients of a relay, each with a player to move.
type Party struct {
	URL     string
	Players []*Bot
	// Config is every client's, but only the first records. It needs a Logger.
	Config netsync.ClientConfig

	joined int
	// announced holds the ids of the remote players that have been logged.
	announced sync.Map
	// granted says that some client has been given a player.
	granted atomic.Bool
	warning sync.Once
}

// errOver tells the end of a party from the failure of one of its clients.
var errOver = errors.New("the party is over")

// Play connects the clients and plays until the context ends, which is no
// error, or until one of them fails for good.
func (p *Party) Play(ctx context.Context) error {
	playing, end := context.WithCancelCause(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, func() { end(errOver) })()
	var clients sync.WaitGroup
	for _, bot := range p.Players {
		world, client, err := p.join(playing, bot, end)
		if err != nil {
			end(err)
			break
		}
		p.joined++
		clients.Go(func() {
			_ = world.Run(playing) // its error is the context's
			client.Close()
		})
	}
	clients.Wait()
	if err := context.Cause(playing); !errors.Is(err, errOver) {
		return err
	}
	if p.joined == 0 {
		return errors.New("no answer from the server in the time given")
	}
	p.warnUnlessGranted()
	return nil
}

func (p *Party) warnUnlessGranted() {
	if !p.granted.Load() {
		p.warning.Do(func() {
			p.Config.Logger.Warn("no bot has been given a player to move, so the server is not a relay: to play a game of your own, write its bot with netsync/load")
		})
	}
}

// Joined returns how many clients got a connection.
func (p *Party) Joined() int { return p.joined }

func (p *Party) join(ctx context.Context, bot *Bot, fail func(error)) (*ecs.World, *netsync.Client, error) {
	world, config := ecs.NewWorld(frameRate), p.Config
	if p.joined > 0 {
		config.Record = nil
	}
	client, err := netsync.NewClient(world, &config)
	if err != nil {
		return nil, nil, err
	}
	if err := client.Dial(ctx, p.URL); err != nil {
		return nil, nil, err
	}
	pilot := NewPilot(client, bot)
	still, drawn := map[uint64]remote{}, 0
	world.AddSystem(pilot, client, ecs.SystemFunc(func(w *ecs.Arche) {
		p.announce(w, client, still)
		if _, ok := client.Player(); ok {
			p.granted.Store(true)
		} else if _, drawing := client.RenderTick(); drawing {
			drawn++
		}
		if drawn == int(longestGrant.Seconds()*frameRate) {
			p.warnUnlessGranted()
		}
		if err := cmp.Or(client.Err(), pilot.Err()); err != nil {
			fail(err)
		}
	}))
	return world, client, nil
}

// A remote is another's player that has not been seen to move yet.
type remote struct {
	entity   ecs.Entity
	position mgl64.Vec3
	rotation mgl64.Quat
	seen     bool
}

// announce logs the remote players that moved by interpolation in this frame
// for the first time.
func (p *Party) announce(w *ecs.Arche, client *netsync.Client, still map[uint64]remote) {
	for _, event := range client.Events() {
		switch event.Type {
		case systems.Spawned:
			still[event.ID] = remote{entity: event.Entity}
		case systems.Despawned:
			delete(still, event.ID)
		}
	}
	interpolation, transform := ecs.ComponentID[components.InterpolationComponent](w), ecs.ComponentID[components.Transform](w)
	for id, last := range still {
		if !w.Alive(last.entity) || !w.Has(last.entity, interpolation) || !w.Has(last.entity, transform) {
			continue
		}
		now := (*components.Transform)(w.Get(last.entity, transform))
		smooth := (*components.InterpolationComponent)(w.Get(last.entity, interpolation)).State == interp.Interpolated
		if !smooth || !last.seen || now.Position == last.position && now.Rotation == last.rotation {
			still[id] = remote{last.entity, now.Position, now.Rotation, smooth}
			continue
		}
		delete(still, id)
		if _, logged := p.announced.LoadOrStore(id, true); !logged {
			p.Config.Logger.Info("remote player moves smoothly", "id", id, "delay", client.Stats().Delay)
		}
	}
}
