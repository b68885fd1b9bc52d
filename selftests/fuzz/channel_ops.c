// SPDX-License-Identifier: GPL-2.0-only
/*
 * Operations on one channel, whose model is a queue. A message in the lane counts as
 * if it were in the ring, since a call has to move it there first.
 */
#include <sys/ioctl.h>

#include "fuzz.h"
#include "lanes.h"

#define QUEUE_MAX 4096
#define PARTS_MAX 10

struct message {
	struct bslice_record record;
	/* One of these two is set. An attached handle has no descriptor yet. */
	uint8_t *bytes;
	struct handle *attached;
};

static struct {
	int receiver, sender;
	uint32_t options;
	uint64_t capacity, badge;
	uint8_t *ring;
	struct bslice_cursor *cursor;
	struct message queue[QUEUE_MAX];
	size_t first, count;
	uint64_t head, tail;
	uint64_t max_held;
	bool is_stream, nul, notices;
	/* These are of the sender. */
	bool send_only, had_lane, cut_off;
} channel;

static struct lane lane;

static struct message pop_message(void)
{
	struct message message = channel.queue[channel.first];

	channel.first = (channel.first + 1) % QUEUE_MAX;
	channel.count--;
	channel.tail += message.record.size;
	return message;
}

static void discard(struct message message)
{
	free(message.bytes);
	if (message.attached)
		handle_release(message.attached);
}

/* Its messages stay in the queue. */
static void close_lane(void)
{
	if (lane.ring)
		lane_close(&lane);
	lane.ring = NULL;
}

void close_channel(void)
{
	if (!channel.ring)
		return;
	/* A child would keep the receiver open, and its attachments. */
	kill_heir();
	judge(munmap(channel.ring, 2 * channel.capacity));
	judge(munmap(channel.cursor, PAGE));
	judge(close(channel.receiver));
	must_fail(true, EPIPE);
	judge(write(channel.sender, "x", 1));
	judge(close(channel.sender));
	if (lane.ring) {
		CHECK(!lane.cursor->need_notify, false);
		must_fail(true, EPIPE);
		CALL(lane.fd, NOTIFY, &(struct bslice_notify_args){});
	}
	close_lane();
	while (channel.count)
		discard(pop_message());
	channel.ring = NULL;
}

static void make_sender(void)
{
	struct bslice_make_sender_args args = {
		.size = sizeof(args),
		.flags = one_in(2) ? BSLICE_SEND_ONLY : 0,
		.badge = below(UINT64_MAX),
	};

	channel.sender =
		judge(ioctl(channel.receiver, BSLICE_IOC_MAKE_SENDER, &args));
	judge(fcntl(channel.sender, F_SETFL, O_NONBLOCK));
	channel.badge = args.badge;
	channel.send_only = args.flags;
	channel.had_lane = channel.cut_off = false;
}

static void op_make_channel(void)
{
	struct bslice_make_channel_args make = {
		.size = sizeof(make),
		.flags = one_in(3) ? 1 + below(2) : 0,
		.capacity = PAGE << below(3),
	};

	close_channel();
	channel.receiver = judge(ioctl(device, BSLICE_IOC_MAKE_CHANNEL, &make));
	make_sender();
	judge(fcntl(channel.receiver, F_SETFL, O_NONBLOCK));
	channel.options = make.flags;
	channel.capacity = make.capacity;
	channel.head = channel.tail = channel.max_held = 0;
	channel.is_stream = channel.nul = channel.notices = false;
	channel.ring = (uint8_t *)map_shared(channel.receiver,
					     BSLICE_RING_OFFSET,
					     2 * make.capacity, PROT_READ);
	channel.cursor = (void *)map_shared(
		channel.receiver, BSLICE_CURSOR_OFFSET, PAGE, PROT_RW);
	CHECK(channel.ring && channel.cursor, true);
}

static struct bslice_record record_of(const uint8_t *bytes, size_t len,
				      uint32_t attached)
{
	bool nul = channel.nul && !attached &&
		   RECORD + len < channel.capacity / 2;
	struct bslice_record record = {
		.size = (len + nul + 2 * RECORD - 1) / RECORD * RECORD,
		.attached = attached,
		.len = len,
		.tag = below(UINT64_MAX),
		.badge = channel.badge,
	};

	if (attached)
		record.size = smaller(record.size, channel.capacity / 16);
	if (attached != BSLICE_TYPE_SLICE &&
	    channel.options != BSLICE_CHANNEL_BYTES)
		record.facts = facts_of(bytes, len);
	return record;
}

/* Works out the record of a message, and the errors that sending it must give. */
static struct bslice_record expect_record(const uint8_t *bytes, size_t len,
					  uint32_t attached)
{
	struct bslice_record record = record_of(bytes, len, attached);

	/* The model does not add up the bytes that are held. */
	may_fail(attached && channel.max_held && channel.count, EAGAIN);
	if (channel.options == BSLICE_CHANNEL_VALID_ONLY)
		must_fail(!record.facts.valid,
			  attached == BSLICE_TYPE_SLICE ? EBADFD : EILSEQ);
	must_fail(channel.cut_off, EPIPE);
	must_fail(channel.head + record.size - channel.tail > channel.capacity,
		  EAGAIN);
	return record;
}

static bool send_items(struct bslice_send_item *items, size_t count,
		       const struct bslice_record *record)
{
	struct bslice_send_args args = { .items = (uintptr_t)items,
					 .count = count };
	int ret;

	items[0].tag = record->tag;
	ret = CALL(channel.sender, SEND, &args);
	if (ret == -EILSEQ)
		CHECK(args.first_invalid, record->facts.first_invalid);
	if (ret < 0)
		return false;
	CHECK(ret, 1);
	CHECK(channel.cursor->sent, channel.head + record->size);
	return true;
}

static void push_message(struct message message)
{
	channel.queue[(channel.first + channel.count++) % QUEUE_MAX] = message;
	channel.head += message.record.size;
}

static struct handle *string_for(const struct operand *src, uint32_t rights)
{
	struct string *whole = src->handle ? src->handle->string : NULL;

	return handle_of_string(-1, rights,
				whole ? string_part(whole, src->span.offset,
						    src->len) :
					string_copy(src->bytes, src->len));
}

static void op_send(void)
{
	size_t count = one_in(4) ? 2 + below(PARTS_MAX - 1) : 1, len = 0;
	struct bslice_send_item items[PARTS_MAX] = {};
	struct operand parts[PARTS_MAX], all, *source = &all;
	struct message message = {};
	bool copied;

	if (!channel.ring)
		return;
	for (size_t i = 0; i < count; i++) {
		parts[i] = draw_source();
		items[i] = (struct bslice_send_item){
			parts[i].span, 0, i + 1 < count ? BSLICE_ITEM_MORE : 0
		};
		len += parts[i].len;
	}
	all = memory_operand(from_arena(len), len);
	for (size_t i = 0, at = 0; i < count; at += parts[i++].len)
		memcpy(all.bytes + at, parts[i].bytes, parts[i].len);
	/* Empty parts are left out, so a string among them is attached as it is. */
	for (size_t i = 0; i < count; i++)
		if (parts[i].len == len)
			source = &parts[i];
	copied = len <= channel.capacity / 2 - RECORD;
	message.record = expect_record(all.bytes, len,
				       copied ? 0 : BSLICE_TYPE_STRING);
	if (!send_items(items, count, &message.record))
		return;
	if (copied)
		message.bytes = memcpy(zalloc(len), all.bytes, len);
	else
		message.attached = string_for(source, 0);
	push_message(message);
}

static void op_attach(void)
{
	struct message message = {};
	struct bslice_send_item item;
	struct operand src;
	struct handle *from;
	uint32_t has;

	if (!channel.ring)
		return;
	src = draw_source();
	from = src.handle && src.handle->type == BSLICE_TYPE_SLICE ?
		       src.handle :
		       NULL;
	has = src.handle ? src.handle->rights : BSLICE_RIGHT_EDGES;
	item = (struct bslice_send_item){ src.span, 0, BSLICE_ITEM_ATTACH };
	item.rights = below(BSLICE_RIGHTS_ALL + 1) &
		      (one_in(10) ? BSLICE_RIGHTS_ALL : has);
	must_fail(item.rights & ~has, EACCES);
	/* A send that is refused may have scrubbed, so make sure that it is done. */
	if (from && from->reused) {
		CHECK(close(bs_narrow(from->fd, 0)), 0);
		scrub(from, from->cap);
	}
	message.record = expect_record(src.bytes, src.len,
				       from ? BSLICE_TYPE_SLICE :
					      BSLICE_TYPE_STRING);
	if (!send_items(&item, 1, &message.record))
		return;
	message.attached =
		!from ? string_for(&src, item.rights) :
			handle_of_slice(-1, item.rights, from->array,
					from->offset + src.span.offset, src.len,
					src.len);
	push_message(message);
}

static void op_read_message(void)
{
	struct message *next = &channel.queue[channel.first], message;
	size_t room = channel.count ? next->record.len : 0;
	uint8_t *bytes = from_arena(room);
	long got;

	/* A stream differs only where the buffer is not the size of a message. */
	if (!channel.ring || (channel.is_stream && !room))
		return;
	must_fail(!channel.count, EAGAIN);
	if (room && !channel.is_stream && one_in(10)) {
		room--;
		must_fail(true, EMSGSIZE);
	}
	got = judge(read(channel.receiver, bytes, room));
	if (got < 0)
		return;
	message = pop_message();
	CHECK(got, room);
	check_bytes(bytes,
		    message.attached ? window(message.attached) : message.bytes,
		    room);
	CHECK(channel.cursor->released, channel.tail);
	discard(message);
}

static void op_receive(void)
{
	struct bslice_take_args take = { .size = sizeof(take),
					 .position = channel.tail };
	struct bslice_notify_args notify = { .size = sizeof(notify) };
	struct bslice_wait_args wait = {};
	struct message message;
	const uint8_t *record;

	if (!channel.ring)
		return;
	must_fail(!channel.count, EAGAIN);
	if (CALL(channel.receiver, WAIT, &wait))
		return;
	record = channel.ring + channel.tail % channel.capacity;
	message = pop_message();
	check_bytes(record, (uint8_t *)&message.record, RECORD);
	if (message.bytes)
		check_bytes(record + RECORD, message.bytes, message.record.len);
	if (message.bytes && message.record.size > RECORD + message.record.len)
		CHECK(record[RECORD + message.record.len], 0);
	if (message.attached && !one_in(4)) {
		message.attached->fd =
			judge(ioctl(channel.receiver, BSLICE_IOC_TAKE, &take));
		keep(message.attached);
		message.attached = NULL;
	}
	channel.cursor->received = channel.cursor->released = channel.tail;
	if (channel.tail >= channel.cursor->notify_at)
		judge(ioctl(channel.receiver, BSLICE_IOC_NOTIFY, &notify));
	discard(message);
}

static void op_set_option(void)
{
	struct bslice_set_option_args args = {
		.option = below(BSLICE_OPTION_NUL + 2),
		.value = one_in(2) ? below(3) : draw_bound(BSLICE_SPIN_MAX),
	};
	bool on_sender = one_in(20);

	if (!channel.ring)
		return;
	/* A message in the lane would get another size than the model gave it. */
	if (args.option == BSLICE_OPTION_NUL &&
	    channel.cursor->sent != channel.head)
		return;
	must_fail(on_sender, EBADFD);
	must_fail(!args.option || args.option > BSLICE_OPTION_NUL, EOPNOTSUPP);
	must_fail((args.option == BSLICE_OPTION_BYTE_STREAM ||
		   args.option == BSLICE_OPTION_NOTICES ||
		   args.option == BSLICE_OPTION_NUL) &&
			  args.value > 1,
		  EINVAL);
	must_fail(args.option == BSLICE_OPTION_SPIN &&
			  args.value > BSLICE_SPIN_MAX,
		  EINVAL);
	if (CALL(on_sender ? channel.sender : channel.receiver, SET_OPTION,
		 &args))
		return;
	if (args.option == BSLICE_OPTION_MAX_HELD)
		channel.max_held = args.value;
	if (args.option == BSLICE_OPTION_BYTE_STREAM)
		channel.is_stream = args.value;
	if (args.option == BSLICE_OPTION_NOTICES)
		channel.notices = args.value;
	if (args.option == BSLICE_OPTION_NUL)
		channel.nul = args.value;
}

static void op_make_lane(void)
{
	uint64_t capacity = PAGE << below(3);
	struct bslice_make_lane_args args = { .capacity = capacity -
							  below(capacity / 2) };

	if (!channel.ring)
		return;
	close_lane();
	/* There is no order between two lanes. */
	if (channel.cursor->sent != channel.head)
		return;
	if (one_in(20)) {
		args.capacity += BSLICE_LANE_CAPACITY_MAX;
		must_fail(true, EFBIG);
	}
	must_fail(channel.cut_off, EPIPE);
	must_fail(channel.send_only && channel.had_lane, ENOSPC);
	lane.fd = CALL(channel.sender, MAKE_LANE, &args);
	if (lane.fd < 0)
		return;
	channel.had_lane = true;
	CHECK(args.capacity, capacity);
	CHECK(args.max_len,
	      smaller(capacity / 4, channel.capacity / 2 - RECORD));
	lane = lane_map(lane.fd, &args);
}

static void notify_lane(void)
{
	struct bslice_notify_args args = { .size = sizeof(args) };

	judge(lane.cursor->need_notify ?
		      ioctl(lane.fd, BSLICE_IOC_NOTIFY, &args) :
		      0);
}

static void op_send_by_lane(void)
{
	struct bslice_wait_args wait = { .flags = BSLICE_NOWAIT };
	struct message message = {};
	size_t len, size;
	uint8_t *text;

	if (!lane.ring || channel.count > QUEUE_MAX / 2)
		return;
	len = one_in(10) ? lane.max_len : below(one_in(2) ? 80 : lane.max_len);
	size = (len + 2 * LANE_RECORD - 1) / LANE_RECORD * LANE_RECORD;
	if (lane.cursor->written + size - lane.cursor->drained >
	    lane.capacity) {
		must_fail(true, EAGAIN);
		CALL(lane.fd, WAIT, &wait);
		return;
	}
	text = draw_text(len);
	message.record = record_of(text, len, 0);
	if (channel.options == BSLICE_CHANNEL_VALID_ONLY &&
	    !message.record.facts.valid)
		return;
	lane_publish(&lane, lane_store(&lane, text, len, message.record.tag));
	notify_lane();
	message.bytes = memcpy(zalloc(len), text, len);
	push_message(message);
}

/* The record is too long for the lane or for what was written, whatever that is. */
static void op_break_lane(void)
{
	struct bslice_wait_args wait = { .size = sizeof(wait) };
	uint64_t advance = 1 + below(one_in(2) ? 2 * lane.capacity :
						 UINT64_MAX - 1);

	if (!lane.ring || channel.count)
		return;
	if (one_in(2) && advance > LANE_RECORD)
		advance -= advance % LANE_RECORD;
	lane_next(&lane)->len = smaller(advance, lane.max_len + 1) +
				below(one_in(2) ? 2 : UINT64_MAX / 2);
	lane.cursor->written += advance;
	notify_lane();
	must_fail(true, EAGAIN);
	judge(ioctl(channel.receiver, BSLICE_IOC_WAIT, &wait));
	must_fail(true, EPROTO);
	notify_lane();
	close_lane();
}

static void op_cut_off(void)
{
	struct bslice_cut_off_args args = { .size = sizeof(args),
					    .badge = channel.badge + below(3) };

	if (!channel.ring)
		return;
	must_fail(args.badge != channel.badge, ENOENT);
	if (judge(ioctl(channel.receiver, BSLICE_IOC_CUT_OFF, &args)))
		return;
	channel.cut_off = true;
	/* What was still in a lane is dropped. */
	while (channel.head > channel.cursor->sent) {
		struct message last =
			channel.queue[(channel.first + --channel.count) %
				      QUEUE_MAX];

		channel.head -= last.record.size;
		discard(last);
	}
	if (!lane.ring)
		return;
	must_fail(true, EPIPE);
	notify_lane();
	close_lane();
}

/* The old sender's notice has to come after all that it left, and nothing after that. */
static void op_replace_sender(void)
{
	struct message notice = { { .size = RECORD,
				    .badge = channel.badge,
				    .flags = BSLICE_RECORD_GONE } };
	int old = channel.sender;

	if (!channel.ring)
		return;
	/* A child would keep the old one open. */
	kill_heir();
	make_sender();
	close_lane();
	judge(close(old));
	if (channel.notices)
		push_message(notice);
	while (channel.count)
		op_receive();
	op_receive();
}

static void op_make_through_sender(void)
{
	struct bslice_make_args args = { .size = sizeof(args) };
	int fd;

	if (!channel.ring)
		return;
	must_fail(channel.send_only, EACCES);
	fd = judge(ioctl(channel.sender, BSLICE_IOC_MAKE, &args));
	if (fd >= 0)
		judge(close(fd));
}

const struct operation channel_ops[] = {
	{ "make_channel", op_make_channel, 8 },
	{ "send", op_send, 250 },
	{ "attach", op_attach, 80 },
	{ "read_message", op_read_message, 120 },
	{ "receive", op_receive, 300 },
	{ "set_option", op_set_option, 40 },
	{ "make_lane", op_make_lane, 25 },
	{ "send_by_lane", op_send_by_lane, 200 },
	{ "break_lane", op_break_lane, 10 },
	{ "cut_off", op_cut_off, 6 },
	{ "replace_sender", op_replace_sender, 12 },
	{ "make_through_sender", op_make_through_sender, 6 },
	{},
};
