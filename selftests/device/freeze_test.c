// SPDX-License-Identifier: GPL-2.0-only
/* The two ways to a string with no copy: freeze and adopt. */
#include "fixture.h"

FIXTURE(freeze) {
	struct counters before;
	char *text;
	int slice;
};

FIXTURE_VARIANT(freeze) {
	size_t size;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(freeze, small) { 48 * KIB };
FIXTURE_VARIANT_ADD(freeze, huge) { 2 * MIB };
/* clang-format on */

FIXTURE_SETUP(freeze)
{
	fixture_begin(_metadata, &self->before);
	self->text = pattern(variant->size);
	self->slice = slice_of(self->text, variant->size);
	ASSERT_LE(0, self->slice);
}

COUNTING_TEARDOWN(freeze);

/* A plain freeze fails and the fallback copies, and neither changes @slice. */
static void expect_busy(struct __test_metadata *_metadata, int slice)
{
	__u64 copied;
	int copy;

	EXPECT_EQ(-EBUSY, bs_freeze(slice));
	copy = bs_freeze_or_copy(slice, &copied);
	EXPECT_EQ(1, copied);
	EXPECT_EQ(bs_info(slice).len, bs_info(copy).len);
	EXPECT_FALSE(same_array(slice, copy));
	EXPECT_EQ(BSLICE_RIGHTS_ALL, bs_info(slice).rights);
	EXPECT_EQ(1, pwrite(slice, "0", 1, 0));
}

TEST_F(freeze, neither_copies_nor_scans)
{
	int64_t scanned = counter("scanned"), arrays = counter("arrays");
	struct bslice_query_args info;
	__u64 copied;
	int string = bs_freeze_or_copy(self->slice, &copied);

	EXPECT_EQ(0, copied);
	EXPECT_TRUE(same_array(self->slice, string));
	EXPECT_EQ(arrays, counter("arrays"));
	EXPECT_EQ(-EAGAIN, bs_query(string, BSLICE_QUERY_NOWAIT, &info));
	EXPECT_EQ(scanned, counter("scanned"));
	EXPECT_TRUE(holds(string, self->text, variant->size));
}

TEST_F(freeze, takes_write_from_the_slice)
{
	int slice = self->slice;

	ASSERT_LE(0, bs_freeze(slice));
	EXPECT_FALSE(bs_info(slice).rights & BSLICE_RIGHT_WRITE);
	EXPECT_EQ(-EBADF, sys(pwrite(slice, "x", 1, 0)));
	EXPECT_EQ(-EACCES, bs_append(slice, span_str("x")));
	EXPECT_EQ(-EACCES, bs_copy(slice, 0, 1, span_str("x")));
	EXPECT_EQ(-EACCES, bs_narrow(slice, BSLICE_RIGHT_WRITE));
	EXPECT_EQ(-EACCES, try_map(slice, 0, PAGE, PROT_RW, MAP_SHARED));
	EXPECT_EQ(-EACCES, bs_freeze(slice));
	EXPECT_TRUE(holds(slice, self->text, variant->size));
}

TEST_F(freeze, gives_len_bytes_and_the_edges_of_the_slice)
{
	int part = bs_window(self->slice, 10, 20, 30, BSLICE_RIGHT_WRITE);
	int string;

	close(self->slice);
	string = bs_freeze(part);
	EXPECT_TRUE(holds(string, self->text + 10, 10));
	EXPECT_EQ(10, bs_info(string).cap);
	EXPECT_EQ(0, bs_info(string).rights);
	EXPECT_EQ(-EACCES, try_map(string, 0, PAGE, PROT_READ, MAP_SHARED));
}

TEST_F(freeze, readers_go_on)
{
	size_t size = variant->size;
	int reader = bs_narrow(self->slice, 0);
	char *shared = map_shared(self->slice, 0, size, PROT_READ);
	char *private = mmap(NULL, size, PROT_RW, MAP_PRIVATE, self->slice, 0);

	ASSERT_EQ(0, memcmp(shared, self->text, size));
	private[PAGE] = '!';
	EXPECT_TRUE(holds(bs_freeze(self->slice), self->text, size));
	EXPECT_TRUE(holds(reader, self->text, size));
	EXPECT_EQ(0, memcmp(shared, self->text, size));
	EXPECT_EQ('!', private[PAGE]);
	EXPECT_EQ(-EACCES, sys(mprotect(shared, size, PROT_RW)));
}

TEST_F(freeze, waits_for_a_writable_handle_anywhere_in_the_array)
{
	int other = bs_reslice(self->slice, PAGE, PAGE, PAGE + 1), sock[2];

	ASSERT_EQ(0, bs_set_len(self->slice, 100));
	expect_busy(_metadata, self->slice);

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, sock));
	EXPECT_EQ(0, send_fd(sock[0], other));
	close(other);
	expect_busy(_metadata, self->slice);

	/* A handle that grows away stops being a writer of this array. */
	EXPECT_EQ(0, bs_reserve(recv_fd(sock[1]), 2));
	EXPECT_LE(0, bs_freeze(self->slice));
}

TEST_F(freeze, waits_for_every_piece_of_a_writable_mapping)
{
	size_t size = variant->size;
	char *map = map_shared(self->slice, 0, size, PROT_RW);

	expect_busy(_metadata, self->slice);
	EXPECT_EQ(0, mprotect(map, size, PROT_READ));
	expect_busy(_metadata, self->slice);
	EXPECT_EQ(0, munmap(map + PAGE, PAGE));
	EXPECT_EQ(0, munmap(map, PAGE));
	expect_busy(_metadata, self->slice);
	EXPECT_EQ(0, munmap(map, size));
	EXPECT_LE(0, bs_freeze(self->slice));
}

TEST_F(freeze, waits_for_an_inherited_mapping)
{
	char *map = map_shared(self->slice, 0, variant->size, PROT_RW);
	pid_t child = fork_idle();

	EXPECT_EQ(0, munmap(map, variant->size));
	expect_busy(_metadata, self->slice);
	EXPECT_EQ(-SIGKILL, kill_and_reap(child));
	EXPECT_LE(0, bs_freeze(self->slice));
}

TEST_F(freeze, waits_for_a_pin)
{
	size_t size = variant->size;
	char *map = map_shared(self->slice, 0, size, PROT_RW);
	int pinned = pin(map + size - PAGE);

	ASSERT_LE(0, pinned);
	EXPECT_EQ(0, munmap(map, size));
	expect_busy(_metadata, self->slice);
	close(pinned);
	EXPECT_TRUE(same_array(self->slice, bs_freeze(self->slice)));
}

TEST_F(freeze, the_fallback_is_a_snapshot)
{
	char *map = map_shared(self->slice, 0, variant->size, PROT_RW);
	__u64 copied;
	int string = bs_freeze_or_copy(self->slice, &copied);

	memset(map, '!', variant->size);
	EXPECT_TRUE(holds(string, self->text, variant->size));
	EXPECT_EQ(variant->size, bs_facts(string).runes);
}

TEST_F(bslice, freezing_one_rune_is_not_static)
{
	struct bslice_query_args info = bs_info(frozen_of("a", 1));

	EXPECT_EQ(BSLICE_STATE_NOT_INTERNED, info.state);
	EXPECT_NE(0, info.array_id);
	EXPECT_EQ(BSLICE_STATE_NOT_INTERNED, bs_info(adopted_of("a", 1)).state);
}

TEST_F(bslice, freezing_len_zero_still_freezes)
{
	int slice = bs_make(dev, 0, 10);

	EXPECT_TRUE(same_string(string_from(""), bs_freeze(slice)));
	EXPECT_EQ(-EACCES, bs_append(slice, span_str("x")));
}

TEST_F(bslice, adopt_neither_copies_nor_scans)
{
	size_t len = MIB + 3;
	char *text = pattern(len), *map;
	int memfd = sealed_memfd(text, len, STRONG_SEALS), string;
	int64_t scanned = counter("scanned"), bytes = counter("bytes");

	string = bs_adopt(dev, memfd);
	EXPECT_EQ(scanned, counter("scanned"));
	EXPECT_LE(bytes + len, counter("bytes"));
	EXPECT_EQ(BSLICE_RIGHT_EDGES, bs_info(string).rights);

	/* The kernel counts as shared memory only the memfd's own pages. */
	map = must_map(string, len, PROT_READ, MAP_SHARED);
	EXPECT_EQ(0, memcmp(map, text, len));
	EXPECT_LE(1024, read_field("/proc/self/smaps_rollup", "Pss_Shmem:"));

	close(memfd);
	EXPECT_TRUE(holds(string, text, len));
	EXPECT_EQ(len, bs_facts(string).runes);
}

TEST_F(bslice, adopt_refuses_weak_seals)
{
	int weak[] = { 0, F_SEAL_WRITE, F_SEAL_SHRINK,
		       F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SEAL,
		       F_SEAL_FUTURE_WRITE | F_SEAL_SHRINK | F_SEAL_GROW };

	for (size_t i = 0; i < ARRAY_SIZE(weak); i++)
		EXPECT_EQ(-EPERM,
			  bs_adopt(dev, sealed_memfd("ab", 2, weak[i])));
	EXPECT_EQ(-EPERM, bs_adopt(dev, memfd_create("unsealable", 0)));
}

TEST_F(bslice, adopt_needs_a_readable_memfd)
{
	int memfd = sealed_memfd("secret", 6, STRONG_SEALS);

	EXPECT_EQ(-EBADFD,
		  bs_adopt(dev, open(proc_path("fd", memfd), O_WRONLY)));
	EXPECT_EQ(-EBADFD, bs_adopt(dev, string_from("text")));
	EXPECT_TRUE(holds_text(bs_adopt(dev,
					open(proc_path("fd", memfd), O_RDONLY)),
			       "secret"));
}

TEST_F(bslice, adopt_takes_holes_and_nothing)
{
	int memfd = sealed_memfd("", 0, F_SEAL_SHRINK);
	size_t len = 3 * PAGE + 1;

	EXPECT_TRUE(same_string(string_from(""), adopted_of("", 0)));
	ASSERT_EQ(0, fallocate(memfd, 0, 0, PAGE));
	ASSERT_EQ(0, ftruncate(memfd, len));
	ASSERT_EQ(0, fcntl(memfd, F_ADD_SEALS, F_SEAL_WRITE));
	EXPECT_TRUE(holds(bs_adopt(dev, memfd), scratch(len), len));
}

TEST_F(bslice, the_owner_of_an_adopted_memfd_cannot_change_it)
{
	int memfd = sealed_memfd("kept", 4, STRONG_SEALS);
	int string = bs_adopt(dev, memfd);
	char *map = must_map(string, PAGE, PROT_READ, MAP_SHARED);

	EXPECT_EQ(-EPERM, sys(pwrite(memfd, "x", 1, 0)));
	EXPECT_EQ(-EPERM, sys(ftruncate(memfd, 0)));
	EXPECT_EQ(-EPERM, sys(fallocate(memfd, PUNCH_HOLE, 0, PAGE)));
	EXPECT_EQ(0, ftruncate(memfd, MIB));
	EXPECT_EQ(0, posix_fadvise(memfd, 0, 0, POSIX_FADV_DONTNEED));
	EXPECT_TRUE(holds_text(string, "kept"));
	EXPECT_STREQ("kept", map);
}

TEST_HARNESS_MAIN
