// SPDX-License-Identifier: GPL-2.0-only
/* The lifetime of a channel. */
#include <linux/cred.h>

#include "channel/channel.h"
#include "trace.h"

/* Returns the channel with the receiver's reference, which bslice_channel_close() drops. */
struct bslice_channel *bslice_channel_alloc(u32 options, u64 capacity,
					    u64 max_len)
{
	struct bslice_channel *channel;
	int err;

	if (capacity > BSLICE_CAPACITY_MAX)
		return ERR_PTR(-EFBIG);
	capacity = roundup_pow_of_two(
		PAGE_ALIGN(capacity ? capacity : BSLICE_CAPACITY_DEFAULT));
	channel = bslice_alloc(current_uid(), sizeof(*channel));
	if (IS_ERR(channel))
		return channel;
	*channel = (struct bslice_channel){
		.ref = REFCOUNT_INIT(1),
		.user = current_uid(),
		.id = bslice_next_id(),
		.options = options,
		.max_len = min_not_zero(max_len, BSLICE_LEN_MAX),
		.lanes.due = BSLICE_NONE,
		.spin.max_ns = BSLICE_SPIN_DEFAULT,
	};
	/*
	 * While the receiver is idle, one message may overtake the queued senders. No
	 * message takes over half of the ring, so the first in the queue still fits after
	 * it.
	 */
	channel->max_copy = min3(channel->max_len,
				 capacity / 2 - BSLICE_RECORD_SIZE,
				 (u64)BSLICE_COPY_MAX);
	err = bslice_ring_init(&channel->ring, capacity);
	if (err) {
		bslice_free(channel->user, channel, sizeof(*channel));
		return ERR_PTR(err);
	}
	bslice_queue_init(&channel->ring);
	INIT_LIST_HEAD(&channel->lanes.senders);
	INIT_LIST_HEAD(&channel->lanes.gone);
	bslice_ticket_init(&channel->lanes.ticket, NULL, NULL);
	bslice_attachments_init(&channel->attachments, &channel->ring);
	mutex_init(&channel->send_lock);
	mutex_init(&channel->receive_lock);
	atomic_long_inc(&bslice_counters.channels);
	trace_bslice_channel_create(channel->id, capacity, channel->user);
	return channel;
}

void bslice_channel_put(struct bslice_channel *channel)
{
	if (!refcount_dec_and_test(&channel->ref))
		return;
	trace_bslice_channel_free(channel->id, channel->ring.capacity,
				  channel->user);
	bslice_free(channel->user, channel, sizeof(*channel));
	atomic_long_dec(&bslice_counters.channels);
}

/* The ring is freed now, so that a sender cannot keep the receiver's memory. */
void bslice_channel_close(struct bslice_channel *channel)
{
	mutex_lock(&channel->send_lock);
	bslice_ring_close(&channel->ring);
	mutex_unlock(&channel->send_lock);
	bslice_budget_close(&channel->attachments.budget);
	bslice_attachments_drop(&channel->attachments, BSLICE_NONE);
	bslice_ring_destroy(&channel->ring);
	bslice_channel_put(channel);
}

/*
 * Whether every sender has closed. If so, each message that is left is in a lane, or
 * before a head that the caller loads afterwards.
 */
bool bslice_channel_at_eof(struct bslice_channel *channel)
{
	/* Pairs with the release in bslice_ioctl_make_sender(). */
	return smp_load_acquire(&channel->had_senders) &&
	       !atomic_long_read_acquire(&channel->senders) &&
	       !(READ_ONCE(channel->notices) &&
		 atomic_long_read_acquire(&channel->live_badges));
}
