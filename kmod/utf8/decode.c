// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* From UTF-8 to fixed-width runes and UTF-16, without vectors. */
#include "units.h"

static __always_inline size_t decode(enum bs_utf8_form form, uint8_t *dst,
				     size_t *units, const uint8_t *src,
				     size_t len)
{
	size_t room = *units, stored = 0, pos = 0, width, i;
	uint32_t rune;

	while (stored < room && pos < len) {
		width = bslice_rune_decode(src + pos, len - pos, &rune);
		if (bs_utf8_is_utf16(form) && rune >= FIRST_PAIRED) {
			if (room - stored < 2)
				break;
			store_unit(dst, stored++, form,
				   HIGH_BIAS + (rune >> SURROGATE_BITS));
			rune = LOW_SURROGATE | (rune & SURROGATE_MASK);
		}
		store_unit(dst, stored++, form, rune);
		pos += width;
		if (rune >= 0x80)
			continue;
		while (ascii_word(src + pos,
				  min_size(len - pos, room - stored)))
#pragma GCC unroll 8
			for (i = 0; i < WORD_BYTES; i++)
				store_unit(dst, stored++, form, src[pos++]);
	}
	*units = stored;
	return pos;
}

size_t bs_utf8_decode(void *dst, size_t *units, enum bs_utf8_form form,
		      const uint8_t *src, size_t len, bool valid)
{
	/* The plain decoder is no faster for knowing it. */
	(void)valid;

	return WITH_FORM(decode, form, dst, units, src, len);
}
