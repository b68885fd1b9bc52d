// SPDX-License-Identifier: MIT

package bslice

// The parts of a connection. docs/protocol.md has what they say on the socket.
//
// conn_input.go and conn_output.go read and write frames, and conn_move.go says all that is
// no message. conn_read.go and conn_write.go choose between the socket and the channels.
//
// Each direction has a turn, whose holder may sleep. The holder of one only ever tries for
// the other, and leaves a note if that fails. So does whatever ends the connection: it wakes
// the holders, and they clean up as they leave.

import (
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"syscall"

	"bslice/internal/uapi"
)

// A Conn carries messages both ways between two processes. It starts on a Unix socket.
// After 256 messages or 1 MiB in one direction it moves to a channel each way, if both
// sides can use the module and no limit refuses. Messages look the same on either
// transport, and stay in order across the move.
//
// It is a net.Conn, whose Read and Write ignore the bounds of messages. Deadlines apply to
// the methods for messages too, and a call that times out leaves the connection usable.
// Errors other than io.EOF are a *net.OpError.
//
// Bad input from the peer ends the connection: the messages before it are delivered, and
// then each call fails with the cause, which matches EPROTO or ErrTooLong. If the peer dies,
// its whole messages are delivered and then io.EOF, or io.ErrUnexpectedEOF if it cut one short.
type Conn struct {
	sock    *net.UnixConn
	raw     syscall.RawConn
	options ConnOptions // with the MaxLen in force
	role    role
	peerMax atomic.Int64 // unknownLimit until the peer has greeted

	closed  atomic.Bool
	failure atomic.Pointer[error] // what ended the connection

	// mu guards changed, the deadlines, out.flushing, and setting in.receiver and
	// out.sender. It is never held in a wait.
	mu      sync.Mutex
	changed chan struct{} // made by a waiter, and closed when it has to look again

	in   input
	out  output
	move move
}

// How a side got its socket. It is the badge of the sender that it offers.
type role uint8

const (
	roleUnknown role = iota
	roleAccepted
	roleConnected
)

const (
	defaultMaxLen = 64 << 20
	unknownLimit  = -1
)

var (
	errPeerGone  error = explained{syscall.EPIPE, "the peer has closed the connection, or its receiving half"}
	errWriteShut error = explained{syscall.EPIPE, "this side has closed its sending half"}
	errReadShut  error = explained{syscall.EPIPE, "this side has closed its receiving half"}
	errUnsent    error = explained{syscall.ECONNABORTED, "the peer had no room for the end of the last message, which is lost"}
)

// connClosed matches both this package's error and package net's.
type connClosed struct{}

func (connClosed) Error() string        { return net.ErrClosed.Error() }
func (connClosed) Is(target error) bool { return target == net.ErrClosed || target == ErrClosed }

func newConn(sock *net.UnixConn, role role, options ConnOptions) *Conn {
	if options.MaxLen == 0 {
		options.MaxLen = defaultMaxLen
	}
	options.MaxLen = int(lesser(int64(options.MaxLen), uapi.LEN_MAX))
	c := &Conn{sock: sock, role: role, options: options}
	c.raw, _ = sock.SyscallConn() // It fails only for a nil socket.
	c.peerMax.Store(unknownLimit)
	c.in.handOver, c.out.handOver = make(chan struct{}, 1), make(chan struct{}, 1)
	c.in.unclaimedFD, c.in.attachedFD = noFD, noFD
	c.move.offerFD.Store(noFD)
	c.move.wanted.Store(options.NeedModule)
	c.nudgeOutput()
	return c
}

// LocalAddr returns the socket's address, a *net.UnixAddr.
func (c *Conn) LocalAddr() net.Addr { return c.sock.LocalAddr() }

// RemoteAddr returns the address of the peer's socket.
func (c *Conn) RemoteAddr() net.Addr { return c.sock.RemoteAddr() }

// Peer returns the peer's process ID and effective user and group, as the kernel saw them
// when it connected or listened. Pid is 0 if it is outside this PID namespace.
func (c *Conn) Peer() (peer *syscall.Ucred, err error) {
	_, err = control(c.raw, func(fd int) (_ int, err error) {
		peer, err = syscall.GetsockoptUcred(fd, syscall.SOL_SOCKET, syscall.SO_PEERCRED)
		return 0, err
	})
	return peer, c.wrap("peer", err)
}

// Close ends every call that is waiting, and lets go of what the peer had queued. What was
// sent is still delivered, with the one exception that Send describes.
func (c *Conn) Close() error {
	if c.closed.Swap(true) {
		return c.wrap("close", ErrClosed)
	}
	c.closeReceiver()
	c.closeSender()
	c.sock.Close()
	c.nudgeInput()
	c.nudgeOutput()
	if c.out.hasRest.Load() {
		return c.wrap("close", errUnsent)
	}
	return nil
}

// CloseRead drops what was not received, and makes the peer's sends fail. Receiving then
// gives io.EOF, even in a call that was waiting.
func (c *Conn) CloseRead() error {
	if c.closed.Load() {
		return c.wrap("close", ErrClosed)
	}
	c.in.shut.Store(true)
	c.shutDown(syscall.SHUT_RD)
	c.closeReceiver()
	c.nudgeInput()
	c.nudgeOutput()
	return nil
}

// CloseWrite gives the peer end of file after what was sent. It never waits, and ends
// a send that is waiting.
func (c *Conn) CloseWrite() error {
	if c.closed.Load() {
		return c.wrap("close", ErrClosed)
	}
	// The socket stays open, so that this side can still offer a channel for the other way.
	c.out.shut.Store(true)
	c.closeSender()
	c.nudgeOutput()
	return nil
}

// shutDown ends the socket's input, and perhaps its output.
func (c *Conn) shutDown(how int) {
	c.raw.Control(func(fd uintptr) {
		syscall.Shutdown(int(fd), how)
		// A peer that polls for room is not woken until there is some.
		b := blocks.Get().(*block)
		for n := 1; n > 0; {
			n, _ = syscall.Read(int(fd), b[:])
		}
		blocks.Put(b)
	})
}

// fail ends the connection, and returns the first error that did.
func (c *Conn) fail(err error) error {
	if c.failure.CompareAndSwap(nil, &err) {
		c.shutDown(syscall.SHUT_RDWR)
		c.closeReceiver()
		c.closeSender()
		c.out.due.Store(true)
	}
	return *c.failure.Load()
}

// ended returns why nothing more can be said, or nil.
func (c *Conn) ended() error {
	if c.closed.Load() {
		return ErrClosed
	}
	if err := c.failure.Load(); err != nil {
		return *err
	}
	return nil
}

// The caller has made sure that no receiver is made after this.
func (c *Conn) closeReceiver() {
	c.mu.Lock()
	r := c.in.receiver.Load()
	c.wakeWaiters()
	c.mu.Unlock()
	if r != nil {
		// A borrower would keep the channel open.
		r.CutOff(uint64(c.role))
		r.Close()
	}
}

// The caller has made sure that no sender is set after this.
func (c *Conn) closeSender() {
	c.mu.Lock()
	s := c.out.sender.Load()
	c.applyWriteDeadline()
	c.wakeWaiters()
	c.mu.Unlock()
	if s != nil {
		s.Close()
	}
}

// wrap is called once for each error, by the exported method.
func (c *Conn) wrap(op string, err error) error {
	if err == nil || err == io.EOF {
		return err
	}
	return netError(op, c.LocalAddr(), c.RemoteAddr(), err)
}

func netError(op string, source, addr net.Addr, err error) error {
	err = cause(err)
	if errno, ok := err.(syscall.Errno); ok && causes[errno] != "" {
		err = explained{errno, causes[errno]}
	}
	if err == ErrClosed {
		err = connClosed{}
	}
	return &net.OpError{Op: op, Net: "unix", Source: source, Addr: addr, Err: err}
}

// cause drops the name of the inner operation that failed.
func cause(err error) error {
	switch outer := err.(type) {
	case *Error:
		err = outer.Err
	case *net.OpError:
		err = outer.Err
	}
	if errors.Is(err, net.ErrClosed) {
		return ErrClosed
	}
	return err
}

func lesser[T ~int | ~int64 | ~uint64](a, b T) T {
	if a < b {
		return a
	}
	return b
}
