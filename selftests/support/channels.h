/* SPDX-License-Identifier: GPL-2.0-only */
/* Channels by the raw ioctls, and a receiver that follows bslice(4) to the letter. */
#ifndef SELFTESTS_CHANNELS_H
#define SELFTESTS_CHANNELS_H

#include "objects.h"

#define RECORD sizeof(struct bslice_record)

int bs_make_channel(int fd, __u32 flags, __u64 capacity, __u64 max_len);
int bs_make_sender(int receiver, __u64 badge);
struct bslice_channel_info_args bs_channel_info(int fd);

/* These return the number of messages sent. */
int bs_send_items(int sender, const struct bslice_send_item *items, __u64 count,
		  __u32 flags);
int bs_send(int sender, struct bslice_span src, __u64 tag);
int bs_try_send(int sender, struct bslice_span src);
int bs_send_within(int sender, struct bslice_span src, __u64 timeout_ns);
int bs_attach(int sender, struct bslice_span src, __u32 rights);

int bs_wait(int receiver, __u32 flags, __u64 timeout_ns);
int bs_notify(int receiver);
int bs_set_option(int receiver, __u64 option, __u64 value);
int bs_take(int receiver, __u64 position);

struct receiver {
	int fd;
	size_t capacity;
	char *ring;
	struct bslice_cursor *cursor;
	/* The last message received. */
	const struct bslice_record *record;
	const char *bytes;
	__u64 position;
};

/* Makes a channel and maps it, or aborts. */
struct receiver receiver_make(__u32 flags, __u64 capacity);
void receiver_close(struct receiver *rx);

/* Gets the next message. @flags are those of BSLICE_IOC_WAIT. */
int receive(struct receiver *rx, __u32 flags);

/* Releases every message that has been received. */
void release(struct receiver *rx);

/* Whether the next message has these bytes, in the ring. It is released. */
bool receives(struct receiver *rx, const void *data, size_t len);

#define receives_text(rx, literal) receives(rx, literal, sizeof(literal) - 1)

/* Sends messages of @len until there is no room, and returns how many. */
int fill_channel(int sender, size_t len);

/* Returns once a child of @rx is asleep in a send. It exits with 0, or the errno. */
pid_t start_blocked_send(const struct receiver *rx, int sender,
			 struct bslice_span src, __u64 tag);

/* What poll(2) reports of @fd within @timeout_ms. */
int poll_events(int fd, short events, int timeout_ms);

#endif
