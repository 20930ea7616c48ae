//go:build !amd64 || purego

package replica

import (
	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
)

func untouched(entities []ecs.Entity, transforms []components.Transform, signatures []signature, seed uint64) int {
	return untouchedRows(entities, transforms, signatures, seed)
}
