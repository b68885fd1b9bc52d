/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_MEMORY_ACCOUNT_H
#define BSLICE_MEMORY_ACCOUNT_H

#include <linux/gfp.h>
#include <linux/uidgid.h>

#include "memory/counters.h"

/* Charged to the caller's cgroup, and fails where it would call the OOM killer. */
#define BSLICE_GFP (GFP_KERNEL_ACCOUNT | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

int bslice_account_init(void);
void bslice_account_exit(void);

int bslice_charge(kuid_t user, size_t bytes);
void bslice_uncharge(kuid_t user, size_t bytes);
int bslice_could_afford(size_t bytes);
bool bslice_could_ever_afford(u64 bytes);
void *bslice_alloc(kuid_t user, size_t size);
void bslice_free(kuid_t user, void *ptr, size_t size);

#endif
