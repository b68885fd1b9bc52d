// SPDX-License-Identifier: GPL-2.0-only

// Listeners, and connections as package net's users see them.
package selftests

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/rpc"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"bslice"

	"golang.org/x/net/nettest"
)

func TestConnPassesNettest(t *testing.T) {
	collectGarbage(t)
	mainWays(t, func(t *testing.T, w way) {
		nettest.TestConn(t, func() (net.Conn, net.Conn, func(), error) {
			client, server := w.connect(t)
			return client, server, func() { client.Close(); server.Close() }, nil
		})
	})
}

func TestConnCarriesHTTP(t *testing.T) {
	collectGarbage(t)
	mainWays(t, func(t *testing.T, w way) {
		w.client.NeedModule = w.moveFirst
		name := newName()
		server := http.Server{ReadTimeout: time.Hour, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Write(must(io.ReadAll(r.Body)))
		})}
		go server.Serve(must(w.server.Listen(name)))
		defer server.Close()

		dialled := make(chan *bslice.Conn, 10)
		client := http.Client{Transport: &http.Transport{MaxConnsPerHost: 1,
			DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
				c := must(w.client.Dial(ctx, name))
				dialled <- c
				return c, nil
			}}}
		defer client.CloseIdleConnections()
		for _, size := range []int{0, 100, 1 << 20, 100, 200_000} {
			response := must(client.Post("http://peer/", "", bytes.NewReader(noise(size))))
			sameBytes(t, must(io.ReadAll(response.Body)), noise(size))
			response.Body.Close()
		}
		// net/http drops a connection if its own goroutines are slow.
		moved := false
		for len(dialled) > 0 {
			moved = (<-dialled).Moved() || moved
		}
		equal(t, moved, w.canMove())
	})
}

type Shouter struct{}

func (Shouter) Shout(text string, reply *string) error {
	*reply = strings.ToUpper(text)
	return nil
}

func TestConnCarriesRPC(t *testing.T) {
	collectGarbage(t)
	mainWays(t, func(t *testing.T, w way) {
		near, far := w.connect(t)
		server, client := rpc.NewServer(), rpc.NewClient(near)
		check(server.Register(Shouter{}))
		go server.ServeConn(far)
		var calls []*rpc.Call
		for i := 0; i < 300; i++ {
			calls = append(calls, client.Go("Shouter.Shout", "é"+strconv.Itoa(i), new(string), nil))
		}
		for i, call := range calls {
			check((<-call.Done).Error)
			equal(t, *call.Reply.(*string), "É"+strconv.Itoa(i))
		}
	})
}

func TestConnNames(t *testing.T) {
	leaksNothingSoon(t)
	path := t.TempDir() + "/socket"
	is(t, errorOf(bslice.Dial(background, path)), syscall.ENOENT)

	dead := must(net.ListenUnix("unix", &net.UnixAddr{Name: path}))
	dead.SetUnlinkOnClose(false)
	dead.Close()
	is(t, errorOf(bslice.Dial(background, path)), syscall.ECONNREFUSED)

	// Of several that find the name abandoned, one gets it.
	results := make(chan *bslice.Listener)
	for i := 0; i < 8; i++ {
		go func() { l, _ := bslice.Listen(path); results <- l }()
	}
	var live []*bslice.Listener
	for i := 0; i < 8; i++ {
		if l := <-results; l != nil {
			live = append(live, l)
		}
	}
	equal(t, len(live), 1)
	is(t, errorOf(bslice.Listen(path)), syscall.EADDRINUSE)
	equal(t, live[0].Addr().String(), path)

	// It has seen no probe, and does not remove its successor's name.
	accepting := parked(t, func() error { return errorOf(live[0].Accept()) })
	check(os.Rename(path, path+".old"))
	successor := must(bslice.Listen(path))
	check(live[0].Close())
	is(t, <-accepting, net.ErrClosed)
	check(must(bslice.Dial(background, path)).Close())
	check(successor.Close())
	is(t, errorOf(os.Lstat(path)), os.ErrNotExist)

	check(os.WriteFile(path, nil, 0o600))
	is(t, errorOf(bslice.Listen(path)), syscall.EADDRINUSE)
	must(os.Lstat(path))

	longest := (newName() + strings.Repeat("x", 107))[:107]
	check(must(bslice.Listen(longest)).Close())
	is(t, errorOf(bslice.Listen(longest+"x")), syscall.ENAMETOOLONG)
	is(t, errorOf(bslice.Dial(background, "")), syscall.EINVAL)
	is(t, errorOf(bslice.ConnOptions{MaxLen: -1}.Listen(longest)), bslice.ErrRange)
	is(t, errorOf(bslice.ConnOptions{SocketOnly: true, NeedModule: true}.Listen(longest)), syscall.EINVAL)
}

func TestConnAcceptGivesAConnOrNil(t *testing.T) {
	leaksNothingSoon(t)
	name := newName()
	listener := must(bslice.Listen(name))
	defer must(bslice.Dial(background, name)).Close()
	check(must(listener.Accept()).(*bslice.Conn).Close())
	check(listener.Close())

	plain, err := listener.Accept()
	is(t, err, net.ErrClosed)
	equal(t, plain == nil, true)
	ours, err := listener.AcceptConn()
	is(t, err, net.ErrClosed)
	equal(t, ours == nil, true)
}

func TestConnTakesOverSockets(t *testing.T) {
	leaksNothingSoon(t)
	var options bslice.ConnOptions
	path := t.TempDir() + "/socket"
	fd := must(syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0))
	file := os.NewFile(uintptr(fd), "listener")
	defer file.Close()
	is(t, errorOf(options.FileConn(file)), syscall.EPROTOTYPE)
	is(t, errorOf(options.FileListener(file)), syscall.EPROTOTYPE)
	check(syscall.Bind(fd, &syscall.SockaddrUnix{Name: path}))
	check(syscall.Listen(fd, 0))
	is(t, errorOf(options.FileConn(file)), syscall.EPROTOTYPE)
	listener := must(options.FileListener(file))

	// The backlog holds one.
	first := must(bslice.Dial(background, path))
	defer first.Close()
	brief, cancel := context.WithTimeout(background, 20*time.Millisecond)
	defer cancel()
	equal(t, errorOf(bslice.Dial(brief, path)).(net.Error).Timeout(), true)
	second := inBackground(func() error { return must(bslice.Dial(background, path)).Close() })
	server := must(listener.AcceptConn())
	defer server.Close()
	check(<-second)
	go echo(server)
	roundTrip(t, first, "taken over")
	check(listener.Close())
	must(os.Lstat(path))

	a, b := socketPair(syscall.SOCK_SEQPACKET)
	packets := must(a.File())
	defer func() { a.Close(); b.Close(); packets.Close() }()
	is(t, errorOf(options.FileConn(packets)), syscall.EPROTOTYPE)
	plain := must(os.Open("/"))
	defer plain.Close()
	is(t, errorOf(options.FileConn(plain)), syscall.ENOTSOCK)
}

func TestModuleConnDialGivesUpOnASilentPeer(t *testing.T) {
	leaksNothingSoon(t)
	name := newName()
	defer must(bslice.Listen(name)).Close()
	ctx, cancel := context.WithCancel(background)
	dialling := parked(t, func() error { return errorOf(bslice.ConnOptions{NeedModule: true}.Dial(ctx, name)) })
	cancel()
	is(t, <-dialling, context.Canceled)
}

func init() {
	children["echo"] = func() {
		c := must(bslice.Dial(background, os.Getenv("NAME")))
		check(echo(c))
	}
}

func TestModuleConnWithASandbox(t *testing.T) {
	leaksNothingSoon(t)
	name := newName()
	listener := must(bslice.Listen(name))
	defer listener.Close()
	cmd := exec.Command("unshare", "--mount", "sh", "-c",
		`mount -t tmpfs none /dev && exec setpriv --reuid=65534 --regid=65533 --clear-groups "$0"`, os.Args[0])
	cmd.Env, cmd.Stderr = append(child("echo").Env, "NAME="+name), os.Stderr
	check(cmd.Start())
	c := must(listener.AcceptConn())
	defer c.Close()
	equal(t, *must(c.Peer()), syscall.Ucred{Pid: int32(cmd.Process.Pid), Uid: 65534, Gid: 65533})

	says(t, c.Move(), "the peer stays on the socket")
	for _, text := range texts {
		roundTrip(t, c, text)
	}
	text := must(bslice.NewString("by reference"))
	defer text.Close()
	check(c.Attach(text, bslice.ReadOnly, 0))
	check(c.CloseWrite())
	equal(t, string(must(io.ReadAll(c))), "by reference")
	check(cmd.Wait())
}

// quietCost gives the heap bytes of each of n connections that has carried a message, and on
// whose two sides a goroutine now waits. BSLICE_CONNECTIONS sets n.
func quietCost(t *testing.T, n int, listener net.Listener, dial func() net.Conn) int {
	var before, after runtime.MemStats
	measure := func(stats *runtime.MemStats) {
		// The second empties the pools.
		runtime.GC()
		runtime.GC()
		runtime.ReadMemStats(stats)
	}

	defer listener.Close()
	measure(&before)
	heard := make(chan struct{})
	for i := 0; i < n; i++ {
		for _, c := range []net.Conn{dial(), must(listener.Accept())} {
			defer c.Close()
			must(c.Write([]byte{1}))
			go func(c net.Conn, buf []byte) {
				must(c.Read(buf))
				heard <- struct{}{}
				c.Read(buf)
			}(c, make([]byte, 1))
		}
		<-heard
		<-heard
	}
	measure(&after)
	heap := int(int64(after.HeapAlloc)-int64(before.HeapAlloc)) / n
	t.Logf("%T: %d bytes of heap and %d of stack for each of %d pairs", listener, heap, int(after.StackInuse)/n, n)
	return heap
}

func TestConnQuietOnesCostLittle(t *testing.T) {
	collectGarbage(t)
	leaksNothingSoon(t)
	n, name, threads := 40, newName(), pprof.Lookup("threadcreate")
	if count := os.Getenv("BSLICE_CONNECTIONS"); count != "" {
		n = must(strconv.Atoi(count))
	}
	before := threads.Count()
	plain := func() int {
		return quietCost(t, n, must(net.Listen("unix", name)), func() net.Conn { return must(net.Dial("unix", name)) })
	}
	// The first pays for goroutines and poller entries, which the others reuse.
	plain()
	ours := quietCost(t, n, must(bslice.Listen(name)), func() net.Conn { return must(bslice.Dial(background, name)) })
	theirs := plain()
	if ours > theirs+6000 || threads.Count() > before+n/2 {
		t.Errorf("a pair takes %d bytes against a socket's %d, and %d threads were made", ours, theirs, threads.Count()-before)
	}
}
