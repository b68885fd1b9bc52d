// SPDX-License-Identifier: GPL-2.0-only
/* The lifetime of a sender. */
#include <linux/cred.h>

#include "channel/badge.h"
#include "channel/sender.h"

struct bslice_sender *bslice_sender_alloc(struct bslice_channel *channel,
					  u64 badge)
{
	struct bslice_sender *sender = bslice_alloc(current_uid(),
						    sizeof(*sender));
	int err;

	if (IS_ERR(sender))
		return sender;
	*sender = (struct bslice_sender){ .ref = REFCOUNT_INIT(1),
					  .channel = channel,
					  .user = current_uid(),
					  .badge = badge };
	INIT_LIST_HEAD(&sender->busy_lanes);
	bslice_ticket_init(&sender->ticket, NULL, sender);
	bslice_request_init(&sender->request, &sender->ticket.pollers, false,
			    sender);
	err = bslice_badge_join(sender);
	if (err) {
		bslice_free(sender->user, sender, sizeof(*sender));
		return ERR_PTR(err);
	}
	refcount_inc(&channel->ref);
	atomic_long_inc(&channel->senders);
	return sender;
}

struct bslice_sender *bslice_sender_get(struct bslice_sender *sender)
{
	refcount_inc(&sender->ref);
	refcount_inc(&sender->owner->handles);
	atomic_long_inc(&sender->channel->senders);
	return sender;
}

/* Drops a reference without counting a handle as closed. A lane holds such a one. */
void bslice_sender_unref(struct bslice_sender *sender)
{
	struct bslice_channel *channel = sender->channel;

	if (!refcount_dec_and_test(&sender->ref))
		return;
	bslice_badge_leave(sender);
	bslice_budget_leave(&channel->attachments.budget, &sender->request);
	bslice_ring_forget(&channel->ring, &sender->ticket);
	bslice_free(sender->user, sender, sizeof(*sender));
	bslice_channel_put(channel);
}

void bslice_sender_put(struct bslice_sender *sender)
{
	bslice_badge_put_handle(sender);
	/* The full barrier here pairs with the acquire in bslice_channel_at_eof(). */
	if (atomic_long_dec_and_test(&sender->channel->senders))
		bslice_ring_wake_all(&sender->channel->ring);
	bslice_sender_unref(sender);
}
