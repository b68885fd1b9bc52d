// SPDX-License-Identifier: MIT

package bslice

import (
	"math"
	"runtime"
	"sync/atomic"
	"syscall"

	"bslice/internal/uapi"
)

// A mapping lasts until its owner and all its borrowers have released it.
type mapping struct {
	area  []byte // from syscall.Mmap
	data  []byte // the window within area
	users atomic.Int32
}

func newMapping(area, data []byte) *mapping {
	m := &mapping{area: area, data: data}
	m.users.Store(1)
	runtime.SetFinalizer(m, (*mapping).unmap)
	return m
}

// acquire fails if the mapping has gone.
func (m *mapping) acquire() bool {
	for {
		users := m.users.Load()
		if users == 0 {
			return false
		}
		if m.users.CompareAndSwap(users, users+1) {
			return true
		}
	}
}

func (m *mapping) release() {
	if m.users.Add(-1) == 0 {
		runtime.SetFinalizer(m, nil)
		m.unmap()
	}
}

func (m *mapping) unmap() {
	if m.area != nil {
		syscall.Munmap(m.area)
	}
}

// keep makes a use that the caller has acquired last for ever.
func (m *mapping) keep() {
	runtime.SetFinalizer(m, nil)
}

func mapShared(fd int, offset int64, size uint64, prot int) (*mapping, error) {
	if size > math.MaxInt {
		return nil, syscall.EOVERFLOW
	}
	area, err := syscall.Mmap(fd, offset, int(size), prot, syscall.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	return newMapping(area, area), nil
}

// mapWindow maps a slice or string, for writing too if it has the right.
func mapWindow(h *handle, info *uapi.QueryArgs) (m *mapping, err error) {
	first := uint64(info.PageOffset)
	end := first + info.Cap
	prot := syscall.PROT_READ

	if Rights(info.Rights)&Write != 0 {
		prot |= syscall.PROT_WRITE
	}
	_, err = control(h.raw, func(fd int) (_ int, err error) {
		switch {
		case info.Cap == 0:
			m = newMapping(nil, padding[:0:0])
		case info.MapStart == 0 && info.MapEnd >= end:
			m, err = mapShared(fd, 0, end, prot)
			if err == nil {
				m.data = m.area[first:end:end]
			}
			if err == nil && info.Type == uapi.TYPE_STRING && !endsInPadding(m.area) {
				m.release()
				m, err = mapWithoutEdges(h, fd, *info)
			}
		case info.Type == uapi.TYPE_STRING:
			m, err = mapWithoutEdges(h, fd, *info)
		default:
			err = syscall.ENXIO
		}
		return 0, err
	})
	return m, err
}

// mapWithoutEdges maps the pages that hold only the string's bytes, between private
// copies of the others, which padding follows.
func mapWithoutEdges(h *handle, fd int, info uapi.QueryArgs) (*mapping, error) {
	page := uint64(syscall.Getpagesize())
	first := uint64(info.PageOffset)
	end := first + info.Len
	// Huge pages need addresses that are aligned as their places in the array are.
	align := page * (page / 8)
	if end < align {
		align = page
	}
	if end+paddingLen+align > math.MaxInt {
		return nil, syscall.EOVERFLOW
	}
	area, err := syscall.Mmap(-1, 0, int(end+paddingLen+align-page), syscall.PROT_READ,
		syscall.MAP_PRIVATE|syscall.MAP_ANON|syscall.MAP_NORESERVE)
	if err != nil {
		return nil, err
	}
	pages := area[(info.ArrayOffset-first-addressOf(area))%align:][:end:end]
	m := newMapping(area, pages[first:])

	if whole := end - end%page; info.MapEnd > whole {
		info.MapEnd = whole
	}
	if info.MapStart >= info.MapEnd {
		err = copyEdge(h, pages, first, 0, end)
	} else {
		err = m.mapMiddle(h, fd, pages, &info)
	}
	if err != nil {
		m.release()
		return nil, err
	}
	return m, nil
}

func (m *mapping) mapMiddle(h *handle, fd int, pages []byte, info *uapi.QueryArgs) error {
	const mapFixedNoReplace = 0x100000
	first := uint64(info.PageOffset)
	start, size := uintptr(addressOf(pages)+info.MapStart), uintptr(info.MapEnd-info.MapStart)

	_, _, errno := syscall.Syscall6(sysMmap, start, size, syscall.PROT_READ,
		syscall.MAP_SHARED|syscall.MAP_FIXED, uintptr(fd), uintptr(info.MapStart/mmapUnit))
	if errno != 0 {
		// A refusal leaves a hole. If another thread gets it first, the area
		// must never be unmapped.
		_, _, taken := syscall.Syscall6(sysMmap, start, size, syscall.PROT_NONE,
			syscall.MAP_PRIVATE|syscall.MAP_ANON|mapFixedNoReplace, ^uintptr(0), 0)
		if taken == syscall.EEXIST {
			m.area = nil
		}
		return errno
	}
	if err := copyEdge(h, pages, first, 0, info.MapStart); err != nil {
		return err
	}
	return copyEdge(h, pages, first, info.MapEnd, uint64(len(pages)))
}

// copyEdge fills pages[start:end] from a string that begins at pages[first].
func copyEdge(h *handle, pages []byte, first, start, end uint64) error {
	if start >= end {
		return nil
	}
	edge := pages[start:end]
	if err := syscall.Mprotect(edge, syscall.PROT_READ|syscall.PROT_WRITE); err != nil {
		return err
	}
	if start < first {
		start = first
	}
	if _, err := h.file.ReadAt(pages[start:end], int64(start-first)); err != nil {
		return err
	}
	return syscall.Mprotect(edge, syscall.PROT_READ)
}
