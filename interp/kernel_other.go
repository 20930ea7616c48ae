//go:build !amd64 || purego

package interp

const hasAVX2 = false

type vectorScratch struct{}

func drawLinesAVX2(job *lineJob)           { drawLines(job) }
func appendRecordsAVX2(job *appendJob) int { return appendRecords(job) }
func drawPlannedAVX2(*lineJob)             {}
func fadeLinesAVX2(*lineJob)               {}
func placeAboardAVX2(*lineJob)             {}
