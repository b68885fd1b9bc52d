/* SPDX-License-Identifier: (GPL-2.0-only WITH Linux-syscall-note) OR MIT */
/* The bslice(4) manual page is generated from the comments in this header. */
#ifndef _UAPI_LINUX_BSLICE_H
#define _UAPI_LINUX_BSLICE_H

#include <linux/ioctl.h>
#include <linux/types.h>

/**
 * DOC: Objects
 *
 * /dev/bslice gives processes Go's []byte, string and chan string. A descriptor
 * refers to a handle. Descriptors that are duplicated, inherited or passed share
 * the handle, with its len, rights and file position. Memory is freed with its
 * last handle or mapping.
 *
 * An array is a sequence of zeroed pages. It never shrinks, and is reached only
 * through slices and strings. A slice is an offset, len and cap in an array,
 * which together are its header. With cap 0 it is nil and holds no array.
 * Opening the device gives a nil slice with every right, or with
 * BSLICE_RIGHT_EDGES alone if opened read-only. A string is immutable bytes,
 * meant as UTF-8 but not always valid. A table holds interned strings. A channel
 * carries messages from any number of senders to one receiver.
 *
 * The window of a handle is the cap bytes of a slice or the len bytes of a
 * string. A handle reaches nothing outside its window and its rights.
 *
 * The empty string and the 256 strings of one rune up to U+00FF are static. A
 * call that would make an equal string gives the static one instead, except
 * that a non-empty text that is frozen in place or adopted never is. A copy of
 * at most BSLICE_SHORT_MAX bytes is short: it has no array, each mapping of it
 * costs one page, and its substrings are short copies too.
 *
 * Each array, string, table and channel has an identity: a number that is not
 * used twice while the module is loaded, and has no other meaning.
 */

/**
 * DOC: Files
 *
 * A slice or string is a regular file of len bytes. read(2), write(2), their p
 * and v forms, lseek(2), O_APPEND, poll(2), splice(2) and sendfile(2) work, and
 * are exact to the byte. A write past len extends it, zeroes any gap, and grows
 * the slice as BSLICE_IOC_APPEND does; one that fails leaves len. Splicing from
 * a slice copies, so the slice can be reused on return; a string's pages go by
 * reference.
 *
 * ftruncate(2) and O_TRUNC set the len of a writable slice. What they add is
 * zeroed, and may grow the slice. When they shorten it, they zero the rest of the
 * last page within the window. So does a write or truncation that takes len back into
 * a page that was cut off. Errors of writing and
 * truncating are those of BSLICE_IOC_APPEND, except that without BSLICE_RIGHT_WRITE
 * a write is EBADF and truncation is EINVAL or EPERM.
 *
 * A slice, string or channel end can be opened again as /dev/fd/N or
 * /proc/PID/fd/N. The new file has its own position and status flags, and shares
 * the handle, so each file sees the other's len. Opening for writing needs
 * BSLICE_RIGHT_WRITE (EACCES). A writable slice that is opened read-only has
 * BSLICE_RIGHT_EDGES at most through that file and any opened from it, and
 * cannot have its len or name set through them.
 *
 * These are the differences from a memfd:
 *
 * * Mapping past len - Works up to cap, and never raises SIGBUS. Past cap it is
 *   ENXIO. Bytes past len keep their contents, except as said above.
 * * Growth - A write or truncation past cap may move the slice to a new array.
 *   Older mappings stay on the old one.
 * * Truncation - A private mapping keeps the pages that it has copied. O_TRUNC
 *   with O_RDONLY is EPERM.
 * * Whole writes - A write whose source is partly inaccessible is EFAULT, not
 *   short. No len may pass BSLICE_LEN_MAX, and RLIMIT_FSIZE does not apply.
 * * Holes - There are none. fallocate(2) and MADV_REMOVE are refused, and
 *   SEEK_HOLE finds only the end. st_blocks counts the whole array that the
 *   handle keeps in memory.
 * * Attributes - The mode, owner and times cannot be changed (EPERM), writes do
 *   not move the times, and there are no seals, extended attributes or
 *   copy_file_range(2).
 * * File locks - They exclude only among files that share one handle, and not
 *   between two handles on one array.
 * * Mappings - They cannot be executed or enlarged, nor made writable later.
 *   MADV_DODUMP is EINVAL, so MADV_DONTDUMP cannot be undone. So are
 *   MADV_GUARD_INSTALL and MADV_GUARD_REMOVE, and on recent kernels MADV_DOFORK.
 * * Splicing out - It copies a slice's bytes, so later writes do not show.
 * * Polling - epoll(7) accepts a slice, where it refuses a memfd (EPERM).
 * * O_PATH - Such a descriptor does not keep the handle. Once every other file
 *   of it is closed, opening it again is ENXIO.
 *
 * A table cannot be read (EINVAL), written (EBADF), seeked (ESPIPE), mapped
 * (ENODEV) or opened again (ENXIO).
 *
 * fstatfs(2) reports BSLICE_FS_MAGIC. Check that before an ioctl on a
 * descriptor from an untrusted peer. The handle from open(2) is the exception:
 * to fstat(2), fstatfs(2), ftruncate(2), fchmod(2) and /proc/PID/fd it is the
 * device node, and opening it again gives a new nil slice. So send a peer a
 * reslice of it.
 *
 * /proc/PID/fd and /proc/PID/maps show bslice:TYPE, or bslice:TYPE:NAME after
 * BSLICE_IOC_SET_NAME. The inode number of a mapping is the array's identity.
 * /proc/PID/fdinfo has these keys, each where it applies and is known:
 *
 * * bslice-type - slice, string, table, receiver or sender.
 * * bslice-name - The handle's name.
 * * bslice-rights - Some of write,grow,edges in that form, or none.
 * * bslice-state - not-interned, mortal, immortal, static, claimed or cut-off.
 * * bslice-len, -cap, -array, -offset, -id, -runes, -valid - Decimal numbers,
 *   as BSLICE_IOC_QUERY gives them.
 * * bslice-capacity, -badge, -senders, -queued - Decimal numbers, as
 *   BSLICE_IOC_CHANNEL_INFO gives them.
 * * bslice-messages, -bytes - What has reached the ring, from all senders or from this
 *   one and its copies.
 * * bslice-waits, -waiting - How often a send has found no room or memory, and how many
 *   sleep for it now. A sender that was refused, and has not sent since, counts itself.
 * * bslice-held - The memory of attachments that are not released: the channel's, or
 *   those with this sender's badge.
 * * bslice-lanes, -lane - The number of a channel's lanes, and the capacity of this
 *   handle's. With a lane, bslice-queued is the bytes in it.
 *
 * st_blocks of a receiver counts its ring and attachments, and that of a lane the lane.
 * That of a table counts its entries and its immortal strings.
 */

/**
 * DOC: Mappings
 *
 * mmap(2) offset 0 is the page that holds the first byte of the window;
 * BSLICE_IOC_QUERY gives that byte's place in it, and the pages that may be
 * mapped. A mapping stays on the array that it was made of, whatever becomes
 * of the handle, and access within its protection never raises a signal. It
 * cannot be enlarged or executed. A shared mapping is writable only if it was
 * made with PROT_WRITE: mprotect(2) cannot add that later, nor make it stop
 * counting as a writer. MAP_PRIVATE needs no right.
 *
 * Errors:
 * * ENXIO - A page lies wholly outside the window.
 * * EACCES - A shared PROT_WRITE mapping lacks BSLICE_RIGHT_WRITE, or a page
 *   that holds a neighbour's bytes lacks BSLICE_RIGHT_EDGES.
 * * EPERM - PROT_EXEC was asked for.
 * * EDQUOT - There is no room for the page of a short string.
 * * ENOMEM, ENFILE - There is no memory, or no room for the file that each
 *   mapping takes.
 */

/**
 * DOC: Calls
 *
 * Each ioctl takes a pointer to a struct that begins with its own size and a
 * word of flags. The layouts are the same for 32-bit and 64-bit callers. Fields
 * marked "out" are ignored on entry. Start from a zeroed struct.
 *
 * Structs may grow. Every size that a struct has had stays accepted: fields that
 * the caller lacks count as zero, and nothing is written past its size. A struct
 * that is longer than the module knows is accepted if the extra part is zero,
 * and that part is left alone; ask BSLICE_IOC_VERSION whether a newer out field
 * gets filled. The structs that others embed or list never grow.
 *
 * A call that makes a handle returns its descriptor, BSLICE_IOC_SEND returns a
 * count, and others return 0. A call works on any bslice descriptor unless it
 * speaks of "this" handle, so a process that holds one needs no /dev. A call that
 * fails changes no header, right or table, though destination bytes may be partly
 * written. A long call that allocates or scans gives way to a stop signal or a
 * freezer, and starts again afterwards.
 *
 * Contents, indexes, rings and table entries are charged three times: to the
 * caller's cgroup, as kernel memory; to its real user ID, whose limit is the
 * module parameter user_limit; and to the machine, whose limit is total_limit. A
 * request that would pass one of these is refused before it takes memory. So is
 * one that would leave the cgroup or the machine less than a margin of free and
 * reclaimable memory: a sixteenth of the machine's size, or of the smallest limit
 * above the caller, but from 512 KiB to 64 MiB. Pages that only a pipe, a socket or
 * I/O still holds count against the cgroup alone.
 *
 * Any call may give the errors below; each call lists its others.
 *
 * Errors:
 * * ENOTTY - The ioctl is unknown.
 * * EINVAL - The struct is too short, or a field has a value that is never
 *   valid.
 * * E2BIG - There is more argument than the module takes: a struct with a
 *   non-zero unknown tail or larger than a page, or too long a list.
 * * EOPNOTSUPP - A flag, right or span type is unknown, or a reserved field is
 *   not zero.
 * * EFAULT - Memory named by the call is not accessible.
 * * EBADF - A descriptor named by the call is not open.
 * * EBADFD - A descriptor is not the type of object that the call needs.
 * * ERANGE - A bound, span or index is outside its object.
 * * EFBIG - A length or capacity would pass BSLICE_LEN_MAX.
 * * EDQUOT - The caller's user would pass user_limit.
 * * ENOMEM - The caller's cgroup or the machine has too little memory left, or
 *   all users together would pass total_limit.
 * * EMFILE, ENFILE - There is no room for the new descriptor.
 * * EINTR - The caller was killed, or a signal ended a wait on a channel.
 */

/**
 * DOC: Constants
 *
 * * BSLICE_ABI_VERSION - Raised by a release that adds a call, flag or field.
 * * BSLICE_LEN_MAX - The largest len or cap: 512 GiB.
 * * BSLICE_SHORT_MAX - The longest short string: 1024 bytes.
 * * BSLICE_CONCAT_MAX - The most parts in one concatenation: 1024.
 * * BSLICE_SEND_MAX - The most items in one send: 1024.
 * * BSLICE_NAME_MAX - The longest name: 31 bytes.
 * * BSLICE_CAPACITY_DEFAULT, BSLICE_CAPACITY_MAX - The size of a channel's ring:
 *   1 MiB unless another is asked for, and at most 1 GiB.
 * * BSLICE_COPY_MAX - The longest message that any ring takes as a copy: 4 MiB.
 *   Senders wait for each other's copies, and this keeps that short.
 * * BSLICE_LANE_CAPACITY_DEFAULT, BSLICE_LANE_CAPACITY_MAX - The size of a lane:
 *   256 KiB unless another is asked for, and at most 4 MiB.
 * * BSLICE_LANES_MAX - The most lanes of one sender and its copies: 1024.
 * * BSLICE_SPIN_DEFAULT, BSLICE_SPIN_MAX - How long a receiver may spin, in
 *   nanoseconds: 50 microseconds unless it is set, and at most a millisecond.
 * * BSLICE_END - An omitted length or upper bound.
 * * BSLICE_NONE - The first_invalid of valid text.
 * * BSLICE_INHERIT - A flag of every call that makes a handle: leave the
 *   descriptor open across exec. The default is close-on-exec.
 */
#define BSLICE_ABI_VERSION 3
#define BSLICE_FS_MAGIC 0x62736c63
#define BSLICE_LEN_MAX (1ULL << 39)
#define BSLICE_SHORT_MAX 1024
#define BSLICE_CONCAT_MAX 1024
#define BSLICE_SEND_MAX 1024
#define BSLICE_NAME_MAX 31
#define BSLICE_CAPACITY_DEFAULT (1U << 20)
#define BSLICE_CAPACITY_MAX (1U << 30)
#define BSLICE_COPY_MAX (1U << 22)
#define BSLICE_LANE_CAPACITY_DEFAULT (1U << 18)
#define BSLICE_LANE_CAPACITY_MAX (1U << 22)
#define BSLICE_LANES_MAX 1024
#define BSLICE_SPIN_DEFAULT 50000
#define BSLICE_SPIN_MAX 1000000
#define BSLICE_END (~0ULL)
#define BSLICE_NONE (~0ULL)
#define BSLICE_INHERIT (1U << 16)

/**
 * enum bslice_type - what a handle is
 * @BSLICE_TYPE_SLICE: A slice.
 * @BSLICE_TYPE_STRING: A string.
 * @BSLICE_TYPE_TABLE: A table of interned strings.
 * @BSLICE_TYPE_RECEIVER: The receiving end of a channel.
 * @BSLICE_TYPE_SENDER: A sending end of a channel.
 */
enum bslice_type {
	BSLICE_TYPE_SLICE = 1,
	BSLICE_TYPE_STRING = 2,
	BSLICE_TYPE_TABLE = 3,
	BSLICE_TYPE_RECEIVER = 4,
	BSLICE_TYPE_SENDER = 5,
};

/**
 * enum bslice_right - what a handle may do besides reading
 * @BSLICE_RIGHT_WRITE: Write, append, copy into, map writable or freeze a
 *	slice; add to a table.
 * @BSLICE_RIGHT_GROW: Move a slice past its cap.
 * @BSLICE_RIGHT_EDGES: Map a first or last page that also holds bytes of the
 *	array outside the window. Padding past the array's end needs no right.
 * @BSLICE_RIGHTS_ALL: Those three, and no right that is added later.
 *
 * Rights only narrow. A new slice has all three and a new table has write. A
 * string made from one span of a string, copied or not, has that handle's
 * rights. One from BSLICE_IOC_FREEZE has the slice's edges. Any other, and
 * every interned one, has edges. A right that a later release adds will allow
 * only something new.
 */
enum bslice_right {
	BSLICE_RIGHT_WRITE = 1 << 0,
	BSLICE_RIGHT_GROW = 1 << 1,
	BSLICE_RIGHT_EDGES = 1 << 2,
	BSLICE_RIGHTS_ALL = 7,
};

/**
 * enum bslice_kind - the narrowest repertoire that holds a text's largest rune
 * @BSLICE_KIND_ASCII: Up to U+007F.
 * @BSLICE_KIND_LATIN1: Up to U+00FF.
 * @BSLICE_KIND_UCS2: Up to U+FFFF. A bad byte counts as U+FFFD.
 * @BSLICE_KIND_UCS4: Up to U+10FFFF.
 */
enum bslice_kind {
	BSLICE_KIND_ASCII = 0,
	BSLICE_KIND_LATIN1 = 1,
	BSLICE_KIND_UCS2 = 2,
	BSLICE_KIND_UCS4 = 3,
};

/**
 * enum bslice_state - how a string is interned, or whether a slice has a claim
 * @BSLICE_STATE_NOT_INTERNED: In no table, or its table was closed.
 * @BSLICE_STATE_MORTAL: Leaves its table with its last handle.
 * @BSLICE_STATE_IMMORTAL: Lives as long as its table, with or without a handle.
 * @BSLICE_STATE_STATIC: One of the static strings.
 * @BSLICE_STATE_CLAIMED: A slice that was frozen with BSLICE_FREEZE_CLAIM.
 */
enum bslice_state {
	BSLICE_STATE_NOT_INTERNED = 0,
	BSLICE_STATE_MORTAL = 1,
	BSLICE_STATE_IMMORTAL = 2,
	BSLICE_STATE_STATIC = 3,
	BSLICE_STATE_CLAIMED = 4,
};

/**
 * struct bslice_facts - what is known about a text
 * @runes: The count that Go's "for range" gives: each byte outside a
 *	well-formed sequence is one rune.
 * @first_invalid: The offset of the first such byte, or BSLICE_NONE.
 * @valid: 1 if there is no such byte, else 0.
 * @kind: An enum bslice_kind.
 */
struct bslice_facts {
	__aligned_u64 runes;
	__aligned_u64 first_invalid;
	__u32 valid;
	__u32 kind;
};

/**
 * struct bslice_span - bytes that a call reads or writes
 * @type: BSLICE_SPAN_MEMORY for the caller's memory, or BSLICE_SPAN_FD for part
 *	of a slice or string.
 * @fd: The slice or string. Reserved for memory.
 * @offset: The address, or the offset in the window.
 * @len: The number of bytes. With a descriptor, BSLICE_END runs to the handle's
 *	len, and any other length may reach to the end of the window.
 *
 * A span of all zeroes is empty. A table, a channel, or a string as a
 * destination, is EBADFD. Where a call needs bytes that cannot change and the
 * span is not a string, it works on a private copy, which is charged while it
 * lasts. A string's cached hash serves only spans that cover all of it. Its facts
 * and index serve any part of it, as BSLICE_IOC_QUERY describes.
 *
 * Spans of one array may overlap. But where memory maps the bytes that a call
 * writes, or a destination in memory maps those that it reads, the bytes stored
 * are unspecified. That holds for read(2) and write(2) too.
 */
struct bslice_span {
	__u32 type;
	__s32 fd;
	__aligned_u64 offset;
	__aligned_u64 len;
};

#define BSLICE_SPAN_MEMORY 0
#define BSLICE_SPAN_FD 1

/**
 * struct bslice_misfit - the rune behind an EILSEQ
 * @index: Its position in the source, in runes.
 * @rune: Its value.
 * @reserved: Set to zero.
 */
struct bslice_misfit {
	__aligned_u64 index;
	__u32 rune;
	__u32 reserved;
};

#define BSLICE_IOCTL_MAGIC 0xBE

/**
 * struct bslice_version_args - BSLICE_IOC_VERSION: report the ABI version
 * @size: The size of this struct.
 * @flags: None.
 * @abi: Out: the module's BSLICE_ABI_VERSION.
 */
struct bslice_version_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 abi;
};

#define BSLICE_IOC_VERSION _IO(BSLICE_IOCTL_MAGIC, 0x00)

/**
 * struct bslice_query_args - BSLICE_IOC_QUERY: describe this handle
 * @size: The size of this struct.
 * @flags: BSLICE_QUERY_NO_FACTS leaves the facts zero, and so never scans.
 *	BSLICE_QUERY_NOWAIT fails where it would have to scan.
 * @type: Out: an enum bslice_type.
 * @rights: Out: a mask of enum bslice_right.
 * @len: Out: the length in bytes, or the number of strings in a table.
 * @cap: Out: the size of the window.
 * @id: Out: the identity of a string, table or channel, else 0. Two handles have
 *	the same one only if they are the same object.
 * @array_id: Out: the identity of the array, or 0 if there is none.
 * @array_offset: Out: where the window starts in the array.
 * @map_start: Out: the lowest mmap offset that this handle may map.
 * @map_end: Out: the mmap offset where the pages that it may map end. It equals
 *	@map_start if there are none.
 * @page_offset: Out: where the window starts in the page at mmap offset 0.
 * @state: Out: an enum bslice_state.
 * @facts: Out: a string's facts; zero for other types.
 *
 * A string is scanned at most once, whoever asks; after that a query takes
 * constant time. A conversion, clone, concatenation, repair or encoding that
 * copies, and every short string, has its facts from the start.
 *
 * A part of a string whose facts are known is not scanned in full. If the string
 * is ASCII, the part's facts take constant time. Otherwise they come from the
 * string's index and a scan of at most 5 KiB. The index takes under 2% of the
 * string's size, is built in one pass when first needed, and is shared by all of
 * its parts. The part is scanned instead if there is no memory for the index, or
 * if the caller would pay for an index of another user's string of which the
 * part is less than a quarter.
 *
 * Errors:
 * * EAGAIN - BSLICE_QUERY_NOWAIT is set and the facts are not known yet.
 */
struct bslice_query_args {
	__u32 size;
	__u32 flags;
	__u32 type;
	__u32 rights;
	__aligned_u64 len;
	__aligned_u64 cap;
	__aligned_u64 id;
	__aligned_u64 array_id;
	__aligned_u64 array_offset;
	__aligned_u64 map_start;
	__aligned_u64 map_end;
	__u32 page_offset;
	__u32 state;
	struct bslice_facts facts;
};

#define BSLICE_QUERY_NO_FACTS (1U << 0)
#define BSLICE_QUERY_NOWAIT (1U << 1)
#define BSLICE_IOC_QUERY _IO(BSLICE_IOCTL_MAGIC, 0x01)

/**
 * struct bslice_make_args - BSLICE_IOC_MAKE: make([]byte, len, cap)
 * @size: The size of this struct.
 * @flags: BSLICE_INHERIT.
 * @len: The length; ERANGE if it is above @cap.
 * @cap: The capacity, which is kept to the byte.
 *
 * Return: A new zeroed slice. All of its memory is allocated now.
 */
struct bslice_make_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 len;
	__aligned_u64 cap;
};

#define BSLICE_IOC_MAKE _IO(BSLICE_IOCTL_MAGIC, 0x02)

/**
 * struct bslice_reslice_args - BSLICE_IOC_RESLICE: s[lo:hi:max] of this handle
 * @size: The size of this struct.
 * @flags: BSLICE_INHERIT. BSLICE_RESLICE_SAME_RIGHTS keeps this handle's
 *	rights, and makes @rights reserved.
 * @lo: The start of the new window.
 * @hi: The end of the new len, or BSLICE_END for this handle's len.
 * @max: The end of the new window, or BSLICE_END for this handle's cap.
 * @rights: The rights of the new handle.
 * @reserved: Zero.
 *
 * The bounds must satisfy lo <= hi <= max <= cap. A string's cap is its len,
 * the result ends at @hi, and the whole of it is the same string. A table or a
 * sender counts as having len and cap 0, and a sender's copy keeps its badge. A
 * receiver cannot be copied (EBADFD).
 *
 * Return: A new handle of the same type on the same storage, in constant time.
 *
 * Errors:
 * * EACCES - This handle lacks one of @rights.
 */
struct bslice_reslice_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 lo;
	__aligned_u64 hi;
	__aligned_u64 max;
	__u32 rights;
	__u32 reserved;
};

#define BSLICE_RESLICE_SAME_RIGHTS (1U << 0)
#define BSLICE_IOC_RESLICE _IO(BSLICE_IOCTL_MAGIC, 0x03)

/**
 * struct bslice_set_len_args - BSLICE_IOC_SET_LEN: s = s[:len] on this slice
 * @size: The size of this struct.
 * @flags: None.
 * @len: The new length, at most cap.
 *
 * No byte changes, and no right is needed.
 */
struct bslice_set_len_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 len;
};

#define BSLICE_IOC_SET_LEN _IO(BSLICE_IOCTL_MAGIC, 0x04)

/**
 * struct bslice_append_args - BSLICE_IOC_APPEND: append to this slice
 * @size: The size of this struct.
 * @flags: None.
 * @src: The bytes, which may be part of this slice.
 *
 * Within cap the bytes are stored in place, where aliases see them. Past cap
 * the slice moves to a new array, zero after len, and aliases and mappings keep
 * the old one. Appends of up to 64 KiB to one handle never interleave.
 *
 * The new cap is the size needed if that is over twice cap; else twice cap
 * while len is under 1024; else cap plus a quarter, repeated until it fits.
 * It is then rounded up to a page. If the slice spans its whole array, no other
 * handle, mapping, call or pin holds that, and it is charged to the caller's
 * user, the array is extended with no copy and keeps its identity.
 *
 * Errors:
 * * EACCES - This slice lacks BSLICE_RIGHT_WRITE.
 * * ENOSPC - The bytes do not fit, and this slice lacks BSLICE_RIGHT_GROW.
 */
struct bslice_append_args {
	__u32 size;
	__u32 flags;
	struct bslice_span src;
};

#define BSLICE_IOC_APPEND _IO(BSLICE_IOCTL_MAGIC, 0x05)

/**
 * struct bslice_reserve_args - BSLICE_IOC_RESERVE: make room in this slice
 * @size: The size of this struct.
 * @flags: None.
 * @room: The bytes that must fit between len and cap.
 *
 * Grows the slice if and as an append of @room bytes would, and leaves len.
 *
 * Errors:
 * * EACCES, ENOSPC - As for BSLICE_IOC_APPEND.
 */
struct bslice_reserve_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 room;
};

#define BSLICE_IOC_RESERVE _IO(BSLICE_IOCTL_MAGIC, 0x06)

/**
 * struct bslice_copy_args - BSLICE_IOC_COPY: copy into this slice
 * @size: The size of this struct.
 * @flags: None.
 * @offset: Where the destination starts in this slice's window.
 * @len: Its length, as in a span.
 * @src: The source, which may be part of this slice.
 * @copied: Out: the smaller of the two lengths.
 *
 * Errors:
 * * EACCES - This slice lacks BSLICE_RIGHT_WRITE.
 */
struct bslice_copy_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 offset;
	__aligned_u64 len;
	struct bslice_span src;
	__aligned_u64 copied;
};

#define BSLICE_IOC_COPY _IO(BSLICE_IOCTL_MAGIC, 0x07)

/**
 * struct bslice_scan_args - BSLICE_IOC_SCAN: the facts of some bytes now
 * @size: The size of this struct.
 * @flags: None.
 * @src: The bytes. A slice is not copied.
 * @facts: Out: the facts. Unless @src is a string they are advisory, since
 *	writers may go on.
 */
struct bslice_scan_args {
	__u32 size;
	__u32 flags;
	struct bslice_span src;
	struct bslice_facts facts;
};

#define BSLICE_IOC_SCAN _IO(BSLICE_IOCTL_MAGIC, 0x08)

/**
 * struct bslice_string_args - BSLICE_IOC_STRING: string(src)
 * @size: The size of this struct.
 * @flags: BSLICE_INHERIT. BSLICE_STRING_CLONE copies even a string, so that a
 *	small part stops holding a large array.
 * @src: The bytes.
 *
 * A slice or memory is copied and the facts are taken from the copy, so the
 * call succeeds, and the facts are true, under racing writers. Part of a string
 * shares its storage, and all of it is the same string.
 *
 * Return: A string.
 */
struct bslice_string_args {
	__u32 size;
	__u32 flags;
	struct bslice_span src;
};

#define BSLICE_STRING_CLONE (1U << 0)
#define BSLICE_IOC_STRING _IO(BSLICE_IOCTL_MAGIC, 0x09)

/**
 * struct bslice_bytes_args - BSLICE_IOC_BYTES: []byte(src), or clone a slice
 * @size: The size of this struct.
 * @flags: BSLICE_INHERIT.
 * @src: The bytes.
 *
 * Return: A new slice with a copy of the bytes, its cap rounded up to a page
 * and its tail zero.
 */
struct bslice_bytes_args {
	__u32 size;
	__u32 flags;
	struct bslice_span src;
};

#define BSLICE_IOC_BYTES _IO(BSLICE_IOCTL_MAGIC, 0x0a)

/**
 * struct bslice_freeze_args - BSLICE_IOC_FREEZE: this slice as a string
 * @size: The size of this struct.
 * @flags: BSLICE_INHERIT. BSLICE_FREEZE_OR_COPY copies in place of EBUSY, and
 *	then leaves this slice as it was. Use it if the array was ever shared
 *	with an untrusted process, which can always hold a pin.
 *	BSLICE_FREEZE_CLAIM gives this slice a claim on its array, unless the
 *	bytes are copied; see BSLICE_IOC_RECLAIM.
 * @copied: Out: 1 if the bytes were copied, else 0.
 *
 * Nothing is copied or scanned. The whole array becomes unwritable, for good
 * unless it is claimed, and this slice loses BSLICE_RIGHT_WRITE. Read-only
 * handles and mappings go on working.
 *
 * Return: A string of this slice's len bytes.
 *
 * Errors:
 * * EACCES - This slice lacks BSLICE_RIGHT_WRITE.
 * * EBUSY - The array has another writable handle, a writable mapping, a call
 *   that is writing to it, or a pinned page.
 * * ERANGE - A claim was asked for, and this slice's window is not the whole
 *   array.
 */
struct bslice_freeze_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 copied;
};

#define BSLICE_FREEZE_OR_COPY (1U << 0)
#define BSLICE_FREEZE_CLAIM (1U << 1)
#define BSLICE_IOC_FREEZE _IO(BSLICE_IOCTL_MAGIC, 0x0b)

/**
 * struct bslice_adopt_args - BSLICE_IOC_ADOPT: a sealed memfd as a string
 * @size: The size of this struct.
 * @flags: BSLICE_INHERIT.
 * @memfd: A memfd, not of hugetlb pages. A file that is not on tmpfs, or not
 *	open for reading, is EBADFD.
 * @reserved: Zero.
 *
 * Nothing is copied or scanned. The file's pages are brought into memory and
 * stay there while the string's array lives. They are charged to the caller's
 * user, and remain on the cgroup of whoever wrote them. Holes in the file stay
 * holes: the string gets zeroed pages of its own for them, as a new slice would.
 *
 * Return: A string of the file's bytes.
 *
 * Errors:
 * * EPERM - The file lacks F_SEAL_WRITE or F_SEAL_SHRINK, so its bytes could
 *   change or vanish. F_SEAL_FUTURE_WRITE is not enough, since it leaves earlier
 *   mappings writable.
 * * EIO - A page could not be read back from swap.
 */
struct bslice_adopt_args {
	__u32 size;
	__u32 flags;
	__s32 memfd;
	__u32 reserved;
};

#define BSLICE_IOC_ADOPT _IO(BSLICE_IOCTL_MAGIC, 0x0c)

/**
 * struct bslice_concat_args - BSLICE_IOC_CONCAT: join texts
 * @size: The size of this struct.
 * @flags: BSLICE_INHERIT.
 * @parts: The address of an array of struct bslice_span.
 * @count: Its length, at most BSLICE_CONCAT_MAX.
 *
 * The result is one allocation. A whole string that is known to be valid is
 * not scanned again; bad pieces may join into a valid rune. If only one part
 * has any bytes, the call is BSLICE_IOC_STRING of that part.
 *
 * Return: A string.
 */
struct bslice_concat_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 parts;
	__aligned_u64 count;
};

#define BSLICE_IOC_CONCAT _IO(BSLICE_IOCTL_MAGIC, 0x0d)

/**
 * struct bslice_repair_args - BSLICE_IOC_REPAIR: each bad byte to U+FFFD
 * @size: The size of this struct.
 * @flags: BSLICE_INHERIT. BSLICE_REPAIR_MAXIMAL follows Unicode, WHATWG and
 *	Python in place of Go: the start of a sequence that was cut short, such as
 *	E2 80, becomes one U+FFFD and not one for each byte.
 * @src: The text.
 *
 * Return: A valid string: the same one, if @src is all of a valid string.
 */
struct bslice_repair_args {
	__u32 size;
	__u32 flags;
	struct bslice_span src;
};

#define BSLICE_REPAIR_MAXIMAL (1U << 0)
#define BSLICE_IOC_REPAIR _IO(BSLICE_IOCTL_MAGIC, 0x0e)

/**
 * struct bslice_rune_at_args - BSLICE_IOC_RUNE_AT: s[index], in runes
 * @size: The size of this struct.
 * @flags: None.
 * @src: The text.
 * @index: The position; a negative one counts from the end.
 * @offset: Out: where the rune starts in @src, in bytes.
 * @rune: Out: its value, U+FFFD for a bad byte.
 * @width: Out: its length in bytes.
 *
 * In a string, or any part of one, the time is constant if every rune is one
 * byte. Otherwise the string's index keeps it short; see BSLICE_IOC_QUERY. Any
 * other span is scanned on each call, and builds no index.
 */
struct bslice_rune_at_args {
	__u32 size;
	__u32 flags;
	struct bslice_span src;
	__s64 index;
	__aligned_u64 offset;
	__u32 rune;
	__u32 width;
};

#define BSLICE_IOC_RUNE_AT _IO(BSLICE_IOCTL_MAGIC, 0x0f)

/**
 * struct bslice_rune_slice_args - BSLICE_IOC_RUNE_SLICE: s[start:stop:step]
 * @size: The size of this struct.
 * @flags: BSLICE_INHERIT. BSLICE_RUNE_SLICE_NO_START and
 *	BSLICE_RUNE_SLICE_NO_STOP omit a bound, whose field is then reserved.
 * @src: The text.
 * @start: The first rune.
 * @stop: The rune to stop before.
 * @step: The stride; 0 is EINVAL.
 *
 * The rules are Python's: a negative bound counts from the end, one out of range
 * is clipped, and a negative step runs backwards. Step 1 shares storage as
 * BSLICE_IOC_STRING does, and other steps copy. Bad bytes are kept as they are,
 * so the result has its own facts.
 *
 * Return: A string.
 */
struct bslice_rune_slice_args {
	__u32 size;
	__u32 flags;
	struct bslice_span src;
	__s64 start;
	__s64 stop;
	__s64 step;
};

#define BSLICE_RUNE_SLICE_NO_START (1U << 0)
#define BSLICE_RUNE_SLICE_NO_STOP (1U << 1)
#define BSLICE_IOC_RUNE_SLICE _IO(BSLICE_IOCTL_MAGIC, 0x10)

/**
 * struct bslice_decode_args - BSLICE_IOC_DECODE: text to fixed-width runes
 * @size: The size of this struct.
 * @flags: BSLICE_UTF16LE or BSLICE_UTF16BE stores UTF-16 in that byte order, with
 *	surrogate pairs and no BOM. Then @width must be 0 or 2, and @runes counts
 *	16-bit units, though a misfit's index counts runes. Both at once are
 *	EINVAL. BSLICE_DECODE_MEASURE only sets @width and @runes, and
 *	ignores @dst and @max_rune.
 * @dst: Where the runes go, in native byte order: memory or a slice, whose len
 *	does not change.
 * @src: The text. A bad byte decodes as U+FFFD.
 * @width: The bytes in a rune: 1, 2 or 4. Given 0, the call uses the narrowest
 *	for the text's kind, and stores it here.
 * @max_rune: The largest rune allowed, or 0 for whatever fits @width.
 * @runes: Out: the number in the text, all of which are stored on success.
 * @misfit: Out, on EILSEQ.
 *
 * Errors:
 * * EACCES - @dst lacks BSLICE_RIGHT_WRITE.
 * * ENOSPC - The runes do not fit @dst. @width and @runes tell what they need.
 * * EILSEQ - A rune is above @max_rune or too large for @width.
 */
struct bslice_decode_args {
	__u32 size;
	__u32 flags;
	struct bslice_span dst;
	struct bslice_span src;
	__u32 width;
	__u32 max_rune;
	__aligned_u64 runes;
	struct bslice_misfit misfit;
};

#define BSLICE_UTF16LE (1U << 0)
#define BSLICE_UTF16BE (1U << 1)
#define BSLICE_DECODE_MEASURE (1U << 2)
#define BSLICE_IOC_DECODE _IO(BSLICE_IOCTL_MAGIC, 0x11)

/**
 * struct bslice_encode_args - BSLICE_IOC_ENCODE: fixed-width runes to a string
 * @size: The size of this struct.
 * @flags: BSLICE_INHERIT. BSLICE_UTF16LE or BSLICE_UTF16BE reads UTF-16 in that
 *	byte order, where a surrogate pair is one rune and a BOM is kept. Then
 *	@width must be 2, and a misfit's index counts 16-bit units.
 *	BSLICE_ENCODE_STRICT refuses what would otherwise become U+FFFD.
 * @src: The runes; a length that is no multiple of @width is EINVAL. A lone
 *	surrogate or a value past U+10FFFF encodes as U+FFFD.
 * @width: The bytes in a rune: 1, 2 or 4.
 * @max_rune: The largest rune allowed, or 0 for any.
 * @misfit: Out, on EILSEQ.
 *
 * Return: A valid string.
 *
 * Errors:
 * * EILSEQ - A rune is above @max_rune, or BSLICE_ENCODE_STRICT refuses it.
 */
struct bslice_encode_args {
	__u32 size;
	__u32 flags;
	struct bslice_span src;
	__u32 width;
	__u32 max_rune;
	struct bslice_misfit misfit;
};

#define BSLICE_ENCODE_STRICT (1U << 2)
#define BSLICE_IOC_ENCODE _IO(BSLICE_IOCTL_MAGIC, 0x12)

/**
 * struct bslice_copy_runes_args - BSLICE_IOC_COPY_RUNES: copy, widen or narrow
 * @size: The size of this struct.
 * @flags: None.
 * @dst: Where the runes go: memory or a slice, whose len does not change.
 * @src: The runes; a length that is no multiple of @src_width is EINVAL.
 *	Slices may overlap.
 * @dst_width: The bytes in a rune of @dst: 1, 2 or 4.
 * @src_width: The same for @src.
 * @max_rune: The largest rune allowed, or 0 for whatever fits @dst_width.
 * @reserved: Zero.
 * @runes: Out: the number copied, which is the smaller of the two counts.
 * @misfit: Out, on EILSEQ.
 *
 * Errors:
 * * EACCES - @dst lacks BSLICE_RIGHT_WRITE.
 * * EILSEQ - A rune is above @max_rune or too large for @dst_width.
 */
struct bslice_copy_runes_args {
	__u32 size;
	__u32 flags;
	struct bslice_span dst;
	struct bslice_span src;
	__u32 dst_width;
	__u32 src_width;
	__u32 max_rune;
	__u32 reserved;
	__aligned_u64 runes;
	struct bslice_misfit misfit;
};

#define BSLICE_IOC_COPY_RUNES _IO(BSLICE_IOCTL_MAGIC, 0x13)

/**
 * struct bslice_compare_args - BSLICE_IOC_COMPARE: order two texts bytewise
 * @size: The size of this struct.
 * @flags: None.
 * @a: The first.
 * @b: The second.
 * @order: Out: -1, 0 or 1 as @a is before, equal to or after @b.
 *
 * Nothing is converted, and a string equals itself in constant time.
 */
struct bslice_compare_args {
	__u32 size;
	__u32 flags;
	struct bslice_span a;
	struct bslice_span b;
	__s64 order;
};

#define BSLICE_IOC_COMPARE _IO(BSLICE_IOCTL_MAGIC, 0x14)

/**
 * struct bslice_hash_args - BSLICE_IOC_HASH: hash some bytes
 * @size: The size of this struct.
 * @flags: None.
 * @src: The bytes, which are not converted.
 * @hash: Out: a keyed hash. Equal bytes hash alike in every process until the
 *	module is unloaded, and a string keeps its hash.
 */
struct bslice_hash_args {
	__u32 size;
	__u32 flags;
	struct bslice_span src;
	__aligned_u64 hash;
};

#define BSLICE_IOC_HASH _IO(BSLICE_IOCTL_MAGIC, 0x15)

/**
 * struct bslice_make_table_args - BSLICE_IOC_MAKE_TABLE: an empty table
 * @size: The size of this struct.
 * @flags: BSLICE_INHERIT.
 *
 * The table closes with its last handle. There is no global one, since it would
 * tell one process what another holds.
 *
 * Return: A new table.
 */
struct bslice_make_table_args {
	__u32 size;
	__u32 flags;
};

#define BSLICE_IOC_MAKE_TABLE _IO(BSLICE_IOCTL_MAGIC, 0x16)

/**
 * struct bslice_intern_args - BSLICE_IOC_INTERN: intern in this table
 * @size: The size of this struct.
 * @flags: BSLICE_INHERIT. BSLICE_INTERN_IMMORTAL makes the string immortal,
 *	even if it was mortal. BSLICE_INTERN_LOOKUP only looks it up, which needs
 *	no right and no conversion; with BSLICE_INTERN_IMMORTAL it is EINVAL.
 *	BSLICE_INTERN_NO_FD makes no handle and returns 0; without one of the
 *	other two it is EINVAL, since the string would leave at once.
 * @src: The bytes. A string given here does not change.
 * @id: Out: the identity of the result.
 *
 * Return: A static string or the table's own compact copy: the same one for
 * equal bytes. A static string is in every table and counted in none.
 *
 * Errors:
 * * EACCES - This table lacks BSLICE_RIGHT_WRITE.
 * * ENOENT - BSLICE_INTERN_LOOKUP found nothing.
 */
struct bslice_intern_args {
	__u32 size;
	__u32 flags;
	struct bslice_span src;
	__aligned_u64 id;
};

#define BSLICE_INTERN_IMMORTAL (1U << 0)
#define BSLICE_INTERN_LOOKUP (1U << 1)
#define BSLICE_INTERN_NO_FD (1U << 2)
#define BSLICE_IOC_INTERN _IO(BSLICE_IOCTL_MAGIC, 0x17)

/**
 * struct bslice_set_name_args - BSLICE_IOC_SET_NAME: label this handle in /proc
 * @size: The size of this struct.
 * @flags: None.
 * @name: Up to BSLICE_NAME_MAX printable ASCII characters other than space and
 *	slash, and then only NULs. An empty name removes the label.
 *
 * The name means nothing to the module. Handles and mappings that are made from
 * this handle afterwards start with it: reslices, frozen strings, attachments
 * and senders.
 *
 * Errors:
 * * EACCES - This file is a read-only reopening of a writable slice.
 */
struct bslice_set_name_args {
	__u32 size;
	__u32 flags;
	char name[BSLICE_NAME_MAX + 1];
};

#define BSLICE_IOC_SET_NAME _IO(BSLICE_IOCTL_MAGIC, 0x18)

/**
 * struct bslice_rune_index_args - BSLICE_IOC_RUNE_INDEX: the rune at a byte
 * @size: The size of this struct.
 * @flags: None.
 * @src: The text.
 * @offset: A position in @src, in bytes. It may be the length of @src.
 * @index: Out: the position in runes of the rune that holds that byte. At the end
 *	of the text it is the number of runes.
 * @start: Out: where that rune starts, which is at most 3 before @offset.
 *
 * This is the inverse of BSLICE_IOC_RUNE_AT, and costs the same.
 */
struct bslice_rune_index_args {
	__u32 size;
	__u32 flags;
	struct bslice_span src;
	__aligned_u64 offset;
	__aligned_u64 index;
	__aligned_u64 start;
};

#define BSLICE_IOC_RUNE_INDEX _IO(BSLICE_IOCTL_MAGIC, 0x19)

/**
 * struct bslice_reclaim_args - BSLICE_IOC_RECLAIM: make this slice writable again
 * @size: The size of this struct.
 * @flags: None.
 *
 * A slice that was frozen with BSLICE_FREEZE_CLAIM can take its array back once
 * nothing else holds it: no string, other handle, read-only file of this handle,
 * attachment, pinned page or mapping, the owner's own included. Until then poll(2) and epoll(7) report the
 * slice as not ready; then they report POLLIN. The end of a pin is noticed within
 * about 20 ms, and the rest at once. The claim belongs to this handle, and no reslice
 * has it.
 *
 * The slice gets BSLICE_RIGHT_WRITE back, with len 0 and the same cap, and the
 * array gets a new identity. Nothing is allocated or cleared, so this handle sees
 * the old bytes. No other does: before the slice is resliced, frozen, attached or
 * opened again, any old bytes past len that the result could reach are zeroed.
 * So set len before you share what you have stored.
 *
 * Errors:
 * * EACCES - This slice has no claim.
 * * EBUSY - Something else still holds the array.
 */
struct bslice_reclaim_args {
	__u32 size;
	__u32 flags;
};

#define BSLICE_IOC_RECLAIM _IO(BSLICE_IOCTL_MAGIC, 0x1a)

/**
 * DOC: Channels
 *
 * A send copies a message into the channel's ring and scans it there. Only the
 * receiver can map the ring, and only to read it, so a message cannot change and
 * its facts are true until the receiver releases it. A message arrives whole or
 * not at all, and each sender's arrive in order.
 *
 * The receiver makes two shared mappings of its descriptor. One is of twice the
 * capacity at BSLICE_RING_OFFSET, read-only. It shows the ring twice, so that
 * every message is contiguous. The other is of one page at BSLICE_CURSOR_OFFSET,
 * writable, and holds a struct bslice_cursor.
 *
 * A position counts bytes from the making of the channel, and lies at position
 * modulo capacity in the ring. The receiver works like this, with atomic 64-bit
 * accesses to the cursor:
 *
 * * Receive - Load sent, with acquire order. If it equals received, call
 *   BSLICE_IOC_WAIT or poll. Otherwise a struct bslice_record lies at position
 *   received. Add its size to received. If that is done by compare-and-swap, a
 *   second receiver cannot get the same message.
 * * Release - Store in released the position where the last finished message
 *   ends, with release order. After a full barrier, load notify_at. If released
 *   has reached it, call BSLICE_IOC_NOTIFY.
 *
 * So no system call is needed while messages wait in the ring, unless a sender is
 * waiting for room, a message has an attachment, or the receiver polls and a lane is in
 * use. A wrong value in the cursor harms only that channel.
 *
 * A receiver that takes over from a dead one sets released to received, which drops the
 * messages that were held, or received to released, to get them again. Then it calls
 * BSLICE_IOC_NOTIFY. It skips a message whose attachment was taken. No other reader may
 * be waiting or receiving when received goes back.
 *
 * To fstat(2) both ends are FIFOs. write(2) and writev(2) on a sender send one
 * message with tag 0, except that the VFS drops a writev(2) of no bytes; splice(2)
 * and sendfile(2) to it are EINVAL. read(2) on the receiver copies out the next
 * message, attached or not, and releases it and all before it. It returns 0 for an
 * empty message and at end of file. If the buffer is too small it is EMSGSIZE, and
 * the message stays; FIONREAD gives its length. For a reader that expects a pipe,
 * set BSLICE_OPTION_BYTE_STREAM. Holders of the receiver take turns at read(2) and
 * BSLICE_IOC_TAKE. A read is EBUSY if another process receives its message through
 * the mappings meanwhile.
 *
 * A call that must wait does so interruptibly, or is EAGAIN under O_NONBLOCK,
 * RWF_NOWAIT or BSLICE_NOWAIT. The receiver polls POLLIN while a message waits, and
 * POLLHUP at end of file: once it has had senders, all are closed, and no message is
 * left. A poll that does not ask for POLLIN gets POLLHUP as soon as they are closed,
 * but with BSLICE_OPTION_NOTICES only once their lanes are drained. Making another
 * sender ends that state. A sender polls POLLOUT when there is room for the last
 * message that it was refused, or else for an empty one, and POLLERR once the receiver
 * is closed.
 *
 * Edge-triggered epoll works at both ends. While any reader holds unreleased messages, a
 * receiver that uses it must not sleep until BSLICE_IOC_WAIT with BSLICE_NOWAIT has given
 * EAGAIN, so that the module sees it is idle. With several readers, POLLIN may be for a
 * message that another has just taken.
 *
 * Senders that find no room queue for it, and room that is released goes to them
 * in order, so one that floods cannot starve the others. A sender that got EAGAIN
 * or ETIMEDOUT, or that handled a signal, keeps its place until it sends, or until the
 * receiver has nothing to receive and another sender takes the room. One that is
 * stopped, or has to wait for a page of its own memory, goes to the back. A sender and
 * its copies count as one in this, and in what they poll for. While the receiver has
 * messages left, one that sleeps is woken when a quarter of the ring is free, or a tick
 * or two after its message first fits.
 */
#define BSLICE_CURSOR_OFFSET 0
#define BSLICE_RING_OFFSET 0x10000000
#define BSLICE_NOWAIT (1U << 17)

/**
 * struct bslice_cursor - the page that a receiver shares with the module
 * @sent: Written by the module: where the last message ends.
 * @pad0: Keeps the fields in separate cache lines.
 * @notify_at: Written by the module: the value of @released from which the receiver
 *	must call BSLICE_IOC_NOTIFY, or BSLICE_NONE.
 * @pad1: The same.
 * @received: Written by the receiver: where the next message starts.
 * @released: Written by the receiver: the room before this may be reused. It
 *	only rises, and is at most @received.
 */
struct bslice_cursor {
	__aligned_u64 sent;
	__aligned_u64 pad0[15];
	__aligned_u64 notify_at;
	__aligned_u64 pad1[15];
	__aligned_u64 received;
	__aligned_u64 released;
};

/**
 * struct bslice_record - the start of a message in the ring
 * @size: The room that the message takes, this struct included. It is a multiple
 *	of this struct's 64 bytes.
 * @attached: 0 if the message's bytes follow this struct. Otherwise
 *	BSLICE_TYPE_STRING or BSLICE_TYPE_SLICE; see BSLICE_IOC_TAKE.
 * @len: The length of the message.
 * @tag: Whatever the sender chose.
 * @badge: The badge of the handle that sent it.
 * @facts: The facts of the message. They are all zero for an attached slice, and
 *	in a channel with BSLICE_CHANNEL_BYTES.
 * @flags: BSLICE_RECORD_GONE if this is no message, but the notice that @badge has
 *	gone. Then all else but @size is zero. See BSLICE_OPTION_NOTICES.
 * @reserved: Another name for @flags.
 *
 * If @size leaves room after the bytes of a copied message, a NUL follows them.
 */
struct bslice_record {
	__u32 size;
	__u32 attached;
	__aligned_u64 len;
	__aligned_u64 tag;
	__aligned_u64 badge;
	struct bslice_facts facts;
	union {
		__aligned_u64 reserved;
		__aligned_u64 flags;
	};
};

#define BSLICE_RECORD_GONE (1U << 0)

/**
 * struct bslice_make_channel_args - BSLICE_IOC_MAKE_CHANNEL: make(chan string)
 * @size: The size of this struct.
 * @flags: BSLICE_INHERIT. BSLICE_CHANNEL_VALID_ONLY refuses messages that are not
 *	valid UTF-8. BSLICE_CHANNEL_BYTES scans nothing. Both together are EINVAL.
 * @capacity: The size of the ring, or 0 for BSLICE_CAPACITY_DEFAULT. It is rounded
 *	up to a power of two, and to a page. Above BSLICE_CAPACITY_MAX it is EFBIG.
 * @max_len: The longest message, copied or attached, or 0 for BSLICE_LEN_MAX.
 *
 * Return: The receiver. The ring is allocated now, and charged to the caller.
 */
struct bslice_make_channel_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 capacity;
	__aligned_u64 max_len;
};

#define BSLICE_CHANNEL_VALID_ONLY (1U << 0)
#define BSLICE_CHANNEL_BYTES (1U << 1)
#define BSLICE_IOC_MAKE_CHANNEL _IO(BSLICE_IOCTL_MAGIC, 0x1b)

/**
 * struct bslice_make_sender_args - BSLICE_IOC_MAKE_SENDER: a way to this receiver
 * @size: The size of this struct.
 * @flags: BSLICE_INHERIT. BSLICE_SEND_ONLY makes a handle that, like its copies, can
 *	be described, named, copied and sent through, and can have one lane, once, of
 *	at most BSLICE_LANE_CAPACITY_DEFAULT. Any call that makes something else is
 *	EACCES. With the channel's max_len and BSLICE_OPTION_MAX_HELD, that bounds the
 *	memory of a process that has no other handle and no device. If a message's pages
 *	are absent again after being faulted in, the module makes a private copy of it;
 *	while one such send waits, another is ENOMEM.
 * @badge: What each message from the new handle, or from a copy of it, carries.
 *
 * Return: A sender. It can neither read nor map the ring, nor change its badge.
 */
struct bslice_make_sender_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 badge;
};

#define BSLICE_SEND_ONLY (1U << 0)
#define BSLICE_IOC_MAKE_SENDER _IO(BSLICE_IOCTL_MAGIC, 0x1c)

/**
 * struct bslice_channel_info_args - BSLICE_IOC_CHANNEL_INFO: describe this end
 * @size: The size of this struct.
 * @flags: None.
 * @type: Out: BSLICE_TYPE_RECEIVER or BSLICE_TYPE_SENDER.
 * @options: Out: BSLICE_CHANNEL_VALID_ONLY, BSLICE_CHANNEL_BYTES or 0.
 * @id: Out: the identity of the channel.
 * @capacity: Out: the size of the ring.
 * @max_len: Out: the longest message.
 * @max_copy: Out: the longest that is copied into the ring: half the capacity
 *	less a struct bslice_record, but at most @max_len and BSLICE_COPY_MAX.
 * @badge: Out: a sender's badge; 0 for the receiver.
 * @senders: Out: the number of sending handles; 0 for a sender.
 * @queued: Out: the bytes of the ring that are not released; 0 for a sender.
 */
struct bslice_channel_info_args {
	__u32 size;
	__u32 flags;
	__u32 type;
	__u32 options;
	__aligned_u64 id;
	__aligned_u64 capacity;
	__aligned_u64 max_len;
	__aligned_u64 max_copy;
	__aligned_u64 badge;
	__aligned_u64 senders;
	__aligned_u64 queued;
};

#define BSLICE_IOC_CHANNEL_INFO _IO(BSLICE_IOCTL_MAGIC, 0x1d)

/**
 * struct bslice_send_item - a message to send, or a part of one
 * @src: The bytes.
 * @tag: The message's tag. Reserved in all but its first part.
 * @flags: BSLICE_ITEM_MORE says that the next item continues this message.
 *	BSLICE_ITEM_ATTACH sends a message of one part by reference: a window of a
 *	slice as a slice, and anything else as BSLICE_IOC_STRING would make it.
 *	With several parts it is EINVAL.
 * @rights: The rights that the receiver gets to an attachment, which @src must
 *	have. Memory has BSLICE_RIGHT_EDGES. Reserved without BSLICE_ITEM_ATTACH.
 */
struct bslice_send_item {
	struct bslice_span src;
	__aligned_u64 tag;
	__u32 flags;
	__u32 rights;
};

#define BSLICE_ITEM_MORE (1U << 0)
#define BSLICE_ITEM_ATTACH (1U << 1)

/**
 * struct bslice_send_args - BSLICE_IOC_SEND: send messages through this sender
 * @size: The size of this struct.
 * @flags: BSLICE_NOWAIT.
 * @items: The address of an array of struct bslice_send_item.
 * @count: Its length, at most BSLICE_SEND_MAX. The last item cannot have
 *	BSLICE_ITEM_MORE (EINVAL).
 * @timeout_ns: The longest that the call may wait in all, or 0 for no limit.
 * @first_invalid: Out, on EILSEQ: the offset of the message's first bad byte.
 * @resume: As for BSLICE_IOC_WAIT.
 *
 * A message of up to the channel's max_copy is copied into the ring. That allocates
 * nothing if it has at most 8 parts, and its pages stay in memory. A string whose facts
 * are known is not scanned again, if it is valid or the only part. Nor is a window that
 * is the only part, if its string is ASCII or has its index. A longer message arrives
 * as an attached string, which is made as by BSLICE_IOC_CONCAT, has no rights, and is
 * charged to the caller. The bytes of a message that fails are never delivered, but may
 * be left in the part of the ring that is free.
 *
 * An attachment takes as much room in the ring as its length, but at most a
 * sixteenth of the capacity. That bounds how many large ones can be in flight, and
 * BSLICE_OPTION_MAX_HELD bounds their bytes. If there is no memory for one while
 * others of this channel are being made or are not released, the send waits as it does
 * for room. It is ENOMEM or EDQUOT only if no other attachment held memory, or it is
 * larger than a limit. Senders can thus use up a cgroup's memory, so that a receiver in
 * it gets ENOMEM when it takes or maps an attachment. Set the bound below the cgroup's
 * limit.
 *
 * Return: The number of messages sent. The call stops at the first that fails,
 * and returns the error only if none was sent.
 *
 * Errors:
 * * EAGAIN, ETIMEDOUT - There is no room, and the call may not wait, or no longer.
 * * EPIPE - The receiver is closed, or has cut this sender off. No SIGPIPE is raised,
 *   by write(2) either.
 * * EMSGSIZE - The message is longer than the channel's max_len.
 * * EILSEQ - The channel takes only valid UTF-8, and the message is not.
 * * EBADFD - The channel takes only valid UTF-8, and a slice was to be attached.
 * * EACCES - The source of an attachment lacks one of its rights.
 */
struct bslice_send_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 items;
	__aligned_u64 count;
	__aligned_u64 timeout_ns;
	__aligned_u64 first_invalid;
	__aligned_u64 resume;
};

#define BSLICE_IOC_SEND _IO(BSLICE_IOCTL_MAGIC, 0x1e)

/**
 * struct bslice_wait_args - BSLICE_IOC_WAIT: wait for a message at this receiver
 * @size: The size of this struct.
 * @flags: BSLICE_NOWAIT.
 * @timeout_ns: The longest that the call may wait, or 0 for no limit.
 * @resume: Zero. When a signal interrupts a timed wait, the module notes here when
 *	the timeout ends, and the next call with this struct goes on to that time and
 *	clears it. That call is made by itself unless a handler runs, which is EINTR.
 *	With a struct that lacks this field, a stop is EINTR too.
 *
 * Returns 0 once there is a message past the cursor's received. For an instant
 * sent may not show it, or another reader may have taken it, so load both again, and
 * wait again if they are equal. The call also does what BSLICE_IOC_NOTIFY does. On
 * the handle of a lane it waits for room, as "Lanes" describes.
 *
 * Errors:
 * * EAGAIN, ETIMEDOUT - There is no message, and the call may not wait, or no
 *   longer.
 * * EPIPE - End of file: there is no message, and every sender is closed.
 * * EPROTO - The cursor holds a position that cannot be right. read(2) can give
 *   this too.
 */
struct bslice_wait_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 timeout_ns;
	__aligned_u64 resume;
};

#define BSLICE_IOC_WAIT _IO(BSLICE_IOCTL_MAGIC, 0x1f)

/**
 * struct bslice_notify_args - BSLICE_IOC_NOTIFY: act on this receiver's release
 * @size: The size of this struct.
 * @flags: None.
 *
 * Wakes the senders for which there is now room, drops the attachments of released
 * messages that were not taken, and may move messages from lanes into the ring. On the
 * handle of a lane it says that the lane has messages, as "Lanes" describes.
 */
struct bslice_notify_args {
	__u32 size;
	__u32 flags;
};

#define BSLICE_IOC_NOTIFY _IO(BSLICE_IOCTL_MAGIC, 0x20)

/**
 * struct bslice_take_args - BSLICE_IOC_TAKE: take an attachment at this receiver
 * @size: The size of this struct.
 * @flags: BSLICE_INHERIT.
 * @position: The position of the message's record.
 *
 * Attachments are taken in order: those of earlier messages that were not taken
 * are dropped. If the call fails, as with EMFILE, the attachment stays.
 *
 * Return: A new string or slice, which no other process shares, and which
 * outlasts the message. A slice's len and cap are the length of the message.
 *
 * Errors:
 * * ENOENT - No message there has an attachment, or it was taken or dropped.
 */
struct bslice_take_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 position;
};

#define BSLICE_IOC_TAKE _IO(BSLICE_IOCTL_MAGIC, 0x21)

/**
 * enum bslice_option - a setting of a channel
 * @BSLICE_OPTION_MAX_HELD: The most bytes that attachments may hold, from when they
 *	are made until their messages are released, or 0 for no bound. A window counts
 *	as its whole array. Senders wait for their turn, in order, and one attachment
 *	of any size may always be alone in the channel. While the receiver waits or
 *	polls without having released the newest attachment, any that fits may go first.
 * @BSLICE_OPTION_BYTE_STREAM: With 1, read(2) is a pipe's: it fills the buffer from as
 *	many messages as are waiting, keeps the rest of one that does not fit, skips
 *	empty ones, and returns 0 only at end of file.
 * @BSLICE_OPTION_SPIN: The nanoseconds for which a wait may spin before it sleeps, up to
 *	BSLICE_SPIN_MAX, or 0 for never. It spins only if the channel has a lane, the
 *	last wake-up came from another CPU, and no other task wants this one. While
 *	spins find nothing, ever fewer waits try, down to one in 128.
 * @BSLICE_OPTION_NOTICES: With 1, the ring gets a record with BSLICE_RECORD_GONE when the
 *	last sending handle with a badge is closed. It comes after their messages, and
 *	before end of file; read(2) skips it. A sender that is made with the same badge
 *	afterwards has its own notice, and its messages may come before the first.
 * @BSLICE_OPTION_NUL: With 1, every copied message is given room for its NUL, unless it
 *	takes half of the ring. One whose length is a multiple of 64 takes 64 bytes more.
 */
enum bslice_option {
	BSLICE_OPTION_MAX_HELD = 1,
	BSLICE_OPTION_BYTE_STREAM = 2,
	BSLICE_OPTION_SPIN = 3,
	BSLICE_OPTION_NOTICES = 4,
	BSLICE_OPTION_NUL = 5,
};

/**
 * struct bslice_set_option_args - BSLICE_IOC_SET_OPTION: set up this receiver
 * @size: The size of this struct.
 * @flags: None.
 * @option: An enum bslice_option; an unknown one is EOPNOTSUPP.
 * @value: Its new value. It can be changed at any time.
 */
struct bslice_set_option_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 option;
	__aligned_u64 value;
};

#define BSLICE_IOC_SET_OPTION _IO(BSLICE_IOCTL_MAGIC, 0x22)

/**
 * DOC: Lanes
 *
 * A lane is a ring that one sender writes and the module reads, so that a send needs
 * no system call. When the receiver has nothing left and waits, polls or reads, the
 * module copies messages from the lanes into the channel's ring and scans them there.
 * Sends by system call drain the lanes too, from time to time, so that they cannot
 * starve them. The receiver cannot tell how a message came.
 *
 * The sender maps the lane's descriptor as a receiver maps its own, but both mappings
 * are writable, and the page holds a struct bslice_lane_cursor. Positions are as in
 * the ring. One thread at a time sends like this:
 *
 * * Find room - A message takes a struct bslice_lane_record and its bytes, rounded up
 *   to a multiple of 16. Load drained, with acquire order. If the message would end
 *   more than the capacity past that, call BSLICE_IOC_WAIT on the lane's descriptor,
 *   which waits until half of the lane is free, and look again.
 * * Write - Store the record and the bytes at position written. Add their size to
 *   written, with release order.
 * * Notify - After a full barrier, load need_notify with acquire order. If it is not
 *   0, call BSLICE_IOC_NOTIFY on the lane's descriptor. It is set in a new lane, when
 *   the receiver sleeps, polls or closes, and when the lane has been empty for a while.
 *
 * The message is then delivered, even if the lane is closed or its sender killed, and
 * end of file comes after it. Only BSLICE_IOC_CUT_OFF, a broken lane or closing the
 * receiver loses it. A send by system call, through the sender or any copy of it, first
 * moves what is in their lanes into the ring. So the order holds by every route, except
 * between two lanes.
 *
 * Senders that have messages in lanes take turns. A turn ends at about 64 KiB, or half
 * of the ring. With several senders or lanes, it also ends after the messages that the
 * receiver handles in about 25 microseconds, or two if that is more. A sender and its
 * copies have one turn between them. After EAGAIN or ETIMEDOUT from the wait, they do
 * not poll POLLOUT until a lane of theirs has room.
 *
 * A wrong position, a length over the lane's max_len, or text that the channel does
 * not take breaks the lane. Its messages from there on are lost, and no others.
 *
 * Errors:
 * * EPIPE - From either call: the receiver is closed, or has cut this sender off.
 * * EPROTO - From either call: the lane is broken.
 */

/**
 * struct bslice_lane_cursor - the page that a sender shares with the module
 * @written: Written by the sender: where the last message ends.
 * @pad0: Keeps the fields in separate cache lines.
 * @drained: Written by the module: the room before this may be reused.
 * @pad1: The same.
 * @need_notify: Written by the module: not 0 if the sender must call BSLICE_IOC_NOTIFY
 *	after its next message.
 */
struct bslice_lane_cursor {
	__aligned_u64 written;
	__aligned_u64 pad0[15];
	__aligned_u64 drained;
	__aligned_u64 pad1[15];
	__aligned_u64 need_notify;
};

/**
 * struct bslice_lane_record - the start of a message in a lane
 * @len: The length of the message, whose bytes follow.
 * @tag: Its tag.
 */
struct bslice_lane_record {
	__aligned_u64 len;
	__aligned_u64 tag;
};

/**
 * struct bslice_make_lane_args - BSLICE_IOC_MAKE_LANE: a lane for this sender
 * @size: The size of this struct.
 * @flags: BSLICE_INHERIT.
 * @capacity: The size of the lane, or 0 for BSLICE_LANE_CAPACITY_DEFAULT. It is
 *	rounded up to a power of two and to a page, and stored here. Above
 *	BSLICE_LANE_CAPACITY_MAX it is EFBIG, and with BSLICE_SEND_ONLY above the
 *	default.
 * @max_len: Out: the longest message in it: a quarter of the capacity, but at most
 *	64 KiB and the channel's max_copy.
 *
 * Return: A copy of this sender that has the lane, and counts as one more sending
 * handle. The lane is allocated now, and charged to the caller until it is closed,
 * unmapped and drained.
 *
 * Errors:
 * * EPIPE - The receiver is closed, or has cut this sender off.
 * * ENOSPC - This sender and its copies have BSLICE_LANES_MAX lanes, or can only send
 *   and have had their one.
 */
struct bslice_make_lane_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 capacity;
	__aligned_u64 max_len;
};

#define BSLICE_IOC_MAKE_LANE _IO(BSLICE_IOCTL_MAGIC, 0x23)

/**
 * struct bslice_cut_off_args - BSLICE_IOC_CUT_OFF: take no more from a badge
 * @size: The size of this struct.
 * @flags: None.
 * @badge: The badge.
 *
 * To the senders that have it now, and to their copies, this receiver is closed: their
 * sends and waits end with EPIPE, and they poll POLLERR. What they have put in the ring
 * stays, and what is in their lanes is dropped. They count as senders until they close.
 *
 * Errors:
 * * ENOENT - No sending handle has that badge.
 */
struct bslice_cut_off_args {
	__u32 size;
	__u32 flags;
	__aligned_u64 badge;
};

#define BSLICE_IOC_CUT_OFF _IO(BSLICE_IOCTL_MAGIC, 0x24)

/**
 * DOC: Administration
 *
 * The module parameters are in /sys/module/bslice/parameters. The two limits take
 * K, M, G and T suffixes, and can be changed at any time. Their defaults are
 * parts of the RAM that the kernel can use for itself, which leaves out
 * ZONE_MOVABLE.
 *
 * * user_limit - The bytes that one user may have charged; by default a half.
 * * total_limit - The bytes that all users together may have charged. Until it is
 *   set, it is three quarters, or user_limit if that is more.
 * * simd - The text routines: auto, portable, avx2, avx512 or neon. It is set at
 *   load, which fails if the CPU cannot run the choice, and reads as the one in
 *   use.
 *
 * The counters are in /sys/class/misc/bslice:
 *
 * * arrays, handles, strings, channels - The live objects, not counting static
 *   strings.
 * * bytes - The memory now charged to all users, with its bookkeeping.
 * * scanned - The bytes scanned for facts since the module was loaded, not
 *   counting the building of indexes. Only root may read this one.
 *
 * /proc/driver/bslice has a line with a user ID and the bytes charged to it for
 * each user who holds any. A reader without CAP_SYS_ADMIN sees only its own.
 *
 * The trace events, whose fields are not part of the ABI:
 *
 * * bslice_create, bslice_free - An array: its identity, size and user.
 * * bslice_grow - A slice's new array and cap, its old cap, and if it moved.
 * * bslice_convert - A string made by a copy: its identity, len and facts.
 * * bslice_freeze - A frozen string's identity and len, and if it was copied.
 * * bslice_reclaim - A reclaimed array's old and new identities.
 * * bslice_channel_create, bslice_channel_free - A channel: its identity,
 *   capacity and user.
 * * bslice_send - A message: its channel, badge, tag and len, and the type of its
 *   attachment.
 * * bslice_wait - A send that found no room: its channel and badge, whether it lacks
 *   ring, lane or memory, and if it may not sleep.
 * * bslice_refuse - A send that failed: its channel, badge and errno.
 */

#endif
