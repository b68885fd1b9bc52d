// SPDX-License-Identifier: MIT

package bslice

import (
	"encoding/binary"
	"fmt"
	"unicode/utf8"

	"bslice/internal/uapi"
)

// Facts are what a scan of some bytes found. The kernel makes it, except for some
// messages of a Conn.
type Facts struct {
	Runes        int  // as utf8.RuneCount gives
	Valid        bool // as utf8.Valid gives
	FirstInvalid int  // the offset of the first bad byte, or -1
	Kind         Kind
}

// A Kind is the narrowest repertoire that holds every rune of a text. A bad byte
// counts as U+FFFD.
type Kind int

const (
	ASCII  Kind = uapi.KIND_ASCII  // up to U+007F
	Latin1 Kind = uapi.KIND_LATIN1 // up to U+00FF
	UCS2   Kind = uapi.KIND_UCS2   // up to U+FFFF
	UCS4   Kind = uapi.KIND_UCS4   // up to U+10FFFF
)

func (k Kind) String() string {
	if k < ASCII || k > UCS4 {
		return fmt.Sprintf("Kind(%d)", int(k))
	}
	return [...]string{"ascii", "latin1", "ucs2", "ucs4"}[k]
}

// The conversion to int turns uapi.NONE into -1.
func factsOf(f *uapi.Facts) Facts {
	return Facts{int(f.Runes), f.Valid != 0, int(f.FirstInvalid), Kind(f.Kind)}
}

// findFacts gives what the module would.
func findFacts(text []byte) Facts {
	facts := Facts{FirstInvalid: -1}
	widest := rune(0)

	for at := 0; at < len(text); {
		if text[at] < utf8.RuneSelf {
			start := at
			for at++; len(text)-at >= 8 && binary.LittleEndian.Uint64(text[at:])&0x8080808080808080 == 0; {
				at += 8
			}
			facts.Runes += at - start
			continue
		}
		r, width := utf8.DecodeRune(text[at:])
		if width == 1 && facts.FirstInvalid < 0 {
			facts.FirstInvalid = at
		}
		widest |= r
		facts.Runes++
		at += width
	}
	facts.Valid = facts.FirstInvalid < 0
	for facts.Kind < UCS4 && widest > [...]rune{0x7f, 0xff, 0xffff}[facts.Kind] {
		facts.Kind++
	}
	return facts
}
