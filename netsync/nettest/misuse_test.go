package nettest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/ecs"
)

func TestMisuseIsNamed(t *testing.T) {
	r := newRelay(t, 1)
	_, joined, _ := r.join(Link{})
	errorOf := func(_ any, err error) error { return err }
	for _, c := range []struct {
		err  error
		want string
	}{
		{errorOf(NewHarness(nil, nil, 1)), "world is nil"},
		{errorOf(r.Join(nil, nil, Link{})), "world is nil"},
		{errorOf(r.Join(r.world, nil, Link{})), "a world of its own"},
		{errorOf(r.Join(joined, nil, Link{})), "a world of its own"},
		{errorOf(r.Join(ecs.NewWorld(60), nil, Link{Trace: &Trace{}})), "ReadTrace"},
		{errorOf(ReadTrace(nil)), "reader is nil"},
	} {
		if c.err == nil || !strings.Contains(c.err.Error(), c.want) {
			t.Errorf("the error is %v, want %q", c.err, c.want)
		}
	}
}

func TestRunFromInsideAStepPanics(t *testing.T) {
	r := newRelay(t, 1)
	r.world.AddSystem(ecs.SystemFunc(func(*ecs.Arche) { r.Run(ms) }))
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, "inside a step") {
			t.Errorf("the panic is %q", got)
		}
	}()
	r.Run(time.Second)
}
