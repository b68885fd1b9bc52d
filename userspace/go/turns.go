// SPDX-License-Identifier: MIT

package bslice

import (
	"context"
	"runtime"
	"sync/atomic"
)

// turns is a lock that a context can give up waiting for, as sync.Mutex's cannot. A
// bare Go channel would do that too, but costs more than receiving a message.
type turns struct {
	wanted   atomic.Int32  // by the holder and the waiters
	handOver chan struct{} // holds the turn on its way to a waiter
}

// enter fails only with the context's error.
func (t *turns) enter(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if t.wanted.Add(1) == 1 {
		return nil
	}
	select {
	case <-t.handOver:
		return nil
	case <-ctx.Done():
		t.withdraw()
		return ctx.Err()
	}
}

func (t *turns) withdraw() {
	for {
		wanted := t.wanted.Load()
		if wanted > 1 && t.wanted.CompareAndSwap(wanted, wanted-1) {
			return
		}
		// With nobody else left, the turn is on its way to us.
		select {
		case <-t.handOver:
			t.leave()
			return
		default:
			runtime.Gosched()
		}
	}
}

func (t *turns) tryEnter() bool {
	return t.wanted.CompareAndSwap(0, 1)
}

func (t *turns) leave() {
	if t.wanted.Add(-1) > 0 {
		t.handOver <- struct{}{}
	}
}
