// SPDX-License-Identifier: MIT

package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strconv"
	"sync/atomic"

	"bslice"
)

// Enough traffic for a connection to have moved, each request counting 4 KiB more.
const warmUpBytes = 5 << 18

type transport struct {
	listen func(name string) (net.Listener, error)
	dial   func(name string) (net.Conn, error)
}

var transports = map[string]transport{
	"bslice": {
		func(name string) (net.Listener, error) { return bslice.Listen(name) },
		func(name string) (net.Conn, error) { return bslice.Dial(ctx, name) },
	},
	"socket": {
		func(name string) (net.Listener, error) { return net.Listen("unix", name) },
		func(name string) (net.Conn, error) { return net.Dial("unix", name) },
	},
}

func newBody() []byte {
	return append(bytes.Repeat([]byte{'x'}, size-1), '\n')
}

func readBody(from io.Reader, body []byte) {
	body[size-1] = 0
	accept(body[:must(io.ReadFull(from, body))], true)
}

// serveHTTP sends each request's body back, until its input ends.
func serveHTTP(t transport, name string) {
	listener, body := must(t.listen(name)), newBody()

	go http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		readBody(r.Body, body)
		w.Header().Set("Content-Type", "text/plain")
		w.Header().Set("Content-Length", strconv.Itoa(size))
		must(w.Write(body))
	}))
	must(os.Stdout.Write([]byte{0}))
	io.Copy(io.Discard, os.Stdin)
}

func askHTTP(t transport) {
	name := fmt.Sprint("@go-http.", os.Getpid())
	server := exec.Command(os.Args[0], append(os.Args[1:], name)...)
	server.Stderr = os.Stderr
	input, output := must(server.StdinPipe()), must(server.StdoutPipe())
	check(server.Start())
	must(output.Read(make([]byte, 1)))

	// net/http drops a connection if one of its goroutines is 50 ms late, as on a busy host.
	var last atomic.Value
	client := http.Client{Transport: &http.Transport{
		DialContext: func(context.Context, string, string) (net.Conn, error) {
			conn := must(t.dial(name))
			if last.Swap(conn) != nil {
				log.Print(os.Args[2], ": net/http has dialled again")
			}
			return conn, nil
		},
	}}
	request, reply := newBody(), newBody()
	ask := func() {
		response := must(client.Post("http://peer/", "text/plain", bytes.NewReader(request)))
		readBody(response.Body, reply)
		check(response.Body.Close())
	}
	for tries := 1; ; tries++ {
		repeat(1+warmUpBytes/(size+4096), ask)()
		if ours, ok := last.Load().(*bslice.Conn); !ok || ours.Moved() {
			break
		}
		if tries == 10 {
			log.Fatal("the connection has not moved")
		}
	}

	askAll := repeat(perRun, ask)
	serve(func() {
		askAll()
		must(os.Stdout.Write([]byte{0}))
	})
	input.Close()
	check(server.Wait())
}
