package netsync_test

import (
	"errors"
	"fmt"
	"log"
	"net/http"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
)

type account struct{ id, team string }

var errUnreachable = errors.New("the database is unreachable")

func findAccount(*http.Request) (*account, error) { return &account{"ann", "red"}, nil }

func ExamplePeer_Data() {
	world := ecs.NewWorld(20)
	defer world.Close()
	server, err := netsync.NewServer(world, &netsync.ServerConfig{
		Identify: func(r *http.Request) (string, any, error) {
			a, err := findAccount(r)
			if errors.Is(err, errUnreachable) {
				return "", nil, fmt.Errorf("%w: %w", netsync.ErrTryLater, err)
			} else if err != nil {
				return "", nil, err
			}
			return a.id, a, nil
		},
	})
	if err != nil {
		log.Fatal(err)
	}
	// A client of another transport does not pass through Identify.
	if _, err := server.Accept(netsync.Hello{Identity: "bob", Data: &account{"bob", "blue"}}); err != nil {
		log.Fatal(err)
	}
	for _, m := range server.Poll() {
		fmt.Println(m.Peer.Identity(), m.Type, m.Peer.Data().(*account).team)
	}
	// Output: bob joined blue
}

func ExampleServer_Drain() {
	world := ecs.NewWorld(20)
	defer world.Close()
	server, err := netsync.NewServer(world, nil)
	if err != nil {
		log.Fatal(err)
	}
	empty := server.Drain()
	_, err = server.Accept(netsync.Hello{})
	fmt.Println(err)
	<-empty // with players, another goroutine must go on stepping the world
	// Output: the server is draining, and takes no new players
}
