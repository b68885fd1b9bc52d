// SPDX-License-Identifier: GPL-2.0-only
/* Each step of an array's or a channel's life leaves one trace event. */
#include "channels.h"

#define INSTANCE "/sys/kernel/tracing/instances/bslice-selftest/"
#define enable(event) write_text(INSTANCE "events/bslice/" event "/enable", "1")

FIXTURE(trace) {
	struct counters before;
};

FIXTURE_SETUP(trace)
{
	fixture_begin(_metadata, &self->before);
	ASSERT_EQ(0, mkdir(INSTANCE, 0755));
}

FIXTURE_TEARDOWN_PARENT(trace)
{
	EXPECT_EQ(0, rmdir(INSTANCE));
	expect_counters(_metadata, self->before);
}

/* The name of the oldest unread event and its fields, or "" if there is none. */
static const char *next_event(FILE *trace)
{
	static char line[256];
	const char *name;

	clearerr(trace);
	if (!fgets(line, sizeof(line), trace))
		return "";
	name = strstr(line, ": bslice_");
	return name ? name + strlen(": bslice_") : line;
}

#define EXPECT_EVENT(format, ...)                                       \
	do {                                                            \
		char want[128];                                         \
		snprintf(want, sizeof(want), format "\n", __VA_ARGS__); \
		EXPECT_STREQ(want, next_event(trace));                  \
	} while (0)

TEST_F(trace, life_of_an_array)
{
	int pipe = open(INSTANCE "trace_pipe", O_RDONLY | O_NONBLOCK);
	FILE *trace = fdopen(pipe, "r");
	int slice, string, alias;
	__u64 first, second;

	ASSERT_NE(NULL, trace);
	ASSERT_EQ(0, write_text(INSTANCE "events/bslice/enable", "1"));
	slice = slice_from("caf");
	first = bs_info(slice).array_id;
	EXPECT_EVENT("create: array=%llu size=3 uid=0", first);

	EXPECT_EQ(0, bs_append(slice, span_str("\u00e9")));
	EXPECT_EVENT("grow: array=%llu old_cap=3 cap=%zu moved=0", first, PAGE);

	string = bs_string(dev, span_fd(slice));
	EXPECT_EVENT("convert: string=%llu len=5 runes=4 valid=1",
		     bs_info(string).id);

	alias = bs_narrow(slice, 0);
	EXPECT_EQ(0, bs_reserve(slice, PAGE));
	second = bs_info(slice).array_id;
	EXPECT_EVENT("create: array=%llu size=%zu uid=0", second, 2 * PAGE);
	EXPECT_EVENT("grow: array=%llu old_cap=%zu cap=%zu moved=1", second,
		     PAGE, 2 * PAGE);

	string = bs_freeze(slice);
	EXPECT_EVENT("freeze: string=%llu len=5 copied=0", bs_info(string).id);

	close(alias);
	EXPECT_EVENT("free: array=%llu size=%zu uid=0", first, PAGE);
	EXPECT_STREQ("", next_event(trace));
	fclose(trace);
}

TEST_F(trace, life_of_a_channel_and_a_claim)
{
	FILE *trace = fdopen(open(INSTANCE "trace_pipe", O_RDONLY | O_NONBLOCK),
			     "r");
	int receiver, sender, slice = slice_from("text");
	__u64 id, old = bs_info(slice).array_id;

	ASSERT_NE(NULL, trace);
	ASSERT_EQ(0, enable("bslice_channel_create"));
	ASSERT_EQ(0, enable("bslice_channel_free"));
	ASSERT_EQ(0, enable("bslice_send"));
	ASSERT_EQ(0, enable("bslice_reclaim"));
	receiver = bs_make_channel(dev, 0, 0, 0);
	id = bs_info(receiver).id;
	EXPECT_EVENT("channel_create: channel=%llu capacity=1048576 uid=0", id);
	sender = bs_make_sender(receiver, 7);
	EXPECT_EQ(1, bs_send(sender, span_str("hello"), 9));
	EXPECT_EVENT("send: channel=%llu badge=7 tag=9 len=5 attached=0", id);
	close(receiver);
	close(sender);
	EXPECT_EVENT("channel_free: channel=%llu capacity=1048576 uid=0", id);

	close(bs_freeze_and_claim(slice));
	EXPECT_EQ(0, bs_reclaim(slice));
	EXPECT_EVENT("reclaim: array=%llu was=%llu", bs_info(slice).array_id,
		     old);
	fclose(trace);
}

TEST_F(trace, waits_and_refusals)
{
	FILE *trace = fdopen(open(INSTANCE "trace_pipe", O_RDONLY | O_NONBLOCK),
			     "r");
	struct receiver rx = receiver_make(0, PAGE);
	struct bslice_make_lane_args args = { .capacity = PAGE };
	struct bslice_cut_off_args cut = { .badge = 7 };
	int sender = bs_make_sender(rx.fd, 7),
	    lane = bs_call(sender, MAKE_LANE, &args);
	struct bslice_lane_cursor *cursor =
		(void *)map_shared(lane, BSLICE_CURSOR_OFFSET, PAGE, PROT_RW);
	__u64 id = bs_info(rx.fd).id;

	ASSERT_NE(NULL, trace);
	ASSERT_EQ(0,
		  write_text(INSTANCE "events/bslice/bslice_wait/enable", "1"));
	ASSERT_EQ(0, write_text(INSTANCE "events/bslice/bslice_refuse/enable",
				"1"));
	ASSERT_EQ(0, bs_set_option(rx.fd, BSLICE_OPTION_MAX_HELD, 1));
	fill_channel(sender, PAGE);
	EXPECT_EVENT("wait: channel=%llu badge=7 for=memory nowait=1", id);
	EXPECT_EVENT("refuse: channel=%llu badge=7 error=%d", id, EAGAIN);
	fill_channel(sender, 1);
	EXPECT_EVENT("wait: channel=%llu badge=7 for=ring nowait=1", id);
	EXPECT_EVENT("refuse: channel=%llu badge=7 error=%d", id, EAGAIN);
	EXPECT_EQ(-SIGKILL, kill_and_reap(start_blocked_send(
				    &rx, sender, span_str("x"), 0)));
	EXPECT_EVENT("wait: channel=%llu badge=7 for=ring nowait=0", id);
	EXPECT_EVENT("refuse: channel=%llu badge=7 error=%d", id, EINTR);
	cursor->written = PAGE;
	EXPECT_EQ(-ETIMEDOUT, bs_wait(lane, 0, 1));
	EXPECT_EVENT("wait: channel=%llu badge=7 for=lane nowait=0", id);
	EXPECT_EVENT("refuse: channel=%llu badge=7 error=%d", id, ETIMEDOUT);
	ASSERT_EQ(0, bs_call(rx.fd, CUT_OFF, &cut));
	EXPECT_EQ(-EPIPE, bs_notify(lane));
	EXPECT_EVENT("refuse: channel=%llu badge=7 error=%d", id, EPIPE);
	EXPECT_STREQ("", next_event(trace));
	fclose(trace);
}

TEST_HARNESS_MAIN
