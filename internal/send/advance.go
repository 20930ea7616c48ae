package send

import (
	"encoding/binary"
	"math/bits"

	"github.com/driftless/driftless/internal/prefetch"
	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// This file is the fast path of a send, for the entities that simply go on moving.
// [Log.Offer] and [RateGroup.encodeAny] are the definition of what it does.

// BatchSize is few enough entities that their poses stay in the nearest cache.
const BatchSize = 64

// Batch is the poses of some entities in the send that is under way. But for those
// that are skipped, each has the container and the scale of its newest point.
type Batch struct {
	Len      int
	Entities [BatchSize]Index
	Poses    [BatchSize]wire.Pose
	// Skip has a bit for each entity to leave alone.
	Skip uint64
	// Marks says which velocities an entity reports, and Speeds holds those.
	Marks  [BatchSize]interp.Marks
	Speeds [BatchSize][2][3]int32

	// changes holds by how much each entity that has advanced did so.
	changes [BatchSize]change
	// watched has a bit for each entity that is watched at the full rate.
	watched uint64
	handles [BatchSize]Handle // scratch
}

// Expect comes once a batch has its entities. It notes which are watched, and starts
// to load what [Sender.Advance] will read while the caller works out their poses.
func (s *Sender) Expect(b *Batch) {
	prefetch.Rows(s.Log.heads, b.Entities[:b.Len])
	g, handles := s.FullRate(), b.handles[:0]
	b.watched = 0
	for n, i := range b.Entities[:b.Len] {
		if g.watches(i) {
			b.watched |= 1 << (n % BatchSize)
			handles = append(handles, g.handle(i))
		}
	}
	prefetch.Rows(g.watched, handles)
	prefetch.Rows(g.updates, handles)
}

// Advance gives its new point to each entity that moved at the last send and has
// moved again, and returns a bit for each of those. It leaves the others untouched.
// The entities' values have been offered already.
func (s *Sender) Advance(b *Batch) (advanced uint64) {
	advanced, plain := s.Log.advance(b)
	s.FullRate().encodePlain(b, plain&b.watched)
	return advanced
}

// advance also returns the entities whose update can be plain.
func (l *Log) advance(b *Batch) (advanced, plain uint64) {
	send, subticks, before := l.clock.send, l.clock.subticks, l.clock.subticks-l.clock.intervalSubticks
	at, records := l.pages.room(b.Len*(steadySize+speedsSize), send)
	heads, used := l.heads, 0
	for n, i := range b.Entities[:b.Len] {
		h, pose, bit := &heads[i], &b.Poses[n], uint64(1)<<(n%BatchSize)
		if h.sentIn != send-1 || h.subticks != before || h.marks&^interp.HasScale != b.Marks[n] || b.Skip&bit != 0 || pose.Form == wire.InvalidForm {
			continue
		}
		x, y, z := pose.Position[0]-h.position[0], pose.Position[1]-h.position[1], pose.Position[2]-h.position[2]
		// Neither rotation is fine, so these cannot overflow.
		u, v, w := pose.Rotation[0]-h.rotation[0], pose.Rotation[1]-h.rotation[1], pose.Rotation[2]-h.rotation[2]
		const half = 1 << 15
		if uint64((x+half)|(y+half)|(z+half))|uint64(uint32((u+half)|(v+half)|(w+half))) >= 2*half {
			continue
		}
		low := uint64(uint16(x)) | uint64(uint16(y))<<16 | uint64(uint16(z))<<32 | uint64(u)<<48
		high := uint32(uint16(v)) | uint32(w)<<16
		if low|uint64(high) == 0 {
			continue
		}
		first, size := uint64(h.earlier)<<8|uint64(h.form)<<formShift, steadySize
		if b.Marks[n] != 0 {
			if !l.advanceSpeeds(i, &b.Speeds[n], records[used+steadySize:]) {
				continue
			}
			first, size = first|speedsFlag, steadySize+speedsSize
		} else if uint32(h.form) == pose.Form {
			plain |= bit
		}
		record := (*[steadySize]byte)(records[used:])
		binary.LittleEndian.PutUint64(record[:8], first)
		binary.LittleEndian.PutUint64(record[8:16], low)
		binary.LittleEndian.PutUint32(record[16:], high)
		b.changes[n] = change{low, high}
		advanced |= bit
		h.position[0], h.position[1], h.position[2] = pose.Position[0], pose.Position[1], pose.Position[2]
		h.rotation, h.form = pose.Rotation, uint8(pose.Form)
		h.subticks, h.sentIn, h.earlier = subticks, send, at+address(used)
		used += size
	}
	l.pages.usual.take(used)
	return advanced, plain
}

// advanceSpeeds gives an entity its new speeds, and writes by how much they changed.
// It is false, and changes nothing, if that does not fit or a speed may be invalid.
func (l *Log) advanceSpeeds(i Index, speeds *[2][3]int32, record []byte) bool {
	x := l.extras.Find(i)
	for n := range 6 {
		speed := int64(speeds[n/3][n%3])
		difference := speed - int64(x.speeds[n/3][n%3])
		if difference != int64(int16(difference)) || max(speed, -speed) == wire.MaxSpeed {
			return false
		}
		binary.LittleEndian.PutUint16(record[2*n:], uint16(difference))
	}
	x.speeds = *speeds
	return true
}

// encodePlain encodes the updates of some watched entities of a batch, while
// their changes are still in the cache.
func (g *RateGroup) encodePlain(b *Batch, plain uint64) {
	for ; plain != 0; plain &= plain - 1 {
		n := bits.TrailingZeros64(plain) % BatchSize
		i := b.Entities[n]
		if g.values.changedSince(i, g.newest) {
			continue
		}
		h, parts := g.handle(i), b.changes[n].parts()
		if update := g.watched[h].predictor.Plain(&parts, g.clock.intervalSubticks); update != 0 {
			g.updates[h] = update
			g.runs[uint32(i)/runLength].encoded |= 1 << (uint32(i) % runLength)
		}
	}
}
