package mesh

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
)

// topic says what a message is. It is in the subject, and again in the envelope.
type topic uint8

const (
	topicCell  topic = iota // NAME.cell.X.Y: a frame of one worker's entities in that cell
	topicBeat               // NAME.beat.REGION: that worker is stepping; the body is its address
	topicKey                // NAME.key.REGION: send a keyframe of a cell
	topicOffer              // NAME.offer.REGION: a record waits; answered once it has been read
	topicPing               // NAME.ping.REGION: answered if the region has a worker
)

func (t topic) subject(name string, numbers ...int) string {
	subject := name + "." + [...]string{"cell", "beat", "key", "offer", "ping"}[t]
	for _, n := range numbers {
		subject += "." + strconv.Itoa(n)
	}
	return subject
}

// sender is one run of one worker. A boot number is never given out twice.
type sender struct {
	region int
	boot   uint64
}

// envelope is any message between workers. On the wire it is the magic, a
// CRC-32 of the rest, the other fields as varints in this order, and the body.
type envelope struct {
	topic topic
	from  sender
	tick  int64
	// back is how many ticks ago the cell's last frame was, or 0 for a keyframe.
	back int64
	// A body too large for one message is cut into parts.
	part, parts int
	body        []byte
}

const (
	magic = "DLM1" // its last byte is the version
	// envelopeRoom is more than an envelope adds to its body.
	envelopeRoom = 64
	// maxFrame bounds a body that comes in parts, and maxParts their number.
	maxFrame = 64 << 20
	maxParts = 1 << 20
	maxBoot  = 1<<21 - 1
	maxTick  = 1 << 40
)

var errShort = errors.New("it is cut short, or a number in it is out of range")

func (e *envelope) encode() []byte {
	b := append(make([]byte, 0, envelopeRoom+len(e.body)), magic+"\x00\x00\x00\x00"...)
	b = appendNumbers(b, uint64(e.topic), uint64(e.from.region), e.from.boot, uint64(e.tick), uint64(e.back), uint64(e.part), uint64(e.parts))
	b = append(b, e.body...)
	binary.BigEndian.PutUint32(b[len(magic):], crc32.ChecksumIEEE(b[len(magic)+4:]))
	return b
}

// split encodes the envelope as messages of at most limit bytes.
func (e envelope) split(limit int) [][]byte {
	whole, room := e.body, limit-envelopeRoom
	e.parts = max((len(whole)+room-1)/room, 1)
	messages := make([][]byte, e.parts)
	for i := range messages {
		e.part = i
		e.body = whole[i*room : min((i+1)*room, len(whole))]
		messages[i] = e.encode()
	}
	return messages
}

// decodeEnvelope decodes a message, and checks that it has its subject's topic.
func decodeEnvelope(data []byte, want topic, grid Grid) (e envelope, err error) {
	const head = len(magic) + 4
	switch {
	case len(data) < head || string(data[:len(magic)]) != magic:
		return e, errors.New("it is not a message of this version of the mesh")
	case binary.BigEndian.Uint32(data[len(magic):]) != crc32.ChecksumIEEE(data[head:]):
		return e, errors.New("its checksum is wrong")
	}
	f := fieldReader{rest: data[head:]}
	e.topic = topic(f.number(uint64(topicPing)))
	e.from = sender{int(f.number(uint64(grid.regions() - 1))), f.number(maxBoot)}
	e.tick = int64(f.number(maxTick))
	e.back = int64(f.number(maxTick))
	e.part = int(f.number(maxParts))
	e.parts = int(f.number(maxParts))
	e.body = f.rest
	switch {
	case f.bad || e.part >= e.parts:
		return e, errShort
	case e.topic != want:
		return e, fmt.Errorf("its topic is %d, on a subject for %d", e.topic, want)
	}
	return e, nil
}

func appendNumbers(b []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		b = binary.AppendUvarint(b, n)
	}
	return b
}

func appendCell(b []byte, c cell) []byte { return appendNumbers(b, uint64(c.x), uint64(c.y)) }

// fieldReader reads the fields of a body in order. After one bad field, every
// later field reads as zero.
type fieldReader struct {
	rest []byte
	bad  bool
}

func (f *fieldReader) number(most uint64) uint64 {
	n, size := binary.Uvarint(f.rest)
	if f.bad || size <= 0 || n > most {
		f.bad = true
		return 0
	}
	f.rest = f.rest[size:]
	return n
}

func (f *fieldReader) bytes() []byte {
	n := f.number(maxFrame)
	if f.bad || n > uint64(len(f.rest)) {
		f.bad = true
		return nil
	}
	b := f.rest[:n]
	f.rest = f.rest[n:]
	return b
}

func (f *fieldReader) cell() cell {
	return cell{int(f.number(maxSide * maxCells)), int(f.number(maxSide * maxCells))}
}
