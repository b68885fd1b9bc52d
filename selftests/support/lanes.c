// SPDX-License-Identifier: GPL-2.0-only
#include "lanes.h"

int bs_make_lane(int sender, __u64 capacity)
{
	struct bslice_make_lane_args args = { .capacity = capacity };

	return bs_call(sender, MAKE_LANE, &args);
}

struct lane lane_map(int fd, const struct bslice_make_lane_args *made)
{
	struct lane lane = { .fd = fd,
			     .capacity = made->capacity,
			     .max_len = made->max_len };

	lane.ring = map_shared(lane.fd, BSLICE_RING_OFFSET, 2 * lane.capacity,
			       PROT_RW);
	lane.cursor = (void *)map_shared(lane.fd, BSLICE_CURSOR_OFFSET, PAGE,
					 PROT_RW);
	MUST(lane.ring && lane.cursor ? 0 : -errno);
	return lane;
}

struct lane lane_make(int sender, __u64 capacity)
{
	struct bslice_make_lane_args args = { .capacity = capacity };

	return lane_map(MUST(bs_call(sender, MAKE_LANE, &args)), &args);
}

struct lane lane_with_badge(int receiver, __u64 badge, __u64 capacity)
{
	int sender = MUST(bs_make_sender(receiver, badge));
	struct lane lane = lane_make(sender, capacity);

	close(sender);
	return lane;
}

void lane_close(struct lane *lane)
{
	MUST(sys(munmap(lane->ring, 2 * lane->capacity)));
	MUST(sys(munmap(lane->cursor, PAGE)));
	MUST(sys(close(lane->fd)));
}

static __u64 end_of_next(struct lane *lane, size_t len)
{
	return lane->cursor->written +
	       (len + 2 * LANE_RECORD - 1) / LANE_RECORD * LANE_RECORD;
}

int lane_find_room(struct lane *lane, size_t len, __u32 flags)
{
	int err = 0;

	while (!err &&
	       end_of_next(lane, len) - __atomic_load_n(&lane->cursor->drained,
							__ATOMIC_ACQUIRE) >
		       lane->capacity)
		err = bs_wait(lane->fd, flags, 0);
	return err;
}

struct bslice_lane_record *lane_next(const struct lane *lane)
{
	return (void *)(lane->ring + lane->cursor->written % lane->capacity);
}

__u64 lane_store(struct lane *lane, const void *data, size_t len, __u64 tag)
{
	struct bslice_lane_record *record = lane_next(lane);

	*record = (struct bslice_lane_record){ len, tag };
	memcpy(record + 1, data, len);
	return end_of_next(lane, len);
}

void lane_publish(struct lane *lane, __u64 end)
{
	__atomic_store_n(&lane->cursor->written, end, __ATOMIC_RELEASE);
}

int lane_notify(struct lane *lane)
{
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return __atomic_load_n(&lane->cursor->need_notify, __ATOMIC_ACQUIRE) ?
		       bs_notify(lane->fd) :
		       0;
}

int lane_send(struct lane *lane, const void *data, size_t len, __u64 tag,
	      __u32 flags)
{
	int err = lane_find_room(lane, len, flags);

	if (err)
		return err;
	lane_publish(lane, lane_store(lane, data, len, tag));
	return lane_notify(lane);
}

int fill_lane(struct lane *lane, size_t len)
{
	static char bytes[64 * KIB];
	int count = 0, err;

	memset(bytes, 'x', len);
	while (!(err = lane_send(lane, bytes, len, count, BSLICE_NOWAIT)))
		count++;
	MUST(err == -EAGAIN ? 0 : err);
	return count;
}
