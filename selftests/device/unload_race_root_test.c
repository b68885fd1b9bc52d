// SPDX-License-Identifier: GPL-2.0-only
/* Opening the device against unloading the module. */
#include "fixture.h"

#include <stdatomic.h>
#include <sys/syscall.h>

#define RELOADS 6
#define OPENERS 2

struct tally {
	atomic_uint opens;
	atomic_bool over;
};

/* Whatever was opened must work to the end, even if only a mapping is left. */
static int use_and_close(int fd)
{
	int slice = bs_bytes(fd, span_str("here"));
	char *map = map_shared(slice, 0, PAGE, PROT_READ);

	return !map || close(fd) || close(slice) ||
	       madvise(map, PAGE, MADV_DONTNEED) || strcmp(map, "here") ||
	       munmap(map, PAGE);
}

static int keep_opening(struct tally *tally)
{
	struct prng prng = { getpid() };

	while (!tally->over) {
		int fd = bs_open();

		if (fd >= 0 && use_and_close(fd))
			return 1;
		/* An unload removes the driver, and then the node. */
		if (fd < 0 && fd != -ENOENT && fd != -ENODEV && fd != -ENXIO)
			return -fd;
		tally->opens += fd >= 0;
		usleep(prng_below(&prng, 10000));
	}
	return 0;
}

static int unload_when_unused(void)
{
	int ret;

	do
		ret = (int)sys(
			syscall(SYS_delete_module, "bslice", O_NONBLOCK));
	while (ret == -EWOULDBLOCK);
	return ret;
}

TEST(open_against_rmmod)
{
	struct tally *tally = shared_memory(sizeof(*tally));
	int module = open(getenv("BSLICE_KO") ?: "", O_RDONLY);
	char parameters[32] = "simd=";
	pid_t openers[OPENERS];

	ASSERT_LE(0, module);
	ASSERT_LT(0, read_text(BS_PARAMETERS "simd", parameters + 5, 16));
	for (int i = 0; i < OPENERS; i++)
		openers[i] = SPAWN(keep_opening(tally));
	for (int i = 0; i < RELOADS; i++) {
		for (tally->opens = 0; tally->opens < OPENERS;)
			usleep(1000);
		ASSERT_EQ(0, unload_when_unused());
		ASSERT_EQ(0, sys(syscall(SYS_finit_module, module, parameters,
					 0)));
	}
	tally->over = true;
	for (int i = 0; i < OPENERS; i++)
		EXPECT_EQ(0, reap(openers[i]));
	expect_counters(_metadata, (struct counters){});
}

TEST_HARNESS_MAIN
