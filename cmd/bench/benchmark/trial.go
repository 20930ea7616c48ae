package benchmark

import "github.com/driftless/driftless/ecs"

// trial is one variant of a scenario with its input, ready to be run frame by frame.
type trial interface {
	// prepare makes the next frame's input. It is not timed.
	prepare() error
	// step runs the frame.
	step() error
	// check returns an error unless the frames did their work.
	check() error
	// warmUp returns how many frames it takes to reach the steady state.
	warmUp() int
	// schedule returns the world whose systems a frame runs, or nil.
	schedule() *ecs.World
	// release lets go of the memory that is reported for the variant, and of no
	// other. The trial cannot be used afterwards.
	release()
}

func newTrial(s *scenario, n int, name string, extend func(*ecs.World)) (trial, error) {
	if s.server {
		return newServing(s, n, extend)
	}
	input := newWorkload(s, n)
	v, err := newVariant(name, input, extend)
	return &drawing{input, v}, err
}

// drawing is a trial of the receiving end: a variant turns waypoints into transforms.
type drawing struct {
	input   *workload
	variant variant
}

// scheduled is a variant that runs in an ecs.World.
type scheduled interface{ schedule() *ecs.World }

func (d *drawing) prepare() error {
	d.input.next()
	return d.variant.prepare()
}

func (d *drawing) step() error { return d.variant.step() }

func (d *drawing) check() error {
	slack := max(d.input.slack, 2e-5)
	switch d.variant.(type) {
	case *streaming:
		return nil // the floor computes no poses
	case *plainArrays:
		slack = 1e-4 // a normalised lerp is up to 0.000022 rad off across 10°
	}
	return d.input.check(d.variant, slack)
}

func (d *drawing) warmUp() int {
	if _, feeds := d.variant.(*feeding); feeds && d.input.depth == 0 {
		return d.input.warmUp() + settling
	}
	return d.input.warmUp()
}

func (d *drawing) schedule() *ecs.World {
	if v, ok := d.variant.(scheduled); ok {
		return v.schedule()
	}
	return nil
}

func (d *drawing) release() { d.variant = nil }
