package netsync

import (
	"testing"
	"time"

	"github.com/driftless/driftless/internal/wire"
)

func TestAnInboxHasRoomForThePosesThatAreExpected(t *testing.T) {
	for poses, want := range map[int]int{0: leastInbox, 1000: 1000 + leastInbox/4} {
		var inbox serverInbox
		var lines []clientMessage
		inbox.take(&lines, nil, poses)
		for !inbox.full() {
			inbox.add(&wire.Message{Type: wire.TypeWaypoint}, time.Time{})
		}
		inbox.take(&lines, nil, poses)
		if len(lines) != want || inbox.full() {
			t.Errorf("with %d poses expected it has held %d lines, want %d", poses, len(lines), want)
		}
	}
}

func TestAnInboxKeepsNoPartOfALineAndTheNewestPong(t *testing.T) {
	var inbox serverInbox
	line := wire.Message{Type: wire.TypeInput, Data: []byte("a"), Vars: []wire.Var{{Name: "a"}}}
	inbox.add(&line, time.Time{})
	line.Data[0], line.Vars[0].Name = 'b', "b"
	for number := range uint16(3 * maxPongs) {
		inbox.addPong(pong{number: number})
	}
	var lines []clientMessage
	pongs := inbox.take(&lines, nil, 0)
	if kept := lines[0]; string(kept.Data) != "a" || kept.Vars[0].Name != "a" {
		t.Errorf("it has kept %+v", kept)
	}
	if len(pongs) != maxPongs || pongs[maxPongs-1].number != 3*maxPongs-1 {
		t.Errorf("it has kept the pongs %v", pongs)
	}
}
