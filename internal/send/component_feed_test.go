package send

import (
	"reflect"
	"strings"
	"testing"

	"github.com/driftless/driftless/internal/schema"
	"github.com/driftless/driftless/internal/timeline"
)

// Each line is a send, and the values of an owner-only component that a client hears in it.
// The commands of a line are an eighth of a tick apart.
func TestAudienceTranscripts(t *testing.T) {
	for name, transcript := range map[string]string{
		"an owner gets every value": `
			own, set 1   | 1
			set 2, set 3 | 2 3`,
		"a new owner gets only the newest, and a former one loses it": `
			set 1             |
			set 2, set 3, own | 3
			set 4, lose       | removed
			set 5             |`,
		"what another owner had between two sends stays secret": `
			own, set 1              | 1
			lose, set 2, own, set 3 | 3`,
		"a component that is added before its owner is named brings no earlier value": `
			wait              |
			set 1, set 2, own | 2`,
		"what another owner had while the client was away stays secret": `
			own, set 1  | 1
			leave       |
			lose, set 2 |
			own, set 3  |
			resume      | 3`,
		"a client that lost the entity while it was away loses the component": `
			own, set 1  | 1
			leave       |
			lose, set 2 |
			resume      | removed`,
		"a sealed client keeps what it has, and hears no more": `
			own, set 1  | 1
			seal, set 2 |
			lose, set 3 |`,
		"a last value does not go with the despawn": `
			own, set 1          | 1
			lose, set 2, remove |`,
	} {
		t.Run(name, func(t *testing.T) {
			p := newPrivateRig(t)
			eachLine(transcript, func(cells []string) {
				p.send(func() { p.run(t, strings.Split(cells[0], ", ")) })
				expect(t, cells[0], strings.Join(p.client.keys, " "), cells[1])
			})
		})
	}
}

// privateRig has one entity, which may have an owner-only component, and a client that sees it.
type privateRig struct {
	*rig
	entity Index
	client *client
	owns   bool
}

func newPrivateRig(t *testing.T) *privateRig {
	binding, err := schema.Bind(reflect.TypeFor[struct{ Coins int }](), "purse")
	if err != nil {
		t.Fatal(err)
	}
	p := &privateRig{rig: newRig()}
	p.config.Components = []*schema.Type{binding.Type}
	p.Components.Declare(binding.Type, Owner)
	p.entity = p.spawn(1)
	p.put(p.entity, 0)
	p.client = p.join(1, p.entity)
	p.client.Allows = func(int, Index) bool { return p.owns }
	p.client.SendComponents(true)
	return p
}

func (p *privateRig) run(t *testing.T, commands []string) {
	c, tick := p.client, p.tick.Plus(-0.5)
	for _, command := range commands {
		tick = tick.Plus(0.125)
		var coins int64
		switch {
		case scans(command, "set %d", &coins):
			p.Components.Offer(0, p.entity, tick, []int64{coins}, false)
		case command == "own" || command == "lose":
			p.owns = command == "own"
			p.Components.Reassign(p.entity)
		case command == "leave":
			c.Suspend()
			c.stalled = true
		case command == "resume" || command == "restart":
			read := c.Sent()
			if command == "restart" {
				read = timeline.NoSnapshot
			}
			c.Resume(read)
			c.SendComponents(true)
			c.stalled, c.decoder = false, p.decoder()
		case command == "bring":
			c.AssumeSecrets(Secrets{"purse": {1}})
		case command == "settle":
			c.EndUnsent()
		case command == "seal":
			c.Sealed = true
		case command == "remove":
			p.remove(p.entity)
		case command != "wait":
			t.Fatalf("%q is no command", command)
		}
	}
}
