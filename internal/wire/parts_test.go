package wire

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

func TestFeaturesOfALaterBuildAreIgnored(t *testing.T) {
	var lines LineDecoder
	var m Message
	if err := lines.Decode([]byte(`{"type":"playback","features":["teleportation","parts"]}`), &m); err != nil || m.Playback.Features != Parts {
		t.Fatalf("got %+v and %v", m.Playback, err)
	}
	m.Playback.Features = AllFeatures
	if got := string(AppendLine(nil, &m)); got != `{"type":"playback","features":["acks","parts","drops","components","prediction","moves"]}`+"\n" {
		t.Errorf("it is written as %s", got)
	}
}

func TestAPayloadInPartsGoesToTheRecordThatUsesThem(t *testing.T) {
	event := func(name, data string) *Message { return &Message{Type: TypeEvent, Name: name, Data: []byte(data)} }
	for want, messages := range map[string][]func(*Frame){
		"small=x large=abcdef after=y": {
			func(f *Frame) { f.Part(0, []byte("abc")); f.Message(event("small", "x")) },
			func(f *Frame) { f.Part(3, []byte("def")) },
			func(f *Frame) { f.UseParts(6); f.Message(event("large", "")); f.Message(event("after", "y")) },
		},
		"ship=new": {func(f *Frame) {
			f.Part(0, []byte("given up"))
			f.Part(0, []byte("new"))
			f.UseParts(3)
			f.Keyframe(0, 1, "ship", nil, []Item{{HasPose: true}})
		}},
		"a part starts at byte 4 of its payload, of which 3 have come": {func(f *Frame) { f.Part(0, []byte("abc")); f.UseParts(4) }},
		"a payload's parts have more than 65536 bytes": {
			func(f *Frame) { f.Part(0, bytes.Repeat([]byte("a"), MaxData)); f.Part(MaxData, []byte("a")) },
		},
	} {
		var frame Frame
		var got []string
		decoder := Decoder{precision: Precision{step: 1}}
		for _, write := range messages {
			frame.Begin(nil, 0, 0)
			write(&frame)
			if err := decoder.Binary(frame.End(), func(m *Message) error {
				if m.Type != TypeTick {
					got = append(got, fmt.Sprintf("%s=%s", m.Name, m.Data))
				}
				return nil
			}); err != nil {
				got = append(got, err.Error())
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
