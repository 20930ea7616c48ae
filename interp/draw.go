package interp

// draw writes the rows of c from i up to end, but for those that are marked as drawn. The kernel takes a block of rows at
// a time, and draw finishes the rows that the kernel leaves while they are still
// in the cache. If shared is set, other workers are running, so draw defers the
// rows that would change more than their own track.
func (w *worker) draw(c *Columns, column, i, end int, shared bool) {
	s, job := w.store, &w.job
	w.column = column
	job.tracks = s.tracks
	job.tick = s.tick
	job.fade, job.quickFade = s.fade, s.quickFade
	job.origin = s.origin
	job.segments, job.corrections, job.frames = &s.segments, &s.corrections, &s.frames
	job.snapSquared = s.rules.snapSquared
	job.unchanging = s.rules.unchanging
	for ; i < end; i += blockSize {
		stop := min(i+blockSize, end)
		job.rows = (1<<(stop-i) - 1) &^ s.drawn.take(column, i)
		if job.rows == 0 {
			continue
		}
		job.ids, job.transforms, job.states = c.IDs[i:stop], c.Transforms[i:stop], c.States[i:stop]
		job.containers = rows(c.Containers, i, stop)
		// drawAnew may have grown these slices during the last block.
		w.fit()
		job.pages = s.log.pages
		job.freed = w.freed
		job.bends = s.bends
		job.left.n, job.aboard.n = 0, 0
		s.lineKernel(job)
		for _, n := range job.aboard.rows[:job.aboard.n] {
			if !s.placeLocal(c, i+int(n), &job.locals[n%blockSize]) {
				job.reject(int(n))
			}
		}
		for _, n := range job.left.rows[:job.left.n] {
			switch row := i + int(n); {
			case w.drawPlanned(c, row, shared):
			case shared:
				w.deferred = append(w.deferred, rowAt{c, column, row})
			default:
				w.drawAnew(c, row)
			}
		}
	}
}

// placeLocal finishes a passenger whose local pose the kernel has worked out.
func (s *Store) placeLocal(c *Columns, row int, local *shown) bool {
	f := s.frameOf(local.container)
	if f != nil {
		s.writeAboard(c, row, f, local.container, local.position, local.rotation)
	}
	return f != nil
}

func (s *Store) writeAboard(c *Columns, row int, f *frame, container ID, p vec, q quat) {
	if len(c.Containers) > 0 {
		aboard := &c.Containers[row]
		aboard.Container = container
		p.store(&aboard.Local.Position)
		q.store(&aboard.Local.Rotation)
	}
	out := &c.Transforms[row]
	f.world.position.add(f.world.rotation.rotate(p)).add(s.origin).store(&out.Position)
	f.world.rotation.mul(q).store(&out.Rotation)
}

// drawPlanned draws a row from its cached segment, if that still holds.
func (w *worker) drawPlanned(c *Columns, row int, shared bool) bool {
	s, id := w.store, c.IDs[row]
	if int(id.Index) >= len(s.tracks) {
		c.States[row] = Hidden
		return true
	}
	t := &s.tracks[id.Index]
	if !t.planned() || shared && t.mode == modeConstrained || t.generation != id.Generation {
		return false
	}
	g := s.segments.at(id.Index)
	return s.tick < g.until && w.write(c, row, t, g)
}

// drawAnew draws a row by planning its segment again, which is the slow path.
func (w *worker) drawAnew(c *Columns, row int) {
	s, id := w.store, c.IDs[row]
	t := s.find(id)
	switch {
	case t != nil && t.mode == modePaused:
		c.States[row] = Paused
		return
	case t == nil || t.head == 0:
		c.States[row] = Hidden
		return
	}
	g := s.workspace(id.Index, t, &w.scratch)
	if !t.is(carries) {
		s.advance(id.Index, t, g)
		s.remember(id.Index, t, g)
	}
	if w.write(c, row, t, g) {
		return
	}
	c.States[row] = Hidden
	if !t.is(carries) {
		t.forgetShown()
	}
	if _, err := s.whyUnplaced(g.container); err != nil {
		s.faults.note(id, err)
	}
}

// write draws a row from a segment. It fails if the entity cannot be placed.
func (w *worker) write(c *Columns, row int, t *track, g *segment) bool {
	s, index, out := w.store, c.IDs[row].Index, &c.Transforms[row]
	var outer *frame
	if g.container != (ID{}) {
		outer = s.frameOf(g.container)
		if outer == nil {
			return false
		}
	}
	var position vec
	var rotation quat
	if t.is(carries) {
		own := s.frames.at(index)
		position, rotation = own.local.position, own.local.rotation
		own.row = rowPlace{int32(w.column), int32(row), outer == nil}
	} else {
		position, rotation = s.display(index, t, g)
	}
	if outer != nil {
		s.writeAboard(c, row, outer, g.container, position, rotation)
	} else {
		position.add(s.origin).store(&out.Position)
		rotation.store(&out.Rotation)
		if len(c.Containers) > 0 {
			c.Containers[row].Container = ID{}
		}
	}
	scale := vec{1, 1, 1}
	if t.is(scaled) {
		scale = s.scaleAt(index, t, g, s.tick)
	}
	scale.store(&out.Scale)
	c.States[row] = g.state
	w.job.count(t, g, s.tick)
	return true
}
