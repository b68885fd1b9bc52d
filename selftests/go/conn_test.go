// SPDX-License-Identifier: GPL-2.0-only

// Connections between two sides that keep to the protocol.
package selftests

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os"
	"sync"
	"syscall"
	"testing"
	"time"
	"unsafe"

	"bslice"
)

func TestConnMessages(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		client, server := w.connect(t)
		all := append([]string{"fifteen bytes..", "sixteen bytes...", "\ufffd", string(noise(200_000))}, texts...)
		sent := inBackground(func() error {
			for i := 0; i < 2*len(all); i++ {
				check(client.Send([]byte(all[i/2]), ^uint64(i)))
			}
			return client.Close()
		})
		for i, text := range all {
			facts := factsByGo(text)
			expect := func(m bslice.Message, tag int) {
				equal(t, string(m.Data), text)
				equal(t, [2]uint64{m.Tag, m.Badge}, [2]uint64{^uint64(tag), 0})
				equal(t, m.Facts, facts)
			}
			expect(must(server.Recv()), 2*i)
			check(server.Borrow(func(m bslice.Message) error {
				expect(m, 2*i+1)
				if text != "" {
					equal(t, unsafe.Slice(&m.Data[0], len(text)+65)[len(text)], 0)
				}
				return nil
			}))
		}
		check(<-sent)
		equal(t, errorOf(server.Recv()), io.EOF)
	})
}

func TestConnKeepsOrderBothWaysAcrossTheMove(t *testing.T) {
	collectGarbage(t)
	eachWay(t, func(t *testing.T, w way) {
		const senders, each = 3, 200
		var wg sync.WaitGroup

		client, server := w.connect(t)
		for _, c := range []*bslice.Conn{client, server} {
			c := c
			wg.Add(senders + 1)
			for id := uint64(0); id < senders; id++ {
				go func(id uint64) {
					defer wg.Done()
					for i := 0; i < each; i++ {
						check(c.Send([]byte(fmt.Sprint(i)), id))
					}
				}(id)
			}
			go func() {
				defer wg.Done()
				var next [senders]int
				for i := 0; i < senders*each; i++ {
					m := must(c.Recv())
					if string(m.Data) != fmt.Sprint(next[m.Tag]) {
						t.Errorf("sender %d's message %d is %q", m.Tag, next[m.Tag], m.Data)
					}
					next[m.Tag]++
				}
			}()
		}
		wg.Wait()
		echoed := inBackground(func() error { return echo(server) })
		roundTrip(t, client, "one")
		roundTrip(t, client, "two")
		check(client.CloseWrite())
		check(<-echoed)
		equal(t, [2]bool{client.Moved(), server.Moved()}, [2]bool{w.canMove(), w.canMove()})
	})
}

// A side that never receives has to look for the peer's offer.
func TestConnMovesWithTrafficOneWay(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		client, server := w.connect(t)
		check(server.CloseWrite())
		data, got := noise(30_000), make([]byte, 30_000)
		for i := 0; i < 40; i++ {
			equal(t, client.Moved() && i < 30, w.moveFirst && i < 30)
			must(client.Write(data))
			must(io.ReadFull(server, got))
			sameBytes(t, got, data)
		}
		equal(t, client.Moved(), w.canMove())
		equal(t, errorOf(client.Recv()), io.EOF)

		// By now the ring may be one that scans nothing.
		check(client.Send([]byte("héllo \xff"), 1))
		equal(t, must(server.Recv()).Facts, factsByGo("héllo \xff"))
	})
}

func TestConnBytesAndMessagesMix(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		client, server := w.connect(t)
		for i, text := range []string{"", "ab", "", "cd世界", "", "last", ""} {
			check(client.Send([]byte(text), uint64(i)))
		}
		check(client.CloseWrite())
		got := make([]byte, 4)
		must(io.ReadFull(server, got))
		equal(t, string(got), "abcd")
		equal(t, must(server.Read(nil)), 0)
		rest := must(server.Recv())
		equal(t, fmt.Sprint(string(rest.Data), rest.Tag, rest.Facts), fmt.Sprint("世界", 3, factsByGo("世界")))
		equal(t, string(must(io.ReadAll(server))), "last")

		data := noise(300_000)
		written := inBackground(func() error { return errorOf(server.Write(data)) })
		for got = nil; len(got) < len(data); {
			m := must(client.Take())
			equal(t, m.Tag == 0 && len(m.Data) > 0 && len(m.Data) <= 64<<10, true)
			got = append(got, m.Data...)
		}
		check(<-written)
		sameBytes(t, got, data)

		written = inBackground(func() error { return server.Send(data, 0) })
		must(io.ReadFull(client, got[:1000]))
		must(io.ReadFull(client, got[1000:]))
		check(<-written)
		sameBytes(t, got, data)
	})
}

func TestConnWritesDoNotInterleave(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		client, server := w.connect(t)
		got := make([]byte, 400_000)
		for _, letter := range "abc" {
			go client.Write(bytes.Repeat([]byte{byte(letter)}, len(got)))
		}
		for range "abc" {
			must(io.ReadFull(server, got))
			sameBytes(t, got[1:], got[:len(got)-1])
		}
	})
}

func TestConnLimits(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		w.server.MaxLen, w.server.Binary = 100, true
		client, server := w.connect(t)
		is(t, client.Send(noise(101), 0), bslice.ErrTooLong)
		check(client.Send(noise(100), 0))
		equal(t, must(server.Recv()).Facts, bslice.Facts{})
		must(client.Write(noise(1001)))
		check(client.CloseWrite())
		sameBytes(t, must(io.ReadAll(server)), noise(1001))
		check(server.Send(noise(101), 0))
		equal(t, len(must(client.Recv()).Data), 101)
	})
}

func TestConnHalfClose(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		client, server := w.connect(t)
		writing := parked(t, func() error { return flood(client) })
		check(client.CloseWrite())
		is(t, <-writing, syscall.EPIPE)
		says(t, client.Send(nil, 0), "sending half")
		equal(t, len(must(io.ReadAll(server)))%8000, 0)

		check(server.Send([]byte("still open"), 0))
		equal(t, string(must(client.Recv()).Data), "still open")
		writing = parked(t, func() error { return flood(server) })
		check(client.CloseRead())
		is(t, <-writing, syscall.EPIPE)
		equal(t, errorOf(client.Recv()), io.EOF)

		client, server = w.connect(t)
		reading := parked(t, func() error { return errorOf(client.Recv()) })
		check(client.CloseRead())
		equal(t, <-reading, io.EOF)
		check(client.Send([]byte("still open"), 0))
		equal(t, string(must(server.Recv()).Data), "still open")
	})
}

func TestConnCloseEndsEveryCall(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		client, server := w.connect(t)
		calls := []<-chan error{
			parked(t, func() error { return errorOf(client.Recv()) }),
			parked(t, func() error { return flood(client) }),
			inBackground(func() error { return errorOf(client.Read(make([]byte, 1))) }),
			inBackground(func() error { return flood(client) }),
		}
		check(client.Close())
		for _, call := range calls {
			err := <-call
			is(t, err, net.ErrClosed)
			is(t, err, bslice.ErrClosed)
		}
		for _, err := range []error{client.Close(), client.CloseRead(), client.CloseWrite(), client.Move(),
			client.SetDeadline(longAgo), errorOf(client.Peer())} {
			is(t, err, net.ErrClosed)
		}
		// It closes with a part of a message unread.
		must(server.Read(make([]byte, 1)))
		is(t, flood(server), syscall.EPIPE)
	})
}

func TestConnBorrowerHoldsNobodyUp(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		client, server := w.connect(t)
		check(client.Send([]byte("lent"), 0))
		equal(t, server.Borrow(func(m bslice.Message) error {
			check(server.SetReadDeadline(time.Now().Add(10 * time.Millisecond)))
			timesOut(t, <-inBackground(func() error { return errorOf(server.Recv()) }))
			check(server.SetReadDeadline(time.Time{}))
			second := inBackground(func() error { return errorOf(server.Recv()) })
			check(server.Close())
			is(t, <-second, net.ErrClosed)
			is(t, flood(client), syscall.EPIPE)
			equal(t, string(m.Data), "lent")
			return io.ErrNoProgress
		}), io.ErrNoProgress)
	})
}

func TestConnTimedOutWriteCountsExactly(t *testing.T) {
	test := func(t *testing.T, client, server *bslice.Conn) {
		data := noise(100_001)
		written := writeUntilFull(t, client, data)
		// Nothing more is asked of the writer, and its deadline stays in the past.
		got := make([]byte, written)
		must(io.ReadFull(server, got))
		sameBytes(t, got, bytes.Repeat(data, written/len(data)+1)[:written])
		check(client.SetWriteDeadline(time.Time{}))
		must(client.Write([]byte("after")))
		check(client.Close())
		equal(t, string(must(io.ReadAll(server))), "after")
	}
	eachWay(t, func(t *testing.T, w way) {
		client, server := w.connect(t)
		test(t, client, server)
	})
	t.Run("InMidFrame", func(t *testing.T) {
		client, sock := adopt(t, bslice.ConnOptions{}, 4096)
		test(t, client, connOf(t, bslice.ConnOptions{}, sock))
	})
}

func TestConnSendThatTimesOutInMidFrame(t *testing.T) {
	leaksNothingSoon(t)
	data := noise(500_000)
	begin := func() (client, server *bslice.Conn) {
		client, sock := adopt(t, bslice.ConnOptions{}, 4096)
		sending := parked(t, func() error { return client.Send(data, 1) })
		check(client.SetWriteDeadline(longAgo))
		check(<-sending)
		check(client.SetWriteDeadline(time.Now().Add(10 * time.Millisecond)))
		timesOut(t, client.Send(nil, 2))
		return client, connOf(t, bslice.ConnOptions{}, sock)
	}

	client, server := begin()
	check(client.CloseWrite())
	sameBytes(t, must(server.Recv()).Data, data)
	equal(t, errorOf(server.Recv()), io.EOF)
	check(client.Close())

	client, server = begin()
	says(t, client.Close(), "lost")
	is(t, errorOf(server.Recv()), io.ErrUnexpectedEOF)
}

func TestConnMoveOnRequest(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		w.moveFirst = false
		client, server := w.connect(t)
		if w.canMove() {
			check(client.SetReadDeadline(time.Now().Add(10 * time.Millisecond)))
			timesOut(t, client.Move())
			check(client.SetReadDeadline(time.Time{}))
		}
		echoed := inBackground(func() error { return echo(server) })
		// Another goroutine has the turn to receive, as under net/http.
		reply := inBackground(func() error { return errorOf(client.Recv()) })
		if err := client.Move(); w.canMove() {
			check(err)
		} else {
			is(t, err, bslice.ErrNoDevice)
		}
		equal(t, client.Moved(), w.canMove())
		check(client.Send(nil, 0))
		check(<-reply)
		check(client.Close())
		<-echoed
	})
}

func TestConnNeedModule(t *testing.T) {
	need := bslice.ConnOptions{NeedModule: true}
	eachWay(t, func(t *testing.T, w way) {
		name := newName()
		listener := must(w.server.Listen(name))
		defer listener.Close()
		go func() {
			if c, err := listener.AcceptConn(); err == nil {
				echo(c)
				c.Close()
			}
		}()
		client, err := need.Dial(background, name)
		if !w.canMove() {
			is(t, err, bslice.ErrNoDevice)
			return
		}
		defer client.Close()
		equal(t, client.Moved(), true)
		roundTrip(t, client, "moved")
	})
	if !hasModule {
		says(t, errorOf(need.Listen(newName())), "modprobe")
		return
	}
	client, server := way{client: bslice.ConnOptions{SocketOnly: true}, server: need}.connect(t)
	ended := inBackground(func() error { return errorOf(client.Recv()) })
	says(t, errorOf(server.Recv()), "the peer stays on the socket")
	is(t, server.Send(nil, 0), bslice.ErrNoDevice)
	equal(t, <-ended, io.EOF)
}

func TestModuleConnAnswerBehindMessages(t *testing.T) {
	leaksNothingSoon(t)
	client, server := way{}.connect(t)
	sent := parked(t, func() error { return server.Send(noise(600_000), 0) })
	is(t, client.Move(), syscall.ENOBUFS)
	sameBytes(t, must(client.Recv()).Data, noise(600_000))
	check(<-sent)
	go echo(server)
	check(client.Move())
}

func TestModuleConnMovesAfterItsEnd(t *testing.T) {
	leaksNothingSoon(t)
	client, server := way{}.connect(t)
	check(client.CloseWrite())
	equal(t, errorOf(server.Recv()), io.EOF)
	moved := parked(t, client.Move)
	equal(t, errorOf(server.Recv()), io.EOF)
	equal(t, server.Moved(), true)
	check(<-moved)
}

func TestModuleConnAttachments(t *testing.T) {
	eachWay(t, func(t *testing.T, w way) {
		client, server := w.connect(t)
		long := texts[len(texts)-1]
		text, slice := must(bslice.NewString(long)), sliceOf("shared")
		defer text.Close()
		defer slice.Close()
		for tag := uint64(0); tag < 4; tag++ {
			check(client.Attach(text, bslice.ReadOnly, tag))
		}
		check(client.Attach(slice, bslice.Write, 4))
		check(client.Attach(text, bslice.ReadOnly, 5))
		is(t, client.Attach(text, bslice.Write, 0), os.ErrPermission)
		table := must(bslice.NewTable())
		defer table.Close()
		is(t, client.Attach(table, bslice.ReadOnly, 0), bslice.ErrType)

		m := must(server.Take())
		defer m.Attachment.Close()
		holds(t, m.Attachment.(*bslice.String), long)
		equal(t, m.Facts, factsByGo(long))
		equal(t, string(must(server.Recv()).Data), long)
		check(server.Borrow(func(m bslice.Message) error {
			equal(t, string(m.Data) == long && m.Tag == 2 && m.Facts == factsByGo(long), true)
			return nil
		}))
		got := make([]byte, len(long))
		must(io.ReadFull(server, got))
		equal(t, string(got), long)

		m = must(server.Take())
		defer m.Attachment.Close()
		must(m.Attachment.(*bslice.Slice).WriteAt([]byte("S"), 0))
		equal(t, string(must(slice.Bytes())), "Shared")
		// The last is left half read.
		must(server.Read(got[:1]))
	})
}

func TestModuleConnStaysWhenALimitRefuses(t *testing.T) {
	const limit = "/sys/module/bslice/parameters/total_limit"

	leaksNothingSoon(t)
	client, server := way{}.connect(t)
	go echo(server)
	was := must(os.ReadFile(limit))
	check(os.WriteFile(limit, []byte("128K"), 0))
	err := client.Move()
	check(os.WriteFile(limit, was, 0))
	is(t, err, syscall.ENOMEM)
	roundTrip(t, client, "on the socket")
	equal(t, client.Moved() || server.Moved(), false)
}
