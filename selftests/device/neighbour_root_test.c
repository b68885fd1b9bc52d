// SPDX-License-Identifier: GPL-2.0-only
/*
 * What a greedy or hopeless request does to everybody else. The guest fails the run
 * if the OOM killer is called. BSLICE_PRESSURE_SECONDS lengthens the last test.
 */
#include "channels.h"
#include "pressure.h"

#include <sys/resource.h>
#include <sys/swap.h>
#include <time.h>

#define SWAPPINESS "/proc/sys/vm/swappiness"
#define TIME_LIMIT (4 * 60 * 60)

FIXTURE(host) {
	struct limits saved;
	int64_t swappiness;
};

FIXTURE_SETUP(host)
{
	self->swappiness = read_number(SWAPPINESS);
	limits_begin(_metadata, &self->saved);
}

FIXTURE_TEARDOWN_PARENT(host)
{
	swapoff(getenv("BSLICE_DISK"));
	EXPECT_EQ(0, write_number(SWAPPINESS, self->swappiness));
	rmdir(CGROUP "cache");
	rmdir(CGROUP "child");
	limits_end(_metadata, &self->saved);
}

static void enter(const char *child)
{
	char path[128];

	MUST(write_text(CGROUP "cgroup.subtree_control", "+memory"));
	sprintf(path, CGROUP "%s", child);
	MUST(sys(mkdir(path, 0755)));
	MUST(write_text(strcat(path, "/cgroup.procs"), "0"));
}

/* The cache lasts as long as the descriptor, which is left open. */
static int fill_cache(int mebibytes)
{
	int disk = MUST(sys(open(getenv("BSLICE_DISK"), O_RDONLY)));
	char *buf = scratch(MIB);

	while (mebibytes--)
		MUST(read(disk, buf, MIB) == MIB ? 0 : -EIO);
	munmap(buf, MIB);
	return disk;
}

static void start_swap(int swappiness)
{
	int disk = MUST(sys(open(getenv("BSLICE_DISK"), O_WRONLY | O_SYNC)));
	uint32_t version_and_size[] = { 1, 64 * MIB / PAGE - 1, 0 };

	MUST(sys(
		pwrite(disk, version_and_size, sizeof(version_and_size), KIB)));
	MUST(sys(pwrite(disk, "SWAPSPACE2", 10, PAGE - 10)));
	close(disk);
	MUST(sys(swapon(getenv("BSLICE_DISK"), 0)));
	MUST(write_number(SWAPPINESS, swappiness));
}

/* Allocates until it is refused, and lets a neighbour touch 2 MiB. Returns the MiB. */
static int take_all(void)
{
	int made = 0, fd;

	while ((fd = bs_make(dev, 0, MIB)) >= 0)
		made++;
	MUST(fd == -ENOMEM ? 0 : fd);
	memset(scratch(2 * MIB), 1, 2 * MIB);
	return made;
}

TEST_F(host, a_request_past_the_cgroup_takes_nothing)
{
	pid_t bystander;

	confine(64 * MIB);
	bystander = start_bystander(16 * MIB);
	EXPECT_EQ(-ENOMEM, bs_make(dev, 0, 128 * MIB));
	EXPECT_EQ(-ENOMEM, bs_make(dev, 0, 46 * MIB));
	EXPECT_EQ(-ENOMEM, bs_make_channel(dev, 0, 64 * MIB, 0));
	EXPECT_EQ(-ENOMEM, sys(pwrite(dev, "x", 1, 46 * MIB)));
	EXPECT_GT(24 * MIB, read_number(CGROUP "memory.peak"));
	EXPECT_LE(0, bs_make(dev, 0, 36 * MIB));
	EXPECT_TRUE(has_survived(bystander));
}

TEST_F(host, the_limit_of_a_parent_cgroup_counts)
{
	ASSERT_EQ(0, write_number(CGROUP "memory.max", 16 * MIB));
	enter("child");
	EXPECT_EQ(-ENOMEM, bs_make(dev, 0, 16 * MIB));
	EXPECT_GT(4 * MIB, read_number(CGROUP "memory.peak"));
}

TEST_F(host, a_request_past_the_machine_takes_nothing)
{
	size_t available = read_field("/proc/meminfo", "MemAvailable:") * KIB;
	pid_t bystander = start_bystander(page_round(available / 10 * 6));

	ASSERT_EQ(0, write_text(CGROUP "cgroup.procs", "0"));
	EXPECT_EQ(-ENOMEM, bs_make(dev, 0, available / 100 * 45));
	EXPECT_GT(4 * MIB, read_number(CGROUP "memory.peak"));
	EXPECT_LE(0, bs_make(dev, 0, 32 * MIB));
	EXPECT_TRUE(has_survived(bystander));
}

TEST_F(host, page_cache_gives_way)
{
	confine(24 * MIB);
	fill_cache(30);
	ASSERT_LT(20 * MIB, read_number(CGROUP "memory.current"));
	EXPECT_LE(0, bs_make(dev, 0, 16 * MIB));
}

/* A cgroup this small can never have the least margin. */
#define NO_MARGIN (500 * KIB)

/* The parent has less free than the child, and reclaim there has just succeeded. */
TEST_F(host, reclaim_for_a_sibling_is_no_part_of_the_margin)
{
	ASSERT_EQ(0, write_number(CGROUP "memory.max", 48 * MIB));
	enter("child");
	ASSERT_EQ(0, write_number(CGROUP "child/memory.max", NO_MARGIN));
	enter("cache");
	fill_cache(60);
	ASSERT_LE(0, string_from("reclaims"));
	fill_cache(8);
	ASSERT_EQ(0, write_text(CGROUP "child/cgroup.procs", "0"));
	EXPECT_EQ(-ENOMEM, string_from("refused"));
}

TEST_F(host, reclaim_long_ago_is_no_part_of_the_margin)
{
	int disk;

	confine(48 * MIB);
	disk = fill_cache(60);
	ASSERT_LE(0, string_from("reclaims"));
	close(disk);
	sleep(2);
	confine(NO_MARGIN);
	EXPECT_EQ(-ENOMEM, string_from("refused"));
}

TEST_F(host, protected_cache_is_no_part_of_the_margin)
{
	pid_t bystander;

	ASSERT_EQ(0, write_number(CGROUP "memory.max", 64 * MIB));
	enter("cache");
	ASSERT_EQ(0, write_number(CGROUP "cache/memory.min", 40 * MIB));
	/* An empty cgroup would not be protected. */
	bystander = start_bystander(PAGE);
	fill_cache(32);
	enter("child");
	EXPECT_LE(16, take_all());
	EXPECT_TRUE(has_survived(bystander));
}

TEST_F(host, protected_cache_is_no_part_of_the_machines_margin)
{
	int64_t margin = read_field("/proc/meminfo", "MemTotal:") * KIB / 16;

	ASSERT_EQ(0, write_text(USER_LIMIT, "1T"));
	ASSERT_EQ(0, write_text(TOTAL_LIMIT, "1T"));
	ASSERT_EQ(0, write_number(CGROUP "memory.min", 64 * MIB));
	ASSERT_EQ(0, write_text(CGROUP "cgroup.procs", "0"));
	fill_cache(60);
	margin = margin < 64 * MIB ? margin : 64 * MIB;
	EXPECT_EQ(-ENOMEM,
		  bs_make(dev, 0,
			  read_field("/proc/meminfo", "MemAvailable:") * KIB -
				  margin - 30 * MIB));
	EXPECT_GT(80 * MIB, read_number(CGROUP "memory.peak"));
}

TEST_F(host, swap_that_reclaim_will_not_use_is_no_part_of_the_margin)
{
	start_swap(0);
	confine(64 * MIB);
	memset(scratch(32 * MIB), 1, 32 * MIB);
	EXPECT_LE(16, take_all());
}

TEST_F(host, memory_that_can_be_swapped_gives_way)
{
	start_swap(100);
	confine(32 * MIB);
	memset(scratch(20 * MIB), 1, 20 * MIB);
	EXPECT_LE(0, bs_make(dev, 0, 16 * MIB));
}

/* Looking up a name that is not there leaves a dentry. */
TEST_F(host, the_dentry_cache_gives_way)
{
	int folder = MUST(sys(open("/sys/kernel", O_PATH)));
	char name[256];

	confine(12 * MIB);
	for (int i = 0;
	     i % 256 || read_number(CGROUP "memory.current") < 10 * MIB; i++) {
		ASSERT_GT(200000, i);
		sprintf(name, "%0250d", i);
		ASSERT_EQ(-1, faccessat(folder, name, F_OK, 0));
	}
	EXPECT_LE(0, bs_make(dev, 0, 5 * MIB));
}

static int make_small(int kind, int shared)
{
	static uint64_t key[8];
	int fd;

	key[0]++;
	if (kind == 0)
		return bs_make(dev, 0, 4 * KIB);
	if (kind == 1)
		return string_of(key, sizeof(key));
	if (kind == 2)
		return bs_narrow(shared, 0);
	if (kind == 3)
		return bs_make_channel(dev, 0, PAGE, 0);
	fd = bs_make(dev, 1, 1);
	return fd < 0 || map_shared(fd, 0, 1, PROT_READ) ? fd : -errno;
}

TEST_F(host, making_small_things_ends_in_an_errno)
{
	int shared = slice_from("shared");

	ASSERT_EQ(0,
		  setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 100000, 100000 }));
	for (int kind = 0; kind < 5; kind++) {
		pid_t child = fork();
		int made = 0, fd;

		if (child) {
			EXPECT_EQ(0, reap(child))
			TH_LOG("kind %d", kind);
			continue;
		}
		/* Files are freed late, so the last child's may still be charged. */
		confine(read_number(CGROUP "memory.current") + 3 * MIB);
		while ((fd = make_small(kind, shared)) >= 0)
			made++;
		/* The margin is the caller's, to handle the error with. */
		memset(scratch(128 * KIB), 1, 128 * KIB);
		_exit(fd != -ENOMEM || made < 10);
	}
}

TEST_F(host, adopting_leaves_a_memfd_sparse)
{
	int memfd = MUST(sys(memfd_create("sparse", MFD_ALLOW_SEALING))),
	    string;
	char *want = scratch(8 * MIB);

	ASSERT_EQ(4, pwrite(memfd, "data", 4, MIB));
	ASSERT_EQ(0, ftruncate(memfd, 8 * MIB) |
			     fcntl(memfd, F_ADD_SEALS, STRONG_SEALS));
	confine(32 * MIB);
	string = bs_adopt(dev, memfd);
	memcpy(want + MIB, "data", 4);
	EXPECT_EQ(0, memcmp(want, map_shared(string, 0, 8 * MIB, PROT_READ),
			    8 * MIB));

	ASSERT_EQ(0, ftruncate(memfd, 256 * MIB));
	EXPECT_EQ(-ENOMEM, bs_adopt(dev, memfd));
	EXPECT_EQ(PAGE / 512, stat_of(memfd).st_blocks);
	EXPECT_GT(20 * MIB, read_number(CGROUP "memory.peak"));
}

static int64_t usage_of(uid_t user)
{
	char text[512] = "\n", key[16];

	MUST(read_text("/proc/driver/bslice", text + 1, sizeof(text) - 1));
	sprintf(key, "\n%u ", user);
	return strstr(text, key) ? atoll(strstr(text, key) + strlen(key)) : 0;
}

TEST_F(host, users_together_have_a_limit_and_can_be_told_apart)
{
	ASSERT_EQ(0, write_text(TOTAL_LIMIT, "5M"));
	ASSERT_LE(0, bs_make(dev, 0, 3 * MIB));
	ASSERT_EQ(0, setresuid(4242, -1, -1));
	EXPECT_EQ(-ENOMEM, bs_make(dev, 0, 3 * MIB));
	EXPECT_LE(0, bs_make(dev, 0, MIB));
	EXPECT_EQ(3, usage_of(0) / MIB);
	EXPECT_EQ(counter("bytes"), usage_of(0) + usage_of(4242));

	ASSERT_EQ(0, seteuid(4242));
	EXPECT_EQ(0, usage_of(0));
	EXPECT_EQ(1, usage_of(4242) / MIB);
	ASSERT_EQ(0, seteuid(0));
}

static void pause_child(pid_t child, bool by_freezer, bool paused)
{
	if (!by_freezer)
		MUST(sys(kill(child, paused ? SIGSTOP : SIGCONT)));
	else
		MUST(write_number(CGROUP "cgroup.freeze", paused));
	if (paused && !by_freezer)
		await_state(child, 'T');
	while (paused && by_freezer &&
	       !read_field(CGROUP "cgroup.events", "frozen"))
		usleep(1000);
}

/* A pause that comes too late proves nothing, and is tried again. */
TEST_F(host, a_long_make_can_be_stopped_and_frozen)
{
	for (int by_freezer = 0, tries = 0; by_freezer < 2; tries++) {
		pid_t child = fork();
		bool midway;

		if (!child) {
			confine(1024 * MIB);
			MUST(bs_make(dev, 0, 256 * MIB));
			_exit(raise(SIGUSR1));
		}
		while (counter("bytes") < MIB && !waitpid(child, NULL, WNOHANG))
			;
		pause_child(child, by_freezer, true);
		midway = !counter("arrays");
		pause_child(child, by_freezer, false);
		ASSERT_EQ(-SIGUSR1, reap(child));
		ASSERT_GT(6, tries);
		by_freezer += midway;
	}
}

TEST_F(host, a_poisoned_page_harms_only_who_touches_it)
{
	size_t sizes[] = { PAGE, 2 * MIB };

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		int string = string_of(pattern(sizes[i]), sizes[i]);
		volatile char *map = map_shared(string, 0, sizes[i], PROT_READ);

		/* The kernel may kill whoever reports the page, as it may a reader. */
		for (int reader = 0; reader < 2; reader++) {
			pid_t child = fork();
			int end;

			if (!child && reader)
				_exit(map[0] != '0');
			if (!child)
				_exit(madvise((char *)map, PAGE,
					      MADV_HWPOISON) &&
				      errno != EBUSY && errno != EIO);
			end = reap(child);
			EXPECT_TRUE(!end || end == -SIGBUS);
		}
		ASSERT_EQ(0, munmap((char *)map, sizes[i]) | close(string));
		EXPECT_EQ(0, counter("arrays"));
	}
}

TEST_F_TIMEOUT(host, bystanders_survive_pressure, TIME_LIMIT)
{
	const char *seconds = getenv("BSLICE_PRESSURE_SECONDS");
	time_t end = time(NULL) + (seconds ? atoi(seconds) : 2);
	pid_t children[5];
	int offlined = 0;

	/* The last two press on the machine, which only a long run has time for. */
	ASSERT_EQ(0, write_text(USER_LIMIT, "1T"));
	ASSERT_EQ(0, write_text(TOTAL_LIMIT, "1T"));
	children[3] = start_bystander(32 * MIB);
	children[4] = start_greedy(4, seconds ? 512 * MIB : MIB);
	confine(96 * MIB);
	children[0] = start_bystander(16 * MIB);
	for (int i = 1; i < 3; i++)
		children[i] = start_greedy(i, 64 * MIB);
	ASSERT_EQ(0, write_text(CGROUP "../cgroup.procs", "0"));
	while (time(NULL) < end) {
		compact_all_zones();
		if (seconds)
			offlined += cycle_memory_block();
		usleep(200000);
	}
	TH_LOG("%d blocks went offline", offlined);
	for (size_t i = 0; i < ARRAY_SIZE(children); i++)
		EXPECT_TRUE(has_survived(children[i]));
}

TEST_HARNESS_MAIN
