// SPDX-License-Identifier: GPL-2.0-only
/* Handles as files. */
#include "fixture.h"

#include <poll.h>
#include <sys/sendfile.h>
#include <sys/vfs.h>

static int64_t size_of(int fd)
{
	struct stat st = stat_of(fd);

	return S_ISREG(st.st_mode) ? st.st_size : -1;
}

TEST_F(bslice, the_device_is_a_file_that_grows)
{
	char buf[16] = {}, *map;

	EXPECT_EQ(6, write(dev, "hello ", 6));
	EXPECT_EQ(5, write(dev, "world", 5));
	EXPECT_EQ(0, read(dev, buf, sizeof(buf)));
	EXPECT_EQ(6, lseek(dev, -5, SEEK_END));
	EXPECT_EQ(5, read(dev, buf, sizeof(buf)));
	EXPECT_STREQ("world", buf);

	map = must_map(dev, PAGE, PROT_RW, MAP_SHARED);
	EXPECT_STREQ("hello world", map);
	EXPECT_TRUE(S_ISCHR(stat_of(dev).st_mode));
	EXPECT_TRUE(holds_text(bs_open(), ""));
}

TEST_F(bslice, fstat_follows_len)
{
	int fd = bs_make(dev, 3, 100);

	EXPECT_EQ(3, size_of(fd));
	EXPECT_EQ(0, bs_set_len(fd, 77));
	EXPECT_EQ(77, size_of(fd));
	EXPECT_EQ(1, pwrite(fd, "x", 1, 5000));
	EXPECT_EQ(5001, size_of(fd));
	EXPECT_EQ(10, size_of(bs_reslice(fd, 5, 15, 50)));
	EXPECT_EQ(5001, size_of(bs_freeze_or_copy(fd, &(__u64){ 0 })));
	EXPECT_EQ(2, size_of(string_from("\xc3\xa9")));
}

TEST_F(bslice, fstatfs_tells_a_handle)
{
	int handles[] = { bs_make(dev, 0, 0), string_from(""),
			  bs_make_table(dev) };
	struct statfs fs;

	for (size_t i = 0; i < ARRAY_SIZE(handles); i++) {
		EXPECT_EQ(0, fstatfs(handles[i], &fs));
		EXPECT_EQ(BSLICE_FS_MAGIC, fs.f_type);
	}
}

TEST_F(bslice, copies_of_a_handle_share_its_position)
{
	int fd = slice_from("abcd"), sock[2];
	char byte;

	ASSERT_EQ(0, socketpair(AF_UNIX, SOCK_STREAM, 0, sock));
	EXPECT_EQ(0, send_fd(sock[0], fd));
	EXPECT_EQ(1, read(dup(fd), &byte, 1));
	EXPECT_EQ(1, read(recv_fd(sock[1]), &byte, 1));
	EXPECT_EQ('b', byte);
	EXPECT_EQ(1, pread(fd, &byte, 1, 3));
	EXPECT_EQ(2, lseek(fd, 0, SEEK_CUR));
	EXPECT_EQ(0, lseek(bs_narrow(fd, 0), 0, SEEK_CUR));
}

TEST_F(bslice, lseek)
{
	int handles[] = { slice_with_cap("abcd", 4, 99), string_from("abcd") };
	char byte;

	for (size_t i = 0; i < ARRAY_SIZE(handles); i++) {
		int fd = handles[i];

		EXPECT_EQ(4, lseek(fd, 0, SEEK_END));
		EXPECT_EQ(1, lseek(fd, -3, SEEK_CUR));
		EXPECT_EQ(-EINVAL, sys(lseek(fd, -2, SEEK_CUR)));
		EXPECT_EQ(2, lseek(fd, 2, SEEK_DATA));
		EXPECT_EQ(4, lseek(fd, 2, SEEK_HOLE));
		EXPECT_EQ(1LL << 33, lseek(fd, 1LL << 33, SEEK_SET));
		EXPECT_EQ(0, read(fd, &byte, 1));
		EXPECT_EQ(4, size_of(fd));
	}
}

TEST_F(bslice, a_write_past_len_zeroes_the_gap)
{
	int fd = slice_from("old bytes");

	EXPECT_EQ(0, bs_set_len(fd, 2));
	EXPECT_EQ(0, pwrite(fd, "", 0, 7));
	EXPECT_EQ(2, size_of(fd));
	EXPECT_EQ(1, pwrite(fd, "!", 1, 5));
	EXPECT_TRUE(holds_text(fd, "ol\0\0\0!"));
	EXPECT_EQ(1, pwrite(fd, "?", 1, 11));
	EXPECT_TRUE(holds_text(fd, "ol\0\0\0!\0\0\0\0\0?"));
	EXPECT_EQ(-EFBIG, sys(pwrite(fd, "x", 1, BSLICE_LEN_MAX)));
}

TEST_F(bslice, vectors)
{
	size_t len = 3 * PAGE + 5;
	char *text = pattern(len), *seen = scratch(len);
	struct iovec out[] = { { text, 3 }, {}, { text + 3, len - 3 } };
	struct iovec in[] = { { seen, PAGE + 1 }, { seen + PAGE + 1, len } };
	int fd = bs_make(dev, 0, 10);

	EXPECT_EQ(len, writev(fd, out, 3));
	EXPECT_EQ(len, pwritev(fd, out, 3, 7));
	EXPECT_EQ(len, preadv(fd, in, 2, 7));
	EXPECT_EQ(0, memcmp(text, seen, len));
	EXPECT_EQ(7, readv(fd, in, 2));
	EXPECT_EQ(0, memcmp(text + len - 7, seen, 7));
}

TEST_F(bslice, o_append_writes_at_len)
{
	int fd = open(BS_DEVICE, O_RDWR | O_APPEND), made = slice_from("ab");

	EXPECT_EQ(2, write(fd, "ab", 2));
	EXPECT_EQ(0, lseek(fd, 0, SEEK_SET));
	EXPECT_EQ(2, write(fd, "cd", 2));
	EXPECT_EQ(4, lseek(fd, 0, SEEK_CUR));
	EXPECT_TRUE(holds_text(fd, "abcd"));

	EXPECT_EQ(0, fcntl(made, F_SETFL, O_APPEND));
	EXPECT_EQ(1, write(made, "c", 1));
	EXPECT_EQ(0, fcntl(made, F_SETFL, 0));
	EXPECT_EQ(1,
		  pwritev2(made, &(struct iovec){ "d", 1 }, 1, 0, RWF_APPEND));
	EXPECT_TRUE(holds_text(made, "abcd"));
}

TEST_F(bslice, poll_never_waits)
{
	struct pollfd fds[] = { { dev, POLLIN | POLLOUT },
				{ bs_make(dev, 0, 1), POLLIN | POLLOUT },
				{ string_from("text"), POLLIN } };

	EXPECT_EQ(3, poll(fds, ARRAY_SIZE(fds), 0));
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		EXPECT_EQ(fds[i].events, fds[i].revents);
}

TEST_F(bslice, a_spliced_slice_can_be_reused)
{
	int fd = slice_from("first"), ends[2];
	char seen[8] = {};

	ASSERT_EQ(0, pipe(ends));
	EXPECT_EQ(5, splice(fd, NULL, ends[1], NULL, 100, 0));
	EXPECT_EQ(0, splice(fd, NULL, ends[1], NULL, 100, 0));
	EXPECT_EQ(5, pwrite(fd, "later", 5, 0));
	EXPECT_LE(0, bs_freeze(fd));
	EXPECT_EQ(5, read(ends[0], seen, sizeof(seen)));
	EXPECT_STREQ("first", seen);
}

TEST_F(bslice, a_spliced_string_outlives_its_handle)
{
	size_t len = 5 * PAGE;
	char *text = pattern(len), *seen = scratch(len);
	int strings[] = { frozen_of(text, len), adopted_of(text, len),
			  string_of(text, 100) };
	int ends[2], copies[2];

	ASSERT_EQ(0, pipe(ends));
	ASSERT_EQ(0, pipe(copies));
	for (size_t i = 0; i < ARRAY_SIZE(strings); i++) {
		int64_t left = size_of(strings[i]) - 3;
		loff_t at = 3;

		EXPECT_EQ(left, splice(strings[i], &at, ends[1], NULL, len, 0));
		close(strings[i]);
		/* If the pages had been freed, this would reuse them. */
		close(slice_of(repeated("#", len), len));
		EXPECT_EQ(left, tee(ends[0], copies[1], len, 0));
		EXPECT_EQ(left, read(ends[0], seen, len));
		EXPECT_EQ(left, read(copies[0], seen, len));
		EXPECT_EQ(0, memcmp(text + 3, seen, left));
	}
}

TEST_F(bslice, splice_into_a_slice)
{
	int fd = slice_from("ab"), ends[2];
	loff_t at = 1;

	ASSERT_EQ(0, pipe(ends));
	EXPECT_EQ(6, write(ends[1], "cdefgh", 6));
	EXPECT_EQ(4, splice(ends[0], NULL, fd, &at, 4, 0));
	EXPECT_TRUE(holds_text(fd, "acdef"));
	EXPECT_EQ(2, splice(ends[0], NULL, dev, NULL, 2, 0));
	EXPECT_TRUE(holds_text(dev, "gh"));
}

TEST_F(bslice, sendfile_is_exact_to_the_byte)
{
	size_t size = 200 * KIB, lo = 5, hi = size - 9, len = hi - lo;
	char *text = pattern(size);
	int sources[] = { slice_of(text, size), frozen_of(text, size),
			  adopted_of(text, size) };

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		int window = bs_window(sources[i], lo, hi, hi, 0);
		int file = memfd_create("copy", 0), back = bs_make(dev, 0, 0);

		EXPECT_EQ(len, sendfile(file, window, NULL, size));
		EXPECT_EQ(len, lseek(window, 0, SEEK_CUR));
		EXPECT_EQ(len, sendfile(back, file, &(off_t){ 0 }, size));
		EXPECT_TRUE(holds(back, text + lo, len));
	}
}

TEST_F(bslice, attributes_cannot_be_changed)
{
	int fd = slice_from("fixed");

	EXPECT_EQ(-EPERM, sys(futimens(fd, NULL)));
	EXPECT_EQ(-EPERM, sys(fchmod(fd, 0777)));
	EXPECT_EQ(-EPERM, sys(fchown(fd, getuid(), getgid())));
	EXPECT_TRUE(holds_text(fd, "fixed"));
}

TEST_F(bslice, a_table_is_not_a_file)
{
	int table = bs_make_table(dev);
	char byte = 0;

	ASSERT_LE(0, table);
	EXPECT_EQ(-EINVAL, sys(read(table, &byte, 1)));
	EXPECT_EQ(-EBADF, sys(write(table, &byte, 1)));
	EXPECT_EQ(-ESPIPE, sys(lseek(table, 0, SEEK_SET)));
	EXPECT_EQ(-ENODEV, try_map(table, 0, PAGE, PROT_READ, MAP_PRIVATE));
}

TEST_HARNESS_MAIN
