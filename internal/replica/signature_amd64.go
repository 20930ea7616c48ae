//go:build !purego

package replica

import (
	"golang.org/x/sys/cpu"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
)

// untouched is [untouchedRows], in assembly where the processor allows.
func untouched(entities []ecs.Entity, transforms []components.Transform, signatures []signature, seed uint64) int {
	if !cpu.X86.HasBMI2 {
		return untouchedRows(entities, transforms, signatures, seed)
	}
	return untouchedBMI2(entities, transforms[:len(entities)], signatures, seed, &keys)
}

//go:noescape
func untouchedBMI2(entities []ecs.Entity, transforms []components.Transform, signatures []signature, seed uint64, keys *[10]uint64) int
