// SPDX-License-Identifier: GPL-2.0-only
/* The library's own descriptor, sandboxes, and what errors say. */
#include "lib_fixture.h"

TEST_F(lib, the_library_keeps_one_handle_until_fini)
{
	DEFINE_BUF(buf);

	EXPECT_EQ(0, bslice_init(-1));
	EXPECT_EQ(0, bslice_init(-1));
	EXPECT_EQ(self->before.handles + 1, counter("handles"));
	ASSERT_EQ(0, set_bytes(&buf, "before"));
	bslice_fini();
	bslice_fini();
	EXPECT_EQ(self->before.handles + 1, counter("handles"));
	EXPECT_EQ(0, bslice_string_from(&buf, bslice_span_buf(&buf)));
	EXPECT_TRUE(buf_says(&buf, "before"));
}

TEST_F(lib, init_takes_any_bslice_descriptor_and_holds_none_of_its_memory)
{
	int device = bs_open(), slice = bs_make(device, 0, PAGE), ends[2];

	ASSERT_EQ(0, pipe(ends));
	EXPECT_EQ(-EBADFD, bslice_init(ends[0]));
	EXPECT_EQ(-EBADF, bslice_init(999));
	EXPECT_EQ(0, bslice_init(device));
	bslice_fini();
	EXPECT_EQ(0, bslice_init(slice));
	EXPECT_EQ(0, close(slice));
	EXPECT_EQ(0, close(device));
	EXPECT_EQ(self->before.arrays, counter("arrays"));
	EXPECT_EQ(BSLICE_ABI_VERSION, bslice_abi_version());
}

TEST_F(lib, the_version_is_three_numbers)
{
	int number;

	EXPECT_EQ(3, sscanf(bslice_version(), "%d.%d.%d", &number, &number,
			    &number));
}

static void find_no_device(struct __test_metadata *_metadata, void *unused)
{
	DEFINE_BUF(buf);

	forbid_open(ENOENT);
	EXPECT_EQ(-ENODEV, bslice_init(-1));
	EXPECT_EQ(-ENODEV, bslice_abi_version());
	EXPECT_EQ(-ENODEV, bslice_buf_append(&buf, "a", 1));
	EXPECT_EQ(-ENODEV, set_string(&buf, "abc"));
	EXPECT_TRUE(is_nil(&buf));
	EXPECT_NE(NULL, strstr(bslice_strerror(-ENODEV), "modprobe"));
}

static void be_refused(struct __test_metadata *_metadata, void *unused)
{
	forbid_open(EPERM);
	EXPECT_EQ(-EACCES, bslice_init(-1));
	EXPECT_NE(NULL, strstr(bslice_strerror(-EACCES), "usermod"));
}

TEST_F(lib, errors_tell_no_device_from_no_permission)
{
	EXPECT_EQ(0, in_child(_metadata, find_no_device, NULL));
	EXPECT_EQ(0, in_child(_metadata, be_refused, NULL));
	ASSERT_EQ(0, bslice_init(-1));
	EXPECT_NE(NULL, strstr(bslice_strerror(-EACCES), "right"));
	EXPECT_STREQ(strerror(EIO), bslice_strerror(-EIO));
}

static void work_in_a_sandbox(struct __test_metadata *_metadata, void *fd)
{
	DEFINE_BUF(text);
	DEFINE_BUF(out);

	forbid_open(ENOENT);
	EXPECT_EQ(0, bslice_buf_from_fd(&text, *(int *)fd, 0, SIZE_MAX));
	EXPECT_EQ(0, bslice_buf_append_span(&out, bslice_span_buf(&text)));
	EXPECT_TRUE(buf_says(&out, "inherited"));
}

TEST_F(lib, a_sandbox_needs_only_the_handle_that_it_was_given)
{
	DEFINE_BUF(text);
	int fd;

	ASSERT_EQ(0, set_string(&text, "inherited"));
	fd = bslice_buf_share(&text, 0, 0);
	bslice_fini();
	EXPECT_EQ(0, in_child(_metadata, work_in_a_sandbox, &fd));
	close(fd);
}

TEST_HARNESS_MAIN
