// SPDX-License-Identifier: GPL-2.0-only

// Each language's peer program also plays either side of a connection.
//
// "peer echo NAME" listens, prints "ready", and accepts one connection. It sends each
// message back with its tag plus 1, until the end of file.
//
// "peer ask NAME TEXT..." connects. In each of 20 rounds it sends every text, tagged with
// its index, and prints the reply as describe does. It then closes its sending half, and
// waits for the end of file.
//
// Both then print "channel" or "socket", for the transport that they ended on.
package interop

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"
)

const rounds = 20

// A sandbox has no /dev, and another user.
func sandboxed(peer []string) []string {
	script := `mount -t tmpfs none /dev && exec setpriv --reuid=65534 --regid=65534 --clear-groups "$@"`
	return append([]string{"unshare", "--mount", "sh", "-c", script, "sh"}, peer...)
}

func command(peer []string, args ...string) *exec.Cmd {
	cmd := exec.Command(peer[0], append(peer[1:len(peer):len(peer)], args...)...)
	cmd.Stderr = os.Stderr
	return cmd
}

var name = fmt.Sprintf("@interop.%d", os.Getpid())

// Returns once the server listens, with the rest of what it prints.
func startEcho(t *testing.T, echoing []string) (*exec.Cmd, io.Reader) {
	server := command(echoing, "echo", name)
	pipe, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Process.Kill() })
	said := bufio.NewReader(pipe)
	if line, err := said.ReadString('\n'); line != "ready\n" {
		t.Fatalf("the server said %q: %v", line, err)
	}
	return server, said
}

func converse(t *testing.T, asking, echoing []string, transport string) {
	server, said := startEcho(t, echoing)
	got, err := command(asking, append([]string{"ask", name}, texts...)...).Output()
	if err != nil {
		t.Fatalf("the client ended with %v", err)
	}
	want := ""
	for i, text := range texts {
		want += describe(text, i+1, 0)
	}
	expectLines(t, string(got), strings.Repeat(want, rounds)+transport+"\n")
	last, _ := io.ReadAll(said)
	if err := server.Wait(); err != nil || string(last) != transport+"\n" {
		t.Fatalf("the server ended on %q with %v", last, err)
	}
}

// Each plays each role, with the module on both sides and with a sandboxed client.
func bothWays(t *testing.T, a, b []string) {
	for _, pair := range [][2][]string{{a, b}, {b, a}} {
		converse(t, pair[0], pair[1], "channel")
		converse(t, sandboxed(pair[0]), pair[1], "socket")
	}
}

var rust = []string{build + "/selftests/rust/bin/peer"}

func TestConnGoWithC(t *testing.T)      { bothWays(t, golang, c) }
func TestConnGoWithPython(t *testing.T) { bothWays(t, golang, python) }
func TestConnPythonWithC(t *testing.T)  { bothWays(t, python, c) }
func TestConnRustWithC(t *testing.T)    { bothWays(t, rust, c) }
func TestConnCppWithC(t *testing.T)     { bothWays(t, cpp, c) }
func TestConn32BitWith64(t *testing.T)  { bothWays(t, c32, c) }
