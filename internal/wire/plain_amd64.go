//go:build !purego

package wire

import (
	"golang.org/x/sys/cpu"

	"github.com/driftless/driftless/interp"
)

// Every processor with BMI2 has LZCNT too.
var readsVectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI2

// plainJob holds the operands of readPlainAVX2, which takes the offsets of its fields from the compiler.
type plainJob struct {
	data *byte
	// at is in bits, and no update that starts after lastAt is read.
	at, lastAt uint
	// The kernel reads into the slots from slot up to slotsEnd, for as long as the rows have room.
	slots          *slot
	slot, slotsEnd uint64
	rows           *rows
	tick           int64
	variables      uint64

	// divisors is for the parts of a plain form and of a fine one.
	divisors [2][8]float64
	// numbers holds the values that have been read, and numbered says how many.
	numbers  [rowsAtOnce]rowNumber
	numbered int
}

type rowNumber struct {
	value      float32
	row, index uint16
}

// slack is how far past an update's first byte the kernel may read.
const slack = 32

// readVectors is [Decoder.readPlainUpdates] for the updates that are on the expected tick, and have no
// variable or a plainNumber. It stops at any other, and when the rows are full.
func (d *Decoder) readVectors(next uint64, at uint) (uint64, uint) {
	if !readsVectors || d.Sieve != nil || len(d.r.data) < slack || next >= uint64(len(d.slots)) {
		return next, at
	}
	job := &d.rows.job
	job.data, job.at, job.lastAt = &d.r.data[0], at, 8*uint(len(d.r.data)-slack)
	job.slots, job.slot, job.slotsEnd = &d.slots[0], next, uint64(len(d.slots))
	job.rows, job.tick, job.variables, job.numbered = d.rows, d.tick, uint64(len(d.vars)), 0
	if c := &d.precision; job.divisors[0][0] != c.perUnit || job.divisors[0][3] != c.rotation[0] {
		for fine, steps := range c.rotation {
			job.divisors[fine] = [8]float64{c.perUnit, c.perUnit, c.perUnit, steps, steps, steps}
		}
	}
	readPlainAVX2(job)
	for _, n := range job.numbers[:job.numbered] {
		d.addValue(int(n.row), int(n.index), interp.NumberValue(float64(n.value)), 0)
	}
	job.data = nil
	return job.slot, job.at
}

//go:noescape
func readPlainAVX2(job *plainJob)
