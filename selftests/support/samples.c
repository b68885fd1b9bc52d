// SPDX-License-Identifier: GPL-2.0-only

#include "samples.h"

/* clang-format off */
#define SOURCE { BSLICE_SPAN_FD, SOURCE_FD, 0, BSLICE_END }
#define AT(name, field) .field = offsetof(ARGS(name), field)
#define SAMPLE(upper, lower, ...) \
	.name = #lower, .cmd = BSLICE_IOC_##upper, \
	.args = &(ARGS(lower)) { __VA_ARGS__ }, .size = sizeof(ARGS(lower))

const struct sample samples[] = {
	{ SAMPLE(VERSION, version), HAS_OUTPUT },
	{ SAMPLE(QUERY, query), HAS_OUTPUT,
	  BSLICE_QUERY_NO_FACTS | BSLICE_QUERY_NOWAIT },
	{ SAMPLE(MAKE, make, .len = 5, .cap = 70000), MAKES_HANDLE },
	{ SAMPLE(RESLICE, reslice, .lo = 1, .hi = 9, .max = 9), MAKES_HANDLE,
	  BSLICE_RESLICE_SAME_RIGHTS, AT(reslice, reserved) },
	{ SAMPLE(SET_LEN, set_len, .len = 2), ON_SLICE },
	{ SAMPLE(APPEND, append, .src = SOURCE), ON_SLICE, AT(append, src) },
	{ SAMPLE(RESERVE, reserve, .room = 1 << 19), ON_SLICE },
	{ SAMPLE(COPY, copy, .len = 12, .src = SOURCE), ON_SLICE | HAS_OUTPUT,
	  AT(copy, src) },
	{ SAMPLE(SCAN, scan, .src = SOURCE), HAS_OUTPUT, AT(scan, src) },
	{ SAMPLE(STRING, string, .src = SOURCE), MAKES_HANDLE,
	  BSLICE_STRING_CLONE, AT(string, src) },
	{ SAMPLE(BYTES, bytes, .src = SOURCE), MAKES_HANDLE, AT(bytes, src) },
	{ SAMPLE(FREEZE, freeze), ON_SLICE | MAKES_HANDLE | HAS_OUTPUT,
	  BSLICE_FREEZE_OR_COPY | BSLICE_FREEZE_CLAIM },
	{ SAMPLE(ADOPT, adopt, .memfd = SEALED_FD), MAKES_HANDLE,
	  AT(adopt, reserved) },
	{ SAMPLE(CONCAT, concat, .count = 2), MAKES_HANDLE },
	{ SAMPLE(REPAIR, repair, .src = SOURCE), MAKES_HANDLE, BSLICE_REPAIR_MAXIMAL,
	  AT(repair, src) },
	{ SAMPLE(RUNE_AT, rune_at, .src = SOURCE, .index = -3), HAS_OUTPUT,
	  AT(rune_at, src) },
	{ SAMPLE(RUNE_SLICE, rune_slice, .src = SOURCE, .start = -2, .step = -2),
	  MAKES_HANDLE, BSLICE_RUNE_SLICE_NO_START | BSLICE_RUNE_SLICE_NO_STOP,
	  AT(rune_slice, src) },
	{ SAMPLE(DECODE, decode, .src = SOURCE), HAS_OUTPUT,
	  BSLICE_UTF16LE | BSLICE_UTF16BE | BSLICE_DECODE_MEASURE,
	  AT(decode, src), AT(decode, dst) },
	{ SAMPLE(ENCODE, encode, .src = SOURCE, .width = 2),
	  MAKES_HANDLE, BSLICE_UTF16LE | BSLICE_UTF16BE | BSLICE_ENCODE_STRICT,
	  AT(encode, src) },
	{ SAMPLE(COPY_RUNES, copy_runes, .src = SOURCE, .dst_width = 4, .src_width = 2),
	  HAS_OUTPUT, AT(copy_runes, src), AT(copy_runes, dst),
	  AT(copy_runes, reserved) },
	{ SAMPLE(COMPARE, compare, .a = SOURCE, .b = SOURCE), HAS_OUTPUT,
	  .src = offsetof(ARGS(compare), a) },
	{ SAMPLE(COMPARE, compare, .a = SOURCE, .b = SOURCE), HAS_OUTPUT,
	  .src = offsetof(ARGS(compare), b) },
	{ SAMPLE(HASH, hash, .src = SOURCE), HAS_OUTPUT, AT(hash, src) },
	{ SAMPLE(MAKE_TABLE, make_table), MAKES_HANDLE },
	{ SAMPLE(INTERN, intern, .flags = BSLICE_INTERN_IMMORTAL, .src = SOURCE),
	  ON_TABLE | MAKES_HANDLE | HAS_OUTPUT,
	  BSLICE_INTERN_IMMORTAL | BSLICE_INTERN_LOOKUP | BSLICE_INTERN_NO_FD,
	  AT(intern, src) },
	{ SAMPLE(SET_NAME, set_name, .name = "sample") },
	{ SAMPLE(RUNE_INDEX, rune_index, .src = SOURCE, .offset = 5), HAS_OUTPUT,
	  AT(rune_index, src) },
	{ SAMPLE(RECLAIM, reclaim), ON_SLICE },
	{ SAMPLE(MAKE_CHANNEL, make_channel, .capacity = 70000), MAKES_HANDLE,
	  BSLICE_CHANNEL_VALID_ONLY | BSLICE_CHANNEL_BYTES },
	{ SAMPLE(MAKE_SENDER, make_sender, .badge = 7), ON_RECEIVER | MAKES_HANDLE,
	  BSLICE_SEND_ONLY },
	{ SAMPLE(CHANNEL_INFO, channel_info), ON_RECEIVER | ON_SENDER | HAS_OUTPUT },
	{ SAMPLE(SEND, send, .count = 1), ON_SENDER, BSLICE_NOWAIT, .grown = 8 },
	{ SAMPLE(WAIT, wait), ON_RECEIVER, BSLICE_NOWAIT, .grown = 8 },
	{ SAMPLE(NOTIFY, notify), ON_RECEIVER },
	{ SAMPLE(TAKE, take), ON_RECEIVER | MAKES_HANDLE },
	{ SAMPLE(SET_OPTION, set_option, .option = BSLICE_OPTION_BYTE_STREAM), ON_RECEIVER },
	{ SAMPLE(MAKE_LANE, make_lane, .capacity = 70000), ON_SENDER | MAKES_HANDLE | HAS_OUTPUT },
	{ SAMPLE(CUT_OFF, cut_off, .badge = 1), ON_RECEIVER },
	{}
};
/* clang-format on */

const size_t sample_count = ARRAY_SIZE(samples) - 1;
size_t sample_len;
char *sample_text;

const struct sample *sample_of(unsigned long cmd)
{
	const struct sample *sample = samples;

	while (sample->cmd != cmd)
		sample++;
	return sample;
}

void move_fd(int fd, int to)
{
	if (dup2(fd, to) != to)
		abort();
	close(fd);
}

size_t sample_cap(void)
{
	return page_round(4 * sample_len);
}

void stage_objects(int (*make_source)(const void *, size_t))
{
	move_fd(slice_with_cap("<", 1, sample_cap()), SLICE_FD);
	move_fd(make_source(sample_text, sample_len), SOURCE_FD);
	move_fd(bs_make_table(dev), TABLE_FD);
	move_fd(slice_from("claimed"), CLAIMED_FD);
	close(MUST(bs_freeze_and_claim(CLAIMED_FD)));
	move_fd(bs_make_channel(dev, 0, sample_cap(), 0), RECEIVER_FD);
	move_fd(bs_make_sender(RECEIVER_FD, 1), SENDER_FD);
	MUST(bs_attach(SENDER_FD, span_str("attached"), 0));
}

void stage_text(size_t units)
{
	sample_len = units * SAMPLE_UNIT_LEN;
	sample_text = repeated(SAMPLE_UNIT, sample_len);
	move_fd(sealed_memfd(sample_text, sample_len, STRONG_SEALS), SEALED_FD);
}

struct bslice_span *call_src(struct call *call)
{
	if (call->sample->cmd == BSLICE_IOC_CONCAT)
		return &call->parts[1];
	if (call->sample->cmd == BSLICE_IOC_SEND)
		return &call->item.src;
	return call->sample->src ?
		       (void *)&call->args.bytes[call->sample->src] :
		       NULL;
}

struct bslice_span *call_dst(struct call *call)
{
	return call->sample->dst ?
		       (void *)&call->args.bytes[call->sample->dst] :
		       NULL;
}

void call_init(struct call *call, const struct sample *sample)
{
	*call = (struct call){
		.sample = sample,
		.fd = SOURCE_FD,
		.parts = { SOURCE, SOURCE },
		.item = { SOURCE },
	};
	memcpy(&call->args, sample->args, sample->size);
	call->args.header.size = sample->size;
	if (sample->traits & (ON_SLICE | ON_TABLE))
		call->fd = sample->traits & ON_SLICE ? SLICE_FD : TABLE_FD;
	if (sample->traits & (ON_RECEIVER | ON_SENDER))
		call->fd = sample->traits & ON_RECEIVER ? RECEIVER_FD :
							  SENDER_FD;
	if (sample->cmd == BSLICE_IOC_RECLAIM)
		call->fd = CLAIMED_FD;
	if (sample->cmd == BSLICE_IOC_SEND)
		call->args.send.items = (uintptr_t)&call->item;
	if (sample->cmd == BSLICE_IOC_CONCAT)
		call->args.concat.parts = (uintptr_t)call->parts;
	if (sample->dst)
		*call_dst(call) = span_part(SLICE_FD, 0, sample_cap());
}

int call_run_at(const struct call *call, void *args)
{
	int ret = bs_ioctl(call->fd, call->sample->cmd, args);

	if (call->sample->cmd != BSLICE_IOC_SEND || ret < 0)
		return ret;
	MUST(ret == 1 ? 0 : -EDOM);
	return 0;
}

int call_run(struct call *call)
{
	return call_run_at(call, &call->args);
}

/* lseek() would wait for a stalled write(). FIONREAD gives len less the position. */
static int position_of_slice(void)
{
	int ahead;

	MUST(bs_ioctl(SLICE_FD, FIONREAD, &ahead));
	return (int)bs_info(SLICE_FD).len - ahead;
}

struct headers headers_now(void)
{
	return (struct headers){
		.slice = bs_info(SLICE_FD),
		.source = bs_info(SOURCE_FD),
		.table = bs_info(TABLE_FD),
		.claimed = bs_info(CLAIMED_FD),
		.channel = bs_channel_info(RECEIVER_FD),
		.position = position_of_slice(),
	};
}

bool headers_are(const struct headers *before)
{
	struct headers now = headers_now();

	return !memcmp(&now, before, sizeof(now));
}
