// SPDX-License-Identifier: GPL-2.0-only
/*
 * Strings, runes and tables through the library. What the module makes of a
 * text is for text_oracle_test.c; these check that each argument gets there.
 */
#include "lib_fixture.h"

#define MIXED "aé世😀\xff"
#define NO_BOUNDS (BSLICE_RUNE_SLICE_NO_START | BSLICE_RUNE_SLICE_NO_STOP)

static const uint32_t mixed_runes[] = { 'a', 0xe9, 0x4e16, 0x1f600, 0xfffd };

TEST_F(lib, a_string_is_a_copy_of_a_slice_and_shares_a_string)
{
	char *bytes = pattern(2 * PAGE);
	DEFINE_BUF(buf);
	DEFINE_BUF(text);
	DEFINE_BUF(part);

	ASSERT_EQ(0, bslice_buf_append(&buf, bytes, 2 * PAGE));
	ASSERT_EQ(0, bslice_string_from(&text, bslice_span_buf(&buf)));
	memset(buf.ptr, 0, buf.len);
	EXPECT_TRUE(buf_is(&text, bytes, 2 * PAGE));
	EXPECT_FALSE(can_store(text.ptr));

	ASSERT_EQ(0,
		  bslice_string_from(&part, bslice_span_range(&text, 5, 15)));
	EXPECT_EQ(info_of(&text).array_id, info_of(&part).array_id);
	EXPECT_TRUE(buf_is(&part, bytes + 5, 10));

	bslice_buf_close(&buf);
	bslice_buf_close(&text);
	ASSERT_EQ(0, bslice_string_clone(&part, bslice_span_buf(&part)));
	EXPECT_EQ(self->before.arrays, counter("arrays"));
	EXPECT_TRUE(buf_is(&part, bytes + 5, 10));
}

static void expect_mixed(struct __test_metadata *_metadata,
			 struct bslice_span src)
{
	struct bslice_facts want = { 5, 10, 0, BSLICE_KIND_UCS4 }, facts = {};
	struct bslice_rune rune = {};
	uint64_t hash = 0, want_hash = 1;
	DEFINE_BUF(dst);
	int order = 9;

	EXPECT_EQ(0, bslice_span_facts(src, &facts));
	expect_facts(_metadata, want, facts);
	EXPECT_EQ(0, bslice_span_rune_at(src, -2, &rune));
	EXPECT_EQ(-ERANGE, bslice_span_rune_at(src, 5, &rune));
	EXPECT_EQ(6, rune.offset);
	EXPECT_EQ(0x1f600, rune.value);
	EXPECT_EQ(4, rune.width);

	EXPECT_EQ(0, bslice_span_compare(src, bslice_span_cstr(MIXED), &order));
	EXPECT_EQ(0, order);
	EXPECT_EQ(0, bslice_span_compare(src, bslice_span_cstr("b"), &order));
	EXPECT_EQ(-1, order);
	EXPECT_EQ(0, bslice_span_hash(bslice_span_cstr(MIXED), &want_hash));
	EXPECT_EQ(0, bslice_span_hash(src, &hash));
	EXPECT_EQ(want_hash, hash);
	EXPECT_EQ(0, bslice_span_hash(bslice_span_cstr("b"), &hash));
	EXPECT_NE(want_hash, hash);

	EXPECT_EQ(0, bslice_string_repair(&dst, src));
	EXPECT_TRUE(buf_says(&dst, "aé世😀\ufffd"));
	EXPECT_EQ(4, bslice_buf_decode(&dst, src, 0, 0, NULL));
	EXPECT_TRUE(buf_is(&dst, mixed_runes, sizeof(mixed_runes)));
}

TEST_F(lib, calls_take_memory_a_slice_or_a_string_alike)
{
	struct bslice_view view;
	DEFINE_BUF(buf);

	/* The second append is not published, and must count all the same. */
	ASSERT_EQ(0, bslice_buf_append(&buf, "a", 1));
	ASSERT_EQ(0, bslice_buf_append(&buf, &MIXED[1], 10));
	expect_mixed(_metadata, bslice_span_buf(&buf));
	ASSERT_EQ(0, bslice_buf_view(&buf, &view));
	expect_mixed(_metadata, bslice_span_view(view));
	ASSERT_EQ(0, set_string(&buf, MIXED));
	expect_mixed(_metadata, bslice_span_buf(&buf));
	ASSERT_EQ(0, set_string(&buf, "<" MIXED ">"));
	expect_mixed(_metadata, bslice_span_range(&buf, 1, 12));
}

TEST_F(lib, concat_joins_any_spans_and_may_read_its_dst)
{
	struct bslice_query_args info;
	struct bslice_span parts[4] = {};
	DEFINE_BUF(text);
	DEFINE_BUF(buf);

	ASSERT_EQ(0, set_string(&text, "5\xe2"));
	ASSERT_EQ(0, set_bytes(&buf, "\x82"));
	parts[0] = bslice_span_buf(&text);
	parts[1] = bslice_span_buf(&buf);
	parts[3] = bslice_span_cstr("\xac");
	ASSERT_EQ(0, bslice_string_concat(&text, parts, 4));
	EXPECT_EQ(-E2BIG,
		  bslice_string_concat(&text, parts, BSLICE_CONCAT_MAX + 1));
	EXPECT_TRUE(buf_says(&text, "5€"));
	ASSERT_EQ(0, bslice_buf_query(&text, 0, &info));
	EXPECT_EQ(2, info.facts.runes);
	EXPECT_EQ(1, info.facts.valid);

	ASSERT_EQ(0, bslice_string_concat(&text, NULL, 0));
	EXPECT_TRUE(buf_says(&text, ""));
}

TEST_F(lib, rune_slices_ignore_omitted_bounds)
{
	struct bslice_span src = bslice_span_cstr(MIXED);
	DEFINE_BUF(dst);

	EXPECT_EQ(0, bslice_string_rune_slice(&dst, src, 1, -1, 2, 0));
	EXPECT_TRUE(buf_says(&dst, "é😀"));
	EXPECT_EQ(0, bslice_string_rune_slice(&dst, src, 3, 2, 1,
					      BSLICE_RUNE_SLICE_NO_START));
	EXPECT_TRUE(buf_says(&dst, "aé"));
	EXPECT_EQ(0, bslice_string_rune_slice(&dst, src, 3, 2, 1,
					      BSLICE_RUNE_SLICE_NO_STOP));
	EXPECT_TRUE(buf_says(&dst, "😀\xff"));
	EXPECT_EQ(0, bslice_string_rune_slice(&dst, src, 1, 2, -1, NO_BOUNDS));
	EXPECT_EQ(-EINVAL, bslice_string_rune_slice(&dst, src, 0, 1, 0, 0));
	EXPECT_EQ(-EOPNOTSUPP,
		  bslice_string_rune_slice(&dst, src, 0, 1, 1, BSLICE_INHERIT));
	EXPECT_TRUE(buf_says(&dst, "\xff😀世éa"));
}

TEST_F(lib, decode_reuses_dst_at_the_narrowest_width)
{
	static const uint16_t wide[] = { 'a', 0x4e16 };
	DEFINE_BUF(dst);
	uint8_t *ptr;

	EXPECT_EQ(1,
		  bslice_buf_decode(&dst, bslice_span_buf(&dst), 0, 0, NULL));
	EXPECT_TRUE(buf_says(&dst, ""));
	ASSERT_EQ(0, set_bytes(&dst, "a世"));
	ptr = dst.ptr;
	EXPECT_EQ(2,
		  bslice_buf_decode(&dst, bslice_span_buf(&dst), 0, 0, NULL));
	EXPECT_TRUE(buf_is(&dst, wide, sizeof(wide)));
	EXPECT_EQ(1,
		  bslice_buf_decode(&dst, bslice_span_cstr("é"), 0, 0, NULL));
	EXPECT_TRUE(buf_says(&dst, "\xe9"));
	EXPECT_EQ(ptr, dst.ptr);

	ASSERT_EQ(0, set_bytes(&dst, repeated("z", PAGE)));
	EXPECT_EQ(4, bslice_buf_decode(&dst, bslice_span_mem(dst.ptr, dst.len),
				       4, 0, NULL));
	ASSERT_EQ(4 * PAGE, dst.len);
	EXPECT_EQ('z', ((uint32_t *)dst.ptr)[PAGE - 1]);
	EXPECT_EQ(-EINVAL,
		  bslice_buf_decode(&dst, bslice_span_cstr("a"), 3, 0, NULL));
}

TEST_F(lib, a_rune_that_does_not_fit_is_named)
{
	struct bslice_span runes = bslice_span_mem(mixed_runes, 20);
	struct bslice_span text = bslice_span_cstr(MIXED);
	struct bslice_misfit misfit = {};
	uint8_t bytes[20];
	struct bslice_span room = bslice_span_mem(bytes, sizeof(bytes));
	DEFINE_BUF(dst);

	ASSERT_EQ(0, set_string(&dst, "kept"));
	EXPECT_EQ(-EILSEQ, bslice_buf_decode(&dst, text, 2, 0, NULL));
	EXPECT_EQ(-EILSEQ, bslice_buf_decode(&dst, text, 4, 0x7f, &misfit));
	EXPECT_EQ(1, misfit.index);
	EXPECT_EQ(0xe9, misfit.rune);
	EXPECT_EQ(-EILSEQ, bslice_string_encode(&dst, runes, 4, 0xff, &misfit));
	EXPECT_EQ(2, misfit.index);
	EXPECT_EQ(-EILSEQ, bslice_span_decode(room, text, 4, 0xffff, &misfit));
	EXPECT_EQ(3, misfit.index);
	EXPECT_EQ(-EILSEQ,
		  bslice_span_copy_runes(room, 2, runes, 4, 0x7f, &misfit));
	EXPECT_EQ(1, misfit.index);
	EXPECT_TRUE(buf_says(&dst, "kept"));
}

TEST_F(lib, fixed_width_runes_go_there_and_back)
{
	struct bslice_span text = bslice_span_cstr(MIXED);
	uint32_t runes[5];
	struct bslice_span room = bslice_span_mem(runes, sizeof(runes));
	DEFINE_BUF(buf);

	EXPECT_EQ(-ENOSPC, bslice_span_decode(bslice_span_mem(runes, 19), text,
					      4, 0, NULL));
	EXPECT_EQ(-EINVAL, bslice_span_decode(room, text, 0, 0, NULL));
	ASSERT_EQ(5, bslice_span_decode(room, text, 4, 0, NULL));
	EXPECT_EQ(0, memcmp(runes, mixed_runes, sizeof(runes)));

	ASSERT_EQ(0, bslice_buf_make(&buf, 6, 100));
	EXPECT_EQ(3, bslice_span_copy_runes(bslice_span_buf(&buf), 2, room, 4,
					    0, NULL));
	EXPECT_EQ(0, bslice_string_encode(&buf, bslice_span_buf(&buf), 2, 0,
					  NULL));
	EXPECT_TRUE(buf_says(&buf, "aé世"));
}

static int intern(struct bslice_buf *dst, const struct bslice_buf *table,
		  unsigned int flags, uint64_t *id)
{
	return bslice_table_intern(dst, table, bslice_span_cstr("word"), flags,
				   id);
}

TEST_F(lib, a_table_gives_one_string_for_equal_bytes)
{
	uint64_t id = 0, again = 0;
	DEFINE_BUF(table);
	DEFINE_BUF(word);

	ASSERT_EQ(0, bslice_table_make(&table));
	EXPECT_EQ(-ENOENT, intern(&word, &table, BSLICE_INTERN_LOOKUP, &id));
	ASSERT_EQ(0, intern(&word, &table, 0, &id));
	EXPECT_TRUE(buf_says(&word, "word"));
	EXPECT_EQ(id, info_of(&word).id);
	EXPECT_EQ(BSLICE_STATE_MORTAL, info_of(&word).state);
	EXPECT_EQ(0, bslice_table_intern(&word, &table, bslice_span_buf(&word),
					 0, &again));
	EXPECT_EQ(id, again);
	EXPECT_EQ(1, info_of(&table).len);
	EXPECT_EQ(0, table.len);
	bslice_buf_close(&word);
	EXPECT_EQ(-ENOENT, intern(NULL, &table, BSLICE_INTERN_LOOKUP, NULL));

	EXPECT_EQ(0, intern(NULL, &table, BSLICE_INTERN_IMMORTAL, &id));
	ASSERT_EQ(0, intern(&word, &table, BSLICE_INTERN_LOOKUP, NULL));
	EXPECT_EQ(id, info_of(&word).id);
	EXPECT_EQ(BSLICE_STATE_IMMORTAL, info_of(&word).state);
}

TEST_F(lib, a_table_is_not_bytes_and_bytes_are_no_table)
{
	DEFINE_BUF(table);
	DEFINE_BUF(buf);

	ASSERT_EQ(0, bslice_table_make(&table));
	EXPECT_EQ(-EBADFD, bslice_buf_map(&table));
	EXPECT_EQ(-EBADFD, bslice_buf_append(&table, "a", 1));
	EXPECT_EQ(-EBADFD, bslice_string_from(&buf, bslice_span_buf(&table)));
	EXPECT_EQ(-EBADFD, bslice_string_export(&table, 0));
	EXPECT_EQ(-EBADFD, intern(&table, &buf, 0, NULL));
	EXPECT_EQ(-EINVAL, intern(NULL, &table, 0, NULL));
	EXPECT_EQ(-EOPNOTSUPP, intern(&buf, &table, BSLICE_INTERN_NO_FD, NULL));
}

TEST_F(lib, a_byte_offset_gives_the_rune_that_holds_it)
{
	static const uint64_t indexes[] = { 0, 1, 1, 2, 2, 2, 3, 4 };
	static const uint64_t starts[] = { 0, 1, 1, 3, 3, 3, 6, 7 };
	uint64_t index, start;
	DEFINE_BUF(text);

	ASSERT_EQ(0, set_string(&text, "aé世\xff"));
	for (size_t at = 0; at <= text.len; at++) {
		EXPECT_EQ(0, bslice_span_rune_index(bslice_span_buf(&text), at,
						    &index, &start));
		EXPECT_EQ(indexes[at], index);
		EXPECT_EQ(starts[at], start);
	}
	EXPECT_EQ(-ERANGE, bslice_span_rune_index(bslice_span_buf(&text), 8,
						  &index, NULL));
}

TEST_HARNESS_MAIN
