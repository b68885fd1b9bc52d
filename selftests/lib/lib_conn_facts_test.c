// SPDX-License-Identifier: GPL-2.0-only
/* The facts that the library finds for a socket's messages are the module's. */
#include "conn_helpers.h"
#include "lib_fixture.h"

/* The library scans a long text in parts of this size. */
#define CHUNK (64 * KIB)

static const char *const units[] = { "a", "\u00e9", "\u4e16", "\U0001F600",
				     "a\u00e9\u4e16\U0001F600." };

/* Nothing, a lone tail, cut runes, an overlong form, a surrogate, and too high a value. */
static const char *const flaws[] = { "",
				     "\x80",
				     "\xc3",
				     "\xf0\x9f\x98",
				     "\xe0\x80\x80",
				     "\xed\xa0\x80",
				     "\xf4\x90\x80\x80" };

static void compare(struct __test_metadata *_metadata,
		    struct bslice_conn *ends[2], const char *text, size_t len)
{
	struct bslice_message msg;
	struct bslice_facts want;

	ASSERT_EQ(0, bslice_span_facts(bslice_span_mem(text, len), &want));
	ASSERT_EQ(0, send_bytes(ends[0], text, len, 0, 0));
	ASSERT_EQ(0, recv_flushing(ends[0], ends[1], &msg));
	ASSERT_EQ(len, msg.len);
	expect_facts(_metadata, want, msg.facts);
	bslice_conn_release(ends[1], &msg);
}

TEST_F(lib, short_and_long_texts_with_flaws_have_the_module_s_facts)
{
	char *text = scratch(5 * MIB);
	struct bslice_conn *ends[2];
	struct prng prng = { 1 };

	make_pair(ends, BSLICE_CONN_SOCKET_ONLY, BSLICE_CONN_SOCKET_ONLY);
	for (size_t i = 0; i < 8 * ARRAY_SIZE(units) * ARRAY_SIZE(flaws); i++) {
		const char *flaw = flaws[i % ARRAY_SIZE(flaws)];
		bool is_long = i < ARRAY_SIZE(units) * ARRAY_SIZE(flaws);
		size_t len = is_long ? CHUNK * (1 + i % 2) + i % 3 :
				       prng_below(&prng, 300);
		size_t at = is_long ? CHUNK - prng_below(&prng, 5) :
				      prng_below(&prng, len);

		repeat_into(text, units[i % ARRAY_SIZE(units)], len);
		memcpy(text + at, flaw, strlen(flaw));
		compare(_metadata, ends, text, len);
	}
	prng_fill(&prng, text, 3 * CHUNK);
	compare(_metadata, ends, text, 3 * CHUNK);
	/* The first flaw is far from the start. */
	memset(text, 'a', 5 * MIB);
	text[5 * MIB - 9] = '\xff';
	compare(_metadata, ends, text, 5 * MIB);
	free_pair(ends);
}

TEST_HARNESS_MAIN
