// SPDX-License-Identifier: GPL-2.0-only

// Connections whose peer is written here from docs/protocol.md, and breaks it, stops or dies.
package selftests

import (
	"encoding/binary"
	"errors"
	"io"
	"math/rand"
	"net"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"testing"
	"time"

	"bslice"
)

const (
	message = 1 + iota
	attached
	end
	offer
	moved
	stay
)

var hello = greeting("bslice", 1, 64<<20)

// The tests run on little-endian machines.
func greeting(magic string, version uint16, maxLen uint64) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint16([]byte(magic), version), maxLen)
}

func header(kind, length, tag uint64) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, length<<8|kind), tag)
}

func bare(kind uint64) []byte { return header(kind, 0, 0) }

func framed(text string, tag uint64) []byte {
	return append(append(header(message, uint64(len(text)), tag), text...), make([]byte, 16-len(text)%16)...)
}

// say closes the files. It may fail, once the other side has heard enough.
func say(sock *net.UnixConn, data []byte, files ...*os.File) {
	var fds []int
	for _, file := range files {
		defer file.Close()
		fds = append(fds, int(file.Fd()))
	}
	if fds == nil {
		sock.Write(data)
	} else {
		sock.WriteMsgUnix(data, syscall.UnixRights(fds...), nil)
	}
}

func anyFile() *os.File { return must(os.Open("/")) }

func given(object bslice.Object) *os.File {
	defer object.Close()
	return must(bslice.Share(object, bslice.ReadOnly))
}

// hearOffer reads the greeting and the offer.
func hearOffer(sock *net.UnixConn) *os.File {
	data, extra := make([]byte, 32), make([]byte, 100)
	n, used, _, _, err := sock.ReadMsgUnix(data, extra)
	check(err)
	if string(data[:n]) != string(hello)+string(bare(offer)) {
		panic("no offer")
	}
	fds := must(syscall.ParseUnixRights(&must(syscall.ParseSocketControlMessage(extra[:used]))[0]))
	return os.NewFile(uintptr(fds[0]), "offer")
}

func newOffer(t *testing.T, options bslice.ChannelOptions, badge uint64) *os.File {
	rx := must(bslice.NewReceiver(options))
	t.Cleanup(func() { rx.Close() })
	return given(must(rx.NewSendOnly(badge)))
}

type offence struct {
	name, cause string
	commit      func(t *testing.T, sock *net.UnixConn)
}

func saying(frames ...[]byte) func(*testing.T, *net.UnixConn) {
	return func(_ *testing.T, sock *net.UnixConn) {
		for _, frame := range frames {
			say(sock, frame)
		}
	}
}

// punish checks that the message before each offence arrives, and then only the cause.
func punish(t *testing.T, offences []offence) {
	for _, o := range offences {
		t.Run(o.name, func(t *testing.T) {
			leaksNothingSoon(t)
			name := newName()
			listener := must(bslice.Listen(name))
			defer listener.Close()
			sock := must(net.Dial("unix", name)).(*net.UnixConn)
			defer sock.Close()
			c := must(listener.AcceptConn())
			defer c.Close()

			say(sock, append(hello[:16:16], framed("before", 0)...))
			o.commit(t, sock)
			equal(t, string(must(c.Recv()).Data), "before")
			err := errorOf(c.Recv())
			says(t, err, o.cause)
			equal(t, errors.Is(err, syscall.EPROTO) || errors.Is(err, bslice.ErrTooLong), true)
			says(t, errorOf(c.Read(make([]byte, 1))), o.cause)
			says(t, c.Send(nil, 0), o.cause)
			says(t, c.Move(), o.cause)
			must(io.ReadAll(sock))
		})
	}
}

func TestConnEndsOnBadFrames(t *testing.T) {
	punish(t, []offence{
		{"KindZero", "unknown kind", saying(bare(0))},
		{"KindSeven", "unknown kind", saying(bare(7))},
		{"EndWithLength", "unknown kind", saying(header(end, 1, 0))},
		{"StayWithTag", "unknown kind", saying(header(stay, 0, 1))},
		{"OverTheLimit", "longer than", saying(header(message, 64<<20+1, 0))},
		{"HugeLength", "longer than", saying(header(message, 1<<56-1, 0))},
		{"MovedFirst", "out of turn", saying(bare(moved))},
		{"StayTwice", "out of turn", saying(bare(stay), bare(stay))},
		{"OfferAfterStay", "out of turn", saying(bare(stay), bare(offer))},
		{"EmptyOffer", "lacks its descriptor", saying(bare(offer))},
		{"EmptyAttachment", "lacks its descriptor", saying(bare(attached))},
		{"StrayDescriptor", "no frame", func(_ *testing.T, s *net.UnixConn) { say(s, bare(stay), anyFile()) }},
		{"TwoDescriptors", "no frame", func(_ *testing.T, s *net.UnixConn) { say(s, bare(offer), anyFile(), anyFile()) }},
		{"OneDescriptorAfterAnother", "no frame", func(_ *testing.T, s *net.UnixConn) {
			say(s, bare(offer)[:8], anyFile())
			say(s, bare(offer)[8:], anyFile())
		}},
		{"FileOffered", "no channel's sending end", func(_ *testing.T, s *net.UnixConn) { say(s, bare(offer), anyFile()) }},
		{"FileAttached", "no string or slice", func(_ *testing.T, s *net.UnixConn) { say(s, bare(attached), anyFile()) }},
	})
}

func TestModuleConnEndsOnWrongObjects(t *testing.T) {
	with := func(frame []byte, file func(t *testing.T) *os.File) func(*testing.T, *net.UnixConn) {
		return func(t *testing.T, sock *net.UnixConn) { say(sock, frame, file(t)) }
	}
	text := func(*testing.T) *os.File { return given(must(bslice.NewString("four"))) }
	receiver := func(*testing.T) *os.File { return given(must(bslice.NewReceiver(bslice.ChannelOptions{}))) }
	sender := func(validOnly bool, badge uint64) func(*testing.T) *os.File {
		return func(t *testing.T) *os.File { return newOffer(t, bslice.ChannelOptions{ValidOnly: validOnly}, badge) }
	}
	punish(t, []offence{
		{"StringOffered", "no channel's sending end", with(bare(offer), text)},
		{"ReceiverOffered", "no channel's sending end", with(bare(offer), receiver)},
		{"ValidOnly", "did not make", with(bare(offer), sender(true, 2))},
		{"AnotherServers", "did not make", with(bare(offer), sender(false, 1))},
		{"Longer", "stated length", with(header(attached, 3, 0), text)},
		{"Shorter", "stated length", with(header(attached, 5, 0), text)},
		{"SenderAttached", "no string or slice", with(bare(attached), sender(false, 2))},
		{"ReceiverAttached", "no string or slice", with(bare(attached), receiver)},
	})

	c, sock := adopt(t, bslice.ConnOptions{NeedModule: true}, 0)
	say(sock, append(hello[:16:16], bare(offer)...), hearOffer(sock))
	says(t, c.Move(), "did not make")
}

func TestConnGreetings(t *testing.T) {
	leaksNothingSoon(t)
	for cause, start := range map[string][]byte{
		"does not speak":   []byte("GET / HTTP/1.1\r\n"),
		"protocol version": greeting("bslice", 0, 1),
	} {
		c, sock := adopt(t, bslice.ConnOptions{}, 0)
		say(sock, start)
		says(t, errorOf(c.Recv()), cause)
	}

	c, sock := adopt(t, bslice.ConnOptions{}, 0)
	say(sock, append(greeting("bslice", 2, 1<<64-1), append(bare(end), framed("late", 0)...)...))
	equal(t, errorOf(c.Recv()) != nil, true)
	says(t, c.Send(nil, 0), "after its end of file")

	c, sock = adopt(t, bslice.ConnOptions{MaxLen: 5}, 0)
	say(sock, greeting("bslice", 2, 0))
	is(t, errorOf(c.Write([]byte{0})), bslice.ErrTooLong)
	check(c.Send(nil, 9))
	check(c.CloseWrite())
	check(c.Close())
	equal(t, string(must(io.ReadAll(sock))), string(greeting("bslice", 1, 5))+string(framed("", 9))+string(bare(end)))
}

func TestModuleConnHeaderCutAfterItsDescriptor(t *testing.T) {
	leaksNothingSoon(t)
	c, sock := adopt(t, bslice.ConnOptions{}, 0)
	say(sock, hello)
	say(sock, header(attached, 3, 0)[:5], given(must(bslice.NewString("one"))))
	say(sock, header(attached, 3, 0)[5:])
	say(sock, header(attached, 3, 0), given(must(bslice.NewString("two"))))
	say(sock, bare(end))
	equal(t, string(must(io.ReadAll(c))), "onetwo")
}

func TestModuleConnStaysAfterCloseRead(t *testing.T) {
	leaksNothingSoon(t)
	c, sock := adopt(t, bslice.ConnOptions{}, 0)
	check(c.SetReadDeadline(longAgo))
	timesOut(t, c.Move())
	hearOffer(sock).Close()
	check(c.CloseRead())
	says(t, c.Move(), "receiving half")
	check(c.Close())
	equal(t, string(must(io.ReadAll(sock))), string(bare(stay)))
}

func TestConnTakesNoMemoryOnTrust(t *testing.T) {
	var before, after runtime.MemStats

	c, sock := adopt(t, bslice.ConnOptions{MaxLen: bslice.NoLimit}, 0)
	runtime.ReadMemStats(&before)
	go func() {
		say(sock, append(hello[:16:16], header(message, 500<<20, 0)...))
		say(sock, make([]byte, 100_000))
		sock.CloseWrite()
	}()
	is(t, errorOf(c.Recv()), io.ErrUnexpectedEOF)
	runtime.ReadMemStats(&after)
	equal(t, after.TotalAlloc-before.TotalAlloc < 20<<20, true)
}

func TestConnDeadlineEndsAFloodOfNothing(t *testing.T) {
	collectGarbage(t)
	eachWay(t, func(t *testing.T, w way) {
		client, server := w.connect(t)
		go func() {
			for client.Send(nil, 0) == nil {
			}
		}()
		check(server.SetReadDeadline(time.Now().Add(20 * time.Millisecond)))
		timesOut(t, errorOf(server.Read(make([]byte, 1))))
	})
}

func TestModuleConnWithoutDescriptors(t *testing.T) {
	leaksNothingSoon(t)
	client, server := way{}.connect(t)
	check(client.SetReadDeadline(longAgo))
	timesOut(t, client.Move())
	check(client.SetReadDeadline(time.Time{}))
	withFreeDescriptors(0, func() { is(t, server.Move(), syscall.EMFILE) })
	go echo(server)
	roundTrip(t, client, "on the socket")

	client, server = way{}.connect(t)
	text := must(bslice.NewString("text"))
	defer text.Close()
	check(client.Attach(text, bslice.ReadOnly, 0))
	check(client.Attach(text, bslice.ReadOnly, 0))
	withFreeDescriptors(1, func() { is(t, errorOf(server.Recv()), syscall.EMFILE) })
	equal(t, string(must(server.Recv()).Data), "text")
	withFreeDescriptors(0, func() { says(t, errorOf(server.Recv()), "ulimit -n") })
}

// Each round cuts a good exchange up at random, and most change a byte too. BSLICE_CONN_ROUNDS
// sets how many there are.
func TestConnSurvivesMutations(t *testing.T) {
	collectGarbage(t)
	leaksNothingSoon(t)
	rounds := 12
	if count := os.Getenv("BSLICE_CONN_ROUNDS"); count != "" {
		rounds = must(strconv.Atoi(count))
	}
	for seed := 0; seed < rounds; seed++ {
		random, stream, sent := rand.New(rand.NewSource(int64(seed))), append([]byte{}, hello...), ""
		for i := 0; i < 6; i++ {
			text := string(noise(random.Intn(2 << random.Intn(17))))
			stream, sent = append(stream, framed(text, 0)...), sent+text
			if i == 2 {
				stream = append(stream, bare(stay)...)
			}
		}
		intact := seed%4 == 0
		if !intact {
			stream[random.Intn(1+random.Intn(len(stream))>>random.Intn(12))] = byte(random.Intn(8))
		}
		c, sock := adopt(t, bslice.ConnOptions{}, 0)
		go func() {
			for len(stream) > 0 {
				n := 1 + random.Intn(len(stream))>>random.Intn(12)
				say(sock, stream[:n])
				stream = stream[n:]
			}
			sock.Close()
		}()
		got, err := io.ReadAll(c)
		c.Close()
		if intact && (err != nil || string(got) != sent) ||
			err != nil && !isEnd(err) && !errors.Is(err, syscall.EPROTO) && !errors.Is(err, bslice.ErrTooLong) {
			t.Fatalf("round %d gave %d of %d bytes, and %v", seed, len(got), len(sent), err)
		}
	}
}

// What a receiver has got after each step of takeSteps.
var heardByStep = []string{"", "", "", "", "", "socket", "socket", "socket", "socket", "socket+lane"}

func takeSteps(sock *net.UnixConn, count int) {
	var tx *bslice.Sender

	first := framed("socket", 0)
	rx := must(bslice.NewReceiver(bslice.ChannelOptions{Capacity: 4096}))
	for _, step := range []func(){
		func() { say(sock, hello[:8]) },
		func() { say(sock, hello[8:]) },
		func() { say(sock, first[:8]) },
		func() { say(sock, first[8:20]) },
		func() { say(sock, first[20:]) },
		func() { tx = must(bslice.FromFile[*bslice.Sender](hearOffer(sock), 0)) },
		func() { say(sock, bare(offer), given(must(rx.NewSendOnly(0)))) },
		func() { check(tx.OpenLane(0)); say(sock, bare(moved)) },
		func() { check(tx.SendString(background, "+lane", 0)) },
	}[:count] {
		step()
	}
	kept = append(kept, sock, rx, tx)
}

var kept []any

func init() {
	children["steps"] = func() {
		for count := range heardByStep {
			takeSteps(must(net.FileConn(os.NewFile(uintptr(3+count), "socket"))).(*net.UnixConn), count)
		}
		syscall.Kill(os.Getpid(), syscall.SIGSTOP)
		time.Sleep(time.Hour)
	}
}

func TestModuleConnPeerStopsAndDiesAtEachStep(t *testing.T) {
	leaksNothingSoon(t)
	var conns []*bslice.Conn
	var files []*os.File
	for range heardByStep {
		c, sock := adopt(t, bslice.ConnOptions{NeedModule: true}, 0)
		conns, files = append(conns, c), append(files, must(sock.File()))
		sock.Close()
	}
	cmd := child("steps", files...)
	check(cmd.Start())
	defer cmd.Process.Kill()
	for _, file := range files {
		file.Close()
	}
	var status syscall.WaitStatus
	must(syscall.Wait4(cmd.Process.Pid, &status, syscall.WUNTRACED, nil))
	equal(t, status.Stopped(), true)

	var reads, writes []<-chan error
	for step, c := range conns {
		c := c
		got := make([]byte, len(heardByStep[step]))
		must(io.ReadFull(c, got))
		equal(t, string(got), heardByStep[step])
		read := func() error { return errorOf(c.Recv()) }
		waiting := parked(t, read)
		check(c.SetReadDeadline(longAgo))
		timesOut(t, <-waiting)
		equal(t, c.Moved(), step >= 7)
		// It never reads, so the bytes that we can put in its way are bounded.
		equal(t, writeUntilFull(t, c, make([]byte, 50_000)) < 1<<20, true)

		check(c.SetDeadline(time.Time{}))
		reads, writes = append(reads, inBackground(read)), append(writes, inBackground(func() error { return flood(c) }))
	}
	cmd.Process.Kill()
	cmd.Wait()
	for step := range conns {
		if err := <-reads[step]; !isEnd(err) {
			t.Errorf("after step %d, a receive gave %v", step, err)
		}
		is(t, <-writes[step], syscall.EPIPE)
	}
}
