/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_DEADLINE_H
#define BSLICE_CHANNEL_DEADLINE_H

#include <linux/ktime.h>

/* How long one call may wait, in all. */
struct bslice_deadline {
	bool nowait;
	/* 0 for no limit. */
	u64 timeout_ns;
	/* Not set until the call has to wait, so that other calls read no clock. */
	ktime_t expires;
};

int bslice_deadline_check(struct bslice_deadline *deadline);
int bslice_deadline_sleep(struct bslice_deadline *deadline);

#endif
