//go:build !linux

package interp

func wantsHugeAdvice() bool { return false }

func adviseHuge([]page) {}
