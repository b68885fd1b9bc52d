/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_TEXT_TRANSCODE_H
#define BSLICE_TEXT_TRANSCODE_H

#include "text/operand.h"

/* The bytes in a buffer that converted text passes through. It fits in L1. */
#define BSLICE_TRANSCODE_BUFFER (4 * BSLICE_BOUNCE)

/* The side of a conversion that is not UTF-8, and the runes allowed in it. */
struct bslice_encoding {
	enum bs_utf8_form form;
	/* The largest rune allowed, or 0 for any that @form holds. */
	u32 max;
	/* Refuse what UTF-8 cannot encode, instead of replacing it. */
	bool strict;
	/* Filled in with EILSEQ. */
	struct bslice_misfit *misfit;
};

static inline u32 bslice_encoding_max(const struct bslice_encoding *encoding)
{
	u32 largest =
		bs_utf8_is_utf16(encoding->form) ?
			BSLICE_RUNE_MAX :
			(u32)(BIT_ULL(encoding->form * BITS_PER_BYTE) - 1);

	return min_not_zero(encoding->max, largest);
}

static inline int bslice_encoding_refuse(const struct bslice_encoding *encoding,
					 u64 index, u32 rune)
{
	*encoding->misfit = (struct bslice_misfit){ .index = index,
						    .rune = rune };
	return -EILSEQ;
}

/* decode.c */
enum bs_utf8_form bslice_narrowest_form(enum bs_utf8_kind kind);
s64 bslice_decoded_units(const struct bslice_range *text,
			 const struct bs_utf8_facts *facts,
			 enum bs_utf8_form form);
int bslice_decode(const struct bslice_range *dst,
		  const struct bslice_encoding *to,
		  const struct bslice_range *text,
		  const struct bs_utf8_facts *facts);

/* encode.c */
struct bslice_string *bslice_encode(struct bslice_operand *src,
				    const struct bslice_encoding *from);

/* transcode.c */
int bslice_copy_runes(const struct bslice_range *dst,
		      const struct bslice_encoding *to,
		      struct bslice_operand *src, unsigned int width,
		      u64 *copied);

#endif
