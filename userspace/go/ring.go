// SPDX-License-Identifier: MIT

package bslice

import (
	"sync/atomic"
	"syscall"
	"unsafe"

	"bslice/internal/uapi"
)

const recordSize = uint64(unsafe.Sizeof(uapi.Record{}))

// A sharedRing is the two mappings of a receiver or a lane. Go's atomics are
// sequentially consistent, which gives every barrier that their protocols ask for.
type sharedRing struct {
	records  *mapping // shows the ring twice, so that every message is contiguous
	page     *mapping // holds the cursor
	capacity uint64
}

func mapSharedRing(fd int, capacity uint64, prot int) (sharedRing, error) {
	records, err := mapShared(fd, uapi.RING_OFFSET, 2*capacity, prot)
	if err != nil {
		return sharedRing{}, err
	}
	page, err := mapShared(fd, uapi.CURSOR_OFFSET, uint64(syscall.Getpagesize()),
		syscall.PROT_READ|syscall.PROT_WRITE)
	if err != nil {
		records.release()
		return sharedRing{}, err
	}
	return sharedRing{records, page, capacity}, nil
}

// acquire keeps the ring mapped until release. It fails if the ring has gone.
func (r *sharedRing) acquire() bool {
	if !r.page.acquire() {
		return false
	}
	if !r.records.acquire() {
		r.page.release()
		return false
	}
	return true
}

func (r *sharedRing) release() {
	r.records.release()
	r.page.release()
}

// A ring is the receiver's side of "Channels" in <linux/bslice.h>.
type ring struct {
	sharedRing
	cursor *uapi.Cursor

	// Where we last found the cursor, or anywhere before the first look.
	takeOverAt uint64
}

const anywhere = uapi.NONE

var errTwoReceivers error = explained{syscall.EBUSY,
	"another process is receiving from this channel, which has one receiver at a time"}

func mapRing(fd int) (r ring, err error) {
	var info uapi.ChannelInfoArgs

	if _, err := ioctl(fd, uapi.IOC_CHANNEL_INFO, &info); err != nil {
		return ring{}, err
	}
	r.sharedRing, err = mapSharedRing(fd, info.Capacity, syscall.PROT_READ)
	if err != nil {
		return ring{}, err
	}
	r.cursor = (*uapi.Cursor)(unsafe.Pointer(&r.page.data[0]))
	r.takeOverAt = anywhere
	return r, nil
}

func (r *ring) empty() bool {
	return atomic.LoadUint64(&r.cursor.Sent) == atomic.LoadUint64(&r.cursor.Received)
}

// An entry is the next message of a ring. Unless it is attached, its Data is there too.
type entry struct {
	Message
	start, end uint64
	attached   uint32
	// If it is in the ring, the cursor passes it only at the end, so that it comes
	// again if this process dies.
	claimLater bool
	hasNUL     bool // after Data
}

// peek reads the next message, or gives ErrWouldBlock. A process that held the receiver
// before may have left any position in the cursor.
func (r *ring) peek(e *entry) error {
	e.start = atomic.LoadUint64(&r.cursor.Received)
	err := r.read(e)
	if err == syscall.EPROTO && atomic.LoadUint64(&r.cursor.Received) != e.start {
		return errTwoReceivers
	}
	return err
}

func (r *ring) read(e *entry) error {
	waiting := atomic.LoadUint64(&r.cursor.Sent) - e.start
	if waiting == 0 {
		return ErrWouldBlock
	}
	if e.start%recordSize != 0 || waiting > r.capacity {
		return syscall.EPROTO
	}
	room := r.records.data[e.start&(r.capacity-1):]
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
		e.hasNUL = record.Len < size-recordSize
	}
	e.Tag, e.Badge, e.Facts = record.Tag, record.Badge, factsOf(&record.Facts)
	e.Gone = record.Flags&uapi.RECORD_GONE != 0
	e.end, e.attached = e.start+size, record.Attached
	return nil
}

// takeOver releases what another process has received before position. Nothing shows
// whether that one is alive. So unless this is our first look, it is an error until we
// find the cursor at the same place again.
func (r *ring) takeOver(position uint64) error {
	released := atomic.LoadUint64(&r.cursor.Released)
	allowed := r.takeOverAt == position || r.takeOverAt == anywhere

	r.takeOverAt = position
	if released == position {
		return nil
	}
	if !allowed || atomic.LoadUint64(&r.cursor.Received) != position ||
		!atomic.CompareAndSwapUint64(&r.cursor.Released, released, position) {
		return errTwoReceivers
	}
	return nil
}

func (r *ring) rewind() {
	atomic.StoreUint64(&r.cursor.Received, atomic.LoadUint64(&r.cursor.Released))
}

// claim moves the cursor past e, unless another process has.
func (r *ring) claim(e *entry) error {
	if !atomic.CompareAndSwapUint64(&r.cursor.Received, e.start, e.end) {
		return errTwoReceivers
	}
	return nil
}

// free releases e, which is claimed. It fails if another process has done so, and then
// a sender may have written over it.
func (r *ring) free(e *entry) (notify bool, err error) {
	if !atomic.CompareAndSwapUint64(&r.cursor.Released, e.start, e.end) {
		return false, errTwoReceivers
	}
	return e.end >= atomic.LoadUint64(&r.cursor.NotifyAt), nil
}
