package receive

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"unsafe"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// componentKind is a component that the sender has declared, or the game has bound, or both.
type componentKind struct {
	name     string
	declared *schema.Type
	binding  *schema.Binding
	id       ecs.ID
	// mapping is set when both are.
	mapping schema.Mapping
}

// componentStore holds the keys of every life's components.
type componentStore struct {
	kinds []*componentKind
	// declared lists the types that messages may name.
	declared []*schema.Type
	// words is the size of every track.
	words int
	// active lists the tracks that have something to write, and referring those that name entities.
	active, referring []*componentTrack
	// renamed is working memory: the ids that have spawned or despawned in a frame.
	renamed map[uint64]bool
}

func (s *componentStore) find(name string) *componentKind {
	for _, kind := range s.kinds {
		if kind.name == name {
			return kind
		}
	}
	return nil
}

// boundTo returns the kind that is written as the arche component with an id, or nil.
func (s *componentStore) boundTo(id ecs.ID) *componentKind {
	for _, kind := range s.kinds {
		if kind.binding != nil && kind.id == id {
			return kind
		}
	}
	return nil
}

func (s *componentStore) ensure(name string) *componentKind {
	if s.find(name) == nil {
		s.kinds = append(s.kinds, &componentKind{name: name})
	}
	return s.find(name)
}

// check says why some types cannot be declared, beside the present ones or with anew in their place.
func (s *componentStore) check(types []*schema.Type, anew bool) error {
	count := len(s.declared)
	for _, t := range types {
		kind := s.find(t.Name)
		switch {
		case kind == nil || kind.declared == nil:
			count++
		case !anew && !kind.declared.Equal(t):
			return fmt.Errorf(`component %s must keep its fields: others need the type "reset"`, t.Name)
		}
		if kind != nil && kind.binding != nil {
			if _, err := schema.Match(t, kind.binding.Type); err != nil {
				return err
			}
		}
	}
	if count > schema.MaxTypes && !anew {
		return fmt.Errorf("it would make %d components in all: the most is %d", count, schema.MaxTypes)
	}
	return nil
}

// declare takes types that have been checked.
func (s *componentStore) declare(types []*schema.Type, anew bool) {
	if anew {
		s.declared = nil
		s.kinds = slices.DeleteFunc(s.kinds, func(kind *componentKind) bool {
			kind.declared, kind.mapping = nil, nil
			return kind.binding == nil
		})
	}
	for _, t := range types {
		if kind := s.ensure(t.Name); kind.declared == nil {
			kind.declared, s.declared = t, append(s.declared, t)
			if kind.binding != nil {
				kind.mapping, _ = schema.Match(t, kind.binding.Type)
			}
		}
	}
}

// ComponentTypes lists the components that have been declared.
func (r *Receiver) ComponentTypes() []*schema.Type { return r.components.declared }

// Declare adds a component for a receiver that gets no config.
func (r *Receiver) Declare(t *schema.Type) { r.components.declare([]*schema.Type{t}, false) }

// Bind has each frame write the component of a binding's name to the entities, as the arche
// component with an id.
func (r *Receiver) Bind(binding *schema.Binding, id ecs.ID) (err error) {
	s := &r.components
	if slices.ContainsFunc(s.kinds, func(k *componentKind) bool { return k.binding != nil && (k.id == id || k.name == binding.Name) }) {
		return fmt.Errorf("the component %v, or another called %s, is registered already", binding.Go, binding.Name)
	}
	kind := s.ensure(binding.Name)
	if kind.declared != nil {
		mapping, err := schema.Match(kind.declared, binding.Type)
		if err != nil {
			return err
		}
		kind.mapping = mapping
	}
	kind.binding, kind.id = binding, id
	r.RewriteComponents()
	return nil
}

// component takes a key. It may come before its entity's first waypoint.
func (r *Receiver) component(m *wire.Message) error {
	s, l := &r.components, r.lives.at(m.ID, m.Tick)
	kind := s.find(m.Key.Type.Name)
	switch err := checkTick(m.Tick); {
	case err != nil:
		return err
	case m.ID == 0:
		return errors.New("an id must be above 0")
	case kind == nil || kind.declared == nil || len(kind.declared.Parts) != len(m.Key.Words):
		return fmt.Errorf("%s is unknown: declare it in the config's components", m.Key.Type.Name)
	case s.words > wire.MaxWords:
		return fmt.Errorf("components take %d MiB already, which is the most", wire.MaxWords*8>>20)
	case l == nil:
		if err := r.lives.room(m.ID, 1); err != nil {
			return err
		}
		l = r.lives.add(m.ID, math.Inf(1))
		r.lives.closing = append(r.lives.closing, l)
	}
	r.record(m)
	t := s.trackOf(l, kind)
	s.words += t.add(m.Tick, m.Key)
	oldest, most := r.system.RenderTick(), interp.MaxWaypoints
	if r.playout.drawn == never {
		oldest = never
	}
	if newest, ok := r.Newest(); ok && r.rewind.history != nil && r.config.History > 0 {
		oldest, most = min(oldest, newest-r.config.History.Seconds()*r.clock.Config().TickRate), math.MaxInt
	}
	t.trim(oldest, most)
	s.activate(t)
	return nil
}

func (s *componentStore) trackOf(l *life, kind *componentKind) *componentTrack {
	if t := l.track(kind); t != nil {
		return t
	}
	t := &componentTrack{life: l, kind: kind}
	l.components = append(l.components, t)
	s.followReferences(t)
	return t
}

func (l *life) track(kind *componentKind) *componentTrack {
	for _, t := range l.components {
		if t.kind == kind {
			return t
		}
	}
	return nil
}

// drop forgets a life's keys, and leaves its entity as it is.
func (s *componentStore) drop(l *life) {
	for _, t := range l.components {
		s.words -= t.size()
		t.keys = nil
	}
	l.components = nil
}

// DropComponents is for an entity whose components are the game's from now on.
func (r *Receiver) DropComponents(e ecs.Entity) {
	if l := r.lives.of(e); l != nil {
		r.components.drop(l)
	}
}

// Components yields the components that an entity has at a tick, in the order in which they
// were declared. Each value is good until the next message.
func (r *Receiver) Components(e ecs.Entity, tick float64) iter.Seq[schema.Value] {
	return func(yield func(schema.Value) bool) {
		l := r.lives.of(e)
		for n := 0; l != nil && n < len(r.components.declared); n++ {
			if t := l.track(r.components.find(r.components.declared[n].Name)); t != nil {
				if value, _ := t.at(min(tick, l.end)); value.Words != nil && !yield(value) {
					return
				}
			}
		}
	}
}

// NewestComponent writes the newest value that has arrived of a bound component, which must
// be what to points to. It is false if there is none.
func (r *Receiver) NewestComponent(e ecs.Entity, id ecs.ID, to unsafe.Pointer) (found, bound bool) {
	r.noticeReset()
	kind, l := r.components.boundTo(id), r.lives.of(e)
	if kind == nil || l == nil || l.track(kind) == nil {
		return false, kind != nil
	}
	value, _ := l.track(kind).at(math.Inf(1))
	if value.Words != nil {
		kind.binding.Write(to, &value, kind.mapping, r.entityOf)
	}
	return value.Words != nil, true
}

// entityOf returns the zero entity for an id that stands for none in this frame.
func (r *Receiver) entityOf(id uint64) ecs.Entity {
	e, _ := r.Entity(id)
	return e
}

// explainComponents lists an entity's keys, as the text of their values.
func (r *Receiver) explainComponents(index, generation uint32, list func(name string, tick float64, text string)) {
	if int(index) >= len(r.lives.byIndex) || r.lives.byIndex[index] == nil || r.lives.byIndex[index].entity.Generation() != generation {
		return
	}
	for _, t := range r.lives.byIndex[index].components {
		for _, k := range t.keys {
			text := "removed"
			if !k.removed {
				text = string(wire.Line(nil).Component(&schema.Value{Type: t.kind.declared, Words: k.words}))
			}
			list(t.kind.name, k.tick, text)
		}
	}
}
