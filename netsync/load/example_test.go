package load_test

import (
	"fmt"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync/load"
)

// This is the whole of a command that walks a thousand players about on a server:
//
//	go run . --url 'ws://127.0.0.1:7777/{room}' --clients 1000 --report load.html
func ExampleMain() {
	load.Main(load.Game{
		Bot: func(b *load.Bot) (func() error, error) {
			return func() error {
				if me, ok := b.Client.Player(); ok {
					ecs.Get[components.Transform](b.World.Arche, me).Position[0] += b.Rand.NormFloat64() / 60
				}
				if b.Rand.IntN(60) > 0 {
					return nil
				}
				_, err := b.Client.Input([]byte("fire"))
				return err
			}, nil
		},
		Seat: func(bot int) (room, token string, err error) {
			return fmt.Sprint("match", bot/10), fmt.Sprint("test-", bot), nil
		},
	})
}
