// SPDX-License-Identifier: GPL-2.0-only
/* Views and the other inline paths: Go's answers, and no system call. */
#include "lib_fixture.h"
#include "replay.h"

#define TEXT_MAX (128 * KIB)

static struct bslice_view view_of(const char *text)
{
	return bslice_view_wrap((char *)text, strlen(text), strlen(text));
}

TEST_F(lib, a_zero_view_is_nil)
{
	struct bslice_view nil = {}, part = view_of("x");
	int steps = 0;

	EXPECT_EQ(0, bslice_view_slice(&part, nil, 0, 0));
	EXPECT_EQ(0, part.cap);
	EXPECT_EQ(-ERANGE, bslice_view_slice(&part, nil, 0, 1));
	EXPECT_EQ(0, bslice_view_append(&nil, NULL, 0));
	EXPECT_EQ(-ENOSPC, bslice_view_append_rune(&nil, 'a'));
	EXPECT_EQ(0, bslice_view_copy(nil, view_of("abc")));
	EXPECT_EQ(0, bslice_view_copy(view_of("abc"), nil));
	bslice_for_each_rune(rune, nil)
		steps++;
	bslice_for_each_byte(at, nil)
		steps++;
	EXPECT_EQ(0, steps);
}

TEST_F(lib, a_view_is_cut_up_to_cap)
{
	char memory[] = "0123456789";
	struct bslice_view all = bslice_view_wrap(memory, 4, 10), part;

	ASSERT_EQ(0, bslice_view_slice(&part, all, 2, 7));
	EXPECT_TRUE(view_says(part, "23456"));
	EXPECT_EQ(8, part.cap);
	ASSERT_EQ(0, bslice_view_slice3(&part, part, 1, 2, 4));
	EXPECT_EQ((uint8_t *)memory + 3, part.ptr);

	EXPECT_EQ(-ERANGE, bslice_view_slice(&part, all, 3, 2));
	EXPECT_EQ(-ERANGE, bslice_view_slice(&part, all, 0, 11));
	EXPECT_EQ(-ERANGE, bslice_view_slice3(&part, all, 0, 5, 4));
	EXPECT_EQ(-ERANGE, bslice_view_slice3(&part, all, 0, 5, SIZE_MAX));
	EXPECT_TRUE(view_says(part, "3"));
	EXPECT_EQ(3, part.cap);
}

TEST_F(lib, a_view_appends_within_the_callers_memory)
{
	char memory[] = "ab......|";
	struct bslice_view view = bslice_view_wrap(memory, 2, 8);

	EXPECT_EQ(0, bslice_view_append(&view, memory, 2));
	EXPECT_EQ(0, bslice_view_append_rune(&view, 0x4e16));
	EXPECT_EQ(-ENOSPC, bslice_view_append_rune(&view, 0xe9));
	EXPECT_EQ(-ENOSPC, bslice_view_append(&view, "xy", 2));
	EXPECT_STREQ("abab世.|", memory);
	EXPECT_EQ(0, bslice_view_append(&view, "!", 1));
	EXPECT_TRUE(view_says(view, "abab世!"));

	bslice_view_reset(&view);
	EXPECT_EQ(0, bslice_view_append_rune(&view, 0xd800));
	EXPECT_EQ(0, bslice_view_append_rune(&view, BSLICE_RUNE_MAX + 1));
	EXPECT_TRUE(view_says(view, "\ufffd\ufffd"));
	EXPECT_EQ('|', memory[8]);
}

TEST_F(lib, views_copy_the_shorter_length_and_may_overlap)
{
	char memory[] = "abcdef";
	struct bslice_view all = view_of(memory);
	struct bslice_view tail = view_of(memory + 2);

	EXPECT_EQ(4, bslice_view_copy(tail, all));
	EXPECT_STREQ("ababcd", memory);
	EXPECT_EQ(4, bslice_view_copy(all, tail));
	EXPECT_STREQ("abcdcd", memory);
}

TEST_F(lib, range_by_byte_ignores_runes)
{
	struct bslice_view text = view_of("é\xff世");
	size_t steps = 0;

	bslice_for_each_byte(at, text)
		EXPECT_EQ(steps++, at);
	EXPECT_EQ(6, steps);
}

/* Continuation bytes follow the text, to complete a cut rune if they are read. */
static struct bslice_view next_text(struct replay *texts, char *room)
{
	size_t filler = next(texts);
	struct blob rest = next_blob(texts);

	memset(room, 'a', filler);
	memcpy(room + filler, rest.data, rest.len);
	memset(room + filler + rest.len, 0x80, 3);
	return bslice_view_wrap(room, filler + rest.len, TEXT_MAX);
}

static void expect_range(struct __test_metadata *_metadata,
			 struct replay *answers, struct bslice_view text)
{
	int64_t count = next(answers), left = next(answers), index = 0;
	int64_t sampled = left ? next(answers) : -1;

	bslice_for_each_rune(rune, text) {
		if (index++ != sampled)
			continue;
		EXPECT_EQ(next(answers), rune.offset);
		EXPECT_EQ(next(answers), rune.value);
		EXPECT_EQ(next(answers), rune.width);
		sampled = --left ? next(answers) : -1;
	}
	EXPECT_EQ(count, index);
	EXPECT_EQ(0, left);
}

TEST_F(lib, range_by_rune_agrees_with_go)
{
	struct replay texts = replay_open(_metadata, "texts");
	struct replay answers = replay_open(_metadata, "ranges");
	char *room = scratch(TEXT_MAX);

	for (int i = 0; replay_more(&texts); i++) {
		expect_range(_metadata, &answers, next_text(&texts, room));
		ASSERT_TRUE(__test_passed(_metadata)) TH_LOG("text %d", i);
	}
	EXPECT_FALSE(replay_more(&answers));
}

TEST_F(lib, appended_runes_agree_with_go)
{
	struct replay answers = replay_open(_metadata, "encodings");
	struct bslice_view out = bslice_view_wrap(scratch(TEXT_MAX), 0,
						  TEXT_MAX);

	while (replay_more(&answers)) {
		size_t width = next(&answers);
		struct blob runes = next_blob(&answers);

		bslice_view_reset(&out);
		for (size_t at = 0; at < runes.len; at += width) {
			uint32_t rune = 0;

			memcpy(&rune, runes.data + at, width);
			ASSERT_EQ(0, bslice_view_append_rune(&out, rune));
		}
		expect_digest(_metadata, &answers, (char *)out.ptr, out.len);
		next_facts(&answers);
	}
}

static void use_hot_paths(struct __test_metadata *_metadata, void *buf)
{
	struct bslice_view view, part = {};
	size_t runes = 0, bytes = 0;

	forbid_system_calls();
	EXPECT_EQ(0, bslice_buf_append(buf, "old", 3));
	EXPECT_EQ(0, bslice_buf_set_len(buf, 0));
	EXPECT_EQ(0, bslice_buf_reserve(buf, 16));
	EXPECT_EQ(0, set_bytes(buf, "a"));
	EXPECT_EQ(0, bslice_buf_append(buf, NULL, 0));
	EXPECT_EQ(0, bslice_buf_append_rune(buf, 0x4e16));
	EXPECT_EQ(0, bslice_buf_append_span(buf, bslice_span_cstr("b")));
	EXPECT_EQ(0, bslice_buf_printf(buf, "%d", 42));

	EXPECT_EQ(0, bslice_buf_view(buf, &view));
	EXPECT_EQ(0, bslice_view_slice(&part, view, 1, 5));
	EXPECT_EQ(0, bslice_view_append(&part, "cd", 2));
	bslice_for_each_rune(rune, part)
		runes++;
	bslice_for_each_byte(at, part)
		bytes++;
	EXPECT_EQ(4, runes);
	EXPECT_EQ(6, bytes);
	/* The last byte of cap is still the hot path's. */
	EXPECT_EQ(0, bslice_buf_append(buf, "123456789", 9));
}

static void append_past_cap(struct __test_metadata *_metadata, void *buf)
{
	forbid_system_calls();
	bslice_buf_append(buf, "seventeen bytes..", 17);
}

TEST_F(lib, hot_paths_make_no_system_call)
{
	DEFINE_BUF(buf);

	ASSERT_EQ(0, bslice_buf_make(&buf, 0, 16));
	EXPECT_EQ(0, in_child(_metadata, use_hot_paths, &buf));
	EXPECT_EQ(0, memcmp(buf.ptr, "a世bcd123456789", 16));
	/* The filter does catch a call. */
	EXPECT_EQ(-SIGSYS, in_child(_metadata, append_past_cap, &buf));
}

static void convert_on_the_stack(struct __test_metadata *_metadata, void *text)
{
	struct bslice_view src = bslice_view_wrap(text, 32, 32), copy;
	struct bslice_tmp tmp = {};

	forbid_system_calls();
	EXPECT_EQ(0, bslice_tmp_string(&tmp, src, &copy));
	EXPECT_EQ(&tmp.bytes[0], copy.ptr);
	EXPECT_TRUE(view_is(copy, text, 32));

	EXPECT_EQ(0, bslice_tmp_bytes(&tmp, view_of("abc"), &copy));
	EXPECT_TRUE(view_says(copy, "abc"));
	EXPECT_EQ(32, copy.cap);
	EXPECT_TRUE(filled((char *)copy.ptr + 3, 0, 29));

	EXPECT_EQ(0, bslice_tmp_bytes(&tmp, src, &copy));
	EXPECT_TRUE(view_is(copy, text, 32));
	EXPECT_EQ(0, bslice_tmp_string(&tmp, (struct bslice_view){}, &copy));
	EXPECT_EQ(0, copy.cap);
	bslice_tmp_close(&tmp);
}

TEST_F(lib, up_to_32_bytes_convert_on_the_stack)
{
	EXPECT_EQ(0, in_child(_metadata, convert_on_the_stack, pattern(32)));
}

TEST_F(lib, longer_conversions_use_a_buffer)
{
	char *text = pattern(40);
	struct bslice_view src = bslice_view_wrap(text, 33, 40), copy;
	struct bslice_tmp tmp = {};

	ASSERT_EQ(0, bslice_tmp_string(&tmp, src, &copy));
	EXPECT_TRUE(view_is(copy, text, 33));
	EXPECT_FALSE(can_store(copy.ptr));

	/* Each result may be the source of the next. */
	ASSERT_EQ(0, bslice_tmp_bytes(&tmp, copy, &copy));
	EXPECT_EQ(0, bslice_view_append(&copy, text + 33, 7));
	ASSERT_EQ(0, bslice_view_slice(&copy, copy, 2, 40));
	ASSERT_EQ(0, bslice_tmp_bytes(&tmp, copy, &copy));
	ASSERT_EQ(0, bslice_tmp_string(&tmp, copy, &copy));
	EXPECT_TRUE(view_is(copy, text + 2, 38));
	bslice_tmp_close(&tmp);
}

TEST_HARNESS_MAIN
