// SPDX-License-Identifier: MIT

package bslice

// All that a connection says besides messages: its offer of a channel, its answer to the
// peer's offer, and its end of file. Whoever has the output's turn says what is due.

import (
	"errors"
	"sync/atomic"
	"syscall"

	"bslice/internal/uapi"
)

const (
	// Channels cost about as much to set up as a socket takes for 1 MiB, where each
	// message counts as 4 KiB more than its length.
	trafficToMove = 1 << 20
	messageCost   = 4096

	ringCapacity = 256 << 10
	laneCapacity = 64 << 10
	// One larger message may always be in the channel, alone.
	maxHeld = 8 << 20
)

const (
	heardOffer = 1 << iota
	heardMoved
	heardStay
)

type move struct {
	wanted atomic.Bool
	// Set by the input, which stores offerFD before heardOffer.
	heard   atomic.Uint32
	offerFD atomic.Int32
	// nil until it is known. Then it points to nil, or to the reason for staying.
	result atomic.Pointer[error]

	// These go with the output's turn.
	offer             *Sender
	refusal           error
	offered, answered bool
}

var (
	errBehindMessages error = explained{syscall.ENOBUFS, "the peer's answer is behind messages: receive those first"}
	errDecided              = errors.New("the move has a result")
)

// Moved reports whether the connection has channels, and not its socket.
func (c *Conn) Moved() bool {
	result := c.move.result.Load()
	return result != nil && *result == nil
}

// Move moves to channels now, whatever the traffic. It waits for the peer, which answers
// when it next receives. That counts as receiving here too, and so obeys the read deadline.
//
// The move goes on after a timeout, and after ENOBUFS, which says that the answer is behind
// messages that have to be received first. After any other error the connection stays on
// its socket. That is ErrNoDevice if either side chose to, or the peer could not move.
func (c *Conn) Move() error {
	return c.wrap("move", c.moveNow())
}

func (c *Conn) moveNow() error {
	c.move.wanted.Store(true)
	c.nudgeOutput()
	err := c.enter(&c.in.half, (*Conn).cannotAwaitMove)
	if err == nil {
		err = c.readAnswer()
		c.leaveInput()
	}
	if err == nil {
		// Our own answer may be waiting for the turn, or for room.
		err = c.sleep(&c.in.half, nil, (*Conn).cannotAwaitMove)
	}
	if ended := c.ended(); ended != nil {
		return ended
	}
	if result := c.move.result.Load(); result != nil {
		return *result
	}
	return err
}

func (c *Conn) cannotAwaitMove() error {
	if c.move.result.Load() != nil || c.ended() != nil {
		return errDecided
	}
	return c.in.timedOut()
}

func (c *Conn) readAnswer() (err error) {
	for err == nil && c.move.result.Load() == nil && c.move.heard.Load() == 0 {
		switch {
		case c.in.shut.Load():
			err = errReadShut
		case !c.canRead():
			err = errPeerGone
		case !c.in.canReadAhead():
			err = errBehindMessages
		default:
			err = c.readSocket(true)
		}
	}
	return err
}

// count adds a message to the traffic of h, whose turn the caller has.
func (c *Conn) count(h *half, length int) {
	if h.traffic >= trafficToMove {
		return
	}
	if h.traffic += uint64(length) + messageCost; h.traffic >= trafficToMove {
		c.move.wanted.Store(true)
		c.out.due.Store(true)
	}
}

func (c *Conn) decide(result error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.move.result.CompareAndSwap(nil, &result)
	c.wakeWaiters()
}

// refuse decides to stay on the socket.
func (c *Conn) refuse(err error) {
	if c.move.refusal == nil && !c.move.answered {
		c.move.refusal = cause(err)
		c.decide(c.move.refusal)
	}
}

// A Unix socket takes so few bytes whole or not at all, so this leaves no rest.
func (c *Conn) say(kind uint8, fd int, wait bool) error {
	return c.writeFrame(makeFrame(kind, 0, 0), nil, fd, wait)
}

func (c *Conn) makeRing() (*Receiver, error) {
	if r := c.in.receiver.Load(); r != nil {
		return r, nil
	}
	// A byte stream needs no facts. If messages are asked for later, we find theirs.
	unscanned := c.options.Binary || c.in.asBytes.Load() && !c.in.asMessages.Load()
	r, err := NewReceiver(ChannelOptions{
		Capacity: ringCapacity, MaxLen: c.options.MaxLen, MaxHeld: maxHeld, Binary: unscanned})
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err = c.ended(); err == nil && c.in.shut.Load() {
		err = errReadShut
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	r.file.SetReadDeadline(c.in.deadline)
	c.in.unscanned = unscanned
	c.in.receiver.Store(r)
	return r, nil
}

// Each try has a sender of its own: one that we kept would hold off end of file.
func (c *Conn) offer(wait bool) error {
	fd := noFD

	r, err := c.makeRing()
	if err == nil {
		fd, err = call(&r.handle, uapi.IOC_MAKE_SENDER, &uapi.MakeSenderArgs{Flags: uapi.SEND_ONLY, Badge: uint64(c.role)})
	}
	if err == nil {
		err = c.say(frameOffer, fd, wait)
		syscall.Close(fd)
	}
	if isWait(err) {
		return err
	}
	if c.move.offered = err == nil; err != nil {
		c.refuse(err)
		c.closeReceiver()
	}
	return nil
}

// A peer could hand a server its own sender, and leave it talking to itself for ever.
func (c *Conn) isOurKind(theirs *uapi.ChannelInfoArgs) bool {
	if c.role != roleUnknown && theirs.Badge == uint64(c.role) {
		return true
	}
	r := c.in.receiver.Load()
	if r == nil {
		return false
	}
	var ours uapi.ChannelInfoArgs
	_, err := call(&r.handle, uapi.IOC_CHANNEL_INFO, &ours)
	return err == nil && ours.ID == theirs.ID
}

func (c *Conn) acceptOffer(fd int) error {
	var info uapi.ChannelInfoArgs

	s, err := accept[*Sender](fd, 0)
	if isLimit(err) {
		return err
	}
	if err != nil {
		return c.broken("the peer offered a descriptor that is no channel's sending end")
	}
	_, err = call(&s.handle, uapi.IOC_CHANNEL_INFO, &info)
	if err == nil && (info.Options&uapi.CHANNEL_VALID_ONLY != 0 || c.isOurKind(&info)) {
		err = c.broken("the peer offered a channel that it did not make for this connection")
	}
	if err != nil {
		s.Close()
		return err
	}
	c.move.offer, c.out.maxCopy = s, int(info.MaxCopy)
	return nil
}

func (c *Conn) takeOffer() {
	fd := int(c.move.offerFD.Swap(noFD))

	defer closeFD(fd)
	if fd == lostFD {
		c.refuse(syscall.EMFILE)
	} else if fd != noFD && c.move.refusal == nil {
		if err := c.acceptOffer(fd); err != nil {
			c.refuse(err)
		}
	}
}

func (c *Conn) dropOffer() {
	if c.move.offer != nil {
		c.move.offer.Close()
		c.move.offer = nil
	}
}

// useOffer makes the offer the way for messages, unless no more can be sent.
func (c *Conn) useOffer() {
	c.mu.Lock()
	defer c.mu.Unlock()
	// Nothing follows on the socket: the end is that of the channel.
	c.out.ended = true
	if c.ended() == nil && !c.out.shut.Load() {
		c.out.sender.Store(c.move.offer)
		c.move.offer = nil
		c.applyWriteDeadline()
	}
}

// answer is the last that this side says of the move. Only a side that still sends needs the offer.
func (c *Conn) answer(wait bool) error {
	m, kind := &c.move, uint8(frameStay)

	if m.refusal == nil && !c.out.shut.Load() {
		kind = frameMoved
		// If a limit refuses the lane, each send is a system call.
		m.offer.OpenLane(laneCapacity)
	}
	err := c.say(kind, noFD, wait)
	if isWait(err) {
		return err
	}
	if err != nil {
		c.refuse(err)
	} else if kind == frameMoved {
		c.useOffer()
	}
	m.answered = true
	c.dropOffer()
	c.decide(m.refusal)
	if c.options.NeedModule && m.refusal != nil && !errors.Is(m.refusal, syscall.EPIPE) {
		return c.fail(m.refusal)
	}
	return nil
}

func (c *Conn) negotiate(wait bool) error {
	m, heard := &c.move, c.move.heard.Load()

	if heard == 0 && !m.wanted.Load() {
		return nil
	}
	if c.options.SocketOnly {
		c.refuse(explained{syscall.ENODEV, "this side has asked to stay on the socket"})
	}
	if heard&heardOffer != 0 {
		c.takeOffer()
	}
	if heard == heardStay {
		c.refuse(explained{syscall.ENODEV,
			"the peer stays on the socket: it cannot use the module, a limit refused it, or it chose to"})
	}
	if heard == 0 && c.in.shut.Load() {
		c.refuse(errReadShut)
	}
	if !m.offered && m.refusal == nil {
		if err := c.offer(wait); err != nil {
			return err
		}
	}
	if heard&heardStay != 0 {
		c.closeReceiver()
	}
	if m.answered || m.offer == nil && m.refusal == nil {
		return nil
	}
	return c.answer(wait)
}

func (c *Conn) sayWhatIsDue(wait bool) error {
	err := c.writeRest(wait)

	// The usual limit can wait, and share a system call with the first frame.
	if err == nil && !c.out.greeted && c.options.MaxLen != defaultMaxLen {
		err = c.writeFrame(frame{}, nil, noFD, wait)
	}
	if err == nil {
		err = c.negotiate(wait)
	}
	if err == nil && c.out.shut.Load() && !c.out.ended {
		err = c.say(frameEnd, noFD, wait)
		c.out.ended = err == nil
	}
	return err
}

// catchUp returns nil once nothing is left to write. The caller has the output's turn.
func (c *Conn) catchUp(wait bool) (err error) {
	c.out.due.Store(false)
	if c.ended() == nil {
		err = c.sayWhatIsDue(wait)
	}
	if ended := c.ended(); ended != nil {
		c.out.rest = nil
		c.dropOffer()
		closeFD(int(c.move.offerFD.Swap(noFD)))
		return ended
	}
	if isWait(err) {
		c.out.due.Store(true)
	} else if err != nil {
		// What was due can never be said, and Move must not wait for it.
		c.refuse(err)
	}
	return err
}
