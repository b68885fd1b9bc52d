// SPDX-License-Identifier: GPL-2.0-only
/* A string never changes, by any path, and its facts are true of its bytes. */
#include "fixture.h"

#include <linux/futex.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>

FIXTURE(string) {
	struct counters before;
	char *text, *map;
	size_t len;
	int fd;
};

FIXTURE_VARIANT(string) {
	int (*make)(const void *data, size_t len);
	size_t len;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(string, static) { string_of, 1 };
FIXTURE_VARIANT_ADD(string, short) { string_of, 100 };
FIXTURE_VARIANT_ADD(string, small) { string_of, 20000 };
FIXTURE_VARIANT_ADD(string, huge) { frozen_of, 2 * MIB };
FIXTURE_VARIANT_ADD(string, adopted) { adopted_of, 20000 };
/* clang-format on */

FIXTURE_SETUP(string)
{
	fixture_begin(_metadata, &self->before);
	self->len = variant->len;
	self->text = pattern(self->len);
	self->fd = variant->make(self->text, self->len);
	self->map = must_map(self->fd, self->len, PROT_READ, MAP_SHARED);
	ASSERT_EQ(self->text[0], self->map[0]);
}

COUNTING_TEARDOWN(string);

static bool intact(const FIXTURE_DATA(string) * self)
{
	return holds(self->fd, self->text, self->len) &&
	       !memcmp(self->map, self->text, self->len);
}

TEST_F(string, refuses_every_call_that_writes)
{
	struct bslice_span x = span_str("x"), all = span_fd(self->fd);
	int fd = self->fd, ends[2];

	EXPECT_EQ(-EBADFD, bs_append(fd, x));
	EXPECT_EQ(-EBADFD, bs_copy(fd, 0, 1, x));
	EXPECT_EQ(-EBADFD, bs_set_len(fd, 0));
	EXPECT_EQ(-EBADFD, bs_reserve(fd, 1));
	EXPECT_EQ(-EBADFD, bs_decode(dev, all, x, 1));
	EXPECT_EQ(-EBADFD, bs_copy_runes(dev, all, 1, x, 1));
	EXPECT_EQ(-EACCES, bs_narrow(fd, BSLICE_RIGHT_WRITE));

	EXPECT_EQ(-EBADF, sys(pwrite(fd, "x", 1, 0)));
	EXPECT_EQ(-EBADF, sys(sendfile(fd, slice_from("x"), NULL, 1)));
	EXPECT_EQ(-1, fallocate(fd, PUNCH_HOLE, 0, PAGE));
	EXPECT_EQ(-1, ftruncate(fd, 0));
	EXPECT_EQ(-1, truncate(proc_path("fd", fd), 0));
	ASSERT_EQ(0, pipe(ends));
	EXPECT_EQ(1, write(ends[1], "x", 1));
	EXPECT_EQ(-EBADF, sys(splice(ends[0], NULL, fd, NULL, 1, 0)));
	EXPECT_TRUE(intact(self));
}

TEST_F(string, cannot_be_mapped_writable_or_reopened_for_writing)
{
	EXPECT_EQ(-EACCES, try_map(self->fd, 0, PAGE, PROT_RW, MAP_SHARED));
	EXPECT_EQ(-EACCES, try_map(self->fd, 0, PAGE, PROT_WRITE, MAP_SHARED));
	EXPECT_EQ(-EACCES, sys(mprotect(self->map, PAGE, PROT_RW)));
	EXPECT_TRUE(reopens_as_it_is(self->fd, self->map, self->len));
	EXPECT_TRUE(intact(self));
}

TEST_F(string, the_kernel_does_not_write_to_its_mapping)
{
	struct iovec from = { "x", 1 }, to = { self->map, 1 };
	int op = FUTEX_OP(FUTEX_OP_SET, 1, FUTEX_OP_CMP_EQ, 0), word;
	pid_t child = fork_idle();

	EXPECT_EQ(-EFAULT, sys(pread(slice_from("x"), self->map, 1, 0)));
	EXPECT_EQ(-EFAULT, sys(process_vm_writev(child, &from, 1, &to, 1, 0)));
	EXPECT_EQ(-EFAULT, sys(syscall(SYS_futex, &word, FUTEX_WAKE_OP, 1, 1,
				       self->map, op)));
	EXPECT_EQ(-EIO, force_write(self->map, 'x'));
	EXPECT_TRUE(attach(child));
	EXPECT_EQ(-EIO, sys(ptrace(PTRACE_POKEDATA, child, self->map, -1L)));
	EXPECT_EQ(-SIGKILL, kill_and_reap(child));
	EXPECT_TRUE(intact(self));
}

TEST_F(string, a_private_mapping_writes_to_its_own_copy)
{
	size_t len = self->len;
	char *forced = must_map(self->fd, len, PROT_READ, MAP_PRIVATE);
	char *copy = must_map(self->fd, len, PROT_READ, MAP_PRIVATE);

	EXPECT_EQ(0, memcmp(copy, self->text, len));
	ASSERT_EQ(0, mprotect(copy, len, PROT_RW));
	copy[0] = '!';
	EXPECT_EQ(0, memcmp(copy + 1, self->text + 1, len - 1));
	EXPECT_EQ(1, force_write(forced, '?'));
	EXPECT_EQ('?', forced[0]);
	EXPECT_TRUE(intact(self));

	EXPECT_EQ(0, madvise(copy, len, MADV_DONTNEED));
	EXPECT_EQ(0, memcmp(copy, self->text, len));
}

TEST_F(string, survives_any_advice)
{
	int advice[] = { MADV_FREE,	  MADV_COLD,	  MADV_PAGEOUT,
			 MADV_WIPEONFORK, MADV_MERGEABLE, MADV_WILLNEED,
			 MADV_DONTNEED };

	EXPECT_EQ(-1, madvise(self->map, self->len, MADV_REMOVE));
	EXPECT_EQ(-1, madvise(self->map, self->len, MADV_POPULATE_WRITE));
	for (size_t i = 0; i < ARRAY_SIZE(advice); i++) {
		madvise(self->map, PAGE, advice[i]);
		madvise(self->map, self->len, advice[i]);
	}
	posix_fadvise(self->fd, 0, 0, POSIX_FADV_DONTNEED);
	EXPECT_TRUE(intact(self));
}

/* A pipe that thinks it owns its last page appends later writes to it. */
TEST_F(string, a_pipe_does_not_write_to_its_spliced_page)
{
	char seen[4] = {};
	int ends[2];

	ASSERT_EQ(0, pipe(ends));
	EXPECT_EQ(1, splice(self->fd, NULL, ends[1], NULL, 1, SPLICE_F_MOVE));
	EXPECT_EQ(2, write(ends[1], "!!", 2));
	EXPECT_EQ(3, read(ends[0], seen, 3));
	EXPECT_STREQ("!!", seen + 1);
	EXPECT_TRUE(intact(self));
}

TEST_F(string, mappings_outlive_the_descriptor)
{
	size_t len = self->len;
	char *private = must_map(self->fd, len, PROT_READ, MAP_PRIVATE);

	close(self->fd);
	close(dev);
	EXPECT_EQ(0, madvise(self->map, len, MADV_DONTNEED));
	EXPECT_EQ(0, memcmp(self->map, self->text, len));
	munmap(self->map, len);
	EXPECT_EQ(0, memcmp(private, self->text, len));
}

static _Noreturn int scribble(char *map, size_t len)
{
	static const char *const units[] = { "ascii", "\u00e9", "\u20ac",
					     "\U0001f600", "\xff\x80" };

	for (size_t i = 0;; i++)
		repeat_into(map + i % 3, units[i % ARRAY_SIZE(units)], len - 2);
}

/* Trusts the scan of a private copy, which text_oracle_test checks against Go. */
static void expect_true_facts(struct __test_metadata *_metadata, int string)
{
	static char copy[400 * KIB];
	ssize_t len = pread(string, copy, sizeof(copy), 0);

	ASSERT_LT(0, len);
	expect_true_copy(_metadata, string, copy, len);
}

TEST_F(bslice, conversions_are_true_under_a_racing_writer)
{
	size_t size = 80 * KIB;
	int slice = bs_make(dev, size, size);
	char *map = map_shared(slice, 0, size, PROT_RW);
	pid_t child = SPAWN(scribble(map, size));

	while (!__atomic_load_n(map + size / 2, __ATOMIC_RELAXED))
		usleep(1000);
	for (int round = 0; round < 24; round++) {
		size_t len = round % 3 ? 1000 * (round % 3) : size;
		struct bslice_span src = round % 2 ? span_part(slice, 0, len) :
						     span_mem(map, len);
		struct bslice_span parts[] = { src, src };
		int repaired = bs_repair(dev, src);

		EXPECT_EQ(1, bs_facts(repaired).valid);
		expect_true_facts(_metadata, repaired);
		expect_true_facts(_metadata, bs_string(dev, src));
		expect_true_facts(_metadata, bs_concat(dev, parts, 2));
		expect_true_facts(_metadata, bs_encode(dev, src, 2));
		expect_true_facts(_metadata,
				  bs_rune_slice(dev, src, -1, 0, -1, 0));
	}
	EXPECT_EQ(-SIGKILL, kill_and_reap(child));
}

TEST_HARNESS_MAIN
