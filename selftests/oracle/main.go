// SPDX-License-Identifier: GPL-2.0-only

// Oracle prints what Go makes of seeded random slices and texts, for the
// selftests to replay on the device. The output is a sequence of little-endian
// 64-bit numbers and of blobs, each a length and that many bytes.
package main

import (
	"bufio"
	"encoding/binary"
	"flag"
	"hash/crc32"
	"log"
	"math/rand"
	"os"
)

var (
	out    = bufio.NewWriter(os.Stdout)
	random *rand.Rand
)

// The writer keeps its first error for Flush to report.
func put(numbers ...int) {
	for _, n := range numbers {
		binary.Write(out, binary.LittleEndian, int64(n))
	}
}

func putBlob(b []byte) {
	put(len(b))
	out.Write(b)
}

func putDigest(b []byte) {
	put(len(b), int(crc32.ChecksumIEEE(b)))
}

// upTo gives a number in [0, n], and favours the two ends.
func upTo(n int) int {
	switch random.Intn(8) {
	case 0:
		return 0
	case 1:
		return n
	}
	return random.Intn(n + 1)
}

func randomBytes(n int) []byte {
	b := make([]byte, n)
	random.Read(b)
	return b
}

func main() {
	seed := flag.Int64("seed", 1, "the seed of the random cases")
	flag.IntVar(&pageSize, "page", 4096, "the page size, for the slices topic")
	flag.Parse()
	random = rand.New(rand.NewSource(*seed))
	topic := map[string]func(){
		"slices":    putSequences,
		"texts":     putTexts,
		"facts":     forEachText(putFacts),
		"ranges":    forEachText(putRange),
		"runes":     forEachText(putRunes),
		"cuts":      forEachText(putCuts),
		"encodings": putEncodings,
		"windows":   putWindows,
	}[flag.Arg(0)]
	if topic == nil {
		log.Fatalf("unknown topic %q", flag.Arg(0))
	}
	topic()
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}
