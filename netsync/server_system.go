package netsync

import (
	"slices"

	"github.com/driftless/driftless/internal/access"
	"github.com/driftless/driftless/systems"
)

// chooseSystem finds or makes the system that holds the world's origin, variables and
// passengers. Two on one world would disagree about all three.
func (s *Server) chooseSystem() (err error) {
	s.system = s.config.Interpolation
	if s.system != nil {
		return nil
	}
	if serving, ok := access.SystemOf[*systems.InterpolationSystem](s.world); ok {
		s.system = serving
		s.drawsWorld = slices.Contains(access.RosterOf[serversSystem](s.world).Members, serversSystem{serving})
		s.sharesDrawing = s.drawsWorld
		return nil
	}
	s.system, err = systems.NewInterpolationSystem(&s.streamConfig.Interp)
	if err == nil {
		s.system.Initialize(s.world)
		s.drawsWorld = true
		access.RosterOf[serversSystem](s.world).Join(serversSystem{s.system})
	}
	return err
}

// serversSystem lists a system that a server has made, and that is on no schedule.
type serversSystem struct{ *systems.InterpolationSystem }

// draw updates such a system. A server that shares it does so only if the other has not.
func (s *Server) draw() {
	if s.drawsWorld && (!s.sharesDrawing || s.system.RenderTick() != float64(s.now())) {
		s.system.Update(s.world)
	}
}
