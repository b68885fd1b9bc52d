// SPDX-License-Identifier: GPL-2.0-only
/* Moving messages from lanes into the ring, a bounded amount at a time. */
#include <linux/sizes.h>

#include "channel/badge.h"
#include "channel/drain.h"
#include "channel/report.h"
#include "text/scan.h"
#include "trace.h"

/*
 * The most of the ring that one drain fills, unless its first message alone takes more.
 * Preemption may be off meanwhile.
 */
#define DRAIN_BYTES SZ_64K

/* A lane that stays empty for more drains than this is parked, even if others are busy. */
#define IDLE_DRAINS 16

#define HEADER sizeof(struct bslice_lane_record)

/*
 * The drain may use up to @most bytes of the room that is free now. It fills at most half
 * of the ring, to leave room for sends by system call.
 */
void bslice_drain_init(struct bslice_drain *drain,
		       struct bslice_channel *channel, u64 most)
{
	struct bslice_ring *ring = &channel->ring;

	lockdep_assert_held(&channel->send_lock);
	drain->channel = channel;
	drain->start = ring->head;
	drain->enough = ring->head +
			min_t(u64, DRAIN_BYTES, ring->capacity / 2);
	drain->limit = ring->head + min(most, bslice_ring_room(ring));
	drain->left = UINT_MAX;
	drain->moved = 0;
	drain->lacked = 0;
	drain->simd.ops = NULL;
	INIT_LIST_HEAD(&drain->dead);
}

/* The kernel's memcpy() is slow to start. Both sides are aligned, and padded to a word. */
static __always_inline void copy_bytes(void *to, const void *from, size_t len)
{
	size_t i;

	if (len >= BS_UTF8_VECTOR_MIN) {
		memcpy(to, from, len);
		return;
	}
	for (i = 0; i < len; i += sizeof(u64))
		*(u64 *)(to + i) = READ_ONCE(*(u64 *)(from + i));
}

static u64 lane_size(u64 len)
{
	return ALIGN(HEADER + len, HEADER);
}

/* Fills in the record of a message that has been copied, unless the channel refuses it. */
static __always_inline bool accept(struct bslice_channel *channel, u32 options,
				   u64 badge, struct bslice_record *record,
				   u64 size, u64 len, u64 tag,
				   const struct bs_utf8_facts *facts)
{
	if (options & BSLICE_CHANNEL_VALID_ONLY &&
	    facts->first_invalid != BS_UTF8_VALID)
		return false;
	if (options & BSLICE_CHANNEL_BYTES)
		record->facts = (struct bslice_facts){};
	else
		record->facts = bslice_facts_to_user(facts);
	bslice_record_fill(record, size, 0, len, tag, badge);
	trace_bslice_send(channel->id, badge, tag, len, 0);
	return true;
}

/*
 * The common case: moves messages for as long as they are good, fit, and lie within one
 * folio on each side. Returns the new head.
 */
static __always_inline u64 move_run(struct bslice_drain *drain,
				    struct bslice_lane *lane, u64 end, u64 head,
				    u32 options)
{
	struct bslice_channel *channel = drain->channel;
	u64 stop = max(min(drain->enough, drain->limit), head), bytes = 0;
	u8 *from, *to, *from_start, *to_start, *from_end, *to_end;
	const struct bs_utf8_ops *ops = NULL;
	u64 badge = lane->sender->badge;
	unsigned int left = drain->left;
	struct bs_utf8_facts facts;

	end = min_t(u64, end - lane->tail,
		    bslice_array_bytes(lane->array, lane->tail, &from_start));
	stop = min_t(u64, stop - head,
		     bslice_array_bytes(channel->ring.array, head, &to_start));
	from_end = from_start + end;
	to_end = to_start + stop;
	if (!(options & BSLICE_CHANNEL_BYTES))
		ops = bslice_simd_hold(&drain->simd);
	for (from = from_start, to = to_start; left && from < from_end;
	     left--) {
		const struct bslice_lane_record *header = (void *)from;
		u64 len = READ_ONCE(header->len),
		    size = bslice_record_size(&channel->ring, len);

		if (len > lane->max_len || lane_size(len) > from_end - from ||
		    size > to_end - to)
			break;
		if (!(options & BSLICE_CHANNEL_BYTES))
			ops->copy_whole(to + BSLICE_RECORD_SIZE, from + HEADER,
					len, &facts);
		else
			copy_bytes(to + BSLICE_RECORD_SIZE, from + HEADER, len);
		if (size > BSLICE_RECORD_SIZE + len)
			to[BSLICE_RECORD_SIZE + len] = 0;
		if (!accept(channel, options, badge, (void *)to, size, len,
			    READ_ONCE(header->tag), &facts))
			break;
		bytes += len;
		from += lane_size(len);
		to += size;
	}
	drain->moved += drain->left - left;
	drain->left = left;
	drain->bytes += bytes;
	lane->tail += from - from_start;
	return head + (to - to_start);
}

/* Most channels have no options, and their loop then tests none. */
static noinline u64 move_text_run(struct bslice_drain *drain,
				  struct bslice_lane *lane, u64 end, u64 head)
{
	return move_run(drain, lane, end, head, 0);
}

static void copy_pieces(struct bslice_drain *drain, struct bslice_lane *lane,
			u64 to, size_t len, struct bs_utf8_facts *facts)
{
	struct bslice_channel *channel = drain->channel;
	struct bs_utf8_scan scan;
	size_t done, n;
	u8 *src, *dst;

	bs_utf8_scan_init(&scan, len);
	for (done = 0; done < len; done += n) {
		n = min3(len - done,
			 bslice_array_bytes(lane->array,
					    lane->tail + HEADER + done, &src),
			 bslice_array_bytes(channel->ring.array, to + done,
					    &dst));
		if (channel->options & BSLICE_CHANNEL_BYTES)
			memcpy(dst, src, n);
		else
			bslice_simd_hold(&drain->simd)->copy(&scan, dst, src, n);
	}
	bs_utf8_scan_finish(&scan, facts);
}

/*
 * Moves the message at which move_run() stopped, or marks the lane as broken. Returns the
 * room that the message took, or 0.
 */
static noinline u64 move_one(struct bslice_drain *drain,
			     struct bslice_lane *lane, u64 end, u64 head)
{
	struct bslice_channel *channel = drain->channel;
	const struct bslice_lane_record *header;
	struct bs_utf8_facts facts;
	u64 len, size;
	u8 *from;

	bslice_array_bytes(lane->array, lane->tail, &from);
	header = (void *)from;
	len = READ_ONCE(header->len);
	size = bslice_record_size(&channel->ring, len);
	lane->broken = len > lane->max_len || lane_size(len) > end - lane->tail;
	if (lane->broken)
		return 0;
	if (head + size > drain->enough && head != drain->start) {
		drain->left = 0;
		return 0;
	}
	if (head + size > drain->limit) {
		drain->lacked = min_not_zero(drain->lacked, size);
		return 0;
	}
	copy_pieces(drain, lane, head + BSLICE_RECORD_SIZE, len, &facts);
	bslice_ring_terminate(&channel->ring, head, size, len);
	lane->broken = !accept(channel, channel->options, lane->sender->badge,
			       bslice_ring_record(&channel->ring, head), size,
			       len, READ_ONCE(header->tag), &facts);
	if (lane->broken)
		return 0;
	lane->tail += lane_size(len);
	drain->bytes += len;
	drain->moved++;
	drain->left--;
	return size;
}

/* Moves what the drain allows of the messages before @end. This may park the lane. */
static void move_messages(struct bslice_drain *drain, struct bslice_lane *lane,
			  u64 end)
{
	struct bslice_ring *ring = &drain->channel->ring;
	u32 options = drain->channel->options;
	unsigned int before = drain->moved;
	u64 head = ring->head, size = 1;

	lane->broken = end - lane->tail > lane->capacity ||
		       !IS_ALIGNED(end, HEADER);
	lane->active_at = drain->channel->lanes.drains;
	drain->bytes = 0;
	while (size && lane->tail != end && drain->left && !lane->broken) {
		if (options)
			head = move_run(drain, lane, end, head, options);
		else
			head = move_text_run(drain, lane, end, head);
		size = lane->tail != end && drain->left ?
			       move_one(drain, lane, end, head) :
			       0;
		head += size;
	}
	if (!(options & BSLICE_CHANNEL_BYTES))
		bslice_count_scanned(drain->bytes);
	if (head != ring->head) {
		bslice_ring_publish(ring, head - ring->head);
		bslice_count_sent(lane->sender, drain->moved - before,
				  drain->bytes);
		/* Barrier F. */
		smp_store_release(&lane->cursor->drained, lane->tail);
	}
	/* Both of these wake senders, which cannot be done with the vector registers held. */
	if (lane->broken || (lane->orphan && lane->tail == lane->end)) {
		bslice_simd_release(&drain->simd);
		bslice_lane_park(lane, &drain->dead);
	} else if (lane->full && bslice_lane_written(lane) - lane->tail <=
					 lane->capacity / 2) {
		bslice_simd_release(&drain->simd);
		bslice_lane_wake(lane);
	}
}

/* Delivers the notices of badges that have gone. Returns false if one lacks room. */
static bool move_notices(struct bslice_drain *drain)
{
	struct bslice_channel *channel = drain->channel;
	struct bslice_ring *ring = &channel->ring;
	struct bslice_record *record;

	while (!list_empty(&channel->lanes.gone)) {
		if (ring->head + BSLICE_RECORD_SIZE >
		    min(drain->limit, drain->enough)) {
			drain->lacked = BSLICE_RECORD_SIZE;
			return false;
		}
		record = bslice_ring_record(ring, ring->head);
		*record = (struct bslice_record){
			.size = BSLICE_RECORD_SIZE,
			.badge = bslice_first_notice(channel)->value,
			.flags = BSLICE_RECORD_GONE,
		};
		bslice_ring_publish(ring, BSLICE_RECORD_SIZE);
		bslice_drop_notice(channel);
		drain->moved++;
	}
	return true;
}

static void visit(struct bslice_drain *drain, struct bslice_lane *lane,
		  bool park)
{
	u64 end = bslice_lane_written(lane);

	if (end == lane->tail &&
	    (park ||
	     drain->channel->lanes.drains - lane->active_at > IDLE_DRAINS)) {
		WRITE_ONCE(lane->cursor->need_notify, 1);
		/* Barrier G. */
		smp_mb();
		end = bslice_lane_written(lane);
		if (end == lane->tail) {
			bslice_simd_release(&drain->simd);
			bslice_lane_park(lane, &drain->dead);
			return;
		}
		WRITE_ONCE(lane->cursor->need_notify, 0);
	}
	if (end != lane->tail)
		move_messages(drain, lane, end);
}

/*
 * Each lane goes to the back of the list as it is visited. A lane on drain->dead still
 * has its reference, so @sender cannot be freed meanwhile.
 */
static void visit_sender(struct bslice_drain *drain,
			 struct bslice_sender *sender, bool park)
{
	unsigned int count = sender->busy;

	while (count-- && drain->left) {
		struct bslice_lane *lane = list_first_entry(
			&sender->busy_lanes, struct bslice_lane, node);
		u64 tail = lane->tail;

		list_rotate_left(&sender->busy_lanes);
		visit(drain, lane, park);
		/* The drain ended before this lane moved anything, so the lane stays first. */
		if (!drain->left && lane->tail == tail)
			list_move(&lane->node, &sender->busy_lanes);
		if (need_resched()) {
			bslice_simd_release(&drain->simd);
			cond_resched();
		}
	}
}

/*
 * Gives senders their turns until the drain is used up. If it moves nothing and @park
 * is set, each lane is then parked, unless its message lacks room.
 *
 * The sender that had the last turn goes to the back only now, and so behind those that
 * have become busy since. A quiet sender thus waits for one turn of a sender that
 * floods, and not two.
 */
void bslice_drain_turns(struct bslice_drain *drain, bool park)
{
	struct bslice_lanes *lanes = &drain->channel->lanes;
	struct bslice_sender *sender, *next;

	if (!move_notices(drain))
		return;
	if (lanes->rotate)
		list_rotate_left(&lanes->senders);
	lanes->rotate = false;
	list_for_each_entry_safe(sender, next, &lanes->senders, node) {
		unsigned int before = drain->moved;

		visit_sender(drain, sender, park);
		if (drain->left)
			continue;
		if (sender->busy ||
		    !list_entry_is_head(next, &lanes->senders, node))
			list_rotate_to_front(sender->busy ? &sender->node :
							    &next->node,
					     &lanes->senders);
		lanes->rotate = sender->busy && drain->moved != before;
		break;
	}
	bslice_simd_release(&drain->simd);
}

/* Notes where each of the sender's busy lanes ends now. The caller holds the send lock. */
void bslice_drain_mark(struct bslice_sender *sender)
{
	struct bslice_lane *lane;

	list_for_each_entry(lane, &sender->busy_lanes, node)
		lane->flush_to = bslice_lane_written(lane);
}

/*
 * Writes the waiting notices, and then moves some of the messages that
 * bslice_drain_mark() noted. Returns false if neither has any left to wait for.
 */
bool bslice_drain_marked(struct bslice_drain *drain,
			 struct bslice_sender *sender)
{
	struct bslice_lane *lane;

	if (!move_notices(drain))
		return true;
	list_for_each_entry(lane, &sender->busy_lanes, node) {
		if (lane->flush_to <= lane->tail)
			continue;
		move_messages(drain, lane, lane->flush_to);
		bslice_simd_release(&drain->simd);
		return true;
	}
	return false;
}
