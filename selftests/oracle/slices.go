// SPDX-License-Identifier: GPL-2.0-only

package main

import (
	"runtime"
	"unsafe"
)

// slice_oracle_test.c has the same operations in the same order.
const (
	opMake = iota
	opReslice
	opSetLen
	opAppendMemory
	opAppend
	opReserve
	opCopy
	opWrite
	opStore
	opString
	opBytes
	opCount
)

// Capacities are rounded to the page size of the kernel under test.
var pageSize int

const (
	sequences = 40
	steps     = 40
	nSlices   = 4
	nStrings  = 2
	panicked  = -1
)

// A step names variables by number: the slices, and then the strings.
type step struct {
	op, dst, src int
	lo, hi, n    int
	data         []byte
}

type machine struct {
	slices  [nSlices][]byte
	strings [nStrings]string
	arrays  [][]byte // Keeps every array alive, so that no address is reused.
	scale   int
}

func (m *machine) make(length, capacity int) []byte {
	s := make([]byte, length, capacity)
	m.arrays = append(m.arrays, s)
	return s
}

func pageRound(n int) int {
	return (n + pageSize - 1) / pageSize * pageSize
}

// reserve grows by the documented rule. Today's Go has another, so append is
// given the capacity first.
func (m *machine) reserve(s []byte, room int) []byte {
	need, grown := len(s)+room, cap(s)
	switch {
	case need <= cap(s):
		return s
	case need > 2*cap(s):
		grown = need
	case len(s) < 1024:
		grown *= 2
	default:
		for grown < need {
			grown += grown / 4
		}
	}
	return append(m.make(0, pageRound(grown)), s...)
}

func (m *machine) window(v int) []byte {
	if v >= nSlices {
		b := []byte(m.strings[v-nSlices])
		return b[:len(b):len(b)]
	}
	return m.slices[v][:cap(m.slices[v])]
}

func (m *machine) append(s, tail []byte) []byte {
	return append(m.reserve(s, len(tail)), tail...)
}

// write is pwrite(2).
func (m *machine) write(s []byte, at int, data []byte) []byte {
	if extra := at + len(data) - len(s); extra > 0 && len(data) > 0 {
		s = m.append(s, make([]byte, extra))
	}
	if len(data) > 0 {
		copy(s[at:], data)
	}
	return s
}

// run leaves it to Go's own bounds checks to say which steps are out of range.
func (m *machine) run(t step) (result int) {
	defer func() {
		if err := recover(); err != nil {
			_ = err.(runtime.Error)
			result = panicked
		}
	}()
	dst, src := &m.slices[t.dst%nSlices], m.window(t.src)
	switch t.op {
	case opMake:
		*dst = m.make(t.hi, t.n)
	case opReslice:
		*dst = src[t.lo:t.hi:t.n]
	case opSetLen:
		*dst = (*dst)[:t.n]
	case opAppendMemory:
		*dst = m.append(*dst, t.data)
	case opAppend:
		*dst = m.append(*dst, src[t.lo:t.hi])
	case opReserve:
		*dst = m.reserve(*dst, t.n)
	case opCopy:
		return copy((*dst)[t.n:], src[t.lo:t.hi])
	case opWrite:
		*dst = m.write(*dst, t.n, t.data)
		return len(t.data)
	case opStore:
		return copy(m.window(t.dst)[t.n:], t.data)
	case opString:
		m.strings[t.dst-nSlices] = string(src[t.lo:t.hi])
	case opBytes:
		part := src[t.lo:t.hi]
		*dst = append(m.make(0, pageRound(len(part))), part...)
	}
	return 0
}

func (m *machine) size() int {
	return upTo([]int{16, 1500, m.scale}[random.Intn(3)])
}

// bound is in [0, n], or now and then just past it.
func bound(n int) int {
	if random.Intn(30) == 0 {
		return n + 1
	}
	return upTo(n)
}

func (m *machine) pick() step {
	t := step{op: random.Intn(opCount), dst: random.Intn(nSlices)}
	t.src = random.Intn(nSlices + nStrings)
	if t.op == opReslice || random.Intn(2) == 0 {
		t.src %= nSlices
	}
	dst, limit := m.slices[t.dst], len(m.window(t.src))
	t.hi = bound(limit)
	t.lo = upTo(t.hi)
	switch t.op {
	case opMake:
		t.n = m.size()
		t.hi = bound(t.n)
	case opReslice:
		t.n = bound(limit)
		t.hi = bound(t.n)
		t.lo = bound(t.hi)
	case opSetLen:
		t.n = bound(cap(dst))
	case opAppendMemory:
		t.data = randomBytes(m.size())
	case opReserve:
		t.n = m.size()
	case opCopy:
		t.n = upTo(len(dst))
	case opWrite:
		t.n, t.data = upTo(len(dst)+m.size()), randomBytes(m.size())
	case opStore:
		t.n, t.data = upTo(cap(dst)), randomBytes(m.size())
	case opString:
		t.dst = nSlices + t.dst%nStrings
	}
	return t
}

func address(s []byte) uintptr {
	return uintptr(unsafe.Pointer(&s[:1][0]))
}

// locate finds a slice's array, counted from 1, and its offset there.
func (m *machine) locate(s []byte) (array, offset int) {
	for i, a := range m.arrays {
		if cap(s) > 0 && cap(a) > 0 && address(s)-address(a) < uintptr(cap(a)) {
			return i + 1, int(address(s) - address(a))
		}
	}
	return 0, 0
}

func (m *machine) putState() {
	for _, s := range m.slices {
		array, offset := m.locate(s)
		put(len(s), cap(s), array, offset)
	}
	for v := 0; v < nSlices+nStrings; v++ {
		putDigest(m.window(v))
	}
}

func putSequences() {
	put(pageSize, steps)
	for i := 0; i < sequences; i++ {
		m := machine{scale: 3 * pageSize}
		if i%20 == 19 {
			m.scale = 40 * pageSize
		}
		for j := 0; j < steps; j++ {
			t := m.pick()
			put(t.op, t.dst, t.src, t.lo, t.hi, t.n)
			putBlob(t.data)
			put(m.run(t))
			m.putState()
		}
	}
}
