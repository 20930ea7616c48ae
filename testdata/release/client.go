package main

import (
	"context"
	"math"
	"strconv"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// A client goes on once it has drawn so many frames in a row to within the tolerance.
const enoughFrames, tolerance = 30, 0.005

// player is a client's side.
type player struct {
	name       string
	world      *ecs.World
	client     *netsync.Client
	age, score *systems.Var[float64]
	// waitsFor names the step that it is at.
	waitsFor string

	rightFrames, inputs, counted, parcels int
	lastInput                             uint64
	crateID                               uint64
	crateGone, toldBye                    bool
	// players holds everybody's, by network id.
	players []uint64
}

func play(name, address string, protocol netsync.Protocol) {
	p := &player{name: name, world: ecs.NewWorld(60), waitsFor: "the world"}
	defer p.world.Close()
	p.client = must(netsync.NewClient(p.world, &netsync.ClientConfig{Protocol: protocol}))
	p.age = must(systems.NewVar[float64](p.client.Interpolation(), "age", interp.Number, interp.Simulation))
	p.score = must(systems.NewVar[float64](p.client.Interpolation(), "score", interp.Step, interp.Simulation))
	check(p.client.Dial(context.Background(), address+"/"+name))
	p.world.AddSystem(ecs.SystemFunc(p.move), p.client, ecs.SystemFunc(p.frame))
	if !runUntil(p.world, func() bool { return p.toldBye }) {
		fail("it is still waiting for %s: %+v", p.waitsFor, *p)
	}
	if acked := p.client.Acked(); acked < p.lastInput {
		fail("the server has acknowledged %d, and the last input was %d", acked, p.lastInput)
	}
}

func (p *player) move(w *ecs.Arche) {
	me, ok := p.client.Player()
	if !ok || p.waitsFor == "bye" {
		return
	}
	ecs.Get[components.Transform](w, me).Position[0] += 0.05
	check(p.score.Set(me, 7))
	if ecs.TimeOf(w).Tick%3 == 0 {
		p.inputs++
		p.lastInput = must(p.client.Input([]byte(strconv.Itoa(p.inputs))))
	}
}

func (p *player) frame(*ecs.Arche) {
	check(p.client.Err())
	for _, event := range p.client.Events() {
		p.hear(&event)
	}
	p.rightFrames++
	if !p.drawsRightly() {
		p.rightFrames = 0
	}
	switch {
	case p.waitsFor == "the world" && p.rightFrames >= enoughFrames:
		p.emit("letter", large, "a parcel")
	case p.waitsFor == "a parcel" && p.parcels == 1:
		p.emit("cut", []byte(p.name), "the resume")
	case p.waitsFor == "the resume" && p.parcels == 2 && p.crateGone:
		p.waitsFor, p.rightFrames = "the world again", 0
	case p.waitsFor == "the world again" && p.rightFrames >= enoughFrames:
		p.emit("done", []byte(strconv.Itoa(p.inputs)), "bye")
	}
}

func (p *player) emit(name string, data []byte, thenWaitFor string) {
	check(p.client.Emit(ecs.Entity{}, name, data))
	p.waitsFor = thenWaitFor
}

func (p *player) hear(event *systems.Event) {
	switch event.Type {
	case systems.Faulted:
		fail("entity %d has the fault %v", event.ID, event.Err)
	case systems.Spawned:
		if event.ID == shipID {
			wantLarge("the ship's data", event.Data)
		} else if event.Name == "player" {
			p.players = append(p.players, event.ID)
		}
	case systems.Despawned:
		if event.ID >= shipID {
			fail("entity %d has despawned", event.ID)
		}
		p.crateGone = p.crateGone || event.ID == p.crateID
	case systems.Emitted:
		p.hearEmitted(event)
	}
}

func (p *player) hearEmitted(event *systems.Event) {
	switch event.Name {
	case "count":
		p.counted++
		if string(event.Data) != strconv.Itoa(p.counted) {
			fail("count %d is %q", p.counted, event.Data)
		}
	case "yours":
		p.crateID = event.ID
	case "parcel":
		wantLarge("a parcel", event.Data)
		p.parcels++
		if event.ID != shipID || p.parcels > 2 {
			fail("parcel %d is about entity %d", p.parcels, event.ID)
		}
	case "bye":
		p.toldBye = true
	default:
		fail("the server has emitted %q", event.Name)
	}
}

// drawsRightly reports whether all is where the server had it at the render tick, and
// whether another client's player is seen to have moved and scored.
func (p *player) drawsRightly() bool {
	tick, _ := p.client.RenderTick()
	if !p.drawsAt(shipID, shipAt(tick)) || !p.drawsAt(sailorID, shipAt(tick).Add(sailorOnDeck(tick))) {
		return false
	}
	for n := range walkers {
		if !p.drawsAt(firstWalkerID+uint64(n), walkerAt(n, tick)) {
			return false
		}
	}
	ship, _ := p.client.Entity(shipID)
	sailor, _ := p.client.Entity(sailorID)
	age, _ := p.age.Get(sailor)
	return math.Abs(age-tick) < tolerance && ecs.Get[components.Container](p.world.Arche, sailor).Entity == ship && p.seesAnother()
}

func (p *player) position(id uint64) (mgl64.Vec3, bool) {
	if e, ok := p.client.Entity(id); ok {
		if t := ecs.Get[components.Transform](p.world.Arche, e); t != nil {
			return t.Position, true
		}
	}
	return mgl64.Vec3{}, false
}

func (p *player) drawsAt(id uint64, want mgl64.Vec3) bool {
	at, ok := p.position(id)
	return ok && at.Sub(want).Len() < tolerance
}

func (p *player) seesAnother() bool {
	me, playing := p.client.Player()
	for _, id := range p.players {
		other, _ := p.client.Entity(id)
		at, _ := p.position(id)
		if score, _ := p.score.Get(other); playing && other != me && at.X() > 0 && score == 7 {
			return true
		}
	}
	return false
}
