// SPDX-License-Identifier: GPL-2.0-only

package selftests

import (
	"context"
	"errors"
	"io"
	"strings"
	"syscall"
	"testing"

	"bslice"
)

func openLane(t *testing.T, options bslice.ChannelOptions) (*bslice.Sender, *bslice.Receiver) {
	tx, rx := openChannel(t, options)
	check(tx.OpenLane(page))
	return tx, rx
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
	tx, rx := openLane(t, small)
	ctx, cancel := context.WithCancel(background)
	queued := fill(t, tx)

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
	check(tx.OpenLane(page))
	fill(t, tx)
	result = parked(t, func() error { return tx.Send(background, make([]byte, 400), 1) })
	rx.Close()
	is(t, <-result, bslice.ErrNoReceiver)
	is(t, tx.TrySend(nil, 1), bslice.ErrNoReceiver)
}
