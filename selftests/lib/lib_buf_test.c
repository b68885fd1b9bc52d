// SPDX-License-Identifier: GPL-2.0-only
/* A buffer's handle and mapping: nil, windows, the raw descriptor and fork. */
#include "lib_fixture.h"

TEST_F(lib, a_zero_buffer_reads_as_empty)
{
	struct bslice_view view;
	DEFINE_BUF(nil);
	DEFINE_BUF(text);

	bslice_buf_close(&nil);
	bslice_buf_unmap(&nil);
	EXPECT_EQ(0, bslice_buf_sync(&nil));
	EXPECT_EQ(0, bslice_buf_set_len(&nil, 0));
	EXPECT_EQ(-ERANGE, bslice_buf_set_len(&nil, 1));
	EXPECT_EQ(0, bslice_buf_view(&nil, &view));
	EXPECT_EQ(0, view.cap);
	EXPECT_EQ(0, bslice_buf_sendfile(&nil, STDOUT_FILENO, NULL));
	expect_counters(_metadata, self->before);

	EXPECT_EQ(0, bslice_string_from(&text, bslice_span_buf(&nil)));
	EXPECT_EQ(BSLICE_STATE_STATIC, info_of(&text).state);
	EXPECT_EQ(0, bslice_string_from(&text, (struct bslice_span){}));
	EXPECT_TRUE(buf_says(&text, ""));
	EXPECT_EQ(-ERANGE,
		  bslice_string_from(&text, bslice_span_range(&nil, 0, 1)));
	/* Its descriptor field is 0 too, which is not its to close. */
	bslice_buf_close(&nil);
	EXPECT_LE(0, fcntl(STDIN_FILENO, F_GETFD));
}

TEST_F(lib, a_zero_buffer_gets_a_handle_when_it_needs_one)
{
	DEFINE_BUF(nil);
	DEFINE_BUF(dst);

	EXPECT_EQ(0, bslice_buf_slice(&dst, &nil, 0, 0));
	EXPECT_EQ(BSLICE_RIGHTS_ALL, dst.rights);
	bslice_buf_close(&nil);
	EXPECT_EQ(0, bslice_buf_copy(&nil, 0, bslice_span_cstr("abc")));
	bslice_buf_close(&nil);
	EXPECT_EQ(0, bslice_string_freeze(&dst, &nil, 0));
	EXPECT_TRUE(buf_says(&dst, ""));
	bslice_buf_close(&nil);
	EXPECT_EQ(3, write(bslice_buf_fd(&nil), "abc", 3));
	EXPECT_EQ(0, bslice_buf_sync(&nil));
	EXPECT_TRUE(buf_says(&nil, "abc"));
}

TEST_F(lib, unmap_keeps_the_handle_and_close_keeps_nothing)
{
	struct bslice_buf buf = {};
	uint8_t *old;

	ASSERT_EQ(0, set_bytes(&buf, "kept"));
	old = buf.ptr;
	EXPECT_EQ(0, bslice_buf_map(&buf));
	EXPECT_EQ(old, buf.ptr);
	bslice_buf_unmap(&buf);
	EXPECT_EQ(NULL, buf.ptr);
	EXPECT_FALSE(is_mapped(old));
	EXPECT_EQ(0, bslice_buf_append(&buf, "!", 1));
	EXPECT_TRUE(buf_says(&buf, "kept!"));
	bslice_buf_close(&buf);
	EXPECT_TRUE(is_nil(&buf));
}

TEST_F(lib, reslices_share_bytes_and_outlive_their_source)
{
	DEFINE_BUF(buf);
	DEFINE_BUF(part);

	ASSERT_EQ(0, bslice_buf_make(&buf, 0, 10));
	ASSERT_EQ(0, bslice_buf_append(&buf, "0123456", 7));
	ASSERT_EQ(0, bslice_buf_slice(&part, &buf, 2, 8));
	EXPECT_EQ(8, part.cap);
	ASSERT_TRUE(buf_says(&part, "23456\0"));
	part.ptr[0] = 'x';
	EXPECT_TRUE(buf_says(&buf, "01x3456"));

	bslice_buf_close(&buf);
	ASSERT_EQ(0, bslice_buf_slice3(&part, &part, 1, 3, 4));
	EXPECT_EQ(3, part.cap);
	EXPECT_EQ(BSLICE_RIGHTS_ALL, part.rights);
	EXPECT_TRUE(buf_says(&part, "34"));
}

TEST_F(lib, a_refused_reslice_leaves_dst)
{
	static const size_t bounds[][2] = {
		{ 3, 2 }, { 0, 11 }, { 0, SIZE_MAX }, { SIZE_MAX, SIZE_MAX }
	};
	DEFINE_BUF(buf);
	DEFINE_BUF(dst);

	ASSERT_EQ(0, bslice_buf_make(&buf, 5, 10));
	ASSERT_EQ(0, set_string(&dst, "kept"));
	for (size_t i = 0; i < ARRAY_SIZE(bounds); i++) {
		size_t lo = bounds[i][0], hi = bounds[i][1];
		struct bslice_span span = bslice_span_range(&buf, lo, hi);

		EXPECT_EQ(-ERANGE, bslice_buf_slice(&dst, &buf, lo, hi));
		EXPECT_EQ(-ERANGE, bslice_buf_slice3(&dst, &buf, lo, lo, hi));
		EXPECT_EQ(-ERANGE, bslice_buf_window(&dst, &buf, lo, hi, 0));
		EXPECT_EQ(-ERANGE, bslice_string_from(&dst, span));
		EXPECT_EQ(-ERANGE, bslice_buf_append_span(&buf, span));
	}
	ASSERT_EQ(0, bslice_buf_window(&buf, &buf, 0, 5, BSLICE_RIGHT_EDGES));
	EXPECT_EQ(-EACCES,
		  bslice_buf_window(&dst, &buf, 0, 5, BSLICE_RIGHT_WRITE));
	EXPECT_TRUE(buf_says(&dst, "kept"));
}

TEST_F(lib, a_string_without_edges_is_contiguous)
{
	const size_t size = 2 * HUGE_PAGE + 3 * PAGE + 5;
	const size_t windows[][2] = {
		{ 7, 9 },	    { PAGE - 1, PAGE + 1 }, { 0, PAGE + 1 },
		{ 1, 2 * PAGE },    { 9, 3 * PAGE + 9 },    { PAGE, 3 * PAGE },
		{ 2 * PAGE, size }, { PAGE + 1, size - 1 },
	};
	char *text = pattern(size);
	DEFINE_BUF(whole);
	DEFINE_BUF(part);

	ASSERT_EQ(0, bslice_string_from(&whole, bslice_span_mem(text, size)));
	for (size_t i = 0; i < ARRAY_SIZE(windows); i++) {
		size_t lo = windows[i][0], hi = windows[i][1];
		char *first, *end;

		ASSERT_EQ(0, bslice_buf_window(&part, &whole, lo, hi, 0));
		ASSERT_TRUE(buf_is(&part, text + lo, hi - lo));
		first = (char *)part.ptr;
		end = first + part.len;
		EXPECT_TRUE(filled(first - lo % PAGE, 0, lo % PAGE));
		EXPECT_TRUE(filled(end, 0, -hi % PAGE));
		EXPECT_FALSE(can_store(first));
		EXPECT_FALSE(can_store(end - 1));
	}

	/* The inner pages are the array's own, and can be mapped as huge ones. */
	EXPECT_EQ(PAGE + 1, (uintptr_t)part.ptr % HUGE_PAGE);
	EXPECT_EQ(0, faccessat(AT_FDCWD,
			       map_file((char *)part.ptr + PAGE - 1,
					2 * HUGE_PAGE + PAGE),
			       F_OK, AT_SYMLINK_NOFOLLOW));

	ASSERT_EQ(0, set_string(&whole, "a short string"));
	ASSERT_EQ(0, bslice_buf_window(&part, &whole, 2, 7, 0));
	EXPECT_TRUE(buf_says(&part, "short"));
}

TEST_F(lib, an_unaligned_slice_without_edges_has_no_pointer)
{
	struct bslice_view view;
	DEFINE_BUF(buf);
	DEFINE_BUF(part);

	ASSERT_EQ(0, set_bytes(&buf, "0123456789"));
	ASSERT_EQ(0, bslice_buf_window(&part, &buf, 2, 8, BSLICE_RIGHT_WRITE));
	EXPECT_EQ(-ENXIO, bslice_buf_map(&part));
	EXPECT_EQ(-ENXIO, bslice_buf_view(&part, &view));
	EXPECT_EQ(NULL, view.ptr);
	EXPECT_TRUE(says(-ENXIO, "pread and pwrite"));

	/* Whatever needs no pointer still works. */
	EXPECT_EQ(0, set_bytes(&part, "ab"));
	EXPECT_EQ(0, bslice_buf_append(&part, "cd", 2));
	EXPECT_EQ(1, bslice_buf_copy(&part, 3, bslice_span_cstr("DE")));
	EXPECT_EQ(1, pwrite(bslice_buf_fd(&part), "A", 1, 0));
	EXPECT_TRUE(buf_says(&buf, "01AbcD6789"));
}

TEST_F(lib, cut_windows_map_without_edges)
{
	size_t offset = 0;
	DEFINE_BUF(buf);
	DEFINE_BUF(part);

	EXPECT_EQ(0, bslice_page_round(0));
	EXPECT_EQ(PAGE, bslice_page_round(PAGE));
	EXPECT_EQ(2 * PAGE, bslice_page_round(PAGE + 1));
	EXPECT_EQ(SIZE_MAX, bslice_page_round(SIZE_MAX - 1));

	ASSERT_EQ(0, bslice_buf_make(&buf, 0, 5 * PAGE));
	ASSERT_EQ(0, bslice_buf_slice(&buf, &buf, 10, 5 * PAGE - 1));
	for (size_t pages = 1; pages <= 2; pages++) {
		ASSERT_EQ(0,
			  bslice_buf_cut(&part, &buf, &offset, pages * PAGE - 1,
					 BSLICE_RIGHT_WRITE));
		EXPECT_EQ(2 * pages * PAGE - 10, offset);
		EXPECT_EQ(pages * PAGE, part.len);
		ASSERT_EQ(0, bslice_buf_map(&part));
		memset(part.ptr, pages, part.len);
		ASSERT_EQ(0, bslice_buf_map(&buf));
		EXPECT_TRUE(filled((char *)buf.ptr + offset - part.len, pages,
				   part.len));
	}
	EXPECT_EQ(-ERANGE, bslice_buf_cut(&part, &buf, &offset, PAGE + 1, 0));
	EXPECT_EQ(-ERANGE, bslice_buf_cut(&part, &buf, &offset, SIZE_MAX, 0));
	EXPECT_EQ(4 * PAGE - 10, offset);
}

TEST_F(lib, len_stays_in_the_process_until_a_call_publishes_it)
{
	struct bslice_set_len_args args = { .size = sizeof(args), .len = 1 };
	DEFINE_BUF(buf);
	int fd;

	ASSERT_EQ(0, bslice_buf_make(&buf, 0, 8));
	EXPECT_EQ(0, bslice_buf_append(&buf, "ab", 2));
	EXPECT_EQ(2, info_of(&buf).len);
	EXPECT_EQ(0, bslice_buf_append(&buf, "c", 1));
	fd = bslice_buf_fd(&buf);
	EXPECT_EQ(FD_CLOEXEC, fcntl(fd, F_GETFD));
	EXPECT_EQ(0, bslice_buf_append(&buf, "d", 1));
	EXPECT_TRUE(holds_text(fd, "abc"));
	EXPECT_EQ(0, bslice_buf_sync(&buf));
	EXPECT_TRUE(holds_text(fd, "abcd"));

	EXPECT_EQ(0, bslice_buf_ioctl(&buf, BSLICE_IOC_SET_LEN, &args));
	EXPECT_EQ(0, bslice_buf_sync(&buf));
	EXPECT_TRUE(buf_says(&buf, "a"));
}

TEST_F(lib, sync_follows_growth_through_the_descriptor)
{
	char *text = pattern(3 * PAGE);
	DEFINE_BUF(buf);

	ASSERT_EQ(0, bslice_buf_make(&buf, 0, 8));
	ASSERT_EQ(3 * PAGE, write(bslice_buf_fd(&buf), text, 3 * PAGE));
	ASSERT_EQ(0, bslice_buf_sync(&buf));
	ASSERT_NE(NULL, buf.ptr);
	EXPECT_TRUE(buf_is(&buf, text, 3 * PAGE));
}

static void store_and_grow(struct __test_metadata *_metadata, void *arg)
{
	struct bslice_buf *buf = arg;

	buf->ptr[0] = 'A';
	EXPECT_EQ(0, bslice_buf_set_len(buf, 1));
	EXPECT_EQ(0, bslice_buf_append(buf, pattern(PAGE), PAGE));
	buf->ptr[0] = '!';
}

TEST_F(lib, after_fork_each_process_has_its_own_header)
{
	struct bslice_span span;
	DEFINE_BUF(buf);
	DEFINE_BUF(text);

	ASSERT_EQ(0, set_bytes(&buf, "abc"));
	span = bslice_span_buf(&buf);
	EXPECT_EQ(0, in_child(_metadata, store_and_grow, &buf));
	EXPECT_TRUE(buf_says(&buf, "Abc"));
	EXPECT_TRUE(holds_text(bslice_buf_fd(&buf), "Abc"));
	EXPECT_EQ(FD_CLOEXEC, fcntl(bslice_buf_fd(&buf), F_GETFD));
	EXPECT_EQ(0, bslice_string_from(&text, span));
	EXPECT_TRUE(buf_says(&text, "Abc"));
}

TEST_F(lib, a_name_shows_in_proc_and_passes_to_what_is_shared)
{
	DEFINE_BUF(buf);
	int fd;

	ASSERT_EQ(0, bslice_buf_set_name(&buf, repeated("n", BSLICE_NAME_MAX)));
	ASSERT_EQ(0, bslice_buf_set_name(&buf, "requests"));
	EXPECT_EQ(-ENAMETOOLONG,
		  bslice_buf_set_name(&buf,
				      repeated("n", BSLICE_NAME_MAX + 1)));
	EXPECT_EQ(-EINVAL, bslice_buf_set_name(&buf, "a b"));
	EXPECT_TRUE(says(-EINVAL, "no space or slash"));
	fd = bslice_buf_share(&buf, 0, 0);
	EXPECT_TRUE(file_has(proc_path("fdinfo", fd), "requests\n"));
	close(fd);
}

TEST_HARNESS_MAIN
