package netsync_test

import (
	"fmt"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/driftless/driftless/netsync"
)

// scriptedServer is a client of a server that the test speaks for.
type scriptedServer struct {
	*guest
	line *netsync.Line
	now  time.Time
}

func newScriptedServer(protocol netsync.Protocol, features string) *scriptedServer {
	s := &scriptedServer{now: time.Unix(1e9, 0)}
	s.guest = newGuest(netsync.ClientConfig{Protocol: protocol, Now: func() time.Time { return s.now }})
	s.line, _ = s.client.Connect()
	s.say(`{"type":"config","tick_rate":10}` + "\n" + `{"type":"welcome","id":1,"precision":0.001,"rotation_bits":12,"features":[` + features + `]}`)
	return s
}

func (s *scriptedServer) say(lines string) {
	s.line.Put(netsync.Packet{Type: netsync.TextPacket, Data: []byte(lines)}, s.now)
}

// heard returns the first group of a pattern, for each message of the client's that matches.
func (s *scriptedServer) heard(pattern string) (found []string) {
	for p, ok := s.line.Take(); ok; p, ok = s.line.Take() {
		if match := regexp.MustCompile(pattern).FindSubmatch(p.Data); match != nil {
			found = append(found, string(match[1]))
		}
	}
	return found
}

func TestAClientAcknowledgesTwiceASecondIfTheServerAsks(t *testing.T) {
	for features, want := range map[string][]string{`"acks"`: {"1", "6", "11"}, `"parts"`: nil} {
		s := newScriptedServer(netsync.JSON, features)
		for tick := 1; tick <= 30; tick++ {
			if tick <= 12 {
				s.say(fmt.Sprintf(`{"type":"tick","tick":%d,"at":0}`, tick))
			}
			s.Step()
			s.now = s.now.Add(100 * ms)
		}
		if got := s.heard(`{"type":"ack","tick":(\d+)}`); !slices.Equal(got, want) {
			t.Errorf("a server with %s got acks for %v, want %v", features, got, want)
		}
	}
}

func TestAJSONClientNamesAcksInEveryPlayback(t *testing.T) {
	s := newScriptedServer(netsync.JSON, "")
	s.Step()
	check(s.client.SetPlayback(netsync.Playback{SendRate: 5}))
	s.Step()
	if got := s.heard(`"playback".*"features":(.*)}`); !slices.Equal(got, []string{`["acks","drops","components"]`, `["acks","drops","components"]`}) {
		t.Errorf("it named %v", got)
	}
}
