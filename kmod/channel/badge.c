// SPDX-License-Identifier: GPL-2.0-only
/* Finding a channel's senders by badge, and noticing when the last has gone. */
#include <linux/cred.h>

#include "channel/badge.h"

static int compare_key(const void *key, const struct rb_node *node)
{
	u64 value = *(const u64 *)key,
	    other = rb_entry(node, struct bslice_badge, tree_node)->value;

	return (value > other) - (value < other);
}

static int compare_nodes(struct rb_node *new, const struct rb_node *node)
{
	return compare_key(
		&rb_entry(new, struct bslice_badge, tree_node)->value, node);
}

/* The caller holds the send lock. */
struct bslice_badge *bslice_badge_find(struct bslice_channel *channel,
				       u64 value)
{
	return rb_entry_safe(rb_find(&value, &channel->badges, compare_key),
			     struct bslice_badge, tree_node);
}

/* For a new sender, which is about to get its first handle. */
int bslice_badge_join(struct bslice_sender *sender)
{
	struct bslice_badge *badge = bslice_alloc(sender->user, sizeof(*badge));
	struct bslice_channel *channel = sender->channel;
	struct rb_node *found;

	if (IS_ERR(badge))
		return PTR_ERR(badge);
	*badge = (struct bslice_badge){ sender->badge, sender->user,
					REFCOUNT_INIT(1) };
	INIT_LIST_HEAD(&badge->senders);
	mutex_lock(&channel->send_lock);
	found = rb_find_add(&badge->tree_node, &channel->badges, compare_nodes);
	sender->owner =
		found ? rb_entry(found, struct bslice_badge, tree_node) : badge;
	if (found)
		refcount_inc(&sender->owner->handles);
	else
		atomic_long_inc(&channel->live_badges);
	list_add(&sender->badge_node, &sender->owner->senders);
	mutex_unlock(&channel->send_lock);
	if (found)
		bslice_free(badge->user, badge, sizeof(*badge));
	return 0;
}

/* After the last handle, a new sender with the same value starts a new badge. */
void bslice_badge_put_handle(struct bslice_sender *sender)
{
	struct bslice_channel *channel = sender->channel;

	if (!refcount_dec_and_mutex_lock(&sender->owner->handles,
					 &channel->send_lock))
		return;
	rb_erase(&sender->owner->tree_node, &channel->badges);
	mutex_unlock(&channel->send_lock);
}

/*
 * The sender has no handle or lane left, so no more of its messages can reach the ring.
 * If it was the badge's last, this queues the notice.
 */
void bslice_badge_leave(struct bslice_sender *sender)
{
	struct bslice_channel *channel = sender->channel;
	struct bslice_lanes *lanes = &channel->lanes;
	struct bslice_badge *badge = sender->owner;
	bool last, notice;

	mutex_lock(&channel->send_lock);
	list_del(&sender->badge_node);
	last = list_empty(&badge->senders);
	notice = last && READ_ONCE(badge->given_out) &&
		 READ_ONCE(channel->notices) && !lanes->closed;
	if (notice) {
		list_add_tail(&badge->node, &lanes->gone);
		WRITE_ONCE(lanes->busy, lanes->busy + 1);
		WRITE_ONCE(lanes->due, 0);
		bslice_lanes_add_news(lanes);
	}
	mutex_unlock(&channel->send_lock);
	if (!last)
		return;
	if (!notice)
		bslice_free(badge->user, badge, sizeof(*badge));
	/* The full barrier here pairs with the acquire in bslice_channel_at_eof(). */
	if (atomic_long_dec_and_test(&channel->live_badges) &&
	    READ_ONCE(channel->notices))
		bslice_ring_wake_all(&channel->ring);
	else if (notice)
		bslice_ring_wake_reader(&channel->ring);
}

/* Frees the oldest waiting notice, delivered or not. The caller holds the send lock. */
void bslice_drop_notice(struct bslice_channel *channel)
{
	struct bslice_badge *badge = bslice_first_notice(channel);

	list_del(&badge->node);
	bslice_free(badge->user, badge, sizeof(*badge));
	bslice_lanes_one_less(channel);
}
