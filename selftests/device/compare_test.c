// SPDX-License-Identifier: GPL-2.0-only
/* Comparing and hashing go by the bytes alone, wherever those are. */
#include "fixture.h"

#define FORMS 5

static const size_t lengths[] = { 0, 1, 7, 1024, 1025, 4096, 4097, 70001 };

/* The same bytes, split differently among folios. */
static void make_forms(struct bslice_span *forms, const char *data, size_t len)
{
	int shifted = bs_make(dev, PAGE - 3, PAGE + len);

	MUST(bs_append(shifted, span_mem(data, len)));
	forms[0] = span_mem(data, len);
	forms[1] = span_fd(string_of(data, len));
	forms[2] = span_fd(adopted_of(data, len));
	forms[3] = span_part(shifted, PAGE - 3, len);
	forms[4] = span_part(bs_string(dev, span_fd(shifted)), PAGE - 3, len);
}

static __s64 order(struct bslice_span a, struct bslice_span b)
{
	__s64 result;

	MUST(bs_compare(dev, a, b, &result));
	return result;
}

static void expect_order(struct __test_metadata *_metadata, __s64 want,
			 const struct bslice_span *a,
			 const struct bslice_span *b)
{
	for (int i = 0; i < FORMS * FORMS; i++) {
		EXPECT_EQ(want, order(a[i / FORMS], b[i % FORMS]));
		EXPECT_EQ(-want, order(b[i % FORMS], a[i / FORMS]));
	}
}

TEST_F(bslice, compare_is_bytewise)
{
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		struct bslice_span text[FORMS], longer[FORMS], higher[FORMS];
		size_t len = lengths[i];
		char *plain = pattern(len), *changed = pattern(len + 1);

		/* The last byte decides, and counts as unsigned. */
		changed[len] = '\x80';
		make_forms(text, plain, len);
		make_forms(longer, plain, len + 1);
		make_forms(higher, changed, len + 1);
		expect_order(_metadata, 0, text, text);
		expect_order(_metadata, -1, text, longer);
		expect_order(_metadata, 1, higher, longer);
	}
	EXPECT_EQ(1, order(span_str("b"), span_str("abc")));
}

TEST_F(bslice, parts_of_one_string_are_not_equal)
{
	int fd = string_from("abab-");

	EXPECT_EQ(0, order(span_part(fd, 0, 2), span_part(fd, 2, 2)));
	EXPECT_EQ(-1, order(span_part(fd, 0, 2), span_part(fd, 1, 2)));
	EXPECT_EQ(-1, order(span_part(fd, 0, 2), span_fd(fd)));
}

TEST_F(bslice, equal_bytes_hash_alike)
{
	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		struct bslice_span forms[FORMS];
		size_t len = lengths[i];
		char *text = pattern(len);
		__u64 want = hash_of(span_mem(text, len));

		make_forms(forms, text, len);
		for (int j = 0; j < 2 * FORMS; j++)
			EXPECT_EQ(want, hash_of(forms[j % FORMS]));
		EXPECT_NE(want, hash_of(span_mem(text, len + 1)));
		for (size_t at = 0; at < len; at += 1 + (len - at) / 3) {
			text[at] ^= 1;
			EXPECT_NE(want, hash_of(span_mem(text, len)));
			text[at] ^= 1;
		}
	}
}

TEST_F(bslice, only_a_whole_string_keeps_its_hash)
{
	int string = string_from("abcd"), slice = slice_from("abcd");
	__u64 part = hash_of(span_part(string, 0, 2));
	__u64 whole = hash_of(span_fd(slice));

	EXPECT_EQ(whole, hash_of(span_fd(string)));
	EXPECT_EQ(part, hash_of(span_part(string, 0, 2)));
	EXPECT_EQ(1, pwrite(slice, "x", 1, 0));
	EXPECT_NE(whole, hash_of(span_fd(slice)));
}

TEST_F(bslice, every_process_has_the_same_key)
{
	__u64 want = hash_of(span_str("key")), seen;
	pid_t child = SPAWN(bs_hash(bs_open(), span_str("key"), &seen) ||
			    seen != want);

	EXPECT_EQ(0, reap(child));
}

TEST_HARNESS_MAIN
