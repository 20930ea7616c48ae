package loadsim

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/loadsim/measure"
	"github.com/driftless/driftless/netsync"
)

var errTooManyRooms = fmt.Errorf("the bots have over %d rooms: that is the most that one process runs", maxRooms)

// rooms are the [Hosts] of a game with a World. Each opens when its first bot comes.
type rooms struct {
	run    *Run
	mutex  sync.Mutex
	byName map[string]*room

	halting chan struct{}
	ticking sync.WaitGroup
}

type room struct {
	site   *Site
	world  *ecs.World
	server *netsync.Server
}

func newRooms(r *Run) *rooms {
	return &rooms{run: r, byName: map[string]*room{}, halting: make(chan struct{})}
}

func (rs *rooms) Site(name string, _ int) (*Site, error) {
	rs.mutex.Lock()
	defer rs.mutex.Unlock()
	if known := rs.byName[name]; known != nil {
		return known.site, nil
	}
	if len(rs.byName) == maxRooms {
		return nil, errTooManyRooms
	}
	opened := &room{world: ecs.NewWorld(rs.run.game.TickRate)}
	var err error
	opened.server, err = netsync.NewServer(opened.world, rs.run.serverConfig())
	if err == nil {
		err = rs.run.game.World(name, opened.world, opened.server)
	}
	if err == nil {
		opened.site, err = rs.run.OpenSite(opened.server)
	}
	if err == nil {
		if err = opened.site.OfferDatagrams(opened.server); err != nil {
			err = errors.Join(err, opened.site.Close())
		}
	}
	if err != nil {
		opened.world.Close()
		return nil, err
	}
	rs.byName[name] = opened
	rs.ticking.Go(func() { opened.keepTicking(rs.run, rs.halting) })
	return opened.site, nil
}

func (m *room) keepTicking(r *Run, halting <-chan struct{}) {
	clock := ecs.TimeOf(m.world.Arche)
	zero := r.Now() - clock.Elapsed
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-halting:
			return
		case <-timer.C:
		}
		due, began := zero+clock.Elapsed, r.Now()
		m.world.Step()
		m.site.Ticked(due, began, r.Now()-began)
		m.site.Schedule(m.server, zero)
		timer.Reset(zero + clock.Elapsed - r.Now())
	}
}

func (rs *rooms) Halt() (tallies []*measure.Tally) {
	close(rs.halting)
	rs.ticking.Wait()
	for _, m := range rs.byName {
		tallies = append(tallies, &m.site.Tally)
	}
	return tallies
}

func (rs *rooms) Close() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	for _, m := range rs.byName {
		err = errors.Join(err, m.server.Shutdown(ctx), m.site.Close())
		m.world.Close()
	}
	return err
}

// elsewhere is the [Hosts] of a URL.
type elsewhere string

func (e elsewhere) Site(room string, _ int) (*Site, error) {
	// This escapes for a path and a query alike.
	escaped := strings.ReplaceAll(url.QueryEscape(room), "+", "%20")
	return &Site{URL: strings.ReplaceAll(string(e), roomMark, escaped)}, nil
}

func (elsewhere) Halt() []*measure.Tally { return nil }
func (elsewhere) Close() error           { return nil }
