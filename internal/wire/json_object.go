package wire

import (
	"encoding/base64"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-gl/mathgl/mgl64"

	"github.com/driftless/driftless/interp"
)

// maxKeys bounds the keys of one line, which are searched one by one.
const maxKeys = 64

// object hands out the members of one line by key. It keeps the first error,
// so that a reader can ask for everything and check once. A missing key gives
// the zero value, and a key that nobody asked for is unknown.
type object struct {
	members []member
	err     error
}

type member struct {
	key   []byte
	value raw
	asked bool
}

func (o *object) load(line raw) {
	o.members = o.members[:0]
	o.err = nil
	for key, value := range line.members() {
		if len(o.members) == maxKeys {
			o.fail("there are more than %d keys", maxKeys)
			return
		}
		if slices.ContainsFunc(o.members, func(m member) bool { return string(m.key) == string(key) }) {
			o.fail("key %.60q comes twice", key)
		}
		o.members = append(o.members, member{key: key, value: value})
	}
}

func (o *object) fail(format string, args ...any) { o.check(fmt.Errorf(format, args...)) }

func (o *object) check(err error) {
	if o.err == nil {
		o.err = err
	}
}

func (o *object) refuse(key, want string) { o.fail("%s is %v: it must be %s", key, o.get(key), want) }

func (o *object) get(key string) raw {
	for i := range o.members {
		if m := &o.members[i]; string(m.key) == key {
			m.asked = true
			return m.value
		}
	}
	return nil
}

func (o *object) has(key string) bool { return o.get(key) != nil }

func (o *object) require(keys ...string) {
	for _, key := range keys {
		if !o.has(key) {
			o.fail("%s is missing", key)
		}
	}
}

func (o *object) either(a, b string) {
	if o.has(a) && o.has(b) {
		o.fail("%s and %s are both given: keep one", a, b)
	}
}

// number refuses a value beyond interp.MaxMagnitude, which later arithmetic could
// overflow on.
func (r raw) number() (float64, bool) {
	if !r.isNumber() {
		return 0, false
	}
	n, err := strconv.ParseFloat(string(r), 64)
	return n, err == nil && math.Abs(n) <= interp.MaxMagnitude
}

// numbers reads an array of exactly len(into) numbers.
func (r raw) numbers(into []float64) bool {
	if r[0] != '[' {
		return false
	}
	count := 0
	for part := range r.parts() {
		n, ok := part.number()
		if !ok || count == len(into) {
			return false
		}
		into[count] = n
		count++
	}
	return count == len(into)
}

const inRange = "within ±1e18"

func (o *object) number(key string) float64 {
	r := o.get(key)
	if r == nil {
		return 0
	}
	n, ok := r.number()
	if !ok {
		o.refuse(key, "a number "+inRange)
		return 0
	}
	return n
}

// positive reads a setting whose zero would be taken for its default.
func (o *object) positive(key string) float64 {
	n := o.number(key)
	if n <= 0 && o.has(key) {
		o.refuse(key, "above 0")
	}
	return n
}

func (o *object) vector(key string) (v mgl64.Vec3) {
	if r := o.get(key); r != nil && !r.numbers(v[:]) {
		o.refuse(key, "[x,y,z], each a number "+inRange)
	}
	return v
}

// integer reads a whole number from least to MaxID.
func (o *object) integer(key string, least uint64) uint64 {
	r := o.get(key)
	if r == nil {
		return 0
	}
	n, err := strconv.ParseUint(string(r), 10, 64)
	if err != nil {
		// Some languages write every number as 7.0. At MaxID a float may
		// already have been rounded to another id.
		n = math.MaxUint64
		if f, ok := r.number(); ok && f >= 0 && f < MaxID && f == math.Trunc(f) {
			n = uint64(f)
		}
	}
	if n < least || n > MaxID {
		o.refuse(key, fmt.Sprintf("a whole number from %d to 2^53", least))
		return 0
	}
	return n
}

func (o *object) flag(key string) bool {
	r := o.get(key)
	if r != nil && r[0] != 't' && r[0] != 'f' {
		o.refuse(key, "true or false")
	}
	return r != nil && r[0] == 't'
}

func (o *object) text(key string, limit int) string {
	r := o.get(key)
	if r == nil {
		return ""
	}
	if r[0] == '"' {
		if s := r.unquoted(); len(s) <= limit {
			return string(s)
		}
	}
	o.refuse(key, fmt.Sprintf("a string of at most %d bytes", limit))
	return ""
}

// index returns which of the names the value is, or -1.
func (r raw) index(names []string) int {
	if r[0] != '"' {
		return -1
	}
	s := r.unquoted()
	return slices.IndexFunc(names, func(name string) bool { return name == string(s) })
}

func oneOf(names []string) string { return `one of "` + strings.Join(names, `", "`) + `"` }

func (o *object) choice(key string, names []string) int {
	r := o.get(key)
	if r == nil {
		return 0
	}
	i := r.index(names)
	if i < 0 {
		o.refuse(key, oneOf(names))
	}
	return max(i, 0)
}

// maxSeconds admits Unix times, and leaves room to subtract any two times.
const maxSeconds = 4e9

func (o *object) seconds(key string) time.Duration {
	n := o.number(key)
	if math.Abs(n) > maxSeconds {
		o.refuse(key, "in seconds, within ±4e9")
		return 0
	}
	whole, part := math.Modf(n)
	return time.Duration(whole)*time.Second + time.Duration(math.Round(part*1e9))
}

// data reads a payload: the text of any JSON value, or bytes in base64.
func (o *object) data() []byte {
	o.either("data", "data_base64")
	data := []byte(o.get("data"))
	if o.has("data_base64") {
		var err error
		data, err = base64.StdEncoding.DecodeString(o.text("data_base64", MaxLine))
		if err != nil {
			o.refuse("data_base64", "base64 with padding")
		}
	}
	if len(data) > MaxData {
		o.fail("data has %d bytes: the most is %d", len(data), MaxData)
	}
	return data
}
