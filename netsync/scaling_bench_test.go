package netsync_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// Each benchmark here runs at two sizes ten times apart. The time for an entity
// should be about the same at both.

// field is a server whose entities stand 10 apart on a square, and whose clients
// are bare lines that answer pings.
type field struct {
	*host
	now      time.Time
	lines    []*netsync.Line
	entities []ecs.Entity
}

func newField(entities, clients int, config netsync.ServerConfig) *field {
	f := &field{now: time.Unix(0, 0)}
	config.Now = func() time.Time { return f.now }
	if config.Limits.Visible == 0 {
		config.Limits.Visible = 1 << 20
	}
	f.host = newHost(config)
	for i := range entities {
		e, _ := f.spawn(f.home(i, entities), nil)
		f.entities = append(f.entities, e)
	}
	f.connect(clients)
	return f
}

func (f *field) connect(clients int) {
	for range clients {
		f.lines = append(f.lines, must(f.server.Accept(netsync.Hello{})))
	}
	f.Step()
	for i := range clients {
		f.peer(i).SetFocus(f.entities[(i+1)*7919*97%len(f.entities)])
	}
}

func (*field) home(i, of int) vec {
	side := int(math.Sqrt(float64(of)))
	return vec{float64(i%side) * 10, float64(i/side) * 10}
}

// move takes every n'th entity round a small circle.
func (f *field) move(n int) {
	for i := 0; i < len(f.entities); i += n {
		angle := f.tick()*(0.01+0.001*float64(i%50)) + float64(i)
		sin, cos := math.Sincos(angle / 2)
		t := f.transform(f.entities[i])
		t.Position, t.Rotation.W, t.Rotation.V[2] = f.home(i, len(f.entities)).Add(vec{5 * cos, 5 * sin}), cos, sin
	}
}

// between does all that the clients do between two ticks.
func (f *field) between() {
	f.now = f.now.Add(50 * ms)
	for _, line := range f.lines {
		for p, ok := line.Take(); ok; p, ok = line.Take() {
			if p.Type == netsync.PingPacket {
				line.Put(netsync.Packet{Type: netsync.PongPacket, Data: p.Data}, f.now)
			}
		}
	}
}

func (f *field) run(ticks int, game func()) {
	for range ticks {
		f.between()
		game()
		f.Step()
	}
}

// measure times the server's ticks, and not the game before each.
func (f *field) measure(b *testing.B, game func()) {
	f.run(50, game)
	for b.Loop() {
		b.StopTimer()
		f.between()
		game()
		b.StartTimer()
		f.Step()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*len(f.entities)), "ns/entity")
}

func atTwoSizes(b *testing.B, small int, run func(b *testing.B, entities int)) {
	for _, entities := range []int{small, 10 * small} {
		b.Run(fmt.Sprint("entities=", entities), func(b *testing.B) { run(b, entities) })
	}
}

// BenchmarkServe has clients who see about 100 entities each.
func BenchmarkServe(b *testing.B) {
	for _, c := range []struct {
		name           string
		every, clients int
	}{{"few", 1, 10}, {"many", 1, 1000}, {"resting", 100, 10}} {
		b.Run(c.name, func(b *testing.B) {
			f := newField(100_000, c.clients, netsync.ServerConfig{Radius: 56})
			f.measure(b, func() { f.move(c.every) })
		})
	}
}

// Every entity moves, and has one thing more than a pose.
func BenchmarkServeWith(b *testing.B) {
	for _, c := range []struct {
		name string
		give func(f *field, i int, still *systems.Var[float64])
	}{
		{"velocity", func(f *field, i int, _ *systems.Var[float64]) {
			ecs.Set(f.Arche, f.entities[i], components.Velocity{Linear: vec{1, 2}})
		}},
		{"container", func(f *field, i int, _ *systems.Var[float64]) {
			if i%10 > 0 {
				check(f.server.Interpolation().Board(f.entities[i], f.entities[i-i%10]))
			}
		}},
		{"variable", func(f *field, i int, still *systems.Var[float64]) { check(still.Set(f.entities[i], 100)) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			f := newField(100_000, 0, netsync.ServerConfig{Radius: 56})
			health := must(systems.NewVar[float64](f.server.Interpolation(), "health", interp.Number, interp.Simulation))
			f.connect(10)
			for i := range f.entities {
				c.give(f, i, health)
			}
			f.measure(b, func() {
				f.move(1)
				for _, e := range f.entities {
					if seat := f.container(e); seat != nil {
						seat.Local.Position[2] = math.Sin(f.tick())
					}
				}
			})
		})
	}
}

// A tenth of the entities are ships, and the rest their passengers. All of them go
// out of a client's sight and come back, and the ticks of their return are timed.
func BenchmarkShipsComeBackIntoSight(b *testing.B) {
	atTwoSizes(b, 10_000, func(b *testing.B, entities int) {
		visible := true
		f := newField(entities, 1, netsync.ServerConfig{Visible: func(*netsync.Peer, ecs.Entity) bool { return visible }})
		for i, e := range f.entities {
			if i%10 > 0 {
				check(f.server.Interpolation().Board(e, f.entities[i-i%10]))
			}
		}
		// The client's link paces the keyframes, so it takes some ticks for all to come.
		bringBack := func() (ticks int, worst time.Duration) {
			before := f.server.Stats().Updates
			for ; f.server.Stats().Updates-before < uint64(entities); ticks++ {
				if ticks == 1000 {
					b.Fatalf("%d of %d entities came back", f.server.Stats().Updates-before, entities)
				}
				start := b.Elapsed()
				f.run(1, func() {})
				worst = max(worst, b.Elapsed()-start)
			}
			return ticks, worst
		}
		bringBack()
		var worst time.Duration
		ticks := 0
		for b.Loop() {
			b.StopTimer()
			visible = false
			f.run(3, func() {})
			visible = true
			b.StartTimer()
			took, longest := bringBack()
			ticks, worst = ticks+took, max(worst, longest)
		}
		b.ReportMetric(float64(b.Elapsed())/float64(ticks*entities), "ns/entity/tick")
		b.ReportMetric(worst.Seconds()*1000, "worst-ms")
	})
}

// Every entity is within a client's radius, its cap of 4,096 is full, and at each
// tick one that it sees is replaced, which frees one place.
func BenchmarkAFullCap(b *testing.B) {
	for _, despawns := range []int{0, 1} {
		b.Run(fmt.Sprint("despawns=", despawns), func(b *testing.B) {
			atTwoSizes(b, 10_000, func(b *testing.B, entities int) {
				f := newField(entities, 1, netsync.ServerConfig{Radius: 1e4, Limits: netsync.Limits{Visible: 4096}})
				focus, _ := f.spawn(vec{}, nil)
				f.peer(0).SetFocus(focus)
				nearest, _ := f.spawn(vec{}, &netsync.Spawn{Always: true})
				f.measure(b, func() {
					f.move(1)
					for range despawns {
						for e := range f.peer(0).Rewind(math.NaN()).All() {
							if e != focus && e != nearest {
								f.server.Forget(e)
								must(f.server.Replicate(e, nil))
								break
							}
						}
					}
				})
			})
		})
	}
}

func BenchmarkViewSampleOfEachEntity(b *testing.B) {
	atTwoSizes(b, 1600, func(b *testing.B, entities int) {
		f := newField(entities, 1, netsync.ServerConfig{})
		f.run(30, func() { f.move(1) })
		b.ReportAllocs()
		for b.Loop() {
			view := f.peer(0).Rewind(f.tick() - 3.5)
			for _, e := range f.entities {
				if _, ok := view.Sample(e); !ok {
					b.Fatal("an entity is not in the view")
				}
			}
		}
		b.ReportMetric(float64(b.Elapsed())/float64(b.N*entities), "ns/entity")
	})
}

// One of ten clients asks for something of its own.
func BenchmarkOneClientAsksFor(b *testing.B) {
	for _, c := range []struct{ name, keys string }{{"nothing", ""}, {"smooth", `,"curve":"smooth"`}, {"half-rate", `,"send_rate":10`}} {
		b.Run(c.name, func(b *testing.B) {
			atTwoSizes(b, 10_000, func(b *testing.B, entities int) {
				f := newField(entities, 10, netsync.ServerConfig{Radius: 56})
				f.lines[0].Put(netsync.Packet{Type: netsync.TextPacket, Data: []byte(`{"type":"playback"` + c.keys + `}`)}, f.now)
				f.measure(b, func() { f.move(1) })
			})
		})
	}
}

// Each entity rests, and has a variable that changes at every tick. The bytes are
// what that adds to the server's heap, with the variable's own value in the store.
func BenchmarkAChangingVariable(b *testing.B) {
	atTwoSizes(b, 10_000, func(b *testing.B, entities int) {
		f := newField(entities, 0, netsync.ServerConfig{})
		speed := must(systems.NewVar[float64](f.server.Interpolation(), "speed", interp.Number, interp.Simulation))
		f.run(60, func() {})
		before := liveHeap()
		f.measure(b, func() {
			for i, e := range f.entities {
				check(speed.Set(e, math.Sin(f.tick()/10+float64(i))))
			}
		})
		b.ReportMetric(float64(liveHeap()-before)/float64(len(f.entities)), "B/entity")
	})
}

// Every player is away, and the game emits ten events a tick to the whole world.
func BenchmarkPlayersWhoAreAway(b *testing.B) {
	atTwoSizes(b, 200, func(b *testing.B, players int) {
		f := newField(players, 0, netsync.ServerConfig{Radius: 56, Limits: netsync.Limits{Resume: time.Hour, Backlog: 16 << 20}})
		for n := range players {
			f.lines = append(f.lines, must(f.server.Accept(netsync.Hello{Session: fmt.Sprintf("%020d", n)})))
		}
		f.run(20, func() {})
		for _, line := range f.lines {
			line.Put(netsync.Packet{Type: netsync.ClosePacket, Code: 1006}, f.now)
		}
		f.lines = nil
		b.ReportAllocs()
		f.measure(b, func() {
			for range 10 {
				check(f.server.Emit(ecs.Entity{}, "news", nil))
			}
		})
		if away := f.server.Stats().Away; away != players {
			b.Fatalf("%d of %d players are still away: run fewer ticks", away, players)
		}
	})
}
