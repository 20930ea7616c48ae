package interp

const (
	// The share of updates that must be there in time. Extrapolation hides the
	// adaptive delay's misses; the safe delay has hardly any.
	adaptiveShare, safeShare = 0.91, 0.995
	// The seconds of arrivals that the share is taken from. The rarer the update
	// to be covered, the longer it has to be remembered.
	adaptiveSpan, safeSpan = 10.0, 20.0
	// margin covers jitter too fine to have shown yet, in seconds.
	margin = 0.002
)

// playoutDelay is how far to stay behind the link's floor, in local seconds.
type playoutDelay struct {
	total float64
	// cover is the part that is there for the link's lateness.
	cover float64
	// spare is the part that the settings ask for and the link does not need.
	spare float64
}

// chooseDelay measures the link as the settings say, and applies their bounds.
func chooseDelay(config *ClockConfig, l *link) playoutDelay {
	share, span := adaptiveShare, adaptiveSpan
	if config.Delay == Safe {
		share, span = safeShare, safeSpan
	}
	// A segment can be drawn once its end has arrived, so even a perfect link
	// needs one send interval.
	interval := l.pace.value / config.SendRate
	needed := interval + l.measure(share, span) + l.pace.unrest + margin
	total := needed
	if config.Delay == Fixed {
		total = max(config.Interp.Seconds()*l.pace.value, config.Ratio*interval)
	}
	if config.MaxRatio > 0 {
		total = min(total, config.MaxRatio*interval)
	}
	total = max(total, config.MinRatio*interval)
	return playoutDelay{total: total, cover: max(total-interval-l.pace.unrest, 0), spare: max(total-needed, 0)}
}
