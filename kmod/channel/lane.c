// SPDX-License-Identifier: GPL-2.0-only
/* The life of a lane, and the calls of its sender. */
#include <linux/cred.h>

#include "channel/badge.h"
#include "channel/lane.h"
#include "channel/report.h"
#include "channel/sender.h"
#include "utf8/utf8.h"

static void lane_free(struct bslice_lane *lane)
{
	bslice_array_put(lane->cursor_page, false);
	bslice_array_put(lane->array, false);
	bslice_sender_unref(lane->sender);
	bslice_free(lane->user, lane, sizeof(*lane));
}

/*
 * A send-only sender gets one lane, once. Mappings keep a closed lane's memory, so it
 * could otherwise hold any amount.
 */
static bool may_have_lane(struct bslice_sender *sender)
{
	if (sender->send_only)
		return !READ_ONCE(sender->lanes) &&
		       !READ_ONCE(sender->had_lane);
	return READ_ONCE(sender->lanes) < BSLICE_LANES_MAX;
}

static int count_lane(struct bslice_sender *sender)
{
	struct bslice_channel *channel = sender->channel;
	int err = 0;

	if (mutex_lock_killable(&channel->send_lock))
		return -EINTR;
	if (channel->lanes.closed || sender->cut_off) {
		err = -EPIPE;
	} else if (!may_have_lane(sender)) {
		err = -ENOSPC;
	} else {
		WRITE_ONCE(sender->lanes, sender->lanes + 1);
		WRITE_ONCE(channel->lanes.open, channel->lanes.open + 1);
	}
	mutex_unlock(&channel->send_lock);
	return err;
}

/* The new lane is parked. */
struct bslice_lane *bslice_lane_alloc(struct bslice_sender *sender,
				      u64 capacity)
{
	struct bslice_lane *lane;
	int err;

	if (capacity > (sender->send_only ? BSLICE_LANE_CAPACITY_DEFAULT :
					    BSLICE_LANE_CAPACITY_MAX))
		return ERR_PTR(-EFBIG);
	capacity = roundup_pow_of_two(
		PAGE_ALIGN(capacity ? capacity : BSLICE_LANE_CAPACITY_DEFAULT));
	lane = bslice_alloc(current_uid(), sizeof(*lane));
	if (IS_ERR(lane))
		return lane;
	*lane = (struct bslice_lane){
		.sender = sender,
		.user = current_uid(),
		.capacity = capacity,
		.max_len = min3(sender->channel->max_copy, capacity / 4,
				(u64)BS_UTF8_CHUNK),
	};
	refcount_inc(&sender->ref);
	init_waitqueue_head(&lane->wait);
	INIT_LIST_HEAD(&lane->node);
	lane->cursor = bslice_ring_alloc_arrays(capacity, &lane->array,
						&lane->cursor_page);
	err = IS_ERR(lane->cursor) ? PTR_ERR(lane->cursor) : count_lane(sender);
	if (err) {
		lane_free(lane);
		return ERR_PTR(err);
	}
	lane->cursor->need_notify = 1;
	return lane;
}

/* Returns 1 if the lane was parked and is now busy, 0 if it was busy, or an error. */
static int unpark(struct bslice_lane *lane)
{
	struct bslice_sender *sender = lane->sender;
	struct bslice_lanes *lanes = &sender->channel->lanes;

	lockdep_assert_held(&sender->channel->send_lock);
	if (lanes->closed || sender->cut_off)
		return -EPIPE;
	if (lane->broken)
		return -EPROTO;
	if (!list_empty(&lane->node))
		return 0;
	lane->active_at = lanes->drains;
	list_add_tail(&lane->node, &sender->busy_lanes);
	if (!sender->busy)
		list_add_tail(&sender->node, &lanes->senders);
	if (!lanes->busy)
		WRITE_ONCE(lanes->due, 0);
	WRITE_ONCE(sender->busy, sender->busy + 1);
	WRITE_ONCE(lanes->busy, lanes->busy + 1);
	bslice_lanes_add_news(lanes);
	/* Barrier J. */
	smp_store_release(&lane->cursor->need_notify, 0);
	return 1;
}

static void bury(struct bslice_lane *lane, struct list_head *dead)
{
	struct bslice_lanes *lanes = &lane->sender->channel->lanes;

	WRITE_ONCE(lane->sender->lanes, lane->sender->lanes - 1);
	WRITE_ONCE(lanes->open, lanes->open - 1);
	list_add(&lane->node, dead);
}

/* The caller holds the send lock. */
void bslice_lane_wake(struct bslice_lane *lane)
{
	struct bslice_sender *sender = lane->sender;

	if (!lane->full)
		return;
	WRITE_ONCE(lane->full, false);
	wake_up_interruptible_all(&lane->wait);
	if (sender->lane_full) {
		WRITE_ONCE(sender->lane_full, false);
		wake_up_interruptible(&sender->ticket.pollers);
	}
}

/*
 * Parks a busy lane, so that drains skip it. If its handle is closed it goes on @dead,
 * for bslice_lanes_free() once the caller has dropped the send lock.
 */
void bslice_lane_park(struct bslice_lane *lane, struct list_head *dead)
{
	struct bslice_sender *sender = lane->sender;
	struct bslice_lanes *lanes = &sender->channel->lanes;

	WRITE_ONCE(lane->cursor->need_notify, 1);
	bslice_lane_wake(lane);
	list_del_init(&lane->node);
	WRITE_ONCE(sender->busy, sender->busy - 1);
	if (!sender->busy) {
		lanes->rotate &= !list_is_first(&sender->node, &lanes->senders);
		list_del(&sender->node);
	}
	bslice_lanes_one_less(sender->channel);
	if (lane->orphan)
		bury(lane, dead);
}

void bslice_lanes_free(struct list_head *dead)
{
	struct bslice_lane *lane, *next;

	list_for_each_entry_safe(lane, next, dead, node)
		lane_free(lane);
}

/*
 * Called when the lane's handle is released, before that drops the sender. What is in the
 * lane now is still delivered, even if the sender was killed before it could notify us.
 */
void bslice_lane_close(struct bslice_lane *lane)
{
	struct bslice_channel *channel = lane->sender->channel;
	LIST_HEAD(dead);
	bool drain;

	mutex_lock(&channel->send_lock);
	lane->end = bslice_lane_written(lane);
	lane->orphan = true;
	drain = lane->end != lane->tail && unpark(lane) >= 0;
	if (!drain && list_empty(&lane->node))
		bury(lane, &dead);
	else if (!drain)
		bslice_lane_park(lane, &dead);
	mutex_unlock(&channel->send_lock);
	if (drain)
		bslice_ring_wake_reader(&channel->ring);
	bslice_lanes_free(&dead);
}

/*
 * The receiver is closing. All lanes are parked, so each sender calls BSLICE_IOC_NOTIFY
 * after its next message, and gets -EPIPE.
 */
void bslice_lanes_close(struct bslice_channel *channel)
{
	struct bslice_lanes *lanes = &channel->lanes;
	struct bslice_sender *sender;
	LIST_HEAD(dead);

	mutex_lock(&channel->send_lock);
	lanes->closed = true;
	while (!list_empty(&lanes->gone)) {
		bslice_drop_notice(channel);
		cond_resched();
	}
	while (lanes->busy) {
		sender = list_first_entry(&lanes->senders, struct bslice_sender,
					  node);
		bslice_lane_park(list_first_entry(&sender->busy_lanes,
						  struct bslice_lane, node),
				 &dead);
		cond_resched();
	}
	mutex_unlock(&channel->send_lock);
	bslice_lanes_free(&dead);
}

/* Makes the lane busy. With @deadline, it also sets lane->full if over half is in use. */
static int notify(struct bslice_lane *lane,
		  const struct bslice_deadline *deadline)
{
	struct bslice_channel *channel = lane->sender->channel;
	int ret;

	if (mutex_lock_killable(&channel->send_lock))
		return -EINTR;
	ret = unpark(lane);
	if (ret >= 0 && deadline &&
	    bslice_lane_written(lane) - lane->tail > lane->capacity / 2) {
		WRITE_ONCE(lane->full, true);
		if (deadline->nowait || deadline->timeout_ns)
			WRITE_ONCE(lane->sender->lane_full, true);
	}
	mutex_unlock(&channel->send_lock);
	if (ret > 0)
		bslice_ring_wake_reader(&channel->ring);
	return min(ret, 0);
}

int bslice_lane_notify(struct bslice_lane *lane)
{
	int err = notify(lane, NULL);

	return err ? bslice_report_refusal(lane->sender, err) : 0;
}

static int await_room(struct bslice_lane *lane,
		      struct bslice_deadline *deadline)
{
	int err = notify(lane, deadline);
	DEFINE_WAIT(wait);

	if (err || !READ_ONCE(lane->full))
		return err;
	bslice_wait_begin(lane->sender, BSLICE_FOR_LANE, deadline->nowait);
	if (deadline->nowait)
		return -EAGAIN;
	while (!err) {
		prepare_to_wait(&lane->wait, &wait, TASK_INTERRUPTIBLE);
		if (!READ_ONCE(lane->full))
			break;
		err = bslice_deadline_sleep(deadline);
	}
	finish_wait(&lane->wait, &wait);
	bslice_wait_end(lane->sender);
	return err;
}

/* Waits until half of the lane is free, or until the lane is parked. */
int bslice_lane_wait(struct bslice_lane *lane, struct bslice_deadline *deadline)
{
	int err = await_room(lane, deadline);

	return err ? bslice_report_refusal(lane->sender, err) : 0;
}
