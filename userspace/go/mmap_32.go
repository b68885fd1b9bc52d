// SPDX-License-Identifier: MIT

//go:build linux && (386 || arm)

package bslice

import "syscall"

const (
	sysMmap  = syscall.SYS_MMAP2
	mmapUnit = 4096 // of its offset
)
