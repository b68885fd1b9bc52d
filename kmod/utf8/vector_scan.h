/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The vector scan and the copy fused with it.
 *
 * Text is validated a block at a time, by the cheapest check that the block's
 * largest byte allows. After the first bad byte only the count is still
 * needed, and count_invalid() takes over. The portable code scans the few runes
 * at each end of a chunk, and locates the bad byte in a vector that failed.
 *
 * The source of a copy can change, so it is the destination that is scanned.
 * The copy runs a little ahead of the scan: far enough to avoid store-forwarding
 * stalls, and near enough to stay in L1. A byte that may have been scanned is
 * never stored again.
 */
#ifndef BSLICE_UTF8_VECTOR_SCAN_H
#define BSLICE_UTF8_VECTOR_SCAN_H

#include "vector_check.h"

#define BLOCK_VECTORS 8
#define BLOCK_BYTES (BLOCK_VECTORS * VEC_BYTES)
#define COPY_AHEAD (2 * BLOCK_BYTES)
#define PREFETCH_AHEAD 4096
#define CACHE_LINE 64

/* A shorter chunk would not repay the fence that ends non-temporal stores. */
#define STREAM_MIN 16384

struct chunk {
	const uint8_t *text; /* what is scanned: @dst, if this is a copy */
	size_t len;
	uint8_t *dst;
	const uint8_t *src;
	size_t filled; /* bytes copied: @len, or at least a vector less */
	bool stream; /* copy with non-temporal stores */
};

/* Running totals over the vectors found valid so far. */
struct tally {
	vec_t trail; /* for vec_total() */
	vec_t largest;
	bool ucs4;
};

/*
 * Extends the copy to @end, which is at least a vector further on. If less than
 * a vector would then be left, copies that too.
 */
static __always_inline void fill(struct chunk *chunk, size_t end)
{
	size_t pos = chunk->filled;

	if (pos == chunk->len)
		return;
	if (end + VEC_BYTES > chunk->len)
		end = chunk->len;
	for (; pos < end - VEC_BYTES; pos += VEC_BYTES)
		vec_store(chunk->dst + pos, vec_load(chunk->src + pos));
	pos = end - VEC_BYTES;
	vec_store(chunk->dst + pos, vec_load(chunk->src + pos));
	chunk->filled = end;
	forget_stores();
}

static __always_inline void prefetch_block(const uint8_t *block)
{
	size_t i;

#pragma GCC unroll 16
	for (i = 0; i < BLOCK_BYTES; i += CACHE_LINE)
		__builtin_prefetch(block + PREFETCH_AHEAD + i);
}

static __always_inline void fill_block(struct chunk *chunk, bool large)
{
	const uint8_t *src = chunk->src + chunk->filled;
	uint8_t *dst;
	size_t i;

	if (chunk->len - chunk->filled < BLOCK_BYTES + VEC_BYTES) {
		fill(chunk, chunk->len);
		return;
	}
	dst = chunk->dst + chunk->filled;
	if (large)
		prefetch_block(src);
#pragma GCC unroll 16
	for (i = 0; i < BLOCK_BYTES; i += VEC_BYTES)
		vec_store(dst + i, vec_load(src + i));
	chunk->filled += BLOCK_BYTES;
	forget_stores();
}

static __always_inline vec_t largest_bytes(const uint8_t *src, int vectors)
{
	vec_t largest = vec_load(src);
	int i;

#pragma GCC unroll 16
	for (i = 1; i < vectors; i++)
		largest = vec_max(largest, vec_load(src + i * VEC_BYTES));
	return largest;
}

/* Checks some vectors and, if they pass, counts the trail bytes in @lanes. */
static __always_inline bool
tally_vectors(struct tally *tally, const uint8_t *src, int vectors, vec_t lanes)
{
	vec_t largest = vec_max(largest_bytes(src, vectors),
				vec_load(src - LOOK_AROUND));
	vec_t trail;

	if (!vec_any_top(largest))
		return true;
	tally->largest = vec_max(tally->largest, largest);

	if (!any_reaches(largest, 0xE0)) {
		if (!check_vectors(src, vectors, 2, &trail))
			return false;
	} else if (!any_reaches(largest, 0xF0)) {
		if (!check_vectors(src, vectors, 3, &trail))
			return false;
	} else {
		if (any_reaches(largest, 0xF5) ||
		    !check_vectors(src, vectors, 4, &trail))
			return false;
		/* Only a lead byte whose whole sequence has passed counts. */
		if (!tally->ucs4) {
			largest = largest_bytes(src - LOOK_AROUND, vectors);
			tally->ucs4 = any_reaches(largest, 0xF0);
		}
	}
	tally->trail = vec_accumulate(tally->trail, trail & lanes);
	return true;
}

/* A mask of the lanes below @count. */
static __always_inline vec_t first_lanes(size_t count)
{
	static const uint8_t ramp[2 * VEC_BYTES] = {
		[0 ... VEC_BYTES - 1] = 0xFF,
	};

	return vec_load(ramp + VEC_BYTES - count);
}

/* The first offset after @pos at which the text is aligned for a vector. */
static __always_inline size_t next_aligned(const uint8_t *text, size_t pos)
{
	return pos + VEC_BYTES - (uintptr_t)(text + pos) % VEC_BYTES;
}

/* Checks [@pos, @end) a vector at a time; returns the offset that it reached. */
static __always_inline size_t tally_edge(struct tally *tally,
					 const struct chunk *chunk, size_t pos,
					 size_t end)
{
	while (pos < end) {
		size_t at = min_size(pos, chunk->len - VEC_BYTES);
		size_t next = min_size(pos + VEC_BYTES, end);
		vec_t lanes = first_lanes(next - at) & ~first_lanes(pos - at);

		if (!tally_vectors(tally, chunk->text + at, 1, lanes))
			break;
		pos = next;
	}
	return pos;
}

/* Copies a block to @dst with non-temporal stores, and to @twin with plain ones. */
static __always_inline void stream_block(uint8_t *dst, uint8_t *twin,
					 const uint8_t *src)
{
	size_t i;

	prefetch_block(src);
#pragma GCC unroll 16
	for (i = 0; i < BLOCK_BYTES; i += VEC_BYTES) {
		vec_t bytes = vec_load(src + i);

		/* The source may change: both must get the same load. */
		vec_settle(&bytes);
		vec_stream(dst + i, bytes);
		vec_store(twin + i, bytes);
	}
	forget_stores();
}

/*
 * Copies and checks blocks from @chunk->filled, which starts a cache line, past
 * the caches. Reading those bytes back would go to memory, so what is checked is
 * a twin of each block on the stack, after the last vector of the one before.
 * Returns how far the text is valid.
 */
static __never_inline size_t stream_blocks(struct tally *tally,
					   struct chunk *chunk)
{
	uint8_t room[2 * (VEC_BYTES + BLOCK_BYTES) + VEC_BYTES];
	uint8_t *twin = room + next_aligned(room, 0) + VEC_BYTES;
	uint8_t *next = twin + BLOCK_BYTES + VEC_BYTES, *spare;
	size_t pos = chunk->filled;

	vec_store(twin - VEC_BYTES, vec_load(chunk->text + pos - VEC_BYTES));
	stream_block(chunk->dst + pos, twin, chunk->src + pos);
	chunk->filled += BLOCK_BYTES;
	for (; pos < chunk->filled; pos += BLOCK_BYTES) {
		if (chunk->len - chunk->filled >= BLOCK_BYTES + VEC_BYTES) {
			vec_store(next - VEC_BYTES,
				  vec_load(twin + BLOCK_BYTES - VEC_BYTES));
			stream_block(chunk->dst + chunk->filled, next,
				     chunk->src + chunk->filled);
			chunk->filled += BLOCK_BYTES;
		}
		if (!tally_vectors(tally, twin, BLOCK_VECTORS, vec_splat(0xFF)))
			break;
		spare = twin;
		twin = next;
		next = spare;
	}
	vec_stream_fence();
	return pos;
}

/* Checks whole blocks from @pos; returns how far the text is valid. */
static __always_inline size_t tally_blocks(struct tally *total,
					   struct chunk *chunk, size_t pos,
					   bool large, bool copy)
{
	/* Local copies, so that they can stay in registers. */
	struct tally tally = *total;
	struct chunk local = *chunk;

	for (; local.len - pos >= BLOCK_BYTES; pos += BLOCK_BYTES) {
		if (large)
			prefetch_block(local.text + pos);
		if (copy)
			fill_block(&local, large);
		if (!tally_vectors(&tally, local.text + pos, BLOCK_VECTORS,
				   vec_splat(0xFF)))
			break;
	}
	*total = tally;
	chunk->filled = local.filled;
	return pos;
}

static __never_inline size_t scan_blocks(struct tally *tally,
					 struct chunk *chunk, size_t pos,
					 bool large)
{
	return tally_blocks(tally, chunk, pos, large, false);
}

static __never_inline size_t copy_blocks(struct tally *tally,
					 struct chunk *chunk, size_t pos,
					 bool large)
{
	return tally_blocks(tally, chunk, pos, large, true);
}

/* Counts valid text from the rune at @start; returns where to continue. */
static __always_inline size_t count_valid(struct bs_utf8_scan *scan,
					  struct chunk *chunk, size_t start)
{
	struct tally tally = { vec_splat(0), vec_splat(0), false };
	const uint8_t *text = chunk->text;
	size_t pos;

	pos = tally_edge(&tally, chunk, start, next_aligned(text, start));
	if (chunk->stream) {
		pos = tally_edge(&tally, chunk, pos, chunk->filled);
		if (pos == chunk->filled)
			pos = stream_blocks(&tally, chunk);
	}
	if (chunk->dst)
		pos = copy_blocks(&tally, chunk, pos, scan->large);
	else
		pos = scan_blocks(&tally, chunk, pos, scan->large);
	fill(chunk, chunk->len);
	pos = tally_edge(&tally, chunk, pos, chunk->len);

	scan->trail += vec_total(tally.trail);
	if (tally.ucs4)
		scan->rune_bits |= 0x10000;
	else if (any_reaches(tally.largest, 0xC4))
		scan->rune_bits |= 0x100;
	else if (vec_any_top(tally.largest))
		scan->rune_bits |= 0x80;

	return scan_back(scan, text, start, pos);
}

/* Text in a legacy encoding has few bytes that could be trail bytes. */
static __always_inline bool any_trail(const uint8_t *src, int vectors)
{
	vec_t least = vec_load(src);
	int i;

#pragma GCC unroll 16
	for (i = 1; i < vectors; i++)
		least = vec_min_signed(least, vec_load(src + i * VEC_BYTES));
	return vec_any_top(trail_mask(least));
}

/* Counts text that is known to be invalid; returns how far it got. */
static __always_inline size_t count_invalid(struct bs_utf8_scan *scan,
					    const uint8_t *text, size_t len,
					    size_t pos)
{
	vec_t trail = vec_splat(0), longest = vec_splat(0);

	while (len - pos >= VEC_BYTES + LOOK_AROUND) {
		size_t end = min_size(pos + BLOCK_BYTES, len - LOOK_AROUND);
		vec_t sum = vec_splat(0);

		if (end - pos == BLOCK_BYTES &&
		    !any_trail(text + pos + 1, BLOCK_VECTORS))
			pos = end;
		for (; end - pos >= VEC_BYTES; pos += VEC_BYTES) {
			vec_t lengths = trail_lengths(text + pos);

			sum = vec_add(sum, lengths);
			longest = vec_max(longest, lengths);
		}
		trail = vec_accumulate(trail, sum);
	}
	scan->trail += vec_total(trail);
	if (vec_any_top(vec_equal(longest, vec_splat(3))))
		scan->rune_bits |= 0x10000;
	return pos;
}

/* Scans @text, which is first filled from @src unless @dst is NULL. */
static void feed(struct bs_utf8_scan *scan, const uint8_t *text, size_t len,
		 uint8_t *dst, const uint8_t *src)
{
	struct chunk chunk = { text, len, dst, src, dst ? 0 : len, false };
	size_t pos;

	chunk.stream = VEC_STREAMS && dst && scan->huge && len >= STREAM_MIN;
	if (chunk.stream)
		fill(&chunk, 3 * CACHE_LINE - (uintptr_t)text % CACHE_LINE);
	else
		fill(&chunk, next_aligned(text, COPY_AHEAD));
	pos = bs_utf8_scan_seam(scan, text, len);
	if (scan_is_valid(scan)) {
		pos = bs_utf8_scan_range(scan, text, len, pos, LOOK_AROUND);
		if (scan_is_valid(scan))
			pos = count_valid(scan, &chunk, pos);
	}
	fill(&chunk, len);

	if (len - pos >= 2 * VEC_BYTES) {
		if (scan_is_valid(scan))
			pos = bs_utf8_scan_range(scan, text, len, pos,
						 pos + BSLICE_UTF_MAX +
							 VEC_BYTES);
		pos = count_invalid(scan, text, len, pos);
	}
	bs_utf8_scan_range(scan, text, len, pos, len);
	scan->bytes += len;
}

/* feed() scans the first runes one by one, and needs a full vector after them. */
#define FEED_MIN (VEC_BYTES + 2 * LOOK_AROUND)

static void vector_scan(struct bs_utf8_scan *scan, const uint8_t *src,
			size_t len)
{
	if (len < FEED_MIN)
		bs_utf8_portable.scan(scan, src, len);
	else
		feed(scan, src, len, NULL, src);
}

static void vector_copy(struct bs_utf8_scan *scan, uint8_t *dst,
			const uint8_t *src, size_t len)
{
	if (len < FEED_MIN)
		bs_utf8_portable.copy(scan, dst, src, len);
	else
		feed(scan, dst, len, dst, src);
}

#endif
