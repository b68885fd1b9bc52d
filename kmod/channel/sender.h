/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_SENDER_H
#define BSLICE_CHANNEL_SENDER_H

#include "channel/channel.h"

struct bslice_sender *bslice_sender_alloc(struct bslice_channel *channel,
					  u64 badge);
struct bslice_sender *bslice_sender_get(struct bslice_sender *sender);
void bslice_sender_unref(struct bslice_sender *sender);
void bslice_sender_put(struct bslice_sender *sender);

#endif
