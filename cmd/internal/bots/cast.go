package bots

import (
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// Bot is an entity and its path.
type Bot struct {
	// Kind is the entity's kind on the wire: a pattern's name, "ship" or "passenger".
	Kind string
	Path Path
	// Ship is the bot that carries this one while its path says Aboard.
	Ship *Bot
	// ReportsVelocity has a [Crowd] send the bot's velocities with its poses.
	ReportsVelocity bool
}

// Cast returns one bot of each pattern and a ferry, within 40 units of the
// origin apart from the sprinter's lap and the teleporter's far end.
func Cast() []*Bot {
	homes := []mgl64.Vec3{{-30, 12, 0}, {-36, -2, 0}, {-150, 30, 0}, {-14, 18, 0}, {-34, -16, 0}, {-32, -28, 0}, {-12, -14, 0}}
	var cast []*Bot
	for i, name := range Patterns() {
		path, _ := Pattern(name, homes[i], 0) // the names are the known ones
		cast = append(cast, &Bot{Kind: name, Path: path})
	}
	return append(cast, Ferry(mgl64.Vec3{20, -14, 0}, 0)...)
}

// The ferry goes round a circle, and passes its dock once a lap.
const (
	ferryRadius = 14.0
	ferryLap    = 16.0 // seconds
	firstPass   = 3.0
	// gangway is how long it takes to step between the dock and the moving deck.
	gangway = 2.0
)

// Ferry returns a ship that passes home every 16 seconds, followed by its four
// passengers. One stands and one walks on deck; each time the ship passes, one
// of the other two boards and one goes ashore. The deck is 8 by 4 units, with
// the bow along +x. phase, from 0 to 1, sets ferries apart.
func Ferry(home mgl64.Vec3, phase float64) []*Bot {
	start := 2*ferryLap*phase - firstPass
	ship := &Bot{Kind: "ship", Path: func(t float64) Place {
		p := lap((start+t)*2*math.Pi*ferryRadius/ferryLap, 0, ferryRadius)
		p.Position = p.Position.Add(home)
		return p
	}}
	onDeck := func(local Path) *Bot {
		return &Bot{Kind: "passenger", Ship: ship, Path: func(t float64) Place {
			return Place{Pose: ship.Path(t).Place(local(t).Pose), Aboard: true}
		}}
	}
	// A commuter rides every second lap.
	commuter := func(x, laps float64) *Bot {
		dock, seat := at(home[0]+x, home[1]-3.5, math.Pi/2).Pose, at(x, -1, 1.4).Pose
		dock.Position[2] = home[2]
		return &Bot{Kind: "passenger", Ship: ship, Path: func(t float64) Place {
			fromMidRide := math.Abs(math.Remainder(start+t+(laps-0.5)*ferryLap, 2*ferryLap))
			aboard := ease(0.5 + (ferryLap/2-fromMidRide)/gangway)
			return Place{Pose: between(dock, ship.Path(t).Place(seat), aboard), Aboard: aboard > 0.5}
		}}
	}
	return []*Bot{
		ship,
		onDeck(func(float64) Place { return at(3, 0, 0) }),
		onDeck(func(t float64) Place { return shifted(lap(t, 3, 0.6), -2, 0.1) }),
		commuter(1, 0),
		commuter(-2, 1),
	}
}

func shifted(p Place, x, y float64) Place {
	p.Position = p.Position.Add(mgl64.Vec3{x, y, 0})
	return p
}

// between blends two poses, and gives the very ends at 0 and 1.
func between(a, b interp.Pose, part float64) interp.Pose {
	end := b.Rotation.Scale(math.Copysign(1, a.Rotation.Dot(b.Rotation)))
	return interp.Pose{
		Position: a.Position.Mul(1 - part).Add(b.Position.Mul(part)),
		Rotation: mgl64.QuatNlerp(a.Rotation, end, part),
	}
}
