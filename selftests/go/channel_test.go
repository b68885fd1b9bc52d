// SPDX-License-Identifier: GPL-2.0-only

package selftests

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"bslice"
)

var small = bslice.ChannelOptions{Capacity: page}

func newChannel(options bslice.ChannelOptions) (*bslice.Sender, *bslice.Receiver) {
	tx, rx, err := bslice.NewChannel(options)
	check(err)
	return tx, rx
}

func openChannel(t *testing.T, options bslice.ChannelOptions) (*bslice.Sender, *bslice.Receiver) {
	leaksNothing(t)
	tx, rx := newChannel(options)
	t.Cleanup(func() { tx.Close(); rx.Close() })
	return tx, rx
}

// fill returns how many messages it took.
func fill(t *testing.T, tx *bslice.Sender) int {
	for n := 0; ; n++ {
		if err := tx.TrySend(make([]byte, 400), 0); err != nil {
			is(t, err, bslice.ErrWouldBlock)
			return n
		}
	}
}

func carries(t *testing.T, m bslice.Message, text string, tag uint64) {
	t.Helper()
	equal(t, string(m.Data), text)
	equal(t, m.Tag, tag)
	equal(t, m.Facts, factsByGo(text))
	equal(t, m.Attachment == nil, true)
}

// The long texts do not fit the ring, and so come by reference.
func TestMessagesAgreeWithGo(t *testing.T) {
	tx, rx := openChannel(t, small)
	var kept []bslice.Message

	for i, text := range texts {
		check(tx.SendString(background, text, uint64(i)))
		kept = append(kept, must(rx.Recv(background)))
		check(tx.Send(background, []byte(text), 1<<63))
		check(rx.Borrow(background, func(m bslice.Message) error { carries(t, m, text, 1<<63); return nil }))
		equal(t, must(tx.Write([]byte(text))), len(text))
		carries(t, must(rx.TryRecv()), text, 0)
	}
	fill(t, tx)
	rx.Close()
	for i, m := range kept {
		carries(t, m, texts[i], uint64(i))
	}
}

func TestEndOfFileAndBadges(t *testing.T) {
	leaksNothing(t)
	rx := must(bslice.NewReceiver(small))
	defer rx.Close()
	is(t, errorOf(rx.TryRecv()), bslice.ErrWouldBlock)

	tx := must(rx.NewSender(42))
	duplicate := narrowed(tx, bslice.ReadOnly)
	tx.Close()
	check(duplicate.SendString(background, "hello", 0))
	equal(t, must(rx.Recv(background)).Badge, 42)
	result := parked(t, func() error { return errorOf(rx.Recv(background)) })
	duplicate.Close()
	equal(t, <-result, io.EOF)

	tx = must(rx.NewSender(43))
	check(tx.SendString(background, "again", 0))
	tx.Close()
	equal(t, must(rx.Recv(background)).Badge, 43)
	equal(t, rx.Borrow(background, nil), io.EOF)
	equal(t, errorOf(rx.TryRecv()), io.EOF)
}

func TestChannelOptions(t *testing.T) {
	tx, rx := openChannel(t, bslice.ChannelOptions{ValidOnly: true, MaxLen: 5})
	var invalid *bslice.InvalidError

	err := tx.SendString(background, "ab\xffc", 0)
	is(t, err, bslice.ErrInvalid)
	equal(t, errors.As(err, &invalid) && invalid.Offset == 2, true)
	is(t, tx.SendString(background, "sixsix", 0), bslice.ErrTooLong)
	is(t, errorOf(rx.TryRecv()), bslice.ErrWouldBlock)

	tx, rx = openChannel(t, bslice.ChannelOptions{Binary: true})
	check(tx.SendString(background, "text", 0))
	equal(t, must(rx.Recv(background)).Facts, bslice.Facts{})

	is(t, errorOf(bslice.NewReceiver(bslice.ChannelOptions{Capacity: -1})), bslice.ErrRange)
	is(t, errorOf(bslice.NewReceiver(bslice.ChannelOptions{MaxLen: -1})), bslice.ErrRange)
	is(t, errorOf(bslice.NewReceiver(bslice.ChannelOptions{MaxHeld: -1})), bslice.ErrRange)
	is(t, errorOf(bslice.NewReceiver(bslice.ChannelOptions{Spin: time.Millisecond + 1})), bslice.ErrRange)
	openChannel(t, bslice.ChannelOptions{Spin: time.Millisecond})
	openChannel(t, bslice.ChannelOptions{Spin: -1})
	is(t, errorOf(bslice.NewReceiver(bslice.ChannelOptions{Capacity: 1<<30 + 1})), syscall.EFBIG)
	is(t, errorOf(bslice.NewReceiver(bslice.ChannelOptions{ValidOnly: true, Binary: true})), syscall.EINVAL)
}

func TestByteStream(t *testing.T) {
	tx, rx := openChannel(t, bslice.ChannelOptions{ByteStream: true})
	file := must(bslice.Share(rx, bslice.ReadOnly))
	defer file.Close()

	check(tx.OpenLane(0))
	for _, text := range []string{"one ", "", "two"} {
		check(tx.SendString(background, text, 0))
	}
	tx.Close()
	equal(t, string(must(io.ReadAll(iotest.OneByteReader(file)))), "one two")
}

func TestAttachments(t *testing.T) {
	tx, rx := openChannel(t, small)
	want := strings.Repeat("世界", page)
	text, slice := must(bslice.NewString(want)), sliceOf("hello")
	defer slice.Close()

	check(tx.Attach(background, text, bslice.ReadOnly, 1))
	check(tx.Attach(background, slice, bslice.Write, 2))
	check(tx.SendString(background, "copied", 3))
	check(tx.Attach(background, slice, bslice.ReadOnly, 4))
	is(t, tx.Attach(background, text, bslice.Write, 0), fs.ErrPermission)
	is(t, tx.Attach(background, tx, bslice.ReadOnly, 0), bslice.ErrType)
	text.Close()
	is(t, tx.Attach(background, text, bslice.ReadOnly, 0), bslice.ErrClosed)

	withFreeDescriptors(0, func() { is(t, errorOf(rx.Take(background)), syscall.EMFILE) })
	m := must(rx.Take(background))
	defer m.Attachment.Close()
	equal(t, m.Data == nil && m.Tag == 1 && m.Facts == factsByGo(want), true)
	equal(t, m.Attachment.(*bslice.String).ID(), text.ID())
	holds(t, m.Attachment.(*bslice.String), want)

	got := must(rx.Take(background)).Attachment.(*bslice.Slice)
	defer got.Close()
	equal(t, got.Rights(), bslice.Write)
	must(got.WriteAt([]byte("J"), 0))
	sliceHolds(t, slice, "Jello")

	carries(t, must(rx.Take(background)), "copied", 3)
	check(rx.Borrow(background, func(m bslice.Message) error {
		must(slice.WriteAt([]byte("C"), 0))
		equal(t, string(m.Data), "Jello")
		return nil
	}))
}

func TestBatch(t *testing.T) {
	tx, rx := openChannel(t, bslice.ChannelOptions{Capacity: 16 * page, ValidOnly: true})
	batch := make([]bslice.Message, 1500)
	for i := range batch {
		batch[i] = bslice.Message{Data: []byte(fmt.Sprint(i)), Tag: uint64(i)}
	}
	batch[1400].Data = []byte("\xff")

	var sent int
	result := parked(t, func() (err error) {
		defer tx.Close()
		sent, err = tx.SendBatch(background, batch)
		return err
	})
	for i := 0; i < 1400; i++ {
		carries(t, must(rx.Recv(background)), fmt.Sprint(i), uint64(i))
	}
	is(t, <-result, bslice.ErrInvalid)
	equal(t, sent, 1400)
	equal(t, errorOf(rx.Recv(background)), io.EOF)
	is(t, errorOf(tx.SendBatch(background, []bslice.Message{{Attachment: rx}})), syscall.EINVAL)
}

func TestContextEndsOnlyItsOwnWait(t *testing.T) {
	tx, rx := openChannel(t, small)
	ctx, cancel := context.WithCancel(background)
	brief, stop := context.WithTimeout(background, 10*time.Millisecond)
	defer stop()

	result := parked(t, func() error { return errorOf(rx.Recv(ctx)) })
	is(t, errorOf(rx.TryRecv()), bslice.ErrWouldBlock)
	equal(t, errorOf(rx.Recv(brief)), context.DeadlineExceeded)
	cancel()
	equal(t, <-result, context.Canceled)
	result = parked(t, func() error { return errorOf(rx.Recv(background)) })
	equal(t, tx.Send(ctx, nil, 0), context.Canceled)
	check(tx.Send(background, nil, 0))
	check(<-result)

	queued := fill(t, tx)
	equal(t, errorOf(rx.Recv(ctx)), context.Canceled)
	ctx, cancel = context.WithCancel(background)
	result = parked(t, func() error { return tx.Send(ctx, make([]byte, 400), 1) })
	is(t, tx.TrySend(nil, 0), bslice.ErrWouldBlock)
	cancel()
	equal(t, <-result, context.Canceled)
	result = parked(t, func() error { return tx.Send(background, make([]byte, 400), 2) })
	for ; queued > 0; queued-- {
		equal(t, must(rx.Recv(background)).Tag, 0)
	}
	check(<-result)
	equal(t, must(rx.Recv(background)).Tag, 2)
}

func TestCloseEndsWaits(t *testing.T) {
	tx, rx := openChannel(t, small)
	result := parked(t, func() error { return errorOf(rx.Recv(background)) })
	check(rx.Close())
	is(t, <-result, bslice.ErrClosed)
	is(t, tx.Send(background, nil, 0), bslice.ErrNoReceiver)
	for _, err := range []error{rx.Close(), errorOf(rx.TryRecv()), rx.Borrow(background, nil), errorOf(rx.NewSender(0))} {
		is(t, err, bslice.ErrClosed)
	}

	tx, rx = openChannel(t, small)
	other := must(rx.NewSender(1))
	fill(t, tx)
	result = parked(t, func() error { return other.Send(background, make([]byte, 400), 0) })
	check(other.Close())
	is(t, <-result, bslice.ErrClosed)
	is(t, other.TrySend(nil, 0), bslice.ErrClosed)
	result = parked(t, func() error { return tx.Send(background, make([]byte, 400), 0) })
	rx.Close()
	is(t, <-result, bslice.ErrNoReceiver)
}

func TestBorrowedMessageStaysAsItWas(t *testing.T) {
	tx, rx := openChannel(t, small)
	own := errors.New("the borrower's own")
	for tag := uint64(0); tag < 3; tag++ {
		check(tx.SendString(background, "hello", tag))
	}

	equal(t, rx.Borrow(background, func(bslice.Message) error { return own }), own)
	func() {
		defer func() { recover() }()
		rx.Borrow(background, func(bslice.Message) error { panic("stop") })
	}()
	check(rx.Borrow(background, func(m bslice.Message) error {
		fill(t, tx)
		check(rx.Close())
		runtime.GC()
		carries(t, m, "hello", 2)
		return nil
	}))
	is(t, tx.TrySend(nil, 0), bslice.ErrNoReceiver)
}

func TestSendAndBorrowAllocateNothing(t *testing.T) {
	tx, rx := openChannel(t, bslice.ChannelOptions{})
	data := make([]byte, 100)

	equal(t, testing.AllocsPerRun(100, func() {
		check(tx.Send(background, data, 0))
		check(rx.Borrow(background, func(bslice.Message) error { return nil }))
	}), 0)
}

func TestDamagedCursorIsAnError(t *testing.T) {
	tx, rx := openChannel(t, small)
	file := must(bslice.Share(rx, bslice.ReadOnly))
	defer file.Close()
	cursor := must(syscall.Mmap(int(file.Fd()), 0, page, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED))
	defer syscall.Munmap(cursor)
	const received = 256

	// Bytes that pass for records with a bad size, a bad len, and no attachment.
	forged := make([]byte, 3*64)
	binary.LittleEndian.PutUint32(forged, 1<<31)
	binary.LittleEndian.PutUint32(forged[64:], 64)
	binary.LittleEndian.PutUint64(forged[64+8:], 1)
	binary.LittleEndian.PutUint64(forged[128:], 2<<32|128) // It takes in the room for the NUL.
	check(tx.Send(background, forged, 0))
	for _, position := range []uint64{1, 1 << 40, 64, 128} {
		binary.LittleEndian.PutUint64(cursor[received:], position)
		is(t, errorOf(rx.Recv(background)), syscall.EPROTO)
	}
	// The last is just what a receiver leaves that dies with an attachment.
	binary.LittleEndian.PutUint64(cursor[received:], 192)
	is(t, errorOf(rx.Recv(background)), bslice.ErrBusy)
	is(t, errorOf(rx.TryRecv()), bslice.ErrWouldBlock)
}

func TestMendedCursorIsNotClosed(t *testing.T) {
	tx, rx := openChannel(t, small)
	file := must(bslice.Share(rx, bslice.ReadOnly))
	defer file.Close()
	cursor := must(syscall.Mmap(int(file.Fd()), 0, page, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED))
	defer syscall.Munmap(cursor)
	const received, released = 256, 264

	cursor[received] = 1
	check(tx.Send(background, nil, 0))
	// The runtime's poller gets the chance to see the damage.
	time.Sleep(20 * time.Millisecond)
	copy(cursor[received:], cursor[:8])
	copy(cursor[released:], cursor[:8])
	is(t, errorOf(rx.TryRecv()), bslice.ErrWouldBlock)
}

const perSender = 300

func numbered(i int) string { return strings.Repeat(fmt.Sprint(i, "é"), i%150) }

func sendNumbered(tx *bslice.Sender) {
	for i := 0; i < perSender; i++ {
		check(tx.SendString(background, numbered(i), uint64(i)))
	}
}

func init() {
	children["sender"] = func() {
		sendNumbered(must(bslice.FromFile[*bslice.Sender](os.NewFile(3, "sender"), 0)))
	}
	children["receiver"] = func() {
		rx := must(bslice.FromFile[*bslice.Receiver](os.NewFile(3, "receiver"), 0))
		os.Stdout.Write(must(rx.Recv(background)).Data)
	}
}

// Both ends wait many times, so a lost wake-up hangs this.
func TestSendersKeepTheirOrder(t *testing.T) {
	first, rx := openChannel(t, small)
	file := must(bslice.Share(first, bslice.ReadOnly))
	first.Close()
	cmd := child("sender", file)
	check(cmd.Start())
	file.Close()

	var next [4]int
	var group sync.WaitGroup
	for badge := 1; badge < len(next); badge++ {
		tx := must(rx.NewSender(uint64(badge)))
		group.Add(1)
		go func() {
			defer group.Done()
			defer tx.Close()
			sendNumbered(tx)
		}()
	}
	for {
		m, err := rx.Recv(background)
		if err == io.EOF {
			break
		}
		check(err)
		equal(t, m.Tag, uint64(next[m.Badge]))
		equal(t, string(m.Data), numbered(next[m.Badge]))
		next[m.Badge]++
	}
	group.Wait()
	check(cmd.Wait())
	equal(t, next, [...]int{perSender, perSender, perSender, perSender})
}

func TestGoroutinesShareBothEnds(t *testing.T) {
	tx, rx := openChannel(t, small)
	const workers = 3
	tags := make(chan uint64, workers*perSender)
	var group sync.WaitGroup

	for i := 0; i < workers; i++ {
		group.Add(2)
		go func() { defer group.Done(); sendNumbered(tx) }()
		go func() {
			defer group.Done()
			// Timeouts race with messages, and must lose none.
			for got := 0; got < perSender; {
				ctx, cancel := context.WithTimeout(background, 5*time.Millisecond)
				m, err := rx.Recv(ctx)
				cancel()
				if err != context.DeadlineExceeded {
					check(err)
					tags <- m.Tag
					got++
				}
			}
		}()
	}
	group.Wait()
	close(tags)
	var counts [perSender]int
	for tag := range tags {
		counts[tag]++
	}
	for _, count := range counts {
		equal(t, count, workers)
	}
}

func TestReceiverMovesToAChild(t *testing.T) {
	tx, rx := openChannel(t, small)
	for _, text := range []string{"first", "second", "third"} {
		check(tx.SendString(background, text, 0))
	}
	file := must(bslice.Share(rx, bslice.ReadOnly))
	defer file.Close()

	carries(t, must(rx.Recv(background)), "first", 0)
	equal(t, string(must(child("receiver", file).Output())), "second")
	carries(t, must(rx.Recv(background)), "third", 0)

	// A program that knows nothing of Go's poller must find the descriptor blocking.
	flags, _, _ := syscall.Syscall(syscall.SYS_FCNTL, file.Fd(), syscall.F_GETFL, 0)
	equal(t, flags&syscall.O_NONBLOCK, 0)
}
