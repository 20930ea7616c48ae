package benchmark

import (
	"runtime"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
)

// variant is one way to turn a workload into transforms.
type variant interface {
	// prepare puts the frame's input into the form in which it would arrive. It
	// is not timed.
	prepare() error
	// step runs the frame.
	step() error
	transform(slot int32) interp.Transform
}

func isBaseline(name string) bool {
	return name == textbook || name == handwritten || name == arrays || name == floor
}

func newVariant(name string, w *workload, extend func(*ecs.World)) (variant, error) {
	config := w.config
	switch name {
	case textbook, handwritten:
		return newTextbook(w, name == handwritten), nil
	case arrays:
		return newPlainArrays(w), nil
	case floor:
		return newFloor(w), nil
	case pureGo:
		config.PureGo = true
	case parallel:
		config.Goroutines = min(runtime.GOMAXPROCS(0), 256)
	}
	if w.wire {
		return newReceiving(w, &config, extend)
	}
	return newFeeding(w, &config, extend)
}
