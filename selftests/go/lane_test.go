// SPDX-License-Identifier: GPL-2.0-only

package selftests

import (
	"context"
	"errors"
	"io"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"unsafe"

	"bslice"
)

func openLane(t *testing.T, options bslice.ChannelOptions) (*bslice.Sender, *bslice.Receiver) {
	tx, rx := openChannel(t, options)
	check(tx.OpenLane(page))
	return tx, rx
}

// stall leaves a message in the ring. Until it is received, nothing is moved from a lane.
func stall(tx *bslice.Sender) { check(tx.TrySend(nil, 0)) }

// withoutIoctl runs f on a thread where every ioctl fails, and which ends with f.
func withoutIoctl(f func()) {
	const seccompFilter, retErrno, retAllow = 2, 0x50000, 0x7fff0000
	filter := []syscall.SockFilter{
		{Code: syscall.BPF_LD | syscall.BPF_W | syscall.BPF_ABS},
		{Code: syscall.BPF_JMP | syscall.BPF_JEQ, K: syscall.SYS_IOCTL, Jf: 1},
		{Code: syscall.BPF_RET, K: retErrno | uint32(syscall.ENOSYS)},
		{Code: syscall.BPF_RET, K: retAllow},
	}
	done := make(chan struct{})

	go func() {
		defer close(done)
		runtime.LockOSThread()
		program := syscall.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
		if _, _, errno := syscall.Syscall(syscall.SYS_PRCTL, syscall.PR_SET_SECCOMP, seccompFilter,
			uintptr(unsafe.Pointer(&program))); errno != 0 {
			panic(errno)
		}
		f()
	}()
	<-done
}

func TestLaneNeedsNoCall(t *testing.T) {
	tx, rx := openChannel(t, bslice.ChannelOptions{ValidOnly: true})
	const text = "héllo, 世界"
	var long error

	stall(tx)
	check(tx.OpenLane(0))
	check(tx.SendString(background, text, 0)) // It wakes the lane.
	withoutIoctl(func() {
		check(tx.Send(background, []byte(text), 0))
		check(tx.SendString(background, text, 0))
		check(tx.TrySend([]byte(text), 0))
		must(tx.Write([]byte(text)))
		must(tx.SendBatch(background, []bslice.Message{{Data: []byte(text)}, {Data: []byte(text)}}))
		long = tx.Send(background, make([]byte, 32<<10), 0)
	})
	is(t, long, syscall.ENOSYS)
	carries(t, must(rx.Recv(background)), "", 0)
	for i := 0; i < 7; i++ {
		carries(t, must(rx.Recv(background)), text, 0)
	}
}

func TestLaneAllocatesNothing(t *testing.T) {
	tx, rx := openLane(t, bslice.ChannelOptions{ValidOnly: true})
	ctx, cancel := context.WithCancel(background)
	defer cancel()
	batch := []bslice.Message{{Data: make([]byte, 100)}}

	equal(t, testing.AllocsPerRun(100, func() {
		check(tx.Send(ctx, batch[0].Data, 0))
		check(tx.TrySend(batch[0].Data, 0))
		must(tx.SendBatch(ctx, batch))
		for i := 0; i < 3; i++ {
			check(rx.Borrow(ctx, func(bslice.Message) error { return nil }))
		}
	}), 0)
}

// Both ends wait many times, so a lost wake-up hangs this.
func TestLaneKeepsTheOrderOfEveryRoute(t *testing.T) {
	tx, rx := openLane(t, small)
	message := func(i int) string {
		if i%20 == 0 {
			return texts[i/20%len(texts)]
		}
		return numbered(i)
	}
	go func() {
		defer tx.Close()
		for i := 0; i < perSender; i += 3 {
			check(tx.SendString(background, message(i), uint64(i)))
			must(tx.SendBatch(background, []bslice.Message{
				{Data: []byte(message(i + 1)), Tag: uint64(i + 1)},
				{Data: []byte(message(i + 2)), Tag: uint64(i + 2)}}))
		}
	}()
	for i := 0; i < perSender; i++ {
		carries(t, must(rx.Recv(background)), message(i), uint64(i))
	}
	equal(t, errorOf(rx.Recv(background)), io.EOF)
	tx.Close()
}

func TestLaneRefusesAtTheSend(t *testing.T) {
	tx, rx := openLane(t, bslice.ChannelOptions{ValidOnly: true, MaxLen: 700})
	long := strings.Repeat("é", 300)
	var invalid *bslice.InvalidError

	for _, good := range []string{"", "ab", "sixteen ascii ..", "é", long} {
		check(tx.SendString(background, good, 1))
		err := tx.TrySend([]byte(good+"\xc3"), 0)
		equal(t, errors.As(err, &invalid) && invalid.Offset == len(good), true)
		is(t, tx.Send(background, make([]byte, 701), 0), bslice.ErrTooLong)
		sent, err := tx.SendBatch(background, []bslice.Message{{Data: []byte(good)}, {Data: []byte("\xff" + good)}})
		is(t, err, bslice.ErrInvalid)
		equal(t, sent, 1)
		carries(t, must(rx.Recv(background)), good, 1)
		carries(t, must(rx.Recv(background)), good, 0)
	}
	is(t, errorOf(rx.TryRecv()), bslice.ErrWouldBlock)
}

func TestOpenLane(t *testing.T) {
	tx, rx := openChannel(t, small)

	is(t, tx.OpenLane(-1), bslice.ErrRange)
	says(t, tx.OpenLane(4<<20+1), "at most 4 MiB")
	withFreeDescriptors(0, func() { is(t, tx.OpenLane(0), syscall.EMFILE) })
	stall(tx)
	check(tx.OpenLane(0))
	before := holdings()
	check(tx.OpenLane(page))
	equal(t, holdings(), before)
	equal(t, fill(t, tx), 256<<10/(400+16))

	other := must(rx.NewSender(1))
	rx.Close()
	is(t, other.OpenLane(0), bslice.ErrNoReceiver)
	other.Close()
	tx.Close()
	is(t, tx.OpenLane(0), bslice.ErrClosed)
}

func TestWaitsForALaneEnd(t *testing.T) {
	tx, rx := openChannel(t, small)
	ctx, cancel := context.WithCancel(background)
	stall(tx)
	check(tx.OpenLane(page))
	queued := 1 + fill(t, tx)

	result := parked(t, func() error { return tx.Send(ctx, make([]byte, 400), 1) })
	cancel()
	equal(t, <-result, context.Canceled)
	result = parked(t, func() error { return tx.Send(background, make([]byte, 400), 1) })
	check(tx.Close())
	is(t, <-result, bslice.ErrClosed)
	is(t, tx.TrySend(nil, 1), bslice.ErrClosed)
	for ; queued > 0; queued-- {
		equal(t, must(rx.Recv(background)).Tag, 0)
	}
	equal(t, errorOf(rx.Recv(background)), io.EOF)

	tx = must(rx.NewSender(0))
	defer tx.Close()
	stall(tx)
	check(tx.OpenLane(page))
	fill(t, tx)
	result = parked(t, func() error { return tx.Send(background, make([]byte, 400), 1) })
	rx.Close()
	is(t, <-result, bslice.ErrNoReceiver)
	is(t, tx.TrySend(nil, 1), bslice.ErrNoReceiver)
}
