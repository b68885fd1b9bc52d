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

IOCTL(SET_NAME, 0xbe18, set_name_args, 40);
FIELD(set_name_args, name, 8);

IOCTL(RUNE_INDEX, 0xbe19, rune_index_args, 56);
FIELD(rune_index_args, src, 8);
FIELD(rune_index_args, offset, 32);
FIELD(rune_index_args, index, 40);
FIELD(rune_index_args, start, 48);

IOCTL(RECLAIM, 0xbe1a, reclaim_args, 8);

SIZE(cursor, 272);
FIELD(cursor, sent, 0);
FIELD(cursor, notify_at, 128);
FIELD(cursor, received, 256);
FIELD(cursor, released, 264);

SIZE(record, 64);
FIELD(record, size, 0);
FIELD(record, attached, 4);
FIELD(record, len, 8);
FIELD(record, tag, 16);
FIELD(record, badge, 24);
FIELD(record, facts, 32);
FIELD(record, reserved, 56);

IOCTL(MAKE_CHANNEL, 0xbe1b, make_channel_args, 24);
FIELD(make_channel_args, capacity, 8);
FIELD(make_channel_args, max_len, 16);

IOCTL(MAKE_SENDER, 0xbe1c, make_sender_args, 16);
FIELD(make_sender_args, badge, 8);

IOCTL(CHANNEL_INFO, 0xbe1d, channel_info_args, 72);
FIELD(channel_info_args, type, 8);
FIELD(channel_info_args, options, 12);
FIELD(channel_info_args, id, 16);
FIELD(channel_info_args, capacity, 24);
FIELD(channel_info_args, max_len, 32);
FIELD(channel_info_args, max_copy, 40);
FIELD(channel_info_args, badge, 48);
FIELD(channel_info_args, senders, 56);
FIELD(channel_info_args, queued, 64);

SIZE(send_item, 40);
FIELD(send_item, src, 0);
FIELD(send_item, tag, 24);
FIELD(send_item, flags, 32);
FIELD(send_item, rights, 36);

IOCTL(SEND, 0xbe1e, send_args, 48);
FIELD(send_args, items, 8);
FIELD(send_args, count, 16);
FIELD(send_args, timeout_ns, 24);
FIELD(send_args, first_invalid, 32);
FIELD(send_args, resume, 40);

IOCTL(WAIT, 0xbe1f, wait_args, 24);
FIELD(wait_args, timeout_ns, 8);
FIELD(wait_args, resume, 16);

IOCTL(NOTIFY, 0xbe20, notify_args, 8);

IOCTL(TAKE, 0xbe21, take_args, 16);
FIELD(take_args, position, 8);

IOCTL(SET_OPTION, 0xbe22, set_option_args, 24);
FIELD(set_option_args, option, 8);
FIELD(set_option_args, value, 16);
VALUE(BSLICE_OPTION_MAX_HELD, 1);
VALUE(BSLICE_OPTION_BYTE_STREAM, 2);
VALUE(BSLICE_OPTION_SPIN, 3);

SIZE(lane_cursor, 264);
FIELD(lane_cursor, written, 0);
FIELD(lane_cursor, drained, 128);
FIELD(lane_cursor, need_notify, 256);

SIZE(lane_record, 16);
FIELD(lane_record, len, 0);
FIELD(lane_record, tag, 8);

IOCTL(MAKE_LANE, 0xbe23, make_lane_args, 24);
FIELD(make_lane_args, capacity, 8);
FIELD(make_lane_args, max_len, 16);

IOCTL(CUT_OFF, 0xbe24, cut_off_args, 16);
FIELD(cut_off_args, badge, 8);
FIELD(record, flags, 56);
VALUE(BSLICE_RECORD_GONE, 1);
VALUE(BSLICE_SEND_ONLY, 1);
VALUE(BSLICE_OPTION_NOTICES, 4);
VALUE(BSLICE_OPTION_NUL, 5);

VALUE(BSLICE_SEND_MAX, 1024);
VALUE(BSLICE_NAME_MAX, 31);
VALUE(BSLICE_CAPACITY_DEFAULT, 0x100000);
VALUE(BSLICE_CAPACITY_MAX, 0x40000000);
VALUE(BSLICE_COPY_MAX, 0x400000);
VALUE(BSLICE_TYPE_RECEIVER, 4);
VALUE(BSLICE_TYPE_SENDER, 5);
VALUE(BSLICE_STATE_CLAIMED, 4);
VALUE(BSLICE_FREEZE_CLAIM, 2);
VALUE(BSLICE_REPAIR_MAXIMAL, 1);
VALUE(BSLICE_UTF16LE, 1);
VALUE(BSLICE_UTF16BE, 2);
VALUE(BSLICE_DECODE_MEASURE, 4);
VALUE(BSLICE_ENCODE_STRICT, 4);
VALUE(BSLICE_CURSOR_OFFSET, 0);
VALUE(BSLICE_RING_OFFSET, 0x10000000);
VALUE(BSLICE_NOWAIT, 0x20000);
VALUE(BSLICE_CHANNEL_VALID_ONLY, 1);
VALUE(BSLICE_CHANNEL_BYTES, 2);
VALUE(BSLICE_ITEM_MORE, 1);
VALUE(BSLICE_ITEM_ATTACH, 2);

#endif
