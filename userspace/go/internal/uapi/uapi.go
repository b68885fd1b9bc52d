// SPDX-License-Identifier: MIT

// Package uapi is the part of <linux/bslice.h> that package bslice uses.
//
// "make check-go" has the C compiler compare every constant, size and offset with
// the header. It finds them by name: IOC_QUERY is BSLICE_IOC_QUERY, and
// QueryArgs.ArrayID is the array_id of struct bslice_query_args.
package uapi

const (
	FS_MAGIC   = 0x62736c63
	SEND_MAX   = 1024
	CONCAT_MAX = 1024
	NAME_MAX   = 31
	LEN_MAX    = 1 << 39
	SPIN_MAX   = 1000000
	END        = 1<<64 - 1
	NONE       = 1<<64 - 1
	NOWAIT     = 1 << 17

	CURSOR_OFFSET = 0
	RING_OFFSET   = 0x10000000

	TYPE_SLICE    = 1
	TYPE_STRING   = 2
	TYPE_TABLE    = 3
	TYPE_RECEIVER = 4
	TYPE_SENDER   = 5

	RIGHT_WRITE = 1 << 0
	RIGHT_GROW  = 1 << 1
	RIGHT_EDGES = 1 << 2

	KIND_ASCII  = 0
	KIND_LATIN1 = 1
	KIND_UCS2   = 2
	KIND_UCS4   = 3

	SPAN_MEMORY = 0
	SPAN_FD     = 1

	QUERY_NO_FACTS      = 1 << 0
	RESLICE_SAME_RIGHTS = 1 << 0
	FREEZE_OR_COPY      = 1 << 0
	FREEZE_CLAIM        = 1 << 1
	INTERN_LOOKUP       = 1 << 1
	CHANNEL_VALID_ONLY  = 1 << 0
	CHANNEL_BYTES       = 1 << 1
	ITEM_ATTACH         = 1 << 1
	RECORD_GONE         = 1 << 0
	SEND_ONLY           = 1 << 0

	OPTION_MAX_HELD    = 1
	OPTION_BYTE_STREAM = 2
	OPTION_SPIN        = 3
	OPTION_NOTICES     = 4
	OPTION_NUL         = 5

	IOC_QUERY        = 0xbe01
	IOC_MAKE         = 0xbe02
	IOC_RESLICE      = 0xbe03
	IOC_SET_LEN      = 0xbe04
	IOC_APPEND       = 0xbe05
	IOC_RESERVE      = 0xbe06
	IOC_SCAN         = 0xbe08
	IOC_STRING       = 0xbe09
	IOC_FREEZE       = 0xbe0b
	IOC_CONCAT       = 0xbe0d
	IOC_REPAIR       = 0xbe0e
	IOC_RUNE_AT      = 0xbe0f
	IOC_MAKE_TABLE   = 0xbe16
	IOC_INTERN       = 0xbe17
	IOC_SET_NAME     = 0xbe18
	IOC_RUNE_INDEX   = 0xbe19
	IOC_RECLAIM      = 0xbe1a
	IOC_MAKE_CHANNEL = 0xbe1b
	IOC_MAKE_SENDER  = 0xbe1c
	IOC_CHANNEL_INFO = 0xbe1d
	IOC_SEND         = 0xbe1e
	IOC_WAIT         = 0xbe1f
	IOC_NOTIFY       = 0xbe20
	IOC_TAKE         = 0xbe21
	IOC_SET_OPTION   = 0xbe22
	IOC_MAKE_LANE    = 0xbe23
	IOC_CUT_OFF      = 0xbe24
)

type Facts struct {
	Runes, FirstInvalid uint64
	Valid, Kind         uint32
}

type Span struct {
	Type        uint32
	FD          int32
	Offset, Len uint64
}

type QueryArgs struct {
	Size, Flags, Type, Rights          uint32
	Len, Cap, ID, ArrayID, ArrayOffset uint64
	MapStart, MapEnd                   uint64
	PageOffset, State                  uint32
	Facts                              Facts
}

type MakeArgs struct {
	Size, Flags uint32
	Len, Cap    uint64
}

type ResliceArgs struct {
	Size, Flags      uint32
	Lo, Hi, Max      uint64
	Rights, Reserved uint32
}

type SetLenArgs struct {
	Size, Flags uint32
	Len         uint64
}

type AppendArgs struct {
	Size, Flags uint32
	Src         Span
}

type ReserveArgs struct {
	Size, Flags uint32
	Room        uint64
}

type ScanArgs struct {
	Size, Flags uint32
	Src         Span
	Facts       Facts
}

type StringArgs struct {
	Size, Flags uint32
	Src         Span
}

type FreezeArgs struct {
	Size, Flags uint32
	Copied      uint64
}

type ConcatArgs struct {
	Size, Flags  uint32
	Parts, Count uint64
}

type RepairArgs struct {
	Size, Flags uint32
	Src         Span
}

type RuneAtArgs struct {
	Size, Flags uint32
	Src         Span
	Index       int64
	Offset      uint64
	Rune, Width uint32
}

type MakeTableArgs struct {
	Size, Flags uint32
}

type InternArgs struct {
	Size, Flags uint32
	Src         Span
	ID          uint64
}

type SetNameArgs struct {
	Size, Flags uint32
	Name        [NAME_MAX + 1]byte
}

type RuneIndexArgs struct {
	Size, Flags          uint32
	Src                  Span
	Offset, Index, Start uint64
}

type ReclaimArgs struct {
	Size, Flags uint32
}

type Cursor struct {
	Sent               uint64
	Pad0               [15]uint64
	NotifyAt           uint64
	Pad1               [15]uint64
	Received, Released uint64
}

type Record struct {
	Size, Attached  uint32
	Len, Tag, Badge uint64
	Facts           Facts
	Flags           uint64
}

type MakeChannelArgs struct {
	Size, Flags      uint32
	Capacity, MaxLen uint64
}

type MakeSenderArgs struct {
	Size, Flags uint32
	Badge       uint64
}

type ChannelInfoArgs struct {
	Size, Flags, Type, Options    uint32
	ID, Capacity, MaxLen, MaxCopy uint64
	Badge, Senders, Queued        uint64
}

type SendItem struct {
	Src           Span
	Tag           uint64
	Flags, Rights uint32
}

type SendArgs struct {
	Size, Flags                           uint32
	Items, Count, TimeoutNs, FirstInvalid uint64
	Resume                                uint64
}

type WaitArgs struct {
	Size, Flags       uint32
	TimeoutNs, Resume uint64
}

type NotifyArgs struct {
	Size, Flags uint32
}

type TakeArgs struct {
	Size, Flags uint32
	Position    uint64
}

type SetOptionArgs struct {
	Size, Flags   uint32
	Option, Value uint64
}

type LaneCursor struct {
	Written    uint64
	Pad0       [15]uint64
	Drained    uint64
	Pad1       [15]uint64
	NeedNotify uint64
}

type LaneRecord struct {
	Len, Tag uint64
}

type MakeLaneArgs struct {
	Size, Flags      uint32
	Capacity, MaxLen uint64
}

type CutOffArgs struct {
	Size, Flags uint32
	Badge       uint64
}
