package mesh_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/broker"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

// With these set, the test binary is one worker that steps when it is told to.
const childURL, childRegion = "MESH_TEST_URL", "MESH_TEST_REGION"

// The ship sails round the point where four regions meet, at 15 units a second.
// It starts in region 3. One passenger stands, one walks, and one rides the walker.
var (
	voyage = orbit{Radius: 30, Angle: math.Pi / 4, Turn: 0.025}
	crew   = []orbit{{Center: vec{3, 1, 2}}, {Radius: 2, Turn: 0.04}, {Center: vec{0.5, 0, 1}}}
)

func truth(name string, tick float64) vec {
	ticks := tick - firstTick + 1
	pose := voyage.after(ticks)
	switch name {
	case "stander":
		pose = pose.Place(crew[0].after(ticks))
	case "walker":
		pose = pose.Place(crew[1].after(ticks))
	case "parrot":
		pose = pose.Place(crew[1].after(ticks)).Place(crew[2].after(ticks))
	}
	return pose.Position
}

// logbook is what a child reports after each step.
type logbook struct {
	Stats mesh.Stats
	// Border and Elsewhere are its observer's errors.
	Border, Elsewhere errorSum
	// Spawns and Despawns are its observer's too.
	Spawns, Despawns int
	// Lost counts the entities reported lost, by region.
	Lost map[int]int
}

type errorSum struct {
	Frames       int
	Squares, Max float64
}

func (s *errorSum) rms() float64 { return math.Sqrt(s.Squares / float64(s.Frames)) }

func runChild(url string) {
	region := must(strconv.Atoi(os.Getenv(childRegion)))
	// Each has its own wall clock and its own origin.
	var now atomic.Int64
	now.Store(int64(region) * int64(1000*time.Hour))
	n := must(join(mesh.Config{
		URL: url, Name: "voyage", Region: region, Grid: mesh.Grid{Columns: 2, Rows: 2, Size: 40, Cells: 4}, Reach: 40,
		Server: netsync.ServerConfig{Now: virtual(&now), Spread: -1},
	}))
	defer n.Close()
	ecs.TimeOf(n.Arche).Tick = firstTick
	check(n.worker.Interpolation().Shift(vec{1e5 * float64(region), -77, 3}))
	if region == 3 {
		ship, _ := n.spawn(voyage, ecs.Entity{}, &netsync.Spawn{Kind: "ship"})
		n.spawn(crew[0], ship, &netsync.Spawn{Kind: "stander"})
		walker, _ := n.spawn(crew[1], ship, &netsync.Spawn{Kind: "walker"})
		n.spawn(crew[2], walker, &netsync.Spawn{Kind: "parrot"})
	}
	book, o, names := logbook{Lost: map[int]int{}}, observe(n, &now), map[uint64]string{}
	o.drawn = func(tick float64) {
		for _, event := range o.client.Events() {
			switch event.Type {
			case systems.Spawned:
				book.Spawns, names[event.ID] = book.Spawns+1, event.Name
			case systems.Despawned:
				book.Despawns++
			}
		}
		sum, ship := &book.Elsewhere, truth("ship", tick)
		if min(math.Abs(ship[0]), math.Abs(ship[1])) < 5 { // a handover comes at 1 to 2
			sum = &book.Border
		}
		for id, name := range names {
			if at, ok := o.at(id); ok && tick > firstTick+20 {
				miss := at.Sub(truth(name, tick)).Len()
				sum.Frames, sum.Squares, sum.Max = sum.Frames+1, sum.Squares+miss*miss, max(sum.Max, miss)
			}
		}
	}
	for command := make([]byte, 1); ; {
		book.Stats = n.worker.Stats()
		check(json.NewEncoder(os.Stdout).Encode(&book))
		if _, err := os.Stdin.Read(command); err != nil {
			return
		}
		n.worker.Flush()
		n.Step()
		o.draw()
		for _, event := range n.worker.Events() {
			if lost := (*mesh.LostError)(nil); errors.As(event.Err, &lost) && event.ID != 0 {
				book.Lost[lost.Region]++
			}
		}
		for n.worker.Flush(); n.worker.Stats().Departing > 0; {
			time.Sleep(200 * time.Microsecond)
		}
	}
}

type child struct {
	*exec.Cmd
	in  io.WriteCloser
	out *json.Decoder
	logbook
}

func startChild(t *testing.T, url string, region int) *child {
	c := &child{Cmd: exec.Command(must(os.Executable()))}
	c.Env = append(os.Environ(), childURL+"="+url, fmt.Sprint(childRegion, "=", region))
	c.in, c.out, c.Stderr = must(c.StdinPipe()), json.NewDecoder(must(c.StdoutPipe())), os.Stderr
	check(c.Start())
	t.Cleanup(func() {
		_ = c.Process.Kill() // the test may have killed it
		_ = c.Wait()
	})
	return c
}

func TestAShipCirclesFourProcessesUntilOneIsKilled(t *testing.T) {
	b := must(broker.Start(nil))
	t.Cleanup(b.Close)
	var children []*child
	for region := range 4 {
		children = append(children, startChild(t, b.URL(), region))
	}
	hear := func() {
		for _, c := range children {
			if err := c.out.Decode(&c.logbook); err != nil {
				t.Fatalf("a worker has stopped: %v", err)
			}
		}
	}
	run := func(steps int) {
		for range steps {
			for _, c := range children {
				must(c.in.Write([]byte{'\n'}))
			}
			hear()
		}
	}
	hear()
	run(503) // two laps
	for region, c := range children {
		t.Logf("region %d: error at the borders %.2f mm rms, %.2f max; elsewhere %.2f rms, %.2f max",
			region, 1e3*c.Border.rms(), 1e3*c.Border.Max, 1e3*c.Elsewhere.rms(), 1e3*c.Elsewhere.Max)
		if c.Stats.Granted != 8 || c.Stats.Revoked != 8 || c.Spawns != 4 || c.Despawns != 0 {
			t.Errorf("region %d: want four entities that spawn once and pass through twice, got %+v", region, c.logbook)
		}
		if c.Border.Frames < 1000 || c.Elsewhere.Frames < 4000 || c.Elsewhere.Max > 0.01 {
			t.Errorf("region %d: the observer hardly saw the ship, or not where it was: %+v", region, c.logbook)
		}
		if c.Border.rms() > 2*c.Elsewhere.rms() || c.Border.Max > 2*c.Elsewhere.Max {
			t.Errorf("region %d: the error at the borders is over twice that elsewhere", region)
		}
	}

	check(children[3].Process.Kill())
	children = children[:3]
	run(4 * tickRate)
	for region, c := range children {
		if c.Lost[3] != 4 || c.Despawns != 4 || c.Stats.Entities != 0 || c.Stats.Ghosts != 0 || c.Stats.Workers != 2 {
			t.Errorf("region %d: want four entities reported lost and not adopted, and two peers, got %+v", region, c.logbook)
		}
	}
}
