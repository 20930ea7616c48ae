package metrics

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/driftless/driftless/netsync"
)

type figure struct {
	name, help string
	kind       prometheus.ValueType
	value      float64
}

func figures(s netsync.ServerStats) []figure {
	const gauge, counter = prometheus.GaugeValue, prometheus.CounterValue
	draining := 0.0
	if s.Draining {
		draining = 1
	}
	return []figure{
		{"clients", "Clients connected now.", gauge, float64(s.Clients)},
		{"away_clients", "Players that are disconnected now, and may resume.", gauge, float64(s.Away)},
		{"datagram_clients", "Clients whose snapshots go in datagrams now.", gauge, float64(s.DatagramClients)},
		{"draining", "1 if the server takes no new players.", gauge, draining},
		{"entities", "Entities replicated now.", gauge, float64(s.Entities)},
		{"joins_total", "New players.", counter, float64(s.Joined)},
		{"resumes_total", "Players that connected again.", counter, float64(s.Resumed)},
		{"refused_clients_total", "Clients that were not let in.", counter, float64(s.Refused)},
		{"dropped_clients_total", "Clients closed for bad messages or for being too slow.", counter, float64(s.Dropped)},
		{"evicted_clients_total", "Players that left early because too many sessions were abandoned.", counter, float64(s.Evicted)},
		{"ticks_total", "Updates of the server.", counter, float64(s.Ticks)},
		{"tick_seconds_total", "Time spent in updates of the server.", counter, s.TickTime.Seconds()},
		{"sent_bytes_total", "Payload bytes sent to clients.", counter, float64(s.BytesSent)},
		{"received_bytes_total", "Payload bytes received from clients.", counter, float64(s.BytesReceived)},
		{"snapshots_total", "Snapshots sent.", counter, float64(s.Snapshots)},
		{"skipped_snapshots_total", "Snapshots not sent because the client was behind.", counter, float64(s.Skipped)},
		{"updates_total", "Waypoints sent.", counter, float64(s.Updates)},
		{"refused_poses_total", "Owners' waypoints that were dropped.", counter, float64(s.RefusedPoses)},
		{"commands_total", "Commands that were run.", counter, float64(s.Commands)},
		{"idle_steps_total", "Steps that were run with no command.", counter, float64(s.IdleSteps)},
		{"dropped_commands_total", "Commands that came too early, or after the grace.", counter, float64(s.DroppedCommands)},
		{"inputs_total", "Inputs received.", counter, float64(s.Inputs)},
		{"clamped_rewinds_total", "Rewinds whose render tick was clamped.", counter, float64(s.ClampedRewinds)},
		{"lowered_rates_total", "Times that an entity's rate was lowered to fit a client's link.", counter, float64(s.Lowered)},
		{"dropped_events_total", "Events that a relay did not pass on to a client that was behind.", counter, float64(s.DroppedEvents)},
		{"dropped_datagrams_total", "Datagrams that were malformed, repeated or far from the others.", counter, float64(s.DroppedDatagrams)},
	}
}

type distribution struct {
	name, help string
	netsync.Histogram
}

func distributions(s netsync.ServerStats) []distribution {
	return []distribution{
		{"tick_duration_seconds", "Time that each update of the server took.", s.TickTimes},
		{"round_trip_seconds", "Smoothed round trip of each client, once a second.", s.RoundTrips},
		{"delay_seconds", "How far each client's render tick trails its snapshots, once a second.", s.Delays},
	}
}

type collector struct {
	server       *netsync.Server
	descriptions map[string]*prometheus.Desc
}

// NewCollector returns a collector of the server's [netsync.ServerStats], named
// driftless_*. A scrape never waits for the tick. To register several servers,
// tell them apart with [prometheus.WrapRegistererWith].
func NewCollector(server *netsync.Server) prometheus.Collector {
	c := &collector{server: server, descriptions: map[string]*prometheus.Desc{}}
	for _, f := range figures(netsync.ServerStats{}) {
		c.declare(f.name, f.help)
	}
	for _, d := range distributions(netsync.ServerStats{}) {
		c.declare(d.name, d.help)
	}
	return c
}

func (c *collector) declare(name, help string) {
	c.descriptions[name] = prometheus.NewDesc("driftless_"+name, help, nil, nil)
}

func (c *collector) Describe(to chan<- *prometheus.Desc) {
	for _, d := range c.descriptions {
		to <- d
	}
}

func (c *collector) Collect(to chan<- prometheus.Metric) {
	stats := c.server.Stats()
	for _, f := range figures(stats) {
		to <- prometheus.MustNewConstMetric(c.descriptions[f.name], f.kind, f.value)
	}
	for _, d := range distributions(stats) {
		buckets := map[float64]uint64{}
		for bound, count := range d.Buckets() {
			buckets[bound.Seconds()] = count
		}
		to <- prometheus.MustNewConstHistogram(c.descriptions[d.name], d.Count, d.Sum.Seconds(), buckets)
	}
}
