// SPDX-License-Identifier: MIT

package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"log"
	"net"
	"os"
	"syscall"
	"unicode/utf8"

	"bslice"
)

// Unless it batches, each way's sender makes one call for each message.
const perBatch = 64

type way struct {
	// receiver returns the sender's end, and a function that receives one message.
	receiver func() (*os.File, func())
	// sender returns a function that sends one run.
	sender func(end *os.File, text []byte, batched bool) func()
}

var ways = map[string]way{
	"bslice":                 {channelReceiver(false), channelSender},
	"bslice, copied":         {channelReceiver(true), channelSender},
	"socket, stream":         {streamReceiver(0), streamSender},
	"socket, stream, 1 MiB":  {streamReceiver(1 << 20), streamSender},
	"socket, packets, 1 MiB": {packetReceiver, packetSender},
}

var ctx = context.Background()

func accept(data []byte, valid bool) {
	if !valid || len(data) != size || data[size-1] != '\n' {
		log.Fatal("a message is wrong")
	}
}

func channelReceiver(copied bool) func() (*os.File, func()) {
	return func() (*os.File, func()) {
		tx, rx, err := bslice.NewChannel(bslice.ChannelOptions{})
		check(err)
		defer tx.Close()
		use := func(m bslice.Message) error {
			accept(m.Data, m.Facts.Valid)
			return nil
		}
		receive := func() { check(rx.Borrow(ctx, use)) }
		if copied {
			receive = func() { use(must(rx.Recv(ctx))) }
		}
		return must(bslice.Share(tx, bslice.ReadOnly)), receive
	}
}

func channelSender(end *os.File, text []byte, batched bool) func() {
	tx := must(bslice.FromFile[*bslice.Sender](end, 0))
	check(tx.OpenLane(0))
	batch := make([]bslice.Message, perBatch)
	for i := range batch {
		batch[i].Data = text
	}
	if batched {
		return repeat(perRun/perBatch, func() { must(tx.SendBatch(ctx, batch)) })
	}
	return repeat(perRun, func() { check(tx.Send(ctx, text, 0)) })
}

func repeat(n int, f func()) func() {
	return func() {
		for i := 0; i < n; i++ {
			f()
		}
	}
}

// socketPair gives the sender a buffer of that size, or the default for 0.
func socketPair(typ, buffer int) (*os.File, net.Conn) {
	fds := must(syscall.Socketpair(syscall.AF_UNIX, typ|syscall.SOCK_CLOEXEC, 0))
	if buffer != 0 {
		check(syscall.SetsockoptInt(fds[0], syscall.SOL_SOCKET, syscall.SO_SNDBUFFORCE, buffer))
	}
	own := os.NewFile(uintptr(fds[1]), "receiving end")
	defer own.Close()
	return os.NewFile(uintptr(fds[0]), "sending end"), must(net.FileConn(own))
}

// streamReceiver reads many messages with each call, and checks them in its buffer.
func streamReceiver(buffer int) func() (*os.File, func()) {
	return func() (*os.File, func()) {
		end, conn := socketPair(syscall.SOCK_STREAM, buffer)
		reader := bufio.NewReaderSize(conn, 256<<10)
		return end, func() {
			length := int(binary.LittleEndian.Uint32(must(reader.Peek(4))))
			data := must(reader.Peek(4 + length))[4:]
			accept(data, utf8.Valid(data))
			reader.Discard(4 + length)
		}
	}
}

// streamSender frames the message once, as a sender that left room for the length would.
func streamSender(end *os.File, text []byte, batched bool) func() {
	conn := must(net.FileConn(end))
	frame := append(binary.LittleEndian.AppendUint32(nil, uint32(size)), text...)
	if !batched {
		return repeat(perRun, func() { must(conn.Write(frame)) })
	}
	var frames net.Buffers
	return repeat(perRun/perBatch, func() {
		frames = frames[:0]
		for i := 0; i < perBatch; i++ {
			frames = append(frames, frame)
		}
		unsent := frames
		must(unsent.WriteTo(conn))
	})
}

func packetReceiver() (*os.File, func()) {
	end, conn := socketPair(syscall.SOCK_SEQPACKET, 1<<20)
	buffer := make([]byte, 2*size)
	return end, func() {
		data := buffer[:must(conn.Read(buffer))]
		accept(data, utf8.Valid(data))
	}
}

func packetSender(end *os.File, text []byte, _ bool) func() {
	conn := must(net.FileConn(end))
	return repeat(perRun, func() { must(conn.Write(text)) })
}
