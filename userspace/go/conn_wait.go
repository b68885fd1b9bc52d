// SPDX-License-Identifier: MIT

package bslice

import (
	"os"
	"sync/atomic"
	"time"
)

// A half is what the two directions of a connection have in common.
type half struct {
	turns
	shut    atomic.Bool // by CloseRead or CloseWrite
	traffic uint64      // for whoever has the turn

	// The poller's deadline ends only a wait, and most calls on a channel never get there.
	deadline time.Time
	expiry   atomic.Int64 // the same as a time since epoch, or 0
}

const century = 100 * 365 * 24 * time.Hour

var (
	epoch   = time.Now()
	longAgo = time.Unix(1, 0)
)

// The caller holds the connection's mu.
func (h *half) setDeadline(t time.Time) {
	h.deadline = t
	if t.IsZero() {
		h.expiry.Store(0)
	} else {
		// t may have no monotonic reading, and the wall clock may have been set since epoch.
		h.expiry.Store(int64(lesser(time.Until(t), century)+time.Since(epoch)) | 1)
	}
}

func (h *half) timedOut() error {
	if expiry := h.expiry.Load(); expiry != 0 && (expiry < 0 || int64(time.Since(epoch)) >= expiry) {
		return os.ErrDeadlineExceeded
	}
	return nil
}

// SetDeadline sets both deadlines.
func (c *Conn) SetDeadline(t time.Time) error {
	if err := c.SetReadDeadline(t); err != nil {
		return err
	}
	return c.SetWriteDeadline(t)
}

// SetReadDeadline is net.Conn's, and applies to Recv, Take, Borrow and Move too.
func (c *Conn) SetReadDeadline(t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed.Load() {
		return c.wrap("set", ErrClosed)
	}
	c.in.setDeadline(t)
	if r := c.in.receiver.Load(); r != nil {
		r.file.SetReadDeadline(t)
	}
	if c.move.heard.Load()&heardMoved == 0 {
		c.sock.SetReadDeadline(t)
	}
	c.wakeWaiters()
	return nil
}

// SetWriteDeadline is net.Conn's, and applies to Send and Attach too.
func (c *Conn) SetWriteDeadline(t time.Time) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed.Load() {
		return c.wrap("set", ErrClosed)
	}
	c.out.setDeadline(t)
	c.applyWriteDeadline()
	c.wakeWaiters()
	return nil
}

// The caller holds mu.
func (c *Conn) applyWriteDeadline() {
	switch s := c.out.sender.Load(); {
	case s != nil:
		s.file.SetWriteDeadline(c.out.deadline)
	case c.out.flushing:
		c.sock.SetWriteDeadline(time.Time{})
	case c.out.shut.Load():
		c.sock.SetWriteDeadline(longAgo)
	default:
		c.sock.SetWriteDeadline(c.out.deadline)
	}
}

// The caller holds mu.
func (c *Conn) wakeWaiters() {
	if c.changed != nil {
		close(c.changed)
		c.changed = nil
	}
}

// enter takes the turn of h, unless stop gives an error first. The holder may be a borrower
// or the flusher, which no deadline ends.
func (c *Conn) enter(h *half, stop func(*Conn) error) error {
	if err := stop(c); err != nil || h.wanted.Add(1) == 1 {
		return err
	}
	err := c.sleep(h, h.handOver, stop)
	if err != nil {
		h.withdraw()
		// The turn may have passed through our hands, with a note.
		c.nudgeInput()
		c.nudgeOutput()
	}
	return err
}

// sleep waits for turn, or for stop to give an error, as it must after the deadline of h.
func (c *Conn) sleep(h *half, turn <-chan struct{}, stop func(*Conn) error) error {
	timer := time.NewTimer(time.Hour)
	defer timer.Stop()
	for {
		c.mu.Lock()
		if c.changed == nil {
			c.changed = make(chan struct{})
		}
		changed, expiry := c.changed, h.expiry.Load()
		c.mu.Unlock()

		if err := stop(c); err != nil {
			return err
		}
		if expiry != 0 {
			timer.Reset(time.Duration(expiry) - time.Since(epoch))
		}
		select {
		case <-turn:
			return nil
		case <-changed:
		case <-timer.C:
		}
	}
}
