// SPDX-License-Identifier: GPL-2.0-only
/*
 * From fixed-width runes or UTF-16 to a new string. One pass finds its length and
 * facts, and a second stores it. Both read a snapshot, so they agree.
 */
#include "simd/simd.h"
#include "text/builder.h"
#include "text/transcode.h"
#include "yield.h"

/*
 * Points *@chunk at the units from byte @pos of @src, and returns how many follow
 * there as whole runes. A rune that straddles two folios goes in @spare.
 */
static size_t unit_chunk(const struct bslice_range *src, u64 pos,
			 enum bs_utf8_form form, u8 spare[sizeof(u32)],
			 u8 **chunk)
{
	unsigned int size = bs_utf8_unit_size(form);
	size_t len = bslice_range_chunk(src, pos, U64_MAX, chunk);

	if (len < sizeof(u32)) {
		len = min_t(u64, sizeof(u32), src->len - pos);
		bslice_range_read(src, pos, spare, len);
		*chunk = spare;
	}
	if (pos + len == src->len)
		return len / size;
	return bs_utf8_whole_units(*chunk, len / size, form);
}

/* Adds a chunk, which starts at unit @index, to @scan, unless @from refuses it. */
static int measure_chunk(struct bs_utf8_scan *scan,
			 const struct bslice_encoding *from, const u8 *chunk,
			 size_t units, u64 index)
{
	size_t bad = bslice_simd_measure(scan, chunk, units, from->form);
	size_t end = from->strict ? bad : units, fit = end;
	struct bs_utf8_facts facts;
	u32 rune;

	/* The kind says nothing of the values that were replaced. */
	bs_utf8_scan_finish(scan, &facts);
	if (from->max &&
	    (bad < units || bs_utf8_kind_max(facts.kind) > from->max))
		fit = bs_utf8_find_above(chunk, end, from->form, from->max,
					 &rune);
	if (fit == units)
		return 0;
	/* Fetch the refused rune: it is never zero, so it is the first above 0. */
	bs_utf8_find_above(chunk + fit * bs_utf8_unit_size(from->form),
			   units - fit, from->form, 0, &rune);
	return bslice_encoding_refuse(from, index + fit, rune);
}

static int measure_units(struct bs_utf8_scan *scan,
			 const struct bslice_encoding *from,
			 const struct bslice_range *src)
{
	unsigned int size = bs_utf8_unit_size(from->form);
	u8 *chunk, spare[sizeof(u32)];
	u64 pos, units;
	int err = 0;

	bs_utf8_scan_init(scan, src->len);
	for (pos = 0; pos < src->len && !err; pos += units * size) {
		units = unit_chunk(src, pos, from->form, spare, &chunk);
		err = measure_chunk(scan, from, chunk, units, pos / size);
		if (!err)
			err = bslice_yield_or_stop();
	}
	return err;
}

static int fill_utf8(const struct bslice_range *dst,
		     const struct bslice_range *src, enum bs_utf8_form form)
{
	u8 *from, *to, spare_in[sizeof(u32)], spare_out[BSLICE_UTF_MAX];
	u64 pos = 0, done = 0;
	int err = 0;

	while (done < dst->len && pos < src->len && !err) {
		size_t units = unit_chunk(src, pos, form, spare_in, &from);
		size_t room = bslice_range_chunk(dst, done, U64_MAX, &to);
		size_t stored;

		/* A rune could straddle two folios. */
		if (room < BSLICE_UTF_MAX) {
			room = min_t(u64, BSLICE_UTF_MAX, dst->len - done);
			to = spare_out;
		}
		stored = bslice_simd_encode(to, room, from, &units, form);
		if (!stored)
			break;
		if (to == spare_out)
			bslice_range_write(dst, done, spare_out, stored);
		pos += units * bs_utf8_unit_size(form);
		done += stored;
		err = bslice_yield_or_stop();
	}
	/* If the passes disagreed, the string would show memory never written. */
	if (!err && WARN_ON_ONCE(done != dst->len || pos != src->len))
		return -EIO;
	return err;
}

/* Returns the string or an ERR_PTR(). @src may be replaced by a snapshot. */
struct bslice_string *bslice_encode(struct bslice_operand *src,
				    const struct bslice_encoding *from)
{
	struct bslice_builder builder;
	struct bs_utf8_facts facts;
	struct bs_utf8_scan scan;
	int err;

	if (src->range.len % bs_utf8_unit_size(from->form))
		return ERR_PTR(-EINVAL);
	err = bslice_operand_snapshot(src);
	if (err)
		return ERR_PTR(err);
	err = measure_units(&scan, from, &src->range);
	if (err)
		return ERR_PTR(err);
	err = bslice_builder_start(&builder, scan.bytes);
	if (err)
		return ERR_PTR(err);

	bs_utf8_scan_finish(&scan, &facts);
	bs_utf8_scan_known(&builder.scan, &facts, scan.bytes);
	err = fill_utf8(&builder.range, &src->range, from->form);
	return bslice_builder_finish(&builder, err);
}
