// Package textfile reads the lines of a text file however it was saved: as
// UTF-8 or UTF-16, with or without a byte order mark, and with lines that end
// in LF, CRLF or CR. [Printable] makes a file's name or text safe to show.
package textfile
