// SPDX-License-Identifier: GPL-2.0-only
/* Sleeping until a wake-up, a signal or a deadline. */
#include <linux/hrtimer.h>
#include <linux/sched/signal.h>

#include "channel/deadline.h"

static int check_signals(struct bslice_deadline *deadline)
{
	if (deadline->timeout_ns && !deadline->expires)
		deadline->expires = ktime_add_safe(
			ktime_get(),
			min_t(u64, deadline->timeout_ns, KTIME_MAX));
	if (signal_pending(current))
		return deadline->timeout_ns ? -ERESTARTNOHAND : -ERESTARTSYS;
	return 0;
}

/* Checks for a signal or the deadline, in a loop that a peer could keep from sleeping. */
int bslice_deadline_check(struct bslice_deadline *deadline)
{
	int err = check_signals(deadline);

	if (!err && deadline->timeout_ns &&
	    ktime_after(ktime_get(), deadline->expires))
		return -ETIMEDOUT;
	return err;
}

/* The caller has set TASK_INTERRUPTIBLE. Returns 0 if it should look again. */
int bslice_deadline_sleep(struct bslice_deadline *deadline)
{
	int err = check_signals(deadline);

	if (err)
		return err;
	if (!deadline->timeout_ns) {
		schedule();
		return 0;
	}
	if (schedule_hrtimeout_range(&deadline->expires,
				     current->timer_slack_ns, HRTIMER_MODE_ABS))
		return 0;
	return -ETIMEDOUT;
}
