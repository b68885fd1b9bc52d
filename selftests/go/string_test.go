// SPDX-License-Identifier: GPL-2.0-only

package selftests

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"bslice"
)

func TestStringAgreesWithGo(t *testing.T) {
	leaksNothing(t)
	for _, text := range texts {
		s, fromBytes := must(bslice.NewString(text)), must(bslice.NewString([]byte(text)))
		repaired := must(s.Repair())
		holds(t, s, text)
		holds(t, fromBytes, text)
		holds(t, repaired, string([]rune(text)))
		check(s.Close())
		check(fromBytes.Close())
		check(repaired.Close())
	}
}

func TestStringRunes(t *testing.T) {
	text := "a世\xff🙂é" + strings.Repeat("界", 20)
	s := must(bslice.NewString(text))
	defer s.Close()

	index := 0
	for at, want := range text {
		r, offset, err := s.RuneAt(index)
		check(err)
		equal(t, r, want)
		equal(t, offset, at)
		equal(t, must(s.RuneIndex(at)), index)
		index++
	}
	equal(t, must(s.RuneIndex(2)), 1)
	equal(t, must(s.RuneIndex(len(text))), index)
	for _, outside := range []int{-1, len(text) + 1} {
		_, _, err := s.RuneAt(outside)
		is(t, err, bslice.ErrRange)
		is(t, errorOf(s.RuneIndex(outside)), bslice.ErrRange)
	}
}

func TestStringWindowsWithAndWithoutEdges(t *testing.T) {
	leaksNothing(t)
	text := strings.Repeat("0123456é世", page)
	s := must(bslice.NewString(text))
	defer s.Close()

	bounds := []int{0, 9, page, page + 1, 2*page - 1, 3 * page, 5*page + 7, len(text)}
	for i, lo := range bounds {
		for _, hi := range bounds[i:] {
			window := must(s.Window(lo, hi))
			bare := narrowed(window, bslice.ReadOnly)
			holds(t, window, text[lo:hi])
			equal(t, bare.Rights(), bslice.ReadOnly)
			check(bare.BorrowBytes(func(data []byte) error {
				equal(t, string(data), text[lo:hi])
				equal(t, cap(data), hi-lo)
				return nil
			}))
			window.Close()
			bare.Close()
		}
	}
	for _, bad := range [][2]int{{-1, 0}, {0, -1}, {2, 1}, {0, len(text) + 1}} {
		is(t, errorOf(s.Window(bad[0], bad[1])), bslice.ErrRange)
	}
}

func TestLargeWindowWithoutEdges(t *testing.T) {
	leaksNothing(t)
	const size, lo, hi = 7 << 20, 1<<20 + 5, 7<<20 - 5
	slice := must(bslice.NewSlice(size, size))
	defer slice.Close()
	marks := []int{lo, lo + page, 4 << 20, hi - 1}
	for i, at := range marks {
		must(slice.WriteAt([]byte{byte(i + 1)}, int64(at)))
	}
	s := must(slice.Freeze())
	defer s.Close()
	window := must(s.Window(lo, hi))
	defer window.Close()
	bare := narrowed(window, bslice.ReadOnly)
	defer bare.Close()

	check(bare.Borrow(func(text string) error {
		equal(t, len(text), hi-lo)
		for i, at := range marks {
			equal(t, text[at-lo], byte(i+1))
		}
		return nil
	}))
}

func TestConcat(t *testing.T) {
	leaksNothing(t)
	a, b := must(bslice.NewString("x\xe4\xb8")), must(bslice.NewString("\x96y"))
	defer a.Close()
	joined, none := must(bslice.Concat(a, b, a, b)), must(bslice.Concat())
	defer joined.Close()
	defer none.Close()
	holds(t, joined, "x世yx世y")
	holds(t, none, "")

	many := make([]*bslice.String, 1025)
	for i := range many {
		many[i] = b
	}
	is(t, errorOf(bslice.Concat(many...)), syscall.E2BIG)
	most := must(bslice.Concat(many[1:]...))
	defer most.Close()
	holds(t, most, strings.Repeat("\x96y", 1024))
	b.Close()
	is(t, errorOf(bslice.Concat(a, b)), bslice.ErrClosed)
}

type shortWriter struct{}

func (shortWriter) Write(p []byte) (int, error) { return len(p) - 1, nil }

func TestReaders(t *testing.T) {
	leaksNothing(t)
	const text = "héllo, 世界, and more"
	whole := sliceOf("<" + text + ">")
	defer whole.Close()
	window := must(whole.Window(1, 1+len(text)))

	for _, r := range []interface {
		io.ReadSeekCloser
		io.WriterTo
		io.ReaderAt
	}{must(bslice.NewString(text)), narrowed(window, bslice.ReadOnly), window} {
		var rest bytes.Buffer
		check(iotest.TestReader(r, []byte(text)))
		must(r.Seek(3, io.SeekStart))
		equal(t, must(r.WriteTo(&rest)), int64(len(text)-3))
		equal(t, must(r.WriteTo(&rest)), 0)
		equal(t, rest.String(), text[3:])
		must(r.Seek(-2, io.SeekEnd))
		is(t, errorOf(r.WriteTo(shortWriter{})), io.ErrShortWrite)
		equal(t, must(r.Seek(0, io.SeekCurrent)), int64(len(text)-1))
		must(r.Seek(5, io.SeekEnd))
		equal(t, must(r.WriteTo(&rest)), 0)
		is(t, errorOf(r.Seek(-1, io.SeekStart)), bslice.ErrRange)
		is(t, errorOf(r.Seek(0, 3)), syscall.EINVAL)
		is(t, errorOf(r.ReadAt(make([]byte, 1), -1)), bslice.ErrRange)
		r.Close()
	}
}

func TestBorrowOutlastsClose(t *testing.T) {
	leaksNothing(t)
	want := strings.Repeat("kept ", page)
	s := must(bslice.NewString(want))
	own := errors.New("the borrower's own")

	equal(t, s.Borrow(func(text string) error {
		check(s.Close())
		runtime.GC()
		equal(t, text, want)
		return own
	}), own)
}

func TestPanicEndsBorrow(t *testing.T) {
	leaksNothing(t)
	s := must(bslice.NewString("short"))
	defer s.Close()
	defer func() { equal(t, recover().(string), "stop") }()
	s.Borrow(func(string) error { panic("stop") })
}

func TestBorrowForever(t *testing.T) {
	want := strings.Repeat("kept ", page)
	s := must(bslice.NewString(want))
	text := must(s.BorrowForever())
	s.Close()

	// The finalizers of this have run when those of a later cycle do.
	for i := 0; i < 2; i++ {
		done := make(chan bool)
		runtime.SetFinalizer(new([64]byte), func(any) { close(done) })
		runtime.GC()
		<-done
	}
	equal(t, text, want)
}

func TestForgottenObjectsAreCollected(t *testing.T) {
	before := holdings()
	func() {
		check(must(bslice.NewString(strings.Repeat("x", 2*page))).Borrow(func(string) error { return nil }))
		check(sliceOf("x").Borrow(func([]byte) error { return nil }))
		must(bslice.NewTable())
		newChannel(bslice.ChannelOptions{})
	}()
	for deadline := time.Now().Add(time.Minute); holdings() != before && time.Now().Before(deadline); {
		runtime.GC()
	}
	equal(t, holdings(), before)
}

func TestClosedString(t *testing.T) {
	for _, text := range []string{"", "text"} {
		s := must(bslice.NewString(text))
		holds(t, s, text)
		check(s.Close())
		for _, err := range []error{
			s.Close(), s.SetName("x"), s.Borrow(nil), s.BorrowBytes(nil), errorOf(s.BorrowForever()),
			errorOf(s.Text()), errorOf(s.Facts()), errorOf(s.Window(0, 0)), errorOf(s.Repair()),
			errorOf(s.Read(make([]byte, 1))), errorOf(s.WriteTo(io.Discard)), errorOf(s.RuneIndex(0)),
			errorOf(bslice.Share(s, bslice.ReadOnly)),
		} {
			is(t, err, os.ErrClosed)
		}
	}
}

func TestTable(t *testing.T) {
	leaksNothing(t)
	table := must(bslice.NewTable())
	defer table.Close()
	reader := narrowed(table, bslice.ReadOnly)
	defer reader.Close()

	word, other := must(table.Intern("word")), must(table.Intern("other"))
	defer other.Close()
	found := must(reader.Lookup("word"))
	holds(t, found, "word")
	equal(t, found.ID(), word.ID())
	equal(t, found.ID() == other.ID(), false)
	is(t, errorOf(reader.Intern("new")), fs.ErrPermission)
	word.Close()
	found.Close()
	is(t, errorOf(reader.Lookup("word")), fs.ErrNotExist)
}

func TestName(t *testing.T) {
	s := sliceOf("named")
	defer s.Close()
	name := strings.Repeat("n", 31)

	check(s.SetName(name))
	for _, bad := range []string{name + "n", "a b", "a/b", "a\x00"} {
		is(t, s.SetName(bad), syscall.EINVAL)
		says(t, s.SetName(bad), "no space or slash")
	}
	check(s.Borrow(func([]byte) error {
		equal(t, bytes.Contains(must(os.ReadFile("/proc/self/maps")), []byte("bslice:slice:"+name)), true)
		return nil
	}))
}
