// Package metrics gives Prometheus a netsync server's statistics. It is apart
// from netsync so that only a program which wants Prometheus links it.
package metrics
