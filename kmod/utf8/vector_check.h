/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * UTF-8 validation, a vector at a time. Like the other vector_*.h, this is
 * written in the vec_*() operations that avx2.c and neon.c each define.
 *
 * A byte's neighbours come from loading the same text again at another offset,
 * which leaves the shuffle unit to the table lookups.
 */
#ifndef BSLICE_UTF8_VECTOR_CHECK_H
#define BSLICE_UTF8_VECTOR_CHECK_H

/* Sets the top bit of the bytes that are at least @min: (byte + 256 - @min) / 2. */
static __always_inline vec_t reaches(vec_t bytes, uint8_t min)
{
	return vec_average_up(bytes, vec_splat(0xFF - min));
}

/* Trail bytes, 0x80 to 0xBF, are the lowest of all when taken as signed. */
static __always_inline vec_t trail_mask(vec_t bytes)
{
	return vec_less_signed(bytes, vec_splat(0xC0));
}

/*
 * What can be wrong with two adjacent bytes. Three nibbles each look up the
 * faults that they could be part of, and a fault is real if all three agree.
 * The method is from Keiser and Lemire, "Validating UTF-8 in less than one
 * instruction per byte".
 */
enum pair_fault {
	NO_TRAIL = 0x01, /* C0..FF, then no trail byte */
	NO_LEAD = 0x02, /* 00..7F 80..BF */
	LONG_2 = 0x04, /* C0..C1 80..BF */
	LONG_3 = 0x08, /* E0 80..9F */
	SURROGATE = 0x10, /* ED A0..BF */
	RANGE_8X = 0x20, /* F0 or F5..FF, then 80..8F */
	RANGE_9X = 0x40, /* F4..FF 90..BF */
	TWO_TRAILS = 0x80, /* 80..BF 80..BF: right only late in a sequence */

	ANY_LOW = NO_TRAIL | NO_LEAD | TWO_TRAILS,
	PAST_F4 = ANY_LOW | RANGE_8X | RANGE_9X,
	ANY_TRAIL = NO_LEAD | LONG_2 | TWO_TRAILS,
};

static const uint8_t faults_by_first_high[16] = {
	[0x0 ... 0x7] = NO_LEAD,
	[0x8 ... 0xB] = TWO_TRAILS,
	[0xC] = NO_TRAIL | LONG_2,
	[0xD] = NO_TRAIL,
	[0xE] = NO_TRAIL | LONG_3 | SURROGATE,
	[0xF] = NO_TRAIL | RANGE_8X | RANGE_9X,
};

static const uint8_t faults_by_first_low[16] = {
	[0x0] = ANY_LOW | LONG_2 | LONG_3 | RANGE_8X,
	[0x1] = ANY_LOW | LONG_2,
	[0x2 ... 0x3] = ANY_LOW,
	[0x4] = ANY_LOW | RANGE_9X,
	[0x5 ... 0xC] = PAST_F4,
	[0xD] = PAST_F4 | SURROGATE,
	[0xE ... 0xF] = PAST_F4,
};

static const uint8_t faults_by_second_high[16] = {
	[0x0 ... 0x7] = NO_TRAIL,
	[0x8] = ANY_TRAIL | LONG_3 | RANGE_8X,
	[0x9] = ANY_TRAIL | LONG_3 | RANGE_9X,
	[0xA ... 0xB] = ANY_TRAIL | SURROGATE | RANGE_9X,
	[0xC ... 0xF] = NO_TRAIL,
};

static __always_inline vec_t pair_faults(vec_t first, vec_t second)
{
	return vec_lookup(faults_by_first_high, vec_shr(first, 4)) &
	       vec_lookup(faults_by_first_low, first & vec_splat(0x0F)) &
	       vec_lookup(faults_by_second_high, vec_shr(second, 4));
}

/*
 * For any text: the number of trail bytes in the well-formed sequence that
 * starts at each byte, or 0 if none does. Reads 3 bytes past the vector.
 */
static __always_inline vec_t trail_lengths(const uint8_t *src)
{
	static const uint8_t wanted_by_high[16] = { [0xC] = 1, 1, 2, 3 };
	vec_t lead = vec_load(src);
	vec_t wanted = vec_lookup(wanted_by_high, vec_shr(lead, 4));
	vec_t faults = pair_faults(lead, vec_load(src + 1));
	vec_t third = trail_mask(vec_load(src + 2));
	vec_t fourth = trail_mask(vec_load(src + 3)) & third;
	vec_t found = vec_sub(vec_sub(vec_splat(1), third), fourth);

	return wanted & vec_equal(faults, vec_splat(0)) &
	       ~vec_less_signed(found, wanted);
}

/*
 * Most text needs only some of UTF-8's rules, so check_N() validates a vector
 * whose sequences are at most N bytes long. Each byte is checked against the 3
 * before it. So if the last sequence is truncated, or the last byte is an
 * illegal lead byte, that shows only in the next vector.
 */
struct check {
	vec_t faults; /* an error: any bit in check_4(), else the top bit */
	vec_t least_lead; /* 0x80 if the overlong lead C0 or C1 was seen */
	vec_t trail; /* how many trail bytes each lane has seen */
};

static __always_inline void check_2(struct check *check, const uint8_t *src)
{
	vec_t trail = trail_mask(vec_load(src));
	vec_t wanted = reaches(vec_load(src - 1), 0xC0);

	check->faults |= wanted ^ trail;
	check->least_lead = vec_min_signed(check->least_lead, wanted);
	check->trail = vec_sub(check->trail, trail);
}

/*
 * Only A0..BF may follow E0, and only 80..9F may follow ED. The previous byte
 * looks up an offset and a limit, so that the one comparison that finds trail
 * bytes also enforces those two ranges.
 */
static __always_inline void check_3(struct check *check, const uint8_t *src)
{
	static const uint8_t shift[16] = { [0xE0 - 0xDF] = 0x100 - 0x20 };
	static const uint8_t limit[16] = {
		[0] = 0xC0,
		[0xE0 - 0xDF] = 0xA0,
		[0xE1 - 0xDF ... 0xEC - 0xDF] = 0xC0,
		[0xED - 0xDF] = 0xA0,
		[0xEE - 0xDF] = 0xC0,
	};
	vec_t before = vec_load(src - 1);
	vec_t row = vec_wrap_index(vec_sub_sat(before, vec_splat(0xDF)));
	vec_t moved = vec_add(vec_load(src), vec_lookup(shift, row));
	vec_t trail = vec_less_signed(moved, vec_lookup(limit, row));
	vec_t wanted = reaches(before, 0xC0);

	check->faults |= (wanted | reaches(vec_load(src - 2), 0xE0)) ^ trail;
	check->least_lead = vec_min_signed(check->least_lead, wanted);
	check->trail = vec_sub(check->trail, trail);
}

static __always_inline void check_4(struct check *check, const uint8_t *src)
{
	vec_t bytes = vec_load(src);
	vec_t late = reaches(vec_load(src - 2), 0xE0) |
		     reaches(vec_load(src - 3), 0xF0);

	check->faults |= pair_faults(vec_load(src - 1), bytes) ^
			 (late & vec_splat(TWO_TRAILS));
	check->trail = vec_sub(check->trail, trail_mask(bytes));
}

/*
 * Whether @vectors vectors pass, given that no lead byte in them or in the 3
 * bytes before calls for more than @longest bytes. Counts their trail bytes.
 */
static __always_inline bool check_vectors(const uint8_t *src, int vectors,
					  int longest, vec_t *trail)
{
	struct check check = { vec_splat(0), vec_splat(0), vec_splat(0) };
	vec_t overlong;
	int i;

	/* Stop GCC from hoisting the loads that the checks share: they spill. */
	__asm__("" : "+r"(src) : "X"(longest));
#pragma GCC unroll 16
	for (i = 0; i < vectors; i++, src += VEC_BYTES) {
		if (longest == 2)
			check_2(&check, src);
		else if (longest == 3)
			check_3(&check, src);
		else
			check_4(&check, src);
		/* Stop GCC from deferring these: it runs out of registers. */
		vec_settle(&check.faults);
		vec_settle(&check.least_lead);
		vec_settle(&check.trail);
	}
	*trail = check.trail;
	if (longest == 4)
		return !vec_any(check.faults);
	overlong = vec_equal(check.least_lead, vec_splat(0x80));
	return !vec_any_top(check.faults | overlong);
}

#endif
