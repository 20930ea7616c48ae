package send

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/driftless/driftless/internal/timeline"
)

// versionChain holds some versions of one entity's component, the newest first.
type versionChain struct {
	pages    *pages
	parts    int
	versions []version
	words    []int64
}

// maxChain bounds how many versions are read for one snapshot.
const maxChain = 256

// open starts the chain, which is valid until the next, at an entity's newest version.
func (c *Components) open(l *componentLog, h *componentHead) *versionChain {
	chain := &c.chain
	chain.pages, chain.parts = c.pages, len(l.Parts)
	chain.versions, chain.words = append(chain.versions[:0], h.version), append(slices.Grow(chain.words[:0], 1), l.wordsOf(h)...)
	return chain
}

func (c *versionChain) oldest() *version { return &c.versions[len(c.versions)-1] }

// wordsOf returns those of the n'th version, or nil if that is a removal.
func (c *versionChain) wordsOf(n int) []int64 {
	if !c.versions[n].present {
		return nil
	}
	return c.words[n*c.parts:][:c.parts]
}

// back adds the version before the oldest. It is false if there was none, or it is no longer kept.
func (c *versionChain) back() bool {
	record := varints(c.pages.read(c.oldest().earlier))
	if record == nil {
		return false
	}
	before := version{earlier: address(record.unsigned())}
	flags := record.unsigned()
	before.serial, before.present = uint32(flags>>1), flags&1 != 0
	before.tick, record = timeline.Tick(math.Float64frombits(binary.LittleEndian.Uint64(record))), record[8:]
	c.versions, c.words = append(c.versions, before), append(c.words, c.words[len(c.words)-c.parts:]...)
	words := c.words[len(c.words)-c.parts:]
	for place := record.unsigned(); place != 0; place = record.unsigned() {
		words[place-1] = record.signed()
	}
	return true
}

// dropNewer keeps only the oldest version.
func (c *versionChain) dropNewer() {
	c.versions[0] = *c.oldest()
	c.versions, c.words = c.versions[:1], c.words[:copy(c.words, c.words[len(c.words)-c.parts:])]
}

// backTo goes back to a version, or as near to it as is kept.
func (c *versionChain) backTo(serial uint32) {
	for c.oldest().serial != serial && c.back() {
		if last := len(c.versions) - 1; last == 2 {
			// Only the two ends are wanted.
			c.versions[1] = c.versions[last]
			copy(c.words[c.parts:], c.words[last*c.parts:])
			c.versions, c.words = c.versions[:last], c.words[:last*c.parts]
		}
	}
}
