package motion

import (
	"regexp"
	"strings"
	"testing"
)

// A body at rest, and then a quarter turn about z: the quaternion first, and
// then the position.
const (
	turningRows = "0,0,0,0,0,1,5,1,2\n1,0.5,0,0,.7071,.7071,6,1,2\n"
	turning     = "0 5 1 2 | 0.5 6 1 2 0 0 0.707107 0.707107"
)

// expect reads a file that must give the samples that want describes.
func expect(t *testing.T, text string, o Options, want string) *Motion {
	t.Helper()
	m, err := read(text, o)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	if got := describe(m); got != want {
		t.Errorf("%q:\n got %s\nwant %s", text, got, want)
	}
	return m
}

// choosing returns the options that a value of --columns stands for.
func choosing(flag string) Options {
	o := Options{Columns: map[string]string{}}
	for pair := range strings.SplitSeq(flag, ",") {
		role, choice, _ := strings.Cut(pair, "=")
		o.Columns[role] = choice
	}
	return o
}

func hasNote(m *Motion, text string) bool { return strings.Contains(strings.Join(m.Notes, "\n"), text) }

func TestTheRowsAboveTheNamesSayWhatColumnsMeasure(t *testing.T) {
	const names = "Frame,Time,X,Y,Z,W,X,Y,Z\n"
	const labels = ",,Rotation,Rotation,Rotation,Rotation,Position,Position,Position\n"
	const merged = ",,Rotation,,,,Position,,\n"
	for name, text := range map[string]string{
		"repeated":     labels + names + turningRows,
		"merged":       merged + names + turningRows,
		"semicolons":   strings.ReplaceAll(merged+names+turningRows, ",", ";"),
		"spaces":       strings.ReplaceAll("n,t"+labels[1:]+names+turningRows, ",", " "),
		"commented":    "#" + merged + names + turningRows,
		"with a body":  ",,Car A Orientation,,,,Car A Position (mm)\n" + names + turningRows,
		"names above":  "Frame,Time,Quaternion,,,,Location,,\n,,x,y,z,w,x,y,z\n" + turningRows,
		"pandas":       labels + ",,x,y,z,w,x,y,z\nframe,time,,,,,,,\n" + turningRows,
		"with units":   merged + names + ",s,,,,,m,m,m\n" + turningRows,
		"joined":       merged + names + strings.Replace(turningRows, "\n", "\n"+merged+names, 1),
		"a lost frame": merged + names + turningRows + "2,1,,,,,,,\n",
		"tabs":         strings.ReplaceAll(merged+names+turningRows, ",", "\t"),
		"an index":     strings.ReplaceAll(merged+names[len("Frame"):]+turningRows, ",", "\t"),
		"one is bare":  merged + "Frame,Time,X,Y,Z,W,PosX,PosY,PosZ\n" + turningRows,
		"body below":   merged + ",,Car,,,,Car\n" + names + turningRows,
		"w first":      ",Position,,,Velocity,,Rotation\nt,x,y,z,x,y,w,x,y,z\n0,5,1,2,9,9,1,0,0,0\n0.5,6,1,2,9,9,.7071,0,0,.7071\n",
		"angles":       ",Speed,,Position,,,Rotation (deg)\nt,x,y,x,y,z,yaw\n0,9,9,5,1,2,0\n0.5,9,9,6,1,2,90\n",
		"a whole export": "Format Version,1.23,Take Name,hop,Capture Frame Rate,2,Rotation Type,Quaternion,Length Units,Meters\n\n" +
			",Type" + strings.Repeat(",Rigid Body", 8) + "\n,Name" + strings.Repeat(",Drone", 8) + "\n,ID" + strings.Repeat(",1", 8) + "\n" +
			strings.Replace(labels, "\n", ",Mean Marker Error\n", 1) + "Frame,Time (Seconds),X,Y,Z,W,X,Y,Z,\n" + strings.ReplaceAll(turningRows, "\n", ",0.001\n"),
	} {
		t.Run(name, func(t *testing.T) { expect(t, text, Options{}, turning) })
	}
	if m := expect(t, labels+names+turningRows, choosing("x=X,y=position y"), turning); len(m.Notes) > 0 || !strings.Contains(m.Columns, `qx="Rotation X"`) {
		t.Errorf("the columns are %s, with the notes %q", m.Columns, m.Notes)
	}
	if m, err := read(labels+names+turningRows, choosing("x=3,y=4,z=5")); err != nil || !hasNote(m, `x from column "Rotation X"`) {
		t.Errorf("a rotation chosen as the position gives %+v, %v", m, err)
	}
	if _, err := read(",Rotation,,,\nt,X,Y,Z,W\n0,0,0,0,1\n", Options{}); err == nil || !strings.Contains(err.Error(), "no x and y") {
		t.Errorf("a rotation alone gives %v", err)
	}
}

func TestATitleIsNoLabel(t *testing.T) {
	for _, title := range []string{"Rotation,,", ",Speed trial,", "Test,Speed", "Rotation,Quaternion", "Run,4,Velocity", "# speed, rotation"} {
		expect(t, title+"\nt,x,y\n0,1,2\n", Options{}, "0 1 2 0")
	}
}

func TestOneErrorNamesEveryDoubtAndItsHintsWork(t *testing.T) {
	const twoBodies = ",Car,,,,,,,Ball,,\n,Rotation,,,,Position,,,Position,,\nt,X,Y,Z,W,X,Y,Z,X,Y,Z\n0,0,0,1,0,5,1,2,7,8,9\n"
	hint := regexp.MustCompile(`--columns (\w+=\d+(?:,\w+=\d+)*)`)
	for text, c := range map[string]struct {
		doubts string
		gives  []string
	}{
		"Frame,Time,X,Y,Z,W,X,Y,Z\n" + turningRows: {
			`x could be column 3 "X" or 7 "X"; y could be column 4 "Y" or 8 "Y"; z could be column 5 "Z" or 9 "Z"`, []string{turning}},
		"t,x,y,z,w,x,y,z\n0,5,1,2,0,0,0,1\n": {`z could be column 4 "z" or 8 "z"`, []string{"0 5 1 2 0 0 1 0"}},
		twoBodies:                            {`x could be column 6 "Car Position X" or 9 "Ball Position X"; y could`, []string{"0 5 1 2 0 0 1 0", "0 7 8 9"}},
		"t,id,id,x,y,x,y\n0,a,a,1,2,3,4\n":   {`id could be column 2 "id" or 3 "id"; x could`, []string{"a 0 1 2 0", "a 0 3 4 0"}},
		"t" + strings.Repeat(",x,y", 6) + "\n0" + strings.Repeat(",1,2", 6): {`or 8 "x" or 10 or 12; y`, []string{"0 1 2 0", "0 1 2 0"}},
	} {
		_, err := read(text, Options{})
		if err == nil || !strings.Contains(err.Error(), c.doubts) {
			t.Fatalf("%q: the error is %v, want %s", text, err, c.doubts)
		}
		hints := hint.FindAllStringSubmatch(err.Error(), -1)
		if len(hints) != len(c.gives) {
			t.Fatalf("%v: want %d hints", err, len(c.gives))
		}
		for i, want := range c.gives {
			expect(t, text, choosing(hints[i][1]), want)
		}
	}
	// The rest of a body's columns follow its x, and no other body's do.
	expect(t, twoBodies, choosing("x=ball position x"), "0 7 8 9")
	if _, err := read("Frame,Time,X,Y,Z,W,X,Y,Z\n"+turningRows, choosing("x=X,y=Y,z=Z")); err == nil || !strings.Contains(err.Error(), "x=7,y=8,z=9") {
		t.Errorf("a name that two columns have gives %v", err)
	}
}

func TestAHeaderMayEndInUnnamedColumns(t *testing.T) {
	const want = "0 1 2 0 | 1 3 4 0"
	for _, text := range []string{
		"t,x,y,,\n0,1,2,a,b\n1,3,4,a,\n",
		"t;x;y;;\n0;1;2;;\n1;3;4;;7,5\n",
		"t\tx\ty\t\n0\t1\t2\n1\t3\t4\tlast\n",
		"t,x,y,\"\"\n0,1,2,a\n1,3,4,b\n",
		"# t,x,y,,\n0,1,2,,\n1,3,4,a,b\n",
	} {
		if m := expect(t, text, Options{}, want); !hasNote(m, "unnamed columns after column 3") {
			t.Errorf("%q has the notes %q", text, m.Notes)
		}
	}
	expect(t, "t,x,y,,\n0,1,2,,5\n", choosing("z=5"), "0 1 2 5")
	expect(t, "Zeit,Ost,Nord,,\n0,1,2,a,b\n1,3,4,,\n", choosing("time=1,x=2,y=3"), want)
	expect(t, "0,1,2,,\n1,3,4,a,b\n", choosing("time=1,x=2,y=3"), want)
	// A separator at the end of each line makes no room for a stray one.
	if _, err := read("t,x,y,\n0,1,2,\n1,1,5,2,\n", Options{}); err == nil || !strings.Contains(err.Error(), "line 3: 5 cells where 4") {
		t.Errorf("a broken row gives %v", err)
	}
}
