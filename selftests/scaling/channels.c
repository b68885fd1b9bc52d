// SPDX-License-Identifier: GPL-2.0-only
/* The calls and file operations of channels. */
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/uio.h>

#include "scaling.h"

#define CAPACITY (16 * MIB)
#define SMALL_RING 4096
#define SHORT 64
#define RECORD (sizeof(struct bslice_record) + SHORT)

static int receiver, sender;

static int new_sender(void)
{
	struct bslice_make_sender_args args = {};

	return MUST(bs_call(receiver, MAKE_SENDER, &args));
}

static void make_channel(size_t capacity)
{
	struct bslice_make_channel_args args = { .capacity = capacity };

	receiver = MUST(bs_call(dev, MAKE_CHANNEL, &args));
	sender = new_sender();
}

static int send_items(int fd, struct bslice_send_item *items, size_t count)
{
	struct bslice_send_args args = { .flags = BSLICE_NOWAIT,
					 .items = (uintptr_t)items,
					 .count = count };

	return bs_call(fd, SEND, &args);
}

static void send_span(struct bslice_span src, __u32 flags)
{
	MUST(send_items(sender, &(struct bslice_send_item){ src, 0, flags },
			1));
}

static void read_short(void)
{
	char bytes[SHORT];

	EXPECT(read(receiver, bytes, SHORT) == SHORT);
}

LINEAR(channel_make, BULK)
{
	start();
	/* A capacity is a power of two, so this one is only eight times as large. */
	make_channel(n - n / 5);
	close(receiver);
}

LINEAR(channel_write_and_read, 500)
{
	char *src = text(SHORT);

	make_channel(CAPACITY);
	start();
	for (size_t i = 0; i < n; i++)
		EXPECT(write(sender, src, SHORT) == SHORT);
	for (size_t i = 0; i < n; i++)
		read_short();
}

static void send_and_read(size_t n, size_t capacity)
{
	struct bslice_span src = text_span(n);

	make_channel(capacity);
	start();
	send_span(src, 0);
	EXPECT(read(receiver, (void *)src.offset, n) == n);
}

LINEAR(channel_long_message, BSLICE_COPY_MAX / 10)
{
	send_and_read(n, CAPACITY);
}

LINEAR(channel_message_past_the_ring, BULK / 4)
{
	send_and_read(n, PAGE);
}

static void send_list(size_t n, __u32 flags)
{
	struct bslice_send_item items[n];
	struct bslice_span src = text_span(SHORT);

	for (size_t i = 0; i < n; i++)
		items[i] = (struct bslice_send_item){ src, 0, flags };
	items[n - 1].flags = 0;
	make_channel(CAPACITY);
	start();
	EXPECT(send_items(sender, items, n) == (flags ? 1 : n));
}

LINEAR(channel_batch, BSLICE_SEND_MAX / 10)
{
	send_list(n, 0);
}

LINEAR(channel_parts, BSLICE_SEND_MAX / 10)
{
	send_list(n, BSLICE_ITEM_MORE);
}

LINEAR(channel_writev, IOV_MAX / 10)
{
	struct iovec segments[n], segment = { text(5000), 5000 };

	for (size_t i = 0; i < n; i++)
		segments[i] = segment;
	make_channel(CAPACITY);
	start();
	EXPECT(writev(sender, segments, n) == n * segment.iov_len);
}

FLAT(channel_attach_long_string, BULK / 4)
{
	struct bslice_span src = span_fd(new_string(n));

	make_channel(PAGE);
	start();
	for (int i = 0; i < 10; i++)
		send_span(src, BSLICE_ITEM_ATTACH);
}

static void start_and_attach(size_t n)
{
	struct bslice_span src = span_fd(new_string(SHORT));

	make_channel(MIB);
	start();
	for (size_t i = 0; i < n; i++)
		send_span(src, BSLICE_ITEM_ATTACH);
}

LINEAR(channel_take_attachments, 500)
{
	struct bslice_take_args args = {};

	start_and_attach(n);
	for (; args.position < n * RECORD; args.position += RECORD)
		close(MUST(bs_call(receiver, TAKE, &args)));
}

LINEAR(channel_drop_attachments, 500)
{
	struct bslice_notify_args args = {};
	struct bslice_cursor *cursor;

	start_and_attach(n);
	cursor = (void *)map_shared(receiver, BSLICE_CURSOR_OFFSET, PAGE,
				    PROT_RW);
	EXPECT(cursor);
	while (cursor->received < cursor->sent) {
		cursor->received += RECORD;
		cursor->released += RECORD;
		MUST(bs_call(receiver, NOTIFY, &args));
	}
}

LINEAR(channel_close_with_attachments, 500)
{
	start_and_attach(n);
	close(receiver);
}

FLAT(channel_wait_poll_info, 500)
{
	struct bslice_channel_info_args info = {};
	struct bslice_wait_args wait = {};
	struct pollfd ends[2];

	start_and_attach(n);
	for (size_t i = 0; i < n; i++)
		new_sender();
	ends[0] = (struct pollfd){ receiver, POLLIN };
	ends[1] = (struct pollfd){ sender, POLLOUT };
	start();
	for (int i = 0; i < 100; i++) {
		MUST(bs_call(receiver, WAIT, &wait));
		MUST(bs_call(receiver, CHANNEL_INFO, &info));
		EXPECT(poll(ends, 2, 0) == 2);
	}
}

/* Each waits in epoll, and sends when it is told to. */
LINEAR(channel_queued_senders, 200)
{
	struct bslice_send_item item = { text_span(SHORT) };
	int epoll = SYS(epoll_create1(0));
	struct epoll_event event;

	make_channel(PAGE);
	for (size_t i = 0; i < PAGE / RECORD; i++)
		send_span(item.src, 0);
	start();
	for (size_t i = 0; i < n; i++) {
		event.events = EPOLLOUT | EPOLLONESHOT;
		event.data.fd = new_sender();
		EXPECT(send_items(event.data.fd, &item, 1) == -EAGAIN);
		SYS(epoll_ctl(epoll, EPOLL_CTL_ADD, event.data.fd, &event));
	}
	for (size_t i = 0; i < n; i++) {
		read_short();
		EXPECT(epoll_wait(epoll, &event, 1, 0) == 1);
		MUST(send_items(event.data.fd, &item, 1));
	}
}

static void *send_and_sleep(void *unused)
{
	static const char bytes[SMALL_RING / 2 - sizeof(struct bslice_record)];

	EXPECT(write(sender, bytes, sizeof(bytes)) == sizeof(bytes));
	pause();
	return NULL;
}

/* Two messages fill the ring, so the receiver is idle again and again. */
LINEAR(channel_sleeping_senders, 50)
{
	char bytes[SMALL_RING];
	pthread_t thread;

	make_channel(SMALL_RING);
	for (size_t i = 0; i < n; i++)
		EXPECT(!pthread_create(&thread, NULL, send_and_sleep, NULL));
	start();
	for (size_t i = 0; i < n; i++)
		EXPECT(read(receiver, bytes, sizeof(bytes)) > 0);
}
