// Package chart draws line and bar charts as SVG, for the commands' reports.
// A chart is a whole document with its own background, so it can be a file by
// itself or stand in a page. All text is escaped.
package chart
