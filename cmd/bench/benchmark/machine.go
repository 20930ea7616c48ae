package benchmark

import (
	"runtime"

	hardware "github.com/driftless/driftless/internal/machine"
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
	return machine{hardware.Processor(), runtime.GOMAXPROCS(0), store.Kernel(), runtime.Version()}, nil
}
