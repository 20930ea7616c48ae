package wire

import (
	"slices"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

func readWaypoint(d *LineDecoder, o *object, m *Message) {
	o.require("id", "tick")
	m.ID = o.integer("id", 1)
	m.Tick = o.number("tick")
	m.Name = o.text("kind", MaxName)
	m.Data = o.data()
	m.Pose.Marks = markIf(o.flag("teleport"), interp.Teleport) | markIf(o.flag("rest"), interp.Rest)
	readVars(o, m)
	m.HasPose = o.has("pos")
	if m.HasPose {
		readPose(o, m, d.Up)
		return
	}
	if !o.has("vars") {
		o.fail("pos is missing: a waypoint needs pos, vars or both")
	}
	for _, key := range [...]string{"rot", "yaw", "scale", "vel", "world_vel", "ang_vel", "container"} {
		if o.has(key) {
			o.fail("pos is missing, and %s means nothing without it", key)
		}
	}
}

func markIf(on bool, mark interp.Marks) interp.Marks {
	if on {
		return mark
	}
	return 0
}

func readPose(o *object, m *Message, up interp.Axis) {
	o.either("rot", "yaw")
	o.either("vel", "world_vel")
	p := &m.Pose
	p.Position = o.vector("pos")
	p.Rotation = up.Yaw(o.number("yaw"))
	if r := o.get("rot"); r != nil {
		var q [4]float64
		if !r.numbers(q[:]) {
			o.refuse("rot", "[x,y,z,w], each a number "+inRange)
		} else if q == [4]float64{} {
			o.fail("rot has zero length: for no rotation use [0,0,0,1] or leave it out")
		}
		p.Rotation = mgl64.Quat{W: q[3], V: mgl64.Vec3(q[:3])}
	}
	p.Scale = o.vector("scale")
	p.Velocity = o.vector("vel")
	p.AngularVelocity = o.vector("ang_vel")
	if o.has("world_vel") {
		p.Velocity = o.vector("world_vel")
	}
	p.Marks |= markIf(o.has("scale"), interp.HasScale) |
		markIf(o.has("vel"), interp.HasVelocity) |
		markIf(o.has("world_vel"), interp.HasVelocity|interp.WorldVelocity) |
		markIf(o.has("ang_vel"), interp.HasAngularVelocity)
	if string(o.get("container")) != "null" {
		m.Container = o.integer("container", 0)
	}
}

func readVars(o *object, m *Message) {
	vars := o.get("vars")
	if vars == nil {
		return
	}
	if vars[0] != '{' {
		o.refuse("vars", "an object of names and values")
		return
	}
	for name, r := range vars.members() {
		value, ok := r.value()
		switch {
		case !ok:
			o.fail("variable %.60q is %v: it must be a number %s, [x,y,z], a string, true, false or null", name, r, inRange)
		case len(m.Vars) == MaxVars:
			o.fail("there are more than %d variables", MaxVars)
		case slices.ContainsFunc(m.Vars, func(v Var) bool { return v.Name == string(name) }):
			o.fail("variable %.60q comes twice", name)
		}
		if o.err != nil {
			return
		}
		m.Vars = append(m.Vars, Var{string(name), value})
	}
}

func (r raw) value() (interp.Value, bool) {
	switch r[0] {
	case 'n':
		return interp.Value{}, true
	case 't', 'f':
		return interp.BoolValue(r[0] == 't'), true
	case '"':
		return interp.TextValue(string(r.unquoted())), true
	case '[':
		var v mgl64.Vec3
		ok := r.numbers(v[:])
		return interp.VectorValue(v), ok
	}
	n, ok := r.number()
	return interp.NumberValue(n), ok
}

func writeWaypoint(l Line, m *Message) Line {
	l = l.Integer("id", m.ID).Number("tick", m.Tick)
	if m.HasPose {
		l = writePose(l, m)
	}
	l = l.Flag("teleport", m.Pose.Marks&interp.Teleport != 0).Flag("rest", m.Pose.Marks&interp.Rest != 0)
	if len(m.Vars) > 0 || !m.HasPose {
		l = append(l.Key("vars"), '{')
		for _, v := range m.Vars {
			l = l.Value(v.Name, v.Value)
		}
		l = append(l, '}')
	}
	if m.Name != "" {
		l = l.Text("kind", m.Name)
	}
	return l.Data(m.Data)
}

func writePose(l Line, m *Message) Line {
	p := &m.Pose
	l = l.Vector("pos", p.Position)
	if p.Rotation != mgl64.QuatIdent() {
		l = l.Rotation("rot", p.Rotation)
	}
	reported := func(key string, v mgl64.Vec3, mark interp.Marks) {
		if p.Marks&mark != 0 || v != (mgl64.Vec3{}) {
			l = l.Vector(key, v)
		}
	}
	velocity := "vel"
	if p.Marks&interp.WorldVelocity != 0 {
		velocity = "world_vel"
	}
	reported("scale", p.Scale, interp.HasScale)
	reported(velocity, p.Velocity, interp.HasVelocity)
	reported("ang_vel", p.AngularVelocity, interp.HasAngularVelocity)
	return l.count("container", m.Container)
}
