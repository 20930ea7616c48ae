// Hitscan shows lag compensation. A client on a slow link shoots at a sprinter
// just where it draws it. The server judges each shot twice: against the world
// as it is, and against the world as that client drew it.
//
// It runs in virtual time, so it ends at once and always prints the same.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"math"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/nettest"
)

const targetRadius = 0.25

// shot is a ray from the absolute origin, where the shooter stands.
type shot struct{ Towards mgl64.Vec3 }

func (s shot) hits(centre mgl64.Vec3) bool {
	along := s.Towards.Normalize()
	return centre.Dot(along) > 0 && centre.Cross(along).Len() < targetRadius
}

func main() {
	serverWorld, clientWorld := ecs.NewWorld(20), ecs.NewWorld(60)
	harness := must(nettest.NewHarness(serverWorld, nil, 1))
	judge := &judge{server: harness.Server, sprinter: serverWorld.NewEntity()}
	id := must(judge.server.Replicate(judge.sprinter, nil))
	serverWorld.AddSystem(ecs.SystemFunc(judge.update), judge.server)

	client := must(harness.Join(clientWorld, nil, nettest.Link{Latency: 80 * time.Millisecond, Jitter: 5 * time.Millisecond})).Client
	clientWorld.AddSystem(ecs.SystemFunc(func(w *ecs.Arche) {
		if target, ok := client.Entity(id); ok && ecs.TimeOf(w).Tick%30 == 0 {
			aimed := shot{Towards: ecs.Get[components.Transform](w, target).Position}
			must(client.Input(must(json.Marshal(aimed))))
		}
	}), client)

	harness.Run(10*time.Second + 400*time.Millisecond)
	fmt.Printf("shots: %d\nhits in the present: %d\nhits as the shooter saw them: %d\n", judge.shots, judge.present, judge.rewound)
}

type judge struct {
	server                  *netsync.Server
	sprinter                ecs.Entity
	shots, present, rewound int
}

func (j *judge) update(w *ecs.Arche) {
	sin, cos := math.Sincos(ecs.TimeOf(w).Elapsed.Seconds() / 2)
	present := mgl64.Vec3{16 * cos, 16 * sin, 0}
	ecs.Set(w, j.sprinter, components.At(present))

	for _, m := range j.server.Poll() {
		var fired shot
		if m.Type != netsync.Input || json.Unmarshal(m.Data, &fired) != nil {
			continue
		}
		for _, seen := range m.Peer.Rewind(m.RenderTick).All() {
			if fired.hits(seen.Transform.Position) {
				j.rewound++
			}
		}
		j.shots++
		if fired.hits(present) {
			j.present++
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
