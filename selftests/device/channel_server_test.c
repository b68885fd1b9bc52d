// SPDX-License-Identifier: GPL-2.0-only
/* Room for a NUL, what a send-only handle is refused, and what fdinfo and stat show. */
#include "fixture.h"
#include "lanes.h"
#include "samples.h"

#include <sys/resource.h>

static int make_send_only(int receiver)
{
	struct bslice_make_sender_args args = { .flags = BSLICE_SEND_ONLY };

	return MUST(bs_call(receiver, MAKE_SENDER, &args));
}

static int try_lane(int sender, __u64 capacity)
{
	struct bslice_make_lane_args args = { .capacity = capacity };

	return bs_call(sender, MAKE_LANE, &args);
}

#define shown(fd, key) read_field(proc_path("fdinfo", fd), "bslice-" key ":")

static int64_t charged(int fd)
{
	struct stat st;

	MUST(sys(fstat(fd, &st)));
	return st.st_blocks * 512;
}

TEST_F(bslice, nul_has_room_unless_that_passes_half_of_the_ring)
{
	struct receiver rx = receiver_make(0, PAGE);
	size_t lens[] = { 0,
			  1,
			  RECORD - 1,
			  RECORD,
			  PAGE / 2 - RECORD - 1,
			  PAGE / 2 - RECORD };
	int sender = bs_make_sender(rx.fd, 0);
	char *text = repeated("x", PAGE);

	EXPECT_EQ(-EINVAL, bs_set_option(rx.fd, BSLICE_OPTION_NUL, 2));
	EXPECT_EQ(-EINVAL, bs_set_option(rx.fd, BSLICE_OPTION_NOTICES, 2));
	for (size_t i = 0; i < 4 * ARRAY_SIZE(lens); i++) {
		size_t len = lens[i / 4], need = RECORD + len;
		bool on = i % 2;

		ASSERT_EQ(0, bs_set_option(rx.fd, BSLICE_OPTION_NUL, on));
		ASSERT_EQ(1, bs_try_send(sender, span_mem(text, len)));
		ASSERT_EQ(0, receive(&rx, BSLICE_NOWAIT));
		need += on && need < PAGE / 2;
		EXPECT_EQ((need + RECORD - 1) / RECORD * RECORD,
			  rx.record->size);
		if (rx.record->size > RECORD + len)
			EXPECT_EQ(0, rx.bytes[len]);
		release(&rx);
	}
}

TEST_F(bslice, notice_is_a_record_with_only_a_badge)
{
	struct bslice_record want = { .size = RECORD,
				      .badge = 9,
				      .flags = BSLICE_RECORD_GONE };
	struct receiver rx = receiver_make(0, PAGE);
	int sender = bs_make_sender(rx.fd, 9);

	ASSERT_EQ(0, bs_set_option(rx.fd, BSLICE_OPTION_NOTICES, 1));
	for (int count = fill_channel(sender, 900); count; count--)
		ASSERT_TRUE(receives(&rx, repeated("x", 900), 900));
	ASSERT_EQ(1, bs_try_send(sender, span_mem(repeated("x", 900), 900)));
	close(sender);
	ASSERT_EQ(0, receive(&rx, 0));
	ASSERT_EQ(0, receive(&rx, 0));
	EXPECT_EQ(0, memcmp(&want, rx.record, RECORD));
	EXPECT_EQ(-EPIPE, receive(&rx, 0));
}

/* A send by system call first writes the notices, and then drains other senders' lanes. */
TEST_F(bslice, drain_after_a_notice_stays_within_the_ring)
{
	struct receiver rx = receiver_make(0, PAGE);
	struct lane lane = lane_with_badge(rx.fd, 1, PAGE);
	int sender = bs_make_sender(rx.fd, 2), each = PAGE / RECORD * 3 / 4;
	int counts[4] = {};

	ASSERT_EQ(0, bs_set_option(rx.fd, BSLICE_OPTION_NOTICES, 1));
	for (int i = 0; i < each; i++)
		ASSERT_EQ(1, bs_try_send(sender, span_mem("", 0)));
	for (int i = 0; i < each; i++)
		ASSERT_EQ(0, lane_send_text(&lane, ""));
	close(bs_make_sender(rx.fd, 3));
	EXPECT_EQ(-EAGAIN, bs_try_send(sender, span_mem("", 0)));
	ASSERT_EQ(PAGE, rx.cursor->sent);

	for (; !receive(&rx, BSLICE_NOWAIT); release(&rx))
		counts[rx.record->badge]++;
	EXPECT_EQ(each, counts[1]);
	EXPECT_EQ(each, counts[2]);
	EXPECT_EQ(1, counts[3]);
	lane_close(&lane);
	close(sender);
	receiver_close(&rx);
}

static bool is_for_senders(const struct sample *sample)
{
	return sample->traits & ON_SENDER ||
	       sample->cmd == BSLICE_IOC_VERSION ||
	       sample->cmd == BSLICE_IOC_QUERY ||
	       sample->cmd == BSLICE_IOC_RESLICE ||
	       sample->cmd == BSLICE_IOC_WAIT ||
	       sample->cmd == BSLICE_IOC_NOTIFY ||
	       sample->cmd == BSLICE_IOC_SET_NAME;
}

TEST_F(bslice, send_only_holds_for_every_call_and_every_copy)
{
	int ends[4];

	stage_text(3);
	stage_objects(string_of);
	ends[0] = make_send_only(RECEIVER_FD);
	ends[1] = MUST(bs_narrow(ends[0], 0));
	ends[2] = MUST(reopen(ends[0], O_WRONLY));
	ends[3] = MUST(try_lane(ends[1], 0));
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		for (const struct sample *s = samples; s->name; s++) {
			struct call call;

			if (is_for_senders(s))
				continue;
			call_init(&call, s);
			call.fd = ends[i];
			EXPECT_EQ(s->traits & TYPED ? -EBADFD : -EACCES,
				  call_run(&call))
			TH_LOG("%s on end %zu", s->name, i);
		}
		EXPECT_EQ(0, bs_set_name(ends[i], "worker"));
		EXPECT_EQ(1, bs_try_send(ends[i], span_str("hi")));
		EXPECT_EQ(-ENOSPC, try_lane(ends[i], 0));
	}
	close(ends[3]);
	EXPECT_EQ(-ENOSPC, try_lane(ends[0], 0));
}

TEST_F(bslice, failed_lane_is_not_the_one)
{
	int sender = make_send_only(bs_make_channel(dev, 0, 0, 0));
	struct rlimit limit;

	EXPECT_EQ(-EFBIG, try_lane(sender, BSLICE_LANE_CAPACITY_DEFAULT + 1));
	ASSERT_EQ(0, getrlimit(RLIMIT_NOFILE, &limit));
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE,
			       &(struct rlimit){ 0, limit.rlim_max }));
	EXPECT_EQ(-EMFILE, try_lane(sender, 0));
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &limit));
	EXPECT_LE(0, try_lane(sender, BSLICE_LANE_CAPACITY_DEFAULT));
}

TEST_F(bslice, traffic_and_attachments_are_shown)
{
	struct receiver rx = receiver_make(0, PAGE);
	int one = bs_make_sender(rx.fd, 1), two = bs_make_sender(rx.fd, 2);
	int copy = bs_narrow(one, 0);

	EXPECT_EQ(2 * PAGE, charged(rx.fd));
	ASSERT_EQ(1, bs_send(one, span_str("abc"), 0));
	ASSERT_EQ(1, bs_send(copy, span_str("de"), 0));
	ASSERT_EQ(1, bs_send(two, span_mem(scratch(MIB), MIB), 0));
	EXPECT_EQ(2, shown(one, "messages"));
	EXPECT_EQ(5, shown(copy, "bytes"));
	EXPECT_EQ(0, shown(one, "held"));
	EXPECT_EQ(MIB, shown(two, "held"));
	EXPECT_EQ(3, shown(rx.fd, "messages"));
	EXPECT_EQ(MIB + 5, shown(rx.fd, "bytes"));
	EXPECT_EQ(MIB, shown(rx.fd, "held"));
	EXPECT_EQ(2 * PAGE + MIB, charged(rx.fd));
	EXPECT_EQ(0, charged(two));
	while (!receive(&rx, BSLICE_NOWAIT))
		release(&rx);
	EXPECT_EQ(0, shown(two, "held"));
	EXPECT_EQ(2 * PAGE, charged(rx.fd));
}

TEST_F(bslice, waits_are_shown)
{
	struct receiver rx = receiver_make(0, PAGE);
	int refused = bs_make_sender(rx.fd, 1),
	    asleep = bs_make_sender(rx.fd, 2);
	struct bslice_cut_off_args cut = { .badge = 2 };
	char info[1024];
	pid_t child;

	fill_channel(refused, 1);
	EXPECT_EQ(1, shown(refused, "waits"));
	EXPECT_EQ(1, shown(refused, "waiting"));
	EXPECT_EQ(0, shown(asleep, "waiting"));
	child = start_blocked_send(&rx, asleep, span_str("x"), 0);
	EXPECT_EQ(1, shown(asleep, "waiting"));
	EXPECT_EQ(1, shown(rx.fd, "waiting"));
	EXPECT_EQ(2, shown(rx.fd, "waits"));
	ASSERT_EQ(0, bs_call(rx.fd, CUT_OFF, &cut));
	EXPECT_EQ(EPIPE, reap(child));
	EXPECT_EQ(0, shown(asleep, "waiting"));
	EXPECT_EQ(0, shown(rx.fd, "waiting"));
	ASSERT_LT(0,
		  read_text(proc_path("fdinfo", asleep), info, sizeof(info)));
	EXPECT_NE(NULL, strstr(info, "bslice-state:\tcut-off\n"));
	EXPECT_EQ(-1, shown(refused, "state"));
}

/* Zeros are empty messages, so moving the cursor is enough to fill a lane. */
TEST_F(bslice, lane_is_shown)
{
	size_t count = PAGE / sizeof(struct bslice_lane_record);
	struct receiver rx = receiver_make(0, 0);
	int sender = bs_make_sender(rx.fd, 1), lane = try_lane(sender, PAGE);
	struct bslice_lane_cursor *cursor =
		(void *)map_shared(lane, BSLICE_CURSOR_OFFSET, PAGE, PROT_RW);
	pid_t child;

	EXPECT_EQ(1, shown(rx.fd, "lanes"));
	EXPECT_EQ(PAGE, shown(lane, "lane"));
	EXPECT_EQ(-1, shown(sender, "lane"));
	EXPECT_EQ(2 * PAGE, charged(lane));
	cursor->written = PAGE;
	EXPECT_EQ(PAGE, shown(lane, "queued"));
	child = fork();
	if (!child)
		_exit(-bs_wait(lane, 0, 600000000000));
	await_state(child, 'S');
	EXPECT_EQ(1, shown(sender, "waiting"));
	for (size_t i = 0; i < count; i++)
		ASSERT_TRUE(receives_text(&rx, ""));
	EXPECT_EQ(0, reap(child));
	EXPECT_EQ(0, shown(sender, "waiting"));
	EXPECT_EQ(0, shown(lane, "queued"));
	EXPECT_EQ(count, shown(sender, "messages"));
	close(lane);
	EXPECT_EQ(0, shown(rx.fd, "lanes"));
}

TEST_HARNESS_MAIN
