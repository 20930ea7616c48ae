// Client joins a server, walks its player forwards, and prints where it draws
// everything. Run it against examples/server or "headless serve".
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"

	"github.com/mlange-42/arche/generic"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

func main() {
	url := flag.String("url", "ws://127.0.0.1:7777/ws", "the server's address")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if err := play(ctx, *url, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func play(ctx context.Context, url string, out io.Writer) error {
	world := ecs.NewWorld(60)
	defer world.Close()
	client, err := netsync.NewClient(world, nil)
	if err != nil {
		return err
	}
	if err := client.Dial(ctx, url); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	drawn := generic.NewFilter1[components.Transform]()

	move := ecs.SystemFunc(func(w *ecs.Arche) {
		if me, ok := client.Player(); ok {
			ecs.Get[components.Transform](w, me).Position[0] += 1.0 / 60
		}
	})
	draw := ecs.SystemFunc(func(w *ecs.Arche) {
		for _, event := range client.Events() {
			if event.Type == systems.Spawned {
				fmt.Fprintf(out, "%s %d appeared\n", event.Name, event.ID)
			}
		}
		if client.Err() != nil {
			stop()
		}
		if ecs.TimeOf(w).Tick%30 != 0 {
			return
		}
		for query := drawn.Query(w); query.Next(); {
			id, _ := client.ID(query.Entity())
			fmt.Fprintf(out, "%d is at %.2f\n", id, query.Get().Position)
		}
	})
	world.AddSystem(move, client, draw)
	_ = world.Run(ctx) // it returns when the context ends
	return client.Err()
}
