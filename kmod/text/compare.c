// SPDX-License-Identifier: GPL-2.0-only
/* Comparing and hashing bytes in place. */
#include <linux/random.h>
#include <linux/siphash.h>

#include "text/compare.h"
#include "yield.h"

/* The bytes that either job keeps on the stack. */
#define STACK_BYTES 512

static siphash_key_t hash_key __ro_after_init;

void __init bslice_hash_init(void)
{
	get_random_bytes(&hash_key, sizeof(hash_key));
}

/*
 * siphash() needs contiguous input, so this chains it over blocks. They have a
 * fixed size, so that the result does not depend on where the folios end.
 */
int bslice_hash(const struct bslice_operand *src, u64 *hash)
{
	struct bslice_string *whole = bslice_whole_string(src);
	const struct bslice_range *range = &src->range;
	struct {
		u64 chain;
		u8 bytes[STACK_BYTES - sizeof(u64)];
	} block;
	u64 pos = 0;

	*hash = whole ? READ_ONCE(whole->hash) : 0;
	if (*hash)
		return 0;

	block.chain = range->len;
	do {
		size_t n = min_t(u64, range->len - pos, sizeof(block.bytes));
		int err = bslice_range_read(range, pos, block.bytes, n);

		if (!err)
			err = bslice_yield_or_stop();
		if (err)
			return err;
		block.chain = siphash(&block, sizeof(block.chain) + n,
				      &hash_key);
		pos += n;
	} while (pos < range->len);

	/* In a string, zero means that there is no hash yet. */
	*hash = block.chain ?: 1;
	if (whole)
		WRITE_ONCE(whole->hash, *hash);
	return 0;
}

static bool same_start(const struct bslice_range *a,
		       const struct bslice_range *b)
{
	return !a->is_user && !b->is_user && a->array == b->array &&
	       a->flat == b->flat && a->offset == b->offset;
}

int bslice_compare(const struct bslice_range *a, const struct bslice_range *b,
		   s64 *order)
{
	u64 pos = 0, common = same_start(a, b) ? 0 : min(a->len, b->len);
	u8 bounce[2][STACK_BYTES / 2];
	s64 diff = 0;

	while (pos < common && !diff) {
		u8 *chunk_a, *chunk_b;
		ssize_t n, m;
		int err;

		n = bslice_range_peek(a, pos, bounce[0], sizeof(bounce[0]),
				      &chunk_a);
		m = bslice_range_peek(b, pos, bounce[1], sizeof(bounce[1]),
				      &chunk_b);
		err = bslice_yield_or_stop();
		if (err)
			return err;
		n = min(n, m);
		if (n < 0)
			return n;
		diff = memcmp(chunk_a, chunk_b, n);
		pos += n;
	}
	if (!diff)
		diff = a->len - b->len;
	*order = clamp_t(s64, diff, -1, 1);
	return 0;
}
