// Release is a game that uses only the released API. .ci/release builds it against the
// release and against the working tree, and has each one's clients play on the other's
// server. netsync/web/test/release.js is the same client for the browser.
//
//	release serve PLAYERS        prints its address, and ends when so many have left
//	release binary|json ADDRESS  plays over that protocol
//
// The server sails a ship with a sailor aboard, and some walkers. A client moves a
// player, and sends numbered inputs, while it goes through these steps:
//
//  1. Once it has drawn the world rightly for a while, it emits a large "letter". The
//     server answers with a large "parcel".
//  2. It emits "cut". The server emits another parcel, and breaks the connection.
//  3. It resumes, and the server despawns its crate.
//  4. Once it has drawn the world rightly again, it emits "done". The server checks what
//     it has heard, and says "bye".
//
// Each step waits for the one before, and not for a time, so a busy machine fails nothing.
package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

const (
	patience = 30 * time.Second
	// These are network ids. The walkers' follow each other.
	shipID, sailorID, firstWalkerID = 1001, 1002, 1100
	walkers                         = 40
)

// large is the ship's spawn data, a letter and a parcel.
var large = func() []byte {
	data := make([]byte, 60_000)
	for n := range data {
		data[n] = byte(n % 251)
	}
	return data
}()

func shipAt(tick float64) mgl64.Vec3          { return mgl64.Vec3{tick / 4, -10, 0} }
func sailorOnDeck(tick float64) mgl64.Vec3    { return mgl64.Vec3{0, tick / 100, 1} }
func walkerAt(n int, tick float64) mgl64.Vec3 { return mgl64.Vec3{-tick / 10, float64(n), 0} }

func main() {
	if len(os.Args) != 3 {
		fail("usage: release serve PLAYERS, or release binary|json ADDRESS")
	}
	switch role, argument := os.Args[1], os.Args[2]; role {
	case "serve":
		serve(must(strconv.Atoi(argument)))
	case "binary":
		play(role, argument, netsync.Binary)
	case "json":
		play(role, argument, netsync.JSON)
	default:
		fail("the role is %q: it must be serve, binary or json", role)
	}
}

// runUntil steps a world until it is finished, and reports whether that was in time.
func runUntil(world *ecs.World, finished func() bool) bool {
	ctx, stop := context.WithTimeout(context.Background(), patience)
	defer stop()
	world.AddSystem(ecs.SystemFunc(func(*ecs.Arche) {
		if finished() {
			stop()
		}
	}))
	_ = world.Run(ctx) // it returns when the context ends
	return finished()
}

func wantLarge(what string, data []byte) {
	if !bytes.Equal(data, large) {
		fail("%s is damaged: it has %d bytes", what, len(data))
	}
}

func fail(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
	os.Exit(1)
}

func check(err error) {
	if err != nil {
		fail("%v", err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
