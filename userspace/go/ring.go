// SPDX-License-Identifier: MIT

package bslice

import (
	"sync/atomic"
	"syscall"
	"unsafe"

	"bslice/internal/uapi"
)

const recordSize = uint64(unsafe.Sizeof(uapi.Record{}))

// A ring is the receiver's side of the protocol in <linux/bslice.h>. Go's atomics
// are sequentially consistent, which gives every barrier that it asks for.
type ring struct {
	records  *mapping // shows the ring twice, so that every message is contiguous
	page     *mapping
	cursor   *uapi.Cursor // in page
	capacity uint64
}

func mapRing(fd int) (r ring, err error) {
	var info uapi.ChannelInfoArgs

	if _, err := ioctl(fd, uapi.IOC_CHANNEL_INFO, &info); err != nil {
		return ring{}, err
	}
	r.capacity = info.Capacity
	r.records, err = mapShared(fd, uapi.RING_OFFSET, 2*r.capacity, syscall.PROT_READ)
	if err != nil {
		return ring{}, err
	}
	r.page, err = mapShared(fd, uapi.CURSOR_OFFSET, uint64(syscall.Getpagesize()),
		syscall.PROT_READ|syscall.PROT_WRITE)
	if err != nil {
		r.records.release()
		return ring{}, err
	}
	r.cursor = (*uapi.Cursor)(unsafe.Pointer(&r.page.data[0]))
	return r, nil
}

// acquire keeps the ring mapped until release. It fails if the ring has gone.
func (r *ring) acquire() bool {
	if !r.page.acquire() {
		return false
	}
	if !r.records.acquire() {
		r.page.release()
		return false
	}
	return true
}

func (r *ring) release() {
	r.records.release()
	r.page.release()
}

func (r *ring) empty() bool {
	return atomic.LoadUint64(&r.cursor.Sent) == atomic.LoadUint64(&r.cursor.Received)
}

// An entry is the next message of a ring. Unless it is attached, its Data is there too.
type entry struct {
	Message
	start, end uint64
	attached   uint32
}

// peek reads the next message of a ring that is not empty. A process that held the
// receiver before may have left any position in the cursor.
func (r *ring) peek(e *entry) error {
	start := atomic.LoadUint64(&r.cursor.Received)
	waiting := atomic.LoadUint64(&r.cursor.Sent) - start
	if start%recordSize != 0 || waiting > r.capacity {
		return syscall.EPROTO
	}
	room := r.records.data[start&(r.capacity-1):]
	record := *(*uapi.Record)(unsafe.Pointer(&room[0]))
	size := uint64(record.Size)
	if size < recordSize || size > waiting {
		return syscall.EPROTO
	}
	if record.Attached == 0 {
		if record.Len > size-recordSize {
			return syscall.EPROTO
		}
		e.Data = room[recordSize:][:record.Len:record.Len]
	}
	e.Tag, e.Badge, e.Facts = record.Tag, record.Badge, factsOf(&record.Facts)
	e.start, e.end, e.attached = start, start+size, record.Attached
	return nil
}

// consume receives and releases e, and reports whether the kernel must be told.
func (r *ring) consume(e *entry) (notify bool) {
	atomic.StoreUint64(&r.cursor.Received, e.end)
	atomic.StoreUint64(&r.cursor.Released, e.end)
	return e.end >= atomic.LoadUint64(&r.cursor.NotifyAt)
}
