// SPDX-License-Identifier: GPL-2.0-only
/* Long copies from user memory, which the module reads through its pages. */
#include "fixture.h"
#include "objects.h"

#define PAGES 40
#define UNIT "\xe4\xb8\x96"

/* Touched from the end, so that neighbours are not neighbours in RAM. */
static char *scattered_text(void)
{
	char *text = scratch(PAGES * PAGE);

	for (int page = PAGES - 1; page >= 0; page--)
		text[page * PAGE] = 1;
	return repeat_into(text, UNIT, PAGES * PAGE);
}

static bool copies_truly(const char *text, size_t len)
{
	int string = string_of(text, len);
	struct bslice_facts got = bs_facts(string), want;
	bool same = holds(string, text, len);

	MUST(bs_scan(string, span_mem(text, len), &want));
	close(string);
	return same && !memcmp(&got, &want, sizeof(got));
}

TEST_F(bslice, runes_cross_pages_at_any_start_and_length)
{
	const size_t lens[] = { 4095, 4096, 4097, 65535, 65536, 65537, 140000 };
	const size_t starts[] = { 0, 1, 3, PAGE - 3, PAGE - 1 };
	char *text = scattered_text();

	for (int i = 0; i < ARRAY_SIZE(lens); i++)
		for (int j = 0; j < ARRAY_SIZE(starts); j++)
			EXPECT_TRUE(copies_truly(text + starts[j], lens[i]));
}

TEST_F(bslice, absent_and_shared_pages_lie_among_private_ones)
{
	char *text = scattered_text();

	MUST(sys(madvise(text + 3 * PAGE, PAGE, MADV_DONTNEED)));
	ASSERT_NE(MAP_FAILED,
		  mmap(text + 30 * PAGE, PAGE, PROT_RW,
		       MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	EXPECT_TRUE(copies_truly(text + 3, PAGES * PAGE - 3));
}

TEST_F(bslice, a_page_that_may_not_be_read_is_efault)
{
	char *text = scattered_text();
	int dev = MUST(bs_open());

	MUST(sys(mprotect(text + 4 * PAGE, 4 * PAGE, PROT_NONE)));
	EXPECT_EQ(-EFAULT, bs_string(dev, span_mem(text, 6 * PAGE)));
	EXPECT_EQ(-EFAULT, bs_string(dev, span_mem(text + 4 * PAGE, 4 * PAGE)));
	close(dev);
}

TEST_HARNESS_MAIN
