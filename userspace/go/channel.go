// SPDX-License-Identifier: MIT

package bslice

import (
	"syscall"
	"time"

	"bslice/internal/uapi"
)

// ChannelOptions are fixed when a channel is made. The zero value gives the defaults.
// MaxHeld, ByteStream, Spin and Notices need a module of ABI 3, and are ENOTTY on an older one.
type ChannelOptions struct {
	// Capacity is the size of the ring in bytes, by default 1 MiB and at most
	// 1 GiB. It is rounded up to a power of two.
	Capacity int
	// MaxLen is the longest message, by default 512 GiB. Set it if a sender is not
	// trusted, since Recv allocates as much as a message needs.
	MaxLen int
	// ValidOnly refuses messages that are not UTF-8.
	ValidOnly bool
	// Binary scans nothing, and leaves each message's Facts zero.
	Binary bool
	// MaxHeld bounds the bytes of the messages that wait by reference, as long ones
	// do; senders wait for their turn. One message of any size always fits. By
	// default only memory bounds them.
	MaxHeld int
	// ByteStream is for a program that is given the receiver and reads it as a pipe.
	// Its reads then ignore the bounds of messages.
	ByteStream bool
	// Spin is how long a C program that is given the receiver may spin before
	// it sleeps, if a sender has a lane: by default 50 µs, at most 1 ms, and
	// never if it is negative. Go's receiver does not spin.
	Spin time.Duration
	// Notices has a Message with Gone come when the last sender with a badge closes.
	Notices bool
}

// A Message is what a channel carries.
type Message struct {
	Data  []byte
	Tag   uint64 // whatever the sender chose
	Badge uint64 // says who sent it, and cannot be forged; see NewSender
	Facts Facts  // zero for an attached Slice, and in a Binary channel

	// Attachment is set only by Receiver.Take and Conn.Take, in place of Data. It is
	// a *String or a *Slice, which the caller must close.
	Attachment Object

	// Gone marks the notice that every sender with Badge has closed. It has no Data,
	// and follows their messages. See ChannelOptions.Notices.
	Gone bool
}

// NewChannel makes a channel, and a first sender whose badge is 0.
func NewChannel(options ChannelOptions) (*Sender, *Receiver, error) {
	rx, err := NewReceiver(options)
	if err != nil {
		return nil, nil, err
	}
	tx, err := rx.NewSender(0)
	if err != nil {
		rx.Close()
		return nil, nil, err
	}
	return tx, rx, nil
}

// NewReceiver makes a channel that has no sender yet.
func NewReceiver(options ChannelOptions) (*Receiver, error) {
	args := uapi.MakeChannelArgs{Capacity: uint64(options.Capacity), MaxLen: uint64(options.MaxLen)}

	switch {
	case options.Capacity < 0 || options.MaxLen < 0 || options.MaxHeld < 0 || options.Spin > uapi.SPIN_MAX:
		return nil, wrap("new channel", ErrRange)
	case options.ValidOnly && options.Binary:
		return nil, wrap("new channel with both ValidOnly and Binary", syscall.EINVAL)
	case options.ValidOnly:
		args.Flags = uapi.CHANNEL_VALID_ONLY
	case options.Binary:
		args.Flags = uapi.CHANNEL_BYTES
	}
	rx, err := receiverFrom(deviceIoctl(uapi.IOC_MAKE_CHANNEL, &args))
	if err != nil {
		return nil, wrap("new channel", err)
	}
	if err := rx.setOptions(options); err != nil {
		rx.Close()
		return nil, wrap("new channel", err)
	}
	// Its maker has nobody to take over from.
	rx.ring.takeOverAt = 0
	return rx, nil
}

// setOptions makes no call for a default, so that an older module will do.
func (r *Receiver) setOptions(options ChannelOptions) (err error) {
	set := func(wanted bool, option, value uint64) {
		if wanted && err == nil {
			_, err = call(&r.handle, uapi.IOC_SET_OPTION, &uapi.SetOptionArgs{Option: option, Value: value})
		}
	}
	set(options.MaxHeld > 0, uapi.OPTION_MAX_HELD, uint64(options.MaxHeld))
	set(options.ByteStream, uapi.OPTION_BYTE_STREAM, 1)
	set(options.Notices, uapi.OPTION_NOTICES, 1)
	set(options.Spin > 0, uapi.OPTION_SPIN, uint64(options.Spin))
	set(options.Spin < 0, uapi.OPTION_SPIN, 0)
	return err
}
