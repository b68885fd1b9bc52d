// SPDX-License-Identifier: GPL-2.0-only
/* What libbslice does beyond passing a call on. */
#include <bslice.h>

#include "scaling.h"

static struct bslice_buf *new_bufs(size_t n)
{
	return (struct bslice_buf *)memory(n * sizeof(struct bslice_buf));
}

LINEAR(lib_append, 20000)
{
	struct bslice_buf buf = {};

	start();
	for (size_t i = 0; i < n; i++)
		MUST(bslice_buf_append(
			&buf, "a line of some thirty-two bytes\n", 32));
}

LINEAR(lib_read_file, BULK / 2)
{
	int fd = MUST(sealed_memfd(text(n), n, 0));
	struct bslice_buf buf = {};

	SYS(lseek(fd, 0, SEEK_SET));
	start();
	EXPECT(bslice_buf_read(&buf, fd, SIZE_MAX) == n);
}

LINEAR(lib_pool_trim, 500)
{
	struct bslice_buf *bufs = new_bufs(n);
	struct bslice_pool *pool;

	MUST(bslice_pool_new(&pool, PAGE, 1000));
	for (size_t i = 0; i < n; i++)
		MUST(bslice_pool_get(pool, &bufs[i]));
	for (size_t i = 0; i < n; i++)
		bslice_pool_put(pool, &bufs[i]);
	EXPECT(bslice_pool_trim(pool) == n);
	sleep(2);
	start();
	EXPECT(bslice_pool_trim(pool) == 0);
}

/* Readers hold every slice, then let go, and all are used again. */
LINEAR(lib_recycler, 100)
{
	struct bslice_buf *bufs = new_bufs(n);
	struct bslice_recycler *recycler;

	MUST(bslice_recycler_new(&recycler, n * PAGE));
	start();
	for (int round = 0; round < 2; round++) {
		for (size_t i = 0; i < n; i++) {
			MUST(bslice_recycler_get(recycler, &bufs[i], PAGE, 0));
			MUST(bslice_buf_set_len(&bufs[i], PAGE));
			MUST(bslice_string_freeze(&bufs[i], &bufs[i], 0));
		}
		for (size_t i = 0; i < n; i++)
			bslice_buf_close(&bufs[i]);
	}
	EXPECT(bslice_recycler_trim(recycler) == 0);
}

/* One long line, which arrives a little at a time. */
LINEAR(lib_line_reader, 200)
{
	struct bslice_line_reader *reader;
	struct bslice_buf line = {};
	char *piece = memory(KIB);
	int ends[2];

	SYS(pipe2(ends, O_NONBLOCK));
	MUST(bslice_line_reader_new(&reader, ends[0], 4 * MIB, NULL));
	start();
	for (size_t i = 0; i < n; i++) {
		SYS(write(ends[1], piece, KIB));
		EXPECT(bslice_line_reader_next(reader, &line) == -EAGAIN);
	}
	close(ends[1]);
	EXPECT(bslice_line_reader_next(reader, &line) == n * KIB);
}

LINEAR(lib_messages_held, 300)
{
	struct bslice_message messages[n];
	struct bslice_receiver *receiver;
	struct bslice_sender *sender;
	struct bslice_buf string = {};

	MUST(bslice_receiver_new(&receiver, 0, 0, 0));
	MUST(bslice_sender_new(&sender, receiver, 0));
	MUST(bslice_string_from(&string, text_span(64)));
	start();
	for (size_t i = 0; i < n; i++) {
		MUST(bslice_sender_attach(sender, &string, BSLICE_RIGHT_EDGES,
					  0, 0));
		MUST(bslice_receiver_recv(receiver, &messages[i], 0));
	}
	for (size_t i = 0; i < n; i++) {
		MUST(bslice_receiver_keep(receiver, &messages[n - 1], &string));
		bslice_receiver_release(receiver, &messages[i]);
	}
}
