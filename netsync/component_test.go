package netsync_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	arche "github.com/mlange-42/arche/ecs"
	"github.com/mlange-42/arche/listener"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

type (
	health struct {
		HP     int32
		Shield float64 `net:"number,precision=0.01"`
	}
	ammo    struct{ Rounds uint64 }
	stunned struct{}
	target  struct{ Enemy ecs.Entity }
)

func (r *rig) joinReceiving(config netsync.ClientConfig, latency time.Duration) *player {
	p := r.join(config, latency, 0)
	check(netsync.ReceiveComponent[health](p.client, nil))
	check(netsync.ReceiveComponent[ammo](p.client, nil))
	check(netsync.ReceiveComponent[stunned](p.client, nil))
	check(netsync.ReceiveComponent[target](p.client, nil))
	return p
}

func newComponentRig(t testing.TB, config netsync.ServerConfig) *rig {
	r := newRig(t, config)
	check(netsync.SendComponent[health](r.server, nil))
	check(netsync.SendComponent[ammo](r.server, &netsync.ComponentConfig{OwnerOnly: true}))
	check(netsync.SendComponent[stunned](r.server, nil))
	check(netsync.SendComponent[target](r.server, nil))
	return r
}

// seen returns a client's component of the entity with an id, or nil.
func seen[T any](g *guest, id uint64) *T { return ecs.Get[T](g.Arche, first(g.client.Entity(id))) }

func TestAComponentIsThereAtTheSpawnAndFollowsTheServers(t *testing.T) {
	bothProtocols(t, func(t *testing.T, protocol netsync.Protocol) {
		r := newComponentRig(t, netsync.ServerConfig{})
		e, id := r.spawn(vec{}, &netsync.Spawn{Kind: "orc"})
		ecs.Set(r.Arche, e, health{HP: 100})
		r.run(time.Second)
		p, heard := r.joinReceiving(netsync.ClientConfig{Protocol: protocol}, 40*ms), []health{}
		added := listener.NewCallback(func(w *arche.World, event arche.EntityEvent) {
			heard = append(heard, *ecs.Get[health](w, event.Entity))
		}, 1<<2, ecs.ComponentID[health](p.Arche))
		p.SetListener(&added)
		p.drawn = func(float64) {
			if p.sees(id) && seen[health](p.guest, id) == nil {
				t.Fatal("the entity has spawned without its component")
			}
		}
		r.run(time.Second)
		if !slices.Equal(heard, []health{{HP: 100}}) || p.client.Kind(first(p.client.Entity(id))) != "orc" {
			t.Fatalf("a listener heard %v", heard)
		}

		ecs.Get[health](r.Arche, e).HP = 60
		ecs.Set(r.Arche, e, stunned{})
		r.run(500 * ms)
		query := p.Query(ecs.All(ecs.ComponentID[health](p.Arche), ecs.ComponentID[stunned](p.Arche), p.transformID))
		if query.Count() != 1 || seen[health](p.guest, id).HP != 60 {
			t.Errorf("the client's query finds %d, and its health is %v", query.Count(), seen[health](p.guest, id))
		}
		query.Close()
		r.Remove(e, ecs.ComponentID[stunned](r.Arche))
		r.run(500 * ms)
		if p.Has(first(p.client.Entity(id)), ecs.ComponentID[stunned](p.Arche)) {
			t.Error("the entity is still stunned")
		}
	})
}

func TestNoByteOfAPrivateComponentReachesAnotherClient(t *testing.T) {
	// Only the secret differs between two games, so the others must get the very same bytes.
	play := func(secret uint64) (strangers, owners []byte) {
		r := newComponentRig(t, netsync.ServerConfig{})
		owner, heir, stranger := r.joinReceiving(netsync.ClientConfig{}, 0), r.joinReceiving(netsync.ClientConfig{}, 0), r.joinReceiving(netsync.ClientConfig{}, 0)
		owner.down.tap = func(p netsync.Packet) { owners = append(owners, p.Data...) }
		heir.down.tap = func(p netsync.Packet) { strangers = append(strangers, p.Data...) }
		stranger.down.tap = heir.down.tap
		r.run(200 * ms)
		e, id := r.spawn(vec{}, &netsync.Spawn{Owner: r.peer(0), Always: true})
		for step := range uint64(8) {
			ecs.Set(r.Arche, e, ammo{secret << step})
			r.run(100 * ms)
			if step%3 == 0 {
				heir.cut()
				r.run(100 * ms)
				heir.connect()
			}
		}
		if got := seen[ammo](owner.guest, id); got == nil || got.Rounds == 0 {
			t.Fatalf("the owner has %v", got)
		}
		ecs.Set(r.Arche, e, ammo{1})
		check(r.server.SetOwner(e, r.peer(1)))
		r.run(time.Second)
		if old, now := seen[ammo](owner.guest, id), seen[ammo](heir.guest, id); old != nil || now == nil || now.Rounds != 1 {
			t.Fatalf("the old owner has %v, and the new one %v", old, now)
		}
		return strangers, owners
	}
	a, ownersA := play(3)
	b, ownersB := play(1<<50 + 12345)
	if !bytes.Equal(a, b) || bytes.Equal(ownersA, ownersB) {
		t.Errorf("the others' bytes are the same: %v, and the owner's: %v", bytes.Equal(a, b), bytes.Equal(ownersA, ownersB))
	}
}

func TestAReferenceFollowsItsEntityInAndOutOfSight(t *testing.T) {
	r := newComponentRig(t, netsync.ServerConfig{Radius: 10})
	p := r.joinReceiving(netsync.ClientConfig{}, 0)
	hunter, id := r.spawn(vec{}, nil)
	prey := r.NewEntity(r.transformID)
	ecs.Set(r.Arche, hunter, target{prey})
	expect := func(when string, named bool) {
		t.Helper()
		r.run(500 * ms)
		preyID, _ := r.server.ID(prey)
		if got, want := seen[target](p.guest, id).Enemy, first(p.client.Entity(preyID)); got != want || got.IsZero() == named {
			t.Errorf("%s, the reference is %v and the prey %v", when, got, want)
		}
	}
	expect("before it is replicated", false)
	must(r.server.Replicate(prey, nil))
	expect("once it is", true)
	r.transform(prey).Position[0] = 100
	expect("out of sight", false)
	r.transform(prey).Position[0] = 1
	expect("back in sight", true)
	r.server.Forget(prey)
	must(r.server.Replicate(prey, nil))
	expect("under another id", true)
	p.Reset()
	expect("after the client's world was reset", true)
	r.RemoveEntity(prey)
	expect("once it is removed", false)
}

func TestTheNewestValueAndAReplyDoNotWaitForTheRenderTick(t *testing.T) {
	bothProtocols(t, func(t *testing.T, protocol netsync.Protocol) {
		r := newComponentRig(t, netsync.ServerConfig{})
		score := must(systems.NewVar[int](r.server.Interpolation(), "score", interp.Step, interp.Simulation))
		e, id := r.spawn(vec{}, nil)
		ecs.Set(r.Arche, e, health{HP: 100})
		check(score.Set(e, 1))
		slow := netsync.Playback{Clock: interp.ClockConfig{Delay: interp.Fixed, Interp: time.Second}}
		p := r.joinReceiving(netsync.ClientConfig{Protocol: protocol, Playback: slow}, 0)
		r.run(3 * time.Second)

		ecs.Get[health](r.Arche, e).HP = 5
		check(score.Set(e, 2))
		check(r.peer(0).Emit(e, "on the timeline", nil))
		check(r.peer(0).Reply("bought", []byte("sword")))
		r.run(100 * ms)
		there := first(p.client.Entity(id))
		newest, _ := netsync.NewestComponent[health](p.client, there)
		theirScore := must(systems.FindVar[int](p.client.Interpolation(), "score"))
		if _, armed := netsync.NewestComponent[ammo](p.client, there); armed || newest.HP != 5 || seen[health](p.guest, id).HP != 100 ||
			first(theirScore.Newest(there)) != 2 || first(theirScore.Get(there)) != 1 {
			t.Errorf("the newest health is %v, the drawn one %v, and the newest score %v", newest, seen[health](p.guest, id), first(theirScore.Newest(there)))
		}
		if events := p.listed(systems.Emitted); len(events) != 1 || events[0].Name != "bought" || string(events[0].Data) != "sword" {
			t.Errorf("the events are %+v", events)
		}
		if why := p.client.Interpolation().Explain(there).String(); !strings.Contains(why, `health at 60: {"HP":5,"Shield":0}`) {
			t.Errorf("it is explained as %s", why)
		}
	})
}

func TestAnEntityMayHaveComponentsAlone(t *testing.T) {
	r := newComponentRig(t, netsync.ServerConfig{Radius: 10})
	p, board := r.joinReceiving(netsync.ClientConfig{}, 0), r.NewEntity()
	id := must(r.server.Replicate(board, nil))
	ecs.Set(r.Arche, board, health{HP: 3})
	r.run(500 * ms)
	if got := seen[health](p.guest, id); got == nil || got.HP != 3 {
		t.Fatalf("the client has %v", got)
	}
	view := r.server.Peers()[0].Rewind(first(p.client.RenderTick()))
	if sample, ok := view.Sample(board); !ok || sample.State != interp.Hidden {
		t.Errorf("a rewind has it as %v, %v", sample, ok)
	}
	var last health
	p.drawn = func(float64) {
		for _, event := range p.client.Events() {
			if event.Type == systems.Despawned {
				last = *ecs.Get[health](p.Arche, event.Entity)
			}
		}
	}
	ecs.Set(r.Arche, board, health{HP: -1})
	check(r.server.Despawn(board))
	r.run(500 * ms)
	if last.HP != -1 || p.sees(id) {
		t.Errorf("it despawned with %v", last)
	}
}

func TestEitherEndCanBeUpgradedFirst(t *testing.T) {
	type newHealth struct {
		Armour int
		HP     int64
	}
	r := newRig(t, netsync.ServerConfig{})
	e, id := r.spawn(vec{}, nil)
	ecs.Set(r.Arche, e, health{HP: 7, Shield: 1})
	ecs.Set(r.Arche, e, stunned{})
	p := r.joinClean()
	check(netsync.ReceiveComponent[ammo](p.client, nil))
	r.run(500 * ms)

	// Both ends register late, too.
	check(netsync.SendComponent[health](r.server, nil))
	check(netsync.SendComponent[stunned](r.server, nil))
	r.run(100 * ms)
	p.connect()
	r.run(500 * ms)
	check(netsync.ReceiveComponent[newHealth](p.client, &netsync.ComponentConfig{Name: "health"}))
	r.run(50 * ms)
	seen[newHealth](p.guest, id).Armour = 9
	ecs.Get[health](r.Arche, e).HP++
	r.run(500 * ms)
	if got := *seen[newHealth](p.guest, id); got != (newHealth{9, 8}) || p.client.Err() != nil {
		t.Errorf("the client has %+v, and the error %v", got, p.client.Err())
	}
}

func TestAFieldOfAnotherKindIsNamed(t *testing.T) {
	type floatHealth struct{ HP float32 }
	const want = "component health.HP is a float here and an integer at the sender"
	r, named := newComponentRig(t, netsync.ServerConfig{}), &netsync.ComponentConfig{Name: "health"}
	early, late := r.joinClean(), r.joinClean()
	check(netsync.ReceiveComponent[floatHealth](early.client, named))
	r.run(500 * ms)
	for _, err := range []error{early.client.Err(), netsync.ReceiveComponent[floatHealth](late.client, named)} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v", err)
		}
	}
	if late.client.Err() != nil {
		t.Error(late.client.Err())
	}
}

func TestMistakesInRegisteringAreErrors(t *testing.T) {
	type inventory struct{ Items []int }
	type other struct{ N int }
	r := newComponentRig(t, netsync.ServerConfig{})
	p := r.joinReceiving(netsync.ClientConfig{}, 0)
	both := netsync.ComponentConfig{OwnerOnly: true, Visible: func(*netsync.Peer, ecs.Entity) bool { return true }}
	for want, err := range map[string]error{
		"inventory.Items is a []int, which holds a pointer: use an array": netsync.SendComponent[inventory](r.server, nil),
		"inventory.Items":                  netsync.ReceiveComponent[inventory](p.client, nil),
		"health is registered already":     netsync.SendComponent[health](r.server, &netsync.ComponentConfig{Name: "again"}),
		"two components are called health": netsync.SendComponent[other](r.server, &netsync.ComponentConfig{Name: "health"}),
		"another called health":            netsync.ReceiveComponent[health](p.client, nil),
		"set only one":                     netsync.SendComponent[other](r.server, &both),
		"needs no registering":             netsync.SendComponent[components.Transform](r.server, nil),
		"the server is nil":                netsync.SendComponent[other](nil, nil),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
	var err error
	count := 4
	for ; err == nil; count++ {
		err = netsync.SendType(r.server, reflect.ArrayOf(count, reflect.TypeFor[int]()), &netsync.ComponentConfig{Name: fmt.Sprint("c", count)})
	}
	if count != 65 || !strings.Contains(err.Error(), "more than 64 components") {
		t.Errorf("component %d is refused: %v", count, err)
	}
}

func TestANaNIsLoggedOnceAndHarmsNothingElse(t *testing.T) {
	var log bytes.Buffer
	r := newComponentRig(t, netsync.ServerConfig{Logger: slog.New(slog.NewTextHandler(&log, nil))})
	p := r.joinReceiving(netsync.ClientConfig{}, 0)
	e, id := r.spawn(vec{}, nil)
	ecs.Set(r.Arche, e, health{1, 0.5})
	r.run(200 * ms)
	r.game = func() { *ecs.Get[health](r.Arche, e) = health{int32(min(r.tick(), 15)), math.NaN()} }
	r.run(time.Second)
	if got := *seen[health](p.guest, id); got != (health{15, 0.5}) || strings.Count(log.String(), "field=health.Shield") != 1 {
		t.Errorf("the client has %v, and the log is %s", got, &log)
	}
}

func TestAClientThatNamesTheFeatureLateOrNeverIsServed(t *testing.T) {
	r := newComponentRig(t, netsync.ServerConfig{})
	e, _ := r.spawn(vec{}, nil)
	ecs.Set(r.Arche, e, health{HP: 7})
	line := must(r.server.Accept(netsync.Hello{Protocol: netsync.JSON}))
	read := func() (text string) {
		r.run(200 * ms)
		for p, ok := line.Take(); ok; p, ok = line.Take() {
			if p.Type == netsync.PingPacket {
				line.Put(netsync.Packet{Type: netsync.PongPacket, Data: p.Data}, r.now)
			}
			text += string(p.Data)
		}
		return text
	}
	if text := read(); strings.Contains(text, `"type":"component"`) || !strings.Contains(text, `"health":{"HP":"int","Shield":"number 0.01"}`) {
		t.Fatalf("with no feature, it gets %s", text)
	}
	line.Put(netsync.Packet{Type: netsync.TextPacket, Data: []byte(`{"type":"playback","features":["components"]}`)}, r.now)
	if text := read(); strings.Count(text, `"name":"health","whole":true,"value":{"HP":7,"Shield":0}`) != 1 {
		t.Fatalf("with the feature, it gets %s", text)
	}
}
