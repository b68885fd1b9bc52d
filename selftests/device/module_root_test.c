// SPDX-License-Identifier: GPL-2.0-only
/* Loading and unloading, and the parameters. BSLICE_KO names the module. */
#include "objects.h"

#include <sys/syscall.h>
#include <sys/sysinfo.h>

#ifdef __aarch64__
#define BEST_SIMD "neon\n"
#define UNAVAILABLE_SIMD "avx2"
#else
#define BEST_SIMD                                             \
	(__builtin_cpu_supports("avx512vbmi2") ? "avx512\n" : \
	 __builtin_cpu_supports("avx2")	       ? "avx2\n" :   \
						 "portable\n")
#define UNAVAILABLE_SIMD "neon"
#endif

static int load(const char *parameters)
{
	int ko = open(getenv("BSLICE_KO") ?: "", O_RDONLY);

	return replacing(ko, sys(syscall(SYS_finit_module, ko, parameters, 0)));
}

static int try_unload(void)
{
	return sys(syscall(SYS_delete_module, "bslice", O_NONBLOCK));
}

/* A kernel worker may still be releasing the last file. */
static int unload(void)
{
	int ret = try_unload();

	for (int i = 0; i < 1000 && ret == -EAGAIN; i++) {
		usleep(5000);
		ret = try_unload();
	}
	return ret;
}

static int reload(const char *parameters)
{
	int err = unload();

	if (err)
		return err;
	return load(parameters);
}

static const char *parameter(const char *path)
{
	static char text[32];

	read_text(path, text, sizeof(text));
	return text;
}

#define simd() parameter(BS_PARAMETERS "simd")
#define user_limit() read_number(BS_PARAMETERS "user_limit")

/* Puts the module and its device back as they were. */
FIXTURE(module) {
	char parameters[128];
	struct stat device;
};

FIXTURE_SETUP(module)
{
	sprintf(self->parameters, "user_limit=%jd simd=%s",
		(intmax_t)user_limit(), simd());
	ASSERT_EQ(0, stat(BS_DEVICE, &self->device));
}

FIXTURE_TEARDOWN_PARENT(module)
{
	unload();
	EXPECT_EQ(0, load(self->parameters));
	EXPECT_EQ(0, chmod(BS_DEVICE, self->device.st_mode));
}

TEST_F(module, defaults)
{
	struct sysinfo machine;
	int64_t half;

	ASSERT_EQ(0, sysinfo(&machine));
	half = (int64_t)machine.totalram * machine.mem_unit / 2;
	ASSERT_EQ(0, unload());
	EXPECT_EQ(-ENOENT, bs_open());
	ASSERT_EQ(0, load(""));
	EXPECT_STREQ(BEST_SIMD, simd());
	/* The zones' watermarks are left out. */
	EXPECT_GE(half, user_limit());
	EXPECT_LE(half / 10 * 8, user_limit());
	EXPECT_GE(2 * PAGE, llabs(user_limit() / 2 * 3 -
				  read_number(BS_PARAMETERS "total_limit")));
	EXPECT_EQ(0, counter("scanned"));
}

TEST_F(module, only_root_sees_how_much_is_scanned)
{
	struct stat st;

	ASSERT_EQ(0, stat("/sys/class/misc/bslice/scanned", &st));
	EXPECT_EQ(0400, st.st_mode & 0777);
}

TEST_F(module, simd_is_chosen_at_load)
{
	char best[32];

	sprintf(best, "simd=%s", BEST_SIMD);
	ASSERT_EQ(0, reload("simd=portable"));
	EXPECT_STREQ("portable\n", simd());
	EXPECT_GT(0, write_text(BS_PARAMETERS "simd", "auto"));
	ASSERT_EQ(0, reload(best));
	EXPECT_STREQ(BEST_SIMD, simd());
}

TEST_F(module, bad_values_refuse_to_load)
{
	ASSERT_EQ(0, unload());
	EXPECT_EQ(-EINVAL, load("simd=mmx"));
	EXPECT_GT(0, load("simd=" UNAVAILABLE_SIMD));
	EXPECT_EQ(-EINVAL, load("user_limit=plenty"));
	EXPECT_EQ(-ENOENT, bs_open());
}

TEST_F(module, user_limit_takes_suffixes)
{
	static const char *const bad[] = { "-1", "M", "1MX", "\n" };

	ASSERT_EQ(0, reload("user_limit=5G"));
	EXPECT_EQ(5LL << 30, user_limit());
	EXPECT_EQ(0, write_text(BS_PARAMETERS "user_limit", "64K\n"));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(-EINVAL,
			  write_text(BS_PARAMETERS "user_limit", bad[i]));
	EXPECT_EQ(64 * KIB, user_limit());
}

TEST_F(module, limits_do_not_wrap)
{
	static const char *const huge[] = { "16E", "16384P",
					    "18446744073709551616",
					    "99999999999999999999K" };

	for (size_t i = 0; i < ARRAY_SIZE(huge); i++) {
		EXPECT_EQ(-ERANGE,
			  write_text(BS_PARAMETERS "user_limit", huge[i]));
		EXPECT_EQ(-ERANGE,
			  write_text(BS_PARAMETERS "total_limit", huge[i]));
	}
}

TEST_F(module, total_limit_follows_a_larger_user_limit_until_it_is_set)
{
	ASSERT_EQ(0, reload("user_limit=1T"));
	EXPECT_EQ(1LL << 40, read_number(BS_PARAMETERS "total_limit"));
	ASSERT_EQ(0, reload("total_limit=0x100k user_limit=1T"));
	EXPECT_EQ(256 * KIB, read_number(BS_PARAMETERS "total_limit"));
}

TEST_F(module, each_load_has_its_own_hash_key)
{
	__u64 hashes[2];

	for (int i = 0; i < 2; i++) {
		dev = bs_open();
		EXPECT_EQ(0, bs_hash(dev, span_str("key"), &hashes[i]));
		close(dev);
		if (i == 0)
			ASSERT_EQ(0, reload(""));
	}
	EXPECT_NE(hashes[0], hashes[1]);
}

TEST_F(module, stays_while_a_handle_or_mapping_does)
{
	char *map;
	int fd;

	dev = bs_open();
	fd = replacing(dev, string_from("x"));
	EXPECT_EQ(-EAGAIN, try_unload());
	map = map_shared(fd, 0, PAGE, PROT_READ);
	close(fd);
	EXPECT_EQ(-EAGAIN, try_unload());
	munmap(map, PAGE);
	EXPECT_EQ(0, unload());
}

TEST_F(module, a_page_in_a_pipe_does_not_need_it)
{
	char *text = pattern(2 * PAGE), *seen = scratch(2 * PAGE);
	int fd, ends[2];

	dev = bs_open();
	fd = frozen_of(text, 2 * PAGE);
	ASSERT_EQ(0, pipe(ends));
	EXPECT_EQ(2 * PAGE, splice(fd, NULL, ends[1], NULL, 2 * PAGE, 0));
	close(fd);
	close(dev);
	EXPECT_EQ(0, unload());
	EXPECT_EQ(2 * PAGE, read(ends[0], seen, 2 * PAGE));
	EXPECT_EQ(0, memcmp(text, seen, 2 * PAGE));
}

/*
 * Leaves three children. The first has handles and mappings, the second those
 * mappings and a socket that has the handles and itself in flight, and the
 * third only the socket.
 */
static void start_holders(struct __test_metadata *_metadata, pid_t *holders)
{
	int slice = bs_make(dev, MIB, MIB), table = bs_make_table(dev), sock[2];
	int string = bs_intern(table, span_mem(pattern(PAGE), PAGE), 0, NULL);
	char *slice_map = map_shared(slice, 0, MIB, PROT_RW);
	char *string_map = map_shared(string, 0, PAGE, PROT_READ);
	int handles[] = { slice, table, string, dev };

	ASSERT_TRUE(slice_map && string_map);
	holders[0] = fork_idle();
	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, sock));
	for (size_t i = 0; i < ARRAY_SIZE(handles); i++) {
		EXPECT_EQ(0, send_fd(sock[0], handles[i]));
		close(handles[i]);
	}
	EXPECT_EQ(0, send_fd(sock[0], sock[1]));
	holders[1] = fork_idle();
	munmap(slice_map, MIB);
	munmap(string_map, PAGE);
	holders[2] = fork_idle();
	close(sock[0]);
	close(sock[1]);
}

TEST_F(module, unloads_after_holders_are_killed_in_any_order)
{
	static const char *const orders[] = { "012", "021", "102",
					      "120", "201", "210" };

	for (size_t i = 0; i < ARRAY_SIZE(orders); i++) {
		pid_t holders[3];

		dev = bs_open();
		start_holders(_metadata, holders);
		for (const char *next = orders[i]; *next; next++) {
			EXPECT_LT(0, counter("arrays"));
			EXPECT_EQ(-SIGKILL,
				  kill_and_reap(holders[*next - '0']));
		}
		/* Closing any Unix socket sets the garbage collector going. */
		close(socket(AF_UNIX, SOCK_STREAM, 0));
		expect_counters(_metadata, (struct counters){});
	}
	EXPECT_EQ(0, unload());
}

TEST_HARNESS_MAIN
