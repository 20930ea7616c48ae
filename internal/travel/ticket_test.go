package travel

import (
	"reflect"
	"strings"
	"testing"
)

func TestATicketOpensOnlyWithItsKeyForItsBearer(t *testing.T) {
	key, ann := Key("secret"), Bearer{Session: "\xff", Identity: "ann"}
	ticket := &Ticket{Peer: 1, To: 2, Until: 3, Pawns: []uint64{4}}
	text := key.Seal(ticket, ann)
	if got := key.Open(text, ann); !reflect.DeepEqual(got, ticket) {
		t.Fatalf("it opens as %+v", got)
	}
	_, signature, _ := strings.Cut(text, ".")
	otherBody, _, _ := strings.Cut(key.Seal(&Ticket{Peer: 9}, ann), ".")
	for name, got := range map[string]*Ticket{
		"another key":      Key("other").Open(text, ann),
		"another session":  key.Open(text, Bearer{"\xfe", ann.Identity}),
		"another identity": key.Open(text, Bearer{ann.Session, "bob"}),
		"another body":     key.Open(otherBody+"."+signature, ann),
		"no signature":     key.Open(otherBody, ann),
	} {
		if got != nil {
			t.Errorf("with %s it opens as %+v", name, got)
		}
	}
}

func TestAProofIsForOneTicketAndOneKey(t *testing.T) {
	key := Key("secret")
	if proof := key.Proof("a"); !key.Proves(proof, "a") || key.Proves(proof, "b") || Key("other").Proves(proof, "a") {
		t.Errorf("%s does not prove just its own ticket", proof)
	}
}
