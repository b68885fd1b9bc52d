// SPDX-License-Identifier: GPL-2.0-only

// Tests of package bslice, through its exported names, on the real module.
package selftests

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"bslice"
)

var (
	page       = os.Getpagesize()
	background = context.Background()
)

// Static, short and long; of each kind; valid and not.
var texts = []string{
	"", "a", "é", "plain", "héllo", "héllo, 世界", "🙂 ok", "bad \xff\xe2\x80 bytes", "\x00",
	strings.Repeat("ascii ", 3000), strings.Repeat("世界🙂é", 3000),
	strings.Repeat("é", 5000) + "\xed\xa0\x80",
}

// The main functions of child processes, by name.
var children = map[string]func(){}

func TestMain(m *testing.M) {
	if name := os.Getenv("BSLICE_TEST_CHILD"); name != "" {
		children[name]()
		return
	}
	// Finalizers would hide leaks.
	debug.SetGCPercent(-1)
	// The package keeps one handle for good.
	if hasModule {
		must(bslice.NewTable()).Close()
	}
	// So does the runtime, two pipe ends and an epoll, once anything has used its poller.
	holdings()
	os.Exit(m.Run())
}

// child runs children[name], with the files as descriptors 3 and up.
func child(name string, files ...*os.File) *exec.Cmd {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append(os.Environ(), "BSLICE_TEST_CHILD="+name, "GORACE=atexit_sleep_ms=0")
	cmd.ExtraFiles = files
	cmd.Stderr = os.Stderr
	return cmd
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if any(got) != any(want) {
		t.Fatalf("got %.200s, want %.200s", fmt.Sprintf("%#v", got), fmt.Sprintf("%#v", want))
	}
}

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

func says(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got error %v, want one that says %q", err, words)
	}
}

func counter(name string) string {
	if !hasModule {
		return "no"
	}
	return strings.TrimSpace(string(must(os.ReadFile("/sys/class/misc/bslice/" + name))))
}

func holdings() string {
	maps := string(must(os.ReadFile("/proc/self/maps")))
	return fmt.Sprint(counter("handles"), " handles, ", counter("arrays"), " arrays, ",
		len(must(os.ReadDir("/proc/self/fd"))), " descriptors, ", strings.Count(maps, "bslice:"), " mappings")
}

// leaksNothing checks that the test has let go of everything when it ends.
func leaksNothing(t *testing.T) {
	before := holdings()
	t.Cleanup(func() {
		if after := holdings(); after != before && !t.Failed() {
			t.Errorf("held %s before, and %s after", before, after)
		}
	})
}

func factsByGo(text string) bslice.Facts {
	facts := bslice.Facts{Runes: utf8.RuneCountInString(text), Valid: utf8.ValidString(text), FirstInvalid: -1}

	for at, r := range text {
		if r == utf8.RuneError && facts.FirstInvalid < 0 && !strings.HasPrefix(text[at:], "\ufffd") {
			facts.FirstInvalid = at
		}
		for facts.Kind < bslice.UCS4 && r > [...]rune{0x7f, 0xff, 0xffff}[facts.Kind] {
			facts.Kind++
		}
	}
	return facts
}

// holds checks a string by copy, by mapping and by its facts.
func holds(t *testing.T, s *bslice.String, want string) {
	t.Helper()
	equal(t, s.Len(), len(want))
	equal(t, must(s.Text()), want)
	var borrowed string
	check(s.Borrow(func(text string) error { borrowed = strings.Clone(text); return nil }))
	equal(t, borrowed, want)
	equal(t, must(s.Facts()), factsByGo(want))
}

func sliceOf(text string) *bslice.Slice {
	s := must(bslice.NewSlice(0, len(text)))
	must(s.WriteString(text))
	return s
}

// narrowed is what another process would get.
func narrowed[T bslice.Object](object T, rights bslice.Rights) T {
	file := must(bslice.Share(object, rights))
	defer file.Close()
	return must(bslice.FromFile[T](file, bslice.NoLimit))
}

func socketPair(typ int) (a, b *net.UnixConn) {
	var conns [2]*net.UnixConn

	for i, fd := range must(syscall.Socketpair(syscall.AF_UNIX, typ|syscall.SOCK_CLOEXEC, 0)) {
		file := os.NewFile(uintptr(fd), "socket")
		conns[i] = must(net.FileConn(file)).(*net.UnixConn)
		file.Close()
	}
	return conns[0], conns[1]
}

// parked runs f in a goroutine, and returns once that waits in the runtime's poller.
func parked(t *testing.T, f func() error) <-chan error {
	t.Helper()
	before := pollerWaits()
	result := make(chan error, 1)
	go func() { result <- f() }()
	for pollerWaits() == before {
		select {
		case err := <-result:
			t.Fatalf("did not wait, and returned %v", err)
		case <-time.After(time.Millisecond):
		}
	}
	return result
}

var stacks = make([]byte, 1<<20)

func pollerWaits() int {
	return bytes.Count(stacks[:runtime.Stack(stacks, true)], []byte("[IO wait"))
}

// withFreeDescriptors runs f with room for only n more.
func withFreeDescriptors(n int, f func()) {
	var limit syscall.Rlimit
	var fillers []int

	check(syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	check(syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 64, Max: limit.Max}))
	defer syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
	for fd, err := syscall.Dup(2); err == nil; fd, err = syscall.Dup(2) {
		fillers = append(fillers, fd)
	}
	for i, fd := range fillers {
		if i < n {
			syscall.Close(fd)
		} else {
			defer syscall.Close(fd)
		}
	}
	f()
}
