// SPDX-License-Identifier: GPL-2.0-only

// Answers writes inputs, and what Go makes of them, for oracle_test.c to read.
// Numbers are 32 bits, little-endian. The argument names a section, and the
// number "end" closes it.
package main

import (
	"bufio"
	"encoding/binary"
	"log"
	"math/rand"
	"os"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

const end = 0xFFFFFFFF

var out = bufio.NewWriterSize(os.Stdout, 1<<16)

func put(numbers ...uint32) {
	buffer := out.AvailableBuffer()
	for _, number := range numbers {
		buffer = binary.LittleEndian.AppendUint32(buffer, number)
	}
	out.Write(buffer)
}

func putText(text string) {
	put(uint32(len(text)))
	out.WriteString(text)
}

// decodings writes the width and rune of count inputs from first on, the input
// being the low size bytes of a number with the most significant first.
func decodings(size, first, count uint32) {
	var input [4]byte

	put(size, first, count)
	for i := uint32(0); i < count; i++ {
		binary.BigEndian.PutUint32(input[:], first+i)
		r, width := utf8.DecodeRune(input[4-size:])
		put(uint32(width)<<24 | uint32(r))
	}
}

func randomText(random *rand.Rand) string {
	limit := []int32{0x80, 0x100, 0x800, 0x10000, 0x110000}[random.Intn(5)]
	var text []byte

	for n := random.Intn(300); n > 0; n-- {
		text = utf8.AppendRune(text, random.Int31n(limit)>>random.Intn(12))
	}
	for n := random.Intn(3) * random.Intn(9); n > 0 && len(text) > 0; n-- {
		text[random.Intn(len(text))] = byte(random.Intn(256))
	}
	return string(text)
}

func describe(text string) {
	firstInvalid := uint32(end)

	putText(text)
	put(uint32(utf8.RuneCountInString(text)))
	for offset, r := range text {
		put(uint32(r))
		if firstInvalid == end && !strings.HasPrefix(text[offset:], string(r)) {
			firstInvalid = uint32(offset)
		}
	}
	if utf8.ValidString(text) != (firstInvalid == end) {
		log.Fatalf("range and Valid disagree on %q", text)
	}
	put(firstInvalid)
	putText(string([]rune(text)))
}

func allDecodings() {
	for size := uint32(1); size <= 3; size++ {
		decodings(size, 0, 1<<(8*size))
	}
	for start := uint32(0); start < 1<<16; start++ {
		// The last two bytes on either side of the trail bytes' range.
		for _, rest := range []uint32{0x7F80, 0x807F, 0xBFBF, 0xC080} {
			decodings(4, start<<16|rest, 2)
		}
		// This takes in every rune of four bytes.
		if start&0xF8C0 == 0xF080 {
			decodings(4, start<<16|0x8000, 0x4000)
		}
	}
}

func allEncodings() {
	for value := uint32(0); value < 0x120000; value++ {
		put(value)
		putText(string(rune(value)))
	}
	for value := uint32(0x200041); value > 0x200000; value += 0x200000 {
		put(value)
		putText(string(rune(value)))
	}
}

func texts() {
	random := rand.New(rand.NewSource(1))
	for i := 0; i < 20000; i++ {
		describe(randomText(random))
	}
}

func putUnits(order binary.ByteOrder, units []uint16) {
	put(uint32(2 * len(units)))
	binary.Write(out, order, units)
}

// allUTF16 writes cases of: the byte order, units with some lone surrogates, the
// index of the first of those, the units as UTF-8, and that as units again.
func allUTF16() {
	random := rand.New(rand.NewSource(2))
	for i := uint32(0); i < 4000; i++ {
		order := []binary.ByteOrder{binary.LittleEndian, binary.BigEndian}[i%2]
		units := utf16.Encode([]rune(randomText(random)))
		for n := random.Intn(2) * random.Intn(5); n > 0 && len(units) > 0; n-- {
			units[random.Intn(len(units))] = uint16(0xD800 + random.Intn(0x800))
		}
		runes := utf16.Decode(units)
		back := utf16.Encode(runes)
		same := 0
		for same < len(units) && units[same] == back[same] {
			same++
		}
		put(i % 2)
		putUnits(order, units)
		put(uint32(same))
		putText(string(runes))
		putUnits(order, back)
	}
}

func main() {
	sections := map[string]func(){
		"decodings": allDecodings,
		"encodings": allEncodings,
		"texts":     texts,
		"utf16":     allUTF16,
	}
	sections[os.Args[1]]()
	put(end)
	if err := out.Flush(); err != nil {
		log.Fatal(err)
	}
}
