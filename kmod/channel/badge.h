/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_BADGE_H
#define BSLICE_CHANNEL_BADGE_H

#include <linux/rbtree.h>

#include "channel/channel.h"

/*
 * The senders that share a badge value. It is in its channel's tree while any of them has
 * a handle, and lives until their lanes are drained and its notice is delivered. The send
 * lock guards it, except that @given_out is set with no lock, and @handles needs the lock
 * only to reach 0.
 */
struct bslice_badge {
	u64 value;
	kuid_t user;
	refcount_t handles;
	/* A handle of it has reached userspace, so the receiver can expect a notice. */
	bool given_out;
	struct rb_node tree_node;
	struct list_head senders;
	/* In the channel's lanes.gone, while its notice waits for a drain. */
	struct list_head node;
};

int bslice_badge_join(struct bslice_sender *sender);
void bslice_badge_put_handle(struct bslice_sender *sender);
void bslice_badge_leave(struct bslice_sender *sender);
struct bslice_badge *bslice_badge_find(struct bslice_channel *channel,
				       u64 value);
void bslice_drop_notice(struct bslice_channel *channel);

static inline struct bslice_badge *
bslice_first_notice(struct bslice_channel *channel)
{
	return list_first_entry(&channel->lanes.gone, struct bslice_badge,
				node);
}

#endif
