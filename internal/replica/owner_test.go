package replica

import (
	"log/slog"
	"reflect"
	"slices"
	"testing"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/internal/send"
)

func TestAnOwnerSeesAnEntityThatHasComponentsAlone(t *testing.T) {
	type purse struct{ Coins int }
	binding, err := schema.Bind(reflect.TypeFor[purse](), "")
	if err != nil {
		t.Fatal(err)
	}
	world, system := newWorld()
	s := newSet(world, system)
	s.Components.Declare(binding, ecs.ComponentID[purse](world.Arche), send.Owner, slog.New(slog.DiscardHandler))
	owner, e := s.NewOwner(1, s.sender.NewReader()), world.NewEntity()
	ecs.Set(world.Arche, e, purse{3})
	withPurse, blank := s.Add(e, Spawn{}), s.Add(world.NewEntity(), Spawn{})
	s.Hand(withPurse, owner)
	s.Hand(blank, owner)
	s.Components.Capture()
	s.Capture()
	if got := s.Pinned(nil, owner); !slices.Equal(got, []send.Index{withPurse}) {
		t.Errorf("it pins %v, want %d alone, since there is nothing to send of %d", got, withPurse, blank)
	}
}
