package replay

import (
	"cmp"
	"slices"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/receive"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/systems"
)

// printer makes the line for a frame or a rewind, good until the next.
type printer struct {
	world    *ecs.Arche
	system   *systems.InterpolationSystem
	receiver *receive.Receiver

	rows  []row
	named []*interp.Variable // by name
	line  wire.Line
	// mispredictions are those that the next frame lists.
	mispredictions []*wire.Misprediction
}

// maxMispredictions bounds those of one frame. A client has one at most.
const maxMispredictions = 64

// row is one entity. A hidden state means that it has only variables.
type row struct {
	id     uint64
	entity ecs.Entity
	interp.Sample
	correcting bool
}

// valueOf gives an entity's variable at the tick being printed.
type valueOf func(ecs.Entity, *interp.Variable) (interp.Value, bool)

// frame prints the components, as a game would read them.
func (p *printer) frame(ticking bool) []byte {
	tick, store := p.system.RenderTick(), p.system.Store()
	state := ecs.ComponentID[components.InterpolationComponent](p.world)
	transform := ecs.ComponentID[components.Transform](p.world)
	container := ecs.ComponentID[components.Container](p.world)
	p.rows = p.rows[:0]
	for query := p.world.Query(ecs.All(state)); query.Next(); {
		e := query.Entity()
		sample := interp.Sample{State: (*components.InterpolationComponent)(query.Get(state)).State}
		if !ticking || !p.receiver.Exists(e, tick) || sample.State == interp.Hidden && store.Has(systems.ID(e)) {
			continue
		}
		if query.Has(transform) {
			aboard := (*components.Container)(query.Get(container))
			sample.Transform = *(*components.Transform)(query.Get(transform))
			sample.Container, sample.Local = systems.ID(aboard.Entity), aboard.Local
		}
		p.add(e, sample, store.Correcting(systems.ID(e)))
	}
	p.begin(tick, ticking)
	p.events()
	p.listMispredictions()
	return p.finish(tick, func(e ecs.Entity, v *interp.Variable) (interp.Value, bool) { return v.Sample(systems.ID(e), tick) })
}

func (p *printer) listMispredictions() {
	if len(p.mispredictions) == 0 {
		return
	}
	l := append(p.line.Key("mispredictions"), '[')
	for _, m := range p.mispredictions {
		l = append(append(l.Next(), '{').Misprediction(m), '}')
	}
	p.line, p.mispredictions = append(l, ']'), nil
}

func (p *printer) rewind(asked float64) []byte {
	history := p.receiver.History()
	tick := history.Clamp(asked)
	p.rows = p.rows[:0]
	for e := range history.All(tick) {
		if sample, ok := history.Sample(e, tick); ok {
			p.add(e, sample, false)
		}
	}
	p.begin(tick, true)
	return p.finish(tick, func(e ecs.Entity, v *interp.Variable) (interp.Value, bool) { return history.Value(e, v, tick) })
}

func (p *printer) add(e ecs.Entity, sample interp.Sample, correcting bool) {
	if id, ok := p.receiver.ID(e); ok {
		p.rows = append(p.rows, row{id, e, sample, correcting})
	}
}

func (p *printer) begin(tick float64, ticking bool) {
	l := append(p.line[:0], '{')
	if ticking {
		l = l.Number("render_tick", tick)
	} else {
		l = l.Value("render_tick", interp.Value{})
	}
	p.line = l.Integer("buffered", uint64(p.system.Store().Stats().Waypoints))
}

func (p *printer) events() {
	emitted := func(event systems.Event) bool { return event.Type == systems.Emitted }
	if !slices.ContainsFunc(p.receiver.Events(), emitted) {
		return
	}
	l := append(p.line.Key("events"), '[')
	for _, event := range p.receiver.Events() {
		if emitted(event) {
			l = append(l.Next(), '{').Integer("id", event.ID).Text("name", event.Name).Data(event.Data)
			l = append(l, '}')
		}
	}
	p.line = append(l, ']')
}

func (p *printer) finish(tick float64, value valueOf) []byte {
	slices.SortFunc(p.rows, func(a, b row) int { return cmp.Compare(a.id, b.id) })
	p.named = append(p.named[:0], p.system.Store().Variables()...)
	slices.SortFunc(p.named, func(a, b *interp.Variable) int { return cmp.Compare(a.Name(), b.Name()) })
	l := append(p.line.Key("entities"), '[')
	for i := range p.rows {
		r := &p.rows[i]
		l = p.pose(append(l.Next(), '{').Integer("id", r.id), r)
		l = append(p.components(p.variables(l, r.entity, value), r.entity, tick), '}')
	}
	p.line = append(l, "]}\n"...)
	return p.line
}

func (p *printer) pose(l wire.Line, r *row) wire.Line {
	t, state := r.Transform, r.State
	if state == interp.Hidden {
		// Every entity has these keys, so that a script need not look first.
		t, state = interp.Transform{Rotation: mgl64.QuatIdent(), Scale: mgl64.Vec3{1, 1, 1}}, interp.Held
	}
	l = l.Vector("pos", t.Position).Rotation("rot", t.Rotation).Vector("scale", t.Scale)
	if id, ok := p.receiver.ID(systems.Entity(r.Container)); ok {
		l = l.Integer("container", id).Vector("local_pos", r.Local.Position)
	}
	l = l.Text("state", state.String()).Flag("correcting", r.correcting).Flag("no_pose", r.State == interp.Hidden)
	if kind := p.receiver.Kind(r.entity); kind != "" {
		l = l.Text("kind", kind)
	}
	return l
}

func (p *printer) variables(l wire.Line, e ecs.Entity, value valueOf) wire.Line {
	without := l
	l = append(l.Key("vars"), '{')
	empty := len(l)
	for _, variable := range p.named {
		if v, ok := value(e, variable); ok {
			l = l.Value(variable.Name(), v)
		}
	}
	if len(l) == empty {
		return without
	}
	return append(l, '}')
}

func (p *printer) components(l wire.Line, e ecs.Entity, tick float64) wire.Line {
	without := l
	l = append(l.Key("components"), '{')
	empty := len(l)
	for value := range p.receiver.Components(e, tick) {
		l = l.Key(value.Type.Name).Component(&value)
	}
	if len(l) == empty {
		return without
	}
	return append(l, '}')
}
