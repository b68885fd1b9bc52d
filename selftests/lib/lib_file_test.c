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
		ASSERT_LT(0, bslice_buf_read(&got, ends[0], SIZE_MAX));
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
	EXPECT_TRUE(says(-EPERM, "F_SEAL_WRITE"));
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

TEST_F(lib, a_read_that_cannot_wait_counts_what_it_appended)
{
	int pipes[2], socks[2], *kinds[] = { pipes, socks };
	char *text = pattern(PAGE);

	ASSERT_EQ(0, pipe2(pipes, O_NONBLOCK));
	ASSERT_EQ(0,
		  socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, socks));
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		int *ends = kinds[i];
		DEFINE_BUF(buf);

		EXPECT_EQ(-EAGAIN, bslice_buf_read(&buf, ends[0], SIZE_MAX));
		ASSERT_EQ(5, write(ends[1], text, 5));
		EXPECT_EQ(5, bslice_buf_read(&buf, ends[0], SIZE_MAX));
		EXPECT_EQ(-EAGAIN, bslice_buf_read(&buf, ends[0], SIZE_MAX));
		ASSERT_EQ(PAGE - 5, write(ends[1], text + 5, PAGE - 5));
		EXPECT_EQ(PAGE - 5, bslice_buf_read(&buf, ends[0], SIZE_MAX));
		close(ends[1]);
		EXPECT_EQ(0, bslice_buf_read(&buf, ends[0], SIZE_MAX));
		EXPECT_TRUE(buf_is(&buf, text, PAGE));
		EXPECT_EQ(PAGE, buf.cap);
	}
}

TEST_F(lib, a_slice_that_cannot_grow_leaves_the_rest_of_the_input)
{
	char *text = pattern(40), rest[40];
	int socks[2], fds[3];

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, socks));
	ASSERT_EQ(40, write(socks[1], text, 40));
	fds[0] = socks[0];
	fds[1] = pipe_of(text, 40);
	fds[2] = sealed_memfd(text, 40, 0);
	ASSERT_EQ(0, lseek(fds[2], 0, SEEK_SET));
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++) {
		DEFINE_BUF(buf);

		ASSERT_EQ(0, bslice_buf_make(&buf, 0, 32));
		ASSERT_EQ(0, bslice_buf_window(&buf, &buf, 0, 32,
					       BSLICE_RIGHT_WRITE));
		ASSERT_EQ(0, bslice_buf_set_len(&buf, 0));
		EXPECT_EQ(-ENOSPC, bslice_buf_read(&buf, fds[i], SIZE_MAX));
		EXPECT_TRUE(buf_is(&buf, text, 32));
		EXPECT_EQ(8, read(fds[i], rest, sizeof(rest)));
		EXPECT_EQ(0, memcmp(rest, text + 32, 8));
	}
}

TEST_F(lib, read_some_takes_what_has_arrived_and_can_be_interrupted)
{
	DEFINE_BUF(buf);
	int ends[2];

	ASSERT_EQ(0, pipe(ends));
	ASSERT_EQ(5, write(ends[1], "abcde", 5));
	EXPECT_EQ(0, bslice_buf_read_some(&buf, ends[0], 0));
	EXPECT_EQ(2, bslice_buf_read_some(&buf, ends[0], 2));
	EXPECT_EQ(3, bslice_buf_read_some(&buf, ends[0], SIZE_MAX));
	keep_interrupting(true);
	EXPECT_EQ(-EINTR, bslice_buf_read_some(&buf, ends[0], SIZE_MAX));
	keep_interrupting(false);
	close(ends[1]);
	EXPECT_EQ(0, bslice_buf_read_some(&buf, ends[0], SIZE_MAX));
	EXPECT_TRUE(buf_says(&buf, "abcde"));
}

/* Copies one pipe to another, slowly enough that both of its peers wait. */
static pid_t fork_slow_copier(int in[2], int out[2])
{
	pid_t child = fork();
	char byte;

	if (child)
		return child;
	close(in[1]);
	usleep(100000);
	while (read(in[0], &byte, 1) == 1)
		if (byte == '!' && !usleep(100000) &&
		    write(out[1], "!", 1) != 1)
			_exit(1);
	_exit(0);
}

TEST_F(lib, read_and_sendfile_go_on_after_a_signal)
{
	char *text = repeated("a", 2 * PAGE);
	int in[2], out[2];
	DEFINE_BUF(buf);
	DEFINE_BUF(got);
	pid_t child;

	ASSERT_EQ(0, pipe(in));
	ASSERT_EQ(0, pipe(out));
	ASSERT_LT(0, fcntl(in[1], F_SETPIPE_SZ, PAGE));
	child = fork_slow_copier(in, out);
	close(out[1]);
	ASSERT_EQ(0, bslice_buf_printf(&buf, "%s!!", text));
	keep_interrupting(true);
	EXPECT_EQ(0, bslice_buf_sendfile(&buf, in[1], NULL));
	close(in[1]);
	EXPECT_EQ(2, bslice_buf_read(&got, out[0], SIZE_MAX));
	keep_interrupting(false);
	EXPECT_EQ(0, reap(child));
}

TEST_HARNESS_MAIN
