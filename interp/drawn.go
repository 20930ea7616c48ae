package interp

import "encoding/binary"

// drawnRows marks the rows that an update has written before it goes through its columns: those of
// cohorts and of containers. A mark is a whole byte, so that workers can set theirs side by side.
type drawnRows struct {
	// marks is by column, and is all zero between updates.
	marks [][]byte
	inUse bool
}

// begin makes room for an update's rows, if anything may mark them.
func (d *drawnRows) begin(columns []Columns, inUse bool) {
	d.inUse = inUse
	for n := 0; inUse && n < len(columns); n++ {
		if n == len(d.marks) {
			d.marks = append(d.marks, nil)
		}
		lengthen(&d.marks[n], len(columns[n].IDs)+blockSize)
	}
}

// take returns a bit for each marked row of the block that starts at a row, and clears the marks.
func (d *drawnRows) take(column, row int) (rows uint64) {
	if !d.inUse {
		return 0
	}
	const gather = 0x0102040810204080 // moves the low bit of each byte to the top byte
	marks := (*[blockSize]byte)(d.marks[column][row:])
	for i := 0; i < blockSize; i += 8 {
		rows |= binary.LittleEndian.Uint64(marks[i:]) * gather >> 56 << i
	}
	clear(marks[:])
	return rows
}
