/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_LIB_MAPPING_H
#define BSLICE_LIB_MAPPING_H

#include <bslice.h>
#include <sys/uio.h>

bool bslice__can_map(const struct bslice_buf *buf);
int bslice__map(struct bslice_buf *buf);
int bslice__remap(struct bslice_buf *buf, int prot);

/* For the Python package, which has the library compiled in. */
bool bslice__addresses_kept(const struct bslice_buf *buf);
struct iovec bslice__keep_addresses(struct bslice_buf *buf);
void bslice__stop_keeping_addresses(struct bslice_buf *buf);

#endif
