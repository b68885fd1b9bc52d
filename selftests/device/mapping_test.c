// SPDX-License-Identifier: GPL-2.0-only
/* A mapping is ordinary memory, which no other holder can take away. */
#include "fixture.h"

#include <linux/futex.h>
#include <sys/syscall.h>

FIXTURE(mapping) {
	struct counters before;
	char *text, *map;
	size_t size;
	int fd;
};

FIXTURE_VARIANT(mapping) {
	int (*make)(const void *data, size_t len);
	size_t size;
	int prot;
	bool huge;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(mapping, small) { slice_of, 252 * KIB, PROT_RW };
FIXTURE_VARIANT_ADD(mapping, huge) { slice_of, 2 * MIB + 12 * KIB, PROT_RW, true };
FIXTURE_VARIANT_ADD(mapping, frozen) { frozen_of, 2 * MIB, PROT_READ, true };
FIXTURE_VARIANT_ADD(mapping, adopted) { adopted_of, 252 * KIB, PROT_READ };
/* clang-format on */

FIXTURE_SETUP(mapping)
{
	fixture_begin(_metadata, &self->before);
	self->size = variant->size;
	self->text = pattern(self->size);
	self->fd = variant->make(self->text, self->size);
	self->map = must_map(self->fd, self->size, variant->prot, MAP_SHARED);
}

COUNTING_TEARDOWN(mapping);

static bool intact(const FIXTURE_DATA(mapping) * self)
{
	return !memcmp(self->map, self->text, self->size);
}

/* No folio is over 2 MiB, and PREEMPT_RT has no transparent huge pages. */
static bool can_map_huge(void)
{
	return HUGE_PAGE == 2 * MIB &&
	       !access("/sys/kernel/mm/transparent_hugepage", F_OK);
}

TEST_F(mapping, is_huge_or_batched)
{
	bool huge = variant->huge && can_map_huge();

	/* The kernel aligns no mapping for a 32-bit program. */
	if (sizeof(long) == 4)
		self->map = mmap(clearing(self->size, 0), self->size,
				 variant->prot, MAP_SHARED | MAP_FIXED,
				 self->fd, 0);
	faults_to_read(self->text, self->size);
	EXPECT_GE(4, faults_to_read(self->map, self->size));
	EXPECT_EQ(huge ? HUGE_PAGE : 0, huge_mapped());
	EXPECT_TRUE(intact(self));
}

TEST_F(mapping, is_shared_with_a_child)
{
	bool writable = variant->prot & PROT_WRITE;
	size_t at = self->size / 2;
	pid_t child;

	EXPECT_TRUE(intact(self));
	child = fork();
	if (!child) {
		if (writable)
			self->map[at] = self->text[at] = '!';
		_exit(!intact(self));
	}
	EXPECT_EQ(0, reap(child));
	if (writable)
		self->text[at] = '!';
	EXPECT_TRUE(intact(self));
	EXPECT_TRUE(holds(self->fd, self->text, self->size));
}

TEST_F(mapping, can_be_split_locked_and_dropped)
{
	char *map = self->map;

	EXPECT_TRUE(intact(self));
	EXPECT_EQ(0, mprotect(map + PAGE, PAGE, PROT_NONE));
	EXPECT_EQ(0, mprotect(map + PAGE, PAGE, variant->prot));
	EXPECT_EQ(0, mlock(map + 4 * PAGE, PAGE));
	EXPECT_EQ(0, munlock(map + 4 * PAGE, PAGE));
	EXPECT_EQ(0, madvise(map + 8 * PAGE, PAGE, MADV_DONTNEED));
	EXPECT_TRUE(intact(self));
	EXPECT_EQ(0, madvise(map, self->size, MADV_DONTNEED));
	EXPECT_TRUE(intact(self));
	EXPECT_EQ(0, msync(map, self->size, MS_SYNC));
}

/* The kernel complains if a page is freed while it still counts as locked. */
TEST_F(mapping, can_be_freed_while_locked)
{
	EXPECT_EQ(0, mlock(self->map, self->size));
	EXPECT_TRUE(intact(self));
	close(self->fd);
	EXPECT_EQ(0, munmap(self->map, self->size));
}

TEST_F(mapping, goes_to_and_from_a_disk_with_o_direct)
{
	int disk = open(getenv("BSLICE_DISK") ?: "", O_RDWR | O_DIRECT);
	bool writable = variant->prot & PROT_WRITE;
	size_t size = self->size;
	char *back = scratch(size);

	ASSERT_LE(0, disk) TH_LOG("BSLICE_DISK must name a disk to overwrite");
	EXPECT_EQ(size, pwrite(disk, self->map, size, 0));
	EXPECT_EQ(size, pread(disk, back, size, 0));
	EXPECT_EQ(0, memcmp(back, self->text, size));

	EXPECT_EQ(writable ? (int64_t)(size - PAGE) : -EFAULT,
		  sys(pread(disk, self->map, size - PAGE, PAGE)));
	if (writable)
		memmove(self->text, self->text + PAGE, size - PAGE);
	EXPECT_TRUE(holds(self->fd, self->text, size));
}

TEST_F(mapping, a_vmspliced_page_outlives_the_array)
{
	char *seen = scratch(PAGE);
	int pinned = pin(self->map + 2 * PAGE);

	munmap(self->map, self->size);
	close(self->fd);
	EXPECT_EQ(self->before.arrays, counter("arrays"));
	close(slice_of(repeated("#", self->size), self->size));
	EXPECT_EQ(PAGE, read(pinned, seen, PAGE));
	EXPECT_EQ(0, memcmp(seen, self->text + 2 * PAGE, PAGE));
}

static long futex(const char *word, int op, int value)
{
	return syscall(SYS_futex, word, op, value, NULL, NULL, 0);
}

/* The waiter maps the word through another window, at another offset. */
TEST_F(mapping, holds_a_shared_futex)
{
	int window = bs_window(self->fd, PAGE, 4 * PAGE, 4 * PAGE, 0), value;
	const char *word = self->map + 3 * PAGE;
	pid_t child;

	memcpy(&value, word, sizeof(value));
	child = SPAWN(futex(map_shared(window, 2 * PAGE, PAGE, PROT_READ),
			    FUTEX_WAIT, value));
	do {
		usleep(1000);
		ASSERT_EQ(0, futex(word - PAGE, FUTEX_WAKE, 1));
		ASSERT_EQ(0, waitpid(child, NULL, WNOHANG));
	} while (!futex(word, FUTEX_WAKE, 1));
	EXPECT_EQ(0, reap(child));
}

TEST_F(mapping, can_be_debugged)
{
	char *at = self->map + 5 * PAGE;
	pid_t child = fork_idle();
	long word;

	memcpy(&word, self->text + 5 * PAGE, sizeof(word));
	ASSERT_TRUE(attach(child));
	EXPECT_EQ(word, ptrace(PTRACE_PEEKDATA, child, at, NULL));
	if (variant->prot & PROT_WRITE) {
		EXPECT_EQ(0, ptrace(PTRACE_POKEDATA, child, at, -1L));
		EXPECT_TRUE(filled(at, '\xff', sizeof(word)));
	}
	EXPECT_EQ(-SIGKILL, kill_and_reap(child));
}

/* Sends a read-only handle and, on a signal byte, tries to take its memory away. */
static int betray(int sock, int fd, size_t size, int prot)
{
	char *map = map_shared(fd, 0, size, prot), go;

	if (send_fd(sock, bs_narrow(fd, 0)) || read(sock, &go, 1) != 1 ||
	    (ftruncate(fd, 0) && prot & PROT_WRITE) ||
	    !fallocate(fd, PUNCH_HOLE, 0, size) ||
	    !madvise(map, size, MADV_REMOVE))
		return 1;
	munmap(map, size);
	bs_set_len(fd, 0);
	bs_reslice(fd, 0, 0, 0);
	bs_reserve(fd, size + 1);
	bs_append(fd, span_str("elsewhere"));
	return raise(SIGKILL);
}

TEST_F(mapping, survives_whatever_the_sender_does)
{
	size_t size = self->size;
	int sock[2], fd;
	pid_t sender;

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, sock));
	sender = SPAWN(betray(sock[1], variant->make(self->text, size), size,
			      variant->prot));
	fd = recv_fd(sock[0]);
	self->map = must_map(fd, size, PROT_READ, MAP_SHARED);
	EXPECT_EQ(1, write(sock[0], "", 1));
	EXPECT_EQ(-SIGKILL, reap(sender));
	EXPECT_TRUE(intact(self));
	EXPECT_TRUE(holds(fd, self->text, size));
}

/* Another holder of the very same handle can empty it or move it. */
TEST_F(bslice, a_mapping_stays_on_its_array)
{
	size_t sizes[] = { 5 * PAGE, HUGE_PAGE };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		size_t size = sizes[i];
		char *text = pattern(size);
		int fd = slice_of(text, size);
		char *map = map_shared(fd, 0, size, PROT_READ);

		EXPECT_EQ(0, bs_set_len(fd, 0));
		EXPECT_EQ(0, bs_reserve(fd, size + 1));
		EXPECT_EQ(3, write(fd, "new", 3));
		EXPECT_EQ(0, madvise(map, size, MADV_DONTNEED));
		EXPECT_EQ(0, memcmp(map, text, size));
	}
}

TEST_HARNESS_MAIN
