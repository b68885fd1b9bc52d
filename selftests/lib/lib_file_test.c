// SPDX-License-Identifier: GPL-2.0-only
/* Between buffers and files, pipes and memfds. */
#include "lib_fixture.h"

/* The reading end of a pipe that holds these bytes and will get no more. */
static int pipe_of(const void *data, size_t len)
{
	int ends[2];

	if (pipe(ends) || write(ends[1], data, len) != (ssize_t)len)
		abort();
	return replacing(ends[1], ends[0]);
}

TEST_F(lib, read_takes_a_pipe_up_to_max_or_its_end)
{
	char *text = pattern(3 * PAGE + 1);
	int fd = pipe_of(text, 3 * PAGE + 1);
	DEFINE_BUF(buf);

	EXPECT_EQ(0, bslice_buf_read(&buf, fd, 0));
	EXPECT_EQ(5, bslice_buf_read(&buf, fd, 5));
	EXPECT_EQ(3 * PAGE - 4, bslice_buf_read(&buf, fd, SIZE_MAX));
	EXPECT_EQ(0, bslice_buf_read(&buf, fd, SIZE_MAX));
	EXPECT_EQ(-EBADF, bslice_buf_read(&buf, -1, 1));
	EXPECT_TRUE(buf_is(&buf, text, 3 * PAGE + 1));
}

TEST_F(lib, read_makes_room_for_just_the_rest_of_a_file)
{
	char *text = pattern(10 * PAGE);
	int fd = sealed_memfd(text, 10 * PAGE, 0);
	DEFINE_BUF(buf);

	ASSERT_EQ(PAGE, lseek(fd, PAGE, SEEK_SET));
	EXPECT_EQ(9 * PAGE, bslice_buf_read(&buf, fd, SIZE_MAX));
	EXPECT_EQ(9 * PAGE, buf.cap);
	EXPECT_TRUE(buf_is(&buf, text + PAGE, 9 * PAGE));
}

TEST_F(lib, read_fills_a_window_that_cannot_grow)
{
	const unsigned int rights = BSLICE_RIGHT_WRITE | BSLICE_RIGHT_EDGES;
	/* A file in sysfs claims a page, whatever it holds. */
	int sysfs = open(BS_COUNTERS "arrays", O_RDONLY);
	char *text = pattern(40);
	int file = sealed_memfd(text, 40, 0);
	DEFINE_BUF(buf);

	ASSERT_EQ(0, bslice_buf_make(&buf, 0, PAGE));
	ASSERT_EQ(0, bslice_buf_window(&buf, &buf, 0, 32, rights));
	ASSERT_EQ(0, bslice_buf_set_len(&buf, 0));
	EXPECT_LT(0, bslice_buf_read(&buf, sysfs, SIZE_MAX));

	ASSERT_EQ(0, bslice_buf_set_len(&buf, 0));
	EXPECT_EQ(32, bslice_buf_read(&buf, pipe_of(text, 32), SIZE_MAX));

	ASSERT_EQ(0, bslice_buf_set_len(&buf, 0));
	ASSERT_EQ(0, lseek(file, 0, SEEK_SET));
	EXPECT_EQ(-ENOSPC, bslice_buf_read(&buf, file, SIZE_MAX));
	EXPECT_TRUE(buf_is(&buf, text, 32));
}

TEST_F(lib, sendfile_resumes_and_leaves_the_slice_free_to_change)
{
	const size_t len = 40 * PAGE + 1;
	char *text = pattern(len);
	size_t offset = 1;
	DEFINE_BUF(buf);
	DEFINE_BUF(got);
	int ends[2], err;

	ASSERT_EQ(0, pipe2(ends, O_NONBLOCK));
	ASSERT_EQ(0, bslice_buf_make(&buf, 0, len));
	ASSERT_EQ(0, bslice_buf_append(&buf, text, len));
	EXPECT_EQ(-EAGAIN, bslice_buf_sendfile(&buf, ends[1], &offset));
	do {
		ASSERT_EQ(-EAGAIN, bslice_buf_read(&got, ends[0], SIZE_MAX));
		ASSERT_EQ(offset - 1, got.len);
		err = bslice_buf_sendfile(&buf, ends[1], &offset);
	} while (err == -EAGAIN);
	EXPECT_EQ(0, err);
	EXPECT_EQ(len, offset++);
	EXPECT_EQ(-ERANGE, bslice_buf_sendfile(&buf, ends[1], &offset));

	memset(buf.ptr, 0, len);
	close(ends[1]);
	EXPECT_LT(0, bslice_buf_read(&got, ends[0], SIZE_MAX));
	EXPECT_TRUE(buf_is(&got, text + 1, len - 1));
}

TEST_F(lib, only_a_sealed_memfd_is_adopted)
{
	char *bytes = pattern(PAGE + 1);
	int memfd = sealed_memfd(bytes, PAGE + 1, F_SEAL_SHRINK);
	DEFINE_BUF(text);

	EXPECT_EQ(-EPERM, bslice_string_adopt(&text, memfd));
	EXPECT_NE(NULL, strstr(bslice_strerror(-EPERM), "F_SEAL_WRITE"));
	EXPECT_EQ(-EBADFD, bslice_string_adopt(&text, pipe_of("a", 1)));
	ASSERT_EQ(0, fcntl(memfd, F_ADD_SEALS, F_SEAL_WRITE));
	ASSERT_EQ(0, bslice_string_adopt(&text, memfd));
	EXPECT_EQ(0, close(memfd));
	EXPECT_EQ(BSLICE_TYPE_STRING, text.type);
	EXPECT_TRUE(buf_is(&text, bytes, PAGE + 1));
}

static void expect_export(struct __test_metadata *_metadata,
			  struct bslice_buf *buf, const char *bytes)
{
	const int seals = STRONG_SEALS | F_SEAL_GROW | F_SEAL_SEAL;
	int memfd = bslice_string_export(buf, 0);
	DEFINE_BUF(back);

	EXPECT_EQ(seals, fcntl(memfd, F_GET_SEALS));
	EXPECT_EQ(FD_CLOEXEC, fcntl(memfd, F_GETFD));
	EXPECT_EQ(0, lseek(memfd, 0, SEEK_CUR));
	EXPECT_EQ(0, bslice_string_adopt(&back, memfd));
	EXPECT_TRUE(buf_is(&back, bytes, buf->len));
	close(memfd);
}

TEST_F(lib, any_bytes_export_as_a_sealed_memfd)
{
	char *bytes = pattern(20 * PAGE);
	DEFINE_BUF(buf);

	expect_export(_metadata, &buf, "");
	ASSERT_EQ(0, set_string(&buf, "short"));
	expect_export(_metadata, &buf, "short");
	ASSERT_EQ(0, set_bytes(&buf, bytes));
	expect_export(_metadata, &buf, bytes);
	ASSERT_EQ(0, bslice_string_freeze(&buf, &buf, 0));
	ASSERT_EQ(0, bslice_buf_window(&buf, &buf, 3, 19 * PAGE + 3, 0));
	expect_export(_metadata, &buf, bytes + 3);

	EXPECT_EQ(0,
		  fcntl(bslice_string_export(&buf, BSLICE_INHERIT), F_GETFD));
	EXPECT_EQ(-EOPNOTSUPP, bslice_string_export(&buf, 1U << 31));
}

TEST_HARNESS_MAIN
