// SPDX-License-Identifier: GPL-2.0-only

// The service in Go, with a goroutine for each client. soak.h says what it does.
package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"log"
	"net"
	"os"
	"syscall"
	"time"

	"bslice"
)

const (
	starts = 65521
	maxLen = 1 << 20

	damaged, whole, gone = 0, 1, 2
)

var text = must(os.ReadFile("/tmp/soak-text"))

func must[T any](value T, err error) T {
	succeed(err)
	return value
}

func succeed(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func patiently[T any](call func() (T, error)) (T, error) {
	for {
		value, err := call()
		if !errors.Is(err, syscall.EMFILE) && !errors.Is(err, syscall.ENOMEM) && !errors.Is(err, syscall.EDQUOT) {
			return value, err
		}
		time.Sleep(10 * time.Millisecond)
	}
}

func report(from, tag, length, verdict uint64) {
	succeed(binary.Write(os.Stdout, binary.LittleEndian, []uint64{from, tag, length, verdict}))
}

func check(from uint64, m bslice.Message) {
	verdict := uint64(damaged)
	if bytes.HasPrefix(text[m.Tag%starts:], m.Data) {
		verdict = whole
	}
	report(from, m.Tag, uint64(len(m.Data)), verdict)
}

func serveChannel() {
	driver := must(net.FileConn(os.Stdin)).(*net.UnixConn)
	rx := must(bslice.NewReceiver(bslice.ChannelOptions{
		Capacity: 256 << 10, MaxLen: maxLen, MaxHeld: 2 << 20, Notices: true,
	}))
	giveSender := func(badge uint64) {
		tx := must(patiently(func() (*bslice.Sender, error) { return rx.NewSender(badge) }))
		defer tx.Close()
		must(patiently(func() (any, error) { return nil, bslice.ToSocket(driver, tx, bslice.Write) }))
	}

	giveSender(0)
	for {
		m := must(patiently(func() (bslice.Message, error) { return rx.Recv(context.Background()) }))
		switch {
		case m.Gone:
			report(m.Badge, 0, 0, gone)
		case m.Badge != 0:
			check(m.Badge, m)
		default:
			giveSender(m.Tag)
		}
	}
}

func serveClient(conn *bslice.Conn) {
	defer conn.Close()
	pid := uint64(must(conn.Peer()).Pid)
	for {
		m, err := patiently(conn.Recv)
		// The second is for a client that died in the middle of a message.
		if err == io.EOF || errors.Is(err, io.ErrUnexpectedEOF) {
			report(pid, 0, 0, gone)
			return
		}
		check(pid, must(m, err))
		_, err = patiently(func() (any, error) { return nil, conn.Send(m.Data, m.Tag) })
		// A client that has died may have left more messages.
		if !errors.Is(err, syscall.EPIPE) {
			succeed(err)
		}
	}
}

func main() {
	if os.Args[len(os.Args)-1] == "channel" {
		serveChannel()
	}
	listener := must(bslice.ConnOptions{MaxLen: maxLen}.Listen("@soak"))
	for {
		go serveClient(must(patiently(listener.AcceptConn)))
	}
}
