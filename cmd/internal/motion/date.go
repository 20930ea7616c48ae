package motion

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
)

var (
	// clockPattern is a time of day, or minutes and seconds, that ends a cell.
	clockPattern = regexp.MustCompile(`(?i)(?:(\d{1,6}):)?(\d{1,6}):(\d\d(?:[.,]\d+)?) ?([ap]m)? ?(z|utc|gmt|[-+]\d\d(?::?\d\d)?)?$`)
	// compactPattern is ISO 8601 with no colons, and daysPattern what pandas
	// puts before a span of time, or nothing.
	compactPattern = regexp.MustCompile(`^(\d{8})[T_](\d\d)(\d\d)(\d\d)`)
	daysPattern    = regexp.MustCompile(`^(?:(\d{1,5}) days?)?$`)
	// dayMonthPattern is a date that does not say which part is the day.
	dayMonthPattern = regexp.MustCompile(`^(\d\d?)([-/.])(\d\d?)[-/.](\d{4}|\d\d)$`)

	errNotTime   = errors.New("is not a number, a time such as 12:30:05.25, or a date and time such as 2024-01-31T12:30:05Z")
	errOpenOrder = errors.New("may have the day or the month first: say which with --date-order dmy or --date-order mdy")
)

// A calendar reads dates and times of day as seconds. A time with no zone is
// taken as UTC, since only differences matter.
type calendar struct {
	order string // "dmy", "mdy", or empty while open
	// openDate is the one date read while the order was open. The order does
	// not matter until a second one turns up.
	openDate string
	dated    bool // whether any time had a date
	// minutes counts the times that were only minutes and seconds.
	minutes int
}

func isDateOrClock(cell string) bool {
	_, err := new(calendar).parse(cell)
	return err == nil
}

func (c *calendar) parse(cell string) (float64, error) {
	if d, ok := parseSpan(cell); ok {
		return d.Seconds(), nil
	}
	cell = compactPattern.ReplaceAllString(cell, "$1 $2:$3:$4")
	date, seconds := cell, 0.0
	if m := clockPattern.FindStringSubmatch(cell); m != nil {
		date = strings.TrimRight(strings.TrimSuffix(cell, m[0]), "Tt_, ")
		hours, minutes, rest := decimal(m[1]), decimal(m[2]), decimal(m[3])
		if m[1] == "" && (date != "" || m[4] != "") { // hours and minutes
			hours, minutes, rest = minutes, rest, 0
		} else if rest >= 61 || m[1] != "" && minutes >= 60 {
			return 0, errNotTime
		} else if m[1] == "" && minutes < 60 {
			c.minutes++
		}
		if m[4] != "" {
			hours = float64(int(hours) % 12)
			if strings.EqualFold(m[4], "pm") {
				hours += 12
			}
		}
		seconds = hours*3600 + minutes*60 + rest - zoneSeconds(m[5])
		if days := daysPattern.FindStringSubmatch(date); days != nil {
			return decimal(days[1])*86400 + seconds, nil
		}
	}
	day, err := c.parseDate(date)
	c.dated = true
	return float64(day.Unix()) + seconds, err
}

// parseSpan reads a time with its unit, such as 250 ms, 1m30s or PT1.5S.
func parseSpan(cell string) (time.Duration, bool) {
	text := strings.TrimPrefix(strings.ToLower(cell), "pt")
	if at := strings.LastIndexAny(text, "0123456789") + 1; units[strings.TrimSpace(text[at:])] != "" {
		text = text[:at] + strings.TrimSuffix(units[strings.TrimSpace(text[at:])], "in") // min is m
	}
	d, err := time.ParseDuration(strings.Replace(text, ",", ".", 1))
	return d, err == nil
}

func (c *calendar) parseDate(date string) (time.Time, error) {
	layouts := []string{"2006-1-2", "2006/1/2", "2006.1.2", "20060102", "2 Jan 2006", "2 January 2006", "2-Jan-2006", "2-Jan-06", "Jan 2, 2006", "January 2, 2006", "Jan 2 2006"}
	if m := dayMonthPattern.FindStringSubmatch(date); m != nil {
		if c.order == "" {
			switch {
			case c.openDate != "" && c.openDate != date:
				return time.Time{}, errOpenOrder
			case m[2] == "." || decimal(m[1]) > 12:
				c.order = "dmy"
			case decimal(m[3]) > 12:
				c.order = "mdy"
			default:
				c.openDate = date
			}
		}
		date, layouts = m[1]+" "+m[3]+" "+m[4], []string{"2 1 2006", "2 1 06"}
		if c.order == "mdy" {
			layouts = []string{"1 2 2006", "1 2 06"}
		}
	}
	for _, layout := range layouts {
		if day, err := time.Parse(layout, date); err == nil {
			return day, nil
		}
	}
	return time.Time{}, errNotTime
}

// zoneSeconds returns how far a zone such as +05:30 is ahead of UTC.
func zoneSeconds(zone string) float64 {
	if zone == "" || zone[0] != '+' && zone[0] != '-' {
		return 0
	}
	seconds := decimal(zone[1:3])*3600 + decimal(strings.TrimPrefix(zone[3:], ":"))*60
	if zone[0] == '-' {
		return -seconds
	}
	return seconds
}

// decimal reads digits that a pattern has matched. Nothing is zero.
func decimal(digits string) float64 {
	v, _ := strconv.ParseFloat(strings.Replace(digits, ",", ".", 1), 64)
	return v
}
