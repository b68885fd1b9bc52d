// SPDX-License-Identifier: MIT

package bslice

import (
	"context"
	"io"
	"syscall"
)

// A delivery is the message that is being received, from either transport. Read may leave
// a part of it for the next call.
type delivery struct {
	entry
	active   bool
	hasFacts bool
	from     *Receiver // nil for the socket
	mapped   *mapping  // of its attachment
}

func (d *delivery) finish() {
	if d.Attachment != nil {
		d.Attachment.Close()
	}
	if d.mapped != nil {
		d.mapped.release()
	}
	if d.from != nil {
		d.from.finish(&d.entry)
	}
	*d = delivery{}
}

// open makes Data padded, and puts it in the place of any Attachment.
func (d *delivery) open() error {
	mapped, err := d.lend()
	if mapped != nil {
		d.mapped = mapped
	}
	d.hasNUL = true
	return err
}

// keep gives the message its own Data, or hands over its Attachment.
func (d *delivery) keep() Message {
	m := d.Message
	if d.Attachment == nil {
		m.Data = append([]byte{}, d.Data...)
	}
	d.Attachment = nil
	return m
}

func (c *Conn) cannotReceive() error {
	if c.closed.Load() {
		return ErrClosed
	}
	if c.in.shut.Load() {
		return io.EOF
	}
	return c.in.timedOut()
}

// Read reads the bytes of as many messages as have arrived and fit, and keeps the rest of
// the last for the next call. It ignores their tags, and skips those that are empty.
func (c *Conn) Read(p []byte) (n int, err error) {
	if err := c.enter(&c.in.half, (*Conn).cannotReceive); err != nil {
		return 0, c.wrap("read", err)
	}
	defer c.leaveInput()
	if !c.in.asBytes.Load() {
		c.in.asBytes.Store(true)
	}
	for d := &c.in.current; n < len(p) && (n == 0 || c.hasMessage()); {
		err = c.nextMessage()
		if err == nil && d.Attachment != nil {
			if err = d.open(); err != nil {
				// The stream must not go on with a hole in it.
				d.finish()
				c.in.dropBuffer()
				err = c.fail(err)
			}
		}
		if err != nil {
			break
		}
		copied := copy(p[n:], d.Data)
		n += copied
		d.Data, d.hasFacts = d.Data[copied:], false
		if len(d.Data) == 0 {
			d.finish()
		}
		// A flood of empty messages never makes us wait.
		if n == 0 {
			if err = c.cannotReceive(); err != nil {
				break
			}
		}
	}
	if n > 0 {
		return n, nil
	}
	return 0, c.wrap("read", err)
}

// Recv waits for a message, and returns it with a copy of its bytes and a Badge of 0.
// After a Read that took a part of a message, the next message is the rest of it.
func (c *Conn) Recv() (Message, error) {
	if err := c.beginMessage(); err != nil {
		return Message{}, err
	}
	// The release comes last, so that a sender that waits for it finds the memory free.
	defer c.endMessage()
	m, err := withoutAttachment(c.in.current.keep())
	return m, c.wrap("read", err)
}

// Take is Recv, but does not copy a message that came by reference: it has an Attachment
// and no Data. That is one from Attach, or one of about 128 KiB or more after the move.
func (c *Conn) Take() (Message, error) {
	if err := c.beginMessage(); err != nil {
		return Message{}, err
	}
	defer c.endMessage()
	return c.in.current.keep(), nil
}

// Borrow waits for a message and calls f with it, in place, as Receiver.Borrow does: f must
// neither keep nor write its Data, which a NUL and 64 readable bytes follow. f may send and
// close, but nothing else is received meanwhile, so it must not receive or Move.
func (c *Conn) Borrow(f func(Message) error) error {
	if err := c.beginMessage(); err != nil {
		return err
	}
	defer c.endMessage()
	if err := c.in.current.open(); err != nil {
		return c.wrap("read", err)
	}
	return f(c.in.current.Message)
}

// beginMessage takes the turn, and makes the next message current, with its facts.
func (c *Conn) beginMessage() error {
	if err := c.enter(&c.in.half, (*Conn).cannotReceive); err != nil {
		return c.wrap("read", err)
	}
	if !c.in.asMessages.Load() {
		c.in.asMessages.Store(true)
	}
	err := c.nextMessage()
	if d := &c.in.current; err == nil && !d.hasFacts && !c.options.Binary {
		if text, ok := d.Attachment.(*String); ok {
			d.Facts, err = text.Facts()
		} else if d.Attachment == nil {
			d.Facts = findFacts(d.Data)
		}
	}
	if err != nil {
		c.leaveInput()
	}
	return c.wrap("read", err)
}

func (c *Conn) endMessage() {
	c.in.current.finish()
	c.leaveInput()
}

// hasMessage reports whether nextMessage would find one with no system call.
func (c *Conn) hasMessage() bool {
	if c.in.waiting > 0 {
		return true
	}
	if c.move.heard.Load()&heardMoved == 0 {
		return false
	}
	ring := &c.in.receiver.Load().ring
	if !ring.page.acquire() {
		return false
	}
	defer ring.page.release()
	return !ring.empty()
}

// nextMessage waits until a message is current.
func (c *Conn) nextMessage() error {
	in := &c.in

	if in.current.active {
		return nil
	}
	// A peer that has ended may still ask to move, for the other direction.
	if in.waiting == 0 && in.ended && c.canRead() {
		c.readSocket(false)
	}
	for in.waiting == 0 && !in.ended && c.canRead() {
		if err := c.readSocket(true); err != nil {
			return err
		}
	}
	var err error
	switch {
	case in.waiting > 0:
		return c.nextFromSocket()
	case in.ended:
		err = io.EOF
	case c.move.heard.Load()&heardMoved != 0:
		if err = c.nextFromChannel(); err == nil {
			return nil
		}
	case in.checked < len(in.buf):
		err = io.ErrUnexpectedEOF
	default:
		err = io.EOF
	}
	if in.shut.Load() && !c.closed.Load() {
		return io.EOF
	}
	if ended := c.ended(); ended != nil {
		return ended
	}
	return cause(err)
}

// The input's turn stands for the receiver's, which nothing else uses.
func (c *Conn) nextFromChannel() error {
	d, r := &c.in.current, c.in.receiver.Load()

	if !c.in.ranDry.Load() && !c.hasMessage() {
		c.in.ranDry.Store(true)
	}
	if err := r.begin(context.Background(), true, false, &d.entry); err != nil {
		*d = delivery{}
		return err
	}
	d.active, d.hasFacts, d.from, d.Badge = true, !c.in.unscanned, r, 0
	return nil
}

func (c *Conn) nextFromSocket() (err error) {
	in, d := &c.in, &c.in.current

	f := in.frameAt(in.next)
	for f.kind() != frameMessage && f.kind() != frameAttached {
		in.next += frameSize
		f = in.frameAt(in.next)
	}
	length := int(f.len())
	if f.kind() == frameMessage {
		bytes := in.buf[in.next+frameSize:]
		bytes[length] = 0
		d.Data, d.hasNUL = bytes[:length:length], true
	} else if d.Attachment, err = c.acceptAttached(length); err != nil {
		if c.ended() != nil {
			in.dropBuffer()
		}
		return err
	}
	d.active, d.Tag = true, f.tag
	in.next += f.size()
	in.waiting--
	c.count(&in.half, length)
	c.tryOutput()
	return nil
}

// acceptAttached leaves the message first if a limit refuses it.
func (c *Conn) acceptAttached(length int) (Object, error) {
	if c.in.attachedFD == lostFD {
		return nil, c.fail(explained{syscall.EMFILE,
			"an attachment from the peer was lost for lack of a descriptor: raise the limit with 'ulimit -n'"})
	}
	object, err := accept[Object](c.in.attachedFD, length)
	if isLimit(err) {
		return nil, err
	}
	closeFD(c.in.attachedFD)
	c.in.attachedFD = noFD
	if source, ok := object.(hasContents); ok && source.contents().Len() == length {
		return object, nil
	}
	if err == nil {
		object.Close()
	}
	return nil, c.broken("the peer attached something that is no string or slice of the stated length")
}

func isLimit(err error) bool {
	return err == syscall.EMFILE || err == syscall.ENFILE || err == syscall.ENOMEM || err == syscall.EDQUOT
}
