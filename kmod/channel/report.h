/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_REPORT_H
#define BSLICE_CHANNEL_REPORT_H

#include "channel/channel.h"

/* What a sender waits for. */
#define BSLICE_FOR_RING "ring"
#define BSLICE_FOR_LANE "lane"
#define BSLICE_FOR_MEMORY "memory"

void bslice_wait_begin(struct bslice_sender *sender, const char *what,
		       bool nowait);
void bslice_wait_end(struct bslice_sender *sender);
int bslice_report_refusal(struct bslice_sender *sender, int err);
u64 bslice_channel_held(struct bslice_channel *channel);
void bslice_show_channel(struct bslice_channel *channel, struct seq_file *seq);
void bslice_show_sender(struct bslice_sender *sender, struct bslice_lane *lane,
			struct seq_file *seq);

static inline void bslice_traffic_add(struct bslice_traffic *traffic,
				      u64 messages, u64 bytes)
{
	WRITE_ONCE(traffic->messages, traffic->messages + messages);
	WRITE_ONCE(traffic->bytes, traffic->bytes + bytes);
}

/* The caller holds the send lock. */
static inline void bslice_count_sent(struct bslice_sender *sender, u64 messages,
				     u64 bytes)
{
	bslice_traffic_add(&sender->traffic, messages, bytes);
	bslice_traffic_add(&sender->channel->traffic, messages, bytes);
}

#endif
