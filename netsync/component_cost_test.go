package netsync_test

import (
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/racetest"
	"github.com/driftless/driftless/netsync"
)

// stats is 32 bytes.
type stats struct{ A, B, C, D, E, F, G, H int32 }

// change adds one to a field of every hundredth entity, and of others at each tick.
func (f *field) change() {
	id := ecs.ComponentID[stats](f.Arche)
	for i := int(f.tick()) * 37 % 100; i < len(f.entities); i += 100 {
		(*stats)(f.Get(f.entities[(i*7919)%len(f.entities)], id)).E++
	}
}

func (f *field) addStats(registered bool) {
	for i, e := range f.entities {
		ecs.Set(f.Arche, e, stats{A: int32(i), E: 100})
	}
	if registered {
		check(netsync.SendComponent[stats](f.server, nil))
	}
}

// connectForComponents is [field.connect] with a client's own hello.
func (f *field) connectForComponents(clients int) {
	_, hello := newGuest(netsync.ClientConfig{}).client.Connect()
	hello.Session = ""
	for range clients {
		f.lines = append(f.lines, must(f.server.Accept(hello)))
	}
	f.connect(0)
	for i := range clients {
		f.peer(i).SetFocus(f.entities[(i+1)*7919*97%len(f.entities)])
	}
}

func TestAChangedIntegerTakesUnderFourBytesAndTheRestNothing(t *testing.T) {
	const entities, ticks = 5000, 40
	sent := func(registered bool, game func(*field)) float64 {
		f := newField(entities, 0, netsync.ServerConfig{})
		f.addStats(registered)
		f.connectForComponents(1)
		f.run(60, func() {})
		before := f.server.Stats().BytesSent
		f.run(ticks, func() { game(f) })
		return float64(f.server.Stats().BytesSent - before)
	}
	none := sent(false, func(*field) {})
	if resting := sent(true, func(*field) {}); resting != none {
		t.Errorf("components that do not change take %v bytes", resting-none)
	}
	each := (sent(true, (*field).change) - none) / (ticks * entities / 100)
	t.Logf("%.2f bytes for each change", each)
	if each > 4 || each < 1 {
		t.Errorf("a change takes %.2f bytes", each)
	}
}

func TestSteadyComponentsAllocateNothingAtEitherEnd(t *testing.T) {
	if racetest.Enabled() {
		t.Skip("the race detector allocates")
	}
	f := newField(200, 0, netsync.ServerConfig{})
	f.addStats(true)
	g := newGuest(netsync.ClientConfig{Now: func() time.Time { return f.now }})
	check(netsync.ReceiveComponent[stats](g.client, nil))
	near, hello := g.client.Connect()
	far := must(f.server.Accept(hello))
	step := func() {
		f.now = f.now.Add(50 * ms)
		f.change()
		f.Step()
		for _, way := range [...][2]*netsync.Line{{far, near}, {near, far}} {
			for p, ok := way[0].Take(); ok; p, ok = way[0].Take() {
				way[1].Put(p, f.now)
			}
		}
		g.Step()
	}
	for range 600 {
		step()
	}
	if allocations := testing.AllocsPerRun(200, step); allocations != 0 || seen[stats](g, 1).E == 100 {
		t.Errorf("a tick and a frame allocate %v times, and the client has %v", allocations, seen[stats](g, 1))
	}
}

// Each entity has a component of 32 bytes, and one in a hundred changes at each send. The
// time is what registering it adds to a tick, in two worlds that take turns.
func BenchmarkComponents(b *testing.B) {
	for _, c := range []struct {
		name    string
		radius  float64
		clients int
	}{{"few", 56, 10}, {"many", 56, 1000}, {"one sees all", 0, 1}} {
		b.Run(c.name, func(b *testing.B) {
			var fields [2]*field
			var took [2]time.Duration
			for n := range fields {
				fields[n] = newField(100_000, 0, netsync.ServerConfig{Radius: c.radius})
				fields[n].addStats(n == 1)
				fields[n].connectForComponents(c.clients)
				fields[n].run(100, fields[n].change)
			}
			before := [2]uint64{fields[0].server.Stats().BytesSent, fields[1].server.Stats().BytesSent}
			for b.Loop() {
				for n, f := range fields {
					f.between()
					f.change()
					began := time.Now()
					f.Step()
					took[n] += time.Since(began)
				}
			}
			b.ReportMetric(float64(took[1]-took[0])/float64(b.N*100_000), "added-ns/entity")
			b.ReportMetric(float64(took[1])/float64(took[0]), "times-without")
			if c.radius == 0 {
				b.ReportMetric(float64(fields[1].server.Stats().BytesSent-before[1]-(fields[0].server.Stats().BytesSent-before[0]))/float64(b.N*1000), "B/change")
			}
		})
	}
}
