package main

import (
	"fmt"
	"log"

	b "github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// begin starts a function that takes a job.
func begin(name, result string) reg.GPVirtual {
	b.TEXT(name, b.NOSPLIT, "func(job uintptr) "+result)
	job := b.GP64()
	b.Load(b.Param("job"), job)
	return job
}

func end() {
	b.VZEROUPPER()
	b.RET()
}

// lookUp turns the ref in r into its record's address, and clobbers scratch.
func (g generator) lookUp(r, pages, scratch reg.GPVirtual) {
	if g.integer("pageBits") != 8 || g.size("record") != 64 {
		log.Fatal("lookUp needs pages of 256 records of 64 bytes")
	}
	b.MOVBLZX(r.As8(), scratch.As32())
	b.SHRL(operand.U8(8), r.As32())
	b.SHLL(operand.U8(6), scratch.As32())
	b.MOVQ(operand.Mem{Base: pages, Index: r, Scale: 8}, r)
	b.ADDQ(scratch, r)
}

// findTrack points k at the track of the ID at id, or jumps to missing.
func (g generator) findTrack(k, scratch reg.GPVirtual, id, tracks operand.Mem, missing operand.LabelRef) {
	if g.size("track") != 32 {
		log.Fatal("findTrack needs tracks of 32 bytes")
	}
	b.MOVL(id, k.As32())
	b.CMPQ(k, length(tracks))
	b.JAE(missing)
	b.SHLQ(operand.U8(5), k)
	b.ADDQ(tracks, k)
	b.MOVL(id.Offset(4), scratch.As32())
	b.CMPL(scratch.As32(), g.fields("track", k)("generation"))
	b.JNE(missing)
}

// dot sets every lane of sum to the dot product of two float32 quaternions.
func dot(p operand.Op, q, sum reg.VecVirtual) {
	swapped := b.XMM()
	b.VMULPS(p, q, sum)
	b.VPERMILPS(operand.U8(0b01001110), sum, swapped)
	b.VADDPS(swapped, sum, sum)
	b.VPERMILPS(operand.U8(0b10110001), sum, swapped)
	b.VADDPS(swapped, sum, sum)
}

// readAhead prefetches what lies a little past each address. The processor's own
// prefetcher stops at every 4 kB page, and this does not.
func readAhead(streams ...reg.GPVirtual) {
	for _, r := range streams {
		b.PREFETCHT0(operand.Mem{Base: r, Disp: aheadBytes})
	}
}

const aheadBytes = 2048

func length(slice operand.Mem) operand.Mem { return slice.Offset(8) }

// splat returns 32 bytes of read-only memory filled with the values in turn.
func (g generator) splat(name string, values ...operand.Constant) operand.Mem {
	if mem, ok := g.constants[name]; ok {
		return mem
	}
	mem := b.GLOBL(name, b.RODATA|b.NOPTR)
	g.constants[name] = mem
	for i := 0; i*values[0].Bytes() < 32; i++ {
		b.DATA(i*values[0].Bytes(), values[i%len(values)])
	}
	return mem
}

func load(from operand.Op) reg.GPVirtual {
	r := b.GP64()
	b.MOVQ(from, r)
	return r
}

func zero() reg.GPVirtual {
	r := b.GP64()
	b.XORL(r.As32(), r.As32())
	return r
}

// findValue points r, which holds an entity's index, at its value in a table.
func (g generator) findValue(r, scratch reg.GPVirtual, table operand.Mem, name string) {
	base := load(table)
	t := g.fields("table", base)
	b.MOVQ(t("slots"), scratch)
	b.MOVL(operand.Mem{Base: scratch, Index: r, Scale: 4}, r.As32())
	b.MOVQ(t("chunks"), base)
	b.MOVL(r.As32(), scratch.As32())
	b.SHRL(operand.U8(g.integer("chunkBits")), scratch.As32())
	b.ANDL(operand.U8(g.integer("chunkSize")-1), r.As32())
	b.IMUL3L(operand.U32(g.size(name)), r.As32(), r.As32())
	b.ADDQ(operand.Mem{Base: base, Index: scratch, Scale: 8}, r)
}

// element returns the address of a slice's element.
func (g generator) element(slice operand.Mem, index reg.GPVirtual, name string) reg.GPVirtual {
	r := b.GP64()
	b.IMUL3Q(operand.U8(g.size(name)), index, r)
	b.ADDQ(slice, r)
	return r
}

// local returns the address of a row's entry in lineJob.locals.
func (g generator) local(job place, row, r reg.GPVirtual) {
	b.IMUL3Q(operand.U8(g.size("shown")), row, r)
	b.LEAQ(job("locals").Idx(r, 1), r)
}

// add is rowList.add.
func (g generator) add(job place, name string, row reg.GPVirtual) {
	list := g.within(job, name, "rowList")
	b.MOVB(row.As8(), list("rows").Idx(load(list("n")), 1))
	b.INCQ(list("n"))
}

// arrange returns a quaternion's parts in another order and with other signs,
// such as "-x w z -y".
func (g generator) arrange(q operand.Op, order ...string) reg.VecVirtual {
	lanes, signs := arrangement(order)
	var masks []operand.Constant
	name := "signs"
	for _, negative := range signs {
		masks = append(masks, operand.U64(negative)<<63)
		name += fmt.Sprint(negative)
	}
	v := b.YMM()
	b.VPERMPD(lanes, q, v)
	b.VXORPD(g.splat(name, masks...), v, v)
	return v
}

// arrangement returns the shuffle for an order of parts, and a 1 for each that is negated.
func arrangement(order []string) (lanes operand.U8, signs []int) {
	for i, part := range order {
		lanes |= operand.U8(part[len(part)-1]-'w') << (2 * i)
		signs = append(signs, len(part)-1)
	}
	return lanes, signs
}

func cleared() reg.VecVirtual {
	v := b.YMM()
	b.VXORPD(v, v, v)
	return v
}

func broadcast(from operand.Op) reg.VecVirtual {
	v := b.YMM()
	b.VBROADCASTSD(from, v)
	return v
}

// combine returns the sum of the columns, each times one of the float64s that
// start at an address.
func combine(weights operand.Mem, columns ...reg.VecVirtual) reg.VecVirtual {
	sum := broadcast(weights)
	b.VMULPD(columns[0], sum, sum)
	for i, column := range columns[1:] {
		b.VFMADD231PD(broadcast(weights.Offset(8*(i+1))), column, sum)
	}
	return sum
}
