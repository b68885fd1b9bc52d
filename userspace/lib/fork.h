/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_LIB_FORK_H
#define BSLICE_LIB_FORK_H

#include <stdint.h>

uint32_t bslice__fork_count(void);
void bslice__lock_pools(void);
void bslice__unlock_pools(void);

#endif
