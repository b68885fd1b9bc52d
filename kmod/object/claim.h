/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_OBJECT_CLAIM_H
#define BSLICE_OBJECT_CLAIM_H

#include <linux/poll.h>

#include "object/slice_state.h"

void bslice_claim_init(struct bslice_slice *slice);
void bslice_claim_destroy(struct bslice_slice *slice);
void bslice_claim_begin(struct bslice_slice *slice);
void bslice_claim_recheck(struct bslice_slice *slice);
void bslice_claim_end(struct bslice_slice *slice);
__poll_t bslice_claim_poll(struct bslice_slice *slice);
int bslice_slice_reclaim(struct bslice_slice *slice);
int bslice_slice_scrub_for_string(struct bslice_slice *slice);
int bslice_slice_scrub(struct bslice_slice *slice, u64 end);

#endif
