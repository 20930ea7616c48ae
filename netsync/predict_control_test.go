package netsync_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/driftless/driftless/components"
	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/interp"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/systems"
)

// giveHelm has a client steer the ship on the circle that it was sailing.
func (s *sea) giveHelm(h *hand) {
	ecs.Set(s.Arche, s.ship, hull{0.3 * float64(ecs.TimeOf(s.Arche).Tick-1) / 20})
	check(s.Server.SetController(s.ship, s.Server.Controller(s.sailors[s.indexOf(h)])))
	steer := h.before
	h.before = func() {
		if steer != nil {
			steer()
		}
		if len(h.Client.Controlled()) == 2 {
			check(netsync.SetInput(h.Client, h.entity(s.shipID), helm{10, 0.3}))
		}
	}
}

func TestPassengersFollowThePredictedHullOnTheHelmsmansScreen(t *testing.T) {
	skipIfShort(t)
	for _, name := range namedLinks {
		s := newSea(t, netsync.ServerConfig{}, farOut, 10)
		helmsman, passenger := s.join(linkNamed(name), 60, nil).hop(), s.join(linkNamed(name), 60, nil).hop()
		s.run(2 * time.Second)
		s.giveHelm(helmsman.hand)
		s.run(3 * time.Second)
		before, apart, lead := helmsman.told, 0.0, math.Inf(1)
		helmsman.after = func() {
			ship := helmsman.entity(s.shipID)
			lift := helmsman.entity(s.liftID)
			onDeck := ecs.Get[components.Transform](helmsman.Arche, ship).Pose().Place(helmsman.seat(lift).Local).Position
			apart = max(apart, onDeck.Sub(ecs.Get[components.Transform](helmsman.Arche, lift).Position).Len())
			lead = min(lead, helmsman.place(ship).Sub(passenger.place(passenger.entity(s.shipID))).Len())
		}
		s.run(time.Minute)
		t.Logf("%s: %d and %d landings, and the helmsman's ship is at least %.2f ahead", name, helmsman.landings, passenger.landings, lead)
		if apart > 1e-6 || lead < 0.5 || helmsman.landings < 15 || passenger.landings < 15 || helmsman.told > before {
			t.Errorf("the lift is %v off the deck, and the helmsman has mispredicted %v", apart, helmsman.causes)
		}
		passenger.faultless()
	}
}

func TestControlIsGivenAndTakenWithNoJump(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, farOut, 11)
	h, watcher := s.join(linkNamed("wifi"), 60, nil), s.join(linkNamed("clean"), 60, nil)
	s.run(2 * time.Second)
	own, watched := h.roughness(s.shipID), watcher.roughness(s.shipID)
	s.giveHelm(h)
	s.run(3 * time.Second)
	peer := s.Server.Controller(s.ship)
	if len(peer.Controlled()) != 2 || len(h.listed(systems.Granted, "ship")) != 1 || h.me() == h.entity(s.shipID) {
		t.Fatalf("the peer controls %v, and the client %v", peer.Controlled(), h.Client.Controlled())
	}
	// The game sails on from where the helmsman has got to.
	ship := *ecs.Get[components.Transform](s.Arche, s.ship)
	check(s.Server.SetController(s.ship, nil))
	s.game = func() {
		ship.Position = ship.Position.Add(ship.Rotation.Rotate(vec{0.5, 0, 0}))
		ecs.Set(s.Arche, s.ship, ship)
	}
	s.run(3 * time.Second)
	// The ship stands until the helmsman has heard of it, which changes its step by 0.17.
	t.Logf("a frame's step changes by up to %.3f and %.3f", own(), watched())
	if max(own(), watched()) > 0.25 {
		t.Error("that is a jump")
	}
	if e := h.entity(s.shipID); len(h.listed(systems.Revoked, "ship")) != 1 || ecs.Get[components.InterpolationComponent](h.Arche, e).State != interp.Interpolated {
		t.Error("the client does not draw the ship from its waypoints again")
	}
	if s.Has(s.ship, ecs.ComponentID[components.Velocity](s.Arche)) || h.Client.Stats().Unexplained > 0 {
		t.Errorf("the ship has kept a Velocity, or the client has mispredicted %v", h.causes)
	}
}

func TestOwnershipAndControlReplaceEachOther(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, vec{}, 12)
	s.ashore = true
	h := s.join(linkNamed("wifi"), 60, nil)
	s.run(time.Second)
	e, peer := s.sailors[0], s.Server.Peers()[0]
	check(s.Server.SetOwner(e, peer))
	s.run(time.Second)
	if s.Server.Controller(e) != nil || len(h.Client.Owned()) != 1 || len(h.Client.Controlled()) != 0 {
		t.Fatalf("it owns %v and controls %v", h.Client.Owned(), h.Client.Controlled())
	}
	ecs.Get[components.Transform](h.Arche, h.me()).Position[0] = 3
	s.run(time.Second)
	check(s.Server.SetController(e, peer))
	h.orders.Move[1] = 1
	s.run(2 * time.Second)
	if at := h.place(h.me()); s.Server.Owner(e) != nil || len(h.Client.Owned()) != 0 || at[0] != 3 || at[1] < 8 {
		t.Errorf("it owns %v, and is at %v", h.Client.Owned(), at)
	}
	h.faultless()
}

func TestTheServersTeleportIsAJumpForEverybody(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, vec{}, 13)
	s.ashore = true
	h, watcher := s.join(linkNamed("wifi"), 60, nil), s.join(linkNamed("clean"), 60, nil)
	h.orders.Move[1] = 1
	s.run(2 * time.Second)
	e := s.sailors[s.indexOf(h)]
	ecs.Get[components.Transform](s.Arche, e).Position[0] = 500
	check(s.Server.Teleport(e))
	for _, c := range []*hand{h, watcher} {
		c.after = func() {
			if x := c.place(c.entity(first(s.Server.ID(e))))[0]; x != 0 && x != 500 {
				t.Fatalf("it is drawn on its way, at %v", x)
			}
		}
	}
	s.run(time.Second)
	if h.place(h.me())[0] != 500 || fmt.Sprint(h.causes) != "map[server:1]" {
		t.Errorf("it is at %v, after %v", h.place(h.me()), h.causes)
	}
}

func TestAPassengerOutlivesItsShip(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, farOut, 14)
	var hoppers []*hopper
	for range 6 {
		hoppers = append(hoppers, s.join(linkNamed("mobile"), 60, nil).hop())
		s.run(400 * ms)
	}
	s.run(5 * time.Second)
	s.RemoveEntity(s.lift)
	s.RemoveEntity(s.ship)
	s.run(3 * time.Second)
	for _, p := range hoppers {
		p.before, p.orders = nil, orders{}
	}
	s.run(2 * time.Second)
	for _, p := range hoppers {
		truth := ecs.Get[components.Transform](s.Arche, s.sailors[s.indexOf(p.hand)]).Position
		near(t, "a sailor", p.place(p.me()), truth, 1e-6)
		if p.Client.Stats().Unexplained > 0 || s.log.Len() > 0 {
			t.Errorf("it has mispredicted %v, and the log has %s", p.causes, &s.log)
		}
	}
}

func TestAControllerGetsPrivateComponentsVariablesAndItsSurroundings(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{Radius: 20, History: interp.Off}, vec{}, 15)
	s.ashore = true
	check(netsync.SendComponent[ammo](s.Server, &netsync.ComponentConfig{OwnerOnly: true}))
	level := must(systems.NewVar[int](s.Server.Interpolation(), "level", interp.Step, interp.Simulation))
	h, other := s.join(linkNamed("clean"), 60, nil), s.join(linkNamed("clean"), 60, nil)
	check(netsync.ReceiveComponent[ammo](h.Client, nil))
	check(netsync.ReceiveComponent[ammo](other.Client, nil))
	s.run(time.Second)
	e, id := s.sailors[s.indexOf(h)], s.idOf(s.indexOf(h))
	ecs.Set(s.Arche, e, ammo{9})
	check(level.Set(e, 4))
	s.run(time.Second)
	got := first(must(systems.FindVar[int](h.Client.Interpolation(), "level")).Get(h.me()))
	if *ecs.Get[ammo](h.Arche, h.me()) != (ammo{9}) || ecs.Get[ammo](other.Arche, other.entity(id)) != nil || got != 4 {
		t.Errorf("its level is %d, or the wrong client has its ammunition", got)
	}
	h.orders.Move[0] = 1
	s.run(6 * time.Second)
	if !h.entity(s.idOf(s.indexOf(other))).IsZero() || !h.playing() {
		t.Error("its sight has not followed it")
	}
	peer := s.Server.Controller(e)
	check(h.Leave())
	s.run(time.Second)
	if left := s.polled(netsync.Left); len(left) != 1 || left[0].Entity != e || peer.Controlled()[0] != e || s.Server.Controller(e) != nil {
		t.Errorf("it has left as %+v", left)
	}
	h.faultless()
}

func TestPredictionOutlastsAResetAtEitherEnd(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, vec{}, 16)
	p := s.join(linkNamed("wifi"), 60, nil).hop()
	s.run(3 * time.Second)
	p.orders.Fire, p.before = true, nil
	s.run(20 * ms)
	p.Reset()
	p.before = p.steer
	landings := p.landings
	s.run(10 * time.Second)
	if p.landings < landings+3 || len(p.listed(systems.Granted, "sailor")) != 2 {
		t.Errorf("after the client's reset it has landed %d times", p.landings-landings)
	}
	s.Reset()
	s.ashore, s.shells, s.sailors, p.before, p.orders = true, nil, nil, nil, orders{Move: [2]float64{1, 0}}
	s.ship, s.lift = s.NewEntity(), s.NewEntity()
	s.enlist(s.Server.Peers()[0])
	s.run(2 * time.Second)
	if p.me() != p.entity(s.idOf(0)) || p.place(p.me())[0] < 8 {
		t.Errorf("after the server's reset it is at %v", p.place(p.me()))
	}
	p.faultless()
}

func TestMistakesInPredictingAreErrors(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{Limits: netsync.Limits{Owned: 1}}, vec{}, 17)
	h := s.join(linkNamed("clean"), 60, nil)
	s.run(time.Second)
	type aimed struct{ At ecs.Entity }
	type tagged struct {
		Hard int `net:"press"`
	}
	peer := s.Server.Peers()[0]
	ecs.Set(s.Arche, s.ship, hull{})
	full := s.Server.SetController(s.ship, peer)
	nan := netsync.SetInput(h.Client, h.me(), orders{Aim: math.NaN()})
	wrong := netsync.SetInput(h.Client, h.me(), helm{})
	check(s.Server.SetController(s.sailors[0], nil))
	ecs.Set(s.Arche, s.ship, sailor{})
	_, rate := netsync.NewServer(ecs.NewWorld(20), &netsync.ServerConfig{StepRate: 1000})
	for want, err := range map[string]error{
		"raise Limits.Owned":            full,
		"input.Aim is NaN":              nan,
		"is a netsync_test.orders":      wrong,
		"step rate is 1000":             rate,
		"not one that the client":       netsync.SetInput(h.Client, h.entity(s.shipID), helm{}),
		"before it connects":            netsync.Predict(h.Client, stepSniper),
		"registered already":            netsync.Simulate(s.Server, stepSailor),
		"is nil":                        netsync.Simulate[sniper, orders](s.Server, nil),
		"aimed.At is an ecs.Entity":     netsync.Simulate(s.Server, func(*netsync.Step, *aimed, orders) {}),
		"which is for booleans":         netsync.Simulate(s.Server, func(*netsync.Step, *sniper, tagged) {}),
		"call Simulate":                 s.Server.SetController(s.lift, peer),
		"the states of two step functi": s.Server.SetController(s.ship, peer),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error for %q is %v", want, err)
		}
	}
}

func TestAClientWithAnotherStepIsToldSo(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, vec{}, 18)
	lacking, differing, old := s.joinBare(linkNamed("clean"), 60, nil), s.joinBare(linkNamed("clean"), 60, nil), s.joinBare(linkNamed("clean"), 60, nil)
	check(netsync.Predict(lacking.Client, stepHull))
	check(netsync.Predict(differing.Client, func(*netsync.Step, *sailor, helm) {}))
	s.run(3 * time.Second)
	if a, b := fmt.Sprint(lacking.Client.Err()), fmt.Sprint(differing.Client.Err()); !strings.Contains(a, "give that to Predict") || !strings.Contains(b, "the same step function") {
		t.Errorf("the errors are %q and %q", a, b)
	}
	if lines := strings.TrimSpace(s.log.String()); strings.Contains(lines, "\n") || !strings.Contains(lines, "does not predict") {
		t.Errorf("the server logs %q", lines)
	}
	s.log.Reset()
	old.faultless()
	if old.entity(s.shipID).IsZero() || s.Server.Stats().IdleSteps == 0 {
		t.Error("a client that predicts nothing does not watch, with its sailor idle")
	}
}

func TestControlThatIsTakenAndGivenInOneTickIsListed(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, vec{}, 38)
	h := s.join(linkNamed("wifi"), 60, nil)
	s.run(time.Second)
	h.after = func() {
		if !h.playing() {
			t.Fatal("a frame has no player")
		}
	}
	check(s.Server.SetController(s.sailors[0], nil))
	check(s.Server.SetController(s.sailors[0], s.Server.Peers()[0]))
	s.run(time.Second)
	// The input starts from zero again, and only these events tell a game to set it.
	if granted, revoked := len(h.listed(systems.Granted, "sailor")), len(h.listed(systems.Revoked, "sailor")); granted != 2 || revoked != 1 {
		t.Errorf("it has been granted %d times, and revoked %d", granted, revoked)
	}
}

func TestAPlayerThatRespawnsUnderItsIDLeavesTheOldBodyBehind(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, vec{}, 39)
	s.ashore = true
	h := s.join(linkNamed("mobile"), 60, nil)
	s.run(2 * time.Second)
	old, id, e := h.me(), s.idOf(0), s.NewEntity()
	check(s.Server.Despawn(s.sailors[0]))
	ecs.Set(s.Arche, e, components.At(vec{100, 0, -2}))
	ecs.Set(s.Arche, e, sailor{Grounded: true})
	must(s.Server.Replicate(e, &netsync.Spawn{Kind: "sailor", ID: id}))
	check(s.Server.SetController(e, s.Server.Peers()[0]))
	h.after = func() {
		if h.Alive(old) && ecs.Get[components.Transform](h.Arche, old) != nil && h.place(old)[0] != 0 {
			t.Fatalf("the old body is drawn at %v", h.place(old))
		}
	}
	s.run(2 * time.Second)
	if granted, revoked := len(h.listed(systems.Granted, "sailor")), len(h.listed(systems.Revoked, "sailor")); granted != 2 || revoked != 1 || h.place(h.me())[0] != 100 {
		t.Errorf("it has been granted %d times and revoked %d, and is at %v", granted, revoked, h.place(h.me()))
	}
}

// teleportsAndHandovers are the orders in which a game may teleport a player, and take or give its control.
var teleportsAndHandovers = []string{
	"take wait teleport give", "take wait give teleport", "take wait teleport tick give", "take teleport give", "take give teleport",
	"teleport take", "take teleport", "teleport tick take", "teleport tick take tick give", "teleport take give",
}

// enact does one of those to the first sailor, whose teleport is to x = 500.
func (s *sea) enact(script string) {
	for word := range strings.FieldsSeq(script) {
		switch e := s.sailors[0]; word {
		case "take":
			check(s.Server.SetController(e, nil))
		case "give":
			check(s.Server.SetController(e, s.Server.Peers()[0]))
		case "teleport":
			ecs.Get[components.Transform](s.Arche, e).Position[0] = 500
			check(s.Server.Teleport(e))
		case "tick":
			s.run(50 * ms)
		case "wait":
			s.run(2 * time.Second)
		}
	}
	s.run(2 * time.Second)
}

func TestATeleportIsOneJumpThoughControlChangesWithIt(t *testing.T) {
	for n := range len(teleportsAndHandovers) * 2 {
		script, delay := teleportsAndHandovers[n/2], []time.Duration{100 * ms, 300 * ms}[n%2]
		s := newSea(t, netsync.ServerConfig{}, vec{}, 40)
		s.ashore = true
		h := s.join(linkNamed("wifi"), 60, &netsync.ClientConfig{Playback: netsync.Playback{Clock: interp.ClockConfig{Delay: interp.Fixed, Interp: delay}}})
		s.run(time.Second)
		watcher := s.join(linkNamed("clean"), 60, nil)
		s.run(time.Second)
		var paths [2][]float64
		for n, c := range []*hand{h, watcher} {
			c.after = func() { paths[n] = append(paths[n], math.Round(c.place(c.entity(s.idOf(0)))[0])) }
		}
		s.enact(script)
		for n, path := range paths {
			path = slices.Compact(path)
			if !slices.Equal(path, []float64{0, 500}) {
				t.Errorf("after %q with a delay of %v, client %d draws it at %v", script, delay, n, path)
			}
		}
	}
}

func TestAControllerThatDoesNotPredictIsReportedOnce(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{}, vec{}, 1)
	s.join(linkNamed("wifi"), 60, nil)
	s.run(time.Second)
	if s.log.Len() != 0 {
		t.Fatalf("for a client that predicts, it logs %s", s.log.String())
	}
	s.joinBare(linkNamed("wifi"), 60, nil)
	s.run(time.Second)
	if strings.Count(s.log.String(), "call Predict before Dial") != 1 {
		t.Errorf("it logs %q", s.log.String())
	}
}

func TestAClientAtItsLimitMayOwnWhatItControlsAndTheOtherWayRound(t *testing.T) {
	s := newSea(t, netsync.ServerConfig{Limits: netsync.Limits{Owned: 1}}, vec{}, 1)
	s.join(linkNamed("clean"), 60, nil)
	s.run(time.Second)
	peer, e := s.Server.Peers()[0], s.sailors[0]
	if err := errors.Join(s.Server.SetOwner(e, peer), s.Server.SetController(e, peer)); err != nil {
		t.Error(err)
	}
	if s.Server.SetOwner(s.lift, peer) == nil {
		t.Error("it has a second entity")
	}
}
