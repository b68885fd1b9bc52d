// SPDX-License-Identifier: MIT

package bslice

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// A poller is a handle that waits in the runtime's poller, and so ties up no thread.
// Goroutines take turns at it, because a context ends a wait by setting the file's
// one deadline.
type poller struct {
	handle
	turns

	// The wait in progress, for whoever has the turn. step is bound once, so that a
	// wait that need not sleep allocates nothing.
	ctx  context.Context
	try  func(fd uintptr) bool
	stop func()
	step func(fd uintptr) bool
}

// newPoller takes over fd, and closes it on failure.
func newPoller(fd int) (*poller, error) {
	flags, _, _ := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_GETFL, 0)

	// os.NewFile registers only a descriptor with O_NONBLOCK. Other processes may
	// share that flag, so it is put back, and each call passes NOWAIT instead.
	syscall.SetNonblock(fd, true)
	p := &poller{handle: newHandle(fd), turns: turns{handOver: make(chan struct{}, 1)}}
	p.step = p.tryOrWatch
	syscall.SetNonblock(fd, flags&syscall.O_NONBLOCK != 0)

	if err := p.file.SetDeadline(time.Time{}); err != nil {
		p.close()
		return nil, fmt.Errorf("the runtime's poller refused the descriptor: %w", err)
	}
	return p, nil
}

// await calls try now and after each event, until it returns true. loop is the Read
// or Write of p.raw. The caller has the turn, and must not wrap the error.
func (p *poller) await(ctx context.Context, op string, loop func(func(uintptr) bool) error,
	try func(fd uintptr) bool) error {
	p.ctx, p.try = ctx, try
	err := loop(p.step)
	if p.stop != nil {
		p.stop()
	}
	p.ctx, p.try, p.stop = nil, nil, nil
	if errors.Is(err, os.ErrDeadlineExceeded) {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		// A Conn has set it.
		return os.ErrDeadlineExceeded
	}
	if err == nil {
		return nil
	}
	// After EPOLLERR the runtime refuses to wait until the next event, though the file is open.
	done := false
	if p.raw.Control(func(fd uintptr) { done = try(fd) }) != nil {
		return wrap(op, ErrClosed)
	}
	if !done {
		return wrap(op, syscall.EPROTO)
	}
	return nil
}

// tryOrWatch starts to watch the context before the first sleep.
func (p *poller) tryOrWatch(fd uintptr) bool {
	if p.try(fd) {
		return true
	}
	if p.stop == nil && p.ctx.Done() != nil {
		p.stop = p.interruptWhenDone(p.ctx)
	}
	return false
}

// interruptWhenDone returns a function that stops it and leaves no deadline behind.
func (p *poller) interruptWhenDone(ctx context.Context) (stop func()) {
	finished := make(chan struct{})
	interrupted := make(chan bool)

	go func() {
		select {
		case <-ctx.Done():
			p.file.SetDeadline(time.Unix(1, 0))
			interrupted <- true
		case <-finished:
			interrupted <- false
		}
	}()
	return func() {
		close(finished)
		if <-interrupted {
			p.file.SetDeadline(time.Time{})
		}
	}
}
