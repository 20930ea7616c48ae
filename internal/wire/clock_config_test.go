package wire_test

import (
	"testing"
	"time"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

func TestTheClockIsToldHowFarEntitiesAreExtrapolated(t *testing.T) {
	config := wire.Config{Interp: interp.Config{MaxExtrapolation: time.Second}, Clock: interp.ClockConfig{MaxExtrapolation: time.Minute}}
	if got := config.ClockConfig().MaxExtrapolation; got != time.Second {
		t.Errorf("the clock's MaxExtrapolation is %v, want the store's 1s", got)
	}
}
