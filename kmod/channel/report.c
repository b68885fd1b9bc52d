// SPDX-License-Identifier: GPL-2.0-only
/* Showing what a channel holds, and who waits for it. Nothing here wakes anyone. */
#include <linux/seq_file.h>

#include "channel/report.h"
#include "trace.h"

/* Counts a send that has to wait. Without @nowait, bslice_wait_end() must follow. */
void bslice_wait_begin(struct bslice_sender *sender, const char *what,
		       bool nowait)
{
	struct bslice_channel *channel = sender->channel;

	trace_bslice_wait(channel->id, sender->badge, what, nowait);
	atomic_long_inc(&sender->traffic.waits);
	atomic_long_inc(&channel->traffic.waits);
	if (nowait)
		return;
	atomic_inc(&sender->traffic.waiting);
	atomic_inc(&channel->traffic.waiting);
}

void bslice_wait_end(struct bslice_sender *sender)
{
	atomic_dec(&sender->traffic.waiting);
	atomic_dec(&sender->channel->traffic.waiting);
}

int bslice_report_refusal(struct bslice_sender *sender, int err)
{
	bool signalled = err == -ERESTARTSYS || err == -ERESTARTNOHAND;

	trace_bslice_refuse(sender->channel->id, sender->badge,
			    signalled ? -EINTR : err);
	return err;
}

/* The memory of the attachments that are being made, or are not released. */
u64 bslice_channel_held(struct bslice_channel *channel)
{
	/* It is out of date at once, with the lock or without. */
	return data_race(channel->attachments.budget.held);
}

static void show(struct seq_file *seq, const char *key, u64 value)
{
	seq_printf(seq, "bslice-%s:\t%llu\n", key, value);
}

static void show_traffic(struct seq_file *seq, struct bslice_traffic *traffic,
			 bool refused)
{
	show(seq, "messages", READ_ONCE(traffic->messages));
	show(seq, "bytes", READ_ONCE(traffic->bytes));
	show(seq, "waits", atomic_long_read(&traffic->waits));
	show(seq, "waiting",
	     max_t(int, atomic_read(&traffic->waiting), refused));
}

void bslice_show_channel(struct bslice_channel *channel, struct seq_file *seq)
{
	show(seq, "capacity", channel->ring.capacity);
	show(seq, "senders", atomic_long_read(&channel->senders));
	show(seq, "queued", bslice_ring_queued(&channel->ring));
	show(seq, "held", bslice_channel_held(channel));
	show(seq, "lanes", READ_ONCE(channel->lanes.open));
	show_traffic(seq, &channel->traffic, false);
}

static u64 held_by(struct bslice_attachments *all, u64 badge)
{
	struct list_head *lists[] = { &all->taken, &all->queued };
	struct bslice_attachment *attachment;
	u64 held = 0;
	int i;

	mutex_lock(&all->lock);
	for (i = 0; i < ARRAY_SIZE(lists); i++) {
		list_for_each_entry(attachment, lists[i], node) {
			if (attachment->badge == badge)
				held += attachment->held;
			cond_resched();
		}
	}
	mutex_unlock(&all->lock);
	return held;
}

static u64 queued_in(struct bslice_lane *lane)
{
	/* This must not be newer than written, or the difference wraps. */
	u64 drained = smp_load_acquire(&lane->cursor->drained);

	return min(READ_ONCE(lane->cursor->written) - drained, lane->capacity);
}

/* A sender learns nothing of other badges. @lane may be NULL. */
void bslice_show_sender(struct bslice_sender *sender, struct bslice_lane *lane,
			struct seq_file *seq)
{
	/* It was refused, and has not sent since. This is only a hint. */
	bool refused = data_race(sender->lane_full ||
				 bslice_ticket_queued(&sender->ticket) ||
				 !list_empty(&sender->request.node));

	show(seq, "capacity", sender->channel->ring.capacity);
	show(seq, "badge", sender->badge);
	show(seq, "held",
	     held_by(&sender->channel->attachments, sender->badge));
	show_traffic(seq, &sender->traffic, refused);
	if (READ_ONCE(sender->cut_off))
		seq_puts(seq, "bslice-state:\tcut-off\n");
	if (!lane)
		return;
	show(seq, "lane", lane->capacity);
	show(seq, "queued", queued_in(lane));
}
