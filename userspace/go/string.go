// SPDX-License-Identifier: MIT

package bslice

import (
	"fmt"
	"runtime"
	"syscall"

	"bslice/internal/uapi"
)

// A String is bytes that no process can change. Like Go's, it is meant as UTF-8 but
// may hold anything.
type String struct {
	buffer
}

// stringFrom takes the result of a call that makes a string.
func stringFrom(fd int, err error) (*String, error) {
	if err != nil {
		return nil, err
	}
	s := new(String)
	if err := s.open(fd); err != nil {
		return nil, err
	}
	return s, nil
}

// NewString copies text into a new String.
func NewString[T ~string | ~[]byte](text T) (*String, error) {
	data := bytesOf(text)
	s, err := stringFrom(deviceIoctl(uapi.IOC_STRING, &uapi.StringArgs{Src: memorySpan(data)}))
	runtime.KeepAlive(data)
	return s, wrap("new string", err)
}

// Concat joins at most 1024 strings. Those known to be valid are not scanned again.
func Concat(parts ...*String) (*String, error) {
	if len(parts) > uapi.CONCAT_MAX {
		return nil, wrap(fmt.Sprintf("concat of more than %d strings", uapi.CONCAT_MAX), syscall.E2BIG)
	}
	s, err := stringFrom(concat(make([]uapi.Span, 0, len(parts)), parts))
	return s, wrap("concat", err)
}

// concat recurses so that every part's descriptor stays open for the call.
func concat(spans []uapi.Span, rest []*String) (int, error) {
	if len(rest) > 0 {
		return control(rest[0].raw, func(fd int) (int, error) {
			return concat(append(spans, fdSpan(fd)), rest[1:])
		})
	}
	defer runtime.KeepAlive(spans)
	return deviceIoctl(uapi.IOC_CONCAT, &uapi.ConcatArgs{Parts: addressOf(spans), Count: uint64(len(spans))})
}

// Text returns a copy of the contents.
func (s *String) Text() (string, error) {
	data, err := s.Bytes()
	return asString(data), err
}

// Borrow calls f with the string's own memory, which f must not keep. For parsers in
// C, a NUL and 64 more zeros follow it.
func (s *String) Borrow(f func(text string) error) error {
	return s.borrow(ReadOnly, func(data []byte) error { return f(asString(data)) })
}

// BorrowBytes is Borrow for code that wants a []byte. Writing to it is a crash.
func (s *String) BorrowBytes(f func(data []byte) error) error {
	return s.borrow(ReadOnly, f)
}

// BorrowForever returns the string's own memory, and leaves it mapped until the
// process ends. The result is safe to keep, but not even Close frees the memory.
func (s *String) BorrowForever() (string, error) {
	data, m, err := s.lend(ReadOnly)
	if err != nil {
		return "", wrap("borrow", err)
	}
	m.keep()
	return asString(data), nil
}

// Facts takes constant time once any process has asked for them.
func (s *String) Facts() (Facts, error) {
	var args uapi.QueryArgs

	if _, err := call(&s.handle, uapi.IOC_QUERY, &args); err != nil {
		return Facts{}, wrap("facts", err)
	}
	return factsOf(&args.Facts), nil
}

// ID is the same in two processes only if they hold the same string, as they do
// after interning equal bytes in one Table.
func (s *String) ID() uint64 { return s.header.ID }

// Window returns s[lo:hi], in bytes. Only a short string is copied.
func (s *String) Window(lo, hi int) (*String, error) {
	window, err := stringFrom(s.window(lo, hi))
	return window, wrap("window", err)
}

// RuneAt returns []rune(s)[index] and the byte offset where it starts, without
// walking the text.
func (s *String) RuneAt(index int) (r rune, offset int, err error) {
	args := uapi.RuneAtArgs{Index: int64(index)}

	if index < 0 {
		return 0, 0, wrap("rune at", ErrRange)
	}
	if _, err := callWithSource(&s.handle, uapi.IOC_RUNE_AT, &args, &args.Src); err != nil {
		return 0, 0, wrap("rune at", err)
	}
	return rune(args.Rune), int(args.Offset), nil
}

// RuneIndex returns the index in []rune(s) of the rune that holds the byte at
// offset, or the number of runes if offset is Len.
func (s *String) RuneIndex(offset int) (int, error) {
	args := uapi.RuneIndexArgs{Offset: uint64(offset)}

	if _, err := callWithSource(&s.handle, uapi.IOC_RUNE_INDEX, &args, &args.Src); err != nil {
		return 0, wrap("rune index", err)
	}
	return int(args.Index), nil
}

// Repair returns string([]rune(s)): each bad byte becomes U+FFFD. A valid string is
// not copied.
func (s *String) Repair() (*String, error) {
	var args uapi.RepairArgs

	valid, err := stringFrom(callWithSource(&s.handle, uapi.IOC_REPAIR, &args, &args.Src))
	return valid, wrap("repair", err)
}

// share works out the facts first, so that no receiver has to scan.
func (s *String) share(rights Rights) (int, error) {
	if _, err := call(&s.handle, uapi.IOC_QUERY, &uapi.QueryArgs{}); err != nil {
		return -1, err
	}
	return s.buffer.share(rights)
}
