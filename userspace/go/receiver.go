// SPDX-License-Identifier: MIT

package bslice

import (
	"context"
	"io"
	"sync/atomic"
	"syscall"

	"bslice/internal/uapi"
)

// A Receiver is the receiving end of a channel. While messages wait and no sender
// does, it makes no system call.
//
// Each way to receive returns io.EOF once the channel has had senders, all are
// closed, and no message is left.
//
// Processes may take turns at a Receiver. If two receive at once, no message comes
// twice, and one of them gets ErrBusy; from Borrow, that is after its function has run.
//
// To replace a receiver that dies, keep the file from Share. The first receive after
// FromFile or FromSocket takes over. A Receiver that was in use before the dead one gets
// ErrBusy once, and its next receive takes over. The message that the dead one was
// borrowing comes again. Those that it was holding, or in C had not released, are lost
// unless Rewind is called first. One that came by reference is lost either way.
type Receiver struct {
	*poller
	ring   ring
	closed atomic.Bool
	holds  holds

	// The wait in progress, for whoever has the turn. It is kept here, and attempt is
	// bound once, so that fetching from the lanes allocates nothing.
	block   bool
	err     error
	attempt func(fd uintptr) bool
}

// receiverFrom takes the result of a call that makes a receiver.
func receiverFrom(fd int, err error) (*Receiver, error) {
	if err != nil {
		return nil, err
	}
	r := new(Receiver)
	r.attempt = r.look
	r.poller, err = newPoller(fd)
	if err != nil {
		return nil, err
	}
	r.ring, err = mapRing(fd)
	if err != nil {
		r.close()
		return nil, err
	}
	// An older module refuses this. Then more messages are copied to be lent.
	ioctl(fd, uapi.IOC_SET_OPTION, &uapi.SetOptionArgs{Option: uapi.OPTION_NUL, Value: 1})
	return r, nil
}

// NewSender makes a sender. Every message from it, or from a copy of it in any
// process, has that badge.
func (r *Receiver) NewSender(badge uint64) (*Sender, error) {
	s, err := senderFrom(call(&r.handle, uapi.IOC_MAKE_SENDER, &uapi.MakeSenderArgs{Badge: badge}))
	return s, wrap("new sender", err)
}

// Close ends any wait. Senders get ErrNoReceiver once a running borrower returns.
func (r *Receiver) Close() error {
	if !r.closed.Swap(true) {
		r.ring.release()
	}
	return r.close()
}

// Rewind makes the messages come again that a dead receiver had not finished with, such
// as the one that it was borrowing. A message is still lost if it came by reference.
// Call Rewind before receiving, and only when no other process is.
func (r *Receiver) Rewind() error {
	if !r.tryEnter() {
		return wrap("rewind", ErrWouldBlock)
	}
	defer r.leave()
	if r.closed.Load() || !r.ring.acquire() {
		return wrap("rewind", ErrClosed)
	}
	defer r.ring.release()
	if r.holds.any.Load() {
		return wrap("rewind", explained{syscall.EBUSY, "a message is still held"})
	}
	r.ring.rewind()
	return nil
}

// Recv waits for a message, and returns it with a copy of its bytes, even if they
// came by reference.
func (r *Receiver) Recv(ctx context.Context) (Message, error) {
	if err := r.enter(ctx); err != nil {
		return Message{}, err
	}
	defer r.leave()
	return r.recv(ctx, true)
}

// TryRecv is Recv, but fails with ErrWouldBlock if there is no message, or if another
// goroutine is receiving.
func (r *Receiver) TryRecv() (Message, error) {
	if !r.tryEnter() {
		return Message{}, wrap("recv", ErrWouldBlock)
	}
	defer r.leave()
	return r.recv(context.Background(), false)
}

// Take is Recv, but does not copy a message that came by reference: it has an
// Attachment and no Data. That is one from Sender.Attach, or one that is longer than
// 4 MiB or about half the channel's capacity.
func (r *Receiver) Take(ctx context.Context) (Message, error) {
	if err := r.enter(ctx); err != nil {
		return Message{}, err
	}
	defer r.leave()
	var e entry
	if err := r.begin(ctx, true, true, &e); err != nil {
		return Message{}, err
	}
	r.finish(&e)
	return e.Message, nil
}

// Borrow waits for a message and calls f with it. Its Data is the kernel's memory,
// which f must neither keep nor write, and which no sender can change: an attached
// Slice is copied. The message is used up whatever f returns. Nothing else is
// received meanwhile, so f must not receive from r.
//
// For parsers in C, a NUL and 64 readable bytes follow Data, past its capacity.
func (r *Receiver) Borrow(ctx context.Context, f func(Message) error) (err error) {
	if err := r.enter(ctx); err != nil {
		return err
	}
	defer r.leave()
	e := entry{claimLater: true}
	if err := r.begin(ctx, true, false, &e); err != nil {
		return err
	}
	defer func() {
		if lost := r.finish(&e); err == nil {
			err = wrap("recv", lost)
		}
	}()
	mapped, err := e.lend()
	if err != nil {
		return err
	}
	if mapped != nil {
		defer mapped.release()
	}
	return f(e.Message)
}

func withoutAttachment(m Message) (_ Message, err error) {
	if m.Attachment != nil {
		m.Data, err = m.Attachment.(hasContents).contents().Bytes()
		m.Attachment.Close()
		m.Attachment = nil
	}
	return m, err
}

func (r *Receiver) recv(ctx context.Context, block bool) (Message, error) {
	var e entry

	if err := r.begin(ctx, block, true, &e); err != nil {
		return Message{}, err
	}
	// The release comes last, so that a sender that waits for it finds the memory free.
	m, err := withoutAttachment(e.Message)
	r.finish(&e)
	return m, err
}

// begin receives the next message into e, with a copy of what is in the ring if keep is
// set. The caller has the turn, and must call finish if begin succeeds.
func (r *Receiver) begin(ctx context.Context, block, keep bool, e *entry) error {
	for {
		if r.closed.Load() || !r.ring.acquire() {
			return wrap("recv", ErrClosed)
		}
		err := r.next(keep, e)
		if err == nil {
			return nil
		}
		if err == ErrWouldBlock {
			// The kernel can report a message that the cursor does not show.
			err = r.wait(ctx, block)
		} else {
			err = wrap("recv", err)
		}
		r.ring.release()
		if err == nil {
			err = ctx.Err()
		}
		if err != nil {
			return err
		}
	}
}

// next gives ErrWouldBlock if the ring is empty, or it has skipped a lost message.
func (r *Receiver) next(keep bool, e *entry) error {
	err := r.ring.peek(e)
	if err != nil && err != ErrWouldBlock {
		return err
	}
	// The next release or wait tells the senders of any room that this makes.
	if !r.holds.any.Load() {
		if err := r.ring.takeOver(e.start); err != nil {
			return err
		}
	}
	if err != nil {
		return err
	}
	if e.attached != 0 {
		return r.takeAttachment(e)
	}
	// Until a message is claimed, nobody can have released it. So the copy comes first.
	if keep {
		// The compiler clears no memory for this pair of statements.
		borrowed := e.Data
		data := make([]byte, len(borrowed))
		copy(data, borrowed)
		e.Data = data
	}
	if e.claimLater {
		return nil
	}
	return r.ring.claim(e)
}

// takeAttachment leaves the message in the channel if there is no descriptor free.
func (r *Receiver) takeAttachment(e *entry) error {
	fd, err := call(&r.handle, uapi.IOC_TAKE, &uapi.TakeArgs{Position: e.start})
	if err != nil && err != syscall.ENOENT {
		return err
	}
	if lost := r.ring.claim(e); lost != nil {
		if err == nil {
			syscall.Close(fd)
		}
		return lost
	}
	if err == nil {
		e.Data = nil
		e.Attachment, err = objectFrom(fd, e.attached)
	} else {
		// An earlier receiver took it.
		err = ErrWouldBlock
	}
	if err != nil {
		// It cannot be taken twice, so it must not block those behind it.
		r.free(e)
	}
	return err
}

// finish fails if another process has released the message, which spoils no copy.
func (r *Receiver) finish(e *entry) error {
	err := r.free(e)
	r.ring.release()
	return err
}

func (r *Receiver) free(e *entry) error {
	if e.claimLater && e.attached == 0 {
		if err := r.ring.claim(e); err != nil {
			return err
		}
	}
	if r.holds.any.Load() {
		return r.letGo(r.holds.add(e))
	}
	return r.freeFirst(e)
}

// freeFirst releases the oldest message that is not released.
func (r *Receiver) freeFirst(e *entry) error {
	notify, err := r.ring.free(e)
	if notify {
		// It fails only if the receiver is closed, which wakes the senders too.
		r.raw.Control(func(fd uintptr) { ioctl(int(fd), uapi.IOC_NOTIFY, &uapi.NotifyArgs{}) })
	}
	return err
}

// wait returns nil once the ring has a message, or had one that another reader took.
func (r *Receiver) wait(ctx context.Context, block bool) error {
	r.block = block
	if err := r.await(ctx, "recv", r.raw.Read, r.attempt); err != nil {
		return err
	}
	if r.err == syscall.EPIPE {
		return io.EOF
	}
	return wrap("recv", r.err)
}

// look has the module fetch from the lanes, and reports whether the wait is over.
func (r *Receiver) look(fd uintptr) bool {
	r.err = nil
	if r.ring.empty() {
		_, r.err = briefIoctl(int(fd), uapi.IOC_WAIT, &uapi.WaitArgs{Flags: uapi.NOWAIT})
	}
	return !r.block || r.err != ErrWouldBlock
}

// share gives the same receiver, since a channel has only one.
func (r *Receiver) share(Rights) (int, error) {
	return control(r.raw, dup)
}
