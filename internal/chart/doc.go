// Package chart draws the commands' charts. All text is escaped.
//
// [Bars] is a whole SVG document with its own background, so it can be a file by itself. A [Plot] is
// for a page: its text is HTML, which keeps its size on any screen, around lines that stretch.
package chart
