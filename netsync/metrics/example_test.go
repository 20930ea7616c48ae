package metrics_test

import (
	"fmt"
	"log"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/metrics"
)

func ExampleNewCollector() {
	world := ecs.NewWorld(20)
	server, err := netsync.NewServer(world, &netsync.ServerConfig{Relay: true})
	if err != nil {
		log.Fatal(err)
	}
	world.AddSystem(server)

	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(metrics.NewCollector(server))

	if _, err := server.Accept(netsync.Hello{}); err != nil {
		log.Fatal(err)
	}
	for range 3 {
		world.Step()
	}
	families, err := registry.Gather()
	if err != nil {
		log.Fatal(err)
	}
	for _, f := range families {
		m := f.GetMetric()[0]
		if value := m.GetGauge().GetValue() + m.GetCounter().GetValue(); value > 0 && f.GetName() != "driftless_tick_seconds_total" {
			fmt.Println(f.GetName(), value)
		}
	}
	// Output:
	// driftless_clients 1
	// driftless_entities 1
	// driftless_joins_total 1
	// driftless_snapshots_total 3
	// driftless_ticks_total 3
	// driftless_updates_total 1
}
