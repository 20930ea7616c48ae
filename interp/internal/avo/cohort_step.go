package main

import (
	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const greater = 0x1e

// axes holds the x, the y and the z of four lanes.
type axes [3]reg.VecVirtual

// loadAxes transposes the four positions at an address.
func loadAxes(at op.Mem) (v axes) {
	var pairs axes
	for i := range pairs {
		pairs[i], v[i] = b.YMM(), b.YMM()
		b.VBROADCASTF128(at.Offset(16*i), pairs[i])
		b.VINSERTF128(op.U8(1), at.Offset(48+16*i), pairs[i], pairs[i])
	}
	b.VBLENDPD(op.U8(0b1010), pairs[1], pairs[0], v[0])
	b.VSHUFPD(op.U8(0b0101), pairs[2], pairs[0], v[1])
	b.VBLENDPD(op.U8(0b1010), pairs[2], pairs[1], v[2])
	return v
}

func (v axes) minus(other axes) (d axes) {
	for i := range d {
		d[i] = b.YMM()
		b.VSUBPD(other[i], v[i], d[i])
	}
	return d
}

func (v axes) squared() reg.VecVirtual {
	sum := product(v[0], v[0])
	b.VFMADD231PD(v[1], v[1], sum)
	b.VFMADD231PD(v[2], v[2], sum)
	return sum
}

func product(k op.Op, v reg.VecVirtual) reg.VecVirtual {
	p := b.YMM()
	b.VMULPD(k, v, p)
	return p
}

// exceeds returns the mask of v > limit.
func exceeds(v reg.VecVirtual, limit op.Op) reg.VecVirtual {
	mask := b.YMM()
	b.VCMPPD(op.U8(greater), limit, v, mask)
	return mask
}

// testSteps writes the function of that name, which takes four lanes at a time.
func (g generator) testSteps() {
	job := g.fields("stepTest", begin("testStepsAVX2", "uint64"))
	ratios := g.within(job, "spanRatios", "spanRatios")
	const stride = 4 * 24
	at, failed := zero(), zero()
	var points [4]op.Mem
	for i := range points {
		points[i] = op.Mem{Base: load(job("points").Offset(8 * i)), Index: at, Scale: 1}
	}

	b.Label("four")
	start := loadAxes(points[2])
	step := loadAxes(points[3]).minus(start)
	size := step.squared()
	fails := exceeds(size, broadcast(job("snapSquared")))
	b.CMPB(job("kinks"), op.U8(0))
	b.JE(op.LabelRef("tested"))

	before := start.minus(loadAxes(points[1]))
	var change axes
	stretch := broadcast(ratios("stretch"))
	for i := range change {
		change[i] = b.YMM()
		b.VMOVAPD(step[i], change[i])
		b.VFNMADD231PD(stretch, before[i], change[i])
	}
	larger := product(stretch, product(stretch, before.squared()))
	b.VMAXPD(size, larger, larger)
	overKink := g.splat("overNearKink", op.F64(g.real("kinkMargin")/(g.real("kinkRatio")*g.real("kinkRatio"))))
	b.VORPD(exceeds(product(overKink, change.squared()), larger), fails, fails)
	b.CMPB(job("contacts"), op.U8(0))
	b.JE(op.LabelRef("tested"))

	b.VMULPD(g.squareOf("slightBend"), size, size)
	spilled := b.AllocLocal(3 * 32)
	for i := range step {
		b.VMOVUPD(step[i], spilled.Offset(32*i))
	}
	g.carried(points, ratios, before)
	for i := range step {
		early, late, own := b.YMM(), product(broadcast(ratios("share")), change[i]), b.YMM()
		b.VSUBPD(change[i], before[i], early)
		b.VMOVUPD(spilled.Offset(32*i), own)
		b.VORPD(g.mayTouch(early, late, product(own, own), size), fails, fails)
	}

	b.Label("tested")
	bits := b.GP64()
	b.VMOVMSKPD(fails, bits.As32())
	collect(bits, 4, failed)
	b.ADDQ(op.U8(stride), at)
	b.CMPQ(at, op.U32(g.integer("cohortSize")*24))
	b.JLT(op.LabelRef("four"))
	b.Store(failed, b.ReturnIndex(0))
	end()
}

// carried turns the step before into what stepTest.fails calls carried.
func (g generator) carried(points [4]op.Mem, ratios place, before axes) {
	var first axes
	scratch := b.AllocLocal(3 * 32)
	for i := range first {
		v := b.YMM()
		b.VMOVUPD(points[1].Offset(32*i), v)
		b.VSUBPD(points[0].Offset(32*i), v, v)
		b.VMOVUPD(v, scratch.Offset(32*i))
	}
	first = loadAxes(scratch)
	lastStretch, weight := broadcast(ratios("lastStretch")), broadcast(ratios("lastShare"))
	b.VMULPD(broadcast(ratios("stretch")), weight, weight)
	for i := range first {
		b.VFNMADD231PD(lastStretch, first[i], before[i])
		b.VMULPD(weight, before[i], before[i])
	}
}

func (g generator) squareOf(constant string) op.Mem {
	return g.splat(constant+"Squared", op.F64(g.real(constant)*g.real(constant)))
}

// mayTouch is the function of that name for each lane. own is the slope's square, and least is
// the size's share under which a bend does no harm.
func (g generator) mayTouch(early, late, own, least reg.VecVirtual) reg.VecVirtual {
	skew, spread, floor, large := b.YMM(), b.YMM(), b.YMM(), b.YMM()
	b.VADDPD(late, early, skew)
	b.VSUBPD(late, early, spread)
	b.VMULPD(skew, skew, skew)
	b.VMULPD(spread, spread, spread)
	b.VMAXPD(least, own, floor)
	b.VMAXPD(skew, spread, large)
	touches := exceeds(skew, product(g.squareOf("lopsidedStop"), spread))
	b.VORPD(exceeds(product(g.squareOf("levelShare"), spread), own), touches, touches)
	b.VANDPD(exceeds(large, floor), touches, touches)
	return touches
}
