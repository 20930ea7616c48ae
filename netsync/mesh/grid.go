package mesh

import (
	"cmp"
	"fmt"
	"iter"
	"math"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// Grid divides the ground into square regions, one for each worker. It is
// centred on the absolute origin, and the outer regions reach to infinity.
// Regions are numbered row by row, from 0 at the least coordinates.
type Grid struct {
	// Columns lie along X, and Rows along the other axis that is not up. Each is
	// 1 by default.
	Columns int `json:"columns"`
	Rows    int `json:"rows"`
	// Size is the side of a region: 1000 by default.
	Size float64 `json:"size"`
	// Cells is how many cells make that side: 8 by default. Workers publish and
	// subscribe by cell, so more cells mean fewer ghosts and more messages.
	Cells int `json:"cells"`
}

const (
	maxSide  = 256 // regions
	maxCells = 64
)

func (g Grid) withDefaults() Grid {
	return Grid{cmp.Or(g.Columns, 1), cmp.Or(g.Rows, 1), cmp.Or(g.Size, 1000), cmp.Or(g.Cells, 8)}
}

func (g Grid) validate() error {
	switch {
	case min(g.Columns, g.Rows) < 1 || max(g.Columns, g.Rows) > maxSide:
		return fmt.Errorf("the grid is %d by %d: each side must be from 1 to %d regions", g.Columns, g.Rows, maxSide)
	case !(g.Size >= 1e-3 && g.Size <= 1e12):
		return fmt.Errorf("a region's size is %v: it must be from 0.001 to 1e12", g.Size)
	case g.Cells < 1 || g.Cells > maxCells:
		return fmt.Errorf("a region has %d cells a side: it must have from 1 to %d", g.Cells, maxCells)
	}
	return nil
}

// Center returns the absolute position of the middle of a region.
func (g Grid) Center(region int, up interp.Axis) mgl64.Vec3 {
	g = g.withDefaults()
	x := (float64(region%g.Columns) + 0.5 - float64(g.Columns)/2) * g.Size
	y := (float64(region/g.Columns) + 0.5 - float64(g.Rows)/2) * g.Size
	if up == interp.YUp {
		return mgl64.Vec3{x, 0, y}
	}
	return mgl64.Vec3{x, y, 0}
}

// gridPos is a place on the ground, measured in cells from the grid's corner.
type gridPos struct{ x, y float64 }

type cell struct{ x, y int }

// block is the rectangle of cells from low to high, inclusive.
type block struct{ low, high cell }

func (g Grid) cellSize() float64 { return g.Size / float64(g.Cells) }

// gridPosOf converts an absolute position. A position beyond the grid is clamped
// to its edge.
func (g Grid) gridPosOf(absolute mgl64.Vec3, up interp.Axis) gridPos {
	x, y := absolute[0], absolute[1]
	if up == interp.YUp {
		y = absolute[2]
	}
	along := func(at float64, regions int) float64 {
		cells := float64(regions * g.Cells)
		return mgl64.Clamp(at/g.cellSize()+cells/2, 0, cells-0.5)
	}
	return gridPos{along(x, g.Columns), along(y, g.Rows)}
}

func (s gridPos) cell() cell { return cell{int(s.x), int(s.y)} }

func (g Grid) regions() int { return g.Columns * g.Rows }

func (g Grid) regionOf(c cell) int { return c.y/g.Cells*g.Columns + c.x/g.Cells }

func (g Grid) blockOf(region int) block {
	low := cell{region % g.Columns * g.Cells, region / g.Columns * g.Cells}
	return block{low, cell{low.x + g.Cells - 1, low.y + g.Cells - 1}}
}

// around returns the block with all the cells that come within a distance of it.
func (g Grid) around(b block, distance float64) block {
	n := int(min(math.Ceil(distance/g.cellSize()-1e-9), maxSide*maxCells))
	return block{
		cell{max(b.low.x-n, 0), max(b.low.y-n, 0)},
		cell{min(b.high.x+n, g.Columns*g.Cells-1), min(b.high.y+n, g.Rows*g.Cells-1)},
	}
}

// outside says whether a position is more than a distance outside the block. It
// returns false for a NaN.
func (g Grid) outside(b block, s gridPos, distance float64) bool {
	d := distance / g.cellSize()
	return s.x < float64(b.low.x)-d || s.x > float64(b.high.x+1)+d || s.y < float64(b.low.y)-d || s.y > float64(b.high.y+1)+d
}

func (b block) count() int { return (b.high.x - b.low.x + 1) * (b.high.y - b.low.y + 1) }

func (b block) has(c cell) bool {
	return c.x >= b.low.x && c.x <= b.high.x && c.y >= b.low.y && c.y <= b.high.y
}

func (b block) cells() iter.Seq[cell] {
	return func(yield func(cell) bool) {
		for y := b.low.y; y <= b.high.y; y++ {
			for x := b.low.x; x <= b.high.x; x++ {
				if !yield(cell{x, y}) {
					return
				}
			}
		}
	}
}
