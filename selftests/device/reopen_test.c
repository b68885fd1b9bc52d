// SPDX-License-Identifier: GPL-2.0-only
/* A handle as any program sees a file: shared, opened by path, truncated and named. */
#include "fixture.h"

#include <sys/file.h>
#include <sys/resource.h>

#define RECORDS 3000

/* Each child stores or reads whole 8-byte records at the shared position. */
static void in_two_children(struct __test_metadata *_metadata, int fd,
			    unsigned char *seen)
{
	pid_t children[2];

	for (uint64_t child = 0; child < 2; child++) {
		uint64_t record;

		children[child] = MUST(sys(fork()));
		if (children[child])
			continue;
		for (record = child; !seen && record < 2 * RECORDS; record += 2)
			MUST(sys(write(fd, &record, 8)));
		while (seen && MUST(sys(read(fd, &record, 8))))
			__atomic_add_fetch(&seen[record], 1, __ATOMIC_RELAXED);
		_exit(0);
	}
	EXPECT_EQ(0, reap(children[0]));
	EXPECT_EQ(0, reap(children[1]));
}

TEST_F(bslice, sharers_of_a_position_lose_and_repeat_nothing)
{
	int made = bs_make(dev, 0, 0);
	int files[] = { made, bs_open(), reopen(bs_make(dev, 0, 0), O_RDWR) };

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		unsigned char *seen = shared_memory(2 * RECORDS);

		in_two_children(_metadata, files[i], NULL);
		ASSERT_EQ(16 * RECORDS, bs_info(files[i]).len);
		ASSERT_EQ(0, lseek(files[i], 0, SEEK_SET));
		in_two_children(_metadata,
				i ? files[i] : bs_string(dev, span_fd(made)),
				seen);
		EXPECT_TRUE(filled((char *)seen, 1, 2 * RECORDS));
	}
}

TEST_F(bslice, a_reopened_file_has_its_own_position_and_the_same_len)
{
	int slice = slice_from("first"), writer, reader;
	char buf[16] = "";

	ASSERT_EQ(2, lseek(slice, 2, SEEK_SET));
	reader = reopen(slice, O_RDONLY);
	writer = reopen(slice, O_WRONLY | O_APPEND | O_CREAT);
	EXPECT_EQ(5, read(reader, buf, sizeof(buf)));
	EXPECT_EQ(7, write(writer, " second", 7));
	EXPECT_EQ(7, read(reader, buf + 5, 8));
	EXPECT_STREQ("first second", buf);
	EXPECT_EQ(2, lseek(slice, 0, SEEK_CUR));
	EXPECT_EQ(-EBADF, sys(read(writer, buf, 1)));

	EXPECT_EQ(3, write(reopen(slice, O_WRONLY | O_TRUNC), "new", 3));
	EXPECT_TRUE(holds_text(slice, "new"));
}

TEST_F(bslice, a_read_only_reopening_never_gets_the_rights_back)
{
	int slice = slice_from("kept"), reader = reopen(slice, O_RDONLY);
	int paths[] = { reader, reopen(reader, O_RDONLY),
			reopen(reader, O_PATH) };

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		ASSERT_LE(0, paths[i]);
		EXPECT_EQ(-EACCES, reopen(paths[i], O_RDWR));
		EXPECT_EQ(-EPERM, reopen(paths[i], O_RDONLY | O_TRUNC));
		EXPECT_EQ(-EPERM, sys(truncate(proc_path("fd", paths[i]), 0)));
	}
	EXPECT_EQ(BSLICE_RIGHT_EDGES, bs_info(reader).rights);
	EXPECT_EQ(BSLICE_RIGHT_EDGES,
		  bs_info(bs_reslice(reader, 0, 1, 1)).rights);
	EXPECT_EQ(-EACCES, bs_narrow(reader, BSLICE_RIGHT_WRITE));
	EXPECT_EQ(-EACCES, try_map(reader, 0, PAGE, PROT_RW, MAP_SHARED));
	EXPECT_EQ(-EACCES, sys(mprotect(map_shared(reader, 0, 4, PROT_READ),
					PAGE, PROT_RW)));
	EXPECT_EQ(-EINVAL, sys(ftruncate(reader, 0)));
	EXPECT_TRUE(holds_text(slice, "kept"));
}

TEST_F(bslice, a_reader_that_outlives_the_writable_files_is_no_writer)
{
	int slice = slice_from("text"),
	    alias = bs_narrow(slice, BSLICE_RIGHT_WRITE);
	int path = reopen(alias, O_PATH), writer = reopen(alias, O_RDWR);
	int reader = reopen(alias, O_RDONLY);

	close(alias);
	EXPECT_EQ(-EBUSY, bs_freeze(slice));
	close(writer);
	EXPECT_LE(0, bs_freeze(slice));
	EXPECT_EQ(-EACCES, reopen(path, O_RDWR));
	EXPECT_EQ(-EACCES, reopen(slice, O_RDWR));
	EXPECT_TRUE(holds_text(reader, "text"));

	close(reader);
	EXPECT_EQ(-ENXIO, reopen(path, O_RDONLY));
	EXPECT_EQ(-EPERM, sys(truncate(proc_path("fd", path), 0)));
}

TEST_F(bslice, a_table_cannot_be_reopened_and_the_device_gives_a_new_slice)
{
	EXPECT_EQ(-ENXIO, reopen(bs_make_table(dev), O_RDONLY));
	ASSERT_EQ(4, write(dev, "mine", 4));
	EXPECT_TRUE(holds_text(reopen(dev, O_RDWR), ""));
}

TEST_F(bslice, locks_exclude_among_the_files_of_one_handle)
{
	int slice = slice_from("locked");

	ASSERT_EQ(0, flock(slice, LOCK_EX));
	EXPECT_EQ(-EWOULDBLOCK,
		  sys(flock(reopen(slice, O_RDONLY), LOCK_EX | LOCK_NB)));
	EXPECT_EQ(0, flock(bs_narrow(slice, 0), LOCK_EX | LOCK_NB));
}

TEST_F(bslice, truncation_zeroes_what_it_adds_and_the_rest_of_the_last_page)
{
	size_t cap = 3 * PAGE;
	int slice = slice_of(repeated("x", cap), cap);
	char *map = map_shared(slice, 0, cap, PROT_READ);

	ASSERT_EQ(0, ftruncate(slice, 10));
	EXPECT_EQ(10, bs_info(slice).len);
	EXPECT_TRUE(filled(map, 'x', 10) && filled(map + 10, 0, PAGE - 10));
	EXPECT_TRUE(filled(map + PAGE, 'x', 2 * PAGE));
	ASSERT_EQ(0, truncate(proc_path("fd", slice), PAGE + 5));
	EXPECT_TRUE(filled(map + 10, 0, 2 * PAGE - 10) && map[2 * PAGE] == 'x');

	/* Past cap, by a move and then in place. */
	for (size_t len = 2 * cap; len < 10 * cap; len *= 3) {
		char *want = scratch(len);

		ASSERT_EQ(0, ftruncate(slice, len));
		EXPECT_TRUE(holds(slice, memset(want, 'x', 10), len));
		ASSERT_EQ(1, pwrite(slice, "y", 1, len - 1));
		ASSERT_EQ(0, bs_set_len(slice, 10));
	}
}

TEST_F(bslice, truncation_keeps_to_the_window_and_the_rights)
{
	int slice = slice_from("0123456789"),
	    window = bs_window(slice, 2, 6, 6, BSLICE_RIGHT_WRITE);

	EXPECT_EQ(-ENOSPC, sys(ftruncate(window, 5)));
	EXPECT_EQ(-EFBIG, sys(ftruncate(slice, BSLICE_LEN_MAX + 1)));
	EXPECT_EQ(-EDQUOT, sys(ftruncate(slice, BSLICE_LEN_MAX)));
	EXPECT_EQ(0, ftruncate(window, 1));
	EXPECT_TRUE(holds_text(slice, "012\0\0\0"
				      "6789"));
	close(window);
	ASSERT_LE(0, bs_freeze(slice));
	EXPECT_EQ(-EPERM, sys(ftruncate(slice, 0)));
}

TEST_F(bslice, a_failed_write_has_zeroed_nothing)
{
	size_t len = 4 * PAGE;
	char *text = pattern(PAGE), *nowhere = clearing(len, 0);
	int slice = slice_of(text, PAGE);

	ASSERT_EQ(0, bs_set_len(slice, 10));
	EXPECT_EQ(-EFAULT, bs_append(slice, span_mem(nowhere, len)));
	EXPECT_EQ(-EFAULT, sys(pwrite(slice, nowhere, 10, 100)));
	EXPECT_EQ(-EFAULT, sys(pwrite(slice, nowhere, 10, len)));
	ASSERT_EQ(0, bs_set_len(slice, PAGE));
	EXPECT_TRUE(holds(slice, text, PAGE));
}

TEST_F(bslice, fionread_gives_what_is_left)
{
	int files[] = { slice_from("12345"), string_from("12345"), dev }, left;

	ASSERT_EQ(5, write(dev, "12345", 5));
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		ASSERT_EQ(2, lseek(files[i], 2, SEEK_SET));
		ASSERT_EQ(0, ioctl(files[i], FIONREAD, &left));
		EXPECT_EQ(3, left);
	}
}

TEST_F(bslice, blocks_show_the_memory_that_a_handle_keeps)
{
	int slice = bs_make(dev, 100, MIB);

	EXPECT_EQ(MIB / 512, stat_of(slice).st_blocks);
	ASSERT_EQ(0, bs_reserve(slice, 4 * MIB - 100));
	EXPECT_EQ(4 * MIB / 512, stat_of(bs_freeze(slice)).st_blocks);
	EXPECT_EQ(1, stat_of(string_from("short")).st_blocks);
	EXPECT_EQ(0, stat_of(bs_make(dev, 0, 0)).st_blocks);
}

TEST_F(bslice, a_name_shows_in_proc_and_is_inherited)
{
	static const char *const bad[] = { "a b", "a/b", "a\n", "é",
					   "12345678901234567890123456789012" };
	int slice = slice_from("text"), string;

	ASSERT_EQ(0, bs_set_name(slice, "request-log"));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(-EINVAL, bs_set_name(slice, bad[i]));
	EXPECT_STREQ("/bslice:slice:request-log (deleted)", link_of(slice));
	EXPECT_STREQ("/bslice:slice:request-log (deleted)",
		     link_of(reopen(slice, O_RDONLY)));
	string = bs_freeze(slice);
	EXPECT_STREQ("/bslice:string:request-log (deleted)",
		     link_of(bs_narrow(string, 0)));
	EXPECT_TRUE(file_has(proc_path("fdinfo", string),
			     "bslice-name:\trequest-log\n"));
	ASSERT_NE(NULL, map_shared(string, 0, 4, PROT_READ));
	EXPECT_TRUE(file_has("/proc/self/maps",
			     "/bslice:string:request-log (deleted)"));

	ASSERT_EQ(0, bs_set_name(slice, ""));
	EXPECT_STREQ("/bslice:slice (deleted)", link_of(slice));
}

/* The text is joined in the kernel, so that only the mapping has all of it. */
TEST_F(bslice, a_core_dump_has_the_mapped_strings)
{
	struct bslice_span halves[] = { span_str("only in "),
					span_mem(pattern(2 * PAGE), 2 * PAGE) };
	char folder[] = "/dev/shm/core-XXXXXX", *core;
	int string = bs_concat(dev, halves, 2), fd;
	char *map = map_shared(string, 0, PAGE, PROT_READ);
	size_t size;
	pid_t child;

	ASSERT_EQ(0, chdir(mkdtemp(folder)));
	child = fork();
	if (!child) {
		MUST(sys(setrlimit(RLIMIT_CORE,
				   &(struct rlimit){ RLIM_INFINITY,
						     RLIM_INFINITY })));
		raise(SIGABRT);
	}
	ASSERT_EQ(-SIGABRT, reap(child));
	fd = MUST(sys(open("core", O_RDONLY)));
	size = stat_of(fd).st_size;
	ASSERT_EQ(0, unlink("core") | rmdir(folder));
	core = map_shared(fd, 0, size, PROT_READ);
	EXPECT_NE(NULL, memmem(core, size, map, PAGE));
}

TEST_HARNESS_MAIN
