// Package outfile writes a file whole or not at all.
package outfile
