package replica

import (
	"log/slog"
	"slices"
	"strings"

	"github.com/driftless/driftless/internal/wire"
)

// Protected is the variables that owners may not set.
//
// A name that no variable has may be declared later, or be left over, so it stops
// nothing else from working. But it may be misspelt, so until it is declared it protects
// every variable that is spelt nearly alike.
type Protected struct {
	names  []string
	logger *slog.Logger
	// declared is the protected variables, as of the last [Protected.Among].
	declared []string
	reported []string
}

// NewProtected takes the names that the game has given, and whom to tell of one that is no variable's.
func NewProtected(names []string, logger *slog.Logger) Protected {
	return Protected{names: names, logger: logger}
}

// Has reports whether a variable is protected.
func (p *Protected) Has(name string) bool { return slices.Contains(p.declared, name) }

// Among returns which of the variables are protected. It comes before a client is
// welcomed, when the game has had its time to declare them.
func (p *Protected) Among(variables []wire.Declaration) []string {
	p.declared = nil
	for _, name := range p.names {
		if wire.Index(variables, name) >= 0 {
			p.declared = append(p.declared, name)
			continue
		}
		var alike []string
		for _, v := range variables {
			if !slices.Contains(p.names, v.Name) && misspells(name, v.Name) {
				alike = append(alike, v.Name)
			}
		}
		p.declared = append(p.declared, alike...)
		if !slices.Contains(p.reported, name) {
			p.reported = append(p.reported, name)
			p.logger.Error("ServerVars names a variable that is not declared: correct the name, or declare it before clients join",
				"name", name, "protected_in_its_place", alike)
		}
	}
	return p.declared
}

// misspells reports whether two names differ only in case, and by one slip in three
// letters, up to two. A slip adds, drops or changes a letter, or swaps two.
func misspells(a, b string) bool {
	return withinSlips(strings.ToLower(a), strings.ToLower(b), min(max(len(a), len(b))/3, 2))
}

func withinSlips(a, b string, slips int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) <= slips
	}
	if slips == 0 {
		return false
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return withinSlips(a[1:], b, slips-1) || withinSlips(a, b[1:], slips-1) || withinSlips(a[1:], b[1:], slips-1) ||
		swapped && withinSlips(a[2:], b[2:], slips-1)
}
