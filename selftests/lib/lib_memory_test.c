// SPDX-License-Identifier: GPL-2.0-only
/*
 * What the library does when malloc(3) or mmap(2) fails, and that its hot paths
 * call neither. The linker sends the library's calls to the wrappers below.
 */
#include "conn_helpers.h"
#include "lib_fixture.h"

/* The calls so far, and the number of the one that is to fail, or 0. */
static unsigned int calls, fail_at;

static bool fails_now(void)
{
	if (++calls != fail_at)
		return false;
	errno = ENOMEM;
	return true;
}

void *__real_malloc(size_t size);
void *__real_reallocarray(void *old, size_t count, size_t size);
void *__real_mmap64(void *at, size_t len, int prot, int flags, int fd,
		    off_t pos);

static size_t largest_malloc;

void *__wrap_malloc(size_t size)
{
	if (size > largest_malloc)
		largest_malloc = size;
	return fails_now() ? NULL : __real_malloc(size);
}

void *__wrap_reallocarray(void *old, size_t count, size_t size)
{
	return fails_now() ? NULL : __real_reallocarray(old, count, size);
}

/* With @rival set, a page of the hole goes to it, as it might to another thread. */
static char **rival;

void *__wrap_mmap64(void *at, size_t len, int prot, int flags, int fd,
		    off_t pos)
{
	if (!fails_now())
		return __real_mmap64(at, len, prot, flags, fd, pos);
	/* Linux removes the old mapping before it asks the module. */
	if (flags & MAP_FIXED && fd >= 0) {
		munmap(at, len);
		if (rival)
			*rival = __real_mmap64(at, PAGE, PROT_RW,
					       MAP_PRIVATE | MAP_ANONYMOUS, -1,
					       0);
	}
	errno = ENOMEM;
	return MAP_FAILED;
}

/* Whether a step that is to be tried again has failed. Only ENOMEM may do so. */
static bool no_memory(ssize_t ret)
{
	if (ret == -ENOMEM)
		return true;
	MUST(ret);
	return false;
}

/* Only one call fails in a run, so a failure that lost nothing heals at once. */
#define AT_MOST_TWICE(step)          \
	do {                         \
		if (no_memory(step)) \
			MUST(step);  \
	} while (0)

#define LINES_LEN (384 * KIB)

static char *text, *lines;

/* Runs @job with each of its allocations failing in turn. */
static void sweep(struct __test_metadata *_metadata, bool (*job)(void))
{
	struct counters before;
	int fds;

	text = pattern(4 * PAGE);
	lines = repeated("seven.\n", LINES_LEN);
	ASSERT_EQ(0, bslice_init(-1));
	before = counters_now();
	fds = open_fds();
	for (fail_at = 1;; fail_at++) {
		calls = 0;
		EXPECT_TRUE(job());
		if (calls < fail_at)
			break;
		expect_counters(_metadata, before);
		EXPECT_EQ(fds, open_fds());
	}
	EXPECT_LT(3, fail_at);
	fail_at = 0;
}

static bool grow_freeze_and_map(void)
{
	struct bslice_pool *pool;
	DEFINE_BUF(buf);
	DEFINE_BUF(part);

	AT_MOST_TWICE(bslice_pool_new(&pool, PAGE, 100000));
	AT_MOST_TWICE(bslice_pool_get(pool, &buf));
	bslice_pool_put(pool, &buf);
	AT_MOST_TWICE(bslice_pool_get(pool, &buf));
	bslice_pool_free(pool);
	AT_MOST_TWICE(bslice_buf_append(&buf, text, PAGE));
	AT_MOST_TWICE(bslice_buf_append(&buf, text + PAGE, 3 * PAGE));
	AT_MOST_TWICE(bslice_string_freeze(&buf, &buf, 0));
	AT_MOST_TWICE(bslice_buf_window(&part, &buf, 1, 3 * PAGE + 1, 0));
	AT_MOST_TWICE(bslice_buf_map(&part));
	return buf_is(&part, text + 1, 3 * PAGE);
}

TEST_F(lib, buffers_and_pools_survive_each_lack_of_memory)
{
	sweep(_metadata, grow_freeze_and_map);
}

static bool keep_off_a_rival(void)
{
	static char *page;
	bool ok;

	page = NULL;
	rival = &page;
	ok = grow_freeze_and_map();
	if (!page)
		return ok;
	return ok && !msync(page, PAGE, MS_ASYNC) && !munmap(page, PAGE);
}

TEST_F(lib, a_refused_mapping_unmaps_nothing_of_another_thread)
{
	sweep(_metadata, keep_off_a_rival);
}

static bool pass_an_attachment(void)
{
	struct channel ch __attribute__((cleanup(close_channel))) = {};
	struct bslice_span parts[64];
	struct bslice_message msg;

	for (size_t i = 0; i < 64; i++)
		parts[i] = bslice_span_mem(text + i * PAGE / 16, PAGE / 16);
	AT_MOST_TWICE(bslice_receiver_new(&ch.rx, PAGE, 0, 0));
	AT_MOST_TWICE(bslice_sender_new(&ch.tx, ch.rx, 0));
	AT_MOST_TWICE(bslice_sender_send_parts(ch.tx, parts, 64, 0, 0));
	AT_MOST_TWICE(bslice_receiver_recv(ch.rx, &msg, 0));
	return msg.len == 4 * PAGE && !memcmp(msg.ptr, text, msg.len);
}

TEST_F(lib, channels_survive_each_lack_of_memory)
{
	sweep(_metadata, pass_an_attachment);
}

/* A message of half of the ring has no room for its NUL. */
static bool pass_a_private_copy(void)
{
	size_t len = PAGE / 2 - sizeof(struct bslice_record);
	struct channel ch __attribute__((cleanup(close_channel))) = {};
	struct bslice_message msg;

	AT_MOST_TWICE(bslice_receiver_new(&ch.rx, PAGE, 0, 0));
	AT_MOST_TWICE(bslice_sender_new(&ch.tx, ch.rx, 0));
	MUST(bslice_sender_send(ch.tx, bslice_span_mem(text, len), 0, 0));
	AT_MOST_TWICE(bslice_receiver_recv(ch.rx, &msg, 0));
	return msg.len == len && !memcmp(msg.ptr, text, len) && !msg.ptr[len];
}

TEST_F(lib, private_copies_survive_each_lack_of_memory)
{
	sweep(_metadata, pass_a_private_copy);
}

static bool read_lines_into_a_recycler(void)
{
	const size_t size = LINES_LEN / 3, len = LINES_LEN;
	struct bslice_line_reader *reader;
	struct bslice_recycler *recycler;
	size_t done = 0;
	DEFINE_BUF(got);
	int fd;

	fd = MUST(sealed_memfd(lines, len, 0));
	MUST(lseek(fd, 0, SEEK_SET));
	AT_MOST_TWICE(bslice_recycler_new(&recycler, 3 * size));
	AT_MOST_TWICE(bslice_line_reader_new(&reader, fd, size, recycler));
	while (done < len) {
		AT_MOST_TWICE(bslice_line_reader_next(reader, &got));
		AT_MOST_TWICE(bslice_buf_map(&got));
		if (done + got.len > len ||
		    !buf_is(&got, lines + done, got.len))
			break;
		done += got.len;
	}
	bslice_line_reader_free(reader);
	bslice_recycler_free(recycler);
	close(fd);
	return done == len;
}

TEST_F(lib, recyclers_and_line_readers_survive_each_lack_of_memory)
{
	sweep(_metadata, read_lines_into_a_recycler);
}

static bool pass_on(struct bslice_conn *ends[2], size_t len)
{
	struct bslice_message msg;
	bool same;

	AT_MOST_TWICE(recv_flushing(ends[0], ends[1], &msg));
	same = msg.len == len && !memcmp(msg.ptr, lines, len);
	bslice_conn_release(ends[1], &msg);
	return same;
}

/* A call that fails has closed its socket, so both ends start again. */
static int connect_pair(struct bslice_conn *ends[2])
{
	struct bslice_listener *listener;
	int err = bslice_listen(&listener, "@lib_memory", 0, 0);

	if (err)
		return err;
	err = bslice_connect(&ends[0], "@lib_memory", 0, 0, 0);
	if (!err) {
		err = bslice_listener_accept(listener, &ends[1], 0);
		if (err)
			bslice_conn_free(ends[0]);
	}
	bslice_listener_free(listener);
	return err;
}

/* A move that lacks memory is refused, and the same messages go by the socket. */
static bool converse_and_move(void)
{
	struct bslice_conn *ends[2];
	DEFINE_BUF(string);
	bool ok = true;

	AT_MOST_TWICE(connect_pair(ends));
	MUST(bslice_string_from(&string, bslice_span_mem(lines, PAGE)));
	for (int round = 0; round < 2; round++) {
		MUST(send_bytes(ends[0], lines, 3 * PAGE, 0, 0));
		AT_MOST_TWICE(bslice_conn_attach(ends[0], &string, 0, 0, 0));
		ok &= pass_on(ends, 3 * PAGE) && pass_on(ends, PAGE);
		move_pair(ends);
	}
	free_pair(ends);
	return ok;
}

TEST_F(lib, connections_survive_each_lack_of_memory)
{
	sweep(_metadata, converse_and_move);
}

TEST_F(lib, a_send_with_no_memory_for_its_rest_ends_the_connection)
{
	struct bslice_conn *ends[2];
	char *bytes = scratch(MIB);

	make_pair(ends, 0, 0);
	MUST(send_bytes(ends[1], "", 0, 0, 0));
	MUST(next_tag(ends[0], 0));
	fail_at = calls + 1;
	EXPECT_EQ(-ENOMEM, send_bytes(ends[0], bytes, MIB, 0, 0));
	EXPECT_TRUE(says(send_bytes(ends[0], "", 0, 0, 0), "in the middle"));
	EXPECT_TRUE(says(next_tag(ends[1], 0), "in the middle"));
	free_pair(ends);
}

TEST_F(lib, a_length_from_a_peer_takes_no_memory_until_bytes_follow)
{
	int raw;
	struct bslice_conn *conn = accept_raw(&raw);

	raw_greet(raw);
	raw_say(raw, MESSAGE, 64 * MIB, 0, -1);
	raw_write(raw, scratch(16 * KIB), 16 * KIB, -1, 0);
	largest_malloc = 0;
	EXPECT_EQ(-EAGAIN, next_tag(conn, 0));
	EXPECT_GT(MIB, largest_malloc);
	bslice_conn_free(conn);
}

TEST_F(lib, hot_paths_allocate_and_map_nothing)
{
	struct bslice_span parts[] = { bslice_span_cstr("a"),
				       bslice_span_cstr("b") };
	struct bslice_message msgs[2];
	DEFINE_CHANNEL(ch, 0, 0, 0);
	DEFINE_RECYCLER(recycler, MIB);
	struct bslice_pool *pool;
	DEFINE_BUF(buf);

	ASSERT_EQ(0, bslice_pool_new(&pool, PAGE, 100000));
	for (int round = 0; round < 3; round++) {
		calls = 0;
		ASSERT_EQ(0, bslice_pool_get(pool, &buf));
		ASSERT_EQ(0, bslice_buf_printf(&buf, "round %d", round));
		ASSERT_EQ(0, bslice_sender_send(ch.tx, bslice_span_buf(&buf), 0,
						0));
		ASSERT_EQ(0, bslice_sender_send_parts(ch.tx, parts, 2, 0, 0));
		bslice_pool_put(pool, &buf);
		ASSERT_EQ(2, bslice_receiver_recv_batch(ch.rx, msgs, 2, 0));
		bslice_receiver_release(ch.rx, &msgs[1]);
		ASSERT_EQ(0, bslice_recycler_get(recycler, &buf, 1, 0));
		bslice_buf_close(&buf);
		/* Only the first round has to make the slices. */
		EXPECT_EQ(!round, !!calls);
	}
	bslice_pool_free(pool);
}

TEST_HARNESS_MAIN
