// SPDX-License-Identifier: GPL-2.0-only
/* The two types of handle that a channel has. */
#include "channel/badge.h"
#include "channel/ends.h"
#include "channel/lane.h"
#include "channel/read.h"
#include "channel/report.h"
#include "channel/sender.h"
#include "fops.h"

static const struct bslice_handle_ops receiver_ops, sender_ops;

/* A sender is told nothing about the other senders. */
void bslice_channel_info(struct bslice_handle *handle,
			 struct bslice_channel_info_args *info)
{
	bool receiver = handle->ops == &receiver_ops;
	struct bslice_channel *channel = receiver ? handle->channel :
						    handle->sender->channel;

	*info = (struct bslice_channel_info_args){
		.size = info->size,
		.type = handle->ops->type,
		.options = channel->options,
		.id = channel->id,
		.capacity = channel->ring.capacity,
		.max_len = channel->max_len,
		.max_copy = channel->max_copy,
	};
	if (receiver) {
		info->senders = atomic_long_read(&channel->senders);
		info->queued = bslice_ring_queued(&channel->ring);
	} else {
		info->badge = handle->sender->badge;
	}
}

static void receiver_release(struct bslice_handle *handle)
{
	if (!handle->channel)
		return;
	bslice_lanes_close(handle->channel);
	bslice_channel_close(handle->channel);
}

static struct bslice_handle *receiver_derive(struct bslice_handle *handle,
					     const struct bslice_cut *cut)
{
	struct bslice_header empty = {};
	int err = bslice_header_cut(&empty, cut);

	return ERR_PTR(err ? err : -EBADFD);
}

static int receiver_describe(struct bslice_handle *handle,
			     struct bslice_query_args *info)
{
	info->id = handle->channel->id;
	return 0;
}

static void receiver_show(struct bslice_handle *handle, struct seq_file *seq)
{
	bslice_show_channel(handle->channel, seq);
}

static u64 receiver_held(struct bslice_handle *handle)
{
	return handle->channel->ring.capacity + PAGE_SIZE +
	       bslice_channel_held(handle->channel);
}

static s64 receiver_bytes_ready(struct bslice_handle *handle, loff_t pos)
{
	return bslice_channel_next_len(handle->channel);
}

static const struct bslice_handle_ops receiver_ops = {
	.type = BSLICE_TYPE_RECEIVER,
	.name = "receiver",
	.fops = &bslice_receiver_fops,
	.is_stream = true,
	/* The cursor is mapped for writing. */
	.access = O_RDWR,
	.bytes_ready = receiver_bytes_ready,
	.release = receiver_release,
	.derive = receiver_derive,
	.describe = receiver_describe,
	.show = receiver_show,
	.held = receiver_held,
};

struct bslice_handle *bslice_receiver_make(u32 options, u64 capacity,
					   u64 max_len)
{
	struct bslice_handle *handle = bslice_handle_alloc(&receiver_ops, 0);
	struct bslice_channel *channel;

	if (IS_ERR(handle))
		return handle;
	channel = bslice_channel_alloc(options, capacity, max_len);
	if (IS_ERR(channel)) {
		bslice_handle_put(handle);
		return ERR_CAST(channel);
	}
	handle->channel = channel;
	return handle;
}

static void sender_release(struct bslice_handle *handle)
{
	if (handle->lane)
		bslice_lane_close(handle->lane);
	if (handle->sender)
		bslice_sender_put(handle->sender);
}

static struct bslice_handle *sender_derive(struct bslice_handle *handle,
					   const struct bslice_cut *cut)
{
	struct bslice_handle *copy = bslice_handle_copy(handle, cut);

	if (IS_ERR(copy))
		return copy;
	/* The copy of a lane's handle has no lane. */
	copy->ops = &sender_ops;
	copy->send_only = handle->send_only;
	copy->sender = bslice_sender_get(handle->sender);
	return copy;
}

static int sender_describe(struct bslice_handle *handle,
			   struct bslice_query_args *info)
{
	info->id = handle->sender->channel->id;
	return 0;
}

static void sender_show(struct bslice_handle *handle, struct seq_file *seq)
{
	bslice_show_sender(handle->sender, handle->lane, seq);
}

static const struct bslice_handle_ops sender_ops = {
	.type = BSLICE_TYPE_SENDER,
	.name = "sender",
	.fops = &bslice_sender_fops,
	.is_stream = true,
	.access = O_WRONLY,
	.release = sender_release,
	.derive = sender_derive,
	.describe = sender_describe,
	.show = sender_show,
};

struct bslice_handle *bslice_sender_make(struct bslice_channel *channel,
					 u64 badge)
{
	struct bslice_handle *handle = bslice_handle_alloc(&sender_ops, 0);
	struct bslice_sender *sender;

	if (IS_ERR(handle))
		return handle;
	sender = bslice_sender_alloc(channel, badge);
	if (IS_ERR(sender)) {
		bslice_handle_put(handle);
		return ERR_CAST(sender);
	}
	handle->sender = sender;
	return handle;
}

static u64 lane_held(struct bslice_handle *handle)
{
	return handle->lane->capacity + PAGE_SIZE;
}

static const struct bslice_handle_ops lane_ops = {
	.type = BSLICE_TYPE_SENDER,
	.name = "sender",
	.fops = &bslice_lane_fops,
	.is_stream = true,
	/* The lane is mapped for writing. */
	.access = O_RDWR,
	.held = lane_held,
	.release = sender_release,
	.derive = sender_derive,
	.describe = sender_describe,
	.show = sender_show,
};

/* Makes a copy of a sender that has a new lane. */
struct bslice_handle *bslice_lane_make(struct bslice_handle *from, u64 capacity)
{
	struct bslice_handle *handle = bslice_handle_alloc(&lane_ops, 0);
	struct bslice_lane *lane;

	if (IS_ERR(handle))
		return handle;
	lane = bslice_lane_alloc(from->sender, capacity);
	if (IS_ERR(lane)) {
		bslice_handle_put(handle);
		return ERR_CAST(lane);
	}
	handle->send_only = from->send_only;
	handle->sender = bslice_sender_get(from->sender);
	handle->lane = lane;
	return handle;
}

/* The caller holds the send lock. */
static void cut_off_sender(struct bslice_sender *sender, struct list_head *dead)
{
	struct bslice_channel *channel = sender->channel;

	WRITE_ONCE(sender->cut_off, true);
	while (sender->busy)
		bslice_lane_park(list_first_entry(&sender->busy_lanes,
						  struct bslice_lane, node),
				 dead);
	bslice_budget_dismiss(&channel->attachments.budget, sender);
	bslice_ring_dismiss(&channel->ring, &sender->ticket);
}

int bslice_channel_cut_off(struct bslice_channel *channel, u64 value)
{
	struct bslice_sender *sender;
	struct bslice_badge *badge;
	LIST_HEAD(dead);

	if (mutex_lock_killable(&channel->send_lock))
		return -EINTR;
	badge = bslice_badge_find(channel, value);
	if (badge) {
		list_for_each_entry(sender, &badge->senders, badge_node) {
			cut_off_sender(sender, &dead);
			cond_resched();
		}
	}
	mutex_unlock(&channel->send_lock);
	bslice_lanes_free(&dead);
	return badge ? 0 : -ENOENT;
}
