package interest

import (
	"math"
	"math/bits"
	"slices"

	"github.com/driftless/driftless/internal/sparse"
)

// chunkSize is the entries of a chunk, which is one cache line. The first entry
// links to the bucket's next chunk, and the rest are entities.
const chunkSize = 16

// grid files entities by square cells. Cells are hashed into buckets, so its size
// depends on the number of entities and not on how far apart they are.
//
// A bucket is a chain of chunks, of which only the first is not full. All buckets
// share one pool of chunks, so a crowd that moves about allocates nothing.
type grid[I ~int32] struct {
	cellsPerUnit float64
	// tops holds each bucket's last entry in use, or 0 if the bucket is empty.
	tops  []int32
	shift uint
	// entries holds the chunks. The first is that of every empty bucket.
	entries   []I
	freeChunk int32
	count     int
}

// reset empties the grid, and sizes it for a number of entities.
func (g *grid[I]) reset(cellSize float64, entities int) {
	size := bits.Len(uint(max(entities/4, 8)))
	*g = grid[I]{cellsPerUnit: 1 / cellSize, tops: make([]int32, 1<<size), shift: uint(64 - size), entries: make([]I, chunkSize)}
}

// crowded reports whether the grid has outgrown its buckets.
func (g *grid[I]) crowded() bool { return g.count > 8*len(g.tops) }

func (g *grid[I]) cellOf(coordinate float64) int64 {
	return int64(math.Floor(coordinate * g.cellsPerUnit))
}

func (g *grid[I]) bucketOf(column, row int64) int32 {
	// These are odd numbers whose multiples spread evenly over the top bits.
	return int32((uint64(column)*0xc13fa9a902a6328f + uint64(row)*0x91e10da5c79e7b1d) >> (g.shift & 63))
}

func (g *grid[I]) bucketAt(x, y float64) int32 { return g.bucketOf(g.cellOf(x), g.cellOf(y)) }

// add returns the entity's entry.
func (g *grid[I]) add(bucket int32, entity I) int32 {
	top := g.tops[bucket]
	if top == 0 || top%chunkSize == chunkSize-1 {
		chunk := g.newChunk()
		g.entries[chunk] = I(top)
		top = chunk
	}
	top++
	g.entries[top], g.tops[bucket] = entity, top
	g.count++
	return top
}

func (g *grid[I]) newChunk() int32 {
	if chunk := g.freeChunk; chunk != 0 {
		g.freeChunk = int32(g.entries[chunk])
		return chunk
	}
	chunk := int32(len(g.entries))
	g.entries = sparse.Reach(g.entries, chunk+chunkSize-1)
	return chunk
}

// remove empties an entry, and returns the entity that has moved into it. That is
// the removed entity itself if its entry was the bucket's last.
func (g *grid[I]) remove(bucket, entry int32) (moved I) {
	top := g.tops[bucket]
	moved = g.entries[top]
	g.entries[entry] = moved
	top--
	if chunk := top; chunk%chunkSize == 0 {
		top = int32(g.entries[chunk])
		g.entries[chunk], g.freeChunk = I(g.freeChunk), chunk
	}
	g.tops[bucket] = top
	g.count--
	return moved
}

// gather appends the entities in some buckets. It takes one chunk of each in turn,
// so that the processor can wait for several at once. It overwrites the buckets.
func (g *grid[I]) gather(entities []I, buckets []int32) []I {
	tops := buckets
	for i, bucket := range buckets {
		tops[i] = g.tops[bucket]
	}
	for len(tops) > 0 {
		longer := tops[:0]
		entities = slices.Grow(entities, len(tops)*chunkSize)
		for _, top := range tops {
			// Copying the whole chunk leaves no length for the processor to guess.
			chunk, count := [chunkSize]I(g.entries[top&^(chunkSize-1):]), int(top%chunkSize)
			*(*[chunkSize - 1]I)(entities[len(entities):cap(entities)]) = [chunkSize - 1]I(chunk[1:])
			entities = entities[:len(entities)+count]
			if next := int32(chunk[0]); next != 0 {
				longer = append(longer, next)
			}
		}
		tops = longer
	}
	return entities
}

// bucketsAround appends, once each, the buckets of the cells that come within one
// cell's side of a place.
func (g *grid[I]) bucketsAround(buckets []int32, x, y float64) []int32 {
	column, row := g.cellOf(x), g.cellOf(y)
	// These are how far the place is from the cells before, at and after its own.
	inX, inY := x*g.cellsPerUnit-float64(column), y*g.cellsPerUnit-float64(row)
	gapsX, gapsY := [3]float64{inX, 0, 1 - inX}, [3]float64{inY, 0, 1 - inY}
	const reach = 1.001 // with room for rounding
	for r, gapY := range gapsY {
		for c, gapX := range gapsX {
			bucket := g.bucketOf(column+int64(c)-1, row+int64(r)-1)
			if gapX*gapX+gapY*gapY <= reach && !slices.Contains(buckets, bucket) {
				buckets = append(buckets, bucket)
			}
		}
	}
	return buckets
}
