//go:build js

// Command wasm is the Go game that wasm.browser.js runs in a page. It walks, and
// answers each event with one of its own. Its arguments are the address and the
// protocol, and it shows its state in the global "game".
package main

import (
	"context"
	"fmt"
	"os"
	"syscall/js"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

func main() {
	js.Global().Set("ended", fmt.Sprint(play(os.Args[1], os.Args[2])))
}

func play(address, protocol string) error {
	config := netsync.ClientConfig{TokenSource: func(context.Context) (string, error) {
		return js.Global().Get("token").String(), nil
	}}
	if protocol == "json" {
		config.Protocol = netsync.JSON
	}
	world := ecs.NewWorld(60)
	defer world.Close()
	client, err := netsync.NewClient(world, &config)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	world.AddSystem(client, ecs.SystemFunc(func(w *ecs.Arche) {
		if err := step(w, client); err != nil {
			stop(err)
		}
	}))
	if err := client.Dial(ctx, address); err != nil {
		return err
	}
	_ = world.Run(ctx) // it ends only with the context
	return context.Cause(ctx)
}

func step(w *ecs.Arche, client *netsync.Client) error {
	if player, ok := client.Player(); ok {
		ecs.Get[components.Transform](w, player).Position[0] += 0.1
		id, _ := client.ID(player)
		js.Global().Set("game", map[string]any{"id": id, "reconnects": client.Stats().Reconnects})
	}
	for _, event := range client.Events() {
		if event.Type != systems.Emitted {
			continue
		}
		if event.Name == "quit" {
			return context.Canceled
		}
		if err := client.Emit(ecs.Entity{}, "heard "+event.Name, event.Data); err != nil {
			return err
		}
	}
	return client.Err()
}
