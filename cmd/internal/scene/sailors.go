package scene

import (
	"cmp"
	"errors"
	"fmt"
	"sync"

	"github.com/driftless/driftless/cmd/internal/bots"
	"github.com/driftless/driftless/internal/loadsim"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/netsync"
)

// maxPushRate is the most pushes a second. Faster ones could share a replay.
const maxPushRate = 10

func (s *Scene) validatePrediction() error {
	most := int(maxPushRate * s.Duration.Seconds())
	switch {
	case s.Pushes < 0 || s.Pushes > max(most, 0):
		return fmt.Errorf("--pushes is %d: it must be from 0 to %d, which is %d for each second of --duration", s.Pushes, most, maxPushRate)
	case !s.Predict && s.Pushes > 0:
		return errors.New("--pushes shoves predicted players, so it needs --predict")
	case !s.Predict:
	case s.URL != "":
		return errors.New("--predict needs its own game on the server, so it cannot go with --url")
	case s.Visible > 0:
		return errors.New("with --predict the players gather at the ships, so it cannot go with --visible")
	case s.Clients == 0 || s.Ships == 0:
		return errors.New("--predict needs at least one of --clients, and one of --ships")
	}
	return nil
}

// A pusher spreads a run's pushes evenly over the time that counts, on one server.
type pusher struct {
	*play
	marina *bots.Marina
	server *netsync.Server
	pushed int
}

func (p *pusher) push() {
	elapsed, counting := p.run.Elapsed(p.run.Now())
	if !counting || p.pushed == p.Pushes || elapsed.Seconds() < p.Duration.Seconds()*float64(p.pushed+1)/float64(p.Pushes+1) {
		return
	}
	p.pushed++
	for _, peer := range p.server.Peers() {
		p.marina.Shove(peer)
	}
}

// A logbook has what the predicted players add to a result, from any goroutine.
type logbook struct {
	mutex     sync.Mutex
	crossings int
	// oddities counts the replays that a game could explain, but that no push or stall does.
	oddities    uint64
	firstOddity string
}

// sail makes a client a predicted player.
func (p *play) sail(b *loadsim.Bot) (func() error, error) {
	hand, err := bots.NewDeckhand(b.World, b.Client, b.Rand)
	var last netsync.ClientStats
	return func() error {
		err := hand.Steer()
		now := b.Client.Stats()
		if hand.Crossings > 0 || now.Mispredictions > last.Mispredictions {
			p.logbook.add(hand, &last, &now)
		}
		last = now
		return err
	}, err
}

// add takes one frame of one player.
func (l *logbook) add(hand *bots.Deckhand, last, now *netsync.ClientStats) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.crossings += hand.Crossings
	hand.Crossings = 0
	replays, cause := now.Mispredictions-last.Mispredictions, now.LastMisprediction.Cause
	if replays > 0 && now.Unexplained == last.Unexplained && cause != "server" && cause != "stall" {
		l.oddities += replays
		l.firstOddity = cmp.Or(l.firstOddity, now.LastMisprediction.String())
	}
}

func (l *logbook) sumUp(r *measure.Result) {
	r.Crossings = l.crossings
	if r.Prediction != nil && l.oddities > 0 {
		r.Unexplained += l.oddities
		r.Note("The first misprediction that no push or stall explains: %s.", l.firstOddity)
	}
}
