/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_NAP_H
#define BSLICE_CHANNEL_NAP_H

#include <linux/wait.h>

#include "channel/deadline.h"

/* No lock guards these. A race can only make one nap needless, or end it early or late. */
struct bslice_nap {
	wait_queue_head_t wait;
	/* While a reader naps, the sends that it will let pass; else 0. */
	unsigned int sends_left;
	/* The last sender to wake a reader, how often it had slept, and its CPU. */
	pid_t sender;
	unsigned long sleeps;
	int cpu;
	/* The wake-ups that it has made since it last slept. */
	unsigned int streak;
	/* The streak that it takes to start napping. */
	unsigned int patience;
	/* The longest that the next nap may last. */
	unsigned long limit_ns;
};

void bslice_nap_init(struct bslice_nap *nap);
void bslice_nap_count_wake_up(struct bslice_nap *nap);
void bslice_nap_count_send(struct bslice_nap *nap, bool crowded);
void bslice_nap_take(struct bslice_nap *nap, struct bslice_deadline *deadline);

static inline bool bslice_napping(struct bslice_nap *nap)
{
	return READ_ONCE(nap->sends_left);
}

#endif
