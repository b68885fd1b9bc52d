/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_RECEIVE_H
#define BSLICE_CHANNEL_RECEIVE_H

#include <linux/poll.h>

#include "channel/channel.h"
#include "channel/deadline.h"

void bslice_channel_notify(struct bslice_channel *channel);
int bslice_channel_wait(struct bslice_channel *channel,
			struct bslice_deadline *deadline);
__poll_t bslice_channel_poll_messages(struct bslice_channel *channel,
				      __poll_t wanted);
bool bslice_channel_cursor_left(struct bslice_channel *channel, u64 position);
int bslice_channel_find_message(struct bslice_channel *channel, u64 *position);

#endif
