// SPDX-License-Identifier: MIT

package bslice

// Writing frames to a connection's socket. The caller has the output's turn.

import (
	"os"
	"sync/atomic"
	"syscall"
	"unsafe"
)

// All but flushing and the atomic fields are for whoever has the turn.
type output struct {
	half
	// Whoever has or next gets the turn must call catchUp.
	due atomic.Bool
	// Set once frameMoved is written.
	sender   atomic.Pointer[Sender]
	maxCopy  int // the longest message that the peer's ring copies
	flushing bool

	rest    []byte // the part of a frame that the socket has not taken
	hasRest atomic.Bool

	greeted, ended bool
}

// A writing is the greeting, a header, the bytes and their padding, less what is written.
type writing struct {
	start struct {
		greeting
		frame
	}
	parts [3][]byte
	fd    int // goes with the first byte
	begun bool
}

func (w *writing) left() int {
	return len(w.parts[0]) + len(w.parts[1]) + len(w.parts[2])
}

// writeTo gives EAGAIN if the socket is full before the end.
func (w *writing) writeTo(sock int) error {
	for w.left() > 0 {
		n, err := w.writeOnce(sock)
		if err != nil {
			return err
		}
		w.begun, w.fd = true, noFD
		for i, part := range w.parts {
			used := lesser(n, len(part))
			w.parts[i], n = part[used:], n-used
		}
	}
	return nil
}

func (w *writing) writeOnce(sock int) (int, error) {
	// Such a frame is only a header.
	if w.fd != noFD {
		return syscall.SendmsgN(sock, w.parts[0], syscall.UnixRights(w.fd), nil, syscall.MSG_NOSIGNAL)
	}
	var vector [len(w.parts)]syscall.Iovec
	for i, part := range w.parts {
		if len(part) > 0 {
			vector[i].Base = &part[0]
			vector[i].SetLen(len(part))
		}
	}
	// The runtime deals with SIGPIPE, as it does for package net.
	n, _, errno := syscall.Syscall(syscall.SYS_WRITEV, uintptr(sock), uintptr(unsafe.Pointer(&vector)), uintptr(len(vector)))
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

// writeAll gives ErrWouldBlock only if it may not wait, and then no deadline applies.
func (c *Conn) writeAll(write func(sock int) error, wait bool) (err error) {
	if wait {
		err = onSocket(c.raw.Write, write)
	} else {
		_, err = control(c.raw, func(sock int) (int, error) { return 0, write(sock) })
	}
	if err == syscall.EPIPE || err == syscall.ECONNRESET {
		return errPeerGone
	}
	return cause(err)
}

func isWait(err error) bool {
	return err == ErrWouldBlock || err == os.ErrDeadlineExceeded
}

// writeRest returns nil once the socket has all of the last frame.
func (c *Conn) writeRest(wait bool) error {
	if c.out.rest == nil {
		return nil
	}
	w := &writing{parts: [3][]byte{c.out.rest}, fd: noFD}
	err := c.writeAll(func(sock int) error {
		err := w.writeTo(sock)
		// Close waits for this function, and then reports what is left.
		c.out.hasRest.Store(err == ErrWouldBlock)
		return err
	}, wait)
	if c.out.rest = w.parts[0]; err == nil || err == errPeerGone {
		c.out.rest = nil
	} else if !isWait(err) && err != ErrClosed {
		return c.fail(err)
	}
	return err
}

// writeFrame writes all of f or none of it, but may leave its end to writeRest, which must
// have succeeded. With a zero f it only greets.
func (c *Conn) writeFrame(f frame, data []byte, fd int, wait bool) error {
	w := &writing{fd: fd}

	w.start.greeting, w.start.frame = greeting{magic, version, uint64(c.options.MaxLen)}, f
	start := (*[2 * frameSize]byte)(unsafe.Pointer(&w.start))[:]
	if f.kind() == 0 {
		start = start[:frameSize]
	}
	if c.out.greeted {
		start = start[frameSize:]
	}
	w.parts = [3][]byte{start, data, padding[:f.size()-frameSize-len(data)]}

	err := c.writeAll(w.writeTo, wait)
	if !w.begun {
		return err
	}
	c.out.greeted = true
	switch {
	case isWait(err):
		c.out.rest = make([]byte, 0, w.left())
		for _, part := range w.parts {
			c.out.rest = append(c.out.rest, part...)
		}
		c.out.hasRest.Store(true)
		c.out.due.Store(true)
		return nil
	case err == nil || err == errPeerGone || err == ErrClosed:
		return err
	}
	// Nothing could follow half of a frame.
	return c.fail(err)
}

// leaveOutput first says what is due. If the socket is full, a goroutine keeps the turn.
func (c *Conn) leaveOutput() {
	for {
		if c.out.due.Load() && isWait(c.catchUp(false)) {
			c.setFlushing(true)
			go c.flush()
			return
		}
		c.out.leave()
		// A goroutine that could not get the turn has set due, and left its work to us.
		if !c.out.due.Load() || !c.out.tryEnter() {
			return
		}
	}
}

// flush waits with no deadline, since it finishes what the program was told is sent.
func (c *Conn) flush() {
	c.catchUp(true)
	c.setFlushing(false)
	c.leaveOutput()
}

func (c *Conn) setFlushing(flushing bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.out.flushing = flushing
	c.applyWriteDeadline()
}

// tryOutput says what is due, or leaves that to the turn's holder. It never waits.
func (c *Conn) tryOutput() {
	if c.out.due.Load() && c.out.tryEnter() {
		c.leaveOutput()
	}
}

func (c *Conn) nudgeOutput() {
	c.out.due.Store(true)
	c.tryOutput()
}
