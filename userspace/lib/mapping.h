/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_LIB_MAPPING_H
#define BSLICE_LIB_MAPPING_H

#include <bslice.h>

bool bslice__can_map(const struct bslice_buf *buf);
int bslice__map(struct bslice_buf *buf);
int bslice__remap(struct bslice_buf *buf, int prot);

#endif
