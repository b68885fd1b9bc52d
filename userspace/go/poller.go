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
}

// newPoller takes over fd, and closes it on failure.
func newPoller(fd int) (*poller, error) {
	flags, _, _ := syscall.Syscall(syscall.SYS_FCNTL, uintptr(fd), syscall.F_GETFL, 0)

	// os.NewFile registers only a descriptor with O_NONBLOCK. Other processes may
	// share that flag, so it is put back, and each call passes NOWAIT instead.
	syscall.SetNonblock(fd, true)
	p := &poller{newHandle(fd), turns{handOver: make(chan struct{}, 1)}}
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
	if ctx.Done() != nil {
		defer p.interruptWhenDone(ctx)()
	}
	err := loop(try)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return ctx.Err()
	}
	if err != nil {
		return wrap(op, ErrClosed)
	}
	return nil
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
