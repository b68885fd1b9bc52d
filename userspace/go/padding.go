// SPDX-License-Identifier: MIT

package bslice

import (
	"syscall"
	"unsafe"
)

// What follows bytes that are lent: a NUL, and as much as a SIMD parser reads ahead.
const paddingLen = 1 + 64

var padding [paddingLen]byte

// endsInPadding looks at the rest of the last page of a string's mapping. What it finds
// lasts, since nothing in such a page can change.
func endsInPadding(area []byte) bool {
	if -len(area)&(syscall.Getpagesize()-1) < paddingLen {
		return false
	}
	return *(*[paddingLen]byte)(unsafe.Add(unsafe.Pointer(&area[0]), len(area))) == padding
}

func paddedBytes(n int) []byte {
	return make([]byte, n+paddingLen)[:n:n]
}

// lend gives e padded Data that cannot change, in place of any Attachment. The caller
// must release the mapping, if there is one.
func (e *entry) lend() (*mapping, error) {
	if e.Attachment != nil {
		return e.lendAttachment()
	}
	// The ring is mapped twice over, so there is always more of it to read.
	if !e.hasNUL {
		data := paddedBytes(len(e.Data))
		copy(data, e.Data)
		e.Data = data
	}
	return nil, nil
}

func (e *entry) lendAttachment() (*mapping, error) {
	object := e.Attachment
	defer object.Close()
	e.Attachment = nil

	if text, ok := object.(*String); ok {
		if data, mapped, err := text.lend(ReadOnly); err == nil {
			e.Data = data
			return mapped, nil
		}
	}
	// This copies a slice, and a string that there was no room to map.
	contents := object.(hasContents).contents()
	e.Data = paddedBytes(contents.Len())
	_, err := contents.ReadAt(e.Data, 0)
	return nil, err
}
