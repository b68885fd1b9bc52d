// SPDX-License-Identifier: GPL-2.0-only

package main

import (
	"strings"
	"unicode/utf8"
)

// The module's index has a block for about this many bytes.
const indexBlock = 1024

// stretches gives text of one repertoire, with rare runes of others and, if
// asked for, rare bad bytes. So most windows have other facts than the whole.
func stretches(length int, common []string, bad bool) string {
	rare := []string{"é", "Ā", "世", "\uFFFD", "😀"}
	if bad {
		rare = append(rare, "\xff", "\x80", "\xe4\xb8", "\xf0\x9f\x98", "\xed\xa0\x80")
	}
	var b strings.Builder
	for b.Len() < length {
		// A rare one is often across the edge of a block.
		odds := length / 4
		if b.Len()%indexBlock > indexBlock-4 {
			odds = 40
		}
		if random.Intn(odds) == 0 {
			b.WriteString(rare[random.Intn(len(rare))])
		} else {
			b.WriteString(common[random.Intn(len(common))])
		}
	}
	return b.String()
}

// nearBlock gives an offset in [0, n], and favours the edges of blocks.
func nearBlock(n int) int {
	at := upTo(n)
	if edge := at/indexBlock*indexBlock + random.Intn(9) - 4; edge >= 0 && edge <= n && random.Intn(2) == 0 {
		return edge
	}
	return at
}

// putPositions gives some offsets, each with the index, start and width of its rune.
func putPositions(s string) {
	const positions = 3
	put(positions)
	for i := 0; i < positions; i++ {
		offset := nearBlock(len(s))
		index, start, width := 0, 0, 0
		for ; start < len(s); index, start, width = index+1, start+width, 0 {
			if _, width = utf8.DecodeRuneInString(s[start:]); start+width > offset {
				break
			}
		}
		put(offset, index, start, width)
	}
}

// putWindows gives texts, and the facts and some positions of windows of each.
func putWindows() {
	const windows = 40
	for _, common := range [][]string{
		{"a"}, {"a", "é"}, {"Ж"}, {"世"}, {"a", "é", "世", "😀"}, {"😀"}, {"\xe9", "a"}, {"\x80"},
	} {
		for _, bad := range []bool{false, true} {
			s := stretches(6000+random.Intn(60000), common, bad)
			putBlob([]byte(s))
			put(windows)
			for i := 0; i < windows; i++ {
				lo, hi := nearBlock(len(s)), nearBlock(len(s))
				if lo > hi {
					lo, hi = hi, lo
				}
				put(lo, hi)
				putFacts(s[lo:hi])
				putPositions(s[lo:hi])
			}
		}
	}
}
