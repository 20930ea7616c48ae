package interp

// in returns the column and the row, or nil if there is no such row in the world.
func (p rowPlace) in(columns []Columns) (*Columns, int) {
	if !p.inWorld || int(p.column) >= len(columns) || int(p.row) >= len(columns[p.column].IDs) {
		return nil, 0
	}
	return &columns[p.column], int(p.row)
}

// writeContainer writes the pose of a container in the world, if its row is where it was and needs nothing else.
func (s *Store) writeContainer(columns []Columns, id ID, f *frame, g *segment) {
	t := &s.tracks[id.Index]
	c, row := f.row.in(columns)
	if c == nil || c.IDs[row] != id || c.States[row] != g.state || g.container != (ID{}) || t.mode != modePlanned || t.is(scaled) {
		f.row.inWorld = false
		return
	}
	out := &c.Transforms[row]
	f.local.position.add(s.origin).store(&out.Position)
	f.local.rotation.store(&out.Rotation)
	s.drawn.marks[f.row.column][row] = 1
	s.pool.workers[0].job.count(t, g, s.tick)
}
