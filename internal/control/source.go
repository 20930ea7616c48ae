package control

import (
	"math"

	"github.com/driftless/driftless/internal/predict"
	"github.com/driftless/driftless/internal/send"
	"github.com/driftless/driftless/internal/timeline"
	"github.com/driftless/driftless/internal/wire"
)

// source gives a view the points that one client was sent, or with whole all that there are.
type source struct {
	reader    *send.Reader
	precision *wire.Precision
	whole     bool
	ids       predict.SortedIDs
	message   wire.Message
	// partial says that a path has lacked some of the client's points, since [source.use].
	partial bool
}

func (s *source) use(reader *send.Reader) {
	s.reader, s.partial = reader, false
	s.ids.Outdate()
}

// Read is that of a [predict.Source].
func (s *source) Read(id uint64, tick, from, horizon float64, path *predict.Path) (ok bool) {
	var sent send.Path
	if s.whole {
		sent, ok = s.reader.WholePath(id, timeline.Tick(from))
	} else {
		sent, ok = s.reader.Path(id, timeline.Tick(tick), timeline.Tick(from), timeline.Present(horizon))
	}
	s.partial = s.partial || sent.Partial
	path.Kind, path.End, path.Points = sent.Kind, float64(sent.End), path.Points[:0]
	if sent.End == timeline.Forever {
		path.End = math.Inf(1)
	}
	for n := range sent.Len() {
		m := &s.message
		s.precision.Restore(sent.Point(n), m)
		m.Pose.Tick = m.Tick
		path.Points = append(path.Points, predict.Point{Waypoint: m.Pose, Carrier: m.Container})
	}
	return ok
}

// IDs is that of a [predict.Source].
func (s *source) IDs(kind string) []uint64 { return s.ids.Of(kind, s.reader.IDs) }
