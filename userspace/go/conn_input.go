// SPDX-License-Identifier: MIT

package bslice

// Reading frames from a connection's socket. Each is checked as soon as it is read, so that
// the move can go on behind messages which the program has not asked for yet.

import (
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"
)

const (
	frameSize = 16
	version   = 1

	blockLen = 64 << 10
	// The most that a look for the peer's limit or answer holds.
	readAheadMax = 256 << 10

	noFD       = -1
	lostFD     = -2 // the kernel had no descriptor for it
	severalFDs = -3 // came at once, and were closed
)

const (
	frameMessage = 1 + iota
	frameAttached
	frameEnd
	frameOffer
	frameMoved
	frameStay
)

type greeting struct {
	magic   [6]byte
	version uint16
	maxLen  uint64
}

var magic = [6]byte{'b', 's', 'l', 'i', 'c', 'e'}

type frame struct {
	lenAndKind, tag uint64
}

func makeFrame(kind uint8, len int, tag uint64) frame {
	return frame{uint64(len)<<8 | uint64(kind), tag}
}

func (f *frame) kind() uint8 { return uint8(f.lenAndKind) }
func (f *frame) len() uint64 { return f.lenAndKind >> 8 }

// size includes the 1 to 16 bytes after a message. The length has been checked.
func (f *frame) size() int {
	if f.kind() != frameMessage {
		return frameSize
	}
	return (int(f.len()) + 2*frameSize) &^ (frameSize - 1)
}

// A connection with nothing undelivered holds no memory for input.
type block [blockLen + paddingLen]byte

// Room for the 253 descriptors that a peer can send, and for whatever the socket's options
// add, so that MSG_CTRUNC means a dropped one.
type ancillary [2048]byte

var (
	blocks      = sync.Pool{New: func() any { return new(block) }}
	ancillaries = sync.Pool{New: func() any { return new(ancillary) }}
)

// All but the atomic fields are for whoever has the turn.
type input struct {
	half
	receiver atomic.Pointer[Receiver]
	// How the program has received so far.
	asBytes, asMessages atomic.Bool
	ranDry              atomic.Bool // the ring has been empty since the last send

	// What has been read. Its frames and capacity are aligned, and padding follows that.
	buf           []byte
	next, checked int // in buf: up to where it is delivered, and checked
	waiting       int // the messages between those two

	unclaimedFD, attachedFD int
	greeted, ended, atEOF   bool
	unscanned               bool // the ring's messages lack facts; set before receiver

	current delivery
}

func (in *input) frameAt(offset int) *frame {
	return (*frame)(unsafe.Pointer(&in.buf[offset]))
}

func (in *input) dropBuffer() {
	if cap(in.buf) == blockLen && !in.current.active {
		blocks.Put((*block)(unsafe.Pointer(&in.buf[:1][0])))
	}
	in.buf, in.next, in.checked, in.waiting = nil, 0, 0, 0
}

func (in *input) dropIdleBuffer() {
	if in.buf != nil && in.waiting == 0 && in.checked == len(in.buf) && !in.current.active {
		in.dropBuffer()
	}
}

// makeRoom grows with what has arrived, since a length is only the peer's word, and Go
// cannot survive an allocation that fails.
func (in *input) makeRoom() {
	if len(in.buf) < cap(in.buf) {
		return
	}
	kept, checked, waiting := in.buf[in.next:], in.checked-in.next, in.waiting
	var buf []byte
	if len(kept) < blockLen {
		buf = blocks.Get().(*block)[:0:blockLen]
	} else {
		need := len(kept)
		if len(kept)-checked >= frameSize {
			need = checked + in.frameAt(in.checked).size()
		}
		buf = paddedBytes(frameSize*lesser(need/frameSize, len(kept)/4) + blockLen)[:0]
	}
	buf = append(buf, kept...)
	in.dropBuffer()
	in.buf, in.checked, in.waiting = buf, checked, waiting
}

func (c *Conn) broken(cause string) error {
	return c.fail(explained{syscall.EPROTO, cause})
}

func (c *Conn) strayFD() error {
	return c.broken("the peer sent a descriptor that belongs to no frame")
}

func (c *Conn) checkGreeting(f *frame) error {
	g := *(*greeting)(unsafe.Pointer(f))

	if g.magic != magic {
		return c.broken("the peer does not speak bslice's protocol")
	}
	if g.version < version {
		return c.broken("the peer gave an unknown protocol version")
	}
	c.peerMax.Store(int64(lesser(g.maxLen, uint64(NoLimit))))
	c.in.greeted = true
	// Delivery skips it, as it does all that is no message.
	*f = frame{}
	return nil
}

func (c *Conn) claimFD() (fd int, err error) {
	fd, c.in.unclaimedFD = c.in.unclaimedFD, noFD
	if fd == noFD {
		err = c.broken("a frame from the peer lacks its descriptor")
	}
	return fd, err
}

// Each side may offer once, and then answer once.
func (c *Conn) checkMove(kind uint8) error {
	heard := c.move.heard.Load()

	switch {
	case kind == frameOffer && heard == 0:
		fd, err := c.claimFD()
		if err != nil {
			return err
		}
		c.move.offerFD.Store(int32(fd))
		heard = heardOffer
	case kind == frameStay && heard&heardStay == 0:
		heard |= heardStay
	case kind == frameMoved && heard == heardOffer && c.in.receiver.Load() != nil && !c.in.ended:
		heard |= heardMoved
	default:
		return c.broken("the peer sent a step of the move out of turn")
	}
	c.move.heard.Store(heard)
	c.out.due.Store(true)
	return nil
}

// checkHeader acts on the header too, unless bytes follow it.
func (c *Conn) checkHeader(f *frame) (err error) {
	switch kind := f.kind(); {
	case kind < frameMessage || kind > frameStay || kind > frameAttached && f.len()|f.tag != 0:
		return c.broken("the peer sent a frame of an unknown kind")
	case kind > frameEnd:
		return c.checkMove(kind)
	case c.in.ended:
		return c.broken("the peer went on after its end of file")
	case f.len() > uint64(lesser(c.options.MaxLen, NoLimit/4)):
		return c.fail(explained{syscall.EMSGSIZE, "the peer sent a message that is longer than this side's MaxLen"})
	case kind == frameEnd:
		c.in.ended = true
	case kind == frameAttached:
		var fd int
		if fd, err = c.claimFD(); err == nil {
			c.in.attachedFD = fd
		}
	}
	return err
}

func (c *Conn) checkFrames() {
	in := &c.in

	for len(in.buf)-in.checked >= frameSize {
		f, check := in.frameAt(in.checked), (*Conn).checkHeader
		if !in.greeted {
			check = (*Conn).checkGreeting
		}
		if check(c, f) != nil || f.size() > len(in.buf)-in.checked {
			return
		}
		in.checked += f.size()
		switch f.kind() {
		case frameMessage, frameAttached:
			in.waiting++
		case frameMoved:
			// The socket has nothing more to say.
			in.buf = in.buf[:in.checked]
		}
	}
	if in.checked == len(in.buf) && in.unclaimedFD != noFD {
		c.strayFD()
	}
}

func receiveSome(sock int, room []byte) (n, fd int, err error) {
	extra := ancillaries.Get().(*ancillary)
	defer ancillaries.Put(extra)

	n, used, flags, _, err := syscall.Recvmsg(sock, room, extra[:], syscall.MSG_CMSG_CLOEXEC|syscall.MSG_DONTWAIT)
	if err != nil {
		return 0, noFD, err
	}
	fds, dropped := descriptorsIn(extra[:used]), flags&syscall.MSG_CTRUNC != 0
	switch {
	case len(fds) == 0 && dropped:
		return n, lostFD, nil
	case len(fds) == 0:
		return n, noFD, nil
	case len(fds) == 1 && !dropped:
		return n, fds[0], nil
	}
	for _, fd := range fds {
		syscall.Close(fd)
	}
	return n, severalFDs, nil
}

func closeFD(fd int) {
	if fd >= 0 {
		syscall.Close(fd)
	}
}

// readOnce returns nil if it learned anything, even that the connection is over.
func (c *Conn) readOnce(sock int) error {
	in := &c.in

	in.makeRoom()
	room := in.buf[len(in.buf):cap(in.buf)]
	// The next frame's descriptor must not come before this one is claimed.
	if in.unclaimedFD != noFD {
		room = room[:frameSize-len(in.buf)%frameSize]
	}
	n, fd, err := receiveSome(sock, room)
	switch {
	case err == syscall.ECONNRESET || err == nil && n == 0:
		// ECONNRESET only says that the peer left some of our bytes unread.
		in.atEOF = true
	case err != nil:
		in.dropIdleBuffer()
		return err
	case c.in.shut.Load() || c.ended() != nil:
		// shutDown may have taken the bytes before these.
		closeFD(fd)
		in.atEOF = true
	default:
		// The messages that were read with a stray descriptor are still delivered.
		if fd == severalFDs || fd != noFD && in.unclaimedFD != noFD {
			closeFD(fd)
			c.strayFD()
		} else if fd != noFD {
			in.unclaimedFD = fd
		}
		in.buf = in.buf[:len(in.buf)+n]
		// The bytes after a message must not be left over from another connection.
		*(*[paddingLen]byte)(unsafe.Add(unsafe.Pointer(&in.buf[0]), len(in.buf))) = padding
		c.checkFrames()
	}
	return nil
}

// readSocket gives ErrWouldBlock only if it may not wait, and then no deadline applies.
func (c *Conn) readSocket(wait bool) (err error) {
	if wait {
		err = onSocket(c.raw.Read, c.readOnce)
	} else {
		_, err = control(c.raw, func(sock int) (int, error) { return 0, c.readOnce(sock) })
	}
	c.tryOutput()
	return cause(err)
}

func (c *Conn) canRead() bool {
	return !c.in.atEOF && !c.in.shut.Load() && c.ended() == nil && c.move.heard.Load()&heardMoved == 0
}

// A second attachment would have no place to wait.
func (in *input) canReadAhead() bool {
	return len(in.buf)-in.next < readAheadMax && in.attachedFD == noFD
}

// readAhead is for a side that only sends, and would not otherwise hear the peer's limit or offer.
func (c *Conn) readAhead() {
	if c.in.tryEnter() {
		if c.canRead() && c.in.canReadAhead() {
			c.readSocket(false)
		}
		c.leaveInput()
	}
}

func (c *Conn) leaveInput() {
	c.in.dropIdleBuffer()
	c.in.leave()
	c.nudgeInput()
}

// nudgeInput lets go of what will never be received, or leaves that to the turn's holder.
func (c *Conn) nudgeInput() {
	in := &c.in

	if (c.closed.Load() || in.shut.Load()) && in.tryEnter() {
		in.current.finish()
		in.dropBuffer()
		closeFD(in.unclaimedFD)
		closeFD(in.attachedFD)
		in.unclaimedFD, in.attachedFD = noFD, noFD
		in.leave()
	}
}
