package benchmark

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"

	"github.com/driftless/driftless/interp"
)

// machine says where figures were measured.
type machine struct {
	CPU    string `json:"cpu"`
	Cores  int    `json:"cores"`
	Kernel string `json:"kernel"`
	Go     string `json:"go"`
}

func thisMachine() (machine, error) {
	store, err := interp.NewStore(nil)
	if err != nil {
		return machine{}, err
	}
	return machine{cpuName(), runtime.GOMAXPROCS(0), store.Kernel(), runtime.Version()}, nil
}

func cpuName() string {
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
