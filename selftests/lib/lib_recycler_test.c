// SPDX-License-Identifier: GPL-2.0-only
/* A recycler reuses a slice when its readers have let go, and not before. */
#include "lib_fixture.h"

#include <poll.h>
#include <pthread.h>

/* Marks the memory, so that came_back() can tell it from a new slice. */
static void get_marked(struct bslice_recycler *recycler, struct bslice_buf *buf,
		       size_t size)
{
	MUST(bslice_recycler_get(recycler, buf, size, 0));
	MUST(bslice_buf_append(buf, repeated("S", buf->cap), buf->cap));
}

static bool came_back(struct bslice_recycler *recycler, size_t size)
{
	DEFINE_BUF(buf);

	MUST(bslice_recycler_get(recycler, &buf, size, 0));
	return !buf.len && filled((char *)buf.ptr, 'S', buf.cap);
}

static int try_get(struct bslice_recycler *recycler, size_t size,
		   int timeout_ms)
{
	DEFINE_BUF(buf);

	return bslice_recycler_get(recycler, &buf, size, timeout_ms);
}

TEST_F(lib, a_frozen_slice_comes_back_when_its_last_reader_lets_go)
{
	DEFINE_RECYCLER(recycler, PAGE);
	int fd = bslice_recycler_fd(recycler);
	DEFINE_BUF(buf);
	DEFINE_BUF(part);

	get_marked(recycler, &buf, 1);
	ASSERT_EQ(0, bslice_string_freeze(&buf, &buf, 0));
	ASSERT_EQ(0, bslice_buf_slice(&part, &buf, 1, 3));
	bslice_buf_close(&buf);
	EXPECT_EQ(-EAGAIN, try_get(recycler, 1, 0));
	EXPECT_EQ(-ETIMEDOUT, try_get(recycler, 1, 10));
	EXPECT_TRUE(says(-ETIMEDOUT, "at its bound"));
	keep_interrupting(true);
	EXPECT_EQ(-EINTR, try_get(recycler, 1, BSLICE_FOREVER));
	keep_interrupting(false);
	EXPECT_EQ(0, poll_events(fd, 0));
	EXPECT_TRUE(buf_says(&part, "SS"));

	bslice_buf_close(&part);
	EXPECT_EQ(POLLIN, poll_events(fd, 5000));
	EXPECT_TRUE(came_back(recycler, 1));

	/* A refusal clears the descriptor, and a plain close sets it. */
	get_marked(recycler, &buf, 1);
	EXPECT_EQ(-EAGAIN, try_get(recycler, 1, 0));
	EXPECT_EQ(0, poll_events(fd, 0));
	bslice_buf_close(&buf);
	EXPECT_EQ(POLLIN, poll_events(fd, 0));
}

TEST_F(lib, slices_come_back_from_sockets_and_channels_frozen_or_not)
{
	const size_t size = 256 * KIB;
	struct bslice_message msg;
	DEFINE_RECYCLER(recycler, size);
	DEFINE_CHANNEL(ch, 0, BSLICE_RECEIVE_SLICES, 0);
	DEFINE_BUF(buf);
	DEFINE_BUF(got);
	int ends[2];

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	for (int way = 0; way < 4; way++) {
		bool freeze = way & 1, socket = way & 2;

		get_marked(recycler, &buf, size);
		if (freeze)
			MUST(bslice_string_freeze(&buf, &buf, 0));
		if (socket)
			MUST(bslice_buf_send(&buf, ends[0], 0, 0));
		else
			MUST(bslice_sender_attach(ch.tx, &buf, 0, 0, 0));
		bslice_buf_close(&buf);
		EXPECT_EQ(-EAGAIN, try_get(recycler, 1, 0));

		if (socket)
			MUST(bslice_buf_recv(&got, ends[1], 0, SIZE_MAX));
		else
			MUST(bslice_receiver_recv(ch.rx, &msg, 0));
		EXPECT_EQ(-EAGAIN, try_get(recycler, 1, 0));
		if (socket)
			bslice_buf_close(&got);
		else
			bslice_receiver_release(ch.rx, &msg);
		EXPECT_EQ(0, try_get(recycler, size, 5000));
		EXPECT_TRUE(came_back(recycler, size));
	}
}

TEST_F(lib, a_short_text_after_a_long_one_shows_nothing_of_it)
{
	DEFINE_RECYCLER(recycler, PAGE);
	DEFINE_BUF(buf);

	/* Only the module knows of one earlier use, and only we of the other. */
	for (int frozen = 0; frozen < 2; frozen++) {
		get_marked(recycler, &buf, 1);
		if (frozen)
			MUST(bslice_string_freeze(&buf, &buf, 0));
		bslice_buf_close(&buf);
		ASSERT_EQ(0, bslice_recycler_get(recycler, &buf, 1, 0));
		ASSERT_EQ(0, bslice_buf_append(&buf, "hi", 2));
		ASSERT_EQ(0, bslice_string_freeze(&buf, &buf, 0));
		EXPECT_TRUE(buf_says(&buf, "hi"));
		EXPECT_TRUE(filled((char *)buf.ptr + 2, 0, PAGE - 2));
		bslice_buf_close(&buf);
	}
}

TEST_F(lib, sizes_are_rounded_to_classes_and_stay_within_the_bound)
{
	struct bslice_recycler *none;
	DEFINE_RECYCLER(recycler, 23 * PAGE + 1);
	DEFINE_BUF(small);
	DEFINE_BUF(large);

	EXPECT_EQ(-EINVAL, bslice_recycler_new(&none, PAGE - 1));
	EXPECT_TRUE(says(-EINVAL, "at least a page"));
	EXPECT_EQ(-EFBIG, try_get(recycler, 24 * PAGE + 1, BSLICE_FOREVER));
	get_marked(recycler, &small, 0);
	get_marked(recycler, &large, 8 * PAGE + 1);
	EXPECT_EQ(PAGE, small.cap);
	EXPECT_EQ(16 * PAGE, large.cap);
	EXPECT_EQ(-EAGAIN, try_get(recycler, 8 * PAGE, 0));
	EXPECT_EQ(17 * PAGE, bslice_recycler_trim(recycler));

	/* At the bound a larger idle slice serves, and smaller ones make way. */
	bslice_buf_close(&large);
	EXPECT_TRUE(came_back(recycler, 8 * PAGE));
	bslice_buf_close(&small);
	get_marked(recycler, &large, 17 * PAGE);
	EXPECT_EQ(24 * PAGE, large.cap);
	EXPECT_EQ(self->before.arrays + 1, counter("arrays"));
	bslice_buf_close(&large);
	EXPECT_EQ(0, bslice_recycler_trim(recycler));
	EXPECT_EQ(self->before.arrays, counter("arrays"));
}

TEST_F(lib, a_short_text_need_not_hold_a_large_slice)
{
	DEFINE_RECYCLER(recycler, MIB);
	DEFINE_BUF(buf);

	get_marked(recycler, &buf, MIB);
	ASSERT_EQ(0, bslice_buf_set_len(&buf, 2));
	EXPECT_EQ(1, bslice_string_freeze(&buf, &buf, BSLICE_FREEZE_OR_COPY));
	EXPECT_TRUE(came_back(recycler, MIB));
	EXPECT_TRUE(buf_says(&buf, "SS"));
}

TEST_F(lib, a_slice_that_cannot_be_reused_leaves_the_bound)
{
	DEFINE_RECYCLER(recycler, PAGE);
	struct bslice_pool *pool;
	DEFINE_BUF(buf);
	DEFINE_BUF(writer);

	get_marked(recycler, &buf, 1);
	ASSERT_EQ(0, bslice_buf_append(&buf, "grown", 5));
	bslice_buf_close(&buf);
	EXPECT_FALSE(came_back(recycler, 1));

	get_marked(recycler, &buf, 1);
	ASSERT_LE(0, bslice_buf_fd(&buf));
	bslice_buf_close(&buf);
	EXPECT_FALSE(came_back(recycler, 1));

	get_marked(recycler, &buf, 1);
	ASSERT_EQ(0, bslice_buf_slice(&writer, &buf, 0, 1));
	bslice_buf_close(&buf);
	EXPECT_FALSE(came_back(recycler, 1));
	EXPECT_EQ(1, bslice_buf_copy(&writer, 0, bslice_span_cstr("w")));

	/* A pool leaves it to its recycler. */
	ASSERT_EQ(0, bslice_pool_new(&pool, 1, 100000));
	get_marked(recycler, &buf, 1);
	bslice_pool_put(pool, &buf);
	EXPECT_TRUE(came_back(recycler, 1));
	bslice_pool_free(pool);
}

TEST_F(lib, slices_and_strings_outlive_their_recycler)
{
	int fds = (bslice_init(-1), open_fds());
	struct bslice_recycler *recycler = new_recycler(MIB);
	DEFINE_BUF(text);
	DEFINE_BUF(buf);

	get_marked(recycler, &text, 1);
	ASSERT_EQ(0, bslice_string_freeze(&text, &text, 0));
	get_marked(recycler, &buf, 1);
	EXPECT_EQ(0, try_get(recycler, 1, 0));
	bslice_recycler_free(recycler);
	bslice_recycler_free(NULL);
	EXPECT_EQ(fds + 2, open_fds());
	EXPECT_EQ(0, bslice_string_freeze(&buf, &buf, 0));
	EXPECT_TRUE(buf_is(&buf, repeated("S", PAGE), PAGE));
	EXPECT_TRUE(buf_is(&text, repeated("S", PAGE), PAGE));
}

static void recycle_afresh(struct __test_metadata *_metadata, void *recycler)
{
	DEFINE_BUF(buf);

	EXPECT_FALSE(came_back(recycler, 1));
	get_marked(recycler, &buf, 1);
	EXPECT_EQ(0, bslice_string_freeze(&buf, &buf, 0));
	bslice_buf_close(&buf);
	EXPECT_TRUE(came_back(recycler, 1));
}

TEST_F(lib, neither_side_of_a_fork_reuses_what_the_other_has)
{
	DEFINE_RECYCLER(recycler, MIB);
	int fd = bslice_recycler_fd(recycler);
	DEFINE_BUF(idle);
	DEFINE_BUF(lent);
	DEFINE_BUF(held);

	/* Bytes stored in a reclaimed slice must survive the fork. */
	get_marked(recycler, &held, 1);
	ASSERT_EQ(0, bslice_string_freeze(&held, &held, 0));
	bslice_buf_close(&held);
	get_marked(recycler, &held, 1);

	get_marked(recycler, &idle, 1);
	get_marked(recycler, &lent, 1);
	ASSERT_EQ(0, bslice_string_freeze(&lent, &lent, 0));
	bslice_buf_close(&idle);
	bslice_buf_close(&lent);
	EXPECT_EQ(0, in_child(_metadata, recycle_afresh, recycler));

	ASSERT_EQ(0, bslice_string_freeze(&held, &held, 0));
	EXPECT_TRUE(buf_is(&held, repeated("S", PAGE), PAGE));
	bslice_buf_close(&held);
	EXPECT_EQ(fd, bslice_recycler_fd(recycler));
	recycle_afresh(_metadata, recycler);
}

/* Returns NULL if no string changed while it was held. */
static void *churn(void *recycler)
{
	pthread_t me = pthread_self();

	for (int i = 0; i < 150; i++) {
		DEFINE_BUF(buf);

		MUST(bslice_recycler_get(recycler, &buf, PAGE << i % 3,
					 BSLICE_FOREVER));
		MUST(bslice_buf_append(&buf, &me, sizeof(me)));
		if (i % 4)
			MUST(bslice_string_freeze(&buf, &buf, 0));
		sched_yield();
		if (!buf_is(&buf, &me, sizeof(me)))
			return recycler;
	}
	return NULL;
}

TEST_F(lib, threads_wait_for_each_other_at_the_bound)
{
	DEFINE_RECYCLER(recycler, 5 * PAGE);
	pthread_t threads[4];
	void *failed;

	for (size_t i = 0; i < ARRAY_SIZE(threads); i++)
		ASSERT_EQ(0,
			  pthread_create(&threads[i], NULL, churn, recycler));
	for (size_t i = 0; i < ARRAY_SIZE(threads); i++) {
		ASSERT_EQ(0, pthread_join(threads[i], &failed));
		EXPECT_EQ(NULL, failed);
	}
	EXPECT_EQ(0, bslice_recycler_trim(recycler));
}

TEST_F(lib, a_line_reader_freezes_in_place_while_it_can_get_a_buffer)
{
	const size_t size = 128 * KIB, len = 6 * size;
	char *text = repeated("a line of 21 bytes..\n", len);
	int fd = sealed_memfd(text, len, 0), frozen = 0;
	struct bslice_line_reader *reader;
	DEFINE_RECYCLER(recycler, 2 * size);
	DEFINE_BUF(first);
	DEFINE_BUF(lines);
	ssize_t got, done;

	ASSERT_EQ(0, lseek(fd, 0, SEEK_SET));
	ASSERT_EQ(0, bslice_line_reader_new(&reader, fd, size, recycler));
	done = bslice_line_reader_next(reader, &first);
	ASSERT_EQ(size - size % 21, done);
	EXPECT_TRUE(buf_is(&first, text, done));
	EXPECT_EQ(0, first.ptr[done]);

	/* While the first string holds the other buffer, lines are copied. */
	for (int i = 0; (got = bslice_line_reader_next(reader, &lines)); i++) {
		ASSERT_TRUE(buf_is(&lines, text + done, got));
		done += got;
		if (i == 1)
			bslice_buf_close(&first);
		frozen += i > 1 && try_get(recycler, size, 0) == -EAGAIN;
		bslice_buf_close(&lines);
	}
	EXPECT_EQ(len, done);
	EXPECT_EQ(3, frozen);
	bslice_line_reader_free(reader);
}

TEST_F(lib, a_slice_is_not_reused_while_a_taken_mapping_shows_it)
{
	DEFINE_RECYCLER(recycler, 2 * PAGE);
	DEFINE_BUF(buf);
	void *start;

	get_marked(recycler, &buf, PAGE);
	ASSERT_EQ(PAGE, bslice_buf_take_mapping(&buf, &start));
	EXPECT_EQ(NULL, buf.ptr);
	bslice_buf_close(&buf);
	EXPECT_FALSE(came_back(recycler, PAGE));
	EXPECT_TRUE(filled(start, 'S', PAGE));
	EXPECT_EQ(0, munmap(start, PAGE));
	EXPECT_EQ(0, bslice_buf_take_mapping(&buf, &start));
}

TEST_F(lib, a_burst_leaves_the_program_its_descriptors)
{
	struct bslice_buf bufs[100] = {};
	int before;

	ASSERT_EQ(0, bslice_init(-1));
	before = open_fds();
	limit_fds(240 - before);
	for (int frozen = 0; frozen < 2; frozen++) {
		DEFINE_RECYCLER(recycler, 16 * MIB);

		for (size_t i = 0; i < ARRAY_SIZE(bufs); i++) {
			get_marked(recycler, &bufs[i], PAGE);
			if (frozen)
				MUST(bslice_string_freeze(&bufs[i], &bufs[i],
							  0));
		}
		for (size_t i = 0; i < ARRAY_SIZE(bufs); i++)
			bslice_buf_close(&bufs[i]);
		if (frozen)
			EXPECT_TRUE(came_back(recycler, PAGE));
		EXPECT_GE(before + 2 + 240 / 16, open_fds());

		/* The burst's slices make way for another size. */
		get_marked(recycler, &bufs[0], 16 * PAGE);
		bslice_buf_close(&bufs[0]);
		EXPECT_TRUE(came_back(recycler, 16 * PAGE));
	}
	limit_fds(-1);
}

TEST_F(lib, idle_slices_make_way_when_descriptors_run_out)
{
	DEFINE_RECYCLER(recycler, 16 * MIB);
	DEFINE_BUF(held);

	ASSERT_EQ(0, try_get(recycler, PAGE, 0));
	limit_fds(0);
	EXPECT_EQ(0, bslice_recycler_get(recycler, &held, 16 * PAGE, 0));
	EXPECT_EQ(-EMFILE, try_get(recycler, PAGE, 0));
	limit_fds(-1);
}

TEST_HARNESS_MAIN
