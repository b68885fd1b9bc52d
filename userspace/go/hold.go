// SPDX-License-Identifier: MIT

package bslice

import (
	"context"
	"sync"
	"sync/atomic"
)

// Hold is Borrow for a pool of goroutines: the message lasts until release is called,
// and others can be received meanwhile. Any goroutine may release it, in any order, and
// even after Close. Its room goes back to the senders once all before it are released too.
//
// release fails only with ErrBusy, if another process has released the message first.
// Calling it again does nothing.
func (r *Receiver) Hold(ctx context.Context) (m Message, release func() error, err error) {
	if err := r.enter(ctx); err != nil {
		return Message{}, nil, err
	}
	defer r.leave()
	var e entry
	if err := r.begin(ctx, true, false, &e); err != nil {
		return Message{}, nil, err
	}
	mapped, err := e.lend()
	if err != nil {
		r.finish(&e)
		return Message{}, nil, err
	}
	h := r.holds.add(&e)
	return e.Message, func() error {
		if h.called.Swap(true) {
			return nil
		}
		if mapped != nil {
			mapped.release()
		}
		defer r.ring.release()
		return wrap("release", r.letGo(h))
	}, nil
}

// holds are the messages from the oldest that is held to the last that was received.
// The cursor can only say "all up to here", so it waits for the oldest.
type holds struct {
	// Whether there are any. Only the goroutine with the turn sets it, and it is
	// cleared after the cursor has passed the last.
	any atomic.Bool

	mu          sync.Mutex // guards these, and each hold's next and done
	first, last *hold
}

type hold struct {
	start, end uint64
	next       *hold
	done       bool
	called     atomic.Bool
}

func (all *holds) add(e *entry) *hold {
	h := &hold{start: e.start, end: e.end}

	all.mu.Lock()
	defer all.mu.Unlock()
	if all.first == nil {
		all.first = h
	} else {
		all.last.next = h
	}
	all.last = h
	all.any.Store(true)
	return h
}

// letGo releases all that was waiting only for h. The caller keeps the ring mapped.
func (r *Receiver) letGo(h *hold) (err error) {
	all := &r.holds

	all.mu.Lock()
	defer all.mu.Unlock()
	h.done = true
	if h != all.first {
		return nil
	}
	for all.first != nil && all.first.done {
		oldest := all.first
		// A release function that is kept must not keep every later hold.
		all.first, oldest.next = oldest.next, nil
		if lost := r.freeFirst(&entry{start: oldest.start, end: oldest.end}); lost != nil {
			err = lost
		}
	}
	all.any.Store(all.first != nil)
	return err
}
