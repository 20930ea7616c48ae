package load

import (
	"math/rand/v2"
	"os"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/loadsim/command"
	"github.com/driftless/driftless/netsync"
)

// Game is what a load simulation needs to know. Only Bot is required.
type Game struct {
	// Bot sets up one client before it connects, and returns what that does before each of its frames:
	// read its world and the last frame's events, and send inputs, set commands or move what it owns. An
	// error from either ends the run. Different bots are set up and stepped on different goroutines.
	Bot func(*Bot) (frame func() error, err error)
	// Sight is how many entities of each kind a bot draws, unless --sight says otherwise: 16 by default, and with -1 all.
	// A predicted step sees no others, so it must cover those that the step depends on.
	Sight int
	// Seat returns a bot's room and token, each time that it joins. The room takes the place of {room} in
	// --url, or else names a world of its own. --rooms and --token do without it. It is called from any goroutine.
	Seat func(bot int) (room, token string, err error)

	// World fills a room's world, and schedules its systems and the server. Without it, a run needs --url.
	World func(room string, world *ecs.World, server *netsync.Server) error
	// TickRate and Server are those of each such world. Authenticate and Identify are asked in virtual time too.
	TickRate float64
	Server   netsync.ServerConfig
}

// Bot is one client, which is scheduled in its world after the game's function has returned.
//
// It is a real client that decodes all it is sent, and predicts in every frame. To stay light it draws only a
// few entities of each kind, beside its own and their containers, and lists no event about any other. It draws and lists events ten times a second.
// The first bot draws everything in every frame, and is the observer whose picture the report checks.
type Bot struct {
	// Number counts from 0, over all the processes that share the load. A bot that replaces another has the same.
	Number int
	World  *ecs.World
	Client *netsync.Client
	// Rand follows from --seed. A bot that uses no other, and no wall clock, plays alike in each virtual run.
	Rand *rand.Rand
}

// Main runs the command on the process's arguments, and exits: with 0 for a pass, 1 for a fail or an error, and
// 2 for a command line that cannot be parsed.
func Main(game Game) {
	console := &command.Console{Out: os.Stdout, Err: os.Stderr, Line: append([]string{"load"}, os.Args[1:]...)}
	os.Exit(execute(command.Interruptible(), &game, console))
}
