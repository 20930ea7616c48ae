package wire

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

var streamVars = []Declaration{
	{Name: "speed"}, {Name: "aim", Kind: interp.Vector}, {Name: "cycle", Kind: interp.Loop, Latch: interp.Animation},
	{Name: "mode", Kind: interp.Step},
}

// stream writes one connection's messages, and notes what they should read as.
type stream struct {
	t         testing.TB
	precision Precision
	frame     Frame
	updates   Updates
	tracks    map[int]*Track
	ids       map[int]uint64
	greeting  []byte
	frames    [][]byte
	want      [][]byte
}

func newStream(t testing.TB, step float64, bits int) *stream {
	precision, err := NewPrecision(step, bits)
	if err != nil {
		t.Fatal(err)
	}
	s := &stream{t: t, precision: precision, tracks: map[int]*Track{}, ids: map[int]uint64{}}
	s.greeting = AppendLine(nil, &Message{Type: TypeConfig, Config: &Config{Interp: interp.Config{TickRate: 20}, Vars: streamVars}})
	s.greeting = AppendLine(s.greeting, &Message{Type: TypeWelcome, ID: 1, Welcome: &Welcome{Precision: precision}})
	return s
}

func (s *stream) send(tick float64, ack uint64, records func()) {
	s.frame.Begin(nil, tick, ack)
	s.updates.Reset(tick)
	s.want = append(s.want, AppendLine(nil, &Message{Type: TypeTick, Tick: tick, Seq: ack}))
	records()
	s.frames = append(s.frames, s.frame.End())
}

func (s *stream) expect(m *Message) { s.want[len(s.want)-1] = AppendLine(s.want[len(s.want)-1], m) }

func (s *stream) message(m Message) {
	s.frame.Message(&m)
	s.expect(&m)
}

func (s *stream) expectItems(id uint64, kind string, data []byte, items []Item) {
	for i := range items {
		var m Message
		items[i].Message(id, &s.precision, streamVars, &m)
		m.Name, m.Data = kind, data
		s.expect(&m)
	}
}

func (s *stream) keyframe(slot int, id uint64, kind string, data []byte, items ...Item) {
	s.frame.Keyframe(slot, id, kind, data, items)
	s.tracks[slot], s.ids[slot] = &Track{}, id
	s.updates.Add(s.tracks[slot], items)
	s.expectItems(id, kind, data, items)
}

func (s *stream) update(slot int, items ...Item) {
	s.frame.Update(slot, &s.updates, s.updates.Add(s.tracks[slot], items))
	s.expectItems(s.ids[slot], "", nil, items)
}

func (s *stream) item(w interp.Waypoint, container uint64, fine bool, vars ...Setting) Item {
	if w.Rotation == (mgl64.Quat{}) {
		w.Rotation = mgl64.QuatIdent()
	}
	p, err := s.precision.Quantise(&w, container, fine)
	if err != nil {
		s.t.Fatal(err)
	}
	return Item{Point: p, HasPose: true, Vars: vars}
}

func (s *stream) at(tick, x, y, z float64) Item {
	return s.item(interp.Waypoint{Tick: tick, Position: mgl64.Vec3{x, y, z}}, 0, false)
}

func onlyVars(tick float64, vars ...Setting) Item {
	it := Item{Vars: vars}
	it.SetTick(tick)
	return it
}

// wanderer makes waypoints that use every feature of the wire.
type wanderer struct {
	*rand.Rand
	w         interp.Waypoint
	velocity  mgl64.Vec3
	container uint64
	fine      bool
	last      []Item // what a keyframe needs
}

func newWanderer(seed uint64) *wanderer {
	return &wanderer{Rand: rand.New(rand.NewPCG(seed, 1)), w: interp.Waypoint{Rotation: mgl64.QuatIdent()}}
}

func (g *wanderer) vector(size float64) mgl64.Vec3 {
	return mgl64.Vec3{g.NormFloat64(), g.NormFloat64(), g.NormFloat64()}.Mul(size)
}

func (g *wanderer) next(s *stream, tick float64) Item {
	w := &g.w
	g.velocity = g.velocity.Add(g.vector(0.01))
	*w = interp.Waypoint{
		Tick: math.Max(tick, w.Tick+TickStep), Position: w.Position.Add(g.velocity),
		Rotation: w.Rotation.Mul(mgl64.QuatRotate(0.2, g.vector(1).Add(mgl64.Vec3{0, 0, 3}).Normalize())),
	}
	var vars []Setting
	switch g.IntN(30) {
	case 0:
		w.Position, w.Marks = g.vector(1e9), interp.Teleport
	case 1:
		w.Marks = interp.Rest
	case 2:
		g.container = g.Uint64N(3) * (1<<52 - 1)
	case 3:
		g.fine = !g.fine
	case 4:
		w.Scale = g.vector(2)
	case 5:
		w.Velocity, w.AngularVelocity, w.Marks = g.vector(30), g.vector(3), interp.WorldVelocity
	case 6, 7, 8:
		w.Tick += g.Float64()
	case 9:
		vars = []Setting{{0, Narrow(interp.Number, interp.NumberValue(g.Float64()))}, {3, interp.TextValue("é")}}
	}
	it := s.item(*w, g.container, g.fine, vars...)
	if w.Marks&interp.Rest != 0 {
		g.last = nil
	}
	g.last = append(slices.Clone(g.last[max(len(g.last)-2, 0):]), it)
	return it
}

// randomStream resends keyframes at random while the writer's tracks run on, as
// a server's do.
func randomStream(t testing.TB, seed uint64, frames int) *stream {
	s := newStream(t, 0, 0)
	all := []*wanderer{newWanderer(seed), newWanderer(seed + 1000), newWanderer(seed + 2000)}
	for tick := range frames {
		s.send(float64(5000+tick), uint64(tick/3), func() {
			for slot, g := range all {
				switch it := g.next(s, float64(5000+tick)); {
				case tick == 0:
					s.keyframe(slot, uint64(slot+1), "", nil, it)
				case g.IntN(8) == 0:
					s.updates.Add(s.tracks[slot], []Item{it})
					s.frame.Keyframe(slot, s.ids[slot], "", nil, g.last)
					s.expectItems(s.ids[slot], "", nil, g.last)
				default:
					s.update(slot, it)
				}
			}
		})
	}
	return s
}

// reader turns messages back into lines.
type reader struct {
	Decoder
	lines []byte
}

func newReader(t testing.TB, greeting []byte, rows bool) *reader {
	r := &reader{}
	if rows {
		r.Rows = func(s *Snapshot) error {
			var m Message
			values := s.Vars
			for i := range s.IDs {
				s.Message(i, &m)
				for len(values) > 0 && values[0].ID == m.ID && values[0].Tick == m.Tick && values[0].Marks == m.Pose.Marks&interp.Rest {
					m.Vars, values = append(m.Vars, values[0].Var), values[1:]
				}
				r.lines = AppendLine(r.lines, &m)
			}
			if len(values) > 0 {
				t.Errorf("%+v is for no row", values[0])
			}
			return nil
		}
	}
	if err := r.Text(greeting, r.visit); err != nil {
		t.Fatal(err)
	}
	return r
}

func (r *reader) visit(m *Message) error {
	r.lines = AppendLine(r.lines, m)
	return nil
}

func (r *reader) read(frame []byte) ([]byte, error) {
	r.lines = nil
	err := r.Binary(frame, r.visit)
	return r.lines, err
}
