package scene

import (
	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/loadsim"
)

// pilot has a client move the player that a relay gives it.
func (p *play) pilot(b *loadsim.Bot) (func() error, error) {
	path := &truePath{Bot: p.bot(groupPlayers, b.Number), relayed: true}
	if p.players != nil {
		path.sightings = &p.players[b.Number]
	}
	pilot, clock := bots.NewPilot(b.Client, path.Bot), ecs.TimeOf(b.World.Arche)
	pilot.NoGait = !p.Variables
	b.World.AddSystem(pilot)
	var id uint64
	b.Left = func() { p.truth.retire(id, p.run.Now()) }
	return func() error {
		path.latest.Store(int64(clock.Elapsed))
		player, _ := b.Client.Player()
		// A client that cannot resume is given another player.
		if given, ok := b.Client.ID(player); ok && given != id {
			p.truth.retire(id, p.run.Now())
			id = given
			p.truth.add(id, path)
			p.granted.Store(true)
		}
		return pilot.Err()
	}, nil
}
