package receive

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// rig is a receiver with its world, driven by messages.
type rig struct {
	testing.TB
	*Receiver
}

func newRig(t testing.TB, options *Options) rig {
	t.Helper()
	world := ecs.NewWorld(0)
	system, err := systems.NewInterpolationSystem(nil)
	if err != nil {
		t.Fatal(err)
	}
	system.Initialize(world.Arche)
	return rig{t, New(world.Arche, system, options)}
}

func (r rig) send(messages ...*wire.Message) {
	r.Helper()
	for _, m := range messages {
		if err := r.Apply(m); err != nil {
			r.Fatal(err)
		}
	}
}

// frame steps to a tick and checks the events, written as "type id name data".
func (r rig) frame(tick float64, want ...string) {
	r.Helper()
	r.FrameAt(tick)
	var got []string
	for _, e := range r.Events() {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%v %d %s %s", e.Type, e.ID, e.Name, e.Data)))
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		r.Errorf("the events at tick %v are %q, want %q", tick, got, want)
	}
}

func (r rig) entity(id uint64) ecs.Entity {
	r.Helper()
	e, ok := r.Entity(id)
	if !ok {
		r.Fatalf("entity %d is not there", id)
	}
	return e
}

func (r rig) wantX(id uint64, want float64) {
	r.Helper()
	if got := r.transformOf(r.entity(id)).Position.X(); math.Abs(got-want) > 1e-9 {
		r.Errorf("entity %d is at x = %v, want %v", id, got, want)
	}
}

func (r rig) population() int { return r.world.Stats().Entities.Used }

func at(id uint64, tick, x float64) *wire.Message {
	pose := interp.Waypoint{Position: mgl64.Vec3{x}, Rotation: mgl64.QuatIdent()}
	return &wire.Message{Type: wire.TypeWaypoint, ID: id, Tick: tick, HasPose: true, Pose: pose}
}

func aboard(container uint64, m *wire.Message) *wire.Message {
	m.Container = container
	return m
}

func named(name, data string, m *wire.Message) *wire.Message {
	m.Name, m.Data = name, []byte(data)
	return m
}

func despawn(id uint64, tick float64) *wire.Message {
	return &wire.Message{Type: wire.TypeDespawn, ID: id, Tick: tick}
}

func event(id uint64, tick float64) *wire.Message {
	return &wire.Message{Type: wire.TypeEvent, ID: id, Tick: tick}
}

func TestALifeIsListedOnceWhateverTheOrder(t *testing.T) {
	r := newRig(t, nil)
	first := named("crate", "red", at(7, 2, 0))
	r.send(named("thud", "loud", event(7, 3)), at(7, 4, 0), first, despawn(7, 9), despawn(7, 6))
	copy(first.Data, "xxx")
	r.frame(1)
	if _, ok := r.Entity(7); ok {
		t.Error("the entity is there before its spawn")
	}
	r.frame(2, "spawned 7 crate red")
	e := r.entity(7)
	r.frame(5, "emitted 7 thud loud")
	if r.Events()[0].Entity != e {
		t.Error("an event that overtook the spawn has no entity")
	}
	r.frame(6, "despawned 7")
	if id, _ := r.ID(e); id != 7 {
		t.Errorf("the id in the frame of the despawn is %d", id)
	}
	r.frame(10)
	if r.population() != 0 || r.pending != 0 {
		t.Errorf("%d entities and %d bytes are left", r.population(), r.pending)
	}
}

func TestAnEventAtADespawnIsAboutTheEntityThatGoes(t *testing.T) {
	r := newRig(t, nil)
	r.send(at(1, 0, 0), despawn(1, 2), event(1, 2), at(1, 3, 0))
	r.frame(1, "spawned 1")
	old := r.entity(1)
	r.frame(3, "despawned 1", "emitted 1", "spawned 1")
	if r.Events()[1].Entity != old || r.entity(1) == old {
		t.Errorf("the events are %v, and the first entity was %v", r.Events(), old)
	}
}

func TestALifeThatIsCutShorterIsListedAsDespawnedOnce(t *testing.T) {
	r := newRig(t, nil)
	r.send(at(1, 0, 0), despawn(1, 5), despawn(1, 3))
	r.frame(1, "spawned 1")
	r.frame(3, "despawned 1")
	r.frame(4)
	r.frame(6)
}

func TestAPassengerThatIsNeverShownIsNeverListed(t *testing.T) {
	r := newRig(t, nil)
	r.send(aboard(9, at(1, 0, 0)), despawn(1, 5))
	for tick := range 2 * sweepEvery {
		r.frame(float64(tick * 10))
	}
	if r.population() != 0 || r.lives.count != 0 {
		t.Errorf("%d entities and %d lives are left", r.population(), r.lives.count)
	}
}

func TestAnAwaitedContainerIsKeptForAsLongAsItsPassenger(t *testing.T) {
	r := newRig(t, nil)
	r.send(aboard(9, at(1, 0, 2)))
	for tick := range 1000 {
		r.frame(float64(tick))
	}
	r.send(at(9, 1000, 40))
	r.FrameAt(1000)
	r.wantX(1, 42)
}

func TestTheGameMayRemoveAnEntity(t *testing.T) {
	r := newRig(t, nil)
	r.send(at(1, 0, 0), at(2, 0, 0))
	s := &wire.Snapshot{IDs: []uint64{1, 2}, Poses: []interp.Pose{{Rotation: mgl64.QuatIdent()}, {Position: mgl64.Vec3{5}, Rotation: mgl64.QuatIdent()}}}
	for s.Tick = 1; s.Tick < 4; s.Tick++ {
		if err := r.ApplySnapshot(s); err != nil {
			t.Fatal(err)
		}
		r.FrameAt(s.Tick)
		if s.Tick == 1 {
			r.world.RemoveEntity(r.entity(1))
		}
	}
	r.wantX(2, 5)
	if _, ok := r.Entity(1); ok {
		t.Error("the removed entity came back")
	}
	r.send(despawn(1, 4), at(1, 5, 8))
	r.FrameAt(5)
	r.wantX(1, 8)
}

func TestANewTimelineDespawnsWhatTheGameHasSeen(t *testing.T) {
	reset := &wire.Message{Type: wire.TypeReset, Config: &wire.Config{}}
	var inferred []*wire.Message
	for tick := range 4 {
		inferred = append(inferred, &wire.Message{Type: wire.TypeTick, Tick: float64(tick), At: time.Duration(tick+20) * 50 * time.Millisecond})
	}
	for _, restart := range [][]*wire.Message{{reset, reset}, inferred} {
		r := newRig(t, nil)
		r.send(at(1, 900, 0), at(2, 2000, 0), event(1, 2000), &wire.Message{Type: wire.TypeTick, Tick: 1000})
		r.Frame(0)
		r.send(restart...)
		r.send(at(1, 3, 6))
		r.frame(3, "emitted 1", "despawned 1", "spawned 1")
		r.wantX(1, 6)
		r.frame(3000)
		if r.population() != 1 {
			t.Errorf("there are %d entities", r.population())
		}
	}
}

func TestAnOwnedEntityIsTheGamesToMove(t *testing.T) {
	r := newRig(t, nil)
	r.send(at(1, 0, 0), at(1, 4, 40), aboard(1, at(2, 0, 1)))
	r.FrameAt(1)
	ship := r.entity(1)
	if err := r.Own(ship, true); err != nil {
		t.Fatal(err)
	}
	r.wantX(1, 40)
	r.transformOf(ship).Position[0] = 70
	r.send(at(1, 5, -1))
	r.FrameAt(6)
	r.wantX(1, 70)
	r.wantX(2, 71)

	if err := r.Own(ship, false); err != nil {
		t.Fatal(err)
	}
	r.send(at(1, 8, 80))
	r.FrameAt(7)
	r.wantX(2, 76)

	r.send(despawn(1, 9))
	if err := r.Own(ship, true); err != nil {
		t.Fatal(err)
	}
	r.frame(9, "despawned 1")
	if r.Own(ship, false) == nil {
		t.Error("a despawned entity was handed over")
	}
}

func TestMemoryStaysFlatUnderChurn(t *testing.T) {
	r := newRig(t, &Options{Rewind: true})
	r.send(&wire.Message{Type: wire.TypeConfig, Config: &wire.Config{History: time.Second}})
	for n := range uint64(8000) {
		tick, id := float64(n), 3*n+10
		r.send(named("", "x", at(id, tick, 0)), aboard(id+1, at(id+2, tick, 0)), event(id, tick), at(1, tick, 0))
		r.send(despawn(id, tick+5), despawn(id+2, tick+5), despawn(1, tick+0.5))
		r.FrameAt(tick - 2)
	}
	if r.lives.count > 1000 || len(r.lives.closing) > 1000 || r.population() > 100 || r.pending > 2000 || r.system.Store().Stats().Waypoints > 50 {
		t.Errorf("%d lives, %d closing, %d entities, %d bytes pending, %+v", r.lives.count, len(r.lives.closing), r.population(), r.pending, r.system.Store().Stats())
	}
}

func TestLimitsRefuseOnlyWhatIsPastThem(t *testing.T) {
	r := newRig(t, &Options{MaxEntities: 3})
	r.send(at(1, 0, 0), at(2, 0, 0))
	if r.Apply(aboard(4, at(3, 0, 0))) == nil {
		t.Error("two more entities fitted where there is room for one")
	}
	r.send(at(3, 0, 0), at(1, 1, 0), despawn(2, 1))
	if r.Apply(despawn(4, 0)) == nil || r.Apply(at(4, 0, 0)) == nil {
		t.Error("a fourth id was accepted")
	}

	r = newRig(t, nil)
	for tick := range maxLives {
		r.send(despawn(1, float64(tick)))
	}
	if r.Apply(at(1, maxLives, 0)) == nil {
		t.Error("an id has more lives than the limit")
	}
	r.pending = maxPending - eventSize
	r.send(event(1, 0))
	if r.Apply(event(1, 0)) == nil {
		t.Error("an event was accepted past the limit")
	}
	r.FrameAt(0)
	r.send(event(1, 0))
}

func TestBadMessagesChangeNothing(t *testing.T) {
	r := newRig(t, nil)
	if _, err := r.system.Store().Declare("fuel", interp.Number, interp.Simulation); err != nil {
		t.Fatal(err)
	}
	config := &wire.Config{Vars: []wire.Declaration{{Name: "oil"}, {Name: "fuel", Kind: interp.Step}}}
	for want, m := range map[string]*wire.Message{
		"entity 5: position": at(5, 0, math.NaN()),
		"waypoint: entity 0": at(0, 0, 0),
		"despawn: tick":      despawn(5, math.Inf(1)),
		"event: tick":        event(5, math.NaN()),
		`"fuel"`:             {Type: wire.TypeConfig, Config: config},
		"frame: tick":        {Type: wire.TypeFrame, Tick: math.NaN()},
	} {
		if err := r.Apply(m); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if r.lives.count != 0 || r.pending != 0 || r.begun || r.system.Store().Variable("oil") != nil {
		t.Errorf("something changed: %+v", r.Receiver)
	}
}

type fullDisk struct{ writes int }

var errFull = errors.New("no space")

func (d *fullDisk) Write([]byte) (int, error) {
	d.writes++
	return 0, errFull
}

func TestReceivingOutlivesAFailedRecording(t *testing.T) {
	disk := &fullDisk{}
	r := newRig(t, &Options{Record: disk})
	for tick := range 3 {
		r.send(at(1, float64(tick), float64(tick)))
		r.FrameAt(float64(tick))
	}
	r.wantX(1, 2)
	if !errors.Is(r.RecordError(), errFull) || disk.writes != 1 {
		t.Errorf("%d writes, and the error %v", disk.writes, r.RecordError())
	}
}
