package metrics_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/metrics"
)

func TestAScrapeHasTheHistogramsAndTheCounts(t *testing.T) {
	var now time.Time
	world := ecs.NewWorld(20)
	server, err := netsync.NewServer(world, &netsync.ServerConfig{Now: func() time.Time {
		now = now.Add(2 * time.Millisecond)
		return now
	}})
	if err != nil {
		t.Fatal(err)
	}
	world.AddSystem(server)
	world.Step()
	server.Drain()
	registry, response := prometheus.NewPedanticRegistry(), httptest.NewRecorder()
	registry.MustRegister(metrics.NewCollector(server))
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/", nil))
	for _, want := range []string{
		`tick_duration_seconds_bucket{le="0.0015"} 0`, `tick_duration_seconds_bucket{le="0.002"} 1`, "tick_duration_seconds_sum 0.002",
		"round_trip_seconds_count 0", "delay_seconds_count 0", "inputs_total 0", "clamped_rewinds_total 0", "lowered_rates_total 0", "draining 1",
	} {
		if !strings.Contains(response.Body.String(), "\ndriftless_"+want+"\n") {
			t.Errorf("the scrape lacks %s", want)
		}
	}
}
