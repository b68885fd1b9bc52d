// SPDX-License-Identifier: GPL-2.0-only

// go_test.sh runs the tests named TestConn* a second time, in a sandbox with no device and
// with BSLICE_TEST_NO_MODULE set. Those named TestModuleConn* need the module.
package selftests

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"bslice"
)

var (
	hasModule = os.Getenv("BSLICE_TEST_NO_MODULE") == ""
	names     atomic.Int32
	longAgo   = time.Unix(1, 0)
)

func newName() string {
	return fmt.Sprintf("@bslice-go.%d.%d", os.Getpid(), names.Add(1))
}

// A way is how the two sides of a connection start.
type way struct {
	name           string
	client, server bslice.ConnOptions
	moveFirst      bool
}

var movedWay = way{name: "Moved", moveFirst: true}

func (w way) canMove() bool {
	return hasModule && !w.client.SocketOnly && !w.server.SocketOnly
}

func eachWay(t *testing.T, test func(*testing.T, way)) {
	ways := []way{{name: "AsItComes"}}
	if hasModule {
		ways = append(ways, movedWay)
	}
	if hasModule && !testing.Short() {
		ways = append(ways, way{name: "OneSideStays", server: bslice.ConnOptions{SocketOnly: true}})
	}
	theseWays(t, ways, test)
}

// mainWays is for a test that is slow with the race detector, which runs it once.
func mainWays(t *testing.T, test func(*testing.T, way)) {
	if hasModule && testing.Short() {
		theseWays(t, []way{movedWay}, test)
	} else {
		eachWay(t, test)
	}
}

func theseWays(t *testing.T, ways []way, test func(*testing.T, way)) {
	for _, w := range ways {
		t.Run(w.name, func(t *testing.T) {
			leaksNothingSoon(t)
			test(t, w)
		})
	}
}

// connect closes both sides when the test ends.
func (w way) connect(t *testing.T) (client, server *bslice.Conn) {
	name := newName()
	listener := must(w.server.Listen(name))
	defer listener.Close()
	client = must(w.client.Dial(background, name))
	server = must(listener.AcceptConn())
	t.Cleanup(func() { client.Close(); server.Close() })
	if w.moveFirst {
		moved := inBackground(server.Move)
		check(client.Move())
		check(<-moved)
	}
	return client, server
}

// leaksNothingSoon allows for goroutines that are on their way out.
func leaksNothingSoon(t *testing.T) {
	before, goroutines := holdings(), runtime.NumGoroutine()
	t.Cleanup(func() {
		if !t.Failed() && !eventually(func() bool { return holdings() == before && runtime.NumGoroutine() <= goroutines }) {
			t.Errorf("held %s and %d goroutines before, and %s and %d after",
				before, goroutines, holdings(), runtime.NumGoroutine())
		}
	})
}

func eventually(holds func() bool) bool {
	for end := time.Now().Add(30 * time.Second); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(end) {
			return false
		}
	}
	return true
}

// collectGarbage is for a test that makes too much to keep.
func collectGarbage(t *testing.T) {
	debug.SetGCPercent(100)
	t.Cleanup(func() { debug.SetGCPercent(-1) })
}

func inBackground(f func() error) <-chan error {
	result := make(chan error, 1)
	go func() { result <- f() }()
	return result
}

var noise = func() func(int) []byte {
	var pattern [4099]byte
	rand.New(rand.NewSource(1)).Read(pattern[:])
	return func(n int) []byte { return bytes.Repeat(pattern[:], n/len(pattern)+1)[:n] }
}()

func sameBytes(t *testing.T, got, want []byte) {
	t.Helper()
	if !bytes.Equal(got, want) {
		t.Fatalf("got %d bytes that are not the %d sent", len(got), len(want))
	}
}

func timesOut(t *testing.T, err error) {
	t.Helper()
	is(t, err, os.ErrDeadlineExceeded)
	equal(t, err.(net.Error).Timeout(), true)
}

// echo sends each message back, until the end of file.
func echo(c *bslice.Conn) error {
	for {
		err := c.Borrow(func(m bslice.Message) error { return c.Send(m.Data, m.Tag) })
		if err == io.EOF {
			return c.CloseWrite()
		}
		if err != nil {
			return err
		}
	}
}

func roundTrip(t *testing.T, c *bslice.Conn, text string) {
	t.Helper()
	check(c.Send([]byte(text), 7))
	equal(t, string(must(c.Recv()).Data), text)
}

// writeUntilFull writes data over and over, until a Write that is waiting times out.
func writeUntilFull(t *testing.T, c *bslice.Conn, data []byte) (written int) {
	t.Helper()
	full := parked(t, func() error {
		for {
			n, err := c.Write(data)
			if written += n; err != nil {
				return err
			}
		}
	})
	check(c.SetWriteDeadline(longAgo))
	timesOut(t, <-full)
	return written
}

// flood sends until that fails.
func flood(c *bslice.Conn) (err error) {
	for data := make([]byte, 8000); err == nil; {
		err = c.Send(data, 0)
	}
	return err
}

// adopt makes a Conn of one socket of a pair, and returns the other bare.
func adopt(t *testing.T, options bslice.ConnOptions, sendBuffer int) (*bslice.Conn, *net.UnixConn) {
	ours, theirs := socketPair(syscall.SOCK_STREAM)
	if sendBuffer != 0 {
		check(ours.SetWriteBuffer(sendBuffer))
	}
	t.Cleanup(func() { theirs.Close() })
	return connOf(t, options, ours), theirs
}

// connOf uses up sock.
func connOf(t *testing.T, options bslice.ConnOptions, sock *net.UnixConn) *bslice.Conn {
	file := must(sock.File())
	defer file.Close()
	sock.Close()
	c := must(options.FileConn(file))
	t.Cleanup(func() { c.Close() })
	return c
}

func isEnd(err error) bool {
	return err == io.EOF || errors.Is(err, io.ErrUnexpectedEOF)
}
