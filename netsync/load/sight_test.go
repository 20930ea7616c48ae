package load

import (
	"fmt"
	"maps"
	"testing"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// sightings is what each bot has, by its number: how many entities of each kind, and whatever else it notes.
type sightings map[int]map[string]int

func (s sightings) bot(note func(b *Bot, seen map[string]int)) func(*Bot) (func() error, error) {
	return func(b *Bot) (func() error, error) {
		seen, kinds := map[string]int{}, map[ecs.Entity]string{}
		s[b.Number] = seen
		return func() error {
			for _, event := range b.Client.Events() {
				switch event.Type {
				case systems.Spawned:
					kinds[event.Entity] = event.Name
					seen[event.Name]++
					if string(event.Data) != "of "+event.Name {
						return fmt.Errorf("a %s spawned with %q", event.Name, event.Data)
					}
				case systems.Despawned:
					seen[kinds[event.Entity]]--
				case systems.Emitted:
					if event.Entity.IsZero() {
						return fmt.Errorf("an event is about entity %d, which it has not got", event.ID)
					}
				case systems.Faulted:
					return event.Err
				}
			}
			note(b, seen)
			return nil
		}, netsync.ReceiveComponent[Cargo](b.Client, nil)
	}
}

func TestALightBotDrawsAFewOfEachKindAndCountsAllThatItIsSent(t *testing.T) {
	seen := sightings{}
	game := Game{Sight: 3, Bot: seen.bot(func(*Bot, map[string]int) {}), World: lakeOf(40, func(l *lake, m netsync.Message) {
		l.add("player", m.Peer)
	})}
	whole := measured(t, game, "--virtual --clients 6 --duration 2s --sight=-1")
	light := measured(t, game, "--virtual --clients 6 --duration 2s")
	for number, want := range map[int]map[string]int{0: {"raft": 40, "player": 6}, 1: {"raft": 3, "player": 4}, 5: {"raft": 3, "player": 4}} {
		if !maps.Equal(seen[number], want) {
			t.Errorf("bot %d has %v, want %v", number, seen[number], want)
		}
	}
	if light.Updates != whole.Updates || light.BytesDown != whole.BytesDown || !light.OK {
		t.Errorf("light bots had %d updates and %v bytes a second, and whole ones %d and %v", light.Updates, light.BytesDown, whole.Updates, whole.BytesDown)
	}
}

func TestALightBotIsGivenWhatItComesToOwnAndWhatCarriesThat(t *testing.T) {
	seen := sightings{}
	r := measured(t, Game{
		Bot: seen.bot(func(b *Bot, seen map[string]int) {
			if ecs.TimeOf(b.World.Arche).Tick == 120 {
				_, err := b.Client.Input(nil)
				check(err)
			}
			if me, ok := b.Client.Player(); ok && b.World.Has(me, ecs.ComponentID[Cargo](b.World.Arche)) {
				seen["my crates"] = ecs.Get[Cargo](b.World.Arche, me).Crates
				if raft := ecs.Get[components.Container](b.World.Arche, me).Entity; !raft.IsZero() {
					seen["crates below"] = ecs.Get[Cargo](b.World.Arche, raft).Crates
					seen["height"] = int(ecs.Get[components.Transform](b.World.Arche, me).Position[2] + 0.5)
				}
			}
		}),
		World: func(room string, world *ecs.World, server *netsync.Server) error {
			chests := map[*netsync.Peer]ecs.Entity{}
			return lakeOf(8, func(l *lake, m netsync.Message) {
				switch m.Type {
				case netsync.Joined:
					chests[m.Peer] = l.add("chest", nil)
					ecs.Set(l.Arche, chests[m.Peer], Cargo{77})
				case netsync.Input:
					ecs.Set(l.Arche, chests[m.Peer], components.Container{Entity: l.rafts[6]})
					check(server.Emit(l.rafts[2], "creak", nil))
					check(server.SetOwner(chests[m.Peer], m.Peer))
				}
			})(room, world, server)
		},
	}, "--virtual --clients 3 --duration 3s --sight 0 --link wifi")
	if want := map[string]int{"chest": 1, "raft": 1, "my crates": 77, "crates below": 7, "height": 6}; !maps.Equal(seen[2], want) || !r.OK {
		t.Errorf("it has %v, want %v. %v failed", seen[2], want, r.Failures())
	}
}

func TestALightBotsPlacesAreTakenAgainAsEntitiesComeAndGo(t *testing.T) {
	seen := sightings{}
	measured(t, Game{
		Sight: 2,
		Bot: seen.bot(func(b *Bot, seen map[string]int) {
			seen["most"] = max(seen["most"], seen["duck"])
			if seen["duck"] > 0 {
				seen["last"] = int(ecs.TimeOf(b.World.Arche).Elapsed.Seconds())
			}
		}),
		World: func(room string, world *ecs.World, server *netsync.Server) error {
			pond := &lake{World: world, server: server}
			var ducks []ecs.Entity
			world.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
				if tick := ecs.TimeOf(w).Tick; tick < 160 {
					ducks = append(ducks, pond.add("duck", nil))
				}
				if tick := ecs.TimeOf(w).Tick; tick >= 10 && len(ducks) > 0 {
					world.RemoveEntity(ducks[0])
					ducks = ducks[1:]
				}
			}))
			return lakeOf(1, nil)(room, world, server)
		},
	}, "--virtual --clients 2 --link mobile --stall 500ms --stall-at 2s")
	// A place is free once the despawn has come, and so a little before that is drawn.
	if got := seen[1]; got["duck"] != 0 || got["most"] > 4 || got["last"] != 8 || seen[0]["most"] < 10 {
		t.Errorf("it has %v, and the observer %v", got, seen[0])
	}
}
