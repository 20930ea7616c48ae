package load

import (
	"strings"
	"testing"
	"time"
)

func TestEachPushCostsOneReplayAndNothingElseDoes(t *testing.T) {
	for _, name := range []string{"clean", "wifi", "mobile", "lossy"} {
		r := virtual(t, func(s *Scenario) {
			s.Predict, s.Clients, s.Ships, s.Pushes, s.Link, s.Duration = true, 3, 1, 2, link(t, name), 20*time.Second
		})
		if p := r.PredictionResult; !r.OK || p.Mispredictions != 6 || p.Unexplained != 0 || p.Commands < 3*20*60 || p.BytesPerCommand >= 12 || r.Crossings < 20 {
			t.Errorf("%s: %+v, with %d crossings. The checks: %+v", name, p, r.Crossings, r.Checks)
		}
	}
}

func TestPredictionIsRefusedWhereItCannotRun(t *testing.T) {
	for want, change := range map[string]func(*Scenario){
		"it needs --predict": func(s *Scenario) { s.Predict = false },
		"from 0 to 10":       func(s *Scenario) { s.Pushes = 11 },
		"go with --url":      func(s *Scenario) { s.URL = "ws://127.0.0.1:1/ws" },
		"go with --visible":  func(s *Scenario) { s.Visible = 5 },
		"one of --ships":     func(s *Scenario) { s.Ships = 0 },
	} {
		s := &Scenario{Predict: true, Pushes: 1, Clients: 1, Ships: 1, Duration: time.Second}
		change(s)
		if err := s.validatePrediction(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
