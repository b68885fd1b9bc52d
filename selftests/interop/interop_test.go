// SPDX-License-Identifier: GPL-2.0-only

// C, Python and Go each have a peer program that plays either side of one exchange,
// over the socket at descriptor 3.
//
// "peer give TEXT..." sends each text as a string, the last again as a window without
// its first and last byte, and the first as a writable slice. It then receives a
// sender, opens a lane of 4 KiB if PEER_LANE is set, and sends:
//
//   - each text, tagged with its index;
//   - the last string, by reference if the language has a call for that, with tag 100;
//   - the bytes that the slice holds by now, with tag 101;
//   - the numbers below 300 in decimal, each its own tag, which fill the ring many times.
//
// "peer take N" receives N strings and the slice, and stores '!' at the start of the
// slice. It makes a channel of 4 KiB, gives a sender with badge 7, and receives until
// the end. It prints everything as describe does, and the slice as bare bytes.
package interop

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"
)

var texts = []string{
	"héllo, 世界", "", "a", "café", "🙂", "bad \xff\xe2\x80 bytes",
	strings.Repeat("ascii ", 1000), strings.Repeat("世界🙂é", 3000),
}

func describe(text string, tag, badge int) string {
	firstInvalid, kind := -1, 0

	for at, r := range text {
		if r == utf8.RuneError && firstInvalid < 0 {
			firstInvalid = at
		}
		for kind < 3 && r > [...]rune{0x7f, 0xff, 0xffff}[kind] {
			kind++
		}
	}
	return fmt.Sprintln(tag, badge, utf8.RuneCountInString(text), utf8.ValidString(text), firstInvalid, kind, text)
}

func expected() (lines string) {
	last := texts[len(texts)-1]

	for _, text := range texts {
		lines += describe(text, 0, 0)
	}
	lines += describe(last[1:len(last)-1], 0, 0) + texts[0] + "\n"
	for i, text := range texts {
		lines += describe(text, i, 7)
	}
	lines += describe(last, 100, 7) + describe("!"+texts[0][1:], 101, 7)
	for i := 0; i < 300; i++ {
		lines += describe(fmt.Sprint(i), i, 7)
	}
	return lines
}

func start(t *testing.T, peer []string, socket int, args ...string) (*exec.Cmd, *bytes.Buffer) {
	file := os.NewFile(uintptr(socket), "socket")
	defer file.Close()
	output := new(bytes.Buffer)

	cmd := exec.Command(peer[0], append(peer[1:], args...)...)
	cmd.ExtraFiles, cmd.Stdout, cmd.Stderr = []*os.File{file}, output, os.Stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return cmd, output
}

func exchange(t *testing.T, giving, taking []string) {
	t.Run("Calls", func(t *testing.T) { exchangeOnce(t, giving, taking) })
	t.Setenv("PEER_LANE", "1")
	t.Run("Lane", func(t *testing.T) { exchangeOnce(t, giving, taking) })
}

func exchangeOnce(t *testing.T, giving, taking []string) {
	sockets, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	giver, _ := start(t, giving, sockets[0], append([]string{"give"}, texts...)...)
	taker, output := start(t, taking, sockets[1], "take", fmt.Sprint(len(texts)+1))
	if gave, took := giver.Wait(), taker.Wait(); gave != nil || took != nil {
		t.Fatalf("the giver ended with %v, and the taker with %v", gave, took)
	}

	expectLines(t, output.String(), expected())
}

func expectLines(t *testing.T, gotText, wantText string) {
	got, want := strings.SplitAfter(gotText, "\n"), strings.SplitAfter(wantText, "\n")
	// Each ends with an empty line, so a difference in length is found too.
	for i := range want {
		if got[i] != want[i] {
			t.Fatalf("line %d is %.100q, and should be %.100q", i+1, got[i], want[i])
		}
	}
}

var (
	build  = os.Getenv("BSLICE_BUILD")
	c      = []string{build + "/selftests/interop/c-peer"}
	c32    = []string{build + "/selftests/interop/c32-peer"}
	golang = []string{build + "/selftests/interop/go-peer"}
	python = []string{build + "/python/python3", "-S", os.Getenv("PYTHON_PEER")}
)

func TestCToGo(t *testing.T)      { exchange(t, c, golang) }
func TestCToPython(t *testing.T)  { exchange(t, c, python) }
func TestGoToC(t *testing.T)      { exchange(t, golang, c) }
func TestGoToPython(t *testing.T) { exchange(t, golang, python) }
func TestPythonToC(t *testing.T)  { exchange(t, python, c) }
func TestPythonToGo(t *testing.T) { exchange(t, python, golang) }

func Test32BitTo64(t *testing.T) { exchange(t, c32, c) }
func Test64BitTo32(t *testing.T) { exchange(t, c, c32) }
