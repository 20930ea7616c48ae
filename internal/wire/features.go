package wire

import "slices"

// Features is a set of additions to version 1 of the protocol. Each end names those
// that it understands, and is sent nothing else.
type Features uint8

const (
	// Acks has a client say which snapshot it has read, with [TypeAck].
	Acks Features = 1 << iota
	// Parts lets a server send a large payload a piece at a time. See [Frame.Part].
	Parts
	// Drops has a server say which inputs its game will never read, with [TypeDropped].
	Drops
	// Components has a server send the game's components, with [TypeComponent].
	Components
	// Prediction lets a client send commands, and has a server answer with states.
	Prediction
	// Moves lets a worker send a client on to another, with [TypeMove].
	Moves

	// AllFeatures is what this build understands.
	AllFeatures = Acks | Parts | Drops | Components | Prediction | Moves
)

// featureNames is in the order of the bits.
var featureNames = []string{"acks", "parts", "drops", "components", "prediction", "moves"}

// Has reports whether the set has all of some features.
func (f Features) Has(some Features) bool { return f&some == some }

func readFeatures(o *object) Features { return FeaturesNamed(readNames(o, "features")) }

// FeaturesNamed ignores a name that it does not know, which is a later build's.
func FeaturesNamed(names []string) (f Features) {
	for _, name := range names {
		if bit := slices.Index(featureNames, name); bit >= 0 {
			f |= 1 << bit
		}
	}
	return f
}

func writeFeatures(l Line, f Features) Line { return writeNames(l, "features", f.Names()) }

// Names is the inverse of [FeaturesNamed].
func (f Features) Names() (names []string) {
	for bit, name := range featureNames {
		if f.Has(1 << bit) {
			names = append(names, name)
		}
	}
	return names
}
