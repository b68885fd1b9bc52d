// SPDX-License-Identifier: GPL-2.0-only

// Go's Read and Write against a peer that knows only messages.
package interop

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand"
	"os"
	"testing"
)

func streamThrough(t *testing.T, streaming, echoing []string) {
	name := fmt.Sprintf("@interop.%d", os.Getpid())
	server := command(echoing, "echo", name)
	pipe, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	defer server.Wait()
	defer server.Process.Kill()
	if line, err := bufio.NewReader(pipe).ReadString('\n'); line != "ready\n" {
		t.Fatalf("the server said %q: %v", line, err)
	}

	sent := make([]byte, 2<<20)
	rand.Read(sent)
	client := command(streaming, "stream", name)
	client.Stdin = bytes.NewReader(sent)
	if got, err := client.Output(); err != nil || !bytes.Equal(got, sent) {
		t.Fatalf("got %d bytes that are not the %d sent, and %v", len(got), len(sent), err)
	}
}

func TestGoStreamsThroughOthers(t *testing.T) {
	streamThrough(t, golang, c)
	streamThrough(t, golang, python)
	streamThrough(t, sandboxed(golang), c)
}
