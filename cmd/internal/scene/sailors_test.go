package scene

import (
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/internal/loadsim"
)

func TestEachPushCostsOneReplayAndNothingElseDoes(t *testing.T) {
	for _, name := range []string{"clean", "wifi", "mobile", "lossy"} {
		r := virtual(t, func(s *Scene) {
			s.Predict, s.Clients, s.Ships, s.Pushes, s.Link, s.Duration = true, 3, 1, 2, link(t, name), 20*time.Second
		})
		if p := r.Prediction; !r.OK || p.Mispredictions != 6 || p.Unexplained != 0 || p.Commands < 3*20*60 || p.BytesPerCommand.Value >= 12 || r.Crossings < 20 {
			t.Errorf("%s: %+v, with %d crossings. The checks: %+v", name, p, r.Crossings, r.Checks)
		}
	}
}

func TestPredictionIsRefusedWhereItCannotRun(t *testing.T) {
	for want, change := range map[string]func(*Scene){
		"it needs --predict": func(s *Scene) { s.Predict = false },
		"from 0 to 10":       func(s *Scene) { s.Pushes = 11 },
		"go with --url":      func(s *Scene) { s.URL = "ws://127.0.0.1:1/ws" },
		"go with --visible":  func(s *Scene) { s.Visible = 5 },
		"one of --ships":     func(s *Scene) { s.Ships = 0 },
	} {
		s := &Scene{Scenario: &loadsim.Scenario{Clients: 1, Duration: time.Second}, Predict: true, Pushes: 1, Ships: 1}
		change(s)
		if err := s.validatePrediction(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
