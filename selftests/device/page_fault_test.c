// SPDX-License-Identifier: GPL-2.0-only
/* Page faults where huge pages are forbidden, or userfaultfd has left a marker. */
#include "fixture.h"

#include <linux/userfaultfd.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define LEN (16 * MIB)

/* From Linux 6.7, these two let any mapping be write-protected. */
#define WP_UNPOPULATED (1 << 13)
#define WP_ASYNC (1 << 15)

TEST_F(bslice, without_huge_pages_a_fault_still_fills_a_page_table)
{
	int slice = bs_make(dev, LEN, LEN);
	char *advised = map_shared(slice, 0, LEN, PROT_READ);
	char *before = map_shared(slice, 0, LEN, PROT_READ);

	/* A kernel with no huge pages at all refuses the advice. */
	ASSERT_TRUE(!madvise(advised, LEN, MADV_NOHUGEPAGE) || errno == EINVAL);
	EXPECT_GE(LEN / (2 * MIB) + 4, faults_to_read(advised, LEN));
	EXPECT_TRUE(filled(advised, 0, LEN));
	ASSERT_EQ(0, prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0));
	EXPECT_GE(LEN / (2 * MIB) + 4, faults_to_read(before, LEN));
	EXPECT_TRUE(filled(before, 0, LEN));
	EXPECT_EQ(0, huge_mapped());
}

/* An older kernel must refuse, and a newer one must not fault for ever. */
TEST_F(bslice, a_write_protect_marker_does_not_stop_a_fault)
{
	struct uffdio_api api = { UFFD_API, WP_UNPOPULATED | WP_ASYNC };
	char *map = map_shared(slice_of(pattern(4 * PAGE), 4 * PAGE), 0,
			       4 * PAGE, PROT_RW);
	struct uffdio_range range = { (uintptr_t)map, 4 * PAGE };
	int uffd = MUST(sys(syscall(SYS_userfaultfd, 0))), ret;

	ret = bs_ioctl(uffd, UFFDIO_API, &api);
	if (!ret)
		ret = bs_ioctl(uffd, UFFDIO_REGISTER,
			       &(struct uffdio_register){
				       range, UFFDIO_REGISTER_MODE_WP });
	if (!ret)
		ret = bs_ioctl(uffd, UFFDIO_WRITEPROTECT,
			       &(struct uffdio_writeprotect){
				       range, UFFDIO_WRITEPROTECT_MODE_WP });
	ASSERT_TRUE(!ret || ret == -EINVAL);
	TH_LOG("markers %s", ret ? "are refused" : "are in place");
	EXPECT_EQ(0, memcmp(map, pattern(4 * PAGE), 4 * PAGE));
	map[PAGE] = '!';
}

TEST_HARNESS_MAIN
