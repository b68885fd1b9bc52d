// SPDX-License-Identifier: GPL-2.0-only
/* The pool reuses a slice only while nothing else can reach it. */
#include "lib_fixture.h"

#include <limits.h>
#include <pthread.h>

#define NEVER UINT_MAX
#define THREADS 4

static void free_pool(struct bslice_pool **pool)
{
	bslice_pool_free(*pool);
}

static struct bslice_pool *new_pool(size_t cap, unsigned int idle_ms)
{
	struct bslice_pool *pool;

	MUST(bslice_pool_new(&pool, cap, idle_ms));
	return pool;
}

/* A pool of one-page slices that is freed at the end of its scope. */
#define DEFINE_POOL(name, idle_ms) \
	struct bslice_pool *name   \
		__attribute__((cleanup(free_pool))) = new_pool(PAGE, idle_ms)

TEST_F(lib, get_gives_back_the_last_slice_put_with_len_0)
{
	DEFINE_POOL(pool, NEVER);
	DEFINE_BUF(buf);
	DEFINE_BUF(other);

	ASSERT_EQ(0, bslice_pool_get(pool, &other));
	ASSERT_EQ(0, bslice_pool_get(pool, &buf));
	EXPECT_EQ(PAGE, buf.cap);
	EXPECT_EQ(0, set_bytes(&buf, repeated("grown", 3 * PAGE)));
	bslice_pool_put(pool, &other);
	bslice_pool_put(pool, &buf);
	EXPECT_TRUE(is_nil(&buf));
	EXPECT_EQ(2, bslice_pool_trim(pool));

	ASSERT_EQ(0, set_string(&buf, "replaced"));
	ASSERT_EQ(0, bslice_pool_get(pool, &buf));
	EXPECT_EQ(3 * PAGE, buf.cap);
	EXPECT_EQ(0, buf.len);
	EXPECT_EQ(0, info_of(&buf).len);
	EXPECT_EQ('g', buf.ptr[0]);
}

TEST_F(lib, a_pool_keeps_only_slices_that_it_could_hand_out)
{
	struct bslice_pool *small = new_pool(1, NEVER);
	DEFINE_POOL(pool, NEVER);
	DEFINE_BUF(buf);

	bslice_pool_put(pool, &buf);
	ASSERT_EQ(0, bslice_buf_make(&buf, 0, PAGE));
	bslice_pool_put(pool, &buf);
	ASSERT_EQ(0, set_string(&buf, pattern(PAGE)));
	bslice_pool_put(pool, &buf);

	ASSERT_EQ(0, bslice_pool_get(small, &buf));
	bslice_pool_free(small);
	bslice_pool_free(NULL);
	EXPECT_EQ(0, bslice_buf_append(&buf, "a", 1));
	bslice_pool_put(pool, &buf);
	EXPECT_TRUE(is_nil(&buf));
	EXPECT_EQ(0, bslice_pool_trim(pool));
}

static void cycle_20(struct __test_metadata *_metadata,
		     struct bslice_pool *pool)
{
	struct bslice_buf bufs[20] = {};

	for (size_t i = 0; i < ARRAY_SIZE(bufs); i++) {
		EXPECT_EQ(0, bslice_pool_get(pool, &bufs[i]));
		EXPECT_EQ(0, bslice_buf_append(&bufs[i], "warm", 4));
	}
	for (size_t i = 0; i < ARRAY_SIZE(bufs); i++)
		bslice_pool_put(pool, &bufs[i]);
	EXPECT_EQ(ARRAY_SIZE(bufs), bslice_pool_trim(pool));
}

static void warm_then_cycle(struct __test_metadata *_metadata, void *pool)
{
	cycle_20(_metadata, pool);
	forbid_system_calls();
	for (int i = 0; i < 50; i++)
		cycle_20(_metadata, pool);
}

TEST_F(lib, a_warm_pool_makes_no_system_call)
{
	DEFINE_POOL(pool, NEVER);

	EXPECT_EQ(0, in_child(_metadata, warm_then_cycle, pool));
}

TEST_F(lib, idle_slices_are_given_back)
{
	DEFINE_POOL(pool, 10);
	DEFINE_BUF(buf);
	__u64 array;

	ASSERT_EQ(0, bslice_pool_get(pool, &buf));
	array = info_of(&buf).array_id;
	bslice_pool_put(pool, &buf);
	for (int i = 0; i < 1000 && bslice_pool_trim(pool); i++)
		usleep(5000);
	EXPECT_EQ(self->before.arrays, counter("arrays"));
	ASSERT_EQ(0, bslice_pool_get(pool, &buf));
	EXPECT_NE(array, info_of(&buf).array_id);
}

TEST_F(lib, get_and_put_give_back_idle_slices_too)
{
	DEFINE_POOL(pool, 0);
	DEFINE_BUF(first);
	DEFINE_BUF(second);
	__u64 array;

	ASSERT_EQ(0, bslice_pool_get(pool, &first));
	ASSERT_EQ(0, bslice_pool_get(pool, &second));
	array = info_of(&second).array_id;
	bslice_pool_put(pool, &first);
	bslice_pool_put(pool, &second);
	EXPECT_EQ(self->before.arrays + 1, counter("arrays"));
	ASSERT_EQ(0, bslice_pool_get(pool, &first));
	EXPECT_NE(array, info_of(&first).array_id);
	EXPECT_EQ(self->before.arrays + 1, counter("arrays"));
}

/* Puts @buf, gets a slice in its place, and says whether it is the same. */
static bool comes_back(struct bslice_pool *pool, struct bslice_buf *buf)
{
	__u64 array = info_of(buf).array_id;

	bslice_pool_put(pool, buf);
	if (bslice_pool_get(pool, buf) || bslice_buf_append(buf, "data", 4))
		abort();
	return info_of(buf).array_id == array;
}

TEST_F(lib, a_slice_that_others_may_reach_is_retired)
{
	struct bslice_version_args args = { .size = sizeof(args) };
	DEFINE_POOL(pool, NEVER);
	DEFINE_BUF(buf);
	DEFINE_BUF(other);
	size_t offset = 0;
	int ends[2];

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	ASSERT_EQ(0, bslice_pool_get(pool, &buf));
	EXPECT_TRUE(comes_back(pool, &buf));

	EXPECT_EQ(0, close(bslice_buf_share(&buf, 0, 0)));
	EXPECT_FALSE(comes_back(pool, &buf));
	EXPECT_EQ(0, bslice_buf_send(&buf, ends[0], 0, 0));
	EXPECT_FALSE(comes_back(pool, &buf));
	EXPECT_EQ(0, bslice_buf_recv(&other, ends[1], 0, SIZE_MAX));
	EXPECT_EQ(0, bslice_buf_slice(&other, &buf, 0, 1));
	EXPECT_FALSE(comes_back(pool, &buf));
	EXPECT_EQ(0, bslice_buf_cut(&other, &buf, &offset, 1, 0));
	EXPECT_FALSE(comes_back(pool, &buf));
	EXPECT_EQ(0, bslice_string_freeze(&other, &buf, 0));
	EXPECT_FALSE(comes_back(pool, &buf));
	EXPECT_LE(0, bslice_buf_fd(&buf));
	EXPECT_FALSE(comes_back(pool, &buf));
	EXPECT_EQ(0, bslice_buf_ioctl(&buf, BSLICE_IOC_VERSION, &args));
	EXPECT_FALSE(comes_back(pool, &buf));
	EXPECT_TRUE(buf_says(&other, "data"));
}

TEST_F(lib, a_slice_that_was_frozen_by_a_copy_is_retired)
{
	DEFINE_POOL(pool, NEVER);
	DEFINE_BUF(buf);
	DEFINE_BUF(text);
	int pinned;

	ASSERT_EQ(0, bslice_pool_get(pool, &buf));
	ASSERT_EQ(0, bslice_buf_append(&buf, "pinned", 6));
	pinned = pin(buf.ptr);
	EXPECT_EQ(1, bslice_string_freeze(&text, &buf, BSLICE_FREEZE_OR_COPY));
	EXPECT_FALSE(comes_back(pool, &buf));
	EXPECT_EQ(0, close(pinned));
}

TEST_F(lib, copying_a_slice_out_does_not_retire_it)
{
	DEFINE_POOL(pool, NEVER);
	DEFINE_BUF(buf);
	DEFINE_BUF(other);
	int ends[2];

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	ASSERT_EQ(0, bslice_pool_get(pool, &buf));
	ASSERT_EQ(0, bslice_buf_append(&buf, "first", 5));
	EXPECT_EQ(0, bslice_buf_sendfile(&buf, ends[0], NULL));
	EXPECT_EQ(0, close(bslice_string_export(&buf, 0)));
	EXPECT_EQ(0, bslice_string_from(&other, bslice_span_buf(&buf)));
	EXPECT_TRUE(comes_back(pool, &buf));
	EXPECT_EQ(0, bslice_buf_sendfile(&buf, ends[0], NULL));

	bslice_buf_close(&other);
	close(ends[0]);
	EXPECT_EQ(9, bslice_buf_read(&other, ends[1], SIZE_MAX));
	EXPECT_TRUE(buf_says(&other, "firstdata"));
}

static void find_it_empty(struct __test_metadata *_metadata, void *pool)
{
	EXPECT_EQ(0, bslice_pool_trim(pool));
}

TEST_F(lib, a_slice_alive_across_fork_is_retired_on_both_sides)
{
	DEFINE_POOL(pool, NEVER);
	DEFINE_BUF(idle);
	DEFINE_BUF(held);
	DEFINE_BUF(used);

	ASSERT_EQ(0, bslice_pool_get(pool, &idle));
	ASSERT_EQ(0, bslice_pool_get(pool, &held));
	ASSERT_EQ(0, bslice_pool_get(pool, &used));
	bslice_pool_put(pool, &idle);
	EXPECT_EQ(0, in_child(_metadata, find_it_empty, pool));

	bslice_pool_put(pool, &held);
	EXPECT_EQ(0, bslice_pool_trim(pool));
	/* This gives it a handle of its own, but the array is still shared. */
	EXPECT_EQ(0, bslice_buf_sync(&used));
	EXPECT_FALSE(comes_back(pool, &used));
	EXPECT_TRUE(comes_back(pool, &used));
}

/* Returns NULL if every slice that it got was its alone. */
static void *churn(void *pool)
{
	struct bslice_buf buf = {};
	pthread_t me = pthread_self();

	for (int i = 0; i < 100000; i++) {
		if (bslice_pool_get(pool, &buf) || buf.len ||
		    bslice_buf_append(&buf, &me, sizeof(me)))
			return pool;
		/* Often enough that threads interleave on one CPU too. */
		if (i % 1024 == 0)
			sched_yield();
		if (!buf_is(&buf, &me, sizeof(me)))
			return pool;
		bslice_pool_put(pool, &buf);
	}
	return NULL;
}

TEST_F(lib, threads_never_get_the_same_slice_and_may_fork)
{
	pthread_t threads[THREADS];
	DEFINE_POOL(pool, NEVER);
	void *failed;

	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, churn, pool));
	/* A child that found the lock taken would hang. */
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(0, in_child(_metadata, find_it_empty, pool));
	for (int i = 0; i < THREADS; i++) {
		ASSERT_EQ(0, pthread_join(threads[i], &failed));
		EXPECT_EQ(NULL, failed);
	}
	EXPECT_GE(THREADS, bslice_pool_trim(pool));
}

TEST_F(lib, a_child_of_a_raw_fork_shares_no_slice_with_its_parent)
{
	DEFINE_POOL(pool, NEVER);
	DEFINE_BUF(idle);
	DEFINE_BUF(held);
	__u64 array;
	pid_t child;

	ASSERT_EQ(0, bslice_pool_get(pool, &idle));
	ASSERT_EQ(0, bslice_pool_get(pool, &held));
	ASSERT_EQ(0, set_bytes(&held, "parent"));
	array = info_of(&held).array_id;
	bslice_pool_put(pool, &idle);

	child = _Fork();
	if (!child) {
		MUST(bslice_pool_get(pool, &idle));
		MUST(set_bytes(&idle, "child"));
		/* This must not move the handle that the parent has too. */
		MUST(bslice_buf_reserve(&held, 2 * PAGE));
		bslice_pool_put(pool, &held);
		_exit(bslice_pool_trim(pool));
	}
	EXPECT_EQ(0, reap(child));
	ASSERT_EQ(0, bslice_pool_get(pool, &idle));
	EXPECT_EQ(0, idle.ptr[0]);
	EXPECT_EQ(array, info_of(&held).array_id);
	EXPECT_TRUE(holds_text(bslice_buf_fd(&held), "parent"));
}

/* Gets a slice that says "hi", and that was full of 'S' in an earlier use. */
static void get_used(struct bslice_pool *pool, struct bslice_buf *buf)
{
	MUST(bslice_pool_get(pool, buf));
	memset(buf->ptr, 'S', buf->cap);
	bslice_pool_put(pool, buf);
	MUST(bslice_pool_get(pool, buf));
	MUST(bslice_buf_append(buf, "hi", 2));
	if (buf->ptr[2] != 'S')
		abort();
}

/* Closes @fd, and says whether its page shows "hi" and zeroes. */
static bool shows_only_hi(int fd)
{
	char *page = map_shared(fd, 0, PAGE, PROT_READ);
	bool clean = page && !memcmp(page, "hi", 2) &&
		     filled(page + 2, 0, PAGE - 2);

	munmap(page, PAGE);
	close(fd);
	return clean;
}

TEST_F(lib, no_other_handle_shows_what_a_pooled_slice_held_before)
{
	const unsigned int edges = BSLICE_RIGHT_EDGES;
	DEFINE_POOL(pool, NEVER);
	DEFINE_BUF(buf);
	DEFINE_BUF(other);

	get_used(pool, &buf);
	EXPECT_EQ(0, close(bslice_buf_share(&buf, 0, 0)));
	EXPECT_TRUE(shows_only_hi(bslice_buf_share(&buf, edges, 0)));
	get_used(pool, &buf);
	EXPECT_TRUE(shows_only_hi(
		bslice_buf_share(&buf, 0, BSLICE_SHARE_KEEP_CAP)));
	get_used(pool, &buf);
	EXPECT_TRUE(shows_only_hi(dup(bslice_buf_fd(&buf))));
	get_used(pool, &buf);
	ASSERT_EQ(0, bslice_buf_slice(&other, &buf, 0, 1));
	EXPECT_TRUE(shows_only_hi(bslice_buf_share(&other, edges, 0)));
	get_used(pool, &buf);
	ASSERT_EQ(0, bslice_string_freeze(&other, &buf, 0));
	EXPECT_TRUE(shows_only_hi(bslice_buf_share(&other, edges, 0)));
}

TEST_F(lib, hiding_old_contents_spares_what_was_stored_since)
{
	DEFINE_POOL(pool, NEVER);
	DEFINE_BUF(buf);
	DEFINE_BUF(other);

	get_used(pool, &buf);
	ASSERT_EQ(0, bslice_buf_slice(&other, &buf, 0, 2));
	ASSERT_EQ(0, bslice_buf_append(&other, "gh", 2));
	ASSERT_LE(0, bslice_buf_fd(&buf));
	EXPECT_TRUE(buf_says(&other, "high"));

	get_used(pool, &buf);
	memcpy(buf.ptr + 2, "nt", 2);
	ASSERT_EQ(0, bslice_buf_slice(&other, &buf, 0, 4));
	EXPECT_TRUE(buf_says(&other, "hint"));
}

TEST_F(lib, slices_keep_their_order_when_the_ring_wraps_and_grows)
{
	struct bslice_buf bufs[12] = {};
	DEFINE_POOL(pool, NEVER);

	/* The fork expires these, so that the oldest is no longer at 0. */
	for (int i = 0; i < 5; i++)
		ASSERT_EQ(0, bslice_pool_get(pool, &bufs[i]));
	for (int i = 0; i < 5; i++)
		bslice_pool_put(pool, &bufs[i]);
	EXPECT_EQ(0, in_child(_metadata, find_it_empty, pool));

	for (int i = 0; i < 12; i++) {
		ASSERT_EQ(0, bslice_pool_get(pool, &bufs[i]));
		bufs[i].ptr[0] = 'a' + i;
	}
	for (int i = 0; i < 12; i++)
		bslice_pool_put(pool, &bufs[i]);
	for (int i = 11; i >= 0; i--) {
		ASSERT_EQ(0, bslice_pool_get(pool, &bufs[0]));
		EXPECT_EQ('a' + i, bufs[0].ptr[0]);
	}
	bslice_buf_close(&bufs[0]);
}

TEST_HARNESS_MAIN
