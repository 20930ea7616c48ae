package motion

import (
	"fmt"
	"slices"
	"strings"
)

// Limits on what is read.
const (
	maxFileBytes = 1 << 30
	maxLineBytes = 1 << 20
	maxCellLines = 20
	maxRows      = 10_000_000
	maxEntities  = 100_000
	maxSeconds   = 10 * 365 * 86400
	maxPosition  = 1e12
	// headRows is how far down the header and the first samples are sought.
	headRows = 1000
	// maxDetailRows is how many rows with numbers may stand between a title and the header.
	maxDetailRows = 10
)

// Options settles what a file leaves open. The zero value suits any file that
// says enough about itself. The tags make the fields flags of a command.
type Options struct {
	Rate       float64 `placeholder:"HZ" help:"Frames a second, for a file with frame numbers or with no times."`
	Times      string  `placeholder:"FILE" help:"A file with one time for each row, as KITTI has."`
	TimeUnit   string  `placeholder:"UNIT" help:"The unit of the times: s, ms, us, ns, min, h or days."`
	Quaternion string  `placeholder:"ORDER" help:"The order of the quaternion's columns: xyzw or wxyz."`
	AngleUnit  string  `placeholder:"UNIT" help:"The unit of yaw, pitch and roll: rad or deg."`
	Decimal    string  `placeholder:"MARK" help:"The decimal mark in a number such as 1,234: point or comma."`
	DateOrder  string  `placeholder:"ORDER" help:"The order in a date such as 01/02/2024: dmy or mdy."`
	// TeleportDistance is nil to find teleports by the tracks' own speeds.
	TeleportDistance *float64          `placeholder:"UNITS" help:"A longer step between two rows is a teleport; 0 finds none. Default: a step far faster than the rest of its track."`
	Columns          map[string]string `placeholder:"ROLE=COLUMN,..." mapsep:"," help:"Columns by name or number, such as time=1,x=east,y=north. Roles: id, time, date, frame, x, y, z, lat, lon, qx, qy, qz, qw, yaw, pitch, roll."`
}

// column returns what --columns says of a role, and whether it says anything.
func (o *Options) column(r role) (choice string, given bool) {
	choice, given = o.Columns[o.roleName(r)]
	return choice, given
}

// roleName is what --columns calls a role. Once it has lat or lon, those are y and x.
func (o *Options) roleName(r role) string {
	switch {
	case r == roleX && o.namesCoordinates():
		return roleNames[roleLon]
	case r == roleY && o.namesCoordinates():
		return roleNames[roleLat]
	}
	return roleNames[r]
}

func (o *Options) namesCoordinates() bool { return o.Columns["lat"] != "" || o.Columns["lon"] != "" }

func (o *Options) check() error {
	if o.Rate != 0 && !(o.Rate >= 1e-6 && o.Rate <= 1e6) {
		return fmt.Errorf("--rate is %v: it must be from 0.000001 to 1000000 frames a second", o.Rate)
	}
	if o.Rate != 0 && o.Times != "" {
		return fmt.Errorf("--rate and --times both give the times: use one")
	}
	if d := o.TeleportDistance; d != nil && !(*d >= 0) {
		return fmt.Errorf("--teleport-distance is %v: it must be a length, or 0 to find no teleports", *d)
	}
	if o.namesCoordinates() && (o.Columns["x"] != "" || o.Columns["y"] != "") {
		return fmt.Errorf("--columns gives the position both as x and y and as lat and lon: use one pair")
	}
	for _, c := range []struct{ flag, value, choices string }{
		{"time-unit", o.TimeUnit, "s, ms, us, ns, min, h, days"},
		{"quaternion", o.Quaternion, "xyzw, wxyz"},
		{"angle-unit", o.AngleUnit, "rad, deg"},
		{"decimal", o.Decimal, "point, comma"},
		{"date-order", o.DateOrder, "dmy, mdy"},
	} {
		if c.value != "" && !slices.Contains(strings.Split(c.choices, ", "), c.value) {
			return fmt.Errorf("--%s is %q: it must be one of %s", c.flag, c.value, c.choices)
		}
	}
	for name := range o.Columns {
		if !slices.Contains(roleNames[:roleNanos], name) {
			return fmt.Errorf("--columns names the role %q: it must be one of %s", name, strings.Join(roleNames[:roleNanos], ", "))
		}
	}
	return nil
}
