// This program is built by .ci/install in an empty module. Given the address of
// a "headless serve --demo", it fetches the viewer, joins, and waits until it
// draws something in motion.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
)

func main() {
	address := os.Args[1]
	for _, path := range []string{"/", "/viewer/main.js", "/client/driftless.js"} {
		response, err := http.Get("http://" + address + path)
		if err != nil {
			log.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		if err != nil || response.StatusCode != http.StatusOK || len(body) == 0 {
			log.Fatalf("%s: %s, %d bytes, %v", path, response.Status, len(body), err)
		}
	}

	ctx, stop := context.WithTimeout(context.Background(), 10*time.Second)
	defer stop()
	world := ecs.NewWorld(60)
	defer world.Close()
	client, err := netsync.NewClient(world, nil)
	if err != nil {
		log.Fatal(err)
	}
	if err := client.Dial(ctx, "ws://"+address+"/ws"); err != nil {
		log.Fatal(err)
	}
	moving := false
	world.AddSystem(client, ecs.SystemFunc(func(w *ecs.Arche) {
		id := ecs.ComponentID[components.InterpolationComponent](w)
		for query := w.Query(ecs.All(id)); query.Next(); {
			if (*components.InterpolationComponent)(query.Get(id)).State == interp.Interpolated {
				moving = true
				stop()
			}
		}
	}))
	if err := world.Run(ctx); !moving {
		log.Fatalf("nothing moved: %v, %v", err, client.Err())
	}
	fmt.Println("the viewer is served, and a client draws motion")
}
