/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_MEMORY_LIMITS_H
#define BSLICE_MEMORY_LIMITS_H

extern unsigned long bslice_user_limit;
extern unsigned long bslice_total_limit;

void bslice_limits_init(void);

#endif
