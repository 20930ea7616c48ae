package mesh

import (
	"bytes"
	"slices"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// Workers trust each other, so every component that the server sends goes to the neighbours,
// private ones too. Each worker then asks its own audiences about its ghosts. During an
// upgrade another worker's types may differ, so its keys are translated by name.

// translation is how another worker's type maps to this worker's. A kind of -1 means that it does not.
type translation struct {
	kind    int
	mapping schema.Mapping
}

// translator remembers that for the types of one stream.
type translator map[*schema.Type]translation

// bindComponents keeps the receiver up with the components that the game has registered.
func (w *Worker) bindComponents() {
	added := w.replicas.Components.Types()[len(w.exact):]
	for _, t := range added {
		w.receiver.Declare(t.Type)
		_ = w.receiver.Bind(t.Binding, t.ID) // the server has checked that it is new
		w.exact = append(w.exact, t.Exact())
	}
	if len(added) > 0 {
		w.restartReaders()
	}
}

// translate looks for this worker's version of a type, and logs it if the two cannot agree.
// exact is for a handover's type.
func (w *Worker) translate(remote *schema.Type, exact bool) translation {
	for kind, local := range w.exact {
		if local.Name != remote.Name {
			continue
		}
		if !exact {
			local = w.replicas.Components.Types()[kind].Binding
		}
		mapping, err := schema.Match(remote, local.Type)
		if err == nil {
			return translation{kind, mapping}
		}
		w.dropMalformed("a component", err)
	}
	return translation{kind: -1}
}

// applyComponent gives a ghost a key, and passes it on to clients.
func (w *Worker) applyComponent(r *cellReader, m *wire.Message) {
	g := w.present[m.ID]
	if g == nil || g.reader != r || g.entity.IsZero() {
		return
	}
	t, known := r.types[m.Key.Type]
	if !known {
		t = w.translate(m.Key.Type, false)
		r.types[m.Key.Type] = t
	}
	if t.kind < 0 {
		return
	}
	local := w.replicas.Components.Types()[t.kind].Type
	var words []int64
	if !m.Key.Removed {
		w.words = slices.Grow(w.words[:0], len(local.Parts)+1)[:len(local.Parts)]
		words = w.words
		t.mapping.Translate(&schema.Value{Type: m.Key.Type, Words: m.Key.Words}, local, words)
		for _, part := range local.References {
			if words[part] < firstMeshID {
				words[part] = 0 // that entity is the other worker's alone, and the id may be one of ours
			}
		}
	}
	w.key.SetWhole(local, words)
	tick := max(m.Tick, g.spawnTick)
	if w.apply(&wire.Message{Type: wire.TypeComponent, ID: g.ID, Tick: tick, Key: &w.key}) {
		w.replicas.Components.Mirror(t.kind, w.replicas.Find(g.entity), timeline.Tick(tick), words)
	}
}

// declareExact returns the line that declares the components of a handover.
func (w *Worker) declareExact() string {
	if len(w.exact) == 0 {
		return ""
	}
	var config wire.Config
	for _, t := range w.exact {
		config.Components = append(config.Components, t.Type)
	}
	return string(wire.AppendLine(nil, &wire.Message{Type: wire.TypeConfig, Config: &config}))
}

// saveComponents returns a source's components as lines, with nothing rounded.
func (w *Worker) saveComponents(s *source) string {
	var lines []byte
	for kind, t := range w.exact {
		id := w.replicas.Components.Types()[kind].ID
		if !w.world.Has(s.entity, id) {
			continue
		}
		words := w.lastSent(kind, s)
		t.Read(w.world.Get(s.entity, id), words, w.meshID, func(int, float64) {}) // the server has logged that
		w.key.SetWhole(t.Type, words)
		lines = wire.AppendLine(lines, &wire.Message{Type: wire.TypeComponent, ID: s.ID, Key: &w.key})
	}
	return string(lines)
}

// lastSent returns the words, for a handover, of what clients last had of a component. A float
// that cannot be sent keeps that value.
func (w *Worker) lastSent(kind int, s *source) []int64 {
	exact, sent := w.exact[kind].Type, w.replicas.Components.Types()[kind].Type
	words := make([]int64, len(exact.Parts))
	if newest := w.feed.sender.Components.Newest(kind, w.replicas.Find(s.entity)); newest != nil {
		mapping, _ := schema.Match(sent, exact) // they are of one Go type
		mapping.Translate(&schema.Value{Type: sent, Words: newest}, exact, words)
	}
	return words
}

// loadComponents gives an entity that has been taken over just the components of its member.
// It comes after the whole group's takeover, since they may name each other.
func (w *Worker) loadComponents(e ecs.Entity, declared, saved string) {
	types, loaded := w.replicas.Components.Types(), make([]bool, len(w.exact))
	var decoder wire.LineDecoder
	var m wire.Message
	for line := range bytes.Lines([]byte(declared + saved)) {
		switch err := decoder.Decode(line, &m); {
		case err != nil:
			w.dropMalformed("a handover", err)
		case m.Type == wire.TypeConfig:
			decoder.Components = m.Config.Components
		case m.Type == wire.TypeComponent && !m.Key.Removed:
			if t := w.translate(m.Key.Type, true); t.kind >= 0 {
				w.loadComponent(e, t, m.Key)
				loaded[t.kind] = true
			}
		}
	}
	for kind := range loaded {
		if !loaded[kind] && w.world.Has(e, types[kind].ID) {
			w.world.Remove(e, types[kind].ID)
		}
	}
	w.receiver.DropComponents(e)
	w.replicas.Components.SetMirrored(w.replicas.Find(e), false)
}

func (w *Worker) loadComponent(e ecs.Entity, t translation, key *wire.Key) {
	id := w.replicas.Components.Types()[t.kind].ID
	write := func(e ecs.Entity) {
		w.exact[t.kind].Write(w.world.Get(e, id), &schema.Value{Type: key.Type, Words: key.Words}, t.mapping, func(id uint64) ecs.Entity {
			named, _ := w.server.Entity(id)
			return named
		})
	}
	if w.world.Has(e, id) {
		write(e)
	} else {
		w.world.AddFn(e, write, id)
	}
}
