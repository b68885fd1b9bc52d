// SPDX-License-Identifier: MIT

// Go-stream is one entrant for ../guest/bindings.c:
//
//	go-stream EXPERIMENT NAME SIZE MESSAGES
//
// A run starts with nothing in flight, and ends when the receiver knows that its
// last message is valid UTF-8. In go-http, a message is a request and its reply.
package main

import (
	"log"
	"os"
	"os/exec"
	"strconv"
	"strings"
)

var size, perRun int

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// serve calls run for each byte of input.
func serve(run func()) {
	for request := make([]byte, 1); ; run() {
		if _, err := os.Stdin.Read(request); err != nil {
			return
		}
	}
}

func send(experiment string, way way) {
	// ASCII is the best case of utf8.Valid, and so the one that the target is judged by.
	text := strings.Repeat("0123456789abcde\n", size/16)
	if experiment == "go-stream-chinese" {
		text = strings.Repeat("世", size/3) + "\n"
	}
	serve(way.sender(os.NewFile(3, "sending end"), []byte(text), experiment == "go-batch"))
}

func receive(way way) {
	end, receiveOne := way.receiver()
	sender := exec.Command(os.Args[0], append(os.Args[1:], "send")...)
	sender.Stderr, sender.ExtraFiles = os.Stderr, []*os.File{end}
	requests := must(sender.StdinPipe())
	check(sender.Start())
	end.Close()

	receiveAll := repeat(perRun, receiveOne)
	serve(func() {
		must(requests.Write([]byte{0}))
		receiveAll()
		must(os.Stdout.Write([]byte{0}))
	})
	requests.Close()
	check(sender.Wait())
}

func main() {
	log.SetFlags(0)
	if len(os.Args) < 5 || ways[os.Args[2]].sender == nil && transports[os.Args[2]].listen == nil {
		log.Fatal("usage: go-stream EXPERIMENT NAME SIZE MESSAGES")
	}
	size, perRun = must(strconv.Atoi(os.Args[3])), must(strconv.Atoi(os.Args[4]))
	switch isHTTP, isChild := strings.HasPrefix(os.Args[1], "go-http"), len(os.Args) > 5; {
	case isHTTP && isChild:
		serveHTTP(transports[os.Args[2]], os.Args[5])
	case isHTTP:
		askHTTP(transports[os.Args[2]])
	case isChild:
		send(os.Args[1], ways[os.Args[2]])
	default:
		receive(ways[os.Args[2]])
	}
}
