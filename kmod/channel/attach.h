/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_CHANNEL_ATTACH_H
#define BSLICE_CHANNEL_ATTACH_H

#include "channel/send.h"

int bslice_send_handle(struct bslice_send *send, struct bslice_handle *handle,
		       u64 tag);
int bslice_send_converted(struct bslice_send *send,
			  struct bslice_operand *parts, size_t count, u64 len,
			  u64 tag, u32 rights);

/* Sends the @len bytes of @parts as one message, by copy if it fits. */
static inline int bslice_send_parts(struct bslice_send *send,
				    struct bslice_operand *parts, size_t count,
				    u64 len, u64 tag)
{
	if (len > send->sender->channel->max_copy)
		return bslice_send_converted(send, parts, count, len, tag, 0);
	return bslice_send_copy(send, parts, count, len, tag);
}

#endif
