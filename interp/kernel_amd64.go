//go:build amd64 && !purego

package interp

import "golang.org/x/sys/cpu"

//go:generate go run -C internal/avo . -out ../../kernel_amd64.s

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// lanes is how many lines are blended at once.
const lanes = 8

// lineList is the lines of a block that are ready to blend. The addresses are of
// memory that the job keeps alive, and that is on the heap and so stays put.
type lineList struct {
	n                   int
	from, to, out, bend [blockSize + lanes]uintptr
	share               [blockSize + lanes]float64
	origin              [4]float64
}

type vectorScratch struct{ world, aboard lineList }

// drawLinesAVX2 is drawLines in two passes. The first follows the links, pops and
// lists; the second does the arithmetic. Neither then has a long chain of
// instructions that wait for each other, so the processor overlaps many rows.
func drawLinesAVX2(job *lineJob) {
	v := &job.vector
	v.world.origin[0], v.world.origin[1], v.world.origin[2] = job.origin.x, job.origin.y, job.origin.z
	smooth := len(job.bends) > 0
	if smooth {
		listCurvesAVX2(job)
	} else {
		listLinesAVX2(job)
	}
	v.aboard.n = job.aboard.n
	for _, list := range [...]*lineList{&v.world, &v.aboard} {
		job.samples += uint64(list.n)
		switch {
		case list.n == 0:
		case smooth:
			blendCurvesAVX2(list)
		default:
			blendLinesAVX2(list)
		}
	}
}

// These check every index that comes from a caller. They trust the refs in the
// tracks and records, which only this package writes.

//go:noescape
func listLinesAVX2(job *lineJob)

//go:noescape
func listCurvesAVX2(job *lineJob)

//go:noescape
func blendLinesAVX2(job *lineList)

//go:noescape
func blendCurvesAVX2(job *lineList)

//go:noescape
func appendRecordsAVX2(job *appendJob) int
