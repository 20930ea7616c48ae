package session_test

import (
	"testing"

	"github.com/driftless/driftless/internal/session"
)

func TestEachWayToWriteAnAddress(t *testing.T) {
	for want, texts := range map[string][]string{
		"203.0.113.1": {
			"203.0.113.1", "203.0.113.1:80", " 203.0.113.1 ", "203.0.113.1:", "[203.0.113.1]:80", "::ffff:203.0.113.1",
			"[::ffff:203.0.113.1]:80", "::ffff:203.0.113.1:80", "::ffff:cb00:7101%eth0", "[64:ff9b::203.0.113.1]:80",
		},
		"2001:db8::1": {"2001:db8::1", "[2001:DB8::1]", "[2001:db8::1]:80", "2001:db8::1%eth0", "[2001:db8::1%eth0]:80", "2001:db8:0:0:0:0:0:1:80"},
		"invalid IP":  {"", ":80", "[]", "[", "unknown", "game.example:80", "203.0.113.1, 10.0.0.1", "203.0.113.1:80, 10.0.0.1", "203.0.113"},
	} {
		for _, text := range texts {
			if got := session.ParseAddress(text).String(); got != want {
				t.Errorf("%q is %s, want %s", text, got, want)
			}
		}
	}
}

func TestTheSharedAddressSpaceHasNoBound(t *testing.T) {
	for address, status := range map[string]int{
		"100.63.255.255": 429, "100.64.0.0": 0, "[::ffff:100.100.0.1]:80": 0, "100.127.255.255": 0, "100.128.0.0": 429,
	} {
		a := newAdmission(10, 1)
		a.expect(t, 0, session.Request{Address: address})
		a.expect(t, status, session.Request{Address: address})
	}
}
