/* SPDX-License-Identifier: GPL-2.0-only */
/* A sender that writes a lane, and follows bslice(4) to the letter. */
#ifndef SELFTESTS_LANES_H
#define SELFTESTS_LANES_H

#include "channels.h"

#define LANE_RECORD sizeof(struct bslice_lane_record)

struct lane {
	int fd;
	size_t capacity, max_len;
	char *ring;
	struct bslice_lane_cursor *cursor;
};

int bs_make_lane(int sender, __u64 capacity);

/* Maps the lane @fd, which BSLICE_IOC_MAKE_LANE has described in @made, or aborts. */
struct lane lane_map(int fd, const struct bslice_make_lane_args *made);

/* Makes a lane and maps it, or aborts. */
struct lane lane_make(int sender, __u64 capacity);

/* The same for a new sender, of which the lane is then the only handle. */
struct lane lane_with_badge(int receiver, __u64 badge, __u64 capacity);

void lane_close(struct lane *lane);

/* Where the next message goes. */
struct bslice_lane_record *lane_next(const struct lane *lane);

/* The steps of a send. Storing returns where the message ends, for publishing. */
int lane_find_room(struct lane *lane, size_t len, __u32 flags);
__u64 lane_store(struct lane *lane, const void *data, size_t len, __u64 tag);
void lane_publish(struct lane *lane, __u64 end);
int lane_notify(struct lane *lane);

/* All four. @flags are those of BSLICE_IOC_WAIT. Returns 0 or -errno. */
int lane_send(struct lane *lane, const void *data, size_t len, __u64 tag,
	      __u32 flags);

#define lane_send_text(lane, literal) \
	lane_send(lane, literal, sizeof(literal) - 1, 0, BSLICE_NOWAIT)

/* Sends messages of @len until one is refused, and returns how many. */
int fill_lane(struct lane *lane, size_t len);

#endif
