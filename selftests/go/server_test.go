// SPDX-License-Identifier: GPL-2.0-only

package selftests

import (
	"io"
	"io/fs"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"unsafe"

	"bslice"
)

// after reads what a parser in C would: the 65 bytes from the end of data.
func after(data []byte) []byte {
	start := *(*unsafe.Pointer)(unsafe.Pointer(&data))
	return append([]byte{}, unsafe.Slice((*byte)(unsafe.Add(start, len(data))), 65)...)
}

func serverChannel(t *testing.T, options bslice.ChannelOptions) (*bslice.Sender, *bslice.Receiver) {
	leaksNothing(t)
	tx, rx, err := bslice.NewChannel(options)
	check(err)
	t.Cleanup(func() { tx.Close(); rx.Close() })
	return tx, rx
}

func TestLentMessagesEndInNUL(t *testing.T) {
	tx, rx := serverChannel(t, bslice.ChannelOptions{Capacity: 4 * page})
	text := strings.Repeat("x", 4*page)
	next := func(n int) {
		check(rx.Borrow(background, func(m bslice.Message) error {
			equal(t, string(m.Data), text[:n])
			equal(t, after(m.Data)[0], 0)
			return nil
		}))
	}
	// Those near half of the ring have no room for a NUL there, or are attached.
	for _, near := range []int{64, 2*page - 64, 3*page - 64, 3 * page} {
		for _, n := range []int{near + 1, near, near - 1, near - 64} {
			check(tx.SendString(background, text[:n], 0))
			// This message's record begins with a byte that is not 0.
			check(tx.SendString(background, text[:1], 0))
			next(n)
			next(1)
		}
	}
	slice := sliceOf(text[:page])
	defer slice.Close()
	check(tx.Attach(background, slice, bslice.ReadOnly, 0))
	next(page)
}

func TestBorrowedStringsArePadded(t *testing.T) {
	leaksNothing(t)
	text := strings.Repeat("x", 3*page)
	whole := must(bslice.NewString(text))
	defer whole.Close()

	for _, n := range []int{0, 7, page, 2*page - 65, 2*page - 64, 2 * page, 2*page + 1} {
		window := must(whole.Window(3, 3+n))
		for _, s := range []*bslice.String{must(bslice.NewString(text[:n])), window, narrowed(window, bslice.ReadOnly)} {
			check(s.BorrowBytes(func(data []byte) error {
				equal(t, string(data), text[:n])
				equal(t, string(after(data)), string(make([]byte, 65)))
				return nil
			}))
			s.Close()
		}
	}
}

func TestReleasingLaterMessagesKeepsAnEarlierOne(t *testing.T) {
	tx, rx := serverChannel(t, bslice.ChannelOptions{Capacity: page})
	check(tx.SendString(background, "first", 0))
	first, release, err := rx.Hold(background)
	check(err)

	for i := 0; tx.TrySend([]byte("later"), 0) == nil; i++ {
		if i > page {
			t.Fatal("the ring never filled")
		}
		if i%2 == 0 {
			must(rx.Recv(background))
			continue
		}
		_, releaseLater, err := rx.Hold(background)
		check(err)
		check(releaseLater())
	}
	equal(t, string(first.Data), "first")
	is(t, rx.Rewind(), bslice.ErrBusy)
	check(release())
	check(release())

	check(tx.TrySend([]byte("last"), 0))
	last, release, err := rx.Hold(background)
	check(err)
	rx.Close()
	equal(t, string(last.Data), "last")
	check(release())
}

func TestAPoolHoldsMessages(t *testing.T) {
	tx, rx := serverChannel(t, bslice.ChannelOptions{Capacity: page})
	textOf := func(tag uint64) string { return strings.Repeat(string(rune('a'+tag%26)), int(tag*tag%3000)) }
	var pool sync.WaitGroup

	go func() {
		for tag := uint64(0); tag < 100; tag++ {
			check(tx.SendString(background, textOf(tag), tag))
		}
		tx.Close()
	}()
	for count := 0; ; count++ {
		m, release, err := rx.Hold(background)
		if err == io.EOF {
			equal(t, count, 100)
			break
		}
		check(err)
		pool.Add(1)
		go func() {
			defer pool.Done()
			if string(m.Data) != textOf(m.Tag) {
				t.Errorf("message %d changed", m.Tag)
			}
			check(release())
		}()
	}
	pool.Wait()
}

func TestCutOffAndNotices(t *testing.T) {
	tx, rx := serverChannel(t, bslice.ChannelOptions{Capacity: page, Notices: true})
	flooder := must(rx.NewSender(7))
	sent := 0
	for ; flooder.TrySend([]byte("flood"), 0) == nil; sent++ {
	}
	waiting := parked(t, func() error { return flooder.SendString(background, "flood", 0) })
	check(rx.CutOff(7))
	is(t, <-waiting, bslice.ErrNoReceiver)
	is(t, rx.CutOff(8), fs.ErrNotExist)
	flooder.Close()

	for i := 0; i <= sent; i++ {
		m := must(rx.Recv(background))
		equal(t, m.Badge, 7)
		equal(t, m.Gone, i == sent)
	}
	check(tx.SendString(background, "", 0))
	equal(t, must(rx.Recv(background)).Gone, false)
	tx.Close()
	equal(t, must(rx.Recv(background)).Gone, true)
	is(t, errorOf(rx.Recv(background)), io.EOF)
}

func init() {
	children["send-only"] = func() {
		// An empty root folder has no device.
		root := must(os.MkdirTemp("", "root"))
		check(os.Chdir(root))
		check(os.Remove(root))
		check(syscall.Chroot("."))
		tx := must(bslice.FromFile[*bslice.Sender](os.NewFile(3, "sender"), 0))
		check(tx.OpenLane(0))
		check(tx.SendString(background, errorOf(bslice.NewSlice(0, 1<<20)).Error(), 0))
	}
}

func TestASendOnlyEndMakesNothingElse(t *testing.T) {
	_, rx := serverChannel(t, bslice.ChannelOptions{})
	tx := must(rx.NewSendOnly(5))
	defer tx.Close()
	file := must(bslice.Share(tx, bslice.ReadOnly))
	defer file.Close()

	check(child("send-only", file).Run())
	m := must(rx.Recv(background))
	equal(t, m.Badge, 5)
	equal(t, strings.Contains(string(m.Data), "there is no /dev/bslice"), true)
	says(t, tx.OpenLane(0), "a send-only end one, once")
}
