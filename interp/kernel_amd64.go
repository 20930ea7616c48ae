//go:build amd64 && !purego

package interp

import "golang.org/x/sys/cpu"

//go:generate go run -C internal/avo . -out ../../kernel_amd64.s

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// These check every index that comes from a caller. They trust the refs in the
// tracks and records, which only this package writes.

//go:noescape
func drawLinesAVX2(job *lineJob) int

//go:noescape
func appendRecordsAVX2(job *appendJob) int
