// SPDX-License-Identifier: MIT
/*
 * Programs have the public structs compiled in, and the inline functions reach
 * into priv, so the build fails if a size or an offset changes.
 */
#include <bslice.h>

#define IS_64 (sizeof(void *) == 8)
#define BY_WORD_SIZE(if_64, if_32) (IS_64 * (if_64) + !IS_64 * (if_32))

#define SIZE(type, if_64, if_32)                                          \
	_Static_assert(sizeof(struct type) == BY_WORD_SIZE(if_64, if_32), \
		       "the size of struct " #type " has changed")

#define FIELD(type, field, if_64, if_32)                   \
	_Static_assert(offsetof(struct type, field) ==     \
			       BY_WORD_SIZE(if_64, if_32), \
		       #type "." #field " has moved")

SIZE(bslice_view, 24, 12);
FIELD(bslice_view, ptr, 0, 0);
FIELD(bslice_view, len, 8, 4);
FIELD(bslice_view, cap, 16, 8);

SIZE(bslice_rune, 16, 12);
FIELD(bslice_rune, offset, 0, 0);
FIELD(bslice_rune, value, 8, 4);
FIELD(bslice_rune, width, 12, 8);

/* 32-bit ABIs that align a uint64_t to 8 bytes have 4 of padding before priv. */
#define PAD (_Alignof(uint64_t) - 4)

SIZE(bslice_buf, 112, 84 + PAD);
FIELD(bslice_buf, ptr, 0, 0);
FIELD(bslice_buf, len, 8, 4);
FIELD(bslice_buf, cap, 16, 8);
FIELD(bslice_buf, type, 24, 12);
FIELD(bslice_buf, rights, 28, 16);
FIELD(bslice_buf, priv.limit, 32, 20 + PAD);

SIZE(bslice_tmp, 144, 116 + PAD);
FIELD(bslice_tmp, buf, 0, 0);
FIELD(bslice_tmp, bytes, 112, 84 + PAD);

SIZE(bslice_outgoing, 16, 12);
FIELD(bslice_outgoing, rights, 8, 4);
FIELD(bslice_outgoing, flags, 12, 8);

SIZE(bslice_incoming, 24, 12);
FIELD(bslice_incoming, max_len, 8, 4);
FIELD(bslice_incoming, type, 16, 8);

SIZE(bslice_message, 72, 64);
FIELD(bslice_message, len, 8, 4);
FIELD(bslice_message, tag, 16, 8);
FIELD(bslice_message, badge, 24, 16);
FIELD(bslice_message, facts, 32, 24);
FIELD(bslice_message, attached, 56, 48);
FIELD(bslice_message, flags, 60, 52);
FIELD(bslice_message, reserved, 60, 52);

SIZE(bslice_scanner, 64, 64);
FIELD(bslice_scanner, len, 0, 0);
FIELD(bslice_scanner, pending, 8, 8);
