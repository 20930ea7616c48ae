//go:build amd64 && !purego

package interp

import (
	"math/bits"
	"unsafe"

	"golang.org/x/sys/cpu"
)

//go:generate go run -C internal/avo . -out ../../kernel_amd64.s

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA && cpu.X86.HasBMI2

// lanes is how many lines fit a vector register, and so are blended at once.
const lanes = 8

// lineList is the lines of a block that are being drawn. The addresses are of
// memory that the job keeps alive, and that is on the heap and so stays put.
//
//nolint:unused // the assembly uses the fields
type lineList struct {
	n                          int
	track, from, to, out, bend [blockSize + lanes]uintptr
	share                      [blockSize + lanes]float64
	rows                       [blockSize + lanes]uint8
	// ahead is how many bytes ahead to read, which is none if the records are
	// scattered.
	ahead  uintptr
	origin [4]float64
}

// lookAhead sets how far ahead to prefetch. If the first three lines' records lie
// close together, it assumes that the next block's records follow this block's.
// unsafe gives only a constant size here.
func (l *lineList) lookAhead() {
	const recordSize = unsafe.Sizeof(record{})
	l.ahead = 0
	if l.n > 2 && l.from[2]-l.from[0] <= 8*recordSize {
		l.ahead = uintptr(l.n) * recordSize
	}
}

//nolint:unused // the assembly uses the fields
type vectorScratch struct {
	// rest has a bit for each row that is not in a run.
	rest          uint64
	world, aboard lineList
	// list is the one being popped, and stuck has a bit for each of its rows that
	// could not be. Those are blended into sink.
	list  *lineList
	stuck uint64
	sink  Pose
}

// drawLinesAVX2 is drawLines in passes. None has a long chain of instructions
// that wait for each other or for memory, so the processor overlaps many rows.
//
// Eight rows whose tracks and records all lie side by side are a run, as most are
// when one snapshot follows another, and are drawn at once. The others are listed
// by address, then popped, then blended.
func drawLinesAVX2(job *lineJob) {
	v := &job.vector
	v.world.origin[0], v.world.origin[1], v.world.origin[2] = job.origin.x, job.origin.y, job.origin.z
	v.rest = job.rows
	v.stuck = 0
	smooth := len(job.bends) > 0
	if !smooth {
		drawRunsAVX2(job)
		if v.rest == 0 {
			return
		}
	}
	listLinesAVX2(job)
	for _, list := range [...]*lineList{&v.world, &v.aboard} {
		v.list = list
		if v.list.n == 0 {
			continue
		}
		v.list.lookAhead()
		if smooth {
			popCurvesAVX2(job)
			blendCurvesAVX2(v.list)
		} else {
			popLinesAVX2(job)
			blendLinesAVX2(v.list)
		}
		job.samples += uint64(v.list.n)
	}
	for stuck := v.stuck; stuck != 0; stuck &= stuck - 1 {
		job.reject(bits.TrailingZeros64(stuck))
	}
	if v.aboard.n > 0 {
		noteAboardAVX2(job)
	}
}

// The assembly functions check every index that comes from a caller. They trust
// the refs and table slots, which only this package writes.

//go:noescape
func drawRunsAVX2(job *lineJob)

//go:noescape
func listLinesAVX2(job *lineJob)

//go:noescape
func popLinesAVX2(job *lineJob)

//go:noescape
func popCurvesAVX2(job *lineJob)

//go:noescape
func blendLinesAVX2(job *lineList)

//go:noescape
func blendCurvesAVX2(job *lineList)

//go:noescape
func fadeLinesAVX2(job *lineJob)

// noteAboardAVX2 adds the passengers that have been blended to job.aboard.
//
//go:noescape
func noteAboardAVX2(job *lineJob)

// drawPlannedAVX2 takes the rows out of job.left that worker.drawPlanned would
// draw, but for containers, scaled entities, wide turns and a correction's end.
//
//go:noescape
func drawPlannedAVX2(job *lineJob)

// placeAboardAVX2 takes the rows out of job.aboard that Store.placeLocal would
// place.
//
//go:noescape
func placeAboardAVX2(job *lineJob)

//go:noescape
func appendRecordsAVX2(job *appendJob) int

//go:noescape
func fillSheetsAVX2(job *appendJob) int

//go:noescape
func testStepsAVX2(job *stepTest) laneSet

//go:noescape
func mixPosesAVX2(job *mixJob) laneSet

//go:noescape
func fadePosesAVX2(job *fadeJob) laneSet

// writePosesAVX2 is writePoses for a cohort in the world, and writeAboardAVX2 for one that is aboard.
// Both need a lane to write.
//
//go:noescape
func writePosesAVX2(job *writeJob) laneSet

//go:noescape
func writeAboardAVX2(job *writeJob) laneSet
