/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_LIB_MAPPING_H
#define BSLICE_LIB_MAPPING_H

#include <bslice.h>

/* The zeros that follow a padded string: a NUL, and what a SIMD parser may read. */
#define PADDING (1 + 64)

extern const uint8_t bslice__no_bytes[PADDING];

bool bslice__can_map(const struct bslice_buf *buf);
int bslice__map(struct bslice_buf *buf);
int bslice__remap(struct bslice_buf *buf, int prot);

#endif
