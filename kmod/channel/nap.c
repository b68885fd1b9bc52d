// SPDX-License-Identifier: GPL-2.0-only
/*
 * Fewer wake-ups for a receiver that shares its CPU with a busy sender.
 *
 * Receiving is so cheap that the scheduler lets the receiver preempt the sender at
 * every wake-up, and the two switches cost several times what a short message
 * does. So once a sender has woken it many times without sleeping, the receiver
 * naps, and lets NAP_SENDS of that sender's calls pass.
 *
 * A message from anyone else ends the nap at once. In case the sender stops, a
 * timer ends it after twice the length of the last one. If it did stop, the next
 * nap takes twice the streak, so requests that await replies are seldom held up.
 * A nap comes before the ordinary wait and has its own queue, so it can lose no
 * wake-up.
 */
#include <linux/hrtimer.h>
#include <linux/sched.h>
#include <linux/sched/prio.h>
#include <linux/sched/stat.h>

#include "channel/nap.h"

#define NAP_SENDS 128
#define MIN_LIMIT_NS (50 * NSEC_PER_USEC)
#define MAX_NAP_NS NSEC_PER_MSEC
#define MAX_SLACK_NS (50 * NSEC_PER_USEC)
#define MAX_LIMIT_NS (MAX_NAP_NS - MAX_SLACK_NS)
#define MIN_PATIENCE 16U
#define MAX_PATIENCE 65536U

void bslice_nap_init(struct bslice_nap *nap)
{
	*nap = (struct bslice_nap){ .patience = MIN_PATIENCE,
				    .limit_ns = MIN_LIMIT_NS };
	init_waitqueue_head(&nap->wait);
}

static bool on_senders_cpu(struct bslice_nap *nap)
{
	return READ_ONCE(nap->cpu) == raw_smp_processor_id();
}

static bool streak_goes_on(struct bslice_nap *nap)
{
	return READ_ONCE(nap->sender) == current->pid &&
	       READ_ONCE(nap->sleeps) == current->nvcsw && on_senders_cpu(nap);
}

/* The caller is a sender that is about to wake a reader. */
void bslice_nap_count_wake_up(struct bslice_nap *nap)
{
	if (streak_goes_on(nap)) {
		WRITE_ONCE(nap->streak, READ_ONCE(nap->streak) + 1);
		return;
	}
	WRITE_ONCE(nap->sender, current->pid);
	WRITE_ONCE(nap->sleeps, current->nvcsw);
	WRITE_ONCE(nap->cpu, raw_smp_processor_id());
	WRITE_ONCE(nap->streak, 0);
}

/* The caller has sent during a nap. If @crowded, its next message may not fit. */
void bslice_nap_count_send(struct bslice_nap *nap, bool crowded)
{
	unsigned int left = READ_ONCE(nap->sends_left);

	if (!streak_goes_on(nap)) {
		WRITE_ONCE(nap->streak, 0);
	} else if (left > 1 && !crowded) {
		WRITE_ONCE(nap->sends_left, left - 1);
		return;
	}
	WRITE_ONCE(nap->sends_left, 0);
	wake_up_interruptible_sync(&nap->wait);
}

/* Returns whether the sender was still at work when the nap ended. */
static bool sleep_while_sending(struct bslice_nap *nap)
{
	ktime_t start = ktime_get();
	unsigned int left;

	WRITE_ONCE(nap->sends_left, NAP_SENDS);
	wait_event_interruptible_hrtimeout(nap->wait, !bslice_napping(nap),
					   READ_ONCE(nap->limit_ns));
	left = xchg(&nap->sends_left, 0);
	WRITE_ONCE(nap->limit_ns, clamp_t(s64, 2 * (ktime_get() - start),
					  MIN_LIMIT_NS, MAX_LIMIT_NS));
	return !left || (left < NAP_SENDS && !single_task_running());
}

/* Timer slack would lengthen the nap, and rt_task() leaves out SCHED_DEADLINE. */
static bool may_be_delayed(const struct bslice_deadline *deadline)
{
	return current->prio >= MAX_RT_PRIO &&
	       current->timer_slack_ns <= MAX_SLACK_NS &&
	       (!deadline->timeout_ns || deadline->timeout_ns >= MAX_NAP_NS);
}

/* The caller has found no message. This may sleep, for up to MAX_NAP_NS. */
void bslice_nap_take(struct bslice_nap *nap, struct bslice_deadline *deadline)
{
	unsigned int patience = READ_ONCE(nap->patience);

	if (READ_ONCE(nap->streak) < patience || !on_senders_cpu(nap) ||
	    single_task_running() || !may_be_delayed(deadline))
		return;
	bslice_deadline_start(deadline);
	if (sleep_while_sending(nap) && READ_ONCE(nap->streak)) {
		WRITE_ONCE(nap->patience, max(patience / 2, MIN_PATIENCE));
		return;
	}
	WRITE_ONCE(nap->streak, 0);
	WRITE_ONCE(nap->patience, min(patience * 2, MAX_PATIENCE));
}
