//go:build !unix

package loadsim

import "time"

// processorTime is not measured on this system, so reports leave it out.
func processorTime() time.Duration { return 0 }
