package interp

func lineKernel(job *lineJob) int     { return drawLines(job) }
func appendKernel(job *appendJob) int { return appendRecords(job) }
