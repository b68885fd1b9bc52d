/* SPDX-License-Identifier: MIT */
/* What the two ends of a channel have in common. */
#ifndef BSLICE_LIB_CHANNEL_H
#define BSLICE_LIB_CHANNEL_H

#include <bslice.h>

#include "error.h"

/* From this length on, copying a string costs more than the receiver's mapping of it. */
#define ATTACH_MIN ((uint64_t)256 * 1024)

/* The flags of a call that may wait. To the module, 0 ns means no limit. */
static inline uint32_t wait_flags(int timeout_ms)
{
	return timeout_ms ? 0 : BSLICE_NOWAIT;
}

static inline uint64_t wait_ns(int timeout_ms)
{
	return timeout_ms > 0 ? timeout_ms * 1000000ULL : 0;
}

static inline int receiver_is_gone(void)
{
	return error_because(
		EPIPE,
		"the peer has closed the channel, or cut this sender off");
}

/* Checks that @fd is the @type of end, and describes it. */
static inline int query_end(int fd, enum bslice_type type,
			    struct bslice_channel_info_args *info)
{
	int err = bslice_channel_query(fd, info);

	if (err)
		return err;
	return info->type == type ? 0 : -EBADFD;
}

#endif
