// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* From fixed-width runes and UTF-16 to UTF-8, without vectors. */
#include "units.h"

size_t bs_utf8_whole_units(const uint8_t *src, size_t units,
			   enum bs_utf8_form form)
{
	return units - (units && bs_utf8_is_utf16(form) &&
			is_high(load_unit(src, units - 1, form)));
}

static __always_inline size_t find_above(enum bs_utf8_form form,
					 const uint8_t *src, size_t units,
					 uint32_t max, uint32_t *rune)
{
	size_t pos, taken;
	uint32_t found = 0;

	for (pos = 0; pos < units; pos += taken) {
		taken = load_rune(src, pos, units, form, &found);
		if (found > max)
			break;
	}
	*rune = found;
	return pos;
}

size_t bs_utf8_find_above(const uint8_t *src, size_t units,
			  enum bs_utf8_form form, uint32_t max, uint32_t *rune)
{
	return WITH_FORM(find_above, form, src, units, max, rune);
}

static __always_inline bool is_encodable(uint32_t rune)
{
	return rune <= BSLICE_RUNE_MAX && !is_high(rune) && !is_low(rune);
}

/* The trail bytes in the UTF-8 of an encodable rune. */
static __always_inline size_t trail_bytes(uint32_t rune)
{
	return (rune >= 0x80) + (rune >= 0x800) + (rune >= FIRST_PAIRED);
}

static __always_inline size_t measure(enum bs_utf8_form form,
				      struct bs_utf8_scan *scan,
				      const uint8_t *src, size_t units)
{
	size_t pos, taken, runes = 0, trail = 0, first_bad = units;
	uint32_t rune, rune_bits = 0;

	for (pos = 0; pos < units; pos += taken, runes++) {
		taken = load_rune(src, pos, units, form, &rune);
		if (!is_encodable(rune)) {
			first_bad = min_size(first_bad, pos);
			rune = BSLICE_RUNE_ERROR;
		}
		trail += trail_bytes(rune);
		rune_bits |= rune;
	}
	scan->bytes += runes + trail;
	scan->trail += trail;
	scan->rune_bits |= rune_bits;
	return first_bad;
}

size_t bs_utf8_measure(struct bs_utf8_scan *scan, const uint8_t *src,
		       size_t units, enum bs_utf8_form form)
{
	return WITH_FORM(measure, form, scan, src, units);
}

static __always_inline size_t encode(enum bs_utf8_form form, uint8_t *dst,
				     size_t room, const uint8_t *src,
				     size_t *units)
{
	size_t count = *units, pos, taken, stored = 0;
	uint8_t unused[BSLICE_UTF_MAX];
	uint32_t rune;

	for (pos = 0; pos < count; pos += taken) {
		taken = load_rune(src, pos, count, form, &rune);
		if (room - stored < BSLICE_UTF_MAX &&
		    room - stored < bslice_rune_encode(unused, rune))
			break;
		stored += bslice_rune_encode(dst + stored, rune);
	}
	*units = pos;
	return stored;
}

size_t bs_utf8_encode(uint8_t *dst, size_t room, const uint8_t *src,
		      size_t *units, enum bs_utf8_form form)
{
	return WITH_FORM(encode, form, dst, room, src, units);
}
