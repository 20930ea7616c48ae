//go:build unix

package loadsim

import (
	"syscall"
	"time"
)

// processorTime returns what this process has used, the kernel's part included.
func processorTime() time.Duration {
	var usage syscall.Rusage
	if syscall.Getrusage(syscall.RUSAGE_SELF, &usage) != nil {
		return 0
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
