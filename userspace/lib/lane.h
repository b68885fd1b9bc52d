/* SPDX-License-Identifier: MIT */
/* The sender's side of a lane. bslice(4) has the protocol. */
#ifndef BSLICE_LIB_LANE_H
#define BSLICE_LIB_LANE_H

#include <bslice.h>

/* What sending through a lane gives when the message has to go by a system call. */
#define USE_CALL 1

/*
 * It fills a page that a fork wipes. So a child finds that no message is short enough,
 * with no system call, however it was made and whichever thread held the lock.
 */
struct lane_writer {
	/* Messages shorter than this go through the lane. It is set last. */
	size_t below;
	/* Guards the two positions and the lane's bytes. It is never held in a system call. */
	bool locked;
	uint64_t written;
	/* How far there was room when we last looked at the module's cache line. */
	uint64_t limit;
};

struct lane {
	/* NULL until a lane is opened. The rest is constant while it allows sending. */
	struct lane_writer *writer;
	struct bslice_lane_cursor *cursor;
	uint8_t *ring;
	size_t capacity;
	bool valid_only;
	int fd;
	/* The sender's own descriptor, whose O_NONBLOCK counts. */
	int sender_fd;
};

int bslice__lane_open(struct lane *lane, int sender_fd, size_t capacity);
void bslice__lane_close(struct lane *lane);
int bslice__lane_send(struct lane *lane, const struct bslice_span *parts,
		      size_t count, size_t len, uint64_t tag, int *timeout_ms);

/* Whether the lane is the cheaper way for @len bytes. */
static inline bool lane_takes(const struct lane *lane, uint64_t len)
{
	const struct lane_writer *writer = __atomic_load_n(&lane->writer,
							   __ATOMIC_ACQUIRE);

	return writer &&
	       len < __atomic_load_n(&writer->below, __ATOMIC_ACQUIRE);
}

/* The module would refuse any other span of memory. */
static inline bool is_plain_memory(const struct bslice_span *span)
{
	return span->type == BSLICE_SPAN_MEMORY && !span->fd &&
	       span->offset == (uintptr_t)span->offset &&
	       (span->offset || !span->len);
}

#endif
