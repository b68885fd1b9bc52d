// SPDX-License-Identifier: GPL-2.0-only

package main

import "strings"

// A text is stored as a count of leading "a" bytes, and the rest.
type text struct {
	filler int
	rest   string
}

// The ends of each length of sequence, and each way to be ill-formed.
var edges = []string{
	"", "a", "\x00", "\x7f", "\u0080", "\u00ff", "\u0100", "\u07ff", "\u0800",
	"\ud7ff", "\ue000", "\ufffd", "\uffff", "\U00010000", "\U0010ffff",
	"\ufeffa\r\n\x00", "\x80", "\xbf", "\xc0\x80", "\xc1\xbf", "\xc2", "\xc2a",
	"\xe0\x9f\xbf", "\xe2\x82", "\xe2\x82\xac", "\xed\xa0\x80", "\xed\xbf\xbf",
	"\xf0\x8f\xbf\xbf", "\xf0\x9f\x98", "\xf4\x90\x80\x80", "\xf5\x80\x80\x80",
	"\xf8\x88\x80\x80\x80", "\xfe", "\xff", "caf\xe9",
	// Reversed, or with every other rune dropped, these become valid.
	"\xac\x82\xe2", "\x80\x98\x9f\xf0", "\xe2-\x82-\xac", "\xa9\xc3",
}

func runesIn(lo, hi rune) func() string {
	return func() string { return string(lo + random.Int31n(hi-lo+1)) }
}

func oneOf(choices ...func() string) func() string {
	return func() string { return choices[random.Intn(len(choices))]() }
}

// fill gives exactly n bytes, and pads with ASCII so as to cut no rune.
func fill(n int, piece func() string) string {
	var b strings.Builder
	for p := piece(); b.Len()+len(p) <= n; p = piece() {
		b.WriteString(p)
	}
	return b.String() + strings.Repeat("z", n-b.Len())
}

func randomTexts() (texts []text) {
	ascii, latin1 := runesIn(0, 0x7f), runesIn(0x80, 0xff)
	han, emoji := runesIn(0x4e00, 0x9fff), runesIn(0x1f300, 0x1f64f)
	mixed := oneOf(ascii, latin1, runesIn(0x100, 0xffff), emoji)
	broken := oneOf(mixed, func() string { return edges[random.Intn(len(edges))] })
	noise := func() string { return string(randomBytes(1)) }
	eightBit := oneOf(ascii, ascii, func() string { return "\xe9" })

	for _, piece := range []func() string{
		ascii, oneOf(ascii, latin1), han, mixed, broken, noise, eightBit,
	} {
		for _, n := range []int{
			2 + upTo(30), 32 + upTo(100), 1023, 1024, 1025, 4096, 5000 + upTo(8000),
		} {
			texts = append(texts, text{0, fill(n, piece)})
		}
	}
	// A rune lies across every power of two in these, split each way in turn.
	for shift, piece := range []func() string{han, emoji, emoji, emoji, broken} {
		texts = append(texts, text{shift, fill(66000, piece)})
	}
	return append(texts, text{0, fill(20000, mixed) + "\xe2\x82" + fill(999, han)})
}

// straddlers puts one sequence across the end of a vector, page or chunk.
func straddlers() (texts []text) {
	pieces := []string{"\u20ac", "\xf0\x9f\x98", "\u00e9", "\U0001f600", "\xed\xa0\x80"}
	for _, boundary := range []int{16, 32, 64, 128, 1024, 4096, 65536} {
		if boundary > 4096 {
			pieces = pieces[:2] // Long texts are slow in an emulator.
		}
		for _, piece := range pieces {
			for before := 1; before < len(piece); before++ {
				tail := strings.Repeat("z", upTo(70))
				texts = append(texts, text{boundary - before, piece + tail})
			}
		}
	}
	return texts
}

// allTexts must be a topic's first use of the generator, so that all agree.
func allTexts() []text {
	texts := append(randomTexts(), straddlers()...)
	for _, edge := range edges {
		texts = append(texts, text{0, edge})
	}
	return texts
}

func putTexts() {
	for _, t := range allTexts() {
		put(t.filler)
		putBlob([]byte(t.rest))
	}
}

func forEachText(answer func(string)) func() {
	return func() {
		for _, t := range allTexts() {
			answer(strings.Repeat("a", t.filler) + t.rest)
		}
	}
}
