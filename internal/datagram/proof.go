package datagram

const (
	// A trial is so many probes, probeEvery apart. It succeeds with enoughAnswers.
	trialProbes, enoughAnswers = 16, 12
	probeEvery                 = 20
	// The pause between trials doubles from the first to the last, and ends once trust has lasted for lastingTrust.
	firstPause, lastPause = 1000, 256_000
	lastingTrust          = 10_000
)

// proof finds out whether datagrams get through, there and back.
type proof struct {
	trusted   bool
	trustedAt Millis
	// probeAt is when the next probe is due, and pause the last wait between two trials.
	probeAt, pause Millis
	// These are of the latest trial. quickest is its least round trip.
	probes, answers int
	quickest        Millis
}

// due returns when a probe is.
func (p *proof) due() Millis {
	if p.trusted {
		return Never
	}
	return p.probeAt
}

// probe notes one that is sent.
func (p *proof) probe(now Millis) {
	if p.probes%trialProbes == 0 {
		p.probes, p.answers, p.quickest = 0, 0, Never
	}
	p.probes++
	p.probeAt = now + probeEvery
	if p.probes == trialProbes {
		p.wait(now)
	}
}

func (p *proof) wait(now Millis) {
	p.pause = min(max(2*p.pause, firstPause), lastPause)
	p.probeAt = now + p.pause
}

// answer takes the round trip of a probe, and reports whether that has brought trust.
func (p *proof) answer(now, roundTrip Millis) bool {
	if p.trusted || p.probes == 0 {
		return false
	}
	p.answers++
	p.quickest = min(p.quickest, roundTrip)
	p.trusted, p.trustedAt = p.answers >= enoughAnswers, now
	return p.trusted
}

// doubt ends the trust. A path that keeps failing is tried ever less often.
func (p *proof) doubt(now Millis) {
	p.trusted, p.probes = false, 0
	if now-p.trustedAt < lastingTrust {
		p.wait(now)
	} else {
		p.pause, p.probeAt = 0, now
	}
}
