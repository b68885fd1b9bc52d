// SPDX-License-Identifier: MIT

package bslice

import (
	"context"
	"runtime"
	"syscall"

	"bslice/internal/uapi"
)

// A Slice is a []byte that other processes can hold too. Each holder has its own
// length, and may write the bytes at any time if it has the right. To be sure of
// them, take a Snapshot.
type Slice struct {
	buffer
	claim *poller // made by the first Reclaim that has to wait; under mu
}

// sliceFrom takes the result of a call that makes a slice.
func sliceFrom(fd int, err error) (*Slice, error) {
	if err != nil {
		return nil, err
	}
	s := new(Slice)
	if err := s.open(fd); err != nil {
		return nil, err
	}
	return s, nil
}

// NewSlice is make([]byte, length, capacity). All of its memory is allocated now.
func NewSlice(length, capacity int) (*Slice, error) {
	if length < 0 || capacity < 0 {
		return nil, wrap("new slice", ErrRange)
	}
	s, err := sliceFrom(deviceIoctl(uapi.IOC_MAKE, &uapi.MakeArgs{Len: uint64(length), Cap: uint64(capacity)}))
	return s, wrap("new slice", err)
}

// Close lets go of the slice, and ends a Reclaim that is waiting. Other holders and
// running borrowers are not affected.
func (s *Slice) Close() error {
	err := s.buffer.Close()
	s.mu.Lock()
	claim := s.claim
	s.mu.Unlock()
	if claim != nil {
		claim.close()
	}
	return err
}

// Cap returns the capacity in bytes.
func (s *Slice) Cap() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return int(s.header.Cap)
}

// Borrow calls f with the slice's own memory, which f must neither keep nor write.
func (s *Slice) Borrow(f func(data []byte) error) error {
	return s.borrow(ReadOnly, f)
}

// BorrowWritable calls f with the slice's own memory, which f must not keep. It may
// write up to cap(data), and then call SetLen. If the slice grows meanwhile, data
// may be left on the old array, as after Go's append.
func (s *Slice) BorrowWritable(f func(data []byte) error) error {
	return s.borrow(Write, f)
}

// SetLen is s = s[:length]. No byte changes.
func (s *Slice) SetLen(length int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if length < 0 {
		return wrap("set len", ErrRange)
	}
	if _, err := call(&s.handle, uapi.IOC_SET_LEN, &uapi.SetLenArgs{Len: uint64(length)}); err != nil {
		return wrap("set len", err)
	}
	s.header.Len = uint64(length)
	return nil
}

// Grow makes room for n more bytes past Len.
func (s *Slice) Grow(n int) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n < 0 {
		return wrap("grow", ErrRange)
	}
	s.prepareToReach(s.header.Len + uint64(n))
	if _, err := call(&s.handle, uapi.IOC_RESERVE, &uapi.ReserveArgs{Room: uint64(n)}); err != nil {
		return wrap("grow", err)
	}
	return wrap("grow", s.readHeader())
}

// prepareToReach drops the mapping before growth, since the kernel copies an array
// that is mapped and extends one that is not. The caller holds mu.
func (s *Slice) prepareToReach(end uint64) {
	if end > s.header.Cap {
		s.unmap()
	}
}

// reached updates the header after a write that ended there. The caller holds mu.
func (s *Slice) reached(end uint64) error {
	if end > s.header.Cap {
		return s.readHeader()
	}
	if end > s.header.Len {
		s.header.Len = end
	}
	return nil
}

// Write is s = append(s, p...). It appends all of p or nothing.
func (s *Slice) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	end := s.header.Len + uint64(len(p))
	s.prepareToReach(end)
	_, err := call(&s.handle, uapi.IOC_APPEND, &uapi.AppendArgs{Src: memorySpan(p)})
	runtime.KeepAlive(p)
	if err != nil {
		return 0, wrap("write", err)
	}
	return len(p), wrap("write", s.reached(end))
}

// WriteString is Write for a string.
func (s *Slice) WriteString(text string) (int, error) {
	return s.Write(bytesOf(text))
}

// WriteAt implements io.WriterAt. A write past Len extends the slice, and zeroes
// any gap.
func (s *Slice) WriteAt(p []byte, offset int64) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if offset < 0 {
		return 0, wrap("write", ErrRange)
	}
	if Rights(s.header.Rights)&Write == 0 {
		return 0, wrap("write", syscall.EACCES)
	}
	s.prepareToReach(uint64(offset) + uint64(len(p)))
	n, err := s.file.WriteAt(p, offset)
	if n > 0 {
		if err := s.reached(uint64(offset) + uint64(n)); err != nil {
			return n, wrap("write", err)
		}
	}
	return n, wrap("write", withoutPath(err))
}

// Window returns s[lo:hi:hi], which has the same memory and the same rights.
func (s *Slice) Window(lo, hi int) (*Slice, error) {
	window, err := sliceFrom(s.window(lo, hi))
	return window, wrap("window", err)
}

// Facts scans the bytes as they are now. A writer can make the result false.
func (s *Slice) Facts() (Facts, error) {
	var args uapi.ScanArgs

	if _, err := callWithSource(&s.handle, uapi.IOC_SCAN, &args, &args.Src); err != nil {
		return Facts{}, wrap("facts", err)
	}
	return factsOf(&args.Facts), nil
}

// Snapshot is string(s). It copies, and its facts are true whatever writers do.
func (s *Slice) Snapshot() (*String, error) {
	var args uapi.StringArgs

	text, err := stringFrom(callWithSource(&s.handle, uapi.IOC_STRING, &args, &args.Src))
	return text, wrap("snapshot", err)
}

// Freeze turns the slice's memory into a String with no copy, and leaves the slice
// read-only. It fails with ErrBusy while a borrower runs, or while another window or
// process can write the memory.
func (s *Slice) Freeze() (*String, error) { return s.freeze(0) }

// FreezeOrCopy is Freeze, but takes a Snapshot in place of ErrBusy. Use it if an
// untrusted process has held the slice, since that can keep it busy for ever.
func (s *Slice) FreezeOrCopy() (*String, error) { return s.freeze(uapi.FREEZE_OR_COPY) }

// FreezeAndClaim is Freeze, but lets Reclaim take the memory back. A window of a
// larger slice is ErrRange.
func (s *Slice) FreezeAndClaim() (*String, error) { return s.freeze(uapi.FREEZE_CLAIM) }

func (s *Slice) freeze(flags uint32) (*String, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Our own mapping counts as a writer.
	s.unmap()
	args := uapi.FreezeArgs{Flags: flags}
	fd, err := call(&s.handle, uapi.IOC_FREEZE, &args)
	if err == nil && args.Copied == 0 {
		s.header.Rights &^= uapi.RIGHT_WRITE
	}
	text, err := stringFrom(fd, err)
	return text, wrap("freeze", err)
}

// Reclaim waits until every process has let go of the String from FreezeAndClaim,
// and makes the slice writable again, with length 0 and the same capacity. Nothing
// is allocated or cleared.
func (s *Slice) Reclaim(ctx context.Context) error {
	claim, err := s.tryReclaimOrWatch()
	if claim == nil {
		return wrap("reclaim", err)
	}
	if err := claim.enter(ctx); err != nil {
		return err
	}
	defer claim.leave()
	if err := claim.await(ctx, "reclaim", claim.raw.Read, func(uintptr) bool {
		s.mu.Lock()
		defer s.mu.Unlock()
		err = s.tryReclaim()
		return err != ErrBusy
	}); err != nil {
		return err
	}
	return wrap("reclaim", err)
}

// tryReclaimOrWatch returns a poller if the caller has to wait.
func (s *Slice) tryReclaimOrWatch() (*poller, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.tryReclaim(); err != ErrBusy {
		return nil, err
	}
	if s.claim != nil {
		return s.claim, nil
	}
	// A duplicate is the same handle, so it does not stand in the claim's way.
	fd, err := control(s.raw, dup)
	if err != nil {
		return nil, err
	}
	s.claim, err = newPoller(fd)
	return s.claim, err
}

// The caller holds mu.
func (s *Slice) tryReclaim() error {
	s.unmap()
	if _, err := call(&s.handle, uapi.IOC_RECLAIM, &uapi.ReclaimArgs{}); err != nil {
		return explain(err, syscall.EACCES, "the slice was not frozen with FreezeAndClaim")
	}
	return s.readHeader()
}
