package session_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/driftless/driftless/internal/session"
)

const secret = "0123456789abcdef"

type conn struct{ session *session.Session }

type admission struct{ *session.Admission[*conn] }

func newAdmission(sessions, perAddress int) admission {
	return admission{session.NewAdmission[*conn](session.Limits{Sessions: sessions, SessionsPerAddress: perAddress})}
}

// expect makes a request that must get an HTTP status, or with 0 be admitted.
func (a admission) expect(t *testing.T, status int, r session.Request) *conn {
	t.Helper()
	c, refusal := a.Admit(r, func(s *session.Session) *conn { return &conn{s} })
	if refusal == nil && status != 0 || refusal != nil && refusal.Status != status {
		t.Fatalf("%+v got %+v, want status %d", r, refusal, status)
	}
	return c
}

func TestASecretResumesItsSessionForItsIdentityAlone(t *testing.T) {
	a := newAdmission(1, 1)
	first := a.expect(t, 0, session.Request{Secret: secret, Identity: "ann"})
	a.expect(t, 403, session.Request{Secret: secret, Identity: "bob"})
	second := a.expect(t, 0, session.Request{Secret: secret, Identity: "ann"})
	if s := second.session; s != first.session || s.Identity() != "ann" || !s.Resumable() {
		t.Errorf("the sessions are %+v and %+v", first.session, s)
	}
	if !slices.Equal(a.Collect(), []*conn{first, second}) || len(a.Collect()) != 0 {
		t.Error("the connections were not collected once, in order")
	}
}

func TestTheLengthOfASecret(t *testing.T) {
	for size, status := range map[int]int{0: 0, 15: 400, 16: 0, 128: 0, 129: 400} {
		c := newAdmission(1, 1).expect(t, status, session.Request{Secret: strings.Repeat("s", size)})
		if c != nil && c.session.Resumable() != (size > 0) {
			t.Errorf("with %d bytes, resumable is %v", size, c.session.Resumable())
		}
	}
}

func TestASessionHoldsItsPlaceUntilNobodyNeedsIt(t *testing.T) {
	a := newAdmission(1, 1)
	first := a.expect(t, 0, session.Request{Secret: secret})
	a.Attach(first)
	a.Detach(first)
	a.expect(t, 503, session.Request{}) // its player is away

	second := a.expect(t, 0, session.Request{Secret: secret})
	a.Leave(first.session)
	a.expect(t, 503, session.Request{}) // a connection waits

	a.Discard(second)
	if a.expect(t, 0, session.Request{Secret: secret}).session == first.session {
		t.Error("a session that had ended was resumed")
	}
}

func TestOnlyAFewConnectionsWaitForOneSession(t *testing.T) {
	a, r := newAdmission(1, 1), session.Request{Secret: secret}
	for range 4 {
		a.expect(t, 0, r)
	}
	a.expect(t, 429, r)
	a.Attach(a.Collect()[0])
	a.expect(t, 0, r)
}

func TestWhichAddressesShareABound(t *testing.T) {
	for _, c := range []struct {
		first, second string
		status        int
	}{
		{"203.0.113.1", "203.0.113.1", 429},
		{"203.0.113.1", "::ffff:203.0.113.1", 429},
		{"203.0.113.1", "203.0.113.2", 0},
		{"2001:db8::1", "2001:db8::2", 429},
		{"2001:db8::1", "2001:db8:0:1::1", 0},
		{"127.0.0.1", "127.0.0.1", 0},
		{"10.0.0.1", "10.0.0.1", 0},
		{"", "", 0},
	} {
		a := newAdmission(10, 1)
		first := a.expect(t, 0, session.Request{Address: c.first})
		a.expect(t, c.status, session.Request{Address: c.second})
		a.Discard(first)
		a.expect(t, 0, session.Request{Address: c.first})
	}
}

func TestCloseReturnsTheOpenConnectionsAndWaitsForSockets(t *testing.T) {
	a := newAdmission(10, 10)
	a.Discard(a.expect(t, 0, session.Request{}))
	c := a.expect(t, 0, session.Request{HasSocket: true})
	open, quiet := a.Close()
	if !slices.Equal(open, []*conn{c}) {
		t.Errorf("the open connections are %v", open)
	}
	a.expect(t, 503, session.Request{})
	select {
	case <-quiet:
		t.Error("it is quiet while a socket runs")
	default:
	}
	a.SocketGone()
	<-quiet
	_, quiet = a.Close()
	<-quiet
}
