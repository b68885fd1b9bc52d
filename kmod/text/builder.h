/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_TEXT_BUILDER_H
#define BSLICE_TEXT_BUILDER_H

#include "text/operand.h"

/* A string that is being written, and that nobody else can see yet. */
struct bslice_builder {
	struct bslice_string *string;
	struct bslice_range range;
	struct bs_utf8_scan scan;
	/* The bytes that bslice_builder_add() has stored. */
	u64 filled;
};

int bslice_builder_start(struct bslice_builder *builder, u64 len);
int bslice_builder_add(struct bslice_builder *builder,
		       const struct bslice_operand *src);
struct bslice_string *bslice_builder_finish(struct bslice_builder *builder,
					    int err);

struct bslice_string *bslice_string_join(const struct bslice_operand *parts,
					 size_t count, u64 len);
struct bslice_string *bslice_string_copy(const struct bslice_operand *src);
struct bslice_string *bslice_string_from(const struct bslice_operand *src);

#endif
