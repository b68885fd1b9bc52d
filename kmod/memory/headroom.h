/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_MEMORY_HEADROOM_H
#define BSLICE_MEMORY_HEADROOM_H

#include <linux/sizes.h>
#include <linux/types.h>

#define BSLICE_HEADROOM_STEP SZ_2M

unsigned long bslice_headroom_max(void);
int bslice_headroom_check(u64 bytes);

#endif
