// Package restamp moves a sender's timestamps onto another timeline, so that
// its waypoints can be forwarded as they are instead of buffered and resampled.
package restamp
