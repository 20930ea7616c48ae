package benchmark

import (
	"math/rand/v2"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

const (
	framesPerTick = 3
	tickRate      = 20
	frameRate     = tickRate * framesPerTick
	// delay is 100 ms, in ticks.
	delay = 2
	// A ship is followed by its passengers.
	shipEvery = 10
	// One in this many moves in a resting world.
	moverEvery = 20
	// Of so many in a game, the first is a ship. The next 30% ride it, and the 30% after those rest.
	gameGroup = 30
)

// workload makes a scenario's input, frame by frame, the same for every variant.
// An entity is known by its slot.
type workload struct {
	*scenario
	dice  *rand.Rand
	frame int

	poses []interp.Pose
	moves []move
	// probes remembers the last waypoints of a few slots, to check results by.
	probes map[int32]*trail

	// sender, if the input goes by the wire, encodes it.
	sender *sender

	// This frame's input. Row i of the update is for the slot senders[i].
	renderTick, tick float64
	senders          []int32
	update           []interp.Pose
	marks            []interp.Marks
	replaced         []int32
	// updates has room for the updates of a burst.
	updates [][]interp.Pose
	// owed is the fraction of a replacement that is due.
	owed float64
	// haste, if set, is how many times as often entities are replaced.
	haste float64
}

// move takes an entity along a helix: each update turns it and its step.
type move struct {
	step mgl64.Vec3
	turn mgl64.Quat
}

func newWorkload(s *scenario, n int) *workload {
	w := &workload{
		scenario: s, dice: rand.New(rand.NewPCG(1, 2)), frame: -1, poses: make([]interp.Pose, n), moves: make([]move, n),
		senders: make([]int32, 0, n), probes: map[int32]*trail{},
	}
	for range max(s.burst, 1) {
		w.updates = append(w.updates, make([]interp.Pose, n))
	}
	for slot := range int32(n) {
		w.spawn(slot)
	}
	for slot := 0; slot < n; slot += n/200 + 1 {
		w.probes[int32(slot)], w.probes[w.shipOf(int32(slot))] = &trail{}, &trail{}
	}
	delete(w.probes, -1)
	return w
}

func (w *workload) direction() mgl64.Vec3 {
	return mgl64.Vec3{w.dice.NormFloat64(), w.dice.NormFloat64(), w.dice.NormFloat64()}.Normalize()
}

func (w *workload) spawn(slot int32) {
	reach := 1000.0
	if w.shipOf(slot) >= 0 {
		reach = 10
	}
	w.poses[slot] = interp.Pose{
		Position: w.direction().Mul(reach * w.dice.Float64()),
		Rotation: mgl64.QuatRotate(mgl64.DegToRad(360*w.dice.Float64()), w.direction()),
	}
	w.moves[slot] = move{w.direction().Mul(0.25), mgl64.QuatRotate(mgl64.DegToRad(10*w.dice.Float64()), w.direction())}
}

// shipOf returns the slot that a slot rides in, or -1.
func (w *workload) shipOf(slot int32) int32 {
	if place := slot % gameGroup; w.mixed && place > 0 && place <= gameGroup*3/10 {
		return slot - place
	}
	if !w.ships || slot%shipEvery == 0 {
		return -1
	}
	return slot - slot%shipEvery
}

func (w *workload) rests(slot int32) bool {
	if w.mixed {
		return slot%gameGroup > gameGroup*3/10 && slot%gameGroup <= gameGroup*6/10
	}
	return w.resting && slot%moverEvery != 0
}

func (w *workload) sends(slot int32, tick int) bool {
	if w.churn {
		every := [...]int{1, 2, 1, 4}[uint32(slot)*2654435761>>30]
		return (tick+int(slot))%every == 0
	}
	return tick == 0 || w.mixed || !w.rests(slot)
}

// next makes the input for the next frame.
func (w *workload) next() {
	w.frame++
	w.renderTick = float64(w.frame)/framesPerTick - delay + w.early
	if w.depth > 0 {
		w.renderTick = 0.5
	}
	w.senders, w.update, w.marks, w.replaced = w.senders[:0], w.update[:0], w.marks[:0], w.replaced[:0]
	tick := w.frame / framesPerTick
	switch {
	case w.frame%framesPerTick == 0 && (w.depth == 0 || tick < w.depth):
		w.send(tick)
	case w.frame%framesPerTick == 1 && (w.churn || w.mixed):
		w.replace()
	}
}

func (w *workload) send(tick int) {
	w.tick = float64(tick)
	for slot := range int32(len(w.poses)) {
		if !w.sends(slot, tick) {
			continue
		}
		w.senders = append(w.senders, slot)
		if w.resting && tick == 0 {
			w.marks = append(w.marks, 0)
		}
		if w.rests(slot) && !w.mixed { // a server finds that out by itself
			w.marks[slot] = interp.Rest
		}
		if w.rests(slot) {
			continue
		}
		p, m := &w.poses[slot], &w.moves[slot]
		turned := interp.Pose{Rotation: m.turn}.Place(interp.Pose{Position: m.step, Rotation: p.Rotation})
		for axis, step := range m.step {
			p.Position[axis] += step
		}
		m.step, p.Rotation = turned.Position, turned.Rotation
	}
	if w.shuffled {
		w.dice.Shuffle(len(w.senders), func(i, j int) { w.senders[i], w.senders[j] = w.senders[j], w.senders[i] })
	}
	update := &w.updates[tick%len(w.updates)]
	*update = (*update)[:len(w.senders)]
	for i, slot := range w.senders {
		(*update)[i] = w.poses[slot]
	}
	w.update = *update
	for slot, t := range w.probes {
		if w.sends(slot, tick) {
			t.add(w.tick, w.poses[slot])
		}
	}
}

func (w *workload) replace() {
	w.owed += 0.01 * float64(len(w.poses)) / tickRate * max(w.haste, 1)
	for w.owed >= 1 {
		w.owed--
		slot := w.dice.Int32N(int32(len(w.poses)))
		if w.mixed && slot%gameGroup == 0 {
			slot = min(slot+1, int32(len(w.poses)-1)) // ships stay
		}
		w.spawn(slot)
		w.replaced = append(w.replaced, slot)
		if t := w.probes[slot]; t != nil {
			*t = trail{}
		}
	}
}

// shifting says whether this frame is a Shift, and by how much. Two in a row
// cancel out.
func (w *workload) shifting() (mgl64.Vec3, bool) {
	return mgl64.Vec3{1024, -512, 256}.Mul(float64(1 - w.frame%2*2)), w.depth > 0 && w.frame >= w.warmUp()
}

// warmUp returns how many frames it takes to reach the steady state. It is even,
// and a whole number of ticks.
func (w *workload) warmUp() int {
	if w.mixed {
		return (60 + len(w.poses)/4000*2) * framesPerTick // and the clock has met late snapshots
	}
	if w.wire {
		return (20 + len(w.poses)/4000*2) * framesPerTick // the server rations its keyframes
	}
	return max(24, (w.depth+1)/2*2*framesPerTick, 3*w.burst*framesPerTick)
}

// settling is how many more frames driftless takes to gather its cohorts, and to fill its ships' history.
const settling = frameRate
