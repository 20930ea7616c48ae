package racetest

import (
	"runtime"
	"sync"
	"testing"
	"time"
)

// With synctest.Test in place of Bubble, this crashes the race detector.
func TestOverdueTimersAreReadAtOnceInABubble(t *testing.T) {
	processors := runtime.GOMAXPROCS(0)
	Bubble(t, func(*testing.T) {
		var readers sync.WaitGroup
		for range 8 {
			readers.Go(func() {
				for range 20_000 {
					<-time.NewTimer(0).C
				}
			})
		}
		readers.Wait()
	})
	if got := runtime.GOMAXPROCS(0); got != processors {
		t.Errorf("the bubble left %d processors of %d", got, processors)
	}
}
