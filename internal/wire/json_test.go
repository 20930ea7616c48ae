package wire_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/interp"
)

// canonicalLines are written back just as they are read.
var canonicalLines = []string{
	`{"type":"waypoint","id":9007199254740992,"tick":-0.5,"pos":[1e-07,2,3]}`,
	`{"type":"waypoint","id":1,"tick":3,"pos":[1,2,3],"rot":[0,0,2,0],"scale":[0,0,0],"world_vel":[0,0,0],"ang_vel":[0,0,1],"container":4,"teleport":true,"rest":true,"vars":{"a":1,"b":[1,2,3],"c":"é\"","d":false,"e":null},"kind":"crate","data":{"hp": [1,"}"]}}`,
	`{"type":"waypoint","id":1,"tick":3,"vars":{},"data_base64":"AP8="}`,
	`{"type":"despawn","id":7,"tick":12.25}`,
	`{"type":"event","id":7,"tick":1,"name":"hit","data":0}`,
	`{"type":"event","world":true,"tick":1,"name":"dawn"}`,
	`{"type":"tick","tick":5,"at":86400.000000001}`,
	`{"type":"shift","delta":[-1000,0,0.1]}`,
	`{"type":"frame","at":-0.25}`,
	`{"type":"frame","render_tick":0}`,
	`{"type":"rewind","render_tick":4.5}`,
	`{"type":"config","version":1,"tick_rate":60,"send_rate":30,"up":"y","curve":"smooth","extrapolate":"off","max_extrapolation":0,"correction":0.05,"snap_distance":9,"delay":"fixed","interp":0,"interp_ratio":0,"min_ratio":1,"max_ratio":4,"history":2,"vars":{"z":"loop","a":"step"},"animation_vars":["z"]}`,
	`{"type":"reset","up":"z","curve":"linear","extrapolate":"reported","delay":"adaptive"}`,
}

func decodeLine(t *testing.T, d *wire.LineDecoder, line string) *wire.Message {
	t.Helper()
	var m wire.Message
	if err := d.Decode([]byte(line), &m); err != nil {
		t.Fatalf("%s: %v", line, err)
	}
	return &m
}

// connectionLines has each key of the lines that only a connection carries.
var connectionLines = []string{
	`{"type":"move","step":"arrived","seq":3,"tick":4,"url":"ws://next/ws","ticket":"t","proof":"p","ids":[1,2]}`,
	`{"type":"control","control":3,"id":7,"kind":"hero","name":"Runner","step_rate":60,"state":{"Fuel":"float 0.5"},"input":{"Jump":"bool"},"presses":[0]}`,
	`{"type":"command","command":1,"render_tick":2,"horizon":3,"holds":[[7,1]],"inputs":[[3,0,1]]}`,
	`{"type":"state","command":1,"behind":2,"causes":["stall"],"controls":[3],"words":[[3,0,1]]}`,
	`{"type":"effect","command":1,"id":7,"name":"shot","data":"x","spawned":8}`,
	`{"type":"welcome","id":1,"precision":0.001,"rotation_bits":11,"resumed":true,"seq":1,"server_vars":["hp"],"features":["acks"]}`,
}

func TestAValueOfAnyKindUnderAnyKeyIsReadOrRefused(t *testing.T) {
	values := []string{`100`, `-1.5e10`, `true`, `null`, `"text"`, `"[\""`, `[]`, `[100]`, `[[100]]`, `["text"]`, `{}`, `{"key":100}`, `{"key":[100]}`}
	refused := 0
	for _, line := range slices.Concat(canonicalLines, connectionLines) {
		decodeLine(t, &wire.LineDecoder{}, line)
		var members map[string]json.RawMessage
		if err := json.Unmarshal([]byte(line), &members); err != nil {
			t.Fatal(err)
		}
		for key := range members {
			for _, value := range values {
				changed := maps.Clone(members)
				changed[key] = json.RawMessage(value)
				text, _ := json.Marshal(changed)
				if err := new(wire.LineDecoder).Decode(text, &wire.Message{}); err != nil {
					refused++
				} else if key == "ids" && value[0] != '[' {
					t.Errorf("%s is accepted", text)
				}
			}
		}
	}
	if refused < 1000 {
		t.Errorf("only %d lines are refused", refused)
	}
}

func TestLinesAreWrittenAsTheyAreRead(t *testing.T) {
	for _, line := range canonicalLines {
		if got := wire.AppendLine(nil, decodeLine(t, &wire.LineDecoder{}, line)); string(got) != line+"\n" {
			t.Errorf("read  %s\nwrote %s", line, got)
		}
	}
}

func TestLineGivesAWaypointItsMeaning(t *testing.T) {
	got := decodeLine(t, &wire.LineDecoder{Up: interp.YUp},
		` { "pos" : [ 1, 2, 3 ], "y\u0061w": 3.141592653589793, "vel":[0,0,0], "id": 7.0, "container": null, "tick": 1e1, "type": "waypoint" } `)
	turn := got.Pose.Rotation
	if got.ID != 7 || got.Tick != 10 || !got.HasPose || got.Container != 0 || got.Pose.Position != (mgl64.Vec3{1, 2, 3}) ||
		got.Pose.Marks != interp.HasVelocity || turn.V != (mgl64.Vec3{0, 1, 0}) || math.Abs(turn.W) > 1e-15 {
		t.Errorf("got %+v", got)
	}
}

func TestLineTellsAZeroSettingFromAMissingOne(t *testing.T) {
	got := decodeLine(t, &wire.LineDecoder{}, `{"type":"config","correction":0,"interp":0.08}`).Config
	want := &wire.Config{Interp: interp.Config{Correction: interp.Off}, Clock: interp.ClockConfig{Interp: 80 * time.Millisecond}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestBadLinesNameTheirCause(t *testing.T) {
	const waypoint = `{"type":"waypoint","id":1,"tick":1,`
	for line, want := range map[string]string{
		`pos,x,y`:                     "not JSON at byte 1",
		`{"type":"frame","at":1} {}`:  "not JSON",
		`{"type":"frame","at":1,}`:    "not JSON",
		`{"type":"frame","at":NaN}`:   "not JSON",
		`{"type":"frame","at":1`:      "ends too soon",
		`[1]`:                         "not an object",
		`{}`:                          "type is missing",
		`{"type":"Frame"}`:            `type is "Frame"`,
		`{"type":3}`:                  "type is 3",
		"{\"type\":\"\xff\"}":         "not UTF-8",
		`{"type":"frame"}`:            "needs render_tick",
		`{"type":"frame","at":"1"}`:   `at is "1"`,
		`{"type":"frame","at":1e10}`:  "in seconds",
		`{"type":"rewind","at":1}`:    "render_tick is missing",
		`{"type":"tick","tick":1}`:    "at is missing",
		`{"type":"shift","delta":[]}`: "delta is []",

		`{"type":"frame","at":1,"at":2}`:                     "comes twice",
		`{"type":"frame","at":1,"render_tick":2}`:            "both given",
		`{"type":"despawn","id":0,"tick":1}`:                 "id is 0",
		`{"type":"despawn","id":-1,"tick":1}`:                "id is -1",
		`{"type":"despawn","id":1.5,"tick":1}`:               "id is 1.5",
		`{"type":"despawn","id":9007199254740993,"tick":1}`:  "id is 9007199254740993",
		`{"type":"despawn","id":1,"tick":null}`:              "tick is null",
		`{"type":"event","tick":1,"name":"x"}`:               "id is missing",
		`{"type":"event","id":1,"tick":1,"name":5}`:          "name is 5",
		waypoint + `"pos":[1e999,0,0]}`:                      "pos is [1e999,0,0]",
		waypoint + `"pos":[1e19,0,0]}`:                       "pos is",
		waypoint + `"pos":[0,null,0]}`:                       "pos is",
		waypoint + `"pos":[0,0]}`:                            "pos is",
		waypoint + `"pos":[0,0,0],"rot":[0,0,0,0]}`:          "zero length",
		waypoint + `"pos":[0,0,0],"rot":[0,0,0,1],"yaw":0}`:  "rot and yaw",
		waypoint + `"pos":[0,0,0],"rest":1}`:                 "true or false",
		waypoint + `"rest":true}`:                            "pos is missing",
		waypoint + `"vars":{"a":1},"yaw":1}`:                 "yaw means nothing",
		waypoint + `"vars":{"a":{}}}`:                        `variable "a"`,
		waypoint + `"vars":{"a":1,"a":2}}`:                   "twice",
		waypoint + `"vars":{},"data_base64":"*"}`:            "base64",
		`{"type":"config","tick_rate":0}`:                    "tick_rate is 0",
		`{"type":"config","correction":-1}`:                  "correction is -1",
		`{"type":"config","curve":"cubic"}`:                  `"linear", "smooth"`,
		`{"type":"config","min_ratio":3,"max_ratio":2}`:      "min ratio",
		`{"type":"config","vars":{"a":"colour"}}`:            `variable "a"`,
		`{"type":"config","vars":{"a":"loop","a":"number"}}`: "declared twice",
		`{"type":"config","animation_vars":["a"]}`:           "names from vars",
	} {
		err := new(wire.LineDecoder).Decode([]byte(line), &wire.Message{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", line, err, want)
		}
	}
}

func TestLineLimitsHoldFromBothSides(t *testing.T) {
	const event = `{"type":"event","id":1,"tick":1,"name":"%s","data":"%s"%s}`
	fill := func(n int) string { return strings.Repeat(" ", n) }
	for over := range 2 {
		for name, line := range map[string]string{
			"name": fmt.Sprintf(event, fill(wire.MaxName+over), "", ""),
			"data": fmt.Sprintf(event, "", fill(wire.MaxData-2+over), ""),
			"line": fmt.Sprintf(event, "", "", fill(wire.MaxLine-len(event)+6+over)),
		} {
			if err := new(wire.LineDecoder).Decode([]byte(line), &wire.Message{}); (err != nil) != (over == 1) {
				t.Errorf("%s at its limit plus %d gives %v", name, over, err)
			}
		}
	}
}

func TestEveryPrefixOfALineIsCutShort(t *testing.T) {
	for _, line := range canonicalLines {
		for n := 1; n < len(line); n++ {
			if err := new(wire.LineDecoder).Decode([]byte(line[:n]), &wire.Message{}); !wire.IsCutShort(err) {
				t.Fatalf("%s gives %v", line[:n], err)
			}
		}
	}
}

func TestLinesOfANewerVersionAreToldApart(t *testing.T) {
	err := new(wire.LineDecoder).Decode([]byte(`{"type":"config","curve":"quintic","version":3}`), &wire.Message{})
	if !errors.Is(err, wire.ErrNewerVersion) {
		t.Errorf("got %v", err)
	}
}

func TestAnUnknownKeyIsReportedOnce(t *testing.T) {
	var keys []string
	d := &wire.LineDecoder{Unknown: func(key string) { keys = append(keys, key) }}
	for _, line := range append(canonicalLines, `{"type":"frame","at":1,"At":2,"x":{}}`, `{"type":"frame","at":1,"x":1}`, " \t") {
		decodeLine(t, d, line)
	}
	if !slices.Equal(keys, []string{"At", "x"}) {
		t.Errorf("reported %q", keys)
	}
}

func TestAnyPayloadSurvivesALine(t *testing.T) {
	for _, data := range []string{"plain", `"quoted"`, " 1", "[1,\n2]", "\"\xff\"", "\x00", "null", strings.Repeat("[", 10000) + strings.Repeat("]", 10000)} {
		line := wire.AppendLine(nil, &wire.Message{Type: wire.TypeEvent, ID: 1, Data: []byte(data)})
		if got := decodeLine(t, &wire.LineDecoder{}, string(line)).Data; string(got) != data {
			t.Errorf("%.20q came back as %.20q", data, got)
		}
	}
}

func FuzzLineDecoder(f *testing.F) {
	for _, line := range slices.Concat(canonicalLines, connectionLines) {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		var m wire.Message
		if new(wire.LineDecoder).Decode(line, &m) != nil || m.Type == wire.TypeNone {
			return
		}
		if m.HasPose {
			if err := m.Pose.Validate(); err != nil {
				t.Fatalf("%s was accepted: %v", line, err)
			}
		}
		written := wire.AppendLine(nil, &m)
		again := decodeLine(t, &wire.LineDecoder{}, string(written))
		if again.Type != m.Type || again.ID != m.ID || again.Tick != m.Tick || again.Pose != m.Pose || again.Name != m.Name ||
			string(again.Data) != string(m.Data) || !slices.Equal(again.Vars, m.Vars) || (again.At-m.At).Abs() > time.Microsecond {
			t.Fatalf("%s\nwas written as\n%s", line, written)
		}
	})
}
