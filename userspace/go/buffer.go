// SPDX-License-Identifier: MIT

package bslice

import (
	"io"
	"math"
	"sync"
	"syscall"

	"bslice/internal/uapi"
)

// A buffer is what a String and a Slice have in common. No other process holds its
// handle, so the header changes only by our own calls.
type buffer struct {
	handle

	mu     sync.Mutex // never held while a borrower runs
	header uapi.QueryArgs
	mapped *mapping // made by the first borrower

	reading  sync.Mutex // taken before mu
	position int64
}

// open takes over fd, and closes it on failure.
func (b *buffer) open(fd int) error {
	b.handle = newHandle(fd)
	err := b.readHeader()
	if err != nil {
		b.close()
	}
	return err
}

// readHeader drops a mapping that no longer matches. The caller holds mu.
func (b *buffer) readHeader() error {
	header := uapi.QueryArgs{Flags: uapi.QUERY_NO_FACTS}

	if _, err := call(&b.handle, uapi.IOC_QUERY, &header); err != nil {
		return err
	}
	if header.Cap > math.MaxInt {
		return syscall.EOVERFLOW
	}
	if header.Cap != b.header.Cap || header.ArrayID != b.header.ArrayID {
		b.unmap()
	}
	b.header = header
	return nil
}

// unmap leaves the mapping to its borrowers, if it has any. The caller holds mu.
func (b *buffer) unmap() {
	if b.mapped != nil {
		b.mapped.release()
		b.mapped = nil
	}
}

// lend gives the bytes, and a mapping that the caller must release.
func (b *buffer) lend(need Rights) (data []byte, m *mapping, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if need&^Rights(b.header.Rights) != 0 {
		return nil, nil, syscall.EACCES
	}
	if b.mapped == nil {
		b.mapped, err = mapWindow(&b.handle, &b.header)
		if err != nil {
			return nil, nil, err
		}
	}
	b.mapped.acquire()
	return b.mapped.data[:b.header.Len], b.mapped, nil
}

func (b *buffer) borrow(need Rights, f func([]byte) error) error {
	data, m, err := b.lend(need)
	if err != nil {
		return wrap("borrow", err)
	}
	defer m.release()
	return f(data)
}

// Close lets go of the object. Other holders and running borrowers are not affected.
func (b *buffer) Close() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unmap()
	return b.close()
}

// Len returns the length in bytes.
func (b *buffer) Len() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return int(b.header.Len)
}

// Rights returns what the holder may do besides reading.
func (b *buffer) Rights() Rights {
	b.mu.Lock()
	defer b.mu.Unlock()
	return Rights(b.header.Rights)
}

// Bytes returns a copy of the contents.
func (b *buffer) Bytes() ([]byte, error) {
	data := make([]byte, b.Len())
	n, err := b.ReadAt(data, 0)
	// Another goroutine may have shortened a slice.
	if err != nil && err != io.EOF {
		return nil, err
	}
	return data[:n], nil
}

// ReadAt implements io.ReaderAt.
func (b *buffer) ReadAt(p []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, wrap("read", ErrRange)
	}
	if len(p) == 0 {
		_, err := control(b.raw, func(int) (int, error) { return 0, nil })
		return 0, wrap("read", err)
	}
	n, err := b.file.ReadAt(p, offset)
	if err == io.EOF {
		return n, err
	}
	return n, wrap("read", withoutPath(err))
}

// Read implements io.Reader. The position starts at 0, and belongs to this value.
func (b *buffer) Read(p []byte) (int, error) {
	b.reading.Lock()
	defer b.reading.Unlock()
	n, err := b.ReadAt(p, b.position)
	b.position += int64(n)
	if n > 0 && err == io.EOF {
		err = nil
	}
	return n, err
}

// Seek implements io.Seeker, for Read and WriteTo.
func (b *buffer) Seek(offset int64, whence int) (int64, error) {
	b.reading.Lock()
	defer b.reading.Unlock()
	switch whence {
	case io.SeekStart:
	case io.SeekCurrent:
		offset += b.position
	case io.SeekEnd:
		offset += int64(b.Len())
	default:
		return 0, wrap("seek", syscall.EINVAL)
	}
	if offset < 0 {
		return 0, wrap("seek", ErrRange)
	}
	b.position = offset
	return offset, nil
}

// WriteTo implements io.WriterTo. It writes what Read has not yet read, straight
// from the mapping if there can be one.
func (b *buffer) WriteTo(w io.Writer) (written int64, err error) {
	b.reading.Lock()
	defer b.reading.Unlock()
	defer func() { b.position += written }()

	data, m, err := b.lend(ReadOnly)
	if err == syscall.ENXIO {
		return io.Copy(w, io.NewSectionReader(b, b.position, int64(b.Len())-b.position))
	}
	if err != nil {
		return 0, wrap("read", err)
	}
	defer m.release()
	if b.position >= int64(len(data)) {
		return 0, nil
	}
	data = data[b.position:len(data):len(data)]
	n, err := w.Write(data)
	if err == nil && n < len(data) {
		err = io.ErrShortWrite
	}
	return int64(n), err
}

// window makes a descriptor for [lo:hi:hi], with the same rights.
func (b *buffer) window(lo, hi int) (int, error) {
	// The kernel would take -1 for an omitted bound.
	if lo < 0 || hi < 0 {
		return -1, ErrRange
	}
	return call(&b.handle, uapi.IOC_RESLICE, &uapi.ResliceArgs{
		Flags: uapi.RESLICE_SAME_RIGHTS, Lo: uint64(lo), Hi: uint64(hi), Max: uint64(hi)})
}

// share leaves out the capacity past len.
func (b *buffer) share(rights Rights) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return call(&b.handle, uapi.IOC_RESLICE, &uapi.ResliceArgs{
		Hi: b.header.Len, Max: b.header.Len, Rights: uint32(rights)})
}

// contents lets code that has an Object reach the buffer of a String or Slice.
func (b *buffer) contents() *buffer { return b }

type hasContents interface{ contents() *buffer }
