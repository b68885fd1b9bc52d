// SPDX-License-Identifier: GPL-2.0-only

#include "calls.h"

#include <stdio.h>
#include <stdlib.h>

int64_t must_succeed(int64_t ret, const char *call, const char *file, int line)
{
	if (ret < 0) {
		fprintf(stderr, "# %s:%d: %s returned %jd\n", file, line, call,
			(intmax_t)ret);
		abort();
	}
	return ret;
}

int bs_ioctl(int fd, unsigned long cmd, void *args)
{
	return (int)sys(ioctl(fd, cmd, args));
}

int bs_sized(int fd, unsigned long cmd, void *args, __u32 size)
{
	memcpy(args, &size, sizeof(size));
	return bs_ioctl(fd, cmd, args);
}

struct bslice_span span_mem(const void *data, __u64 len)
{
	return (struct bslice_span){ .offset = (uintptr_t)data, .len = len };
}

struct bslice_span span_str(const char *text)
{
	return span_mem(text, strlen(text));
}

struct bslice_span span_part(int fd, __u64 offset, __u64 len)
{
	return (struct bslice_span){ BSLICE_SPAN_FD, fd, offset, len };
}

struct bslice_span span_fd(int fd)
{
	return span_part(fd, 0, BSLICE_END);
}

int bs_open(void)
{
	return (int)sys(open(BS_DEVICE, O_RDWR | O_CLOEXEC));
}

int64_t bs_version(int fd)
{
	struct bslice_version_args args = {};
	int err;

	err = bs_call(fd, VERSION, &args);
	if (err)
		return err;
	return (int64_t)args.abi;
}

int bs_query(int fd, __u32 flags, struct bslice_query_args *out)
{
	*out = (struct bslice_query_args){ .flags = flags };
	return bs_call(fd, QUERY, out);
}

struct bslice_query_args bs_info(int fd)
{
	struct bslice_query_args info;

	MUST(bs_query(fd, BSLICE_QUERY_NO_FACTS, &info));
	return info;
}

struct bslice_facts bs_facts(int fd)
{
	struct bslice_query_args info;

	MUST(bs_query(fd, 0, &info));
	return info.facts;
}

int bs_make(int fd, __u64 len, __u64 cap)
{
	struct bslice_make_args args = { .len = len, .cap = cap };

	return bs_call(fd, MAKE, &args);
}

int bs_reslice(int fd, __u64 lo, __u64 hi, __u64 max)
{
	struct bslice_reslice_args args = { .lo = lo, .hi = hi, .max = max };

	args.flags = BSLICE_RESLICE_SAME_RIGHTS;
	return bs_call(fd, RESLICE, &args);
}

int bs_window(int fd, __u64 lo, __u64 hi, __u64 max, __u32 rights)
{
	struct bslice_reslice_args args = { .lo = lo, .hi = hi, .max = max };

	args.rights = rights;
	return bs_call(fd, RESLICE, &args);
}

int bs_narrow(int fd, __u32 rights)
{
	return bs_window(fd, 0, BSLICE_END, BSLICE_END, rights);
}

int bs_set_len(int fd, __u64 len)
{
	struct bslice_set_len_args args = { .len = len };

	return bs_call(fd, SET_LEN, &args);
}

int bs_append(int fd, struct bslice_span src)
{
	struct bslice_append_args args = { .src = src };

	return bs_call(fd, APPEND, &args);
}

int bs_reserve(int fd, __u64 room)
{
	struct bslice_reserve_args args = { .room = room };

	return bs_call(fd, RESERVE, &args);
}

int64_t bs_copy(int fd, __u64 offset, __u64 len, struct bslice_span src)
{
	struct bslice_copy_args args = { .offset = offset, .len = len };
	int err;

	args.src = src;
	err = bs_call(fd, COPY, &args);
	if (err)
		return err;
	return (int64_t)args.copied;
}

int bs_scan(int fd, struct bslice_span src, struct bslice_facts *facts)
{
	struct bslice_scan_args args = { .src = src };
	int ret = bs_call(fd, SCAN, &args);

	*facts = args.facts;
	return ret;
}

int bs_string(int fd, struct bslice_span src)
{
	struct bslice_string_args args = { .src = src };

	return bs_call(fd, STRING, &args);
}

int bs_clone(int fd, struct bslice_span src)
{
	struct bslice_string_args args = { .src = src };

	args.flags = BSLICE_STRING_CLONE;
	return bs_call(fd, STRING, &args);
}

int bs_bytes(int fd, struct bslice_span src)
{
	struct bslice_bytes_args args = { .src = src };

	return bs_call(fd, BYTES, &args);
}

int bs_freeze(int fd)
{
	struct bslice_freeze_args args = {};

	return bs_call(fd, FREEZE, &args);
}

int bs_freeze_or_copy(int fd, __u64 *copied)
{
	struct bslice_freeze_args args = { .flags = BSLICE_FREEZE_OR_COPY };
	int ret = bs_call(fd, FREEZE, &args);

	*copied = args.copied;
	return ret;
}

int bs_adopt(int fd, int memfd)
{
	struct bslice_adopt_args args = { .memfd = memfd };

	return bs_call(fd, ADOPT, &args);
}

int bs_concat(int fd, const struct bslice_span *parts, __u64 count)
{
	struct bslice_concat_args args = { .count = count };

	args.parts = (uintptr_t)parts;
	return bs_call(fd, CONCAT, &args);
}

int bs_repair(int fd, struct bslice_span src)
{
	struct bslice_repair_args args = { .src = src };

	return bs_call(fd, REPAIR, &args);
}

int bs_rune_at(int fd, struct bslice_span src, __s64 index,
	       struct bslice_rune_at_args *out)
{
	*out = (struct bslice_rune_at_args){ .src = src, .index = index };
	return bs_call(fd, RUNE_AT, out);
}

int bs_rune_slice(int fd, struct bslice_span src, __s64 start, __s64 stop,
		  __s64 step, __u32 flags)
{
	struct bslice_rune_slice_args args = {
		.flags = flags,
		.src = src,
		.start = start,
		.stop = stop,
		.step = step,
	};

	return bs_call(fd, RUNE_SLICE, &args);
}

int64_t bs_decode(int fd, struct bslice_span dst, struct bslice_span src,
		  __u32 width)
{
	struct bslice_decode_args args = { .dst = dst, .src = src };
	int err;

	args.width = width;
	err = bs_call(fd, DECODE, &args);
	if (err)
		return err;
	return (int64_t)args.runes;
}

int bs_encode(int fd, struct bslice_span src, __u32 width)
{
	struct bslice_encode_args args = { .src = src, .width = width };

	return bs_call(fd, ENCODE, &args);
}

int64_t bs_copy_runes(int fd, struct bslice_span dst, __u32 dst_width,
		      struct bslice_span src, __u32 src_width)
{
	struct bslice_copy_runes_args args = {
		.dst = dst,
		.src = src,
		.dst_width = dst_width,
		.src_width = src_width,
	};
	int err;

	err = bs_call(fd, COPY_RUNES, &args);
	if (err)
		return err;
	return (int64_t)args.runes;
}

int bs_compare(int fd, struct bslice_span a, struct bslice_span b, __s64 *order)
{
	struct bslice_compare_args args = { .a = a, .b = b };
	int ret = bs_call(fd, COMPARE, &args);

	*order = args.order;
	return ret;
}

int bs_hash(int fd, struct bslice_span src, __u64 *hash)
{
	struct bslice_hash_args args = { .src = src };
	int ret = bs_call(fd, HASH, &args);

	*hash = args.hash;
	return ret;
}

int bs_make_table(int fd)
{
	struct bslice_make_table_args args = {};

	return bs_call(fd, MAKE_TABLE, &args);
}

int bs_intern(int table, struct bslice_span src, __u32 flags, __u64 *id)
{
	struct bslice_intern_args args = { .flags = flags, .src = src };
	int ret = bs_call(table, INTERN, &args);

	if (id)
		*id = args.id;
	return ret;
}

int bs_freeze_and_claim(int fd)
{
	struct bslice_freeze_args args = { .flags = BSLICE_FREEZE_CLAIM };

	return bs_call(fd, FREEZE, &args);
}

int bs_reclaim(int fd)
{
	struct bslice_reclaim_args args = {};

	return bs_call(fd, RECLAIM, &args);
}

int bs_set_name(int fd, const char *name)
{
	struct bslice_set_name_args args = {};

	memcpy(args.name, name, strnlen(name, sizeof(args.name)));
	return bs_call(fd, SET_NAME, &args);
}

int64_t bs_rune_index(int fd, struct bslice_span src, __u64 offset,
		      __u64 *start)
{
	struct bslice_rune_index_args args = { .src = src, .offset = offset };
	int err = bs_call(fd, RUNE_INDEX, &args);

	*start = args.start;
	return err ? err : (int64_t)args.index;
}
