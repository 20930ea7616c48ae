package datagram

const (
	// ackDelay is how long an acknowledgement waits for a piece to go along with, unless ackEvery pieces have been read.
	ackDelay, ackEvery = 100, 64
)

// receipts decides when the other end is told what has been read, and by which paths.
type receipts struct {
	// read is the ack to give, as it has been since readAt.
	read   int
	readAt Millis
	// due is when one must go, and told is the last that went.
	due  Millis
	told int
	// What has come on the stream, up to streamed, is acknowledged on the stream, since datagrams may not work.
	streamed, toldOnStream int
}

// expect has an acknowledgement go by a time.
func (r *receipts) expect(at Millis) { r.due = min(r.due, at) }

// follow takes how far the inbox has been read.
func (r *receipts) follow(now Millis, read int) {
	if read == r.read {
		return
	}
	r.read, r.readAt = read, now
	r.expect(now + ackDelay)
	if read-r.told >= ackEvery {
		r.expect(now)
	}
}

func (r *receipts) hold(now Millis) int { return int(min((now-r.readAt)/holdStep, maxHold)) }

func (r *receipts) owedOnStream() bool { return r.toldOnStream < min(r.streamed, r.read) }

func (r *receipts) newOnStream() bool { return r.toldOnStream < r.read }

// sent notes a header that has gone. It is complete unless pieces are held that it does not list.
func (r *receipts) sent(way path, complete bool) {
	r.told = r.read
	if way == byStream {
		r.toldOnStream = r.read
	}
	if complete && !r.owedOnStream() {
		r.due = Never
	}
}
