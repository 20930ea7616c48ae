package main

import (
	"log"

	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// runner writes the pass for runs: eight rows in the world whose tracks follow
// each other, and whose records do too. It needs one address for each of those
// streams, and pops all eight or none.
type runner struct {
	generator
	job                        place
	pages, k, a, b, c, scratch reg.GPVirtual
}

const noRun = op.LabelRef("next")

func (g generator) drawRuns() {
	job := g.fields("lineJob", begin("drawRunsAVX2", ""))
	r := runner{g, job, load(job("pages")), b.GP64(), b.GP64(), b.GP64(), b.GP64(), b.GP64()}
	vector, tally := g.within(job, "vector", "vectorScratch"), g.within(job, "tally", "tally")
	world := g.within(vector, "world", "lineList")
	i, tick, depths := zero(), broadcast(job("tick")), b.AllocLocal(32)
	b.JMP(op.LabelRef("more"))

	b.Label("group")
	b.VMOVDQU(r.check(i), depths)
	b.Label("ends")
	from, to := r.stream(r.a, "record", "record"), r.stream(r.b, "record", "record")
	ended := zero()
	for half := range 2 {
		share, some := shares(tick, func(j int) place { return from(4*half + j) }, func(j int) place { return to(4*half + j) })
		b.VMOVUPD(share, world("share").Offset(32*half))
		b.ADDQ(some, ended)
	}
	b.JNZ(op.LabelRef("pop"))

	out := g.element(job("transforms"), i, "Transform")
	r.fetch(out, "Transform")
	r.fetch(r.a, "record")
	r.fetch(r.b, "record")
	eight{g, from, to, r.stream(out, "shown", "Transform"), nil, world("share"), world("origin")}.blend()
	sum, other := b.XMM(), b.XMM()
	b.VMOVDQU(depths, sum)
	b.VPADDD(depths.Offset(16), sum, sum)
	for _, order := range []op.U8{0b01001110, 0b10110001} {
		b.VPSHUFD(order, sum, other)
		b.VPADDD(other, sum, sum)
	}
	b.VMOVD(sum, r.scratch.As32())
	b.ADDQ(r.scratch, tally("depth"))
	b.ADDQ(op.U8(8), tally("samples"))
	b.MOVQ(i, r.scratch)
	b.SHRQ(op.U8(3), r.scratch)
	b.MOVB(op.U8(0), vector("rest").Idx(r.scratch, 1))

	b.Label("next")
	b.ADDQ(op.U8(8), i)
	b.Label("more")
	b.LEAQ(op.Mem{Base: i, Disp: 8}, r.scratch)
	b.CMPQ(r.scratch, length(job("ids")))
	b.JLE(op.LabelRef("group"))
	end()

	b.Label("pop")
	b.CMPQ(ended, op.U8(2*0b1111))
	b.JNE(noRun)
	r.pop()
	less := b.YMM()
	b.VPCMPEQD(tick, tick, less)
	b.VPADDD(depths, less, less)
	b.VMOVDQU(less, depths)
	b.JMP(op.LabelRef("ends"))
}

// stream addresses the elements from base on as structs of a type.
func (r runner) stream(base reg.Register, name, element string) func(int) place {
	return func(j int) place { return r.fields(name, base).moved(j * r.size(element)) }
}

// fetch reads ahead of eight elements.
func (r runner) fetch(base reg.Register, element string) {
	for offset := 0; offset < 8*r.size(element); offset += 64 {
		b.PREFETCHT0(op.Mem{Base: base, Disp: aheadBytes + offset})
	}
}

// first turns the ref in a register into an address, if seven more records follow
// it in its page.
func (r runner) first(ref reg.GPVirtual) {
	b.CMPB(ref.As8(), op.U8(r.integer("pageSize")-8))
	b.JA(noRun)
	r.lookUp(ref, r.pages, r.scratch)
}

// check finds the run at row i, or jumps on. It returns each track's ahead.
func (r runner) check(i reg.GPVirtual) reg.VecVirtual {
	tracks := r.stream(r.k, "track", "track")
	track := tracks(0)
	if track("from").Disp != 4 || track("to").Disp != 8 || track("ahead").Disp != 12 || track("mode").Disp != 14 {
		log.Fatal("a run needs a track to start with generation, from, to, ahead and mode")
	}
	b.MOVQ(i, r.scratch)
	b.SHRQ(op.U8(3), r.scratch)
	b.CMPB(r.job("rows").Idx(r.scratch, 1), op.U8(0xff))
	b.JNE(noRun)
	b.MOVQ(r.job("states"), r.scratch)
	b.MOVQ(op.Mem{Base: r.scratch, Index: i, Scale: 1}, r.scratch)
	b.CMPQ(r.scratch, r.splat("allLines", op.U8(r.integer("modeLine"))))
	b.JNE(noRun)
	ids := op.Mem{Base: r.element(r.job("ids"), i, "ID")}
	b.MOVL(ids, r.k.As32())
	b.LEAQ(op.Mem{Base: r.k, Disp: 7}, r.scratch)
	b.CMPL(r.scratch.As32(), ids.Offset(7*8))
	b.JNE(noRun)
	b.CMPQ(r.scratch, length(r.job("tracks")))
	b.JAE(noRun)
	b.SHLQ(op.U8(5), r.k)
	b.ADDQ(r.job("tracks"), r.k)
	b.MOVL(track("from"), r.a.As32())
	b.LEAL(op.Mem{Base: r.a, Disp: 7}, r.scratch.As32())
	b.CMPL(r.scratch.As32(), tracks(7)("from"))
	b.JNE(noRun)

	b.Comment("Transpose the ids and the tracks. Both come out in the order 0 1 4 5 2 3 6 7.")
	var rows [4]reg.VecVirtual
	for n, j := range []int{0, 1, 4, 5} {
		rows[n] = b.YMM()
		b.VBROADCASTI128(tracks(j)("generation"), rows[n])
		b.VINSERTI128(op.U8(1), tracks(j+2)("generation"), rows[n], rows[n])
	}
	shuffle := func(order op.U8, high op.Op, low reg.VecVirtual) reg.VecVirtual {
		v := b.YMM()
		b.VSHUFPS(order, high, low, v)
		return v
	}
	const even, odd, front, back = 0b10001000, 0b11011101, 0b01000100, 0b11101110
	front01, front23 := shuffle(front, rows[1], rows[0]), shuffle(front, rows[3], rows[2])
	back01, back23 := shuffle(back, rows[1], rows[0]), shuffle(back, rows[3], rows[2])
	low := b.YMM()
	b.VMOVDQU(ids, low)
	wrong := shuffle(odd, ids.Offset(32), low)
	b.VPXOR(shuffle(even, front23, front01), wrong, wrong)
	order := r.splat("order", op.U32(0), op.U32(1), op.U32(4), op.U32(5), op.U32(2), op.U32(3), op.U32(6), op.U32(7))
	ascends := func(v reg.VecVirtual, start op.Mem) {
		first := b.YMM()
		b.VPBROADCASTD(start, first)
		b.VPADDD(order, first, first)
		b.VPXOR(first, v, v)
		b.VPOR(v, wrong, wrong)
	}
	ascends(shuffle(even, ids.Offset(32), low), ids)
	ascends(shuffle(odd, front23, front01), track("from"))
	ascends(shuffle(even, back23, back01), track("to"))
	ahead, modes := shuffle(odd, back23, back01), b.YMM()
	b.VPAND(r.splat("modeBits", op.U32(0xff<<16)), ahead, modes)
	b.VPXOR(r.splat("lineModes", op.U32(r.integer("modeLine")<<16)), modes, modes)
	b.VPOR(modes, wrong, wrong)
	b.VPTEST(wrong, wrong)
	b.JNZ(noRun)

	r.fetch(r.k, "track")
	b.MOVL(track("to"), r.b.As32())
	r.first(r.a)
	r.first(r.b)
	b.VPAND(r.splat("aheadBits", op.U32(0xffff)), ahead, ahead)
	return ahead
}

// pop is one step of lineJob.pop for all eight, or jumps on.
func (r runner) pop() {
	tracks, to, next := r.stream(r.k, "track", "track"), r.stream(r.b, "record", "record"), r.stream(r.c, "record", "record")
	ifSnapIsOff(r.job)
	b.JNE(noRun)
	ref, changed := b.GP64(), zero()
	b.MOVL(to(0)("next"), ref.As32())
	b.TESTL(ref.As32(), ref.As32())
	b.JZ(noRun)
	b.MOVL(ref.As32(), r.c.As32())
	r.first(r.c)
	cos, _, _ := eight{generator: r.generator, from: to, to: next}.cosines(func(j int, to, next place) {
		b.LEAL(op.Mem{Base: ref, Disp: j}, r.scratch.As32())
		b.CMPL(r.scratch.As32(), to("next"))
		b.JNE(noRun)
		b.MOVQ(to("space"), r.scratch)
		b.XORQ(next("space"), r.scratch)
		b.ORQ(r.scratch, changed)
	})
	b.TESTQ(changed, r.job("unchanging"))
	b.JNZ(noRun)
	b.VMULPS(cos, cos, cos)
	b.VSUBPS(r.narrowTurnSquared(), cos, cos)
	b.VTESTPS(cos, cos)
	b.JNZ(noRun)

	b.Comment("Every track changes by the same amounts. A line's head is its from.")
	track := tracks(0)
	if track("head").Disp != 16 {
		log.Fatal("a run needs head to start the second half of a track")
	}
	change, head, move := b.YMM(), b.XMM(), b.GP32()
	b.MOVL(track("to"), move)
	b.SUBL(move, ref.As32())
	b.SUBL(track("from"), move)
	b.VMOVDQU(r.splat("oneLess", op.U32(0), op.U32(0), op.U32(0), op.U32(1<<32-1)), change)
	b.VPINSRD(op.U8(1), move, change.AsX(), change.AsX())
	b.VPINSRD(op.U8(2), ref.As32(), change.AsX(), change.AsX())
	b.VMOVD(move, head)
	b.VINSERTI128(op.U8(1), head, change, change)
	b.MOVL(track("from"), r.scratch.As32())
	b.ADDL(op.U8(8), r.freed(r.job, r.scratch))
	for j := range 8 {
		changed := b.YMM()
		b.VPADDD(tracks(j)("generation"), change, changed)
		b.VMOVDQU(changed, tracks(j)("generation"))
	}
	b.MOVQ(r.b, r.a)
	b.MOVQ(r.c, r.b)
}
