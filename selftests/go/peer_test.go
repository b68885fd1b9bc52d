// SPDX-License-Identifier: GPL-2.0-only

// What a peer that floods, stalls or dies does to the program around a channel.

package selftests

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"bslice"
)

func init() {
	children["flooder"] = func() {
		tx := must(bslice.FromFile[*bslice.Sender](os.NewFile(3, "sender"), 0))
		check(tx.OpenLane(0))
		for i := uint64(0); tx.SendString(background, "flood", i) == nil; i++ {
		}
	}
	children["killed sender"] = func() {
		tx := must(bslice.FromFile[*bslice.Sender](os.NewFile(3, "sender"), 0))
		check(tx.OpenLane(0))
		sendNumbered(tx)
		die()
	}
	children["killed borrower"] = func() {
		rx := must(bslice.FromFile[*bslice.Receiver](os.NewFile(3, "receiver"), 0))
		check(rx.Borrow(background, func(bslice.Message) error { die(); return nil }))
	}
}

func die() {
	syscall.Kill(os.Getpid(), syscall.SIGKILL)
	select {}
}

func start(name string, object bslice.Object) *exec.Cmd {
	file := must(bslice.Share(object, bslice.ReadOnly))
	defer file.Close()
	cmd := child(name, file)
	check(cmd.Start())
	return cmd
}

// withCursor lets f do what another holder of the receiver could.
func withCursor(rx *bslice.Receiver, f func(sent, received *uint64)) {
	file := must(bslice.Share(rx, bslice.ReadOnly))
	defer file.Close()
	cursor := must(syscall.Mmap(int(file.Fd()), 0, page, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_SHARED))
	defer syscall.Munmap(cursor)
	f((*uint64)(unsafe.Pointer(&cursor[0])), (*uint64)(unsafe.Pointer(&cursor[256])))
}

func TestFloodStopsNoContextAndNoClose(t *testing.T) {
	tx, rx := openChannel(t, bslice.ChannelOptions{})
	flooder := start("flooder", tx)
	quiet := must(rx.NewSender(1))
	defer quiet.Close()
	var next uint64
	receiveUntilError := func(ctx context.Context) (err error) {
		for err == nil {
			err = rx.Borrow(ctx, func(m bslice.Message) error {
				if m.Badge == 1 {
					return io.ErrUnexpectedEOF
				}
				equal(t, m.Tag, next)
				next++
				return nil
			})
		}
		return err
	}

	next = must(rx.Recv(background)).Tag + 1
	ctx, cancel := context.WithTimeout(background, 20*time.Millisecond)
	defer cancel()
	equal(t, receiveUntilError(ctx), context.DeadlineExceeded)
	go quiet.Send(background, nil, 0)
	equal(t, receiveUntilError(background), io.ErrUnexpectedEOF)
	closed := make(chan error)
	time.AfterFunc(20*time.Millisecond, func() { closed <- rx.Close() })
	is(t, receiveUntilError(background), bslice.ErrClosed)
	check(<-closed)
	check(flooder.Wait())
}

// It ends at its second look, so that the test needs no timing.
type endingContext struct {
	context.Context
	looks int
	end   func() error
}

func (c *endingContext) Err() error {
	if c.looks++; c.looks == 2 {
		return c.end()
	}
	return nil
}

func TestBatchThatNeverWaitsCanBeEnded(t *testing.T) {
	batch := make([]bslice.Message, 1500)

	for _, lane := range []bool{false, true} {
		tx, _ := openChannel(t, bslice.ChannelOptions{})
		if lane {
			check(tx.OpenLane(0))
		}
		sent, err := tx.SendBatch(&endingContext{background, 0, func() error { return context.Canceled }}, batch)
		equal(t, err, context.Canceled)
		equal(t, sent > 0 && sent < len(batch), true)

		closed := make(chan error)
		_, err = tx.SendBatch(&endingContext{background, 0, func() error {
			go func() { closed <- tx.Close() }()
			for tx.SetName("open") == nil {
				time.Sleep(time.Millisecond)
			}
			return nil
		}}, batch)
		is(t, err, bslice.ErrClosed)
		check(<-closed)
	}
}

func TestLaneOutlivesItsSender(t *testing.T) {
	tx, rx := openChannel(t, small)

	says(t, start("killed sender", tx).Wait(), "killed")
	tx.Close()
	for i := 0; i < perSender; i++ {
		carries(t, must(rx.Recv(background)), numbered(i), uint64(i))
	}
	equal(t, errorOf(rx.Recv(background)), io.EOF)
}

func TestMaxHeldMakesSendersWait(t *testing.T) {
	tx, rx := openChannel(t, bslice.ChannelOptions{Capacity: page, MaxHeld: 8 * page})
	ctx, cancel := context.WithCancel(background)
	data := make([]byte, 16*page)

	check(tx.TrySend(data[:4*page], 0))
	check(tx.TrySend(data[:4*page], 1))
	is(t, tx.TrySend(data[:4*page], 9), bslice.ErrWouldBlock)
	result := parked(t, func() error { return tx.Send(ctx, data, 9) })
	cancel()
	equal(t, <-result, context.Canceled)
	result = parked(t, func() error { return tx.Send(background, data, 2) })
	for tag := uint64(0); tag < 3; tag++ {
		equal(t, must(rx.Recv(background)).Tag, tag)
	}
	check(<-result)

	check(tx.Send(background, data, 0))
	result = parked(t, func() error { return tx.Send(background, data, 0) })
	rx.Close()
	is(t, <-result, bslice.ErrNoReceiver)
}

// There is memory for one message. A release before its attachment is closed would wake
// a sender that finds none, with nothing left to wait for.
func TestLargeSendsWaitForMemory(t *testing.T) {
	const size, senders, each = 1 << 20, 2, 4
	const limit = "/sys/module/bslice/parameters/user_limit"
	_, rx := openChannel(t, small)
	data := make([]byte, size)
	var used int

	must(fmt.Sscan(counter("bytes"), &used))
	defer os.WriteFile(limit, must(os.ReadFile(limit)), 0)
	check(os.WriteFile(limit, []byte(fmt.Sprint(used+size*3/2)), 0))

	ctx, cancel := context.WithCancel(background)
	defer cancel()
	results := make(chan error, senders)
	for i := 0; i < senders; i++ {
		tx := must(rx.NewSender(0))
		defer tx.Close()
		go func() {
			var err error
			for n := 0; n < each && err == nil; n++ {
				err = tx.Send(background, data, 0)
			}
			if results <- err; err != nil {
				cancel()
			}
		}()
	}
	for n := 0; n < senders*each/2; n++ {
		rx.Recv(ctx)
		rx.Borrow(ctx, func(bslice.Message) error { return nil })
	}
	for i := 0; i < senders; i++ {
		equal(t, <-results, nil)
	}
}

func TestTakingOverFromABorrower(t *testing.T) {
	for _, c := range []struct {
		len    int
		rewind bool
		next   uint64
	}{{1, false, 0}, {1, true, 0}, {page, false, 1}, {page, true, 1}} {
		tx, rx := openChannel(t, small)
		check(tx.Send(background, make([]byte, c.len), 0))
		check(tx.Send(background, nil, 1))
		says(t, start("killed borrower", rx).Wait(), "killed")

		heir := narrowed(rx, bslice.ReadOnly)
		if c.rewind {
			check(heir.Rewind())
		}
		equal(t, must(heir.TryRecv()).Tag, c.next)
		heir.Close()
		is(t, heir.Rewind(), bslice.ErrClosed)
	}
}

func TestTakingOverAfterABatch(t *testing.T) {
	for _, rewind := range []bool{false, true} {
		tx, rx := openChannel(t, small)
		queued := fill(t, tx)
		result := parked(t, func() error { return tx.Send(background, make([]byte, 400), 1) })
		withCursor(rx, func(sent, received *uint64) { atomic.StoreUint64(received, *sent) })

		heir := narrowed(rx, bslice.ReadOnly)
		if rewind {
			check(heir.Rewind())
			for ; queued > 0; queued-- {
				equal(t, must(heir.Recv(background)).Tag, 0)
			}
		}
		equal(t, must(heir.Recv(background)).Tag, 1)
		check(<-result)
		heir.Close()
	}
}

func TestSecondReceiverIsTold(t *testing.T) {
	tx, rx := openChannel(t, small)
	other := narrowed(rx, bslice.ReadOnly)
	defer other.Close()
	for tag := uint64(0); tag < 4; tag++ {
		check(tx.Send(background, nil, tag))
	}

	equal(t, must(other.Recv(background)).Tag, 0)
	m, release, err := rx.Hold(background)
	check(err)
	equal(t, m.Tag, 1)
	err = errorOf(other.Recv(background))
	is(t, err, bslice.ErrBusy)
	says(t, err, "another process is receiving")
	equal(t, must(other.Recv(background)).Tag, 2)
	// Its message was released under it.
	is(t, release(), bslice.ErrBusy)

	is(t, rx.Borrow(background, func(m bslice.Message) error {
		equal(t, m.Tag, 3)
		equal(t, must(other.Recv(background)).Tag, 3)
		return nil
	}), bslice.ErrBusy)
}

func TestTwoReceiversGetNoDuplicate(t *testing.T) {
	tx, rx := openChannel(t, small)
	other := narrowed(rx, bslice.ReadOnly)
	defer other.Close()
	var counts [perSender]atomic.Int32
	var group sync.WaitGroup

	for _, rx := range []*bslice.Receiver{rx, other} {
		group.Add(1)
		go func(rx *bslice.Receiver) {
			defer group.Done()
			for {
				m, err := rx.Recv(background)
				switch {
				case errors.Is(err, bslice.ErrBusy):
				case err != nil:
					if err != io.EOF {
						t.Error(err)
					}
					return
				case string(m.Data) != numbered(int(m.Tag)) || counts[m.Tag].Add(1) > 1:
					t.Errorf("message %d is torn, or came twice", m.Tag)
				}
			}
		}(rx)
	}
	sendNumbered(tx)
	tx.Close()
	group.Wait()
	for i := range counts {
		equal(t, counts[i].Load(), 1)
	}
}
