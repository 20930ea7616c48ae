package main

import (
	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// placer puts local poses under their containers. It keeps a container's rotation F in registers for
// as long as rows share it: as the columns that multiply by F on the left, and by its inverse on the right.
type placer struct {
	generator
	// last is the container that is in the registers.
	last        reg.GPVirtual
	origin      reg.VecVirtual
	left, right [4]reg.VecVirtual
}

func (g generator) newPlacer() placer {
	p := placer{generator: g, last: zero(), origin: cleared()}
	for i := range p.left {
		p.left[i], p.right[i] = cleared(), cleared()
	}
	return p
}

// enter takes the frame of the ID at an address, which find gives, or jumps unless that places it.
func (p placer) enter(container op.Mem, find func() reg.GPVirtual, unplaced op.LabelRef) {
	b.CMPQ(container, p.last)
	b.JE(op.LabelRef("framed"))

	f, scratch := find(), b.GP64()
	frame := p.fields("frame", f)
	b.MOVL(container.Offset(4), scratch.As32())
	b.CMPL(scratch.As32(), frame("generation"))
	b.JNE(unplaced)
	b.CMPB(frame("depth"), op.U8(p.integer("MaxDepth")))
	b.JAE(unplaced)
	b.CMPB(frame("notStarted"), op.U8(0))
	b.JNE(unplaced)
	b.MOVQ(container, p.last)
	world := p.within(frame, "world", "rigid")
	b.VMOVUPD(world("position"), p.origin)
	b.VMOVUPD(world("rotation"), p.left[0])
	for i, order := range [][]string{{"-x", "w", "z", "-y"}, {"-y", "-z", "w", "x"}, {"-z", "y", "-x", "w"}} {
		b.VMOVAPD(p.arrange(p.left[0], order...), p.left[i+1])
	}
	for i, order := range [][]string{{"-x", "-y", "-z", "w"}, {"w", "z", "-y", "w"}, {"-z", "w", "x", "w"}, {"y", "-x", "w", "w"}} {
		b.VMOVAPD(p.arrange(p.left[0], order...), p.right[i])
	}
	b.Label("framed")
}

// place writes a transform from a local position and rotation, which are float64s in memory.
func (p placer) place(position, rotation, worldOrigin op.Mem, out place) {
	half, placed := combine(position, p.left[1:]...), b.YMM()
	for i, column := range p.right {
		part := b.YMM()
		b.VPERMPD(op.U8(i*0b01010101), half, part)
		if i == 0 {
			b.VMULPD(part, column, placed)
		} else {
			b.VFMADD231PD(part, column, placed)
		}
	}
	b.VADDPD(p.origin, placed, placed)
	b.VADDPD(worldOrigin, placed, placed)
	b.VMOVUPD(placed, out("Position"))
	b.VMOVUPD(combine(rotation, p.left[:]...), out("Rotation"))
}

// noteLocal writes an Aboard.
func (p placer) noteLocal(position, rotation op.Mem, address reg.GPVirtual) {
	aboard, v := p.fields("Aboard", address), b.YMM()
	pose := p.within(aboard, "Local", "Pose")
	b.MOVQ(p.last, aboard("Container"))
	b.VMOVUPD(position, v)
	b.VMOVUPD(v, pose("Position"))
	b.VMOVUPD(rotation, v)
	b.VMOVUPD(v, pose("Rotation"))
}
