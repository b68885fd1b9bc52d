// SPDX-License-Identifier: MIT

package bslice

import (
	"fmt"

	"bslice/internal/uapi"
)

// Facts are what the kernel found when it scanned some bytes.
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
