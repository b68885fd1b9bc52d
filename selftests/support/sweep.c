// SPDX-License-Identifier: GPL-2.0-only

#include "sweep.h"

#define DEBUGFS "/sys/kernel/debug/"
#define FAULTS_MAX 2000

/* Everything that a successful call may have changed, except for IDs. */
struct outcome {
	struct bslice_query_args result, slice, table;
	__u64 result_bytes, slice_bytes, output, queued;
	union any_args args;
};

const struct sweep_setting *setting;
int pipe_ends[2];
char *output, *mapping;
static int fail_nth;

static void arm(unsigned int nth)
{
	char text[16];

	if (pwrite(fail_nth, text, sprintf(text, "%u", nth), 0) < 0 && nth)
		abort();
}

/*
 * Returns whether the fault was injected. If it is still pending, it may hit the
 * pread() or pwrite() here, which does no harm.
 */
static bool disarm(void)
{
	char text[16];
	bool came = pread(fail_nth, text, sizeof(text), 0) > 0 &&
		    text[0] == '0';

	if (!came)
		arm(0);
	return came;
}

static struct bslice_query_args anonymous_info(int fd)
{
	struct bslice_query_args info;

	MUST(bs_query(fd, 0, &info));
	info.id = !!info.id;
	info.array_id = !!info.array_id;
	return info;
}

static struct outcome outcome_of(const struct call *call, int result)
{
	struct outcome outcome = {
		.slice = anonymous_info(SLICE_FD),
		.table = anonymous_info(TABLE_FD),
		.queued = bs_channel_info(RECEIVER_FD).queued,
		.output = hash_of(span_mem(output, sample_cap())),
	};

	outcome.slice_bytes =
		hash_of(span_part(SLICE_FD, 0, outcome.slice.cap));
	if (result) {
		outcome.result = anonymous_info(result);
		if (outcome.result.type <= BSLICE_TYPE_STRING)
			outcome.result_bytes = hash_of(span_fd(result));
		close(result);
	}
	/* These structs hold an ID or an address, which differs each time. */
	if (call->sample && call->sample->cmd != BSLICE_IOC_QUERY &&
	    call->sample->cmd != BSLICE_IOC_INTERN &&
	    call->sample->cmd != BSLICE_IOC_CHANNEL_INFO &&
	    call->sample->cmd != BSLICE_IOC_SEND &&
	    call->sample->cmd != BSLICE_IOC_CONCAT)
		outcome.args = call->args;
	return outcome;
}

void drain_pipe(void)
{
	int64_t got;

	for (size_t at = 0; (got = sys(read(pipe_ends[0], output + at,
					    sample_len))) != -EAGAIN;)
		at += got > 0 ? got : 0;
}

static void stage(const struct action *action, struct call *call)
{
	drain_pipe();
	if (mapping)
		munmap(mapping, sample_len);
	mapping = NULL;
	memset(output, 0, sample_cap());
	stage_objects(setting->make_source);
	*call = (struct call){};
	if (action->sample)
		call_init(call, action->sample);
	if (action->sample && setting->in_memory) {
		if (call_src(call))
			*call_src(call) = span_mem(sample_text, sample_len);
		if (call_dst(call))
			*call_dst(call) = span_mem(output, sample_cap());
	}
	if (action->prepare)
		action->prepare(call);
}

/* Returns whether the call reached its @nth allocation or user copy. */
static bool try_fault(struct __test_metadata *_metadata,
		      const struct action *action, unsigned int nth,
		      const struct outcome *want)
{
	struct counters counters, now;
	struct headers headers;
	struct outcome outcome;
	struct call call;
	bool came;
	int ret;

	stage(action, &call);
	headers = headers_now();
	counters = counters_now();
	arm(nth);
	ret = action->act(&call);
	came = disarm();
	if (ret < 0) {
		now = counters_now();
		EXPECT_TRUE(came && (ret == -ENOMEM || ret == -EFAULT))
		TH_LOG("%s, fault %u: %d", action->name, nth, ret);
		EXPECT_TRUE(headers_are(&headers))
		TH_LOG("%s, fault %u", action->name, nth);
		/* A string may keep an index that was built on the way. */
		EXPECT_LE(now.bytes, counters.bytes + (int64_t)sample_len / 50)
		TH_LOG("%s, fault %u", action->name, nth);
		now.bytes = counters.bytes;
		EXPECT_EQ(0, memcmp(&counters, &now, sizeof(now)))
		TH_LOG("%s, fault %u", action->name, nth);
		ret = action->act(&call);
	}
	ASSERT_LE(0, ret)
	TH_LOG("%s, after fault %u", action->name, nth);
	outcome = outcome_of(&call, ret);
	EXPECT_EQ(0, memcmp(want, &outcome, sizeof(outcome)))
	TH_LOG("%s, fault %u", action->name, nth);
	return came;
}

/* Returns the number of faults injected. */
static unsigned int sweep(struct __test_metadata *_metadata,
			  const struct action *action)
{
	unsigned int faults = 0;
	struct outcome want;
	struct call call;
	int ret;

	stage(action, &call);
	ret = action->act(&call);
	ASSERT_LE(0, ret)
	TH_LOG("%s", action->name);
	want = outcome_of(&call, ret);
	while (try_fault(_metadata, action, faults + 1, &want))
		ASSERT_GT(FAULTS_MAX, ++faults);
	EXPECT_LT(0, faults)
	TH_LOG("%s met no fault", action->name);
	return faults;
}

void sweep_all(struct __test_metadata *_metadata, const struct action *actions,
	       size_t count)
{
	unsigned int faults = 0;

	for (size_t i = 0; i < count; i++)
		faults += sweep(_metadata, &actions[i]);
	TH_LOG("%u faults", faults);
	EXPECT_LT(0, count);
}

void sweep_begin(struct __test_metadata *_metadata,
		 const struct sweep_setting *chosen)
{
	static const char *const knobs[] = {
		DEBUGFS "failslab/ignore-gfp-wait",
		DEBUGFS "failslab/verbose",
		DEBUGFS "fail_page_alloc/ignore-gfp-wait",
		DEBUGFS "fail_page_alloc/ignore-gfp-highmem",
		DEBUGFS "fail_page_alloc/min-order",
		DEBUGFS "fail_page_alloc/verbose",
		DEBUGFS "fail_usercopy/verbose",
	};

	for (size_t i = 0; i < ARRAY_SIZE(knobs); i++)
		ASSERT_EQ(0, write_text(knobs[i], "0"));
	fail_nth = open("/proc/self/fail-nth", O_RDWR);
	ASSERT_LE(0, fail_nth);
	ASSERT_EQ(0, pipe2(pipe_ends, O_NONBLOCK));
	setting = chosen;
	stage_text(setting->units);
	output = scratch(sample_cap());
}
