package netsync

import (
	"math"
	"slices"
)

// grid finds the points near a place. It is built afresh for each send, by a
// counting sort into cells that wrap around, so its size depends on the number
// of points and not on how far apart they are.
type grid struct {
	added, sorted []gridPoint
	starts        []int32 // of each cell in sorted, and the end of the last
	side          int64   // a power of two
	perUnit       float64
}

type gridPoint struct {
	x, y        float64
	index, cell int32
}

func (g *grid) add(x, y float64, index int32) {
	g.added = append(g.added, gridPoint{x: x, y: y, index: index})
}

// build sorts the points added since the last call into cells as wide as radius.
func (g *grid) build(radius float64) {
	for g.side, g.perUnit = 4, 1/radius; g.side*g.side < int64(len(g.added)); {
		g.side *= 2
	}
	cells := int(g.side * g.side)
	g.starts = slices.Grow(g.starts[:0], cells+1)[:cells+1]
	clear(g.starts)
	for i := range g.added {
		p := &g.added[i]
		p.cell = int32(g.wrap(p.y, 0)*g.side + g.wrap(p.x, 0))
		g.starts[p.cell]++
	}
	for i := range cells {
		g.starts[i+1] += g.starts[i]
	}
	g.sorted = slices.Grow(g.sorted[:0], len(g.added))[:len(g.added)]
	for _, p := range slices.Backward(g.added) {
		g.starts[p.cell]--
		g.sorted[g.starts[p.cell]] = p
	}
	g.added = g.added[:0]
}

func (g *grid) wrap(coordinate float64, step int64) int64 {
	return (int64(math.Floor(coordinate*g.perUnit)) + step) & (g.side - 1)
}

// near appends the index of each point within the radius of a place.
func (g *grid) near(found []int32, x, y, radius float64) []int32 {
	for row := range int64(3) {
		first := g.wrap(y, row-1) * g.side
		for column := range int64(3) {
			cell := first + g.wrap(x, column-1)
			points := g.sorted[g.starts[cell]:g.starts[cell+1]]
			// Writing each and counting only the near ones leaves no branch to guess.
			n := len(found)
			found = slices.Grow(found, len(points))[:n+len(points)]
			for i := range points {
				dx, dy := points[i].x-x, points[i].y-y
				found[n] = points[i].index
				if dx*dx+dy*dy <= radius*radius {
					n++
				}
			}
			found = found[:n]
		}
	}
	return found
}
