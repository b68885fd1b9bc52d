// SPDX-License-Identifier: GPL-2.0-only
/* Operations on one channel, whose model is a queue. */
#include <sys/ioctl.h>

#include "fuzz.h"

#define RECORD sizeof(struct bslice_record)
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
	bool nul, notices, send_only, cut_off;
	uint64_t capacity, badge;
	uint8_t *ring;
	struct bslice_cursor *cursor;
	struct message queue[QUEUE_MAX];
	size_t first, count;
	uint64_t head, tail;
} channel;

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
	channel.cut_off = false;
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
	channel.nul = channel.notices = false;
	channel.head = channel.tail = 0;
	channel.ring = (uint8_t *)map_shared(channel.receiver,
					     BSLICE_RING_OFFSET,
					     2 * make.capacity, PROT_READ);
	channel.cursor = (void *)map_shared(
		channel.receiver, BSLICE_CURSOR_OFFSET, PAGE, PROT_RW);
	CHECK(channel.ring && channel.cursor, true);
}

/* Works out the record of a message, and the errors that sending it must give. */
static struct bslice_record expect_record(const uint8_t *bytes, size_t len,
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
	if (ret >= 0)
		CHECK(ret, 1);
	return ret >= 0;
}

static void push_message(struct message message)
{
	channel.queue[(channel.first + channel.count++) % QUEUE_MAX] = message;
	channel.head += message.record.size;
	CHECK(channel.cursor->sent, channel.head);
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
	struct operand parts[PARTS_MAX], all;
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
	copied = len <= channel.capacity / 2 - RECORD;
	message.record = expect_record(all.bytes, len,
				       copied ? 0 : BSLICE_TYPE_STRING);
	if (!send_items(items, count, &message.record))
		return;
	if (copied)
		message.bytes = memcpy(zalloc(len), all.bytes, len);
	else
		message.attached = string_for(count == 1 ? parts : &all, 0);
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

	if (!channel.ring)
		return;
	must_fail(!channel.count, EAGAIN);
	if (room && one_in(10)) {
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

static void op_set_server_option(void)
{
	bool *option = one_in(2) ? &channel.nul : &channel.notices;
	struct bslice_set_option_args args = {
		.size = sizeof(args),
		.option = option == &channel.nul ? BSLICE_OPTION_NUL :
						   BSLICE_OPTION_NOTICES,
		.value = below(3),
	};

	if (!channel.ring)
		return;
	must_fail(args.value > 1, EINVAL);
	if (!judge(ioctl(channel.receiver, BSLICE_IOC_SET_OPTION, &args)))
		*option = args.value;
}

static void op_cut_off(void)
{
	struct bslice_cut_off_args args = { .size = sizeof(args),
					    .badge = channel.badge + below(3) };

	if (!channel.ring)
		return;
	must_fail(args.badge != channel.badge, ENOENT);
	if (!judge(ioctl(channel.receiver, BSLICE_IOC_CUT_OFF, &args)))
		channel.cut_off = true;
}

/* The old sender's notice has to come after all that it left in the ring. */
static void op_replace_sender(void)
{
	struct message notice = { { .size = RECORD,
				    .badge = channel.badge,
				    .flags = BSLICE_RECORD_GONE } };
	struct bslice_wait_args wait = { .size = sizeof(wait) };
	int old = channel.sender;

	if (!channel.ring)
		return;
	/* A child would keep the old one open. */
	kill_heir();
	make_sender();
	judge(close(old));
	while (channel.count)
		op_receive();
	must_fail(!channel.notices, EAGAIN);
	if (judge(ioctl(channel.receiver, BSLICE_IOC_WAIT, &wait)))
		return;
	push_message(notice);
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
	{ "read_message", op_read_message, 80 },
	{ "receive", op_receive, 200 },
	{ "set_server_option", op_set_server_option, 30 },
	{ "cut_off", op_cut_off, 6 },
	{ "replace_sender", op_replace_sender, 12 },
	{ "make_through_sender", op_make_through_sender, 6 },
	{},
};
