package interp

// fadingLines says whether any track on a line may have a correction. If none has, the kernel does not look.
type fadingLines struct {
	// now is for this update, and next for the one after.
	now, next bool
}

// note takes a track that is on a line.
func (f *fadingLines) note(t *track) { f.next = f.next || t.is(fading) }

func (f *fadingLines) begin() { f.now, f.next = f.next, false }

// drawnRows returns a bit for each row of the job that the kernel has not left.
func (job *lineJob) drawnRows() uint64 {
	rows := job.rows
	for _, row := range job.left.rows[:job.left.n] {
		rows &^= 1 << (row % blockSize)
	}
	return rows
}

// fadeLines adds their corrections to the lines that have just been drawn, before any is placed in its container.
func fadeLines(job *lineJob) {
	for i, id := range job.ids {
		if job.drawn>>(i%blockSize)&1 == 0 {
			continue
		}
		t := &job.tracks[id.Index]
		if !t.is(fading) || t.mode&^modeAboard != modeLine {
			continue
		}
		c := job.corrections.at(id.Index)
		if !c.fadeOn(job.fade, job.quickFade) {
			t.flags &^= fading
			continue
		}
		job.stillFading = true
		if t.mode != modeLine {
			local := &job.locals[i%blockSize]
			local.position, local.rotation = c.apply(local.position, local.rotation)
			continue
		}
		out := &job.transforms[i]
		position, rotation := c.apply(vecOf(&out.Position), quatOf(&out.Rotation))
		position.store(&out.Position)
		rotation.store(&out.Rotation)
	}
}
