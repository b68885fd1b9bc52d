// SPDX-License-Identifier: MIT

// Go-stream times 1 KiB messages from one Go process to another on the same CPU, and
// prints lines of clock, experiment, size, name and nanoseconds a message.
//
//	go-stream CLOCK
//
// A round starts with nothing in flight, and ends when the receiver knows that its
// last message is valid UTF-8. The ways take turns, and each has its median.
package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"runtime"
	"sort"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"
)

const (
	size     = 1024
	perRound = 4096
)

// ASCII is the best case of utf8.Valid, and so the one that the target is judged by.
var experiments = []struct {
	name, text string
	batched    bool
}{
	{"go-stream", strings.Repeat("0123456789abcde\n", size/16), false},
	{"go-stream-chinese", strings.Repeat("世", size/3) + "\n", false},
	{"go-batch", strings.Repeat("0123456789abcde\n", size/16), true},
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

// pin starts the program again on one CPU, so that all its threads stay there.
func pin() {
	var allowed, one [16]uint64

	affinity := func(call uintptr, set *[16]uint64) {
		_, _, errno := syscall.RawSyscall(call, 0, unsafe.Sizeof(*set), uintptr(unsafe.Pointer(set)))
		if errno != 0 {
			log.Fatal("CPU affinity: ", errno)
		}
	}
	runtime.LockOSThread()
	affinity(syscall.SYS_SCHED_GETAFFINITY, &allowed)
	for i, word := range allowed {
		if word != 0 {
			one[i] = word & -word
			break
		}
	}
	affinity(syscall.SYS_SCHED_SETAFFINITY, &one)
	check(syscall.Exec(must(os.Executable()), os.Args, os.Environ()))
}

// serve sends a round for each byte of its input.
func serve(experiment, way int) {
	e := experiments[experiment]
	sendRound := ways[way].sender(os.NewFile(3, "sending end"), []byte(e.text), e.batched)

	for {
		if _, err := os.Stdin.Read(make([]byte, 1)); err != nil {
			return
		}
		sendRound()
	}
}

type entrant struct {
	name    string
	receive func()
	sender  *exec.Cmd
	start   io.WriteCloser
	times   []float64
}

func enter(experiment, way int) *entrant {
	e := &entrant{name: ways[way].name}
	e.sender = exec.Command(must(os.Executable()), "serve", fmt.Sprint(experiment), fmt.Sprint(way))
	e.sender.Stderr = os.Stderr
	e.start = must(e.sender.StdinPipe())

	end, receive := ways[way].receiver()
	defer end.Close()
	e.receive, e.sender.ExtraFiles = receive, []*os.File{end}
	check(e.sender.Start())
	return e
}

func (e *entrant) round() {
	begin := time.Now()
	must(e.start.Write([]byte{0}))
	for i := 0; i < perRound; i++ {
		e.receive()
	}
	e.times = append(e.times, float64(time.Since(begin))/perRound)
}

// finish returns the median, without the first round, which warms up.
func (e *entrant) finish() float64 {
	e.start.Close()
	check(e.sender.Wait())
	times := e.times[1:]
	sort.Float64s(times)
	return times[len(times)/2]
}

func race(clock string, experiment int) {
	var field []*entrant
	rounds := 1 + 9
	if clock == "instructions" {
		rounds = 1 + 3
	}

	for way := range ways {
		// A batch of datagrams needs sendmmsg(2), which package net lacks.
		if !experiments[experiment].batched || ways[way].batches {
			field = append(field, enter(experiment, way))
		}
	}
	for i := 0; i < rounds; i++ {
		for _, e := range field {
			e.round()
		}
	}

	report := func(name string, time float64) {
		fmt.Printf("%s\t%s\t%d\t%s\t%f\n", clock, experiments[experiment].name, size, name, time)
	}
	var sockets []float64
	for _, e := range field {
		time := e.finish()
		report(e.name, time)
		if strings.HasPrefix(e.name, "socket") {
			sockets = append(sockets, time)
		}
	}
	sort.Float64s(sockets)
	report("socket", sockets[0])
}

func main() {
	log.SetFlags(0)
	switch {
	case len(os.Args) == 4 && os.Args[1] == "serve":
		serve(must(strconv.Atoi(os.Args[2])), must(strconv.Atoi(os.Args[3])))
	case len(os.Args) != 2:
		log.Fatal("usage: go-stream CLOCK")
	case runtime.NumCPU() > 1:
		pin()
	default:
		for experiment := range experiments {
			race(os.Args[1], experiment)
		}
	}
}
