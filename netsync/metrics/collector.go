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
	return []figure{
		{"clients", "Clients connected now.", gauge, float64(s.Clients)},
		{"entities", "Entities replicated now.", gauge, float64(s.Entities)},
		{"joins_total", "New players.", counter, float64(s.Joined)},
		{"resumes_total", "Players that connected again.", counter, float64(s.Resumed)},
		{"refused_clients_total", "Clients that were not let in.", counter, float64(s.Refused)},
		{"dropped_clients_total", "Clients closed for bad messages or for being too slow.", counter, float64(s.Dropped)},
		{"ticks_total", "Updates of the server.", counter, float64(s.Ticks)},
		{"tick_seconds_total", "Time spent in updates of the server.", counter, s.TickTime.Seconds()},
		{"sent_bytes_total", "Payload bytes sent to clients.", counter, float64(s.BytesSent)},
		{"received_bytes_total", "Payload bytes received from clients.", counter, float64(s.BytesReceived)},
		{"snapshots_total", "Snapshots sent.", counter, float64(s.Snapshots)},
		{"skipped_snapshots_total", "Snapshots not sent because the client was behind.", counter, float64(s.Skipped)},
		{"updates_total", "Waypoints sent.", counter, float64(s.Updates)},
		{"refused_poses_total", "Owners' waypoints that were dropped.", counter, float64(s.RefusedPoses)},
	}
}

type collector struct {
	server       *netsync.Server
	descriptions []*prometheus.Desc
}

// NewCollector returns a collector of the server's [netsync.ServerStats], named
// driftless_*. A scrape never waits for the tick. To register several servers,
// tell them apart with [prometheus.WrapRegistererWith].
func NewCollector(server *netsync.Server) prometheus.Collector {
	c := &collector{server: server}
	for _, f := range figures(netsync.ServerStats{}) {
		c.descriptions = append(c.descriptions, prometheus.NewDesc("driftless_"+f.name, f.help, nil, nil))
	}
	return c
}

func (c *collector) Describe(to chan<- *prometheus.Desc) {
	for _, d := range c.descriptions {
		to <- d
	}
}

func (c *collector) Collect(to chan<- prometheus.Metric) {
	for i, f := range figures(c.server.Stats()) {
		to <- prometheus.MustNewConstMetric(c.descriptions[i], f.kind, f.value)
	}
}
