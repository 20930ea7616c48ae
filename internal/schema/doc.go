// Package schema describes a game's pointer-free struct as a flat list of parts, each one
// number or boolean.
//
//   - A [Type] is what both ends of a connection can know: names, kinds and precisions.
//   - Words are a type's parts as whole numbers. Two values are equal if their words are.
//   - A [Binding] reads a Go value into words, and writes a [Value] back.
//   - A [Mapping] pairs the parts of two versions of a type by their names.
package schema
