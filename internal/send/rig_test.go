package send

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// rig is a sender at 20 Hz with a second of history, whose sends a test drives.
type rig struct {
	*Sender
	tick    timeline.Tick
	clients []*client
	config  wire.Config
	freed   []Index
}

func newRig(variables ...wire.Declaration) *rig { return newRigWith(20, 0, variables...) }

func newRigWith(history, lag timeline.Ticks, variables ...wire.Declaration) *rig {
	precision, _ := wire.NewPrecision(0, 0)
	r := &rig{config: wire.Config{Vars: variables}}
	r.Sender = New(&Config{
		Schedule: timeline.Schedule{Second: 20, Interval: 1, Lag: lag}, Precision: precision, History: history, Drawing: interp.Config{TickRate: 20, SendRate: 20},
	}, 0)
	r.Values.Declare(variables)
	r.Events.RelayLimit = 1 << 20
	return r
}

func (r *rig) spawn(id uint64) Index { return r.Add(id, "", nil) }

func (r *rig) remove(i Index) { r.Entities.Remove(i, r.tick, r.tick) }

func (r *rig) point(w interp.Waypoint) *Entry {
	if w.Rotation == (mgl64.Quat{}) {
		w.Rotation = mgl64.QuatIdent()
	}
	p, err := r.precision.Quantise(&w, 0, false)
	if err != nil {
		panic(err)
	}
	return &Entry{Point: p}
}

// put offers a pose on the x axis at the present tick.
func (r *rig) put(i Index, x float64) {
	r.Log.Offer(i, r.point(interp.Waypoint{Tick: float64(r.tick), Position: mgl64.Vec3{x}}), false)
}

// crowd adds enough moving entities that every send fills a page, so the log keeps
// no more than it must. It returns what moves them.
func (r *rig) crowd() (move func()) {
	var crowd []Index
	for id := range uint64(2000) {
		crowd = append(crowd, r.spawn(1000+id))
	}
	return func() {
		for _, i := range crowd {
			r.offerByEitherPath(i, float64(r.tick), true)
		}
	}
}

// send runs one send, in which game offers what is new.
func (r *rig) send(game func()) {
	r.Begin(r.tick)
	game()
	for _, c := range r.clients {
		c.ChooseRate(c.divisor)
	}
	r.Encode()
	for _, c := range r.clients {
		c.snapshot(r)
	}
	r.Finish(func(i Index) { r.freed = append(r.freed, i) })
	r.tick++
}

// client is a reader, and the decoder at the other end of its connection.
type client struct {
	*Reader
	divisor int
	// wants says what it is to see, and stalled has it passed over.
	wants   map[Index]bool
	stalled bool
	secrecy Secrecy
	budget  Budget
	// slowed holds by how much its rate is to be divided for some entities.
	slowed map[Index]int

	frame   wire.Frame
	decoder *wire.Decoder
	// got is what its last snapshot decoded to.
	got []wire.Message
	// keys holds the first word of each of its components' keys, or "removed".
	keys []string
}

func (r *rig) join(divisor int, wants ...Index) *client {
	c := &client{Reader: r.NewReader(), divisor: divisor, wants: map[Index]bool{}, decoder: r.decoder()}
	c.secrecy.Public, c.MaySee = func(Index) bool { return false }, func(Index) bool { return true }
	c.budget, c.slowed = Budget{Updates: 1 << 30, Bulk: 1 << 30}, map[Index]int{}
	for _, i := range wants {
		c.wants[i] = true
	}
	r.clients = append(r.clients, c)
	return c
}

// decoder returns one that has read a greeting.
func (r *rig) decoder() *wire.Decoder {
	greeting := wire.AppendLine(nil, &wire.Message{Type: wire.TypeConfig, Config: &r.config})
	greeting = wire.AppendLine(greeting, &wire.Message{Type: wire.TypeWelcome, ID: 1, Welcome: &wire.Welcome{Precision: r.precision}})
	decoder := &wire.Decoder{}
	if err := decoder.Text(greeting, func(*wire.Message) error { return nil }); err != nil {
		panic(err)
	}
	return decoder
}

func (c *client) snapshot(r *rig) {
	var entered []Index
	var left []int32
	for slot, i := range c.Slots.Entities() {
		if i != None && (!c.wants[i] || !r.Entities.Alive(i)) {
			left = append(left, int32(slot))
		}
	}
	for i := range Index(len(r.Entities.list)) {
		if c.wants[i] && r.Entities.Alive(i) && r.Log.Has(i) && !c.Slots.Has(i) {
			entered = append(entered, i)
		}
	}
	c.Settle(entered, left, &c.secrecy)
	c.got, c.keys = nil, nil
	if !c.Due() {
		return
	}
	if c.stalled {
		c.Skip()
		return
	}
	for n, i := range c.Slots.Entities() {
		if i != None {
			c.Slow(int32(n), max(c.slowed[i], 1))
		}
	}
	c.frame.Begin(nil, float64(r.clock.present()), 0)
	c.Pack(&c.frame, &c.budget)
	if err := c.decoder.Binary(c.frame.End(), func(m *wire.Message) error {
		switch {
		case m.Type == wire.TypeComponent && m.Key.Removed:
			c.keys = append(c.keys, "removed")
		case m.Type == wire.TypeComponent:
			c.keys = append(c.keys, fmt.Sprint(m.Key.Words[0]))
		case m.Type != wire.TypeTick:
			c.got = append(c.got, *m)
			c.got[len(c.got)-1].Vars = append([]wire.Var(nil), m.Vars...)
		}
		return nil
	}); err != nil {
		panic(err)
	}
}

// heard writes the last snapshot as, for example, "1@4 x=2 rest, despawn 2@4".
func (c *client) heard() string {
	var words []string
	for _, m := range c.got {
		word := fmt.Sprintf("%d@%.4g", m.ID, m.Tick)
		if m.Type != wire.TypeWaypoint {
			word = strings.TrimSpace(fmt.Sprint(m.Type, " ", word, " ", m.Name))
		}
		if m.HasPose {
			word += fmt.Sprintf(" x=%g", m.Pose.Position[0]) + describeMarks(m.Pose.Marks)
		}
		for _, v := range m.Vars {
			word += fmt.Sprintf(" %s=%v", v.Name, v.Value)
		}
		words = append(words, word)
	}
	return strings.Join(words, ", ")
}

func describeMarks(marks interp.Marks) (text string) {
	if marks&interp.Teleport != 0 {
		text += " teleport"
	}
	if marks&interp.Rest != 0 {
		text += " rest"
	}
	return text
}

// eachLine calls step with the cells of each line of a transcript.
func eachLine(transcript string, step func(cells []string)) {
	for line := range strings.Lines(strings.TrimSpace(transcript)) {
		cells := strings.Split(line, "|")
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		step(cells)
	}
}

func expect(t *testing.T, after, got, want string) {
	t.Helper()
	if got != want {
		t.Fatalf("after %q:\n got %s\nwant %s", after, got, want)
	}
}

// scans reports whether a command has a format, and reads its arguments.
func scans(command, format string, args ...any) bool {
	_, err := fmt.Sscanf(command, format, args...)
	return err == nil
}
