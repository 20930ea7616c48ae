// Package motion reads recorded trajectories: TUM, EuRoC, KITTI, and tables
// with a header, in the many ways that people and spreadsheets save them.
//
// Reading goes in stages, one to a file: lines become cells (cells.go,
// separator.go), the first rows give the layout (layout.go, header.go,
// names.go), each role gets its column (candidates.go, doubt.go, columns.go),
// each row becomes a sample (rows.go, number.go, date.go, degrees.go), and the
// whole file settles the units and the jumps (timeline.go, rotation.go,
// globe.go, teleports.go). Whatever a file leaves open is an error that names
// the flag which settles it, and whatever is left out or assumed is listed in
// [Motion.Notes] (notes.go).
package motion
