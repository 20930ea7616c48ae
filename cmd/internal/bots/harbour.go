package bots

import (
	"math"
	"slices"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

// Berth is a dock's component, which shows in the viewer's inspector.
type Berth struct {
	Ferry    ecs.Entity
	Distance float64 `net:"number,precision=0.01"`
}

// measureBerths tells each dock how far away its ferry is.
func (c *Crowd) measureBerths() {
	place := func(e ecs.Entity) mgl64.Vec3 { return (*components.Transform)(c.world.Get(e, c.transform)).Position }
	for _, dock := range c.docks {
		berth := ecs.Get[Berth](c.world.Arche, dock)
		berth.Distance = place(berth.Ferry).Sub(place(dock)).Len()
	}
}

// Harbour fills a server with the viewer's demonstration: two ferries and their
// docks, drones and a gull that fly fast and bend hard, and bots that stop and
// teleport. It returns the crowd to schedule.
func Harbour(world *ecs.World, server *netsync.Server) (*Crowd, error) {
	homes := []mgl64.Vec3{{-22, -17, 0}, {22, -11, 0}}
	ferries := [][]*Bot{Ferry(homes[0], 0), Ferry(homes[1], 0.3)}
	cast := append(slices.Concat(ferries...),
		&Bot{Kind: "drone", Path: flight(0, 0, 33, 17, 2, 11)},
		&Bot{Kind: "drone", Path: flight(-3, 15, 20, 5, 3, 9)},
		&Bot{Kind: "stop", Path: moved(stop, -24, -6)},
		&Bot{Kind: "teleport", Path: moved(blink, -6, -17)},
		// These hold the corners, so that the viewer's first fit is the same at any moment.
		&Bot{Kind: "buoy", Path: moved(turn, -36, 19)},
		&Bot{Kind: "buoy", Path: moved(turn, 36, -20)},
	)
	for _, b := range cast {
		b.ReportsVelocity = true
	}
	// The gull reports none, so that estimated and reported extrapolation differ too.
	cast = append(cast, &Bot{Kind: "gull", Path: flight(22, 3, 7, 6, 2, 4.5)})
	crowd := NewCrowd(world, server)
	for _, b := range cast {
		if _, err := crowd.Add(b, false); err != nil {
			return nil, err
		}
	}
	if err := netsync.SendComponent[Berth](server, nil); err != nil {
		return nil, err
	}
	for n, home := range homes {
		dock := world.NewEntity(crowd.transform)
		ecs.Set(world.Arche, dock, Berth{Ferry: crowd.entities[ferries[n][0]]})
		crowd.docks = append(crowd.docks, dock)
		*(*components.Transform)(world.Get(dock, crowd.transform)) = components.Transform{
			Position: home.Add(mgl64.Vec3{-0.5, -4.1, 0}), Rotation: mgl64.QuatIdent(), Scale: mgl64.Vec3{11, 3, 1},
		}
		if _, err := server.Replicate(dock, &netsync.Spawn{Kind: "dock"}); err != nil {
			return nil, err
		}
	}
	return crowd, nil
}

func moved(path Path, x, y float64) Path {
	return func(t float64) Place { return shifted(path(t), x, y) }
}

// flight swings once across its width in a period, and several times across its
// height: twice makes a figure of eight.
func flight(x, y, width, height, swings, period float64) Path {
	return func(t float64) Place {
		sinX, cosX := math.Sincos(2 * math.Pi * t / period)
		sinY, cosY := math.Sincos(2 * math.Pi * t / period * swings)
		return at(x+width*sinX, y+height*sinY, math.Atan2(height*swings*cosY, width*cosX))
	}
}

// blink runs 12 units, and teleports back.
func blink(t float64) Place {
	const period = 2.4
	runs := math.Floor(t / period)
	p := at(12*(t/period-runs), 0, 0)
	p.Leg = int(runs)
	return p
}
