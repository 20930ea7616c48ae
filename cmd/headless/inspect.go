package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/cmd/internal/motion"
)

type inspectCommand struct {
	File      string  `arg:"" help:"A TUM, EuRoC or KITTI file, or a table with a header."`
	JSON      bool    `help:"Print one JSON object."`
	Precision float64 `default:"0.001" help:"Warn if this step, to which a run rounds positions, is coarse beside the paths."`

	Reading motion.Options `embed:"" group:"Reading a motion file"`
}

func (*inspectCommand) Help() string {
	return `Examples:

	headless inspect flight.csv
	headless inspect pedestrians.csv --rate 29.97
	headless inspect poses.txt --times times.txt --json
	headless inspect tracks.txt --columns frame=1,id=2,x=3,y=4 --rate 25
	headless inspect drive.txt --columns time=1,lat=2,lon=3`
}

// inspection is what `inspect --json` prints.
type inspection struct {
	Entities  int           `json:"entities"`
	Samples   int           `json:"samples"`
	Seconds   float64       `json:"seconds"`
	Teleports int           `json:"teleports"`
	First     inspectedPose `json:"first"`
	Last      inspectedPose `json:"last"`
	Min       mgl64.Vec3    `json:"min"`
	Max       mgl64.Vec3    `json:"max"`
}

type inspectedPose struct {
	Pos mgl64.Vec3 `json:"pos"`
	Rot mgl64.Vec4 `json:"rot"`
}

func (i *inspectCommand) Run(_ context.Context, c *console) error {
	if !(i.Precision > 0) {
		return fmt.Errorf("--precision is %v: it must be more than 0", i.Precision)
	}
	m, err := loadMotion(i.File, i.Reading, c)
	if err != nil {
		return err
	}
	if warning := m.PrecisionWarning(i.Precision); warning != "" {
		c.say(i.File + ": " + warning)
	}
	lowest := m.Tracks[0]
	pose := func(s motion.Sample) inspectedPose { return inspectedPose{s.Position, s.Rotation.V.Vec4(s.Rotation.W)} }
	found := inspection{
		Entities: len(m.Tracks), Samples: m.Samples(), Seconds: m.Seconds, Teleports: m.Teleports(),
		First: pose(lowest.Samples[0]), Last: pose(lowest.Samples[len(lowest.Samples)-1]),
	}
	found.Min, found.Max = m.Bounds()
	if i.JSON {
		return json.NewEncoder(c.Out).Encode(found)
	}
	_, err = fmt.Fprintf(c.Out, `format     %s
columns    %s
unused     %s
times      %s
rotation   %s
entities   %d
samples    %d, over %.6g s, usually %.4g a second
teleports  %d
extent     %.10g to %.10g
first      position %.10g, rotation (x y z w) %.4f
last       position %.10g, rotation (x y z w) %.4f
`, m.Format, m.Columns, cmp.Or(strings.Join(m.Unused, ", "), "none"), m.Clock, m.Rotation, found.Entities, found.Samples, m.Seconds, m.Rate(),
		found.Teleports, found.Min, found.Max, found.First.Pos, found.First.Rot, found.Last.Pos, found.Last.Rot)
	return err
}

// loadMotion reads a motion file and passes its notes on to the user.
func loadMotion(path string, o motion.Options, c *console) (*motion.Motion, error) {
	m, err := motion.Load(path, o)
	if err != nil {
		return nil, err
	}
	for _, note := range m.Notes {
		c.say(path + ": " + note)
	}
	return m, nil
}
