// Package machine says where figures were measured.
package machine

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
)

// Processor returns the name of this machine's processor.
func Processor() string {
	name := os.Getenv("PROCESSOR_IDENTIFIER")
	switch runtime.GOOS {
	case "linux":
		info, _ := os.ReadFile("/proc/cpuinfo")
		if match := regexp.MustCompile(`(?m)^model name\s*:(.*)$`).FindSubmatch(info); match != nil {
			name = string(match[1])
		}
	case "darwin":
		brand, _ := exec.Command("sysctl", "-n", "machdep.cpu.brand_string").Output()
		name = string(brand)
	}
	name = strings.TrimSpace(name)
	if name != "" {
		return name
	}
	return "an unnamed " + runtime.GOARCH + " processor"
}
