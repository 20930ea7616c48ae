package access_test

import (
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/access"
	"github.com/driftless/driftless/netsync"
)

//nolint:unused // only reflection reads these fields
func TestOnlyAQueryWithTheKnownFieldsIsRead(t *testing.T) {
	type columns struct{ entityPointer unsafe.Pointer }
	type renamed struct {
		access  *columns
		lastRow uint32
	}
	type retyped struct {
		access         *struct{ entityPointer []ecs.Entity }
		entityIndexMax uint32
	}
	type inlined struct {
		access         columns
		entityIndexMax uint32
	}
	if !access.KnowsLayout[ecs.Query]() {
		t.Error("this version of arche is walked the slow way")
	}
	if access.KnowsLayout[renamed]() || access.KnowsLayout[retyped]() || access.KnowsLayout[inlined]() {
		t.Error("a query with other fields would be read")
	}
}

func TestAPlainWalkHoldsWhatAQueryVisits(t *testing.T) {
	access.WalkPlainly(t)
	TestTablesHoldWhatAQueryVisits(t)
}

// play runs a server and a client, and returns every Transform of the client's frames.
func play(t *testing.T) (drawn []components.Transform) {
	now := time.Unix(1e9, 0)
	clock := func() time.Time { return now }
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	host, guest := ecs.NewWorld(20), ecs.NewWorld(20)
	server, err := netsync.NewServer(host, &netsync.ServerConfig{Now: clock})
	check(err)
	client, err := netsync.NewClient(guest, &netsync.ClientConfig{Now: clock})
	check(err)
	host.AddSystem(server)
	guest.AddSystem(client)
	entities := make([]ecs.Entity, 20)
	for i := range entities {
		entities[i] = host.NewEntity()
		ecs.Set(host.Arche, entities[i], components.At(mgl64.Vec3{0, float64(i)}))
		_, err = server.Replicate(entities[i], &netsync.Spawn{ID: uint64(i + 1)})
		check(err)
	}
	check(server.Interpolation().Board(entities[1], entities[0]))
	near, hello := client.Connect()
	far, err := server.Accept(hello)
	check(err)
	for tick := range 40 {
		now = now.Add(50 * time.Millisecond)
		for i := 0; i < len(entities); i += 2 {
			ecs.Get[components.Transform](host.Arche, entities[i]).Position[0] += float64(i + 1)
		}
		host.Step()
		if tick == 20 {
			check(client.Interpolation().Shift(mgl64.Vec3{0, 0, 3}))
		}
		for p, ok := far.Take(); ok; p, ok = far.Take() {
			near.Put(p, now)
		}
		guest.Step()
		for p, ok := near.Take(); ok; p, ok = near.Take() {
			far.Put(p, now)
		}
		for i := range entities {
			if e, ok := client.Entity(uint64(i + 1)); ok {
				drawn = append(drawn, *ecs.Get[components.Transform](guest.Arche, e))
			}
		}
	}
	return drawn
}

func TestAGameIsDrawnTheSameWithPlainWalks(t *testing.T) {
	want := play(t)
	access.WalkPlainly(t)
	same := func(a, b components.Transform) bool {
		return a.Position.Sub(b.Position).Len() < 1e-9 && a.Scale == b.Scale
	}
	if got := play(t); len(want) < 600 || !slices.EqualFunc(got, want, same) {
		t.Errorf("%d transforms were drawn, which differ from the usual %d", len(got), len(want))
	}
}
