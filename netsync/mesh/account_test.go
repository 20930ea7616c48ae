package mesh_test

import (
	"strings"
	"testing"

	"github.com/driftless/driftless/ecs"
	"github.com/driftless/driftless/internal/broker"
	"github.com/driftless/driftless/netsync"
	"github.com/driftless/driftless/netsync/mesh"
	"github.com/driftless/driftless/systems"
)

func newAccountRig(t *testing.T, config mesh.Config, account string) *rig {
	r := &rig{TB: t, broker: must(broker.StartWith(account)), config: config, tick: firstTick}
	t.Cleanup(r.broker.Close)
	r.config.URL = r.broker.URL()
	r.operate(1)
	return r
}

// denying takes a subject from the worker's permissions to publish or to subscribe.
func denying(verb, subject string) string {
	before, after, _ := strings.Cut(leastAccount(), verb+": [")
	allowed, rest, _ := strings.Cut(after, "]")
	return before + verb + ": {allow: [" + allowed + `], deny: ["` + subject + `"]}` + rest
}

func TestWhatAnAccountLacksIsAnErrorThatNamesTheRemedy(t *testing.T) {
	for want, account := range map[string]string{
		`Publish to "$KV.driftless.charter": allow that subject`:       denying("publish", "$KV.>"),
		`Publish to "$KV.driftless.region.0": allow that subject`:      denying("publish", "$KV.*.region.*"),
		`Publish to "$JS.API.CONSUMER.CREATE`:                          denying("publish", "$JS.API.CONSUMER.>"),
		`Subscription to "driftless.cell.`:                             denying("subscribe", "driftless.cell.>"),
		`Subscription to "driftless.offer.0": allow that subject`:      denying("subscribe", "driftless.offer.*"),
		`Subscription to "_INBOX.`:                                     denying("subscribe", "_INBOX.>"),
		"raise max_subscriptions":                                      limited(leastAccount(), "max_subscriptions: 12"),
		"max_payload is 900 for this NATS server or account: raise it": limited(leastAccount(), "max_payload: 900"),
	} {
		refused(t, newAccountRig(t, mesh.Config{Grid: pair}, account).config, want)
	}
}

func TestADenialThatComesLaterIsListed(t *testing.T) {
	r := newAccountRig(t, mesh.Config{Grid: pair}, denying("publish", "driftless.cell.>"))
	west := r.join(0)
	west.place(vec{-3, 0, 0})
	r.until("the fault", func() bool { return len(west.listed(systems.Faulted, 0)) > 0 })
	r.run(tickRate)
	if faults := west.listed(systems.Faulted, 0); len(faults) != 1 || !strings.Contains(faults[0].Err.Error(), `"driftless.cell.3.2": allow that subject`) {
		t.Errorf("the game was told %+v", faults)
	}
}

func TestAnAccountsLimitOnPayloadsIsKept(t *testing.T) {
	config := mesh.Config{Grid: pair, Save: func(ecs.Entity) []byte { return make([]byte, 5000) }}
	r := newAccountRig(t, config, limited(leastAccount(), "max_payload: 4096"))
	west, east := r.join(0), r.join(1)
	_, large := west.spawn(orbit{Center: vec{-3, 0, 0}}, ecs.Entity{}, &netsync.Spawn{Data: make([]byte, 20_000)})
	_, heavy := west.place(vec{5, 0, 0})
	r.run(10)
	if faults := west.listed(systems.Faulted, heavy); len(faults) != 1 || !strings.Contains(faults[0].Err.Error(), "account's max_payload") || !west.owns(heavy) {
		t.Errorf("the game was told %+v", faults)
	}
	if !east.sees(large) || west.worker.Stats().Unsent != 0 {
		t.Errorf("a large frame did not come: %+v", west.worker.Stats())
	}
}

func TestTheBucketCanBeInADomain(t *testing.T) {
	r := &rig{TB: t, broker: must(broker.StartWith("jetstream {domain: hub}")), tick: firstTick}
	t.Cleanup(r.broker.Close)
	r.config = mesh.Config{URL: r.broker.URL(), Grid: pair, Domain: "rim"}
	refused(t, r.config, "no JetStream answers in the domain rim")

	r.config.Domain = "hub"
	west, east := r.join(0), r.join(1)
	_, id := west.place(vec{5, 0, 0})
	r.until("the handover", func() bool { return east.owns(id) })
}
