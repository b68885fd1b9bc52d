// SPDX-License-Identifier: GPL-2.0-only
/*
 * Each difference from a memfd that bslice(4) lists must be real, and the list
 * must be the one here. memfd_random_test.c checks that there are no others.
 */
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/xattr.h>

#include "fixture.h"

#define HEADER "uapi/linux/bslice.h"
#define LIST_START "These are the differences from a memfd:"

/* Each probe gets a file of LEN bytes of 'a'. A slice has room for CAP. */
#define LEN (2 * PAGE)
#define CAP (4 * PAGE)

/* Gives -EFAULT where an access would raise SIGBUS. */
static int64_t touch_past_len(int fd)
{
	char *map = must_map(fd, CAP, PROT_READ, MAP_SHARED);

	return sys(madvise(map + LEN, PAGE, MADV_POPULATE_READ));
}

static int64_t map_past_cap(int fd)
{
	return try_map(fd, 0, CAP + 1, PROT_READ, MAP_SHARED);
}

static int64_t byte_mapped_before_growth(int fd)
{
	char *map = must_map(fd, LEN, PROT_READ, MAP_SHARED);

	MUST(ftruncate(fd, CAP + 1));
	MUST(pwrite(fd, "b", 1, 0));
	return map[0];
}

static int64_t private_byte_after_truncation(int fd)
{
	char *map = must_map(fd, LEN, PROT_RW, MAP_PRIVATE);

	map[0] = 'b';
	MUST(ftruncate(fd, 0));
	MUST(ftruncate(fd, LEN));
	return map[0];
}

static int64_t truncate_by_opening_to_read(int fd)
{
	return open(proc_path("fd", fd), O_RDONLY | O_TRUNC) < 0 ? -errno : 0;
}

static int64_t write_from_half_a_buffer(int fd)
{
	char *buf = scratch(2 * PAGE);

	MUST(mprotect(buf + PAGE, PAGE, PROT_NONE));
	return sys(pwrite(fd, buf, 2 * PAGE, LEN));
}

static int64_t truncate_past_len_max(int fd)
{
	return sys(ftruncate(fd, BSLICE_LEN_MAX + 1));
}

static int64_t write_past_rlimit(int fd)
{
	struct rlimit old, limit;
	int64_t ret;

	MUST(getrlimit(RLIMIT_FSIZE, &old));
	limit = (struct rlimit){ LEN, old.rlim_max };
	signal(SIGXFSZ, SIG_IGN);
	MUST(setrlimit(RLIMIT_FSIZE, &limit));
	ret = sys(pwrite(fd, "b", 1, LEN));
	MUST(setrlimit(RLIMIT_FSIZE, &old));
	return ret;
}

static int64_t punch_a_hole(int fd)
{
	return sys(fallocate(fd, PUNCH_HOLE, 0, PAGE));
}

static int64_t remove_a_page(int fd)
{
	return sys(madvise(must_map(fd, LEN, PROT_RW, MAP_SHARED), PAGE,
			   MADV_REMOVE));
}

static int64_t first_hole_is_the_end(int fd)
{
	MUST(ftruncate(fd, CAP));
	return lseek(fd, 0, SEEK_HOLE) == (off_t)CAP;
}

static int64_t blocks_cover_cap(int fd)
{
	return stat_of(fd).st_blocks * 512 == (int64_t)CAP;
}

static int64_t change_the_mode(int fd)
{
	return sys(fchmod(fd, 0400));
}

static int64_t change_the_owner(int fd)
{
	return sys(fchown(fd, getuid(), getgid()));
}

static int64_t change_the_times(int fd)
{
	return sys(futimens(fd, NULL));
}

static int64_t a_write_moves_the_time(int fd)
{
	struct stat before = stat_of(fd), after;

	/* Longer than a tick of the clock that file times come from. */
	usleep(30000);
	MUST(pwrite(fd, "b", 1, 0));
	after = stat_of(fd);
	return !!memcmp(&before.st_mtim, &after.st_mtim, sizeof(after.st_mtim));
}

static int64_t get_the_seals(int fd)
{
	return sys(fcntl(fd, F_GET_SEALS));
}

static int64_t refuses_extended_attributes(int fd)
{
	return sys(fgetxattr(fd, "security.none", NULL, 0)) == -EOPNOTSUPP;
}

static int64_t copy_a_range_to_a_memfd(int fd)
{
	return sys(copy_file_range(fd, &(loff_t){ 0 }, memfd_create("copy", 0),
				   NULL, 1, 0));
}

/* The nearest that a memfd has to another handle is another open file. */
static int64_t lock_through_two_handles(int fd)
{
	int other = bs_narrow(fd, 0);

	if (other < 0)
		other = MUST(open(proc_path("fd", fd), O_RDONLY));
	MUST(flock(fd, LOCK_EX));
	return sys(flock(other, LOCK_EX | LOCK_NB));
}

static int64_t map_to_execute(int fd)
{
	return try_map(fd, 0, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE);
}

static int64_t enlarge_a_mapping(int fd)
{
	char *map = must_map(fd, PAGE, PROT_READ, MAP_SHARED);

	return mremap(map, PAGE, LEN, MREMAP_MAYMOVE) == MAP_FAILED ? -errno :
								      0;
}

static int64_t make_a_mapping_writable(int fd)
{
	return sys(mprotect(must_map(fd, PAGE, PROT_READ, MAP_SHARED), PAGE,
			    PROT_RW));
}

static int64_t dump_a_mapping(int fd)
{
	return sys(madvise(must_map(fd, PAGE, PROT_READ, MAP_SHARED), PAGE,
			   MADV_DODUMP));
}

static int64_t byte_spliced_before_a_write(int fd)
{
	int ends[2];
	char byte;

	MUST(pipe(ends));
	MUST(splice(fd, &(loff_t){ 0 }, ends[1], NULL, 1, 0));
	MUST(pwrite(fd, "b", 1, 0));
	MUST(read(ends[0], &byte, 1));
	return byte;
}

static int64_t add_to_epoll(int fd)
{
	struct epoll_event event = { .events = EPOLLIN };

	return sys(epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, fd, &event));
}

static int64_t open_through_o_path_alone(int fd)
{
	int path = MUST(open(proc_path("fd", fd), O_PATH));

	close(fd);
	return open(proc_path("fd", path), O_RDONLY) < 0 ? -errno : 0;
}

/* In the order of bslice(4), with what each probe gives for a slice. */
#define PROBE(difference, probe, of_slice)          \
	{                                           \
		difference, #probe, probe, of_slice \
	}
static const struct {
	const char *difference, *name;
	int64_t (*probe)(int fd);
	int64_t of_slice;
} probes[] = {
	PROBE("Mapping past len", touch_past_len, 0),
	PROBE("Mapping past len", map_past_cap, -ENXIO),
	PROBE("Growth", byte_mapped_before_growth, 'a'),
	PROBE("Truncation", private_byte_after_truncation, 'b'),
	PROBE("Truncation", truncate_by_opening_to_read, -EPERM),
	PROBE("Whole writes", write_from_half_a_buffer, -EFAULT),
	PROBE("Whole writes", truncate_past_len_max, -EFBIG),
	PROBE("Whole writes", write_past_rlimit, 1),
	PROBE("Holes", punch_a_hole, -EOPNOTSUPP),
	PROBE("Holes", remove_a_page, -EOPNOTSUPP),
	PROBE("Holes", first_hole_is_the_end, true),
	PROBE("Holes", blocks_cover_cap, true),
	PROBE("Attributes", change_the_mode, -EPERM),
	PROBE("Attributes", change_the_owner, -EPERM),
	PROBE("Attributes", change_the_times, -EPERM),
	PROBE("Attributes", a_write_moves_the_time, false),
	PROBE("Attributes", get_the_seals, -EINVAL),
	PROBE("Attributes", refuses_extended_attributes, true),
	PROBE("Attributes", copy_a_range_to_a_memfd, -EXDEV),
	PROBE("File locks", lock_through_two_handles, 0),
	PROBE("Mappings", map_to_execute, -EPERM),
	PROBE("Mappings", enlarge_a_mapping, -EFAULT),
	PROBE("Mappings", make_a_mapping_writable, -EACCES),
	PROBE("Mappings", dump_a_mapping, -EINVAL),
	PROBE("Splicing out", byte_spliced_before_a_write, 'a'),
	PROBE("Polling", add_to_epoll, 0),
	PROBE("O_PATH", open_through_o_path_alone, -ENXIO),
};

TEST_F(bslice, each_difference_is_real)
{
	char *text = repeated("a", LEN);

	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		int memfd = MUST(sealed_memfd(text, LEN, 0));
		int slice = MUST(slice_with_cap(text, LEN, CAP));

		EXPECT_NE(probes[i].of_slice, probes[i].probe(memfd))
		TH_LOG("%s, on a memfd", probes[i].name);
		EXPECT_EQ(probes[i].of_slice, probes[i].probe(slice))
		TH_LOG("%s, on a slice", probes[i].name);
	}
}

/* bslice(4) is made from the header, where each item is " * * NAME - TEXT". */
static char *manual_list(void)
{
	char *header = scratch(MIB), *list, *end;

	MUST(read_text(HEADER, header, MIB));
	list = strstr(header, LIST_START "\n *\n");
	end = list ? strstr(list + strlen(LIST_START) + 1, "\n *\n") : NULL;
	if (!end)
		abort();
	*end = '\0';
	return list;
}

/* The advice that bslice(4) lists. The C library may be too old to name it all. */
static const struct {
	int advice;
	const char *name;
	const char *same_before; /* on older kernels it must not differ */
} listed_advice[] = {
	{ MADV_REMOVE, "MADV_REMOVE", "0" },
	{ MADV_DODUMP, "MADV_DODUMP", "0" },
	{ MADV_DOFORK, "MADV_DOFORK", "6.13" },
	{ 102, "MADV_GUARD_INSTALL", "6.13" },
	{ 103, "MADV_GUARD_REMOVE", "6.13" },
};

static bool may_differ(int advice)
{
	struct utsname kernel;

	MUST(sys(uname(&kernel)));
	for (size_t i = 0; i < ARRAY_SIZE(listed_advice); i++)
		if (listed_advice[i].advice == advice)
			return strverscmp(kernel.release,
					  listed_advice[i].same_before) >= 0;
	return false;
}

/* Gives the result of the advice, or if that is 0 the byte that the mapping then has. */
static int advise(int fd, int prot, int flags, int advice)
{
	char *map = must_map(fd, LEN, prot, flags);
	int ret;

	MUST(sys(madvise(map, LEN, MADV_POPULATE_READ)));
	if (prot & PROT_WRITE)
		map[0] = 'b';
	ret = (int)sys(madvise(map, LEN, advice));
	if (!ret)
		ret = (int)sys(madvise(map, LEN, MADV_POPULATE_READ));
	if (!ret)
		ret = (unsigned char)map[0];
	MUST(sys(munmap(map, LEN)));
	MUST(sys(close(fd)));
	return ret;
}

/* Numbers that mean nothing yet are tried too, for the sake of later kernels. */
TEST_F(bslice, all_other_advice_has_the_same_result)
{
	char *text = repeated("a", LEN);

	for (int advice = 0; advice < 128; advice++) {
		/* These two take a page from the machine for good. */
		if (advice == MADV_HWPOISON || advice == MADV_HWPOISON + 1 ||
		    may_differ(advice))
			continue;
		for (int kind = 0; kind < 4; kind++) {
			int prot = kind & 1 ? PROT_RW : PROT_READ;
			int flags = kind & 2 ? MAP_SHARED : MAP_PRIVATE;
			int memfd = MUST(sealed_memfd(text, LEN, 0));
			int slice = MUST(slice_with_cap(text, LEN, CAP));

			EXPECT_EQ(advise(memfd, prot, flags, advice),
				  advise(slice, prot, flags, advice))
			TH_LOG("advice %d, prot %d, flags %d", advice, prot,
			       flags);
		}
	}
}

TEST(the_manual_lists_this_advice)
{
	for (size_t i = 0; i < ARRAY_SIZE(listed_advice); i++)
		EXPECT_NE(NULL, strstr(manual_list(), listed_advice[i].name));
}

TEST(the_manual_lists_these_differences)
{
	char *item = manual_list();
	size_t next = 0;

	while ((item = strstr(item, "\n * * "))) {
		char *name = item + strlen("\n * * ");

		item = strstr(name, " - ");
		ASSERT_NE(NULL, item);
		*item++ = '\0';
		ASSERT_GT(ARRAY_SIZE(probes), next)
		TH_LOG("%s has no probe", name);
		ASSERT_STREQ(probes[next].difference, name);
		while (next < ARRAY_SIZE(probes) &&
		       !strcmp(probes[next].difference, name))
			next++;
	}
	EXPECT_EQ(ARRAY_SIZE(probes), next);
}

TEST_HARNESS_MAIN
