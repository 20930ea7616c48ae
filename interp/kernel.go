package interp

// The kernel is the loops that nearly all of the time goes to: appending a
// batch's rows, and drawing the segments between two plain waypoints. Each does
// the common case and leaves every other row alone. The kernel_*.go files have
// them in plain Go, which is also what the assembly must compute.

// Kernel names the code that does most of the work: "avx2", or "go" on other
// processors, under the purego build tag and with [Config.PureGo].
func (s *Store) Kernel() string {
	if s.rules.vector {
		return "avx2"
	}
	return "go"
}

func (s *Store) lineKernel(job *lineJob) {
	if !s.rules.vector {
		drawLines(job)
		if s.fadingLines.now {
			job.drawn = job.drawnRows()
			fadeLines(job)
		}
		return
	}
	drawLinesAVX2(job)
	if s.fadingLines.now {
		job.drawn = job.drawnRows()
		if job.drawn != 0 {
			fadeLinesAVX2(job)
		}
	}
	if job.left.n > 0 {
		drawPlannedAVX2(job)
	}
	if job.aboard.n > 0 {
		placeAboardAVX2(job)
	}
}

func (s *Store) appendKernel(job *appendJob) int {
	if s.rules.vector {
		return appendRecordsAVX2(job)
	}
	return appendRecords(job)
}

func (s *Store) fillKernel(job *appendJob) int {
	if s.rules.vector {
		return fillSheetsAVX2(job)
	}
	return fillSheets(job)
}

func (r *rules) stepKernel(test *stepTest) laneSet {
	if r.vector {
		return testStepsAVX2(test)
	}
	return testSteps(test)
}

func (r *rules) mixKernel(job *mixJob) laneSet {
	if r.vector {
		return mixPosesAVX2(job)
	}
	return mixPoses(job)
}

func (r *rules) fadeKernel(job *fadeJob) laneSet {
	if r.vector {
		return fadePosesAVX2(job)
	}
	return fadePoses(job)
}

func (r *rules) writeKernel(job *writeJob) laneSet {
	switch {
	case !r.vector:
		return writePoses(job)
	case job.cohort.berths != nil:
		return writeAboardAVX2(job)
	}
	return writePosesAVX2(job)
}
