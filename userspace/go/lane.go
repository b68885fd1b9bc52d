// SPDX-License-Identifier: MIT

package bslice

import (
	"encoding/binary"
	"errors"
	"runtime"
	"sync/atomic"
	"syscall"
	"unicode/utf8"
	"unsafe"

	"bslice/internal/uapi"
)

const (
	laneRecordSize = uint64(unsafe.Sizeof(uapi.LaneRecord{}))

	// Past this, a second copy costs more than a system call.
	laneLenMax = 16 << 10
	// The same for checking text that is not ASCII, which the module does much faster.
	checkLenMax = 256
)

var errUseCall = errors.New("the message has to go by a system call")

// A lane is the sender's side of "Lanes" in <linux/bslice.h>. Only the goroutine that
// has its Sender's turn uses it.
type lane struct {
	handle
	sharedRing
	fd        int // the handle's, since a call through that allocates
	cursor    *uapi.LaneCursor
	maxLen    int
	validOnly bool

	written uint64
	// How far there was room when we last looked at the module's cache line.
	limit uint64
}

func openLane(sender *handle, capacity int) (*lane, error) {
	var info uapi.ChannelInfoArgs
	args := uapi.MakeLaneArgs{Capacity: uint64(capacity)}

	if _, err := call(sender, uapi.IOC_CHANNEL_INFO, &info); err != nil {
		return nil, err
	}
	fd, err := call(sender, uapi.IOC_MAKE_LANE, &args)
	if err != nil {
		err = explain(err, syscall.EFBIG, "a lane holds at most 4 MiB, or 256 KiB on a send-only end")
		return nil, explain(err, syscall.ENOSPC, "a sender and its copies may have at most 1024 lanes, and a send-only end one, once")
	}
	l := &lane{handle: newHandle(fd), fd: fd, maxLen: laneLenMax, validOnly: info.Options&uapi.CHANNEL_VALID_ONLY != 0}
	if args.MaxLen < laneLenMax {
		l.maxLen = int(args.MaxLen)
	}
	l.sharedRing, err = mapSharedRing(fd, args.Capacity, syscall.PROT_READ|syscall.PROT_WRITE)
	if err != nil {
		l.close()
		return nil, err
	}
	l.cursor = (*uapi.LaneCursor)(unsafe.Pointer(&l.page.data[0]))
	return l, nil
}

// send never waits. After ErrWouldBlock, the sender polls writable once there is room.
// A nil lane takes nothing.
func (l *lane) send(data []byte, tag uint64) error {
	if l == nil || len(data) > l.maxLen {
		return errUseCall
	}
	end := l.written + (uint64(len(data))+2*laneRecordSize-1)&^(laneRecordSize-1)
	if end > l.limit {
		if err := l.findRoom(end); err != nil {
			return err
		}
	}
	room := l.records.data[l.written&(l.capacity-1):]
	*(*uapi.LaneRecord)(unsafe.Pointer(&room[0])) = uapi.LaneRecord{Len: uint64(len(data)), Tag: tag}
	// The copy is what counts, since data may be a Slice that another process writes.
	copied := room[laneRecordSize:][:len(data)]
	copy(copied, data)
	if l.validOnly && !isSurelyValid(copied) {
		runtime.KeepAlive(l)
		return errUseCall
	}
	l.written = end
	// The module stores NeedNotify and then loads Written. We do the reverse.
	atomic.StoreUint64(&l.cursor.Written, end)
	if atomic.LoadUint64(&l.cursor.NeedNotify) != 0 {
		return l.result(briefIoctl(l.fd, uapi.IOC_NOTIFY, &uapi.NotifyArgs{}))
	}
	return nil
}

func (l *lane) findRoom(end uint64) error {
	for {
		l.limit = atomic.LoadUint64(&l.cursor.Drained) + l.capacity
		if end <= l.limit {
			return nil
		}
		if err := l.result(ioctl(l.fd, uapi.IOC_WAIT, &uapi.WaitArgs{Flags: uapi.NOWAIT})); err != nil {
			return err
		}
	}
}

// result ends a call on l.fd.
func (l *lane) result(_ int, err error) error {
	runtime.KeepAlive(l)
	return explain(err, syscall.EPROTO, "something has overwritten the lane, and its messages are lost")
}

// isSurelyValid is false if the module has to judge. Bad text would break the lane.
func isSurelyValid(text []byte) bool {
	for len(text) >= 8 && binary.LittleEndian.Uint64(text)&0x8080808080808080 == 0 {
		text = text[8:]
	}
	return len(text) <= checkLenMax && utf8.Valid(text)
}
