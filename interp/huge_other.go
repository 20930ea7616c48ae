//go:build !linux

package interp

func adviseHuge([]page) {}
