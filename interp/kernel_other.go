//go:build !amd64 || purego

package interp

const hasAVX2 = false

type vectorScratch struct{}

func drawLinesAVX2(job *lineJob)           { drawLines(job) }
func appendRecordsAVX2(job *appendJob) int { return appendRecords(job) }
func drawPlannedAVX2(*lineJob)             {}
func fadeLinesAVX2(*lineJob)               {}
func placeAboardAVX2(*lineJob)             {}

func fillSheetsAVX2(job *appendJob) int     { return fillSheets(job) }
func testStepsAVX2(test *stepTest) laneSet  { return testSteps(test) }
func mixPosesAVX2(job *mixJob) laneSet      { return mixPoses(job) }
func fadePosesAVX2(job *fadeJob) laneSet    { return fadePoses(job) }
func writePosesAVX2(job *writeJob) laneSet  { return writePoses(job) }
func writeAboardAVX2(job *writeJob) laneSet { return writePoses(job) }
