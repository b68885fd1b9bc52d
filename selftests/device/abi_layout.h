/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The numbers that compiled programs rely on. They are the same on every
 * architecture, and a line here never changes except for a struct's growth.
 */
#ifndef SELFTESTS_ABI_LAYOUT_H
#define SELFTESTS_ABI_LAYOUT_H

#include <assert.h>
#include <stddef.h>

/* Implicit padding could leak kernel stack bytes. */
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wpadded"
#include <linux/bslice.h>
#pragma GCC diagnostic pop

#define VALUE(name, value) static_assert((name) == (value), #name)
#define FIELD(name, field, at) VALUE(offsetof(struct bslice_##name, field), at)
#define SIZE(name, size) VALUE(sizeof(struct bslice_##name), size)
#define IOCTL(upper, number, name, bytes)                                  \
	static_assert(BSLICE_IOC_##upper == (number) &&                    \
			      sizeof(struct bslice_##name) == (bytes) &&   \
			      offsetof(struct bslice_##name, size) == 0 && \
			      offsetof(struct bslice_##name, flags) == 4,  \
		      #name)

SIZE(facts, 24);
FIELD(facts, runes, 0);
FIELD(facts, first_invalid, 8);
FIELD(facts, valid, 16);
FIELD(facts, kind, 20);

SIZE(span, 24);
FIELD(span, type, 0);
FIELD(span, fd, 4);
FIELD(span, offset, 8);
FIELD(span, len, 16);

SIZE(misfit, 16);
FIELD(misfit, index, 0);
FIELD(misfit, rune, 8);
FIELD(misfit, reserved, 12);

IOCTL(VERSION, 0xbe00, version_args, 16);
FIELD(version_args, abi, 8);

IOCTL(QUERY, 0xbe01, query_args, 104);
FIELD(query_args, type, 8);
FIELD(query_args, rights, 12);
FIELD(query_args, len, 16);
FIELD(query_args, cap, 24);
FIELD(query_args, id, 32);
FIELD(query_args, array_id, 40);
FIELD(query_args, array_offset, 48);
FIELD(query_args, map_start, 56);
FIELD(query_args, map_end, 64);
FIELD(query_args, page_offset, 72);
FIELD(query_args, state, 76);
FIELD(query_args, facts, 80);

IOCTL(MAKE, 0xbe02, make_args, 24);
FIELD(make_args, len, 8);
FIELD(make_args, cap, 16);

IOCTL(RESLICE, 0xbe03, reslice_args, 40);
FIELD(reslice_args, lo, 8);
FIELD(reslice_args, hi, 16);
FIELD(reslice_args, max, 24);
FIELD(reslice_args, rights, 32);
FIELD(reslice_args, reserved, 36);

IOCTL(SET_LEN, 0xbe04, set_len_args, 16);
FIELD(set_len_args, len, 8);

IOCTL(APPEND, 0xbe05, append_args, 32);
FIELD(append_args, src, 8);

IOCTL(RESERVE, 0xbe06, reserve_args, 16);
FIELD(reserve_args, room, 8);

IOCTL(COPY, 0xbe07, copy_args, 56);
FIELD(copy_args, offset, 8);
FIELD(copy_args, len, 16);
FIELD(copy_args, src, 24);
FIELD(copy_args, copied, 48);

IOCTL(SCAN, 0xbe08, scan_args, 56);
FIELD(scan_args, src, 8);
FIELD(scan_args, facts, 32);

IOCTL(STRING, 0xbe09, string_args, 32);
FIELD(string_args, src, 8);

IOCTL(BYTES, 0xbe0a, bytes_args, 32);
FIELD(bytes_args, src, 8);

IOCTL(FREEZE, 0xbe0b, freeze_args, 16);
FIELD(freeze_args, copied, 8);

IOCTL(ADOPT, 0xbe0c, adopt_args, 16);
FIELD(adopt_args, memfd, 8);
FIELD(adopt_args, reserved, 12);

IOCTL(CONCAT, 0xbe0d, concat_args, 24);
FIELD(concat_args, parts, 8);
FIELD(concat_args, count, 16);

IOCTL(REPAIR, 0xbe0e, repair_args, 32);
FIELD(repair_args, src, 8);

IOCTL(RUNE_AT, 0xbe0f, rune_at_args, 56);
FIELD(rune_at_args, src, 8);
FIELD(rune_at_args, index, 32);
FIELD(rune_at_args, offset, 40);
FIELD(rune_at_args, rune, 48);
FIELD(rune_at_args, width, 52);

IOCTL(RUNE_SLICE, 0xbe10, rune_slice_args, 56);
FIELD(rune_slice_args, src, 8);
FIELD(rune_slice_args, start, 32);
FIELD(rune_slice_args, stop, 40);
FIELD(rune_slice_args, step, 48);

IOCTL(DECODE, 0xbe11, decode_args, 88);
FIELD(decode_args, dst, 8);
FIELD(decode_args, src, 32);
FIELD(decode_args, width, 56);
FIELD(decode_args, max_rune, 60);
FIELD(decode_args, runes, 64);
FIELD(decode_args, misfit, 72);

IOCTL(ENCODE, 0xbe12, encode_args, 56);
FIELD(encode_args, src, 8);
FIELD(encode_args, width, 32);
FIELD(encode_args, max_rune, 36);
FIELD(encode_args, misfit, 40);

IOCTL(COPY_RUNES, 0xbe13, copy_runes_args, 96);
FIELD(copy_runes_args, dst, 8);
FIELD(copy_runes_args, src, 32);
FIELD(copy_runes_args, dst_width, 56);
FIELD(copy_runes_args, src_width, 60);
FIELD(copy_runes_args, max_rune, 64);
FIELD(copy_runes_args, reserved, 68);
FIELD(copy_runes_args, runes, 72);
FIELD(copy_runes_args, misfit, 80);

IOCTL(COMPARE, 0xbe14, compare_args, 64);
FIELD(compare_args, a, 8);
FIELD(compare_args, b, 32);
FIELD(compare_args, order, 56);

IOCTL(HASH, 0xbe15, hash_args, 40);
FIELD(hash_args, src, 8);
FIELD(hash_args, hash, 32);

IOCTL(MAKE_TABLE, 0xbe16, make_table_args, 8);

IOCTL(INTERN, 0xbe17, intern_args, 40);
FIELD(intern_args, src, 8);
FIELD(intern_args, id, 32);

#endif
