// SPDX-License-Identifier: GPL-2.0-only
/* Moving messages from lanes into the ring, a bounded amount at a time. */
#include <linux/sizes.h>

#include "channel/badge.h"
#include "channel/drain.h"
#include "channel/report.h"
#include "text/scan.h"
#include "trace.h"

/* The most that one drain moves. It may run with preemption off. */
#define DRAIN_BYTES SZ_64K

/* A lane that is empty through this many drains is parked, though others are busy. */
#define IDLE_DRAINS 16

#define HEADER sizeof(struct bslice_lane_record)

/* Where the next message is in both rings, and how much of each folio is left. */
struct places {
	u8 *from, *to;
	size_t from_left, to_left;
	/* The length of the messages so far. */
	u64 bytes;
};

/* Half of the ring stays for those who send by system call. */
void bslice_drain_init(struct bslice_drain *drain,
		       struct bslice_channel *channel, u64 room)
{
	struct bslice_ring *ring = &channel->ring;

	lockdep_assert_held(&channel->send_lock);
	drain->channel = channel;
	drain->start = ring->head;
	drain->enough = ring->head +
			min_t(u64, DRAIN_BYTES, ring->capacity / 2);
	drain->limit = ring->head + room;
	drain->left = UINT_MAX;
	drain->moved = 0;
	drain->lacked = 0;
	drain->simd.ops = NULL;
	INIT_LIST_HEAD(&drain->dead);
}

/* Both sides are aligned and padded. Returns whether what it stored is ASCII. */
static __always_inline bool copy_words(__le64 *to, const __le64 *from,
				       size_t len)
{
	const __le64 *end = from + len / 8;
	__le64 word, all = 0;

	while (from < end) {
		*to++ = word = READ_ONCE(*from++);
		all |= word;
	}
	if (len % 8) {
		*to = word = READ_ONCE(*from) &
			     cpu_to_le64(BIT_ULL(len % 8 * 8) - 1);
		all |= word;
	}
	return !(all & cpu_to_le64(REPEAT_BYTE(0x80)));
}

static __always_inline void copy_short(struct bslice_drain *drain, u8 *to,
				       const u8 *from, size_t len,
				       struct bs_utf8_facts *facts)
{
	bool ascii = copy_words((__le64 *)to, (const __le64 *)from, len);

	if (facts && ascii)
		*facts = (struct bs_utf8_facts){ len, BS_UTF8_VALID,
						 BS_UTF8_ASCII };
	else if (facts)
		bslice_simd_hold(&drain->simd)->facts_of(to, len, facts);
}

/* For a long message, or one that leaves a folio on either side. */
static noinline void copy_pieces(struct bslice_drain *drain,
				 struct bslice_lane *lane, u64 from, u64 to,
				 size_t len, struct bs_utf8_facts *facts)
{
	struct bs_utf8_scan scan;
	size_t done, n;
	u8 *src, *dst;

	bs_utf8_scan_init(&scan, len);
	for (done = 0; done < len; done += n) {
		n = min3(len - done,
			 bslice_array_bytes(lane->array, from + done, &src),
			 bslice_array_bytes(drain->channel->ring.array,
					    to + done, &dst));
		if (facts)
			bslice_simd_hold(&drain->simd)->copy(&scan, dst, src, n);
		else
			memcpy(dst, src, n);
	}
	if (facts)
		bs_utf8_scan_finish(&scan, facts);
}

/*
 * Moves the message at the lane's tail to *@head, given that the lane ends at @end.
 * Returns false if it has to stay, or the lane is broken.
 */
static __always_inline bool move_message(struct bslice_drain *drain,
					 struct bslice_lane *lane, u64 end,
					 u64 *head, struct places *at)
{
	const struct bslice_lane_record *header = (void *)at->from;
	struct bslice_record *record = (void *)at->to;
	struct bslice_channel *channel = drain->channel;
	u64 len = READ_ONCE(header->len), tag = READ_ONCE(header->tag);
	u64 taken = ALIGN(HEADER + len, HEADER),
	    size = bslice_record_size(&channel->ring, len);
	struct bs_utf8_facts found,
		*facts = channel->options & BSLICE_CHANNEL_BYTES ? NULL :
								   &found;
	bool contiguous = taken <= at->from_left && size <= at->to_left;

	if (unlikely(len > lane->max_len || taken > end - lane->tail)) {
		lane->broken = true;
		return false;
	}
	if (unlikely(*head + size > drain->enough && *head != drain->start)) {
		drain->left = 0;
		return false;
	}
	if (unlikely(*head + size > drain->limit)) {
		drain->lacked = min_not_zero(drain->lacked, size);
		return false;
	}
	if (likely(contiguous && len < BS_UTF8_VECTOR_MIN))
		copy_short(drain, at->to + BSLICE_RECORD_SIZE,
			   at->from + HEADER, len, facts);
	else
		copy_pieces(drain, lane, lane->tail + HEADER,
			    *head + BSLICE_RECORD_SIZE, len, facts);
	if (!contiguous)
		bslice_ring_terminate(&channel->ring, *head, size, len);
	else if (size > BSLICE_RECORD_SIZE + len)
		at->to[BSLICE_RECORD_SIZE + len] = 0;
	if (unlikely(channel->options & BSLICE_CHANNEL_VALID_ONLY &&
		     found.first_invalid != BS_UTF8_VALID)) {
		lane->broken = true;
		return false;
	}
	record->facts = facts ? bslice_facts_to_user(facts) :
				(struct bslice_facts){};
	bslice_record_fill(record, size, 0, len, tag, lane->sender->badge);
	at->bytes += len;
	trace_bslice_send(channel->id, lane->sender->badge, tag, len, 0);

	lane->tail += taken;
	*head += size;
	at->from += taken;
	at->to += size;
	at->from_left = contiguous ? at->from_left - taken : 0;
	at->to_left = contiguous ? at->to_left - size : 0;
	return true;
}

/* Moves what the drain allows of the messages before @end. This may park the lane. */
static void move_messages(struct bslice_drain *drain, struct bslice_lane *lane,
			  u64 end)
{
	struct bslice_ring *ring = &drain->channel->ring;
	struct places at = {};
	unsigned int before = drain->moved;
	u64 head = ring->head;

	lane->broken = end - lane->tail > lane->capacity ||
		       !IS_ALIGNED(end, HEADER);
	lane->active_at = drain->channel->lanes.drains;
	while (lane->tail != end && drain->left && !lane->broken) {
		if (!at.from_left)
			at.from_left = bslice_array_bytes(lane->array,
							  lane->tail, &at.from);
		if (!at.to_left)
			at.to_left = bslice_array_bytes(ring->array, head,
							&at.to);
		if (!move_message(drain, lane, end, &head, &at))
			break;
		drain->left--;
		drain->moved++;
	}
	if (head != ring->head) {
		bslice_ring_publish(ring, head - ring->head);
		bslice_count_sent(lane->sender, drain->moved - before,
				  at.bytes);
		if (!(drain->channel->options & BSLICE_CHANNEL_BYTES))
			bslice_count_scanned(at.bytes);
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

/* Each lane goes to the back as it is visited. A dead lane still holds the sender. */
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
		/* The drain ended at its first message, so it has not had its turn. */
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
 * Whoever had the last turn goes to the back only now, and so behind those that have
 * become busy since. A quiet sender thus waits for one turn of a flooder, and not two.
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

/* Notes what is in the sender's lanes now. The caller holds the send lock. */
void bslice_drain_mark(struct bslice_sender *sender)
{
	struct bslice_lane *lane;

	list_for_each_entry(lane, &sender->busy_lanes, node)
		lane->flush_to = bslice_lane_written(lane);
}

/* Moves some of what was marked. Returns false if none was left. */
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
