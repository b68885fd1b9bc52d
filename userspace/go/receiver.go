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
type Receiver struct {
	*poller
	ring   ring
	closed atomic.Bool
}

// receiverFrom takes the result of a call that makes a receiver.
func receiverFrom(fd int, err error) (*Receiver, error) {
	if err != nil {
		return nil, err
	}
	r := new(Receiver)
	r.poller, err = newPoller(fd)
	if err != nil {
		return nil, err
	}
	r.ring, err = mapRing(fd)
	if err != nil {
		r.close()
		return nil, err
	}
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

// Recv waits for a message, and returns it with a copy of its bytes, even if they
// came by reference.
func (r *Receiver) Recv(ctx context.Context) (Message, error) {
	if err := r.enter(ctx); err != nil {
		return Message{}, err
	}
	defer r.leave()
	return withoutAttachment(r.take(ctx, true))
}

// TryRecv is Recv, but fails with ErrWouldBlock if there is no message, or if another
// goroutine is receiving.
func (r *Receiver) TryRecv() (Message, error) {
	if !r.tryEnter() {
		return Message{}, wrap("recv", ErrWouldBlock)
	}
	defer r.leave()
	return withoutAttachment(r.take(context.Background(), false))
}

// Take is Recv, but does not copy a message that came by reference: it has an
// Attachment and no Data. That is one from Sender.Attach, or one that is longer than
// 4 MiB or about half the channel's capacity.
func (r *Receiver) Take(ctx context.Context) (Message, error) {
	if err := r.enter(ctx); err != nil {
		return Message{}, err
	}
	defer r.leave()
	return r.take(ctx, true)
}

// Borrow waits for a message and calls f with it. Its Data is the kernel's memory,
// which f must neither keep nor write, and which no sender can change: an attached
// Slice is copied. The message is used up whatever f returns. Nothing else is
// received meanwhile, so f must not receive from r.
func (r *Receiver) Borrow(ctx context.Context, f func(Message) error) error {
	if err := r.enter(ctx); err != nil {
		return err
	}
	defer r.leave()
	var e entry
	if err := r.begin(ctx, true, &e); err != nil {
		return err
	}
	defer r.finish(&e)
	if e.Attachment != nil {
		return borrowAttachment(e.Message, f)
	}
	return f(e.Message)
}

func borrowAttachment(m Message, f func(Message) error) error {
	if text, ok := m.Attachment.(*String); ok {
		data, mapped, err := text.lend(ReadOnly)
		if err == nil {
			defer mapped.release()
			text.Close()
			m.Data, m.Attachment = data, nil
		}
	}
	// This copies a slice, and a string that there was no room to map.
	m, err := withoutAttachment(m, nil)
	if err != nil {
		return err
	}
	return f(m)
}

func withoutAttachment(m Message, err error) (Message, error) {
	if m.Attachment != nil {
		m.Data, err = m.Attachment.(hasContents).contents().Bytes()
		m.Attachment.Close()
		m.Attachment = nil
	}
	return m, err
}

func (r *Receiver) take(ctx context.Context, block bool) (Message, error) {
	var e entry

	if err := r.begin(ctx, block, &e); err != nil {
		return Message{}, err
	}
	if e.Attachment == nil {
		// The compiler clears no memory for this pair of statements.
		borrowed := e.Data
		data := make([]byte, len(borrowed))
		copy(data, borrowed)
		e.Data = data
	}
	r.finish(&e)
	return e.Message, nil
}

// begin reads the next message into e. The caller has the turn, and must call finish
// if begin succeeds.
func (r *Receiver) begin(ctx context.Context, block bool, e *entry) error {
	if r.closed.Load() || !r.ring.acquire() {
		return wrap("recv", ErrClosed)
	}
	// The kernel can report a message just before the cursor shows it.
	for r.ring.empty() {
		if err := r.wait(ctx, block); err != nil {
			r.ring.release()
			return err
		}
	}
	err := r.ring.peek(e)
	if err == nil && e.attached != 0 {
		err = r.takeAttachment(e)
	}
	if err != nil {
		r.ring.release()
	}
	return wrap("recv", err)
}

// takeAttachment leaves the message in the channel if there is no descriptor free.
func (r *Receiver) takeAttachment(e *entry) error {
	fd, err := call(&r.handle, uapi.IOC_TAKE, &uapi.TakeArgs{Position: e.start})
	if err == syscall.ENOENT {
		err = syscall.EPROTO
	}
	if err != nil {
		return err
	}
	e.Attachment, err = objectFrom(fd, e.attached)
	if err != nil {
		// It cannot be taken twice, so it must not block those behind it.
		r.consume(e)
	}
	return err
}

func (r *Receiver) finish(e *entry) {
	r.consume(e)
	r.ring.release()
}

func (r *Receiver) consume(e *entry) {
	if r.ring.consume(e) {
		// It fails only if the receiver is closed, which wakes the senders too.
		call(&r.handle, uapi.IOC_NOTIFY, &uapi.NotifyArgs{})
	}
}

// wait returns nil once the ring has a message.
func (r *Receiver) wait(ctx context.Context, block bool) error {
	var err error

	if err := r.await(ctx, "recv", r.raw.Read, func(fd uintptr) bool {
		err = nil
		if r.ring.empty() {
			_, err = ioctl(int(fd), uapi.IOC_WAIT, &uapi.WaitArgs{Flags: uapi.NOWAIT})
		}
		return !block || err != ErrWouldBlock
	}); err != nil {
		return err
	}
	if err == syscall.EPIPE {
		return io.EOF
	}
	return wrap("recv", err)
}

// share gives the same receiver, since a channel has only one.
func (r *Receiver) share(Rights) (int, error) {
	return control(r.raw, dup)
}
