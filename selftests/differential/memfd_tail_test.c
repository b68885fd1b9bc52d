// SPDX-License-Identifier: GPL-2.0-only
/*
 * The check that xfstests' fsx makes: after any write or truncation, a mapping shows
 * the file's bytes, and then zeroes to the end of the page. A memfd is the model.
 */
#include "fixture.h"
#include "objects.h"

#define LEN_MAX (8 * PAGE)
#define STEPS 400

/* Makes one change, which depends only on @prng and the file's length. */
static void change(int fd, struct prng prng, const char *text)
{
	size_t at = prng_below(&prng, LEN_MAX);
	size_t len = 1 + prng_below(&prng, LEN_MAX - at) / 4;
	char *map;

	switch (prng_below(&prng, 5)) {
	case 0:
		MUST(sys(pwrite(fd, text, len, (off_t)at)));
		break;
	case 1:
		if (MUST(sys(lseek(fd, 0, SEEK_END))) < (off_t)(at + len))
			MUST(sys(ftruncate(fd, (off_t)(at + len))));
		map = map_shared(fd, 0, at + len, PROT_RW);
		memcpy(map + at, text, len);
		MUST(sys(munmap(map, at + len)));
		break;
	case 2:
		if (!prng_below(&prng, 4))
			close(MUST(reopen(fd, O_WRONLY | O_TRUNC)));
		break;
	default:
		MUST(sys(ftruncate(fd, (off_t)at)));
	}
}

static void compare_changes(struct __test_metadata *_metadata, int slice)
{
	int memfd = MUST(sealed_memfd("", 0, 0));
	char *text = pattern(LEN_MAX);
	struct prng prng = { 1 };

	for (int step = 0; step < STEPS; step++) {
		struct prng draws = { prng_next(&prng) };
		char *want, *seen;
		size_t len, mapped;

		change(memfd, draws, text);
		change(slice, draws, text);
		len = MUST(sys(lseek(memfd, 0, SEEK_END)));
		ASSERT_EQ(len, bs_info(slice).len);
		if (!len)
			continue;
		mapped = page_round(len);
		want = map_shared(memfd, 0, mapped, PROT_READ);
		seen = map_shared(slice, 0, mapped, PROT_READ);
		ASSERT_EQ(0, memcmp(want, seen, mapped))
		TH_LOG("step %d, len %zu", step, len);
		ASSERT_TRUE(filled(seen + len, 0, mapped - len));
		munmap(want, mapped);
		munmap(seen, mapped);
	}
}

TEST_F(bslice, a_slice_with_room_shows_zeroes_past_len)
{
	compare_changes(_metadata, MUST(bs_make(dev, 0, LEN_MAX)));
}

TEST_F(bslice, a_slice_that_grows_shows_zeroes_past_len)
{
	compare_changes(_metadata, MUST(bs_make(dev, 0, 1)));
}

TEST_HARNESS_MAIN
