// SPDX-License-Identifier: GPL-2.0-only
/* Sending: waiting for room, and then writing a message at the head of the ring. */
#include <linux/sizes.h>
#include <linux/uaccess.h>

#include "channel/drain.h"
#include "channel/refill.h"
#include "channel/report.h"
#include "channel/send.h"
#include "simd/simd.h"
#include "text/scan.h"
#include "trace.h"

/* A batch wakes the receiver after this much, so that both can run at once. */
#define ANNOUNCE_BYTES SZ_64K

/* An attachment takes at most 1 / ATTACHMENT_SHARE of the ring. */
#define ATTACHMENT_SHARE 16

struct message {
	struct bslice_operand *parts;
	size_t count;
	/* If this is set, there are no parts. */
	struct bslice_attachment *attachment;
	u64 len;
	u64 tag;
	/* The room that it takes in the ring. */
	u64 size;
	bool needs_scan;
	struct bslice_facts facts;
};

static __always_inline struct bslice_facts
finish_scan(struct bs_utf8_scan *scan)
{
	struct bs_utf8_facts facts;

	bs_utf8_scan_finish(scan, &facts);
	return bslice_facts_to_user(&facts);
}

static int copy_parts(struct bs_utf8_scan *scan, struct bslice_ring *ring,
		      const struct message *msg)
{
	struct bslice_range dst = bslice_array_range(
		ring->array, ring->head + BSLICE_RECORD_SIZE, msg->len);
	const struct bslice_operand *part;
	u64 pos = 0;
	int err = 0;

	for (part = msg->parts; part < msg->parts + msg->count && !err;
	     part++) {
		if (scan)
			err = bslice_operand_copy_scanned(scan, &dst, pos,
							  part);
		else
			err = bslice_range_copy(&dst, pos, &part->range,
						part->range.len);
		pos += part->range.len;
	}
	return err;
}

/* Fails with -EFAULT, and does not wait, if a page of user memory is absent. */
static int copy_message(struct bslice_ring *ring, struct message *msg)
{
	struct bs_utf8_scan state, *scan = msg->needs_scan ? &state : NULL;
	int err;

	if (scan)
		bs_utf8_scan_init(scan, msg->len);
	pagefault_disable();
	err = copy_parts(scan, ring, msg);
	pagefault_enable();
	if (!err && scan)
		msg->facts = finish_scan(scan);
	return err;
}

/* Fills in the rest of the record at the head, and delivers its message. */
static __always_inline void deliver(struct bslice_send *send,
				    struct bslice_record *record, u64 size,
				    u32 attached, u64 len, u64 tag)
{
	struct bslice_channel *channel = send->sender->channel;

	bslice_record_fill(record, size, attached, len, tag,
			   send->sender->badge);
	bslice_ring_publish(&channel->ring, size);
	bslice_count_sent(send->sender, 1, len);
	send->unannounced += size;
	trace_bslice_send(channel->id, send->sender->badge, tag, len, attached);
}

/* The caller holds the send lock, and there is room. */
static int write_message(struct bslice_send *send, struct message *msg)
{
	struct bslice_channel *channel = send->sender->channel;
	struct bslice_ring *ring = &channel->ring;
	struct bslice_record *record = bslice_ring_record(ring, ring->head);
	u32 attached = 0;
	int err;

	if (msg->attachment) {
		attached = msg->attachment->handle->ops->type;
		bslice_attachments_add(&channel->attachments, msg->attachment,
				       msg->size);
	} else {
		err = copy_message(ring, msg);
		if (!err)
			err = bslice_send_check_valid(send, &msg->facts);
		if (err)
			return err;
		bslice_ring_terminate(ring, ring->head, msg->size, msg->len);
	}
	record->facts = msg->facts;
	deliver(send, record, msg->size, attached, msg->len, msg->tag);
	return 0;
}

/*
 * As write_message(), but fails with -EAGAIN if the message would cross a folio of the
 * ring, or if a page of user memory is absent.
 */
static int write_small(struct bslice_send *send, const void __user *from,
		       size_t len, u64 size, u64 tag)
{
	struct bslice_channel *channel = send->sender->channel;
	struct bslice_ring *ring = &channel->ring;
	struct bslice_facts facts = {};
	struct bs_utf8_scan scan;
	u8 *record, *to;
	int err;

	if (bslice_array_bytes(ring->array, ring->head, &record) < size)
		return -EAGAIN;
	to = record + BSLICE_RECORD_SIZE;
	pagefault_disable();
	err = copy_from_user(to, from, len) ? -EAGAIN : 0;
	pagefault_enable();
	if (err)
		return err;
	if (!(channel->options & BSLICE_CHANNEL_BYTES)) {
		bs_utf8_scan_init(&scan, len);
		bslice_simd_scan(&scan, to, len);
		bslice_count_scanned(len);
		facts = finish_scan(&scan);
	}
	err = bslice_send_check_valid(send, &facts);
	if (err)
		return err;
	if (size > BSLICE_RECORD_SIZE + len)
		to[len] = 0;
	((struct bslice_record *)record)->facts = facts;
	deliver(send, (struct bslice_record *)record, size, 0, len, tag);
	return 0;
}

static bool was_refused(struct bslice_sender *sender)
{
	/* A ticket that evict_absent() dequeued keeps its size. This is only a hint. */
	return data_race(sender->ticket.size != BSLICE_RECORD_SIZE ||
			 bslice_ticket_queued(&sender->ticket));
}

/* Whether lanes have to be drained before the caller's message. It needs no lock. */
static bool lanes_go_first(struct bslice_send *send)
{
	struct bslice_channel *channel = send->sender->channel;

	return READ_ONCE(channel->lanes.busy) &&
	       ((!send->flushed && READ_ONCE(send->sender->busy)) ||
		READ_ONCE(channel->ring.head) >= READ_ONCE(channel->lanes.due));
}

/*
 * The fast path, for a short message in user memory when there is room. In any other case
 * it returns -EAGAIN, and the caller goes on to bslice_send_parts().
 */
int bslice_send_small(struct bslice_send *send, const void __user *from,
		      u64 len, u64 tag)
{
	struct bslice_channel *channel = send->sender->channel;
	u64 size = bslice_record_size(&channel->ring, len);
	int err = -EAGAIN;

	if (len >= BSLICE_ONE_PASS_MIN || len > channel->max_copy ||
	    was_refused(send->sender) || lanes_go_first(send) ||
	    !mutex_trylock(&channel->send_lock))
		return -EAGAIN;
	if (!send->sender->cut_off && !channel->ring.closed &&
	    bslice_ring_has_room(&channel->ring, size))
		err = write_small(send, from, len, size, tag);
	mutex_unlock(&channel->send_lock);
	if (send->unannounced >= ANNOUNCE_BYTES)
		bslice_send_announce(send);
	return err;
}

/* The caller holds the send lock. */
static int take_room(struct bslice_sender *sender, struct bslice_ticket *ticket,
		     u64 size)
{
	struct bslice_ring *ring = &sender->channel->ring;

	if (sender->cut_off)
		return -EPIPE;
	if (!ring->closed && bslice_ring_has_room(ring, size))
		return 0;
	return bslice_ring_admit(ring, ticket, size);
}

/*
 * Drains what has to go before the caller's message. If the ring lacks room for that, it
 * queues @ticket and returns -EAGAIN.
 */
static noinline int send_from_lanes(struct bslice_send *send,
				    struct bslice_ticket *ticket)
{
	struct bslice_channel *channel = send->sender->channel;
	u64 head, need = BSLICE_RECORD_SIZE;
	int err = 0;

	while (need && !err) {
		LIST_HEAD(dead);

		if (mutex_lock_killable(&channel->send_lock))
			return -EINTR;
		/*
		 * Only once, or another thread that kept filling a lane could hold us up
		 * for ever.
		 */
		if (!send->marked)
			bslice_drain_mark(send->sender);
		send->marked = true;
		head = channel->ring.head;
		err = take_room(send->sender, ticket, need);
		if (!err)
			need = bslice_refill_before_send(send->sender, need,
							 &dead);
		send->unannounced += channel->ring.head - head;
		mutex_unlock(&channel->send_lock);
		bslice_lanes_free(&dead);
		if (need && !err) {
			bslice_send_announce(send);
			err = bslice_yield();
		}
	}
	send->flushed |= !err;
	return err;
}

/*
 * Writes @msg if there is room for @size bytes, and otherwise queues @ticket and returns
 * -EAGAIN. If @msg is NULL, it only checks for room.
 */
static int try_send(struct bslice_send *send, struct message *msg, u64 size,
		    struct bslice_ticket *ticket)
{
	struct bslice_channel *channel = send->sender->channel;
	int err = lanes_go_first(send) ? send_from_lanes(send, ticket) : 0;

	if (err)
		return err;
	if (mutex_lock_killable(&channel->send_lock))
		return -EINTR;
	err = take_room(send->sender, ticket, size);
	if (!err && msg)
		err = write_message(send, msg);
	mutex_unlock(&channel->send_lock);
	return err;
}

static int await_ticket(struct bslice_ticket *ticket,
			struct bslice_deadline *deadline)
{
	int err = 0;

	while (!err) {
		set_current_state(TASK_INTERRUPTIBLE);
		if (READ_ONCE(ticket->ready))
			break;
		err = bslice_deadline_sleep(deadline);
	}
	__set_current_state(TASK_RUNNING);
	return err;
}

/* Each sleeper has a ticket of its own, since many may share one handle. */
static int sleep_and_send(struct bslice_send *send, struct message *msg,
			  u64 size)
{
	struct bslice_ring *ring = &send->sender->channel->ring;
	struct bslice_ticket ticket, *kept = &send->sender->ticket;
	int err;

	bslice_send_announce(send);
	bslice_ticket_init(&ticket, current, send->sender);
	bslice_ring_hand_over(ring, kept, &ticket);
	do {
		err = try_send(send, msg, size, &ticket);
		if (err != -EAGAIN)
			break;
		bslice_wait_begin(send->sender, BSLICE_FOR_RING, false);
		err = await_ticket(&ticket, &send->deadline);
		bslice_wait_end(send->sender);
	} while (!err);
	if (bslice_is_expected_back(err) || (!err && !msg))
		bslice_ring_hand_over(ring, &ticket, kept);
	bslice_ring_leave(ring, &ticket);
	return err;
}

/* As try_send(), but waits for room if the call may. */
static int send_when_room(struct bslice_send *send, struct message *msg,
			  u64 size)
{
	struct bslice_ticket *kept = &send->sender->ticket;
	int err = try_send(send, msg, size, kept);

	if (err == -EAGAIN && !send->deadline.nowait)
		return sleep_and_send(send, msg, size);
	if (err == -EAGAIN) {
		bslice_wait_begin(send->sender, BSLICE_FOR_RING, true);
		return err;
	}
	if (msg && was_refused(send->sender))
		bslice_ring_leave(&send->sender->channel->ring, kept);
	if (send->unannounced >= ANNOUNCE_BYTES)
		bslice_send_announce(send);
	return err;
}

/* Takes the facts from a string that has them, so that the copy is not scanned. */
static int use_known_facts(struct bslice_send *send, struct message *msg)
{
	struct bs_utf8_facts facts;
	int err;

	if (!bslice_string_part_is_quick(msg->parts->string, msg->len))
		return 0;
	err = bslice_operand_facts(msg->parts, &facts);
	if (err)
		return err;
	msg->facts = bslice_facts_to_user(&facts);
	msg->needs_scan = false;
	return bslice_send_check_valid(send, &msg->facts);
}

/*
 * Copies @parts into the ring as one message. Their total @len is at most max_copy. Parts
 * in user memory may be replaced by private copies.
 */
int bslice_send_copy(struct bslice_send *send, struct bslice_operand *parts,
		     size_t count, u64 len, u64 tag)
{
	struct bslice_channel *channel = send->sender->channel;
	struct message msg = {
		.parts = parts,
		.count = count,
		.len = len,
		.tag = tag,
		.needs_scan = !(channel->options & BSLICE_CHANNEL_BYTES),
	};
	unsigned int tries = 0;
	int err;

	msg.size = bslice_record_size(&channel->ring, msg.len);
	if (count == 1 && parts->string && msg.needs_scan) {
		err = use_known_facts(send, &msg);
		if (err)
			return err;
	}
	while ((err = send_when_room(send, &msg, msg.size)) == -EFAULT) {
		/* The sender holds no lock and no ticket while it waits for its own memory. */
		bslice_send_announce(send);
		/* The first fetch faults the pages in, and the second copies them. */
		err = tries == 1 ? bslice_copy_begin(send->sender) : 0;
		if (!err)
			err = bslice_operands_fetch(parts, count, &tries);
		if (err)
			break;
	}
	if (tries > 1)
		bslice_copy_end(send->sender);
	return err;
}

/*
 * Sends @attachment, which belongs to the channel if this succeeds. If it is NULL, this
 * only waits for the room that the message will take.
 */
int bslice_send_attachment(struct bslice_send *send,
			   struct bslice_attachment *attachment, u64 len,
			   u64 tag, const struct bslice_facts *facts)
{
	struct message msg = { .attachment = attachment,
			       .len = len,
			       .tag = tag,
			       .facts = *facts };

	msg.size = min(ALIGN(BSLICE_RECORD_SIZE + len, BSLICE_RECORD_SIZE),
		       send->sender->channel->ring.capacity / ATTACHMENT_SHARE);
	return send_when_room(send, attachment ? &msg : NULL, msg.size);
}
