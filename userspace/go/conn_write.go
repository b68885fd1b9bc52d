// SPDX-License-Identifier: MIT

package bslice

import (
	"context"
	"runtime"
	"sync/atomic"
	"syscall"

	"bslice/internal/uapi"
)

const (
	// A socket with a buffer of the usual size takes a frame of 32 KiB whole or not at all.
	socketPiece = 32<<10 - 2*frameSize
	// Four of these fill a ring, with their records and NULs.
	ringPiece = ringCapacity/4 - 2*int(recordSize)
	// One call offers the ring no more than it can hold.
	piecesMax = 4
)

func (c *Conn) cannotSend() error {
	if err := c.ended(); err != nil {
		return err
	}
	if c.out.shut.Load() {
		return errWriteShut
	}
	return c.out.timedOut()
}

// sendError tells what really stopped a send that Close or CloseWrite has woken.
func (c *Conn) sendError(err error) error {
	if err == nil {
		return nil
	}
	err = cause(err)
	if err == ErrNoReceiver {
		err = errPeerGone
	}
	if c.out.shut.Load() || c.ended() != nil {
		err = c.cannotSend()
	}
	return c.wrap("write", err)
}

// route returns the way for the next message: a sender, or nil for the socket.
func (c *Conn) route() (*Sender, error) {
	if s := c.out.sender.Load(); s != nil {
		return s, nil
	}
	if c.peerMax.Load() == unknownLimit || c.move.wanted.Load() && c.move.result.Load() == nil {
		c.readAhead()
	}
	if c.out.due.Load() {
		if err := c.catchUp(true); err != nil {
			return nil, err
		}
	}
	return c.out.sender.Load(), c.cannotSend()
}

func (c *Conn) peerLimit() int {
	if limit := c.peerMax.Load(); limit != unknownLimit {
		return int(limit)
	}
	return NoLimit
}

func (c *Conn) sendFrame(kind uint8, length int, tag uint64, data []byte, fd int) error {
	if length > c.peerLimit() || int64(length) > uapi.LEN_MAX {
		return ErrTooLong
	}
	err := c.writeFrame(makeFrame(kind, length, tag), data, fd, true)
	if err == nil {
		c.count(&c.out.half, length)
	}
	return err
}

// Write sends p as messages with tag 0, each of at most 64 KiB and the peer's MaxLen. No other
// send comes between them. If it times out, the peer gets exactly the n bytes that it counts.
func (c *Conn) Write(p []byte) (n int, err error) {
	if err := c.enter(&c.out.half, (*Conn).cannotSend); err != nil {
		return 0, c.sendError(err)
	}
	defer c.leaveOutput()
	for n < len(p) && err == nil {
		var sent int
		sent, err = c.writeSome(p[n:])
		// A peer that keeps up never makes us wait.
		if n += sent; n < len(p) && err == nil {
			err = c.cannotSend()
		}
	}
	return n, c.sendError(err)
}

func (c *Conn) writeSome(p []byte) (int, error) {
	s, err := c.route()
	if err != nil {
		return 0, err
	}
	if size := lesser(ringPiece, c.out.maxCopy); s != nil && len(p) > size {
		return s.sendPieces(p, size)
	}
	if s != nil {
		err = c.sendByChannel(s, p, 0)
	} else if p = p[:lesser(len(p), lesser(socketPiece, c.peerLimit()))]; len(p) > 0 {
		err = c.sendFrame(frameMessage, len(p), 0, p, noFD)
	} else {
		err = ErrTooLong
	}
	if err != nil {
		return 0, err
	}
	return len(p), nil
}

// A side that has had to wait for its peer is likely to send one message and wait again.
func (c *Conn) sendByChannel(s *Sender, data []byte, tag uint64) error {
	if c.in.ranDry.Load() {
		c.in.ranDry.Store(false)
		if s.sendAlone(data, tag) {
			return nil
		}
	}
	return s.Send(context.Background(), data, tag)
}

// sendAlone passes by a lane that would need a call anyway, which spares the receiver a call
// and a copy. It reports whether it has sent.
func (s *Sender) sendAlone(data []byte, tag uint64) bool {
	if !s.tryEnter() {
		return false
	}
	defer s.leave()
	l := s.lane
	if l == nil || len(data) > l.maxLen || atomic.LoadUint64(&l.cursor.NeedNotify) == 0 {
		return false
	}
	s.items = append(s.items[:0], uapi.SendItem{Src: memorySpan(data), Tag: tag})
	args := uapi.SendArgs{Flags: uapi.NOWAIT, Items: addressOf(s.items), Count: 1}
	// The lane's descriptor is a copy of the sender, and stays open while we have the turn.
	_, err := briefIoctl(l.fd, uapi.IOC_SEND, &args)
	runtime.KeepAlive(data)
	return err == nil
}

// sendPieces sends some of p, in messages of at most size bytes.
func (s *Sender) sendPieces(p []byte, size int) (int, error) {
	s.enter(context.Background())
	defer s.leave()
	s.items = s.items[:0]
	for rest := p; len(rest) > 0 && len(s.items) < piecesMax; {
		piece := rest[:lesser(size, len(rest))]
		s.items, rest = append(s.items, uapi.SendItem{Src: memorySpan(piece)}), rest[len(piece):]
	}
	err := s.flush(context.Background())
	runtime.KeepAlive(p)
	if err != nil {
		return 0, err
	}
	return lesser(s.sent*size, len(p)), nil
}

// Send copies data into one message, and waits while the peer has too much unread. All of
// the message arrives, or none. It is ErrTooLong if it is over the peer's MaxLen.
//
// A socket may have taken only the start of a long message when the deadline passes. Send
// then copies the rest and succeeds, and the rest follows as the peer makes room. If Close
// comes first, that message is lost and Close says so.
func (c *Conn) Send(data []byte, tag uint64) error {
	if err := c.enter(&c.out.half, (*Conn).cannotSend); err != nil {
		return c.sendError(err)
	}
	defer c.leaveOutput()
	s, err := c.route()
	switch {
	case err != nil:
	case s != nil:
		err = c.sendByChannel(s, data, tag)
	default:
		err = c.sendFrame(frameMessage, len(data), tag, data, noFD)
	}
	return c.sendError(err)
}

// Attach sends a *String or *Slice by reference, with those rights, on either transport.
// The object stays the caller's. It lets a peer that has no device make objects of its own.
func (c *Conn) Attach(object Object, rights Rights, tag uint64) error {
	if _, ok := object.(hasContents); !ok {
		return c.wrap("write", ErrType)
	}
	// This handle's length cannot change, whatever other goroutines do to the object.
	fd, err := object.share(rights)
	if err != nil {
		return c.wrap("write", err)
	}
	defer syscall.Close(fd)
	info := uapi.QueryArgs{Flags: uapi.QUERY_NO_FACTS}
	if _, err := ioctl(fd, uapi.IOC_QUERY, &info); err != nil {
		return c.wrap("write", err)
	}

	if err := c.enter(&c.out.half, (*Conn).cannotSend); err != nil {
		return c.sendError(err)
	}
	defer c.leaveOutput()
	s, err := c.route()
	switch {
	case err != nil:
	case s != nil:
		err = s.sendItem(context.Background(),
			uapi.SendItem{Src: fdSpan(fd), Tag: tag, Flags: uapi.ITEM_ATTACH, Rights: uint32(rights)})
	default:
		err = c.sendFrame(frameAttached, int(info.Len), tag, nil, fd)
	}
	return c.sendError(err)
}
