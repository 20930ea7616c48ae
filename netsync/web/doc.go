// Package web serves the browser client, and a viewer that shows a live world.
//
// The client is a set of ES modules with no dependencies. Mount [Client] beside
// a netsync.Server, and a page can import it with no build step. This directory
// is also an npm package. [Viewer] serves a whole page, for a look at any
// server. The manual is docs/browser.md.
package web
