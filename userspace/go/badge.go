// SPDX-License-Identifier: MIT

package bslice

import (
	"syscall"

	"bslice/internal/uapi"
)

// NewSendOnly is NewSender for a process that is not trusted with memory. The sender and
// its copies can make nothing but messages and, once, a lane of at most 256 KiB. With the
// channel's MaxLen and MaxHeld, that bounds a process that has no other object and cannot
// open the device. It needs no device to accept the sender, or to send.
func (r *Receiver) NewSendOnly(badge uint64) (*Sender, error) {
	args := uapi.MakeSenderArgs{Flags: uapi.SEND_ONLY, Badge: badge}

	s, err := senderFrom(call(&r.handle, uapi.IOC_MAKE_SENDER, &args))
	return s, wrap("new sender", err)
}

// CutOff makes the senders that now have badge fail with ErrNoReceiver, even if they are
// waiting. What they have put in the ring still comes, and what is in their lanes is
// dropped. They count as senders until they close. If none is open, the error matches
// fs.ErrNotExist.
func (r *Receiver) CutOff(badge uint64) error {
	_, err := call(&r.handle, uapi.IOC_CUT_OFF, &uapi.CutOffArgs{Badge: badge})
	return wrap("cut off", explain(err, syscall.ENOENT, "no open sender has that badge"))
}
