package loadsim

import (
	"cmp"
	"context"
	"math/rand/v2"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/internal/loadsim/observe"
	"github.com/driftless/driftless/netsync"
)

// Game is what plays in one run.
type Game struct {
	// Bot sets up a client that has yet to be updated, and returns what it does before each frame, or nil.
	// It is called from any goroutine.
	Bot func(*Bot) (frame func() error, err error)
	// Seat, if set, returns a bot's room and token each time that it joins, in place of the scenario's.
	Seat func(bot int) (room, token string, err error)

	// World fills and schedules a room's world, which ticks at TickRate. It is not needed with a URL.
	World    func(room string, world *ecs.World, server *netsync.Server) error
	TickRate float64
	Server   netsync.ServerConfig
	// Hosts, if set, runs the servers of a run in real time, in place of World.
	Hosts func(context.Context) (Hosts, error)

	// Spectator, if set, is the observer, and is none of the scenario's clients. Otherwise the first bot is.
	Spectator func(*Bot) (frame func() error, err error)
	// Truth, if set, gives the observer each entity's true path.
	Truth func(id uint64) *observe.Path
	// Finish, if set, adds the game's own figures and rules to a result, before its verdict.
	Finish func(*measure.Result) error
}

// stream returns what the game's own server will tell its clients.
func (g *Game) stream() *Stream {
	tickRate := cmp.Or(g.TickRate, 20)
	return &Stream{tickRate, cmp.Or(g.Server.SendRate, tickRate), cmp.Or(g.Server.Precision, 0.001)}
}

// Bot is one client, for as long as it stays.
type Bot struct {
	// Number counts from 0 over all shares of a load. One that replaces another has the same.
	Number int
	World  *ecs.World
	Client *netsync.Client
	Rand   *rand.Rand
	// Left, if set by the game, is called once the bot has left.
	Left func()
}

// Hosts are the servers of a run in real time.
type Hosts interface {
	// Site returns where a bot of a room connects, from any goroutine.
	Site(room string, bot int) (*Site, error)
	// Halt stops their ticks, after the clients have gone, and returns what they have measured.
	Halt() []*measure.Tally
	Close() error
}
