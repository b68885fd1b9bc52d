// SPDX-License-Identifier: GPL-2.0-only
/* Text that arrives in pieces: the scanner and the line reader. */
#include "lib_fixture.h"

static int feed(struct bslice_scanner *scanner, const char *piece)
{
	return bslice_scanner_feed(scanner, bslice_span_cstr(piece));
}

/* The states are those of Go's utf8.FullRune() and utf8.Valid(). */
TEST_F(lib, incomplete_is_told_from_invalid)
{
	static const struct {
		const char *text;
		int state;
		uint32_t pending;
	} cases[] = {
		{ "", BSLICE_SCAN_VALID, 0 },
		{ "a\xe2\x82\xac", BSLICE_SCAN_VALID, 0 },
		{ "a\xc3", BSLICE_SCAN_INCOMPLETE, 1 },
		{ "a\xe2\x82", BSLICE_SCAN_INCOMPLETE, 2 },
		{ "\xf0\x9f\x98", BSLICE_SCAN_INCOMPLETE, 3 },
		{ "\xc0", BSLICE_SCAN_INVALID, 0 },
		{ "\xe0\x80", BSLICE_SCAN_INVALID, 0 },
		{ "\xed\xa0", BSLICE_SCAN_INVALID, 0 },
		{ "\xf4\x90", BSLICE_SCAN_INVALID, 0 },
		{ "\xe2\x82z", BSLICE_SCAN_INVALID, 0 },
		{ "\xe2\xe2", BSLICE_SCAN_INVALID, 1 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct bslice_scanner whole = {}, bytes = {};
		const char *text = cases[i].text;
		size_t len = strlen(text);
		int state = BSLICE_SCAN_VALID;

		EXPECT_EQ(cases[i].state, feed(&whole, text));
		EXPECT_EQ(cases[i].pending, whole.pending);
		EXPECT_EQ(len - cases[i].pending,
			  bslice_view_whole_runes(
				  bslice_view_wrap((void *)text, len, len)));
		for (size_t at = 0; at < len; at++)
			state = bslice_scanner_feed(
				&bytes, bslice_span_mem(text + at, 1));
		EXPECT_EQ(cases[i].state, state);
		EXPECT_EQ(cases[i].state, feed(&bytes, ""));
		EXPECT_EQ(cases[i].pending, bytes.pending);
	}
}

/* The module's scan of the whole text is checked against Go elsewhere. */
TEST_F(lib, pieces_cut_anywhere_have_the_facts_of_the_whole)
{
	static const char *const units[] = { "a",    "é",    "Ж",
					     "€",    "😀",    "\x80",
					     "\xff", "\xe2", "\xf0\x9f\x98" };
	struct bslice_facts want, got;
	struct prng prng = { 1 };
	DEFINE_BUF(text);

	for (int round = 0; round < 1000; round++) {
		size_t variety = 1 + prng_below(&prng, ARRAY_SIZE(units));
		struct bslice_scanner scanner = {};

		ASSERT_EQ(0, bslice_buf_set_len(&text, 0));
		for (int i = 0; i < 8; i++)
			MUST(bslice_buf_printf(
				&text, "%s",
				units[prng_below(&prng, variety)]));
		for (size_t at = 0, len; at < text.len; at += len) {
			len = prng_below(&prng, 7) % (text.len - at + 1);
			MUST(bslice_scanner_feed(
				&scanner,
				round & 1 ?
					bslice_span_mem(text.ptr + at, len) :
					bslice_span_range(&text, at,
							  at + len)));
			MUST(bslice_span_facts(
				bslice_span_range(&text, 0, at + len), &want));
			bslice_scanner_facts(&scanner, &got);
			ASSERT_EQ(0, memcmp(&want, &got, sizeof(got)));
			ASSERT_EQ(at + len, scanner.len);
		}
	}
}

TEST_F(lib, a_piece_that_cannot_be_read_leaves_the_scan_as_it_was)
{
	struct bslice_scanner scanner = {};
	DEFINE_BUF(text);

	ASSERT_EQ(0, set_string(&text, "\x82\xac!"));
	EXPECT_EQ(BSLICE_SCAN_INCOMPLETE, feed(&scanner, "\xe2"));
	EXPECT_EQ(-ERANGE, bslice_scanner_feed(&scanner,
					       bslice_span_range(&text, 0, 9)));
	EXPECT_EQ(-ERANGE, bslice_scanner_feed(&scanner,
					       bslice_span_range(&text, 2, 1)));
	EXPECT_EQ(BSLICE_SCAN_VALID,
		  bslice_scanner_feed(&scanner, bslice_span_buf(&text)));
	EXPECT_EQ(4, scanner.len);
}

static void put(int fd, const char *text)
{
	if (write(fd, text, strlen(text)) != (ssize_t)strlen(text))
		abort();
}

TEST_F(lib, complete_lines_come_as_soon_as_they_have_arrived)
{
	struct bslice_line_reader *reader;
	DEFINE_BUF(first);
	DEFINE_BUF(lines);
	int ends[2];

	ASSERT_EQ(0, pipe(ends));
	ASSERT_EQ(0, bslice_line_reader_new(&reader, ends[0], PAGE, NULL));
	put(ends[1], "one\ntwo\nth");
	EXPECT_EQ(8, bslice_line_reader_next(reader, &first));
	EXPECT_EQ(BSLICE_TYPE_STRING, first.type);

	put(ends[1], "r");
	keep_interrupting(true);
	EXPECT_EQ(-EINTR, bslice_line_reader_next(reader, &lines));
	keep_interrupting(false);
	ASSERT_EQ(0, fcntl(ends[0], F_SETFL, O_NONBLOCK));
	EXPECT_EQ(-EAGAIN, bslice_line_reader_next(reader, &lines));
	put(ends[1], "ee\nlast");
	limit_fds(0);
	EXPECT_EQ(-EMFILE, bslice_line_reader_next(reader, &lines));
	limit_fds(-1);
	EXPECT_EQ(6, bslice_line_reader_next(reader, &lines));
	EXPECT_TRUE(buf_says(&lines, "three\n"));

	close(ends[1]);
	EXPECT_EQ(4, bslice_line_reader_next(reader, &lines));
	EXPECT_EQ(0, bslice_line_reader_next(reader, &lines));
	bslice_line_reader_free(reader);
	bslice_line_reader_free(NULL);
	EXPECT_TRUE(buf_says(&lines, "last"));
	EXPECT_TRUE(buf_says(&first, "one\ntwo\n"));
}

TEST_F(lib, a_long_line_comes_in_strings_that_are_cut_between_runes)
{
	static const char *const want[] = { "ab€", "€€", "€\n", "z\n" };
	struct bslice_line_reader *reader;
	DEFINE_BUF(lines);
	int ends[2];

	ASSERT_EQ(0, pipe(ends));
	EXPECT_EQ(-EINVAL, bslice_line_reader_new(&reader, ends[0], 3, NULL));
	ASSERT_EQ(0, bslice_line_reader_new(&reader, ends[0], 7, NULL));
	put(ends[1], "ab€€€€\n");
	for (size_t i = 0; i < ARRAY_SIZE(want); i++) {
		if (i == 3)
			put(ends[1], "z\n");
		EXPECT_LT(0, bslice_line_reader_next(reader, &lines));
		EXPECT_TRUE(buf_is(&lines, want[i], strlen(want[i])));
	}
	bslice_line_reader_free(reader);
}

TEST_HARNESS_MAIN
