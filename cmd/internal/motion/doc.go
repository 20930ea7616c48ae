// Package motion reads recorded trajectories: TUM, EuRoC, KITTI, and tables
// with a header, in the many ways that people and spreadsheets save them.
//
// Reading goes in stages, one to a file: lines become cells (cells.go,
// separator.go), the first rows give the layout (layout.go, names.go,
// columns.go), each row becomes a sample (rows.go, number.go, date.go), and
// the whole file settles the units (timeline.go, rotation.go). Whatever a file
// leaves open is an error that names the flag which settles it, and whatever
// is left out is listed in [Motion.Notes].
package motion
