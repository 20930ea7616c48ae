package benchmark

import (
	"strings"
	"testing"
	"time"
)

func TestTheTimeLeftFollowsThePaceSoFar(t *testing.T) {
	light, heavy := &scenario{effort: 1}, &scenario{effort: 4}
	var said strings.Builder
	p := progress{&said, []job{{light, defaultSize}, {heavy, defaultSize}, {light, defaultSize}}}

	p.before(0, 0)
	p.before(1, time.Second)
	p.before(1, 3*time.Second)
	p.before(2, 30*time.Second)

	want := "bench: 1 of 3 done, about 15s left\nbench: 2 of 3 done, about 6s left\n"
	if said.String() != want {
		t.Errorf("it said %q, want %q", said.String(), want)
	}
}
