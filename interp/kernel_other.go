//go:build !amd64 || purego

package interp

const hasAVX2 = false

func drawLinesAVX2(job *lineJob) int       { return drawLines(job) }
func appendRecordsAVX2(job *appendJob) int { return appendRecords(job) }
