// SPDX-License-Identifier: MIT

package bslice

import (
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"bslice/internal/uapi"
)

// An Object is a *String, *Slice, *Table, *Sender or *Receiver.
type Object interface {
	io.Closer
	SetName(name string) error

	// share makes a descriptor to give away, which the caller must close.
	share(rights Rights) (int, error)
}

// Rights say what the holder of an object may do besides reading it. They can be
// narrowed, and never widened.
type Rights uint32

const (
	ReadOnly Rights = 0
	// Write allows writing or freezing a slice, and adding to a table.
	Write Rights = uapi.RIGHT_WRITE
	// Grow allows moving a slice past its capacity.
	Grow Rights = uapi.RIGHT_GROW
	// Edges allows mapping a first or last page that has bytes outside the window,
	// and so lets the holder reach those bytes.
	Edges Rights = uapi.RIGHT_EDGES
)

// A handle owns a descriptor. os.File keeps its number from being reused during a
// call, and closes it if the object is forgotten.
type handle struct {
	file *os.File
	raw  syscall.RawConn
}

func newHandle(fd int) handle {
	file := os.NewFile(uintptr(fd), "bslice")
	raw, _ := file.SyscallConn() // It fails only for a nil file.
	return handle{file, raw}
}

func dup(fd int) (int, error) {
	made, _, errno := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_DUPFD_CLOEXEC, 0)
	if errno != 0 {
		return -1, errno
	}
	return int(made), nil
}

// control calls f with the descriptor, which stays open until f returns.
func control(raw syscall.RawConn, f func(fd int) (int, error)) (result int, err error) {
	if raw.Control(func(fd uintptr) { result, err = f(int(fd)) }) != nil {
		return -1, ErrClosed
	}
	return result, err
}

func call[T any](h *handle, request uintptr, args *T) (int, error) {
	return control(h.raw, func(fd int) (int, error) { return ioctl(fd, request, args) })
}

// callWithSource is call, with *src in args set to the handle's own bytes.
func callWithSource[T any](h *handle, request uintptr, args *T, src *uapi.Span) (int, error) {
	return control(h.raw, func(fd int) (int, error) {
		*src = fdSpan(fd)
		return ioctl(fd, request, args)
	})
}

func (h *handle) close() error {
	// Closing a bslice descriptor has no other way to fail.
	if h.file.Close() != nil {
		return wrap("close", ErrClosed)
	}
	return nil
}

// SetName labels the object in /proc and in "bslice list". A name is up to 31
// printable ASCII characters other than space and slash.
func (h *handle) SetName(name string) error {
	var args uapi.SetNameArgs
	var err error = syscall.EINVAL

	if len(name) <= uapi.NAME_MAX && !strings.Contains(name, "\x00") {
		copy(args.Name[:], name)
		_, err = call(h, uapi.IOC_SET_NAME, &args)
	}
	err = explain(err, syscall.EINVAL, "a name is up to 31 printable ASCII characters, with no space or slash")
	return wrap(fmt.Sprintf("set name %q", name), err)
}
