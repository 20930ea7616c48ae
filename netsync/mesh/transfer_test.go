package mesh

import (
	"math/rand/v2"
	"testing"
)

func TestARecordThatWasWipedIsWrittenAgain(t *testing.T) {
	m := model{dice: rand.New(rand.NewPCG(1, 2)), records: map[string]answer{}, revision: 10}
	d := &departure{id: 1, hold: []byte("mine"), offer: []byte("yours"), revision: 7, holding: true, confirmed: true}
	for done := false; !done; {
		done = d.handle(m.do(d.next(), func() error { return nil }))
	}
	if got := string(m.records[entityKey(1)].value); got != "yours" {
		t.Fatalf("the record is %q", got)
	}
}

func TestABrokenOfferIsNotClaimed(t *testing.T) {
	for _, value := range []string{
		`not JSON`, `{"epoch":1}`, `{"epoch":1,"members":[{"id":0}]}`, `{"epoch":1,"members":[{"id":1},{"id":1}]}`,
		`{"epoch":1,"members":[{"id":1,"transform":{"Position":[1e300,0,0]}}]}`,
	} {
		a := &claim{id: 1, epoch: 1, by: sender{0, 1}}
		if done := a.handle(answer{revision: 1, value: []byte(value)}); !done || a.offer != nil || a.err == nil {
			t.Errorf("%s: %+v", value, a)
		}
	}
}
