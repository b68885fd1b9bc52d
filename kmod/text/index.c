// SPDX-License-Identifier: GPL-2.0-only
/*
 * The index of a text, which finds a rune quickly and gives the facts of any part.
 *
 * The text is cut into blocks, each at the first rune that starts at or after a
 * multiple of BLOCK_LEN. No well-formed sequence crosses such a cut, so the facts
 * of a part are those of the blocks within it, plus a scan of what is left over at
 * its two ends.
 */
#include <linux/cred.h>

#include "memory/account.h"
#include "simd/simd.h"
#include "text/index.h"
#include "text/scan.h"
#include "text/walk.h"
#include "yield.h"

/*
 * This makes the index 0.8% of the text, and still under 2% when the allocator
 * rounds it up to a power of two.
 */
#define BLOCK_LEN 1024

/* What a block may hold: a bad byte, or a rune of at least each kind above ASCII. */
#define TRAIT_INVALID 0
#define TRAITS 4
static_assert(BS_UTF8_ASCII == TRAIT_INVALID && BS_UTF8_UCS4 == TRAITS - 1);

#define GAP_BITS 5
#define GAPS_BITS (TRAITS * GAP_BITS)
static_assert(BSLICE_LEN_MAX / BLOCK_LEN < BIT_ULL(BIT(GAP_BITS) - 1));

struct block {
	/* The runes before the block. */
	u64 runes : 40;
	/* How far past its multiple of BLOCK_LEN it starts. */
	u64 skew : 2;
	/*
	 * For each trait, fls() of the distance to the next block that has it: 0
	 * for this block. So a search takes a step for each bit of the distance.
	 */
	u64 gaps : GAPS_BITS;
};

struct bslice_index {
	/* Where the text is in its array. */
	u64 offset;
	u64 len;
	kuid_t user;
	/* One more than the text has, which marks the end. */
	struct block blocks[];
};

static size_t block_count(u64 len)
{
	return DIV_ROUND_UP(len, BLOCK_LEN);
}

static size_t index_size(u64 len)
{
	return sizeof(struct bslice_index) +
	       (block_count(len) + 1) * sizeof(struct block);
}

static u64 block_start(const struct bslice_index *index, size_t block)
{
	return min_t(u64, block * BLOCK_LEN + index->blocks[block].skew,
		     index->len);
}

void bslice_index_free(struct bslice_index *index)
{
	if (index)
		bslice_free(index->user, index, index_size(index->len));
}

static unsigned int skew_at(const struct bslice_range *text, u64 pos)
{
	unsigned int width;
	u64 start;

	if (pos >= text->len)
		return 0;
	start = bslice_walk_rune_around(text, pos, &width);
	return start < pos ? start + width - pos : 0;
}

/* The scanner is the quickest way to count, since it has the vector code. */
static void scan_block(const struct bslice_range *text, u64 pos, u64 end,
		       struct bs_utf8_facts *facts)
{
	struct bs_utf8_scan scan;

	bs_utf8_scan_init(&scan, text->len);
	while (pos < end) {
		u8 *chunk;
		size_t len = bslice_range_chunk(text, pos, end - pos, &chunk);

		bslice_simd_scan(&scan, chunk, len);
		pos += len;
	}
	bs_utf8_scan_finish(&scan, facts);
}

/* Leaves a bit for each trait in the gaps, for fill_gaps(). */
static int scan_blocks(struct bslice_index *index,
		       const struct bslice_range *text)
{
	size_t i, count = block_count(text->len);
	struct block *blocks = index->blocks;
	int err = 0;

	blocks[0] = (struct block){};
	for (i = 0; i < count && !err; i++) {
		struct bs_utf8_facts facts;

		blocks[i + 1] = (struct block){
			.skew = skew_at(text, (i + 1) * BLOCK_LEN)
		};
		scan_block(text, block_start(index, i),
			   block_start(index, i + 1), &facts);
		blocks[i + 1].runes = blocks[i].runes + facts.runes;
		blocks[i].gaps = (BIT(facts.kind + 1) - 2) |
				 (facts.first_invalid != BS_UTF8_VALID);
		err = bslice_yield_or_stop();
	}
	return err;
}

static void fill_gaps(struct bslice_index *index)
{
	size_t i = block_count(index->len);
	size_t next[TRAITS] = { i, i, i, i };

	while (i--) {
		unsigned int trait, has = index->blocks[i].gaps, gaps = 0;

		for (trait = 0; trait < TRAITS; trait++) {
			if (has & BIT(trait))
				next[trait] = i;
			gaps |= fls(next[trait] - i) << trait * GAP_BITS;
		}
		index->blocks[i].gaps = gaps;
		if (i % BLOCK_LEN == 0)
			cond_resched();
	}
}

/* Returns NULL if there is no memory, or a signal ends the call. */
struct bslice_index *bslice_index_build(const struct bslice_range *text)
{
	struct bslice_index *index = bslice_alloc(current_uid(),
						  index_size(text->len));

	if (IS_ERR(index))
		return NULL;
	*index = (struct bslice_index){ text->offset, text->len,
					current_uid() };
	if (scan_blocks(index, text)) {
		bslice_index_free(index);
		return NULL;
	}
	fill_gaps(index);
	return index;
}

/* The first block from @block on that has @trait, or one at or past @end. */
static size_t find_trait(const struct bslice_index *index, unsigned int trait,
			 size_t block, size_t end)
{
	while (block < end) {
		unsigned int gap = index->blocks[block].gaps >>
					   trait * GAP_BITS &
				   (BIT(GAP_BITS) - 1);

		if (!gap)
			break;
		block += BIT(gap - 1);
	}
	return block;
}

/* The last block that starts at or before @pos of the text. */
static size_t block_at(const struct bslice_index *index, u64 pos)
{
	size_t block = pos / BLOCK_LEN;

	if (pos == index->len)
		return block_count(pos);
	return block - (block_start(index, block) > pos);
}

/* @part is at least BSLICE_INDEX_MIN_LEN long, so it holds a whole block. */
static struct bslice_index_view view_of(const struct bslice_index *index,
					const struct bslice_range *part)
{
	u64 offset = part->offset - index->offset;

	return (struct bslice_index_view){
		.index = index,
		.offset = offset,
		.first = block_count(offset),
		.last = block_at(index, offset + part->len),
	};
}

static u64 view_start(const struct bslice_index_view *view, size_t block)
{
	return block_start(view->index, block) - view->offset;
}

/* Adds the bytes of @part from @pos to @end to @facts, which has all before them. */
static int add_scanned(struct bs_utf8_facts *facts,
		       const struct bslice_range *part, u64 pos, u64 end)
{
	struct bslice_range range = bslice_subrange(part, pos, end - pos);
	struct bs_utf8_facts found;
	int err;

	err = bslice_scan(&range, &found);
	if (err)
		return err;
	facts->runes += found.runes;
	facts->kind = max(facts->kind, found.kind);
	if (facts->first_invalid == BS_UTF8_VALID &&
	    found.first_invalid != BS_UTF8_VALID)
		facts->first_invalid = pos + found.first_invalid;
	return 0;
}

/* The same for the whole blocks of @part. */
static int add_blocks(struct bs_utf8_facts *facts,
		      const struct bslice_range *part,
		      const struct bslice_index_view *view)
{
	const struct bslice_index *index = view->index;
	u64 runes = facts->runes + index->blocks[view->last].runes -
		    index->blocks[view->first].runes;
	size_t bad = find_trait(index, TRAIT_INVALID, view->first, view->last);
	int err = 0;

	if (bad < view->last && facts->first_invalid == BS_UTF8_VALID)
		err = add_scanned(facts, part, view_start(view, bad),
				  view_start(view, bad + 1));
	while (facts->kind != BS_UTF8_UCS4 &&
	       find_trait(index, facts->kind + 1, view->first, view->last) <
		       view->last)
		facts->kind++;
	facts->runes = runes;
	return err;
}

int bslice_index_facts(const struct bslice_index *index,
		       const struct bslice_range *part,
		       struct bs_utf8_facts *facts)
{
	struct bslice_index_view view = view_of(index, part);
	int err;

	*facts = (struct bs_utf8_facts){ .first_invalid = BS_UTF8_VALID };
	err = add_scanned(facts, part, 0, view_start(&view, view.first));
	if (err)
		return err;
	err = add_blocks(facts, part, &view);
	if (err)
		return err;
	return add_scanned(facts, part, view_start(&view, view.last),
			   part->len);
}

/* @valid says whether @part is. */
int bslice_index_view_init(struct bslice_index_view *view,
			   const struct bslice_index *index,
			   const struct bslice_range *part, bool valid)
{
	s64 before;

	*view = view_of(index, part);
	before = bslice_walk_count(part, valid, 0,
				   view_start(view, view->first));
	view->rune_shift = index->blocks[view->first].runes - before;
	return before < 0 ? before : 0;
}

static struct bslice_rune_position
position_of(const struct bslice_index_view *view, size_t block)
{
	return (struct bslice_rune_position){
		.pos = view_start(view, block),
		.rune = view->index->blocks[block].runes - view->rune_shift,
	};
}

/* These two give the nearest start of a block that is not later, or of the part. */
struct bslice_rune_position
bslice_index_before_rune(const struct bslice_index_view *view, u64 rune)
{
	const struct block *blocks = view->index->blocks;
	size_t low = view->first, high = view->last;

	if (position_of(view, low).rune > rune)
		return (struct bslice_rune_position){};
	rune += view->rune_shift;
	while (low < high) {
		size_t middle = high - (high - low) / 2;

		if ((u64)blocks[middle].runes <= rune)
			low = middle;
		else
			high = middle - 1;
	}
	return position_of(view, low);
}

struct bslice_rune_position
bslice_index_before_byte(const struct bslice_index_view *view, u64 pos)
{
	size_t block = block_at(view->index, view->offset + pos);

	if (block < view->first)
		return (struct bslice_rune_position){};
	return position_of(view, block);
}
