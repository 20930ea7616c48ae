package replay

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/driftless/driftless/internal/wire"
)

// Overrides maps config keys to values that take the place of the input's own,
// as typed: a word, a number, or for seconds also a duration such as 80ms. An
// empty value overrides nothing.
type Overrides map[string]string

// apply writes the config out, changes the keys and reads it again, so that an
// override is checked just as a line is.
func (o Overrides) apply(m *wire.Message) error {
	var keys map[string]json.RawMessage
	if err := json.Unmarshal(wire.AppendLine(nil, m), &keys); err != nil {
		return err
	}
	changed := false
	for key, typed := range o {
		if typed != "" {
			keys[key], changed = asJSON(typed), true
		}
	}
	if !changed {
		return nil
	}
	line, err := json.Marshal(keys)
	if err != nil {
		return err
	}
	if err := new(wire.LineDecoder).Decode(line, m); err != nil {
		return fmt.Errorf("with the flags given, %w", err)
	}
	return nil
}

func asJSON(typed string) json.RawMessage {
	n, err := strconv.ParseFloat(typed, 64)
	if d, notDuration := time.ParseDuration(typed); notDuration == nil {
		n, err = d.Seconds(), nil
	}
	if err == nil && math.Abs(n) <= math.MaxFloat64 {
		return strconv.AppendFloat(nil, n, 'g', -1, 64)
	}
	word, _ := json.Marshal(strings.ToLower(typed)) // a string always marshals
	return word
}
