package main

import (
	b "github.com/mmcloughlin/avo/build"
	op "github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// writer writes writePoses, for a cohort in the world or for one that is aboard.
type writer struct {
	generator
	job, columns, cohort, next, poses place
	// rest is the lanes that are yet to be written.
	rest, lane, row, ids, states, transforms reg.GPVirtual
	origin                                   reg.VecVirtual
}

const fails = op.LabelRef("fails")

func (g generator) writePoses(name string, aboard bool) {
	job := g.fields("writeJob", begin(name, "uint64"))
	columns := g.within(job, "Columns", "Columns")
	w := writer{
		generator: g, job: job, columns: columns, cohort: g.fields("cohort", load(job("cohort"))),
		next: g.fields("cohort", load(job("next"))), poses: g.fields("poses", load(job("poses"))),
		rest: load(job("lanes")), lane: b.GP64(), row: b.GP64(),
		ids: load(columns("IDs")), states: load(columns("States")), transforms: load(columns("Transforms")),
	}
	failed := b.AllocLocal(8)
	b.MOVQ(op.U32(0), failed)
	fetchLines(op.Mem{Base: load(job("afterNext"))}, g.size("cohort"))
	var p placer
	if aboard {
		p = g.newPlacer()
		w.fetchBerths()
	} else {
		w.origin = b.YMM()
		b.VMOVUPD(job("origin"), w.origin)
		w.runs()
	}

	b.Label("lane")
	b.BSFQ(w.rest, w.lane)
	w.fetchRow(aboard)
	w.holds()
	if aboard {
		berths := g.fields("berths", load(w.cohort("berths")))
		p.enter(berths("containers").Idx(w.lane, 8), func() reg.GPVirtual { return load(berths("frames").Idx(w.lane, 8)) }, fails)
	}
	state := b.GP64()
	b.MOVBLZX(job("state"), state.As32())
	b.MOVB(state.As8(), op.Mem{Base: w.states, Index: w.row, Scale: 1})
	b.MOVB(op.U8(1), op.Mem{Base: load(job("drawn")), Index: w.row, Scale: 1})
	position, rotation := w.poses("positions").Idx(scaled(w.lane, 3), 8), w.poses("rotations").Idx(scaled(w.lane, 2), 8)
	if aboard {
		w.aboard(p, position, rotation)
	} else {
		w.inWorld(position, rotation, w.transform(w.row))
	}

	b.Label("next")
	b.LEAQ(op.Mem{Base: w.rest, Disp: -1}, w.row)
	b.ANDQ(w.row, w.rest)
	b.JNZ(op.LabelRef("lane"))
	b.Label("done")
	b.Store(load(failed), b.ReturnIndex(0))
	end()

	b.Label("fails")
	b.MOVQ(failed, w.row)
	b.BTSQ(w.lane, w.row)
	b.MOVQ(w.row, failed)
	b.JMP(op.LabelRef("next"))
}

func (w writer) transform(row reg.GPVirtual) place {
	at := b.GP64()
	b.IMUL3Q(op.U8(w.size("Transform")), row, at)
	b.ADDQ(w.transforms, at)
	return w.fields("Transform", at)
}

// holds is writeJob.holds, and leaves the row in its register.
func (w writer) holds() {
	b.MOVL(w.cohort("rows").Idx(w.lane, 4), w.row.As32())
	b.CMPQ(w.row, length(w.columns("IDs")))
	b.JAE(fails)
	scratch := load(w.cohort("ids").Idx(w.lane, 8))
	b.CMPQ(scratch, op.Mem{Base: w.ids, Index: w.row, Scale: 8})
	b.JNE(fails)
	b.MOVBLZX(op.Mem{Base: w.states, Index: w.row, Scale: 1}, scratch.As32())
	b.CMPB(scratch.As8(), w.job("was"))
	b.JNE(fails)
}

// inWorld stores four lanes of position. The last lands on the rotation, which comes later.
func (w writer) inWorld(position, rotation op.Mem, out place) {
	placed, wide := b.YMM(), b.YMM()
	b.VADDPD(position, w.origin, placed)
	b.VCVTPS2PD(rotation, wide)
	b.VMOVUPD(placed, out("Position"))
	b.VMOVUPD(wide, out("Rotation"))
}

func (w writer) aboard(p placer, position, rotation op.Mem) {
	v, wide := b.YMM(), b.AllocLocal(32)
	b.VCVTPS2PD(rotation, v)
	b.VMOVUPD(v, wide)
	p.place(position, wide, w.job("origin"), w.transform(w.row))
	b.CMPQ(length(w.columns("Containers")), op.U8(0))
	b.JE(op.LabelRef("next"))
	p.noteLocal(position, wide, w.element(w.columns("Containers"), w.row, "Aboard"))
}

// fetchBerths prefetches the next cohort's frames, and the berths of the one after.
func (w writer) fetchBerths() {
	berths := load(w.next("berths"))
	b.TESTQ(berths, berths)
	b.JZ(op.LabelRef("fetched"))
	b.Comment("Neighbours mostly share a container.")
	for lane := 0; lane < int(w.integer("cohortSize")); lane += 4 {
		frame := w.fields("frame", load(w.fields("berths", berths)("frames").Offset(8*lane)))
		b.PREFETCHT0(frame("world"))
		b.PREFETCHT0(frame("notStarted"))
	}
	fetchLines(op.Mem{Base: load(w.fields("cohort", load(w.job("afterNext")))("berths"))}, w.size("berths"))
	b.Label("fetched")
}

// fetchRow prefetches the next cohort's row for the lane, as if it were in the same column.
func (w writer) fetchRow(aboard bool) {
	b.MOVL(w.next("rows").Idx(w.lane, 4), w.row.As32())
	b.PREFETCHT0(op.Mem{Base: w.ids, Index: w.row, Scale: 8})
	out := w.transform(w.row)("Position")
	b.PREFETCHT0(out)
	b.PREFETCHT0(out.Offset(w.size("Pose") - 1))
	if aboard {
		b.PREFETCHT0(op.Mem{Base: w.element(w.columns("Containers"), w.row, "Aboard")})
	}
}

// runs writes each eight lanes whose rows follow each other at once, and takes them out of rest.
func (w writer) runs() {
	other := op.LabelRef("otherEight")
	was, state, ascending := b.XMM(), b.XMM(), b.YMM()
	b.VPBROADCASTB(w.job("was"), was)
	b.VPBROADCASTB(w.job("state"), state)
	b.VMOVDQU(w.splat("ascending", op.U32(0), op.U32(1), op.U32(2), op.U32(3), op.U32(4), op.U32(5), op.U32(6), op.U32(7)), ascending)
	b.XORL(w.lane.As32(), w.lane.As32())

	b.Label("eight")
	b.CMPB(w.rest.As8(), op.U8(0xff))
	b.JNE(other)
	rows, scratch := w.cohort("rows").Idx(w.lane, 4), b.GP64()
	b.MOVL(rows, w.row.As32())
	b.LEAQ(op.Mem{Base: w.row, Disp: 7}, scratch)
	b.CMPL(scratch.As32(), rows.Offset(7*4))
	b.JNE(other)
	b.CMPQ(scratch, length(w.columns("IDs")))
	b.JAE(other)
	wrong, part := b.YMM(), b.YMM()
	b.VPBROADCASTD(rows, wrong)
	b.VPADDD(ascending, wrong, wrong)
	b.VPXOR(rows, wrong, wrong)
	for half := 0; half < 64; half += 32 {
		b.VMOVDQU(w.cohort("ids").Idx(w.lane, 8).Offset(half), part)
		b.VPXOR(op.Mem{Base: w.ids, Index: w.row, Scale: 8, Disp: half}, part, part)
		b.VPOR(part, wrong, wrong)
	}
	states := op.Mem{Base: w.states, Index: w.row, Scale: 1}
	b.VPBROADCASTQ(states, part.AsX())
	b.VPXOR(was, part.AsX(), part.AsX())
	b.VPOR(part, wrong, wrong)
	b.VPTEST(wrong, wrong)
	b.JNZ(other)

	b.MOVL(w.next("rows").Idx(w.lane, 4), scratch.As32())
	b.PREFETCHT0(op.Mem{Base: w.ids, Index: scratch, Scale: 8})
	ahead := w.transform(scratch)("Position")
	b.VMOVQ(state, states)
	b.VMOVQ(w.splat("ones", op.U8(1)), part.AsX())
	b.VMOVQ(part.AsX(), op.Mem{Base: load(w.job("drawn")), Index: w.row, Scale: 1})
	out, position, rotation := w.transform(w.row), w.poses("positions").Idx(scaled(w.lane, 3), 8), w.poses("rotations").Idx(scaled(w.lane, 2), 8)
	for j, fetched := 0, 0; j < 8; j++ {
		for ; fetched < (j+1)*w.size("Transform"); fetched += 64 {
			b.PREFETCHT0(ahead.Offset(fetched))
		}
		w.inWorld(position.Offset(24*j), rotation.Offset(16*j), out.moved(j*w.size("Transform")))
	}
	b.XORQ(op.U32(0xff), w.rest)

	b.Label("otherEight")
	b.RORQ(op.U8(8), w.rest)
	w.nextLanes(w.lane, 8, "eight")
	b.TESTQ(w.rest, w.rest)
	b.JZ(op.LabelRef("done"))
}
