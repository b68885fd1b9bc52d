// SPDX-License-Identifier: GPL-2.0-only
/*
 * Every ioctl with one thing wrong: each gives its exact errno, and changes
 * nothing.
 */
#include "abi_layout.h"
#include "samples.h"

#include <sys/resource.h>

#define LAST_CMD BSLICE_IOC_CUT_OFF

static struct headers before;

static void stage(void)
{
	stage_objects(string_of);
	before = headers_now();
}

/* Makes @call with its struct at @args, and leaves the objects as they were. */
static void expect_at(struct __test_metadata *_metadata, int want,
		      const struct call *call, void *args, const char *fault)
{
	int ret = call_run_at(call, args);

	if (ret > 0 && call->sample->traits & MAKES_HANDLE)
		ret = close(ret);
	EXPECT_EQ(want, ret)
	TH_LOG("%s: %s", call->sample->name, fault);
	if (ret) {
		EXPECT_TRUE(headers_are(&before))
		TH_LOG("%s: %s", call->sample->name, fault);
	} else if (call->sample->traits & TYPED) {
		stage();
	}
}

/* Takes the sample @s, makes the changes to "call", and expects @want. */
#define EXPECT_CALL(want, s, ...)                                            \
	do {                                                                 \
		struct call call;                                            \
		call_init(&call, s);                                         \
		__VA_ARGS__;                                                 \
		expect_at(_metadata, want, &call, &call.args, #__VA_ARGS__); \
	} while (0)

/* Sets one field in the sample of an ioctl. */
#define EXPECT_FIELD(want, upper, lower, field, value)   \
	EXPECT_CALL(want, sample_of(BSLICE_IOC_##upper), \
		    ((ARGS(lower) *)&call.args)->field = (value))

FIXTURE(abi) {
	struct counters before;
	char *hole; /* an inaccessible page, after two good ones */
	char *read_only;
};

FIXTURE_SETUP(abi)
{
	fixture_begin(_metadata, &self->before);
	stage_text(3);
	stage();
	self->hole = scratch(3 * PAGE) + 2 * PAGE;
	self->read_only = scratch(PAGE);
	ASSERT_EQ(0, mprotect(self->hole, PAGE, PROT_NONE));
	ASSERT_EQ(0, mprotect(self->read_only, PAGE, PROT_READ));
}

FIXTURE_TEARDOWN_PARENT(abi)
{
	expect_counters(_metadata, self->before);
}

TEST_F(abi, only_the_sampled_ioctls_exist)
{
	unsigned long next = BSLICE_IOC_VERSION;
	union any_args args = {};

	for (const struct sample *s = samples; s->name; s++) {
		next += s->cmd == next;
		EXPECT_EQ(-ENOTTY,
			  bs_ioctl(dev, s->cmd | _IOR(0, 0, __u64), &args));
	}
	EXPECT_EQ(LAST_CMD + 1, next);
	for (; next <= _IO(BSLICE_IOCTL_MAGIC, 0xff); next++)
		EXPECT_EQ(-ENOTTY, bs_ioctl(dev, next, &args));
	EXPECT_EQ(-ENOTTY, bs_ioctl(dev, BSLICE_IOC_VERSION - 1, &args));
	EXPECT_EQ(-ENOTTY,
		  bs_ioctl(dev, _IO(BSLICE_IOCTL_MAGIC + 1, 0), &args));
}

TEST_F(abi, struct_sizes)
{
	for (const struct sample *s = samples; s->name; s++) {
		EXPECT_CALL(0, s);
		EXPECT_CALL(-EINVAL, s, call.args.header.size = 0);
		EXPECT_CALL(0, s, call.args.header.size -= s->grown);
		EXPECT_CALL(-EINVAL, s, call.args.header.size -= s->grown + 1);
		EXPECT_CALL(0, s, call.args.header.size += 9);
		EXPECT_CALL(0, s, call.args.bytes[s->size] = 1);
		EXPECT_CALL(-E2BIG, s, call.args.header.size += 9,
			    call.args.bytes[s->size + 8] = 1);
		EXPECT_CALL(-E2BIG, s, call.args.header.size = PAGE + 1);
		EXPECT_CALL(-E2BIG, s, call.args.header.size = UINT32_MAX);
	}
}

TEST_F(abi, struct_of_a_whole_page)
{
	char *page = self->hole - PAGE;
	struct call call;

	for (const struct sample *s = samples; s->name; s++) {
		call_init(&call, s);
		call.args.header.size = PAGE;
		memcpy(page, &call.args, sizeof(call.args));
		expect_at(_metadata, 0, &call, page, "a page long");
		EXPECT_EQ(PAGE, ((struct args_header *)page)->size);
		EXPECT_TRUE(filled(page + s->size, 0, PAGE - s->size));
	}
}

TEST_F(abi, unknown_flags)
{
	for (const struct sample *s = samples; s->name; s++) {
		__u32 known = s->known_flags;

		if (s->traits & MAKES_HANDLE)
			known |= BSLICE_INHERIT;
		for (__u32 flag = 1; flag; flag <<= 1)
			if (!(flag & known))
				EXPECT_CALL(-EOPNOTSUPP, s,
					    call.args.header.flags |= flag);
	}
}

TEST_F(abi, close_on_exec_unless_inherited)
{
	struct call call;

	for (const struct sample *s = samples; s->name; s++) {
		for (int i = 0; i < 2 && s->traits & MAKES_HANDLE; i++) {
			stage();
			call_init(&call, s);
			call.args.header.flags |= i * BSLICE_INHERIT;
			EXPECT_EQ(i ? 0 : FD_CLOEXEC,
				  fcntl(call_run(&call), F_GETFD))
			TH_LOG("%s", s->name);
		}
	}
}

TEST_F(abi, reserved_fields)
{
	const struct sample *reslice = sample_of(BSLICE_IOC_RESLICE);

	for (const struct sample *s = samples; s->name; s++)
		for (size_t i = 0; s->reserved && i < sizeof(__u32); i++)
			EXPECT_CALL(-EOPNOTSUPP, s,
				    call.args.bytes[s->reserved + i] = 1);
	for (__u32 right = BSLICE_RIGHTS_ALL + 1; right; right <<= 1)
		EXPECT_FIELD(-EOPNOTSUPP, RESLICE, reslice, rights, right);
	EXPECT_CALL(-EOPNOTSUPP, reslice,
		    call.args.header.flags = BSLICE_RESLICE_SAME_RIGHTS,
		    call.args.bytes[offsetof(ARGS(reslice), rights)] = 4);
	EXPECT_FIELD(-EOPNOTSUPP, RUNE_SLICE, rune_slice, flags,
		     BSLICE_RUNE_SLICE_NO_START);
	EXPECT_CALL(-EOPNOTSUPP, sample_of(BSLICE_IOC_RUNE_SLICE),
		    call.args.header.flags = BSLICE_RUNE_SLICE_NO_STOP,
		    call.args.bytes[offsetof(ARGS(rune_slice), stop)] = 1);
}

TEST_F(abi, inaccessible_struct)
{
	struct call call;

	for (const struct sample *s = samples; s->name; s++) {
		char *last = self->hole - s->size;

		call_init(&call, s);
		expect_at(_metadata, -EFAULT, &call, NULL, "null");
		expect_at(_metadata, -EFAULT, &call, (void *)-8L, "topmost");
		memcpy(last + 1, &call.args, s->size - 1);
		expect_at(_metadata, -EFAULT, &call, last + 1, "cut short");
		memcpy(last - 1, &call.args, s->size);
		expect_at(_metadata, 0, &call, last - 1, "misaligned");
		memcpy(last, &call.args, s->size);
		expect_at(_metadata, 0, &call, last, "ends at a hole");
		call.args.header.size++;
		memcpy(last, &call.args, s->size);
		expect_at(_metadata, -EFAULT, &call, last, "tail in a hole");
	}
}

/* The reply is written last, so this checks that a call can be undone. */
TEST_F(abi, read_only_struct)
{
	char *page = self->read_only;
	struct call call;

	for (const struct sample *s = samples; s->name; s++) {
		call_init(&call, s);
		ASSERT_EQ(0, mprotect(page, PAGE, PROT_RW));
		memcpy(page, &call.args, s->size);
		ASSERT_EQ(0, mprotect(page, PAGE, PROT_READ));
		expect_at(_metadata, s->traits & HAS_OUTPUT ? -EFAULT : 0,
			  &call, page, "read-only");
	}
}

TEST_F(abi, no_room_for_a_descriptor)
{
	struct rlimit limit;

	ASSERT_EQ(0, getrlimit(RLIMIT_NOFILE, &limit));
	limit.rlim_cur = 0;
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &limit));
	for (const struct sample *s = samples; s->name; s++)
		if (s->traits & MAKES_HANDLE)
			EXPECT_CALL(-EMFILE, s);
}

TEST_F(abi, types_of_this_handle)
{
	static const struct {
		int fd;
		unsigned int trait;
	} handles[] = {
		{ SOURCE_FD },
		{ SLICE_FD, ON_SLICE },
		{ TABLE_FD, ON_TABLE },
		{ RECEIVER_FD, ON_RECEIVER },
		{ SENDER_FD, ON_SENDER },
	};

	for (const struct sample *s = samples; s->name; s++) {
		for (size_t i = 0; i < ARRAY_SIZE(handles); i++) {
			int want = s->traits & TYPED && !(s->traits &
							  handles[i].trait) ?
					   -EBADFD :
					   0;

			/* Only slices and strings have a window. */
			if (s->cmd == BSLICE_IOC_RESLICE &&
			    handles[i].trait > ON_SLICE)
				want = -ERANGE;
			if (s->cmd == BSLICE_IOC_RECLAIM && !want)
				want = -EACCES;
			EXPECT_CALL(want, s, call.fd = handles[i].fd);
		}
	}
}

/* Tries each faulty span in place of each sample's source, or destination. */
static void expect_spans(struct __test_metadata *_metadata,
			 struct bslice_span *(*span_of)(struct call *), int fd,
			 const char *hole)
{
	__u64 len = bs_info(fd).len, cap = bs_info(fd).cap;
	const struct {
		int error;
		struct bslice_span span;
		const char *name;
	} faults[] = {
		{ EOPNOTSUPP, { BSLICE_SPAN_FD + 1, fd }, "unknown type" },
		{ EOPNOTSUPP, { 1U << 31, fd }, "type's top bit" },
		{ EOPNOTSUPP, { BSLICE_SPAN_MEMORY, fd }, "memory with an fd" },
		{ EBADF, span_fd(-1), "negative fd" },
		{ EBADF, span_fd(CLOSED_FD), "closed fd" },
		{ EBADF, span_fd(INT32_MAX), "largest fd" },
		{ EBADF, span_fd(open(BS_DEVICE, O_PATH)), "O_PATH fd" },
		{ EBADFD, span_fd(SEALED_FD), "memfd" },
		{ EBADFD, span_fd(TABLE_FD), "table" },
		{ EBADFD, span_fd(RECEIVER_FD), "receiver" },
		{ EBADFD, span_fd(SENDER_FD), "sender" },
		{ ERANGE, span_part(fd, len + 1, BSLICE_END),
		  "starts past len" },
		{ ERANGE, span_part(fd, cap + 1, 0), "starts past cap" },
		{ ERANGE, span_part(fd, 1, cap), "ends past cap" },
		{ ERANGE, span_part(fd, 1ULL << 32, 4), "33-bit offset" },
		{ ERANGE, span_part(fd, 0, 1ULL << 32), "33-bit length" },
		{ ERANGE, span_part(fd, -4, 8), "offset wraps" },
		{ ERANGE, span_part(fd, 8, -4), "length wraps" },
		{ EFAULT, span_mem(NULL, PAGE), "null" },
		{ EFAULT, span_mem(hole - 8, PAGE), "ends in a hole" },
		{ EFAULT, { .offset = -8, .len = PAGE }, "address wraps" },
		{ EFAULT, { .offset = -(1ULL << 31), .len = PAGE }, "kernel" },
		{ EFAULT,
		  { .offset = (uintptr_t)sample_text + (1ULL << 55),
		    .len = PAGE },
		  "address past user space" },
		{ EFBIG, span_mem(sample_text, BSLICE_LEN_MAX + 4),
		  "too long" },
	};
	struct call call;

	for (const struct sample *s = samples; s->name; s++) {
		for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
			call_init(&call, s);
			if (!span_of(&call))
				break;
			*span_of(&call) = faults[i].span;
			expect_at(_metadata, -faults[i].error, &call,
				  &call.args, faults[i].name);
		}
	}
}

TEST_F(abi, faulty_sources)
{
	memcpy(self->hole - 8, sample_text, 8);
	expect_spans(_metadata, call_src, SOURCE_FD, self->hole);
}

TEST_F(abi, faulty_destinations)
{
	int reader = bs_narrow(SLICE_FD, BSLICE_RIGHT_EDGES);

	expect_spans(_metadata, call_dst, SLICE_FD, self->hole);
	for (const struct sample *s = samples; s->name; s++) {
		if (!s->dst)
			continue;
		EXPECT_CALL(-EACCES, s, call_dst(&call)->fd = reader);
		EXPECT_CALL(-EBADFD, s, *call_dst(&call) = span_fd(SOURCE_FD));
		EXPECT_CALL(-EFAULT, s,
			    *call_dst(&call) = span_mem(self->read_only, PAGE));
	}
}

TEST_F(abi, bounds_of_slices)
{
	const __u64 outside[] = { sample_cap() + 1, (1ULL << 32) + 9,
				  1ULL << 63, BSLICE_END - 1 };
	const __u64 too_large[] = { BSLICE_LEN_MAX + 1, 1ULL << 63,
				    UINT64_MAX };

	for (size_t i = 0; i < ARRAY_SIZE(outside); i++) {
		EXPECT_FIELD(-ERANGE, RESLICE, reslice, lo, outside[i]);
		EXPECT_FIELD(-ERANGE, RESLICE, reslice, hi, outside[i]);
		EXPECT_FIELD(-ERANGE, RESLICE, reslice, max, outside[i]);
		EXPECT_FIELD(-ERANGE, SET_LEN, set_len, len, outside[i]);
		EXPECT_FIELD(-ERANGE, COPY, copy, offset, outside[i]);
		EXPECT_FIELD(-ERANGE, COPY, copy, len, outside[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(too_large); i++) {
		EXPECT_FIELD(-EFBIG, MAKE, make, cap, too_large[i]);
		EXPECT_FIELD(-EFBIG, RESERVE, reserve, room, too_large[i]);
	}
	EXPECT_FIELD(-EFBIG, RESERVE, reserve, room, BSLICE_LEN_MAX);
	EXPECT_FIELD(-EDQUOT, MAKE, make, cap, BSLICE_LEN_MAX);
	EXPECT_FIELD(-ERANGE, MAKE, make, len, 70001);
	EXPECT_FIELD(-ERANGE, RESLICE, reslice, lo, BSLICE_END);
	EXPECT_FIELD(-ERANGE, SET_LEN, set_len, len, BSLICE_END);
	EXPECT_CALL(-ERANGE, sample_of(BSLICE_IOC_RESLICE), call.fd = TABLE_FD);
	EXPECT_EQ(-EFBIG, sys(pwrite(SLICE_FD, "x", 1, BSLICE_LEN_MAX)));
	EXPECT_EQ(-EFBIG, sys(pwrite(SLICE_FD, "x", 1, INT64_MAX - 1)));
	EXPECT_TRUE(headers_are(&before));
}

TEST_F(abi, values_that_are_never_valid)
{
	const __u32 widths[] = { 3, 8, 0x101, UINT32_MAX };

	EXPECT_FIELD(-EOPNOTSUPP, SET_OPTION, set_option, option, 0);
	EXPECT_FIELD(-EOPNOTSUPP, SET_OPTION, set_option, option,
		     (1ULL << 32) + 1);
	EXPECT_FIELD(-EINVAL, SET_OPTION, set_option, value, 2);
	for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
		EXPECT_FIELD(-EINVAL, DECODE, decode, width, widths[i]);
		EXPECT_FIELD(-EINVAL, ENCODE, encode, width, widths[i]);
		EXPECT_FIELD(-EINVAL, COPY_RUNES, copy_runes, src_width,
			     widths[i]);
		EXPECT_FIELD(-EINVAL, COPY_RUNES, copy_runes, dst_width,
			     widths[i]);
	}
	EXPECT_FIELD(-EINVAL, ENCODE, encode, width, 0);
	EXPECT_FIELD(-EINVAL, ENCODE, encode, src.len, 3);
	EXPECT_FIELD(-EINVAL, COPY_RUNES, copy_runes, src_width, 0);
	EXPECT_FIELD(-EINVAL, COPY_RUNES, copy_runes, dst_width, 0);
	EXPECT_FIELD(-EINVAL, COPY_RUNES, copy_runes, src.len, 3);
	EXPECT_FIELD(-EINVAL, RUNE_SLICE, rune_slice, step, 0);
	EXPECT_FIELD(-EINVAL, INTERN, intern, flags, BSLICE_INTERN_NO_FD);
	EXPECT_FIELD(-EINVAL, INTERN, intern, flags,
		     BSLICE_INTERN_LOOKUP | BSLICE_INTERN_IMMORTAL);
}

TEST_F(abi, other_arguments)
{
	EXPECT_FIELD(-ERANGE, RUNE_AT, rune_at, index, INT64_MIN);
	EXPECT_FIELD(-ERANGE, RUNE_AT, rune_at, index, INT64_MAX);
	EXPECT_FIELD(-ERANGE, RUNE_AT, rune_at, index, 1LL << 32);
	EXPECT_FIELD(-EBADF, ADOPT, adopt, memfd, -1);
	EXPECT_FIELD(-EBADF, ADOPT, adopt, memfd, CLOSED_FD);
	EXPECT_FIELD(-EBADFD, ADOPT, adopt, memfd, SOURCE_FD);
	EXPECT_FIELD(-EBADFD, ADOPT, adopt, memfd, dev);
	EXPECT_FIELD(-E2BIG, CONCAT, concat, count, BSLICE_CONCAT_MAX + 1);
	EXPECT_FIELD(-E2BIG, CONCAT, concat, count, (1ULL << 32) + 2);
	EXPECT_FIELD(-E2BIG, CONCAT, concat, count, (1ULL << 61) + 2);
	EXPECT_FIELD(-EFAULT, CONCAT, concat, parts, 0);
	EXPECT_FIELD(-EFAULT, CONCAT, concat, parts,
		     (uintptr_t)self->hole - sizeof(struct bslice_span));
	EXPECT_FIELD(-EFAULT, CONCAT, concat, parts,
		     (uintptr_t)call.parts + (1ULL << 55));
}

TEST_F(abi, arguments_of_channels)
{
	const struct sample *send = sample_of(BSLICE_IOC_SEND);

	EXPECT_FIELD(-EINVAL, MAKE_CHANNEL, make_channel, flags,
		     BSLICE_CHANNEL_VALID_ONLY | BSLICE_CHANNEL_BYTES);
	EXPECT_FIELD(-EFBIG, MAKE_CHANNEL, make_channel, capacity,
		     BSLICE_CAPACITY_MAX + 1);
	EXPECT_FIELD(-EFBIG, MAKE_CHANNEL, make_channel, capacity, UINT64_MAX);
	EXPECT_FIELD(-ENOENT, TAKE, take, position, RECORD);
	EXPECT_FIELD(-ENOENT, TAKE, take, position, UINT64_MAX);
	EXPECT_FIELD(-E2BIG, SEND, send, count, BSLICE_SEND_MAX + 1);
	EXPECT_FIELD(-E2BIG, SEND, send, count, (1ULL << 32) + 1);
	EXPECT_FIELD(-EFAULT, SEND, send, items, 0);
	EXPECT_FIELD(-EFAULT, SEND, send, items, (uintptr_t)self->hole - 8);
	EXPECT_CALL(-EINVAL, send, call.item.flags = BSLICE_ITEM_MORE);
	EXPECT_CALL(-EINVAL, send,
		    call.item.flags = BSLICE_ITEM_MORE | BSLICE_ITEM_ATTACH);
	EXPECT_CALL(-EOPNOTSUPP, send, call.item.rights = BSLICE_RIGHT_EDGES);
	for (__u32 bit = 4; bit; bit <<= 1)
		EXPECT_CALL(-EOPNOTSUPP, send, call.item.flags = bit);
	for (__u32 bit = 8; bit; bit <<= 1)
		EXPECT_CALL(-EOPNOTSUPP, send,
			    call.item.flags = BSLICE_ITEM_ATTACH,
			    call.item.rights = bit);
}

/* An attachment's span takes another path through the module than a copy's. */
static struct bslice_span *attached_src(struct call *call)
{
	call->item.flags = BSLICE_ITEM_ATTACH;
	return call->sample->cmd == BSLICE_IOC_SEND ? &call->item.src : NULL;
}

TEST_F(abi, faulty_attachments)
{
	expect_spans(_metadata, attached_src, SOURCE_FD, self->hole);
}

TEST_F(abi, a_read_only_reopening_changes_nothing)
{
	int slice = reopen(SLICE_FD, O_RDONLY),
	    claimed = reopen(CLAIMED_FD, O_RDONLY);

	for (const struct sample *s = samples; s->name; s++) {
		if (s->traits & ON_SLICE || s->cmd == BSLICE_IOC_SET_NAME)
			EXPECT_CALL(-EACCES, s,
				    call.fd = call.fd == CLAIMED_FD ? claimed :
								      slice);
		if (s->dst)
			EXPECT_CALL(-EACCES, s, call_dst(&call)->fd = slice);
	}
}

TEST_HARNESS_MAIN
