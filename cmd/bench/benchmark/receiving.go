package benchmark

import (
	"errors"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
)

func newReceiving(*workload, *interp.Config, func(*ecs.World)) (variant, error) {
	return nil, errors.ErrUnsupported
}
