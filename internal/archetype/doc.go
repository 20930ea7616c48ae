// Package archetype hands out arche's storage as whole columns, which its
// queries only offer an entity at a time.
package archetype
