// SPDX-License-Identifier: GPL-2.0-only
/* Long copies from user memory, which the module reads through its pages. */
#include "fixture.h"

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

static void expect_copies(struct __test_metadata *_metadata, const char *text,
			  size_t len)
{
	expect_true_copy(_metadata, string_of(text, len), text, len);
}

TEST_F(bslice, runes_cross_pages_at_any_start_and_length)
{
	const size_t lens[] = { 4095, 4096, 4097, 65535, 65536, 65537, 140000 };
	const size_t starts[] = { 0, 1, 3, PAGE - 3, PAGE - 1 };
	char *text = scattered_text();

	for (int i = 0; i < ARRAY_SIZE(lens); i++)
		for (int j = 0; j < ARRAY_SIZE(starts); j++)
			expect_copies(_metadata, text + starts[j], lens[i]);
}

TEST_F(bslice, absent_and_shared_pages_lie_among_private_ones)
{
	char *text = scattered_text();

	MUST(sys(madvise(text + 3 * PAGE, PAGE, MADV_DONTNEED)));
	ASSERT_NE(MAP_FAILED,
		  mmap(text + 30 * PAGE, PAGE, PROT_RW,
		       MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
	expect_copies(_metadata, text + 3, PAGES * PAGE - 3);
}

TEST_F(bslice, a_page_that_may_not_be_read_is_efault)
{
	char *text = scattered_text();

	MUST(sys(mprotect(text + 4 * PAGE, 4 * PAGE, PROT_NONE)));
	EXPECT_EQ(-EFAULT, bs_string(dev, span_mem(text, 6 * PAGE)));
	EXPECT_EQ(-EFAULT, bs_string(dev, span_mem(text + 4 * PAGE, 4 * PAGE)));
}

TEST_HARNESS_MAIN
