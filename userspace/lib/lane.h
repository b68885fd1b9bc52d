/* SPDX-License-Identifier: MIT */
/* The sender's side of a lane. bslice(4) has the protocol. */
#ifndef BSLICE_LIB_LANE_H
#define BSLICE_LIB_LANE_H

#include <errno.h>

#include <bslice.h>

/* What sending through a lane gives when the message has to go by a system call. */
#define USE_CALL 1

/*
 * This has a page of its own, with MADV_WIPEONFORK. So a child finds @below to be 0 and
 * sends by system call, however it was made and whichever thread held the lock.
 */
struct lane_writer {
	/* Messages shorter than this go through the lane. It is set last. */
	size_t below;
	/* Guards the two positions and the lane's bytes. It is never held in a system call. */
	bool locked;
	uint64_t written;
	/* Where the free room ended when we last read the cursor's drained. */
	uint64_t limit;
};

struct lane {
	/* NULL until a lane is opened. The rest is constant while writer->below is not 0. */
	struct lane_writer *writer;
	struct bslice_lane_cursor *cursor;
	uint8_t *ring;
	size_t capacity, mask;
	bool valid_only;
	int fd;
	/* The sender's descriptor, whose O_NONBLOCK also applies to waits for the lane. */
	int sender_fd;
};

int bslice__lane_open(struct lane *lane, int sender_fd, size_t capacity);
void bslice__lane_close(struct lane *lane);
bool bslice__lane_lock_slowly(struct lane_writer *writer);
bool bslice__is_surely_valid(const uint8_t *text, size_t len);
int bslice__lane_notify(struct lane *lane);
int bslice__lane_wait_and_send(struct lane *lane,
			       const struct bslice_span *parts, size_t count,
			       size_t len, uint64_t tag, int *timeout_ms);

/* Whether the lane is the cheaper way for @len bytes. */
static inline bool lane_takes(const struct lane *lane, uint64_t len)
{
	const struct lane_writer *writer = __atomic_load_n(&lane->writer,
							   __ATOMIC_ACQUIRE);

	return writer &&
	       len < __atomic_load_n(&writer->below, __ATOMIC_ACQUIRE);
}

/*
 * Returns 0, USE_CALL, or -ENOBUFS if the lane is full. The caller holds writer->locked.
 * It is inlined because a function call would be much of its cost.
 */
static inline __attribute__((always_inline)) int
lane_write(struct lane *lane, struct lane_writer *writer,
	   const struct bslice_span *parts, size_t count, size_t len,
	   uint64_t tag)
{
	struct bslice_lane_record *record =
		(void *)(lane->ring + (writer->written & lane->mask));
	uint64_t end = writer->written + ((len + 2 * sizeof(*record) - 1) &
					  ~(sizeof(*record) - 1));
	uint8_t *to = (uint8_t *)(record + 1);

	if (end > writer->limit) {
		writer->limit = __atomic_load_n(&lane->cursor->drained,
						__ATOMIC_ACQUIRE) +
				lane->capacity;
		if (end > writer->limit)
			return -ENOBUFS;
	}
	*record = (struct bslice_lane_record){ len, tag };
	for (; count; to += parts->len, count--, parts++)
		if (parts->offset)
			memcpy(to, (void *)(uintptr_t)parts->offset,
			       parts->len);
	if (lane->valid_only &&
	    !bslice__is_surely_valid((uint8_t *)(record + 1), len))
		return USE_CALL;
	writer->written = end;
	/* The module stores need_notify and then loads this. We do the reverse. */
	__atomic_store_n(&lane->cursor->written, end, __ATOMIC_SEQ_CST);
	return 0;
}

/*
 * Locks, writes, and notifies the module if it asks. Returns as lane_write(), or an
 * error. @parts are @len bytes of plain memory, and lane_takes() has accepted @len.
 */
static inline __attribute__((always_inline)) int
lane_try_send(struct lane *lane, const struct bslice_span *parts, size_t count,
	      size_t len, uint64_t tag)
{
	struct lane_writer *writer = lane->writer;
	int ret;

	if (__atomic_exchange_n(&writer->locked, true, __ATOMIC_ACQUIRE) &&
	    !bslice__lane_lock_slowly(writer))
		return USE_CALL;
	ret = lane_write(lane, writer, parts, count, len, tag);
	__atomic_store_n(&writer->locked, false, __ATOMIC_RELEASE);
	if (ret ||
	    !__atomic_load_n(&lane->cursor->need_notify, __ATOMIC_SEQ_CST))
		return ret;
	return bslice__lane_notify(lane);
}

#endif
