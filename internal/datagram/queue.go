package datagram

const (
	// A round trip meets a queue if it is queued longer than the least. The queue stands once every one has for
	// standsFor, or once it has grown by as much again from the second. After a stall it only shrinks.
	queued, standsFor = 60, 250
	// Copies then stop for a rest, which grows fourfold from the first to the last, unless they had gone on for calm.
	firstRest, lastRest, calm = 4000, 512_000, 60_000
)

// queueWatch stops copies on a link that is too narrow for them. Its round trips are of pieces that no loss has held up.
type queueWatch struct {
	// least is the round trip with no queue, and leastAtRest the least since copies were stopped.
	least, leastAtRest Millis
	// met counts the round trips in a row that have met a queue. The first was sent at since.
	met           int
	since, second Millis
	// until is the end of the last rest.
	rest, until Millis
}

func (q *queueWatch) resting(now Millis) bool { return now < q.until }

// start takes the round trip of a path that has been proved.
func (q *queueWatch) start(roundTrip Millis) {
	q.least, q.leastAtRest, q.met = roundTrip, Never, 0
}

// observe takes the round trip of a piece, and says whether copies were being sent.
func (q *queueWatch) observe(now, roundTrip Millis, copying bool) {
	q.least = min(q.least, roundTrip)
	if q.resting(now) {
		q.leastAtRest = min(q.leastAtRest, roundTrip)
		return
	}
	// What has stayed through a rest is a longer route.
	if q.leastAtRest != Never {
		q.start(q.leastAtRest)
	}
	q.met++
	switch sent := now - roundTrip; {
	case !copying || roundTrip <= q.least+queued:
		q.met = 0
	case q.met == 1:
		q.since = sent
	case q.met == 2:
		q.second = roundTrip
	case sent-q.since >= standsFor || roundTrip >= q.second+queued:
		if now-q.until >= calm {
			q.rest = 0
		}
		q.rest = min(max(4*q.rest, firstRest), lastRest)
		q.until, q.met = now+q.rest, 0
	}
}
