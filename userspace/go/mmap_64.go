// SPDX-License-Identifier: MIT

//go:build linux && (amd64 || arm64 || loong64 || riscv64)

package bslice

import "syscall"

const (
	sysMmap  = syscall.SYS_MMAP
	mmapUnit = 1 // of its offset
)
