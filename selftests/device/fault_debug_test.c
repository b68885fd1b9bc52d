// SPDX-License-Identifier: GPL-2.0-only
/* Every ioctl and file operation, swept with faults as sweep.h describes. */
#include "lanes.h"
#include "sweep.h"

/* clang-format off */
FIXTURE(sweep) {
	struct counters before;
};

FIXTURE_VARIANT(sweep) {
	struct sweep_setting setting;
};

FIXTURE_VARIANT_ADD(sweep, short_string) { { 3, string_of } };
FIXTURE_VARIANT_ADD(sweep, unscanned_string) { { 1500, frozen_of } };
FIXTURE_VARIANT_ADD(sweep, slice) { { 1500, slice_of } };
FIXTURE_VARIANT_ADD(sweep, short_memory) { { 3, string_of, true } };
FIXTURE_VARIANT_ADD(sweep, long_memory) { { 1500, string_of, true } };
/* clang-format on */

FIXTURE_SETUP(sweep)
{
	fixture_begin(_metadata, &self->before);
	sweep_begin(_metadata, &variant->setting);
}

COUNTING_TEARDOWN(sweep);

TEST_F(sweep, every_ioctl)
{
	struct action actions[sample_count];

	for (const struct sample *s = samples; s->name; s++)
		actions[s - samples] = (struct action){ s->name, NULL, call_run,
							s };
	sweep_all(_metadata, actions, sample_count);
}

static struct bslice_span source(void)
{
	return setting->in_memory ? span_mem(sample_text, sample_len) :
				    span_fd(SOURCE_FD);
}

/* The slice is full, and alone on its array: it grows in place. */
static void fill(struct call *call)
{
	MUST(bs_set_len(SLICE_FD, sample_cap()));
	MUST(lseek(SLICE_FD, 0, SEEK_END));
}

/* With a writable mapping, both growth and a freeze have to copy. */
static void fill_and_map(struct call *call)
{
	fill(call);
	mapping = must_map(SLICE_FD, sample_len, PROT_RW, MAP_SHARED);
}

static void make_nil(struct call *call)
{
	move_fd(bs_open(), SLICE_FD);
}

/* The next entry makes the table grow, whatever its first size. */
static void fill_table(struct call *call)
{
	for (__u32 i = 0; i < 64; i++)
		MUST(bs_intern(TABLE_FD, span_mem(&i, sizeof(i)),
			       BSLICE_INTERN_IMMORTAL | BSLICE_INTERN_NO_FD,
			       NULL));
}

static void intern_mortal(struct call *call)
{
	move_fd(bs_intern(TABLE_FD, source(), 0, NULL), SOURCE_FD);
}

static int act_append(struct call *call)
{
	return bs_append(SLICE_FD, source());
}

static int act_freeze_or_copy(struct call *call)
{
	__u64 copied;

	return bs_freeze_or_copy(SLICE_FD, &copied);
}

static int act_clone(struct call *call)
{
	return bs_clone(dev, source());
}

static int act_substring(struct call *call)
{
	return bs_rune_slice(dev, source(), 2, -2, 1, 0);
}

static int act_intern(struct call *call)
{
	return bs_intern(TABLE_FD, source(), 0, NULL);
}

static int act_immortalise(struct call *call)
{
	return bs_intern(TABLE_FD, source(), BSLICE_INTERN_IMMORTAL, NULL);
}

static int act_look_up(struct call *call)
{
	return bs_intern(TABLE_FD, source(), BSLICE_INTERN_LOOKUP, NULL);
}

static int one_message(int sent)
{
	return sent == 1 ? 0 : sent;
}

/* Reads the staged attachment, so that a send has no memory to wait for. */
static void empty_channel(struct call *call)
{
	MUST(sys(read(RECEIVER_FD, output, sample_len)));
}

static int act_attach(struct call *call)
{
	return one_message(bs_attach(SENDER_FD, source(), 0));
}

/* Behind another attachment, a failed allocation makes the send wait. */
static int act_attach_or_queue(struct call *call)
{
	int ret = act_attach(call);

	return ret == -EAGAIN ? -ENOMEM : ret;
}

/* The wait is resumed, and its time is up already. */
static int act_attach_or_time_out(struct call *call)
{
	struct bslice_send_item item = { source(), 0, BSLICE_ITEM_ATTACH };
	struct bslice_send_args args = { .items = (uintptr_t)&item,
					 .count = 1,
					 .timeout_ns = 1,
					 .resume = 1 };
	int ret = one_message(bs_call(SENDER_FD, SEND, &args));

	return ret == -ETIMEDOUT ? -ENOMEM : ret;
}

/* The bound holds one message, so a loan that a failure kept would stop the retry. */
static void empty_and_bound(struct call *call)
{
	empty_channel(call);
	MUST(bs_set_option(RECEIVER_FD, BSLICE_OPTION_MAX_HELD, 1));
}

static int act_resume_wait(struct call *call)
{
	struct bslice_wait_args args = { .timeout_ns = 1, .resume = 1 };

	return bs_call(RECEIVER_FD, WAIT, &args);
}

/* More parts than the module keeps on its stack. */
static int act_gather(struct call *call)
{
	struct bslice_send_item items[20] = {};

	for (size_t i = 0; i < ARRAY_SIZE(items); i++) {
		items[i].src = i < 3 ? source() : span_fd(CLAIMED_FD);
		items[i].flags = i + 1 < ARRAY_SIZE(items) ? BSLICE_ITEM_MORE :
							     0;
	}
	return one_message(
		bs_send_items(SENDER_FD, items, ARRAY_SIZE(items), 0));
}

static int act_copy_sender(struct call *call)
{
	return bs_narrow(SENDER_FD, 0);
}

static void ask_for_notices(struct call *call)
{
	MUST(bs_set_option(RECEIVER_FD, BSLICE_OPTION_NOTICES, 1));
	MUST(bs_set_option(RECEIVER_FD, BSLICE_OPTION_NUL, 1));
}

static int act_make_send_only(struct call *call)
{
	struct bslice_make_sender_args args = { .flags = BSLICE_SEND_ONLY,
						.badge = 2 };

	return bs_call(RECEIVER_FD, MAKE_SENDER, &args);
}

static int act_join_badge(struct call *call)
{
	return bs_make_sender(RECEIVER_FD, 1);
}

/* The send goes behind any notice that is due, so one for a failed call would be queued. */
static int act_make_and_send(struct call *call)
{
	int fd = act_make_send_only(call), ret;

	if (fd < 0)
		return fd;
	do {
		ret = bs_try_send(SENDER_FD, span_str("x"));
	} while (ret == -EFAULT);
	return fd;
}

static void become_send_only(struct call *call)
{
	move_fd(act_make_send_only(call), SENDER_FD);
}

static int act_make_lane(struct call *call)
{
	struct bslice_make_lane_args args = { .capacity = PAGE };

	return bs_call(SENDER_FD, MAKE_LANE, &args);
}

static int act_freeze_and_claim(struct call *call)
{
	return bs_freeze_and_claim(SLICE_FD);
}

static void scan_source(struct call *call)
{
	move_fd(bs_string(dev, source()), SOURCE_FD);
	bs_facts(SOURCE_FD);
}

static int act_window_facts(struct call *call)
{
	struct bslice_facts facts;
	int err = bs_scan(dev, span_part(SOURCE_FD, 2, sample_len - 5), &facts);

	memcpy(output, &facts, sizeof(facts));
	return err;
}

TEST_F(sweep, other_paths_of_ioctls)
{
	static const struct action actions[] = {
		{ "append to nil", make_nil, act_append },
		{ "append in place", fill, act_append },
		{ "append by copy", fill_and_map, act_append },
		{ "freeze by copy", fill_and_map, act_freeze_or_copy },
		{ "clone", NULL, act_clone },
		{ "substring", NULL, act_substring },
		{ "intern in a full table", fill_table, act_intern },
		{ "mortal to immortal", intern_mortal, act_immortalise },
		{ "look up", intern_mortal, act_look_up },
		{ "attach", empty_channel, act_attach },
		{ "attach within a bound", empty_and_bound, act_attach },
		{ "attach or queue", NULL, act_attach_or_queue },
		{ "attach or time out", NULL, act_attach_or_time_out },
		{ "resume a wait", NULL, act_resume_wait },
		{ "gather", empty_channel, act_gather },
		{ "copy a sender", NULL, act_copy_sender },
		{ "join a badge", ask_for_notices, act_join_badge },
		{ "no notice of a failure", ask_for_notices,
		  act_make_and_send },
		{ "the one lane", become_send_only, act_make_lane },
		{ "freeze and claim", NULL, act_freeze_and_claim },
		{ "facts of a window", scan_source, act_window_facts },
	};

	sweep_all(_metadata, actions, ARRAY_SIZE(actions));
}

/* Turns a short transfer into -EFAULT, and a complete one into 0. */
static int whole(int64_t moved)
{
	if (moved < 0)
		return -errno;
	return (size_t)moved == sample_len ? 0 : -EFAULT;
}

static int act_open(struct call *call)
{
	return bs_open();
}

static int act_read(struct call *call)
{
	return whole(pread(SOURCE_FD, output, sample_len, 0));
}

static int act_write(struct call *call)
{
	return whole(write(SLICE_FD, sample_text, sample_len));
}

static int act_write_past_a_gap(struct call *call)
{
	return whole(
		pwrite(SLICE_FD, sample_text, sample_len, 3 * sample_cap()));
}

/* The pipe is emptied after a short splice too, ready for another try. */
static int act_splice_out(struct call *call)
{
	int ret = whole(splice(SOURCE_FD, &(loff_t){ 0 }, pipe_ends[1], NULL,
			       sample_len, 0));

	drain_pipe();
	return ret;
}

static void fill_pipe(struct call *call)
{
	fill(call);
	MUST(whole(write(pipe_ends[1], sample_text, sample_len)));
}

static int act_splice_in(struct call *call)
{
	return whole(splice(pipe_ends[0], NULL, SLICE_FD, NULL, sample_len, 0));
}

/* Populating gives an errno, where a plain access would only fault again. */
static int map_and_fault(int prot, int flags, int advice)
{
	char *map = mmap(NULL, sample_len, prot, flags, SOURCE_FD, 0);
	int ret;

	if (map == MAP_FAILED)
		return -errno;
	ret = (int)sys(madvise(map, sample_len, MADV_DONTNEED));
	if (!ret)
		ret = (int)sys(madvise(map, sample_len, advice));
	if (!ret)
		memcpy(output, map, sample_len);
	while (munmap(map, sample_len))
		;
	return ret;
}

static int act_map_shared(struct call *call)
{
	return map_and_fault(PROT_READ, MAP_SHARED, MADV_POPULATE_READ);
}

static int act_map_private(struct call *call)
{
	return map_and_fault(PROT_RW, MAP_PRIVATE, MADV_POPULATE_WRITE);
}

static int act_reopen(struct call *call)
{
	return reopen(SLICE_FD, O_RDONLY);
}

static int act_truncate(struct call *call)
{
	return (int)sys(ftruncate(SLICE_FD, 3 * sample_cap()));
}

static int act_write_message(struct call *call)
{
	return whole(write(SENDER_FD, sample_text, sample_len));
}

/* Reads past the attachment, so that a copied message is next. */
static void queue_message(struct call *call)
{
	empty_channel(call);
	MUST(act_write_message(call));
}

static void queue_stream(struct call *call)
{
	queue_message(call);
	MUST(bs_set_option(RECEIVER_FD, BSLICE_OPTION_BYTE_STREAM, 1));
}

static int act_read_message(struct call *call)
{
	return whole(read(RECEIVER_FD, output, sample_len));
}

TEST_F(sweep, file_operations)
{
	static const struct action actions[] = {
		{ "open", NULL, act_open },
		{ "read", NULL, act_read },
		{ "write", NULL, act_write },
		{ "write in place", fill, act_write },
		{ "write by copy", fill_and_map, act_write },
		{ "write past a gap", NULL, act_write_past_a_gap },
		{ "splice out", NULL, act_splice_out },
		{ "splice in", fill_pipe, act_splice_in },
		{ "reopen", NULL, act_reopen },
		{ "truncate", NULL, act_truncate },
		{ "write a message", empty_channel, act_write_message },
		{ "read a message", queue_message, act_read_message },
		{ "read a stream", queue_stream, act_read_message },
		{ "shared mapping", NULL, act_map_shared },
		{ "private mapping", NULL, act_map_private },
	};

	sweep_all(_metadata, actions, ARRAY_SIZE(actions));
}

static struct lane lane;

/* The ring is empty, and the lane has a message that the module was not told of. */
static void write_lane(struct call *call)
{
	if (lane.ring)
		lane_close(&lane);
	MUST(sys(read(RECEIVER_FD, output, sample_len)));
	lane = lane_make(SENDER_FD, sample_cap());
	lane_publish(&lane, lane_store(&lane, sample_text, sample_len / 2, 0));
}

static void notify_lane(struct call *call)
{
	write_lane(call);
	MUST(lane_notify(&lane));
}

static int act_notify_lane(struct call *call)
{
	return bs_notify(lane.fd);
}

static int act_wait_for_lane(struct call *call)
{
	return bs_wait(lane.fd, BSLICE_NOWAIT, 0);
}

static int act_drain(struct call *call)
{
	return bs_wait(RECEIVER_FD, BSLICE_NOWAIT, 0);
}

static int act_send(struct call *call)
{
	return one_message(bs_send(SENDER_FD, source(), 0));
}

static int act_map_lane(struct call *call)
{
	char *map = map_shared(lane.fd, BSLICE_RING_OFFSET, 2 * lane.capacity,
			       PROT_RW);
	int ret;

	if (!map)
		return -errno;
	ret = (int)sys(madvise(map, 2 * lane.capacity, MADV_POPULATE_WRITE));
	if (!ret)
		memcpy(output, map + lane.capacity, sample_len);
	while (munmap(map, 2 * lane.capacity))
		;
	return ret;
}

TEST_F(sweep, lanes)
{
	static const struct action actions[] = {
		{ "notify a lane", write_lane, act_notify_lane },
		{ "wait for a lane", write_lane, act_wait_for_lane },
		{ "map a lane", write_lane, act_map_lane },
		{ "drain a lane", notify_lane, act_drain },
		{ "send behind a lane", notify_lane, act_send },
		{ "write behind a lane", notify_lane, act_write_message },
	};

	sweep_all(_metadata, actions, ARRAY_SIZE(actions));
}

TEST_HARNESS_MAIN
