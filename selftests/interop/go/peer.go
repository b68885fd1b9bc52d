// SPDX-License-Identifier: GPL-2.0-only

// Go's side of the exchanges that interop_test.go and conn_test.go describe.
package main

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"strconv"

	"bslice"
)

var ctx = context.Background()

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func give(conn *net.UnixConn, texts []string) {
	var last *bslice.String

	for _, text := range texts {
		last = must(bslice.NewString(text))
		check(bslice.ToSocket(conn, last, bslice.Edges))
	}
	check(bslice.ToSocket(conn, must(last.Window(1, last.Len()-1)), bslice.ReadOnly))
	slice := must(bslice.NewSlice(0, len(texts[0])))
	must(slice.WriteString(texts[0]))
	check(bslice.ToSocket(conn, slice, bslice.Write))

	tx := must(bslice.FromSocket[*bslice.Sender](conn, 0))
	if os.Getenv("PEER_LANE") != "" {
		check(tx.OpenLane(4096))
	}
	for i, text := range texts {
		check(tx.SendString(ctx, text, uint64(i)))
	}
	check(tx.Attach(ctx, last, bslice.ReadOnly, 100))
	check(tx.Send(ctx, must(slice.Bytes()), 101))
	for i := uint64(0); i < 300; i++ {
		check(tx.SendString(ctx, fmt.Sprint(i), i))
	}
}

func describe(m bslice.Message) error {
	f := m.Facts
	_, err := fmt.Println(m.Tag, m.Badge, f.Runes, f.Valid, f.FirstInvalid, int(f.Kind), string(m.Data))
	return err
}

func take(conn *net.UnixConn, count int) {
	for ; count > 0; count-- {
		text := must(bslice.FromSocket[*bslice.String](conn, 1<<20))
		check(text.BorrowBytes(func(data []byte) error {
			return describe(bslice.Message{Data: data, Facts: must(text.Facts())})
		}))
	}
	slice := must(bslice.FromSocket[*bslice.Slice](conn, 1<<20))
	check(slice.BorrowWritable(func(data []byte) error {
		fmt.Printf("%s\n", data)
		data[0] = '!'
		return nil
	}))

	rx := must(bslice.NewReceiver(bslice.ChannelOptions{Capacity: 4096}))
	tx := must(rx.NewSender(7))
	check(bslice.ToSocket(conn, tx, bslice.ReadOnly))
	check(tx.Close())
	for err := error(nil); err != io.EOF; err = rx.Borrow(ctx, describe) {
		check(err)
	}
}

func echoToTheEnd(conn *bslice.Conn) {
	reply := func(m bslice.Message) error { return conn.Send(m.Data, m.Tag+1) }

	for err := error(nil); err != io.EOF; err = conn.Borrow(reply) {
		check(err)
	}
	fmt.Println(map[bool]string{true: "channel", false: "socket"}[conn.Moved()])
	check(conn.Close())
}

func echo(name string) {
	listener := must(bslice.Listen(name))
	fmt.Println("ready")
	echoToTheEnd(must(listener.AcceptConn()))
}

func ask(name string, texts []string) {
	conn := must(bslice.Dial(ctx, name))
	for round := 0; round < 20; round++ {
		for i, text := range texts {
			check(conn.Send([]byte(text), uint64(i)))
			check(conn.Borrow(describe))
		}
	}
	check(conn.CloseWrite())
	echoToTheEnd(conn)
}

// stream copies its input to the peer as plain bytes, and prints those that come back.
func stream(name string) {
	conn := must(bslice.Dial(ctx, name))
	go func() {
		must(conn.Write(must(io.ReadAll(os.Stdin))))
		check(conn.CloseWrite())
	}()
	must(io.Copy(os.Stdout, conn))
}

func inherited() *net.UnixConn {
	return must(net.FileConn(os.NewFile(3, "socket"))).(*net.UnixConn)
}

func main() {
	switch os.Args[1] {
	case "give":
		give(inherited(), os.Args[2:])
	case "echo":
		echo(os.Args[2])
	case "ask":
		ask(os.Args[2], os.Args[3:])
	case "stream":
		stream(os.Args[2])
	default:
		take(inherited(), must(strconv.Atoi(os.Args[2])))
	}
}
