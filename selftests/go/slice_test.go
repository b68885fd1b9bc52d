// SPDX-License-Identifier: GPL-2.0-only

package selftests

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand"
	"strings"
	"sync"
	"syscall"
	"testing"

	"bslice"
)

func sliceHolds(t *testing.T, s *bslice.Slice, want string) {
	t.Helper()
	equal(t, s.Len(), len(want))
	equal(t, string(must(s.Bytes())), want)
	check(s.Borrow(func(data []byte) error {
		equal(t, string(data), want)
		equal(t, cap(data), s.Cap())
		return nil
	}))
}

func TestSliceAgreesWithGo(t *testing.T) {
	leaksNothing(t)
	random := rand.New(rand.NewSource(1))
	s := must(bslice.NewSlice(0, 0))
	defer s.Close()
	var want []byte

	for step := 0; step < 100; step++ {
		data := make([]byte, 1+random.Intn(page))
		random.Read(data)
		switch random.Intn(5) {
		case 0:
			equal(t, must(s.Write(data)), len(data))
			want = append(want, data...)
		case 1:
			at := random.Intn(len(want) + page)
			equal(t, must(s.WriteAt(data, int64(at))), len(data))
			if more := at + len(data) - len(want); more > 0 {
				want = append(want, make([]byte, more)...)
			}
			copy(want[at:], data)
		case 2:
			want = want[:len(want)-random.Intn(len(want)/4+1)]
			check(s.SetLen(len(want)))
		case 3:
			check(s.Grow(len(data)))
			check(s.BorrowWritable(func(own []byte) error { _ = append(own, data...); return nil }))
			want = append(want, data...)
			check(s.SetLen(len(want)))
		case 4:
			check(s.BorrowWritable(func(own []byte) error { copy(own, data); return nil }))
			copy(want, data)
		}
		sliceHolds(t, s, string(want))
	}
	equal(t, must(s.Facts()), factsByGo(string(want)))
}

func TestSliceBounds(t *testing.T) {
	s := must(bslice.NewSlice(2, 5))
	defer s.Close()

	for _, err := range []error{
		errorOf(bslice.NewSlice(-1, 1)), errorOf(bslice.NewSlice(0, -1)), errorOf(bslice.NewSlice(2, 1)),
		s.SetLen(-1), s.SetLen(6), s.Grow(-1), errorOf(s.WriteAt([]byte{1}, -1)),
		errorOf(s.Window(0, 6)), errorOf(s.Window(0, -1)),
	} {
		is(t, err, bslice.ErrRange)
	}
	is(t, errorOf(s.WriteAt([]byte{1}, 1<<40)), syscall.EFBIG)
	sliceHolds(t, s, "\x00\x00")
	equal(t, s.Cap(), 5)

	var failure *bslice.Error
	equal(t, errors.As(s.SetLen(6), &failure), true)
	equal(t, failure.Error(), "bslice: set len: a size, bound or index is out of range")
}

func TestWindowsAliasUntilTheyGrow(t *testing.T) {
	leaksNothing(t)
	s := sliceOf("hello, world")
	defer s.Close()
	window := must(s.Window(7, 11))
	defer window.Close()

	check(window.BorrowWritable(func(data []byte) error { data[0] = 'W'; return nil }))
	sliceHolds(t, s, "hello, World")
	must(window.WriteString("!"))
	must(window.WriteAt([]byte("C"), 0))
	sliceHolds(t, window, "Corl!")
	sliceHolds(t, s, "hello, World")
}

func TestGrowthLeavesBorrowerItsBytes(t *testing.T) {
	leaksNothing(t)
	s := sliceOf("old")
	defer s.Close()
	more := strings.Repeat("x", 3*page)

	check(s.BorrowWritable(func(data []byte) error {
		must(s.WriteString(more))
		data[0] = 'O'
		equal(t, string(data), "Old")
		return nil
	}))
	sliceHolds(t, s, "old"+more)
}

func TestSliceRights(t *testing.T) {
	leaksNothing(t)
	s := sliceOf("hello, world")
	defer s.Close()
	reader := narrowed(s, bslice.ReadOnly)
	defer reader.Close()
	for _, err := range []error{
		reader.BorrowWritable(nil), reader.Grow(1), errorOf(reader.WriteString("x")),
		errorOf(reader.WriteAt([]byte("x"), 0)), errorOf(reader.Freeze()),
		errorOf(bslice.Share(reader, bslice.Write)),
	} {
		is(t, err, fs.ErrPermission)
	}
	sliceHolds(t, reader, "hello, world")

	window := must(s.Window(0, 5))
	defer window.Close()
	writer := narrowed(window, bslice.Write)
	defer writer.Close()
	is(t, writer.Borrow(nil), syscall.ENXIO)
	is(t, errorOf(writer.WriteString("x")), syscall.ENOSPC)
	must(writer.WriteAt([]byte("J"), 0))
	sliceHolds(t, s, "Jello, world")
}

func TestFreezeAndSnapshot(t *testing.T) {
	leaksNothing(t)
	s := sliceOf("héllo")
	defer s.Close()
	snapshot := must(s.Snapshot())
	defer snapshot.Close()

	check(s.BorrowWritable(func(data []byte) error {
		is(t, errorOf(s.Freeze()), bslice.ErrBusy)
		copied := must(s.FreezeOrCopy())
		defer copied.Close()
		data[0] = 'J'
		holds(t, copied, "héllo")
		return nil
	}))
	check(s.BorrowWritable(func(data []byte) error { data[len(data)-1] = 'y'; return nil }))

	arrays := counter("arrays")
	frozen := must(s.Freeze())
	defer frozen.Close()
	equal(t, counter("arrays"), arrays)
	holds(t, frozen, "Jélly")
	holds(t, snapshot, "héllo")
	sliceHolds(t, s, "Jélly")
	is(t, s.BorrowWritable(nil), fs.ErrPermission)
	is(t, errorOf(s.WriteString("x")), fs.ErrPermission)
}

func TestReclaim(t *testing.T) {
	leaksNothing(t)
	s := must(bslice.NewSlice(0, 2*page))
	is(t, s.Reclaim(background), fs.ErrPermission)
	says(t, s.Reclaim(background), "FreezeAndClaim")

	for round := 0; round < 3; round++ {
		want := strings.Repeat(fmt.Sprint(round), page-round)
		must(s.WriteString(want))
		text := must(s.FreezeAndClaim())
		sliceHolds(t, s, want)

		ctx, cancel := context.WithCancel(background)
		result := parked(t, func() error { return s.Reclaim(ctx) })
		cancel()
		equal(t, <-result, context.Canceled)

		result = parked(t, func() error { return s.Reclaim(background) })
		holds(t, text, want)
		text.Close()
		check(<-result)
		equal(t, s.Len(), 0)
		equal(t, s.Cap(), 2*page)
	}

	must(s.WriteString("last"))
	text := must(s.FreezeAndClaim())
	defer text.Close()
	result := parked(t, func() error { return s.Reclaim(background) })
	check(s.Close())
	is(t, <-result, bslice.ErrClosed)
}

func TestSliceFromManyGoroutines(t *testing.T) {
	leaksNothing(t)
	const writers, lines = 4, 50
	line := strings.Repeat("x", 199) + "\n"
	s := must(bslice.NewSlice(0, 0))
	var group sync.WaitGroup

	for i := 0; i < writers; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			for j := 0; j < lines; j++ {
				must(s.WriteString(line))
				check(s.Borrow(func(data []byte) error {
					if !bytes.HasSuffix(data, []byte(line)) {
						t.Errorf("a borrower saw part of a write, at length %d", len(data))
					}
					return nil
				}))
			}
		}()
	}
	group.Wait()
	sliceHolds(t, s, strings.Repeat(line, writers*lines))

	started := make(chan bool, writers)
	for i := 0; i < writers; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			var err error
			for started <- true; err == nil; {
				err = s.BorrowWritable(func(data []byte) error { data[0]++; return nil })
			}
			if !errors.Is(err, bslice.ErrClosed) {
				t.Error(err)
			}
		}()
	}
	<-started
	check(s.Close())
	group.Wait()
}
