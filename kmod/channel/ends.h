/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_ENDS_H
#define BSLICE_CHANNEL_ENDS_H

#include "channel/channel.h"

struct bslice_handle *bslice_receiver_make(u32 options, u64 capacity,
					   u64 max_len);
struct bslice_handle *bslice_sender_make(struct bslice_channel *channel,
					 u64 badge);
struct bslice_handle *bslice_lane_make(struct bslice_handle *from,
				       u64 capacity);
int bslice_channel_cut_off(struct bslice_channel *channel, u64 value);
void bslice_channel_info(struct bslice_handle *handle,
			 struct bslice_channel_info_args *info);

#endif
