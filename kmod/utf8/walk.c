// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Walks over whole text: to skip runes, count pairs and replace bad bytes. */
#include "internal.h"

/* In valid text, every byte but a trail byte starts a rune. */
static size_t skip_valid(const uint8_t *src, size_t len, uint64_t *runes)
{
	uint64_t left = *runes;
	size_t pos = 0;

	for (; left >= WORD_BYTES && len - pos >= WORD_BYTES; pos += WORD_BYTES)
		left -= WORD_BYTES -
			word_count(word_trail(load_word(src + pos)));
	for (; pos < len && (left || is_trail(src[pos])); pos++)
		left -= !is_trail(src[pos]);
	*runes = left;
	return pos;
}

size_t bs_utf8_skip(const uint8_t *src, size_t len, uint64_t *runes, bool valid)
{
	uint64_t left = *runes;
	size_t pos = 0;
	uint32_t rune;

	if (valid)
		return skip_valid(src, len, runes);

	while (left && pos < len) {
		if (left >= WORD_BYTES && ascii_word(src + pos, len - pos)) {
			pos += WORD_BYTES;
			left -= WORD_BYTES;
		} else {
			pos += bslice_rune_decode(src + pos, len - pos, &rune);
			left--;
		}
	}
	*runes = left;
	return pos;
}

/* No sequence can hide a lead byte, so this may start at any offset. */
size_t bs_utf8_count_pairs(const uint8_t *src, size_t len, bool valid)
{
	size_t pos, pairs = 0;
	uint32_t rune;

	for (pos = 0; pos < len; pos++)
		if (src[pos] >= 0xF0)
			pairs += valid ||
				 bslice_rune_decode(src + pos, len - pos,
						    &rune) > 1;
	return pairs;
}

size_t bs_utf8_repair(uint8_t *dst, const uint8_t *src, size_t len,
		      enum bs_utf8_rule rule)
{
	size_t pos, width, stored = 0;
	uint8_t unused[WORD_BYTES];
	uint32_t rune;

	for (pos = 0; pos < len; pos += width) {
		uint8_t *out = dst ? dst + stored : unused;

		if (ascii_word(src + pos, len - pos)) {
			__builtin_memcpy(out, src + pos, WORD_BYTES);
			width = WORD_BYTES;
			stored += WORD_BYTES;
			continue;
		}
		width = bslice_rune_decode(src + pos, len - pos, &rune);
		if (width == 1 && rune == BSLICE_RUNE_ERROR)
			width = bad_length(src + pos, len - pos, rule);
		stored += bslice_rune_encode(out, rune);
	}
	return stored;
}
