// SPDX-License-Identifier: GPL-2.0-only

// Go's Read and Write against a peer that knows only messages.
package interop

import (
	"bytes"
	"math/rand"
	"testing"
)

func streamThrough(t *testing.T, streaming, echoing []string) {
	server, _ := startEcho(t, echoing)
	defer server.Wait()
	defer server.Process.Kill()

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
