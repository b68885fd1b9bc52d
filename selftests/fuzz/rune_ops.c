// SPDX-License-Identifier: GPL-2.0-only
/* Operations that index text by rune, and convert to and from fixed widths. */
#include <bslice/rune.h>

#include "fuzz.h"

/* A decoded text. @offsets has one more entry, for the end. */
struct runes {
	uint32_t *values;
	uint32_t *offsets;
	int64_t count;
};

static struct runes runes_of_text(const struct operand *src)
{
	struct runes runes = {
		.values = from_arena(4 * src->len),
		.offsets = from_arena(4 * src->len + 4),
	};

	for (size_t at = 0; at < src->len; runes.count++) {
		runes.offsets[runes.count] = at;
		at += bslice_rune_decode(src->bytes + at, src->len - at,
					 &runes.values[runes.count]);
	}
	runes.offsets[runes.count] = src->len;
	return runes;
}

static int64_t draw_index(int64_t count)
{
	if (one_in(25))
		return one_in(2) ? INT64_MIN : INT64_MAX;
	return (int64_t)below(2 * count + 3) - count - 1;
}

static void op_rune_at(void)
{
	struct operand src = draw_source();
	struct runes runes = runes_of_text(&src);
	int64_t at = draw_index(runes.count);
	struct bslice_rune_at_args args = { .src = src.span, .index = at };

	if (at < 0)
		at += runes.count;
	must_fail(at < 0 || at >= runes.count, ERANGE);
	if (CALL(device, RUNE_AT, &args))
		return;
	CHECK(args.offset, runes.offsets[at]);
	CHECK(args.rune, runes.values[at]);
	CHECK(args.width, runes.offsets[at + 1] - runes.offsets[at]);
}

static void op_rune_index(void)
{
	struct operand src = draw_source();
	struct runes runes = runes_of_text(&src);
	struct bslice_rune_index_args args = { .src = src.span,
					       .offset = draw_bound(src.len) };

	must_fail(args.offset > src.len, ERANGE);
	if (CALL(device, RUNE_INDEX, &args))
		return;
	CHECK(args.index <= (uint64_t)runes.count, true);
	CHECK(args.start, runes.offsets[args.index]);
	CHECK(args.start <= args.offset, true);
	CHECK(args.offset == src.len ?
		      args.start == src.len :
		      args.offset < runes.offsets[args.index + 1],
	      true);
}

/* A bound by Python's rules: from -1 to the last rune when going backwards. */
static int64_t clip(int64_t bound, int64_t count, bool backwards)
{
	if (bound < 0)
		bound += count;
	if (bound < 0)
		return backwards ? -1 : 0;
	return bound < count ? bound : count - backwards;
}

static void keep_stepped(int fd, const struct operand *src,
			 const struct runes *runes, int64_t at, int64_t stop,
			 int64_t step)
{
	uint8_t *text = from_arena(src->len);
	size_t len = 0;

	while (step < 0 ? at > stop : at < stop) {
		size_t width = runes->offsets[at + 1] - runes->offsets[at];

		memcpy(text + len, src->bytes + runes->offsets[at], width);
		len += width;
		if (__builtin_add_overflow(at, step, &at))
			break;
	}
	keep_copy(fd, src, text, len);
}

static void op_rune_slice(void)
{
	struct operand src = draw_source();
	struct runes runes = runes_of_text(&src);
	struct bslice_rune_slice_args args = {
		.src = src.span,
		.step = one_in(3) ? 1 : draw_index(one_in(8) ? runes.count : 3),
	};
	bool backwards = args.step < 0;
	int64_t start = backwards ? INT64_MAX : INT64_MIN, stop = ~start;
	int fd;

	if (one_in(3))
		args.flags |= BSLICE_RUNE_SLICE_NO_START;
	else
		start = args.start = draw_index(runes.count);
	if (one_in(3))
		args.flags |= BSLICE_RUNE_SLICE_NO_STOP;
	else
		stop = args.stop = draw_index(runes.count);
	must_fail(!args.step, EINVAL);
	fd = CALL(device, RUNE_SLICE, &args);
	if (fd < 0)
		return;
	start = clip(start, runes.count, backwards);
	stop = clip(stop, runes.count, backwards);
	if (args.step != 1)
		keep_stepped(fd, &src, &runes, start, stop, args.step);
	else
		keep_part(fd, &src, runes.offsets[start],
			  runes.offsets[stop < start ? start : stop] -
				  runes.offsets[start]);
}

static uint32_t draw_width(void)
{
	return 1 << below(3);
}

static uint32_t draw_max_rune(void)
{
	return one_in(5) ? draw_rune(BSLICE_KIND_UCS4) : 0;
}

/* Every machine that the tests run on is little-endian. */
static void pack(uint8_t *bytes, const struct runes *runes, uint32_t width)
{
	for (int64_t i = 0; i < runes->count; i++)
		memcpy(bytes + i * width, &runes->values[i], width);
}

static struct runes unpack(const struct operand *src, uint32_t width)
{
	struct runes runes = { .count = src->len / width };

	must_fail(src->len % width, EINVAL);
	runes.values = memset(from_arena(4 * runes.count), 0, 4 * runes.count);
	for (int64_t i = 0; i < runes.count; i++)
		memcpy(&runes.values[i], src->bytes + i * width, width);
	return runes;
}

static struct operand draw_fixed(uint32_t width)
{
	struct runes runes = { .count = draw_size() / width };
	unsigned int repertoire = below(BSLICE_KIND_UCS4 + 3);
	uint8_t *bytes = (uint8_t *)from_arena(runes.count * width + 1) +
			 one_in(4);

	if (one_in(2))
		return draw_source();
	runes.values = from_arena(4 * runes.count);
	for (int64_t i = 0; i < runes.count; i++)
		runes.values[i] = draw_rune(repertoire);
	pack(bytes, &runes, width);
	return memory_operand(bytes, runes.count * width);
}

/* Finds the first rune above @max_rune or too large for @width. */
static struct bslice_misfit expect_fit(const struct runes *runes,
				       uint32_t width, uint32_t max_rune)
{
	uint32_t limit = smaller(UINT32_MAX >> (32 - 8 * width),
				 max_rune ?: UINT32_MAX);

	for (int64_t i = 0; i < runes->count; i++) {
		if (runes->values[i] > limit) {
			must_fail(true, EILSEQ);
			return (struct bslice_misfit){ i, runes->values[i] };
		}
	}
	return (struct bslice_misfit){};
}

static void check_misfit(int result, const struct bslice_misfit *seen,
			 const struct bslice_misfit *wanted)
{
	if (result != -EILSEQ)
		return;
	CHECK(seen->index, wanted->index);
	CHECK(seen->rune, wanted->rune);
}

/* A destination that usually has room for @len bytes. */
static struct operand draw_destination(size_t len)
{
	struct handle *slice = draw_typed(BSLICE_TYPE_SLICE);

	if (slice && one_in(2)) {
		must_fail(!(slice->rights & BSLICE_RIGHT_WRITE), EACCES);
		if (len > slice->cap || one_in(6))
			return draw_window(slice);
		return window_operand(slice, below(slice->cap - len + 1), len);
	}
	len = one_in(6) ? below(len + 1) : len + below(4);
	return memory_operand((uint8_t *)from_arena(len + 1) + one_in(4), len);
}

/* Checks that @dst holds @runes. If one did not fit, rereads @dst instead. */
static void check_stored(int result, const struct operand *dst,
			 const struct runes *runes, uint32_t width)
{
	size_t len = runes->count * width;
	uint8_t *packed = dst->handle ? dst->bytes : from_arena(len);

	if (result == -EILSEQ && dst->handle)
		reload_range(dst->handle, dst->span.offset, dst->len);
	if (result)
		return;
	pack(packed, runes, width);
	if (dst->handle)
		verify_range(dst->handle, dst->span.offset, len);
	else
		check_bytes(dst->bytes, packed, len);
}

static void op_decode(void)
{
	static const uint32_t width_of_kind[] = { 1, 1, 2, 4 };
	struct operand src = draw_source(), dst;
	struct runes runes = runes_of_text(&src);
	struct bslice_decode_args args = {
		.src = src.span,
		.width = one_in(2) ? draw_width() : 0,
	};
	uint32_t width =
		args.width ?: width_of_kind[facts_of(src.bytes, src.len).kind];
	struct bslice_misfit misfit;
	int result;

	dst = draw_destination(runes.count * width);
	args.dst = dst.span;
	args.max_rune = draw_max_rune();
	misfit = expect_fit(&runes, width, args.max_rune);
	must_fail((size_t)runes.count * width > dst.len, ENOSPC);
	result = CALL(device, DECODE, &args);
	if (!result || result == -ENOSPC) {
		CHECK(args.width, width);
		CHECK(args.runes, runes.count);
	}
	check_misfit(result, &args.misfit, &misfit);
	check_stored(result, &dst, &runes, width);
}

static void op_encode(void)
{
	uint32_t width = draw_width();
	struct operand src = draw_fixed(width);
	struct runes runes = unpack(&src, width);
	struct bslice_encode_args args = {
		.src = src.span,
		.width = width,
		.max_rune = draw_max_rune(),
	};
	struct bslice_misfit misfit = expect_fit(&runes, 4, args.max_rune);
	int fd = CALL(device, ENCODE, &args);
	uint8_t *text = from_arena(BSLICE_UTF_MAX * runes.count);
	size_t len = 0;

	check_misfit(fd, &args.misfit, &misfit);
	if (fd < 0)
		return;
	for (int64_t i = 0; i < runes.count; i++)
		len += bslice_rune_encode(text + len, runes.values[i]);
	keep_copy(fd, &src, text, len);
}

static void op_copy_runes(void)
{
	struct bslice_copy_runes_args args = { .src_width = draw_width() };
	struct operand src = draw_fixed(args.src_width), dst;
	struct runes runes = unpack(&src, args.src_width);
	struct bslice_misfit misfit;
	int result;

	args.dst_width = draw_width();
	args.max_rune = draw_max_rune();
	dst = draw_destination(runes.count * args.dst_width);
	args.src = src.span;
	args.dst = dst.span;
	runes.count = smaller(runes.count, dst.len / args.dst_width);
	misfit = expect_fit(&runes, args.dst_width, args.max_rune);
	result = CALL(device, COPY_RUNES, &args);
	if (!result)
		CHECK(args.runes, runes.count);
	check_misfit(result, &args.misfit, &misfit);
	check_stored(result, &dst, &runes, args.dst_width);
}

const struct operation rune_ops[] = {
	{ "rune_index", op_rune_index, 100 },
	{ "rune_at", op_rune_at, 300 },
	{ "rune_slice", op_rune_slice, 100 },
	{ "decode", op_decode, 250 },
	{ "encode", op_encode, 60 },
	{ "copy_runes", op_copy_runes, 250 },
	{},
};
