/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_RECEIVE_H
#define BSLICE_CHANNEL_RECEIVE_H

#include <linux/poll.h>

#include "channel/channel.h"
#include "channel/deadline.h"

void bslice_channel_notify(struct bslice_channel *channel);
int bslice_channel_wait(struct bslice_channel *channel,
			struct bslice_deadline *deadline);
__poll_t bslice_channel_poll_messages(struct bslice_channel *channel);
s64 bslice_channel_next_len(struct bslice_channel *channel);
ssize_t bslice_channel_read(struct bslice_channel *channel, struct iov_iter *to,
			    struct bslice_deadline *deadline);

#endif
