package load

import (
	"context"
	"encoding/json"
	"math"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl64"
	"go.uber.org/goleak"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/loadsim/command"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/netsync"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(err error) {
	if err != nil {
		panic(err)
	}
}

type outcome struct {
	status   int
	out, err string
}

func run(ctx context.Context, game Game, line string) outcome {
	var out, errs strings.Builder
	status := execute(ctx, &game, &command.Console{Out: &out, Err: &errs, Line: strings.Fields("load " + line)})
	return outcome{status, out.String(), errs.String()}
}

func measured(t *testing.T, game Game, line string) *measure.Result {
	t.Helper()
	o, r := run(t.Context(), game, line+" --json"), &measure.Result{}
	if err := json.Unmarshal([]byte(o.out), r); err != nil || r.OK != (o.status == 0) {
		t.Fatalf("%s: %v, %+v", line, err, o)
	}
	return r
}

// Cargo is a raft's component.
type Cargo struct{ Crates int }

// lake has rafts that go round in circles. It tells onMessage of all that its clients do.
type lake struct {
	*ecs.World
	server    *netsync.Server
	rafts     []ecs.Entity
	onMessage func(*lake, netsync.Message)
}

func lakeOf(rafts int, onMessage func(*lake, netsync.Message)) func(string, *ecs.World, *netsync.Server) error {
	return func(_ string, world *ecs.World, server *netsync.Server) error {
		l := &lake{World: world, server: server, onMessage: onMessage}
		err := netsync.SendComponent[Cargo](server, nil)
		for n := range rafts {
			raft := l.add("raft", nil)
			ecs.Set(world.Arche, raft, Cargo{n + 1})
			l.rafts = append(l.rafts, raft)
		}
		world.AddSystem(ecs.SystemFunc(l.update), server)
		return err
	}
}

func (l *lake) add(kind string, owner *netsync.Peer) ecs.Entity {
	e := l.NewEntity()
	ecs.Set(l.Arche, e, components.At(mgl64.Vec3{}))
	_, err := l.server.Replicate(e, &netsync.Spawn{Kind: kind, Owner: owner, Data: []byte("of " + kind)})
	check(err)
	return e
}

func (l *lake) update(w *ecs.Arche) {
	for _, m := range l.server.Poll() {
		if l.onMessage != nil {
			l.onMessage(l, m)
		}
	}
	sin, cos := math.Sincos(ecs.TimeOf(w).Elapsed.Seconds())
	for n, raft := range l.rafts {
		ecs.Get[components.Transform](w, raft).Position = mgl64.Vec3{3 * cos, 3 * sin, float64(n)}
	}
}

// chatty sends an input in about one frame of six.
func chatty(b *Bot) (func() error, error) {
	return func() (err error) {
		if b.Rand.IntN(6) == 0 {
			_, err = b.Client.Input([]byte("row"))
		}
		return err
	}, nil
}
