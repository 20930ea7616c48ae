package main

import (
	"fmt"

	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// fadePoses writes the function of that name, which takes four lanes at a time.
// A lane with no correction has a weight of zero, which changes no bit.
func (g generator) fadePoses() {
	job := g.fields("fadeJob", begin("fadePosesAVX2", "uint64"))
	own, next, out := g.fields("guesses", load(job("guesses"))), g.fields("guesses", load(job("next"))), g.fields("poses", load(job("out")))
	gaps := g.within(own, "gaps", "poses")
	lanes, fading, decay := zero(), zero(), broadcast(job("decay"))

	b.Label("four")
	triple, double := scaled(lanes, 3), scaled(lanes, 2)
	fetchLines(next("gaps").Idx(scaled(triple, 2), 8), 4*48)
	weights, bits := product(own("left").Idx(lanes, 8), decay), b.GP64()
	b.VSUBPD(g.splat("fadedOut", op.F64(g.real("fadedOut"))), weights, weights)
	left := exceeds(weights, cleared())
	b.VMOVMSKPD(left, bits.As32())
	collect(bits, 4, fading)
	b.VANDPD(left, weights, weights)
	b.VMULPD(g.splat("stretch", op.F64(1/(1-g.real("fadedOut")))), weights, weights)

	for part, order := range []op.U8{0b01_00_00_00, 0b10_10_01_01, 0b11_11_11_10} {
		sum, at := b.YMM(), out("positions").Idx(triple, 8).Offset(32*part)
		b.VPERMPD(order, weights, sum)
		gap := b.YMM()
		b.VMOVUPD(gaps("positions").Idx(triple, 8).Offset(32*part), gap)
		b.VFMADD213PD(at, gap, sum)
		b.VMOVUPD(sum, at)
	}
	narrow := b.YMM()
	b.VMOVAPD(weights, narrow)
	b.VCVTPD2PSY(weights, narrow.AsX())
	for pair := range 2 {
		weight, low, high := b.YMM(), op.U32(2*pair), op.U32(2*pair+1)
		b.VMOVDQU(g.splat(fmt.Sprint("pair", pair), low, low, low, low, high, high, high, high), weight)
		b.VPERMPS(narrow, weight, weight)
		g.turnBy(gaps("rotations").Idx(double, 8).Offset(32*pair), weight, out("rotations").Idx(double, 8).Offset(32*pair))
	}
	g.nextLanes(lanes, 4, "four")
	b.Store(fading, b.ReturnIndex(0))
	end()
}

// turnBy is what correction.apply does to a rotation, for two lanes.
func (g generator) turnBy(turns op.Mem, weight reg.VecVirtual, rotations op.Mem) {
	identity := g.splat("identity", op.F32(1), op.F32(0), op.F32(0), op.F32(0))
	turn, length, swapped, q, sum := b.YMM(), b.YMM(), b.YMM(), b.YMM(), b.YMM()
	b.VMOVUPS(turns, turn)
	b.VSUBPS(identity, turn, turn)
	b.VFMADD213PS(identity, weight, turn)
	b.VMULPS(turn, turn, length)
	for _, order := range []op.U8{0b01001110, 0b10110001} {
		b.VPERMILPS(order, length, swapped)
		b.VADDPS(swapped, length, length)
	}
	b.VSQRTPS(length, length)

	b.VMOVUPS(rotations, q)
	b.VPERMILPS(op.U8(0), turn, sum)
	b.VMULPS(q, sum, sum)
	for i, order := range [][]string{{"-x", "w", "-z", "y"}, {"-y", "z", "w", "-x"}, {"-z", "-y", "x", "w"}} {
		part, column := b.YMM(), b.YMM()
		lanes, signs := arrangement(order)
		var masks []op.Constant
		for _, negative := range signs {
			masks = append(masks, op.U32(negative)<<31)
		}
		b.VPERMILPS(lanes, q, column)
		b.VXORPS(g.splat(fmt.Sprint("turnSigns", i), masks...), column, column)
		b.VPERMILPS(op.U8((i+1)*0b01010101), turn, part)
		b.VFMADD231PS(part, column, sum)
	}
	b.VDIVPS(length, sum, sum)
	b.VMOVUPS(sum, rotations)
}
