package motion

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-gl/mathgl/mgl64"
	"golang.org/x/text/encoding/unicode"
)

func read(text string, o Options) (*Motion, error) {
	return (&table{options: &o}).read(strings.NewReader(text))
}

// describe prints every sample to a millionth.
func describe(m *Motion) string {
	var parts []string
	for _, track := range m.Tracks {
		for _, s := range track.Samples {
			part := ""
			for _, v := range []float64{s.Time, s.Position[0], s.Position[1], s.Position[2], s.Rotation.V[0], s.Rotation.V[1], s.Rotation.V[2], s.Rotation.W} {
				part += fmt.Sprint(" ", math.Round(v*1e6)/1e6+0)
			}
			parts = append(parts, track.ID+strings.TrimSuffix(part, " 0 0 0 1"))
		}
	}
	return strings.TrimSpace(strings.Join(parts, " |"))
}

func TestATableReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "id,time,x,y\n1,0,1250.5,-2\n1,0.5,1251.25,-2.5\n2,0,7,8\n"
	const want = "1 0 1250.5 -2 0 |1 0.5 1251.25 -2.5 0 |2 0 7 8 0"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	timed := func(a, b string) string {
		return fmt.Sprintf("id;time;x;y\n1;%s;1250.5;-2\n1;%s;1251.25;-2.5\n2;%[1]s;7;8\n", a, b)
	}
	for name, text := range map[string]string{
		"clean":             clean,
		"UTF-16":            utf16,
		"BOM and CRLF":      "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"tabs":              strings.ReplaceAll(clean, ",", "\t"),
		"aligned":           strings.ReplaceAll(clean, ",", "   "),
		"padded":            strings.ReplaceAll(clean, ",", " , "),
		"markdown":          "```\n|id|time|x|y|\n|--|--|--|--|\n|1|0|1250.5|-2|\n|1|0.5|1251.25|-2.5|\n|2|0|7|8|\n```",
		"decimal commas":    "sep=;\nID;TIME;X;Y\n1;0;1.250,5;-2\n1;0,5;1 251,25;−2,5\n2;0;7;8\n;;;\n",
		"commas in quotes":  "id,time,x,y\n1,0,\"1250,5\",-2\n1,\"0,5\",\"1251,25\",\"-2,5\"\n2,0,7,8\n",
		"commas in spaces":  "id time x y\n1 0 1250,5 -2\n1 0,5 1251,25 -2,5\n2 0 7 8\n",
		"accounts":          "id,time,x,y\n1.0,0,\"1,250.5\",(2)\n1,0.5,\"1,251.25\",2.5-\n2,0,7,8\nTotal,0.5,2508.75,3.5\n",
		"titles":            "Walk in x, y\nExported,2024-01-31,12\n\nid,time,x,y\n,s,m,m\n1,0,1250.5 m,-2\n1,0.5,1251.25,-2.5\n2,0,7,8\n",
		"shuffled":          "note,vx,Y (m),posX,trackId,t\n\"a, \"\"b\"\"\nc\",9,8,7,2,0\n,9,-2.5,1251.25,1,0.5\n,9,-2,1250.5,1,0\n",
		"joined":            "id,time,x,y\n1,0,1250.5,-2\nid,time,x,y\n1,0.5,1251.25,-2.5\n2,0,7,8\n2,0,7,8\n2,1,,\n",
		"milliseconds":      strings.Replace(timed("40", "540"), "time", "time_ms", 1),
		"Unix ms":           timed("1706282470098", "1706282470598"),
		"Unix ns":           timed("1706282470098000000", "1706282470598000000"),
		"ISO 8601":          timed("2024-01-31T23:59:59.75Z", "2024-02-01T01:00:00.25+01:00"),
		"west of Greenwich": timed("2024-01-31T10:00:00-03:30", "2024-01-31T13:30:00.5Z"),
		"over noon":         timed("11:59:59.75 AM", "12:00:00.25 PM"),
		"after midnight":    timed("2024-01-31 11:59:59.75 PM", "2024-02-01 12:00:00.25 AM"),
		"a lost clock time": "id,time,x,y\n1,10:00:00,1250.5,-2\n1,10:00:00.25,,\n1,10:00:00.5,1251.25,-2.5\n2,10:00:00,7,8\n",
		"one open date":     timed("01/02/2024 1:00:00 PM", "01/02/2024 13:00:00,5"),
		"month names":       timed("31 Jan 2024 10:00", "31 Jan 2024 10:00:00.5"),
		"over midnight":     timed("23:59:59.75", "00:00:00.25"),
		"units in cells":    timed("1s", "1500 ms"),
		"ISO spans":         timed("PT59.75S", "PT1M0.25S"),
		"pandas":            timed("0 days 23:59:59.75", "1 days 00:00:00.25"),
		"compact ISO":       timed("20240131T101500Z", "20240131T101500.5Z"),
		"centres":           "id,t,x_1,x_c,y_c,rot_x\n1,0,0,1250.5,-2,9\n1,0.5,0,1251.25,-2.5,9\n2,0,0,7,8,9\n",
		"over the hour":     timed("59:59.75", "00:00.25"),
		"angles":            "id,t,x,y,euler_z,heading_x\n1,0,1250.5,-2,9,9\n1,0.5,1251.25,-2.5,9,9\n2,0,7,8,9,9",
		"no yaw at all":     strings.Replace(clean, "y\n", "y,yaw\n", 1),
		"a last empty cell": "id,time,x,y,note\n1,0,1250.5,-2,a\n1,0.5,1251.25,-2.5,b\n2,0,7,8,",
		"stopwatch":         timed("00:59.75", "01:00.25"),
		"date and time":     "id,date,time,x,y\n1,2024-01-31,23:59:59.5,1250.5,-2\n1,2024-02-01,00:00:00,1251.25,-2.5\n2,2024-01-31,23:59:59.5,7,8\n",
		"ROS":               "id,sec,nanosec,pose.position.x,pose.position.y\n1,9,750000000,1250.5,-2\n1,10,250000000,1251.25,-2.5\n2,9,750000000,7,8\n",
	} {
		if m, err := read(text, Options{}); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := describe(m); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestEachFormatGivesItsRotation(t *testing.T) {
	// At rest, and then a quarter turn about z.
	const want = "0 1 2 3 | 0.5 4 5 6 0 0 0.707107 0.707107"
	const rest = ",0,0,0,0,0,0,0,0,0"
	for name, c := range map[string]struct {
		text string
		Options
	}{
		"TUM":         {text: "# a path in x and y\n1305031098.25 1 2 3 0 0 0 1\n1305031098.75 4 5 6 0 0 .7071 .7071\n"},
		"TUM, header": {text: "# timestamp [s] tx ty tz qx qy qz qw\n0,1,2,3,0,0,0,1\n.5,4,5,6,0,0,.7071,.7071\n"},
		"EuRoC": {text: "#timestamp, p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], q_RS_y [], q_RS_z [], b_w_RS_S_x [rad s^-1]\n" +
			"1403715524000000000,1,2,3,1,0,0,0,9\n1403715524500000000,4,5,6,.7071,0,0,.7071,9\n"},
		"EuRoC, bare":  {text: "1403715524000000000,1,2,3,1,0,0,0" + rest + "\n1403715524500000000,4,5,6,.7071,0,0,.7071" + rest},
		"KITTI":        {"1 0 0 1 0 1 0 2 0 0 1 3\n0 -1 0 4 1 0 0 5 0 0 1 6\n", Options{Rate: 2}},
		"yaw":          {"frame,x,y,z,psi_est\n7,1,2,3,0\n8,4,5,6,1.5707963\n", Options{Rate: 2}},
		"degrees":      {text: "t,x,y,z,roll,pitch,Heading (°)\n0,1,2,3,0,0,0\n0.5,4,5,6,0,0,90\n"},
		"Windows-1252": {text: "t;x;y;z;Yaw (\xb0)\n0;1;2;3;0\n0,5;4;5;6;90\n"},
		"yaw about z":  {text: "t,x,y,z,yaw_z\n0,1,2,3,0\n0.5,4,5,6,1.5707963\n"},
		"numbered":     {"t,x,y,z,q0,q1,q2,q3\n0,1,2,3,2,0,0,0\n0.5,4,5,6,1,0,0,1\n", Options{Quaternion: "wxyz"}},
		"rx":           {text: "t,px,py,pz,rx,ry,rz,rw\n0,1,2,3,0,0,0,1\n0.5,4,5,6,0,0,1,1\n"},
		"by flags": {"0 1 2 3 0\n500 4 5 6 90\n", Options{TimeUnit: "ms", AngleUnit: "deg",
			Columns: map[string]string{"time": "1", "x": "2", "y": "3", "z": "4", "yaw": "5"}}},
		"by names": {"Zeit;Ost;Nord;z;yaw\n0;1;2;3;0\n0,5;4;5;6;1,5707963\n", Options{Columns: map[string]string{"x": "ost", "y": "nord"}}},
	} {
		if m, err := read(c.text, c.Options); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := describe(m); got != want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, want)
		}
	}
}

func TestAFaultNamesItsLineAndRemedy(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "empty",
		"\x00\x01\x02\x03binary":               "not a text file",
		"t,x,y\n":                              "no samples",
		"hello\nworld\n":                       "line 1: no rows of numbers",
		"t,x,y\n0,1,2\n\n1,abc,2\n":            `line 4: column "x": "abc" is not a number`,
		"t,x,y\nzero,one,2\n1,1,2\n":           `line 2: column "x"`,
		"t,x,y\n0,1,2\n1,NaN,2\n":              "line 3: column \"x\": \"NaN\" is not a finite",
		"t,x,y\n0,1,2\n#REF!,1,2\n":            `line 3: column "t"`,
		"t,x,y\n0,1,2\n1,1\n":                  `line 3: column "y" is empty`,
		"t,x,y\n0,1,2\n1,1,5,2,5\n":            "line 3: 5 cells where 3",
		"t,x,y\n0,1,2\n1,1,\"2\n":              "line 3: a quote",
		"t,x,y\n0,1,2\n1,1e13,2\n":             "line 3: column \"x\": 1e+13 is beyond",
		"t,x,y\n0,1,2\n00:01,1,2\n":            "line 3: column \"t\" mixes",
		"0 1 2 3 0 0 0 1\n1 1 2 3 0 0\n":       "line 2: 6 cells where 8",
		"0 1 2 3 0 0 0 1\n1 1 2 3 0 0 0 0\n":   "line 2: the quaternion has length 0",
		"t,x,y\n0,1,2\n50,1,2\n":               "--time-unit",
		"t,x,y\n45366.5,1,2\n45366.50001,1,2":  "--time-unit days",
		"frame,x,y\n0,1,2\n":                   "--rate HZ",
		"1 0 0 1 0 1 0 2 0 0 1 3\n":            "--times FILE",
		"t,x,y,q0,q1,q2,q3\n0,1,2,1,0,0,0\n":   "--quaternion",
		"1403715524000000000 1 2 3 1 0 0 0\n":  "--quaternion",
		"t,x,y,qx,qy,qz\n0,1,2,0,0,0\n":        "no qw",
		"t,x,y,yaw\n0,1,2,0\n1,1,2,90\n":       "line 3: an angle of 90",
		"t,x,y\n0,\"1,234\",2\n":               "--decimal",
		"t,x,y\n1/2/24,1,2\n2/2/24,1,2\n":      "--date-order",
		"t,ball_x,ball_y,hat_x\n0,1,2,3\n":     "by name with --columns x=NAME",
		"t,who,x,y\n0,a,1,2\n0,b,3,4\n":        "--columns id=NAME",
		"t,x,y,v\n0,1,25,9\n1,1,25,9\n2,1,2":   "line 4: the file stops after 3 cells",
		"t,x,y,yaw\n0,1,2,\n1,1,2,1\n":         "line 3: the entity has a rotation here but none in line 2",
		"t,x,y,yaw\n0,1,2,1\n1,1,2,\n":         `line 3: column "yaw" is empty`,
		"t,x,y,z,w,x,y,z\n0,1,2,3,1,0,0,0\n":   "--columns x=2,y=3,z=4,qx=6,qy=7,qz=8",
		"0 1 2 3\n":                            "--columns",
		"t,x,y\n" + strings.Repeat("1", 2<<20): "line 2: the line is longer",
	} {
		if _, err := read(text, Options{}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.50q: the error is %v, want one line with %q", text, err, want)
		}
	}
}

func TestWhatIsLeftOutIsNoted(t *testing.T) {
	m, err := read("Title\nt,x,y,z\n0,1,2,5\n0,1,2,5\n1,,,\n2,3,4,\nTotal,4,6,5\n#3,1,2,5\n# the end, at last\n", Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := describe(m), "0 1 2 5 | 2 3 4 5"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	notes := strings.Join(m.Notes, "\n")
	for _, want := range []string{"line 1: left out 1 row of titles", "line 5: left out 1 row with no position", "line 7: left out 1 row of totals", "same entity and time", "1 row with no z",
		"line 8: left out 1 row with a comment mark"} {
		if !strings.Contains(notes, want) {
			t.Errorf("no note says %q in:\n%s", want, notes)
		}
	}
}

func TestKITTITakesOneTimeForEachRow(t *testing.T) {
	write := func(name, text string) string {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	poses := write("poses.txt", strings.Repeat("1 0 0 1 0 1 0 2 0 0 1 3\n", 2))
	for _, times := range []string{"0.000000e+00\n1.250000e-01\n", "0\r\n0,125\r\n", "time (ms)\n1000\n1125", "Drive 1,\n0,first\n0.125,\n"} {
		if m, err := Load(poses, Options{Times: write("times.txt", times)}); err != nil || m.Seconds != 0.125 {
			t.Errorf("%q: got %+v, %v; want 0.125 s", times, m, err)
		}
	}
	for times, want := range map[string]string{"0\n": "poses.txt: line 2", "0\n1\n2\n": "holds 3 times", "0\nsoon\n": "times.txt: line 2"} {
		if _, err := Load(poses, Options{Times: write("times.txt", times)}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: the error is %v, want %q", times, err, want)
		}
	}
}

func TestOneEntityMayHaveNoRotation(t *testing.T) {
	m, err := read("name,t,x,y,yaw\nball,0,1,2,NA\nM\xfcller,0,3,4,1.5707963\nM\xf6ller,0,5,6,0\nball,1,7,8,\n", Options{})
	if err != nil {
		t.Fatal(err)
	}
	if got, want := describe(m), "ball 0 1 2 0 |ball 1 7 8 0 |möller 0 5 6 0 |müller 0 3 4 0 0 0 0.707107 0.707107"; got != want || len(m.Notes) != 1 {
		t.Errorf("got %s with the notes %q, want %s", got, m.Notes, want)
	}
}

func TestIDsSortByValue(t *testing.T) {
	m, err := read("id,t,x,y\np10,0,0,0\nP2,0,0,0\n10,0,0,0\n9,0,0,0\n", Options{})
	if got, want := describe(m), "9 0 0 0 0 |10 0 0 0 0 |p2 0 0 0 0 |p10 0 0 0 0"; err != nil || got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestATrackTurnsTheShortWayAcrossAChangeOfSign(t *testing.T) {
	m, err := read("0 0 0 0 0 0 0 1\n2 4 0 0 0 0 -0.70710678 -0.70710678\n", Options{})
	if err != nil {
		t.Fatal(err)
	}
	got, want := m.Tracks[0].At(1), mgl64.QuatRotate(math.Pi/4, mgl64.Vec3{0, 0, 1})
	if got.Position != (mgl64.Vec3{2, 0, 0}) || math.Abs(got.Rotation.Dot(want)) < 1-1e-9 {
		t.Errorf("halfway is %v", got)
	}
	if before, after := m.Tracks[0].At(-1), m.Tracks[0].At(9); before.Position[0] != 0 || after.Position[0] != 4 {
		t.Errorf("outside the track it is at %v and %v", before, after)
	}
}

func FuzzRead(f *testing.F) {
	f.Add("Title\nid;time [ms];x;y;z;yaw\n1;0;1.250,5;(2);;0\n\"1\";500;3;4;1;1\n", 0.0)
	f.Add("# t tx ty tz qx qy qz qw\n0 1 2 3 0 0 0 1\n1 1 2 3 0 0 1 0\n", 0.0)
	f.Add("1 0 0 1 0 1 0 2 0 0 1 3\n0 -1 0 4 1 0 0 5 0 0 1 6\n", 10.0)
	f.Add("date,time,x,y\n1/2/2024,10:00:00.5 pm +01:00,1,2\n", 0.0)
	f.Add(",Car,,,,Ball\n,Rotation,,,,Position\nt,X,Y,Z,W,X,Y,Z,,\n0,0,0,0,1,5,1,2,a\n", 0.0)
	f.Add("t,lat,lon,alt,heading\n0,0,0,,0\n1,45°1'N,7.5 W,3,1\n2,45,-7,3,1\n3,45,-7,3,1\n", 0.0)
	f.Fuzz(func(t *testing.T, text string, rate float64) {
		o := Options{Rate: rate}
		if o.check() != nil {
			t.Skip()
		}
		m, err := read(text, o)
		if err != nil {
			if strings.ContainsAny(err.Error(), "\r\n\x1b") {
				t.Fatalf("the error is not one plain line: %q", err)
			}
			return
		}
		for _, track := range m.Tracks {
			last := -1.0
			for _, s := range track.Samples {
				if !(s.Time > last && s.Time <= m.Seconds && s.Position.Len() <= 2*maxPosition && math.Abs(s.Rotation.Len()-1) < 1e-6) {
					t.Fatalf("after time %v comes %+v", last, s)
				}
				last = s.Time
			}
		}
	})
}

func BenchmarkRead(b *testing.B) {
	for _, rows := range []int{10_000, 100_000, 1_000_000} {
		var text strings.Builder
		text.WriteString("id,time,x,y,z,yaw\n")
		for i := range rows {
			fmt.Fprintf(&text, "%d,%.2f,%.4f,%.4f,0,%.3f\n", i%100, float64(i/100)/20, float64(i)/7, float64(i)/9, float64(i%6))
		}
		b.Run(fmt.Sprint(rows), func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				if _, err := read(text.String(), Options{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
