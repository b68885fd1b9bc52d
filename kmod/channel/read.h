/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_READ_H
#define BSLICE_CHANNEL_READ_H

#include "channel/receive.h"

s64 bslice_channel_next_len(struct bslice_channel *channel);
ssize_t bslice_channel_read(struct bslice_channel *channel, struct iov_iter *to,
			    struct bslice_deadline *deadline);

#endif
