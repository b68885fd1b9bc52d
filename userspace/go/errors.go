// SPDX-License-Identifier: MIT

package bslice

import (
	"fmt"
	"io/fs"
	"syscall"
)

// Errors for errors.Is. All but ErrClosed are the kernel's error numbers, so
// those of bslice(4) match too. A missing right matches fs.ErrPermission, and
// so does a /dev/bslice that this user may not open.
var (
	ErrClosed     error = fs.ErrClosed     // This object is closed.
	ErrNoDevice   error = syscall.ENODEV   // The module is not loaded.
	ErrType       error = syscall.EBADFD   // The object is not of the type asked for.
	ErrRange      error = syscall.ERANGE   // A size, bound or index is out of range.
	ErrBusy       error = syscall.EBUSY    // Freeze met another writer or a borrower, or another process is receiving.
	ErrTooLong    error = syscall.EMSGSIZE // The receiver accepts nothing so long.
	ErrInvalid    error = syscall.EILSEQ   // The channel takes only valid UTF-8.
	ErrNoReceiver error = syscall.EPIPE    // The other end is closed, or has cut this one off.
	ErrWouldBlock error = syscall.EAGAIN   // TrySend or TryRecv would have to wait.
)

// An Error is the failure of an operation. io.EOF, a context's error and the error
// of a function that borrows are returned as they are.
type Error struct {
	Op  string
	Err error
}

// What the module means by an error number, where the usual words would mislead.
var causes = map[syscall.Errno]string{
	syscall.EACCES:    "the object lacks the right to do that",
	syscall.EAGAIN:    "the call would have to wait",
	syscall.EBADFD:    "not a bslice object of the expected type",
	syscall.EBADMSG:   "the message did not carry exactly one descriptor",
	syscall.EBUSY:     "another handle, borrower or pin can still write the slice",
	syscall.EDQUOT:    "the user's bslice memory would pass /sys/module/bslice/parameters/user_limit",
	syscall.EFBIG:     "larger than the limit: 512 GiB for an object, 1 GiB for a channel",
	syscall.EMSGSIZE:  "longer than the receiver accepts",
	syscall.ENODEV:    "there is no " + devicePath + ": load the module with 'sudo modprobe bslice'",
	syscall.ENOENT:    "the table has no such string",
	syscall.ENOMEM:    "out of memory, in the cgroup or on the machine, or past /sys/module/bslice/parameters/total_limit",
	syscall.ENOSPC:    "no room is left, and the slice may not grow",
	syscall.ENOTTY:    "the call is unknown: the module may be older than the program",
	syscall.ENXIO:     "the slice shares a page with its neighbours and lacks Edges: use ReadAt and WriteAt",
	syscall.EOVERFLOW: "too large for a 32-bit process",
	syscall.EPIPE:     "the other end is closed",
	syscall.EPROTO:    "another holder of the receiver has damaged its cursor",
	syscall.ERANGE:    "a size, bound or index is out of range",
}

func (e *Error) Error() string {
	cause := e.Err.Error()
	if errno, ok := e.Err.(syscall.Errno); ok && causes[errno] != "" {
		cause = causes[errno]
	}
	return "bslice: " + e.Op + ": " + cause
}

func (e *Error) Unwrap() error { return e.Err }

// An InvalidError tells why a channel with ValidOnly refused a message. It matches
// ErrInvalid.
type InvalidError struct {
	Offset int // of the first byte that is not UTF-8
}

func (e *InvalidError) Error() string { return fmt.Sprintf("invalid UTF-8 at byte %d", e.Offset) }
func (e *InvalidError) Unwrap() error { return ErrInvalid }

// An explained error matches its number, but has words that fit one call better.
type explained struct {
	errno syscall.Errno
	cause string
}

func (e explained) Error() string { return e.cause }
func (e explained) Unwrap() error { return e.errno }

// explain gives err those words if it is errno.
func explain(err error, errno syscall.Errno, cause string) error {
	if err == errno {
		return explained{errno, cause}
	}
	return err
}

// wrap is called once for each error, by the exported function.
func wrap(op string, err error) error {
	if err == nil {
		return nil
	}
	return &Error{op, err}
}

// withoutPath drops the made-up file name from an error of os.File.
func withoutPath(err error) error {
	if named, ok := err.(*fs.PathError); ok {
		return named.Err
	}
	return err
}
