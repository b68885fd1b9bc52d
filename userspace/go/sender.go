// SPDX-License-Identifier: MIT

package bslice

import (
	"context"
	"runtime"
	"sync/atomic"
	"syscall"

	"bslice/internal/uapi"
)

// A batch looks at its context, and for Close, at least once in so many bytes.
const batchBytes = 4 << 20

// A Sender is a sending end of a channel. Its messages arrive whole and in order.
type Sender struct {
	*poller
	lane   *lane // nil unless one is open; for whoever has the turn
	closed atomic.Bool

	// The call in progress, for whoever has the turn. It is kept here, and attempt
	// is bound once, so that a send allocates nothing.
	items   []uapi.SendItem
	args    uapi.SendArgs
	sent    int
	err     error
	attempt func(fd uintptr)
}

// senderFrom takes the result of a call that makes a sender.
func senderFrom(fd int, err error) (*Sender, error) {
	if err != nil {
		return nil, err
	}
	p, err := newPoller(fd)
	if err != nil {
		return nil, err
	}
	s := &Sender{poller: p}
	s.attempt = func(fd uintptr) { s.sent, s.err = ioctl(int(fd), uapi.IOC_SEND, &s.args) }
	return s, nil
}

// OpenLane gives s a ring of its own, through which it sends short messages with no
// system call while the receiver is awake. They stay in order with its others, and
// arrive even if this process is killed next.
//
// The capacity is in bytes: 256 KiB if it is 0, and at most 4 MiB. A copy of s does not
// get the lane. OpenLane waits for any send in progress, and does nothing if s has one.
// It needs a module of ABI 3, and is ENOTTY on an older one.
func (s *Sender) OpenLane(capacity int) (err error) {
	if capacity < 0 {
		return wrap("open lane", ErrRange)
	}
	s.enter(context.Background())
	defer s.leave()
	if s.lane == nil {
		s.lane, err = openLane(&s.handle, capacity)
	}
	return wrap("open lane", err)
}

// Close ends any send that is waiting. The receiver gets io.EOF once every sender
// is closed, shared copies included.
func (s *Sender) Close() error {
	s.closed.Store(true)
	err := s.close()

	// No send can wait now, so the turn comes soon.
	s.enter(context.Background())
	defer s.leave()
	if s.lane != nil {
		s.lane.release()
		s.lane.close()
		s.lane = nil
	}
	return err
}

// Send copies data into the channel as one message, and waits if need be: for room, or for
// memory that the receiver has yet to give back. It does not wait for an attachment that the
// receiver has from Take. If it fails, nothing was sent.
func (s *Sender) Send(ctx context.Context, data []byte, tag uint64) error {
	if err := s.enter(ctx); err != nil {
		return err
	}
	defer s.leave()
	err := s.sendByLane(ctx, data, tag)
	if err == errUseCall {
		s.items = append(s.items[:0], uapi.SendItem{Src: memorySpan(data), Tag: tag})
		err = s.flush(ctx)
		runtime.KeepAlive(data)
	}
	return err
}

// SendString is Send for a string.
func (s *Sender) SendString(ctx context.Context, text string, tag uint64) error {
	return s.Send(ctx, bytesOf(text), tag)
}

// Write implements io.Writer. Each call sends one message, with tag 0.
func (s *Sender) Write(p []byte) (int, error) {
	if err := s.Send(context.Background(), p, 0); err != nil {
		return 0, err
	}
	return len(p), nil
}

// TrySend is Send, but fails with ErrWouldBlock if there is no room, or if another
// goroutine is using this Sender.
func (s *Sender) TrySend(data []byte, tag uint64) error {
	if !s.tryEnter() {
		return wrap("send", ErrWouldBlock)
	}
	defer s.leave()
	if err := s.lane.send(data, tag); err != errUseCall {
		return wrap("send", err)
	}
	s.items = append(s.items[:0], uapi.SendItem{Src: memorySpan(data), Tag: tag})
	s.try()
	runtime.KeepAlive(data)
	return s.failure()
}

// SendBatch sends the Data and Tag of each message, with as few system calls as
// there is room for. It returns how many were sent.
func (s *Sender) SendBatch(ctx context.Context, messages []Message) (sent int, err error) {
	for i := range messages {
		if messages[i].Attachment != nil {
			return 0, wrap("send an attachment in a batch", syscall.EINVAL)
		}
	}
	if err := s.enter(ctx); err != nil {
		return 0, err
	}
	defer s.leave()
	for sent < len(messages) {
		n, err := s.sendSome(ctx, messages[sent:])
		sent += n
		if err == nil && sent < len(messages) {
			// A receiver that keeps up never makes us wait.
			err = ctx.Err()
		}
		if err != nil {
			return sent, err
		}
	}
	return sent, nil
}

// sendSome gives the lane messages up to the first that it cannot take, and one call
// the rest. It sends at least one, or fails.
func (s *Sender) sendSome(ctx context.Context, messages []Message) (sent int, err error) {
	if s.closed.Load() {
		return 0, wrap("send", ErrClosed)
	}
	count := 0
	for left := batchBytes; left > 0 && count < len(messages) && count < uapi.SEND_MAX; count++ {
		left -= len(messages[count].Data)
	}
	for ; sent < count; sent++ {
		if err = s.sendByLane(ctx, messages[sent].Data, messages[sent].Tag); err != nil {
			break
		}
	}
	if err != errUseCall {
		return sent, err
	}
	s.items = s.items[:0]
	for i := sent; i < count; i++ {
		s.items = append(s.items, uapi.SendItem{Src: memorySpan(messages[i].Data), Tag: messages[i].Tag})
	}
	if err = s.flush(ctx); err == nil {
		sent += s.sent
	}
	runtime.KeepAlive(messages)
	return sent, err
}

// Attach sends a *String or *Slice by reference, with those rights. The object
// stays the caller's.
func (s *Sender) Attach(ctx context.Context, object Object, rights Rights, tag uint64) error {
	source, ok := object.(hasContents)
	if !ok {
		return wrap("attach", ErrType)
	}
	var err error
	if source.contents().raw.Control(func(fd uintptr) {
		err = s.sendItem(ctx, uapi.SendItem{
			Src: fdSpan(int(fd)), Tag: tag, Flags: uapi.ITEM_ATTACH, Rights: uint32(rights)})
	}) != nil {
		return wrap("attach", ErrClosed)
	}
	return err
}

func (s *Sender) sendItem(ctx context.Context, item uapi.SendItem) error {
	if err := s.enter(ctx); err != nil {
		return err
	}
	defer s.leave()
	s.items = append(s.items[:0], item)
	return s.flush(ctx)
}

// sendByLane waits for room, and returns errUseCall if the lane is not the way.
func (s *Sender) sendByLane(ctx context.Context, data []byte, tag uint64) error {
	err := s.lane.send(data, tag)
	if err == nil || err == errUseCall {
		return err
	}
	if err == ErrWouldBlock {
		return s.awaitLane(ctx, data, tag)
	}
	return wrap("send", err)
}

func (s *Sender) awaitLane(ctx context.Context, data []byte, tag uint64) error {
	if err := s.await(ctx, "send", s.raw.Write, func(uintptr) bool {
		s.err = s.lane.send(data, tag)
		return s.err != ErrWouldBlock
	}); err != nil {
		return err
	}
	if s.err == errUseCall {
		return errUseCall
	}
	return wrap("send", s.err)
}

// try sends as many of s.items as there is room for now.
func (s *Sender) try() {
	s.args = uapi.SendArgs{Flags: uapi.NOWAIT, Items: addressOf(s.items), Count: uint64(len(s.items))}
	if s.raw.Control(s.attempt) != nil {
		s.err = ErrClosed
	}
}

// flush sends at least one of s.items.
func (s *Sender) flush(ctx context.Context) error {
	s.try()
	if s.err == ErrWouldBlock {
		err := s.await(ctx, "send", s.raw.Write, func(fd uintptr) bool {
			s.attempt(fd)
			return s.err != ErrWouldBlock
		})
		if err != nil {
			return err
		}
	}
	return s.failure()
}

func (s *Sender) failure() error {
	if s.err == ErrInvalid {
		return wrap("send", &InvalidError{int(s.args.FirstInvalid)})
	}
	return wrap("send", s.err)
}

// share keeps the badge. A sender has no rights to narrow.
func (s *Sender) share(Rights) (int, error) {
	return call(&s.handle, uapi.IOC_RESLICE, &uapi.ResliceArgs{Flags: uapi.RESLICE_SAME_RIGHTS})
}
