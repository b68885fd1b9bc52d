// SPDX-License-Identifier: GPL-2.0-only
/* Making, growing, filling and freezing slices through the library. */
#include "lib_fixture.h"

TEST_F(lib, make_gives_a_zeroed_mapped_slice)
{
	DEFINE_BUF(buf);

	ASSERT_EQ(0, bslice_buf_make(&buf, 3, PAGE + 1));
	EXPECT_EQ(-ERANGE, bslice_buf_make(&buf, 2, 1));
	EXPECT_EQ(BSLICE_TYPE_SLICE, buf.type);
	EXPECT_EQ(BSLICE_RIGHTS_ALL, buf.rights);
	EXPECT_EQ(3, buf.len);
	ASSERT_EQ(PAGE + 1, buf.cap);
	EXPECT_TRUE(filled((char *)buf.ptr, 0, buf.cap));
	EXPECT_EQ(0, bslice_buf_set_len(&buf, PAGE + 1));
	EXPECT_EQ(-ERANGE, bslice_buf_set_len(&buf, PAGE + 2));
}

TEST_F(lib, an_unshared_slice_grows_with_no_copy)
{
	char *text = pattern(64 * PAGE);
	DEFINE_BUF(buf);
	__u64 array;

	ASSERT_EQ(0, bslice_buf_append(&buf, text, 64));
	array = info_of(&buf).array_id;
	while (buf.len < 64 * PAGE)
		ASSERT_EQ(0, bslice_buf_append(&buf, text + buf.len, 64));
	EXPECT_TRUE(buf_is(&buf, text, 64 * PAGE));
	EXPECT_EQ(array, info_of(&buf).array_id);
	EXPECT_EQ(buf.cap, info_of(&buf).cap);
}

TEST_F(lib, aliases_see_appends_only_within_cap)
{
	DEFINE_BUF(buf);
	DEFINE_BUF(head);

	ASSERT_EQ(0, set_bytes(&buf, "abcdef"));
	ASSERT_EQ(0, bslice_buf_slice3(&head, &buf, 0, 2, 3));
	EXPECT_EQ(0, bslice_buf_append(&head, "X", 1));
	EXPECT_EQ(0, bslice_buf_append_rune(&head, 0x1f600));
	EXPECT_TRUE(buf_says(&head, "abX😀"));
	EXPECT_TRUE(buf_says(&buf, "abXdef"));
}

TEST_F(lib, a_slice_takes_itself_while_it_grows)
{
	struct bslice_span early;
	DEFINE_BUF(buf);
	DEFINE_BUF(text);

	ASSERT_EQ(0, set_bytes(&buf, "abc"));
	early = bslice_span_buf(&buf);
	for (int i = 0; i < 7; i++) {
		ASSERT_EQ(0, bslice_buf_append(&buf, buf.ptr, buf.len));
		ASSERT_EQ(0,
			  bslice_buf_append_span(&buf, bslice_span_buf(&buf)));
	}
	EXPECT_TRUE(buf_is(&buf, repeated("abc", 3 << 14), 3 << 14));

	ASSERT_EQ(0, set_string(&text, "string"));
	EXPECT_EQ(0, bslice_buf_from(&buf, early));
	EXPECT_EQ(0,
		  bslice_buf_append_span(&buf, bslice_span_range(&text, 0, 3)));
	EXPECT_EQ(0,
		  bslice_buf_append_span(&buf, span_part(bslice_buf_fd(&text),
							 4, BSLICE_END)));
	EXPECT_TRUE(buf_says(&buf, "abcstrng"));
}

TEST_F(lib, a_failed_append_leaves_the_views)
{
	struct bslice_span unreadable = bslice_span_mem(clearing(MIB, 0), MIB);
	struct bslice_view view;
	DEFINE_BUF(buf);

	ASSERT_EQ(0, set_bytes(&buf, "kept"));
	ASSERT_EQ(0, bslice_buf_view(&buf, &view));
	EXPECT_EQ(-EFAULT, bslice_buf_append_span(&buf, unreadable));
	EXPECT_EQ(view.ptr, buf.ptr);
	EXPECT_EQ(0, bslice_view_append(&view, "!", 1));
	EXPECT_TRUE(view_says(view, "kept!"));
	EXPECT_TRUE(buf_says(&buf, "kept"));

	EXPECT_EQ(-EFAULT, bslice_buf_from(&buf, unreadable));
	EXPECT_EQ(view.ptr, buf.ptr);
	EXPECT_EQ(4, info_of(&buf).len);
}

TEST_F(lib, a_slice_keeps_its_len_if_it_cannot_be_emptied)
{
	DEFINE_BUF(buf);

	/* After a fork, the first change to a slice takes a new descriptor. */
	ASSERT_EQ(0, set_bytes(&buf, "kept"));
	bslice_buf_unmap(&buf);
	ASSERT_EQ(-SIGKILL, kill_and_reap(fork_idle()));
	limit_fds(0);
	EXPECT_EQ(-EMFILE, set_bytes(&buf, ""));
	limit_fds(-1);
	EXPECT_TRUE(buf_says(&buf, "kept"));
}

TEST_F(lib, writing_takes_the_rights)
{
	DEFINE_BUF(buf);
	DEFINE_BUF(part);

	ASSERT_EQ(0, set_bytes(&buf, "abcdef"));
	ASSERT_EQ(0, bslice_buf_window(&part, &buf, 0, 3,
				       BSLICE_RIGHTS_ALL & ~BSLICE_RIGHT_GROW));
	EXPECT_EQ(-ENOSPC, bslice_buf_append(&part, "x", 1));
	EXPECT_EQ(-ENOSPC, bslice_buf_reserve(&part, 1));
	EXPECT_EQ(-ENOSPC, set_bytes(&part, "wxyz"));
	EXPECT_TRUE(buf_says(&part, "abc"));

	ASSERT_EQ(0, bslice_buf_window(&part, &buf, 0, 3, BSLICE_RIGHT_EDGES));
	ASSERT_EQ(0, bslice_buf_map(&part));
	EXPECT_FALSE(can_store(part.ptr));
	EXPECT_EQ(0, bslice_buf_set_len(&part, 1));
	EXPECT_EQ(-EACCES, bslice_buf_append(&part, "x", 1));
	EXPECT_EQ(-EACCES, bslice_buf_reserve(&part, 1));
	EXPECT_EQ(-EACCES, bslice_buf_copy(&part, 0, bslice_span_cstr("x")));

	ASSERT_EQ(0, set_string(&part, "string"));
	EXPECT_EQ(-EBADFD, bslice_buf_set_len(&part, 1));
	EXPECT_EQ(-EBADFD, bslice_buf_append(&part, "x", 1));
	EXPECT_TRUE(buf_says(&buf, "abcdef"));
}

TEST_F(lib, reserve_makes_room_and_leaves_len)
{
	DEFINE_BUF(buf);

	ASSERT_EQ(0, bslice_buf_reserve(&buf, 1));
	ASSERT_EQ(0, bslice_buf_append(&buf, "abc", 3));
	ASSERT_EQ(0, bslice_buf_reserve(&buf, 3 * PAGE));
	EXPECT_EQ(4 * PAGE, buf.cap);
	EXPECT_TRUE(can_store(buf.ptr + buf.cap - 1));
	EXPECT_TRUE(buf_says(&buf, "abc"));
}

TEST_F(lib, bytes_reuses_a_writable_dst_and_replaces_any_other)
{
	DEFINE_BUF(buf);
	DEFINE_BUF(text);
	uint8_t *ptr;

	ASSERT_EQ(0, set_bytes(&buf, "the first"));
	ASSERT_EQ(0, set_string(&text, "a string"));
	ptr = buf.ptr;
	EXPECT_EQ(0, bslice_buf_from(&buf, bslice_span_buf(&text)));
	EXPECT_EQ(0, bslice_buf_from(&buf, bslice_span_range(&buf, 2, 8)));
	EXPECT_EQ(0, bslice_buf_from(&buf, bslice_span_mem(ptr + 2, 4)));
	EXPECT_EQ(ptr, buf.ptr);
	EXPECT_TRUE(buf_says(&buf, "ring"));

	EXPECT_EQ(0, bslice_buf_from(&text, bslice_span_buf(&text)));
	EXPECT_EQ(BSLICE_TYPE_SLICE, text.type);
	EXPECT_TRUE(buf_says(&text, "a string"));
	EXPECT_EQ(0, set_bytes(&text, ""));
	EXPECT_TRUE(holds_text(bslice_buf_fd(&text), ""));
}

TEST_F(lib, copy_stops_at_len_and_may_overlap)
{
	DEFINE_BUF(buf);

	ASSERT_EQ(0, bslice_buf_append(&buf, "abcd", 4));
	ASSERT_EQ(0, bslice_buf_append(&buf, "ef", 2));
	EXPECT_EQ(4, bslice_buf_copy(&buf, 2, bslice_span_mem(buf.ptr, 6)));
	EXPECT_TRUE(buf_says(&buf, "ababcd"));
	EXPECT_EQ(3, bslice_buf_copy(&buf, 0, bslice_span_range(&buf, 3, 6)));
	EXPECT_EQ(0, bslice_buf_copy(&buf, 6, bslice_span_cstr("x")));
	EXPECT_EQ(-ERANGE, bslice_buf_copy(&buf, 7, bslice_span_cstr("x")));
	EXPECT_TRUE(buf_says(&buf, "bcdbcd"));
}

TEST_F(lib, printf_appends_any_length_and_no_nul)
{
	char *text = repeated("x", 4 * PAGE);
	DEFINE_BUF(buf);

	ASSERT_EQ(0, set_bytes(&buf, "......"));
	ASSERT_EQ(0, bslice_buf_set_len(&buf, 1));
	EXPECT_EQ(0, bslice_buf_printf(&buf, "%s%d", "n=", 42));
	EXPECT_EQ(0, memcmp(buf.ptr, ".n=42.", 6));

	for (int len = 255; len <= 257; len++) {
		bslice_buf_close(&buf);
		EXPECT_EQ(0, bslice_buf_printf(&buf, "%.*s", len, text));
		EXPECT_TRUE(buf_is(&buf, text, len));
	}
	while (buf.len < 2 * PAGE)
		ASSERT_EQ(0, bslice_buf_printf(&buf, "%.*s", (int)buf.len,
					       (char *)buf.ptr));
	EXPECT_TRUE(buf_is(&buf, text, 257 * PAGE / 128));
}

TEST_F(lib, freeze_keeps_the_pointer_readable)
{
	struct bslice_view view;
	DEFINE_BUF(buf);
	DEFINE_BUF(text);

	ASSERT_EQ(0, bslice_buf_make(&buf, 0, PAGE));
	ASSERT_EQ(0, bslice_buf_append(&buf, "frozen", 6));
	ASSERT_EQ(0, bslice_buf_view(&buf, &view));
	EXPECT_EQ(-EOPNOTSUPP, bslice_string_freeze(&text, &buf, 1U << 31));
	ASSERT_EQ(0, bslice_string_freeze(&text, &buf, BSLICE_FREEZE_OR_COPY));
	EXPECT_EQ(info_of(&buf).array_id, info_of(&text).array_id);
	EXPECT_EQ(info_of(&buf).rights, buf.rights);
	EXPECT_TRUE(buf_says(&text, "frozen"));
	EXPECT_TRUE(view_says(view, "frozen"));
	EXPECT_FALSE(can_store(view.ptr));
	EXPECT_EQ(-EACCES, bslice_buf_append(&buf, "x", 1));
	EXPECT_EQ(-EACCES, bslice_string_freeze(&text, &buf, 0));
	EXPECT_EQ(-EBADFD, bslice_string_freeze(&buf, &text, 0));
}

TEST_F(lib, a_slice_can_be_frozen_into_itself_or_while_empty)
{
	DEFINE_BUF(buf);
	DEFINE_BUF(text);

	ASSERT_EQ(0, set_bytes(&buf, "in place"));
	ASSERT_EQ(0, bslice_string_freeze(&buf, &buf, 0));
	EXPECT_EQ(BSLICE_TYPE_STRING, buf.type);
	EXPECT_TRUE(buf_says(&buf, "in place"));

	ASSERT_EQ(0, bslice_buf_make(&buf, 0, PAGE));
	ASSERT_EQ(0, bslice_string_freeze(&text, &buf, 0));
	EXPECT_EQ(info_of(&buf).rights, buf.rights);
	EXPECT_TRUE(buf_says(&text, ""));
}

TEST_F(lib, a_busy_slice_stays_writable)
{
	DEFINE_BUF(buf);
	DEFINE_BUF(alias);
	DEFINE_BUF(text);
	uint8_t *ptr;

	ASSERT_EQ(0, set_bytes(&buf, "busy"));
	ASSERT_EQ(0, bslice_buf_slice(&alias, &buf, 0, 4));
	ptr = buf.ptr;
	EXPECT_EQ(-EBUSY, bslice_string_freeze(&text, &buf, 0));
	EXPECT_TRUE(is_nil(&text));
	ASSERT_TRUE(can_store(ptr));
	ptr[0] = 'B';

	EXPECT_EQ(1, bslice_string_freeze(&text, &buf, BSLICE_FREEZE_OR_COPY));
	ASSERT_TRUE(can_store(ptr));
	ptr[1] = 'U';
	EXPECT_EQ(0, bslice_buf_append(&buf, "!", 1));
	EXPECT_TRUE(buf_says(&text, "Busy"));
	EXPECT_TRUE(buf_says(&alias, "BUsy"));

	bslice_buf_close(&alias);
	EXPECT_EQ(0, bslice_string_freeze(&text, &buf, 0));
	EXPECT_TRUE(buf_says(&text, "BUsy!"));
}

TEST_F(lib, a_forked_child_keeps_a_slice_busy_while_it_lives)
{
	DEFINE_BUF(buf);
	pid_t child;

	ASSERT_EQ(0, set_bytes(&buf, "forked"));
	child = fork_idle();
	EXPECT_EQ(-EBUSY, bslice_string_freeze(&buf, &buf, 0));
	EXPECT_EQ(-SIGKILL, kill_and_reap(child));
	EXPECT_EQ(0, bslice_string_freeze(&buf, &buf, 0));
	EXPECT_TRUE(buf_says(&buf, "forked"));
}

TEST_HARNESS_MAIN
