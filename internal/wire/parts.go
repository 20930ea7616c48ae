package wire

import "fmt"

// A payload of 64 kB would hold a narrow link up for seconds. So it can go ahead of its
// event or keyframe, in pieces between the poses. One payload is under way at a time.

// Part writes the piece of a payload that starts at an offset, and is not empty. Offset
// 0 gives up any payload that was under way.
func (f *Frame) Part(offset int, piece []byte) {
	f.w.uint(opPart)
	f.w.uint(uint64(offset))
	putBytes(&f.w, piece)
}

// UseParts says that the payload of the next event or keyframe is the size bytes that
// have gone in parts. That record is written with none.
func (f *Frame) UseParts(size int) { f.Part(size, nil) }

// parts gathers a payload.
type parts struct {
	gathered []byte
	complete bool
}

func (p *parts) read(r *bitReader) error {
	offset, piece := r.uint(), r.bytes("a part", MaxData)
	switch err := r.check(); {
	case err != nil:
		return err
	case offset != 0 && offset != uint64(len(p.gathered)):
		return fmt.Errorf("a part starts at byte %d of its payload, of which %d have come", offset, len(p.gathered))
	case int(offset)+len(piece) > MaxData:
		return fmt.Errorf("a payload's parts have more than %d bytes", MaxData)
	}
	p.gathered, p.complete = append(p.gathered[:offset], piece...), len(piece) == 0
	r.scratch = r.scratch[:0]
	return nil
}

// or returns the gathered payload if it is complete, and otherwise a record's own.
func (p *parts) or(own []byte) []byte {
	if !p.complete {
		return own
	}
	whole := p.gathered
	*p = parts{}
	return whole
}
