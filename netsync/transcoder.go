package netsync

import (
	"math"
	"time"

	"github.com/driftless/driftless/internal/wire"
	"github.com/driftless/driftless/internal/ws"
)

// transcoder turns binary messages into JSON lines as they leave. The two
// protocols therefore cannot disagree, and text costs the tick nothing.
type transcoder struct {
	decoder *wire.Decoder
	// tickRate is zero for a client, whose messages have no tick line.
	tickRate float64
	text     []byte
}

// convert returns a packet that is valid until the next call.
func (t *transcoder) convert(p ws.Packet) ws.Packet {
	t.text = ws.Recycle(t.text, 2048)
	// These are this process's own messages, so they decode.
	_ = decode(t.decoder, p, func(m *wire.Message) error {
		if m.Type == wire.TypeTick {
			if t.tickRate == 0 {
				return nil
			}
			m.At = seconds(m.Tick / t.tickRate)
		}
		t.text = wire.AppendLine(t.text, m)
		return nil
	})
	return ws.Packet{Type: ws.Text, Data: t.text}
}

// decode visits each line of a message in either protocol.
func decode(d *wire.Decoder, p ws.Packet, visit func(*wire.Message) error) error {
	if p.Type == ws.Text {
		return d.Text(p.Data, visit)
	}
	return d.Binary(p.Data, visit)
}

func seconds(s float64) time.Duration { return time.Duration(math.Round(s * float64(time.Second))) }
