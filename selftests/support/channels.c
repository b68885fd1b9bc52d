// SPDX-License-Identifier: GPL-2.0-only
#include "channels.h"

#include <poll.h>

int bs_make_channel(int fd, __u32 flags, __u64 capacity, __u64 max_len)
{
	struct bslice_make_channel_args args = { .flags = flags,
						 .capacity = capacity,
						 .max_len = max_len };

	return bs_call(fd, MAKE_CHANNEL, &args);
}

int bs_make_sender(int receiver, __u64 badge)
{
	struct bslice_make_sender_args args = { .badge = badge };

	return bs_call(receiver, MAKE_SENDER, &args);
}

struct bslice_channel_info_args bs_channel_info(int fd)
{
	struct bslice_channel_info_args info = {};

	MUST(bs_call(fd, CHANNEL_INFO, &info));
	return info;
}

int bs_send_items(int sender, const struct bslice_send_item *items, __u64 count,
		  __u32 flags)
{
	struct bslice_send_args args = { .flags = flags,
					 .items = (uintptr_t)items,
					 .count = count };

	return bs_call(sender, SEND, &args);
}

int bs_send(int sender, struct bslice_span src, __u64 tag)
{
	return bs_send_items(sender, &(struct bslice_send_item){ src, tag }, 1,
			     0);
}

int bs_try_send(int sender, struct bslice_span src)
{
	return bs_send_items(sender, &(struct bslice_send_item){ src }, 1,
			     BSLICE_NOWAIT);
}

int bs_send_within(int sender, struct bslice_span src, __u64 timeout_ns)
{
	struct bslice_send_item item = { src };
	struct bslice_send_args args = { .items = (uintptr_t)&item,
					 .count = 1,
					 .timeout_ns = timeout_ns };

	return bs_call(sender, SEND, &args);
}

int bs_attach(int sender, struct bslice_span src, __u32 rights)
{
	struct bslice_send_item item = { src, 0, BSLICE_ITEM_ATTACH, rights };

	return bs_send_items(sender, &item, 1, BSLICE_NOWAIT);
}

int bs_wait(int receiver, __u32 flags, __u64 timeout_ns)
{
	struct bslice_wait_args args = { .flags = flags,
					 .timeout_ns = timeout_ns };

	return bs_call(receiver, WAIT, &args);
}

int bs_notify(int receiver)
{
	struct bslice_notify_args args = {};

	return bs_call(receiver, NOTIFY, &args);
}

int bs_set_option(int receiver, __u64 option, __u64 value)
{
	struct bslice_set_option_args args = { .option = option,
					       .value = value };

	return bs_call(receiver, SET_OPTION, &args);
}

int bs_take(int receiver, __u64 position)
{
	struct bslice_take_args args = { .position = position };

	return bs_call(receiver, TAKE, &args);
}

struct receiver receiver_make(__u32 flags, __u64 capacity)
{
	struct receiver rx = { .fd = MUST(bs_make_channel(dev, flags, capacity,
							  0)) };

	rx.capacity = bs_channel_info(rx.fd).capacity;
	rx.ring = map_shared(rx.fd, BSLICE_RING_OFFSET, 2 * rx.capacity,
			     PROT_READ);
	rx.cursor = (void *)map_shared(rx.fd, BSLICE_CURSOR_OFFSET, PAGE,
				       PROT_RW);
	MUST(rx.ring && rx.cursor ? 0 : -errno);
	return rx;
}

void receiver_close(struct receiver *rx)
{
	MUST(sys(munmap(rx->ring, 2 * rx->capacity)));
	MUST(sys(munmap(rx->cursor, PAGE)));
	MUST(sys(close(rx->fd)));
}

int receive(struct receiver *rx, __u32 flags)
{
	__u64 position = rx->cursor->received;

	while (__atomic_load_n(&rx->cursor->sent, __ATOMIC_ACQUIRE) ==
	       position) {
		int err = bs_wait(rx->fd, flags, 0);

		if (err)
			return err;
	}
	rx->position = position;
	rx->record = (const void *)(rx->ring + position % rx->capacity);
	rx->bytes = (const char *)(rx->record + 1);
	__atomic_store_n(&rx->cursor->received, position + rx->record->size,
			 __ATOMIC_RELAXED);
	return 0;
}

void release(struct receiver *rx)
{
	__u64 end = rx->cursor->received;

	__atomic_store_n(&rx->cursor->released, end, __ATOMIC_SEQ_CST);
	if (end >= __atomic_load_n(&rx->cursor->notify_at, __ATOMIC_SEQ_CST))
		MUST(bs_notify(rx->fd));
}

bool receives(struct receiver *rx, const void *data, size_t len)
{
	bool same = !receive(rx, BSLICE_NOWAIT) && !rx->record->attached &&
		    rx->record->len == len && !memcmp(rx->bytes, data, len);

	release(rx);
	return same;
}

int fill_channel(int sender, size_t len)
{
	char *bytes = repeated("x", len);
	int count = 0, ret;

	while ((ret = bs_try_send(sender, span_mem(bytes, len))) == 1)
		count++;
	MUST(ret == -EAGAIN ? 0 : ret);
	return count;
}

pid_t start_blocked_send(const struct receiver *rx, int sender,
			 struct bslice_span src, __u64 tag)
{
	pid_t child = MUST(sys(fork()));

	if (!child) {
		int ret;

		close(rx->fd);
		ret = bs_send(sender, src, tag);
		_exit(ret == 1 ? 0 : -ret);
	}
	await_state(child, 'S');
	return child;
}

int poll_events(int fd, short events, int timeout_ms)
{
	struct pollfd one = { fd, events };

	MUST(sys(poll(&one, 1, timeout_ms)));
	return one.revents;
}
