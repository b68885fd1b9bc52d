// SPDX-License-Identifier: GPL-2.0-only
/*
 * Operations on a channel with several senders, which come and go, and a receiver that
 * holds messages. The module chooses the order among senders, so the model only counts
 * each one's messages. A message's tag holds its number and its length, and with the
 * badge those give its bytes.
 */
#include <poll.h>

#include "edges.h"
#include "fuzz.h"
#include "lanes.h"

#define MEMBERS 5

/* A member keeps its slot until its notice has been received. */
struct member {
	uint64_t badge, sent, received;
	int fd;
	struct lane lane;
	bool left, cut_off;
};

static struct {
	struct receiver rx;
	bool scans;
	struct member members[MEMBERS];
	uint64_t badges;
	/* The ring as it was when each held message was received. */
	char *held;
	/* Edge-triggered, or 0. */
	int epoll;
	/* When it last looked, the ring had no message, and a wait found none either. */
	bool saw_none, waited;
} crowd;

/* The helpers return -errno, where judge() expects a system call's result. */
static long verdict(long result)
{
	errno = -result;
	return judge(result < 0 ? -1 : result);
}

static uint8_t *text_of(uint64_t badge, uint64_t tag)
{
	struct prng prng = { badge << 48 ^ tag };
	size_t len = (uint32_t)tag;
	uint8_t *text = from_arena(len);

	memset(text, 'a' + prng_below(&prng, 26), len);
	for (int i = 0; len && i < 3; i++)
		text[prng_below(&prng, len)] = prng_below(&prng, 0x90);
	return text;
}

static bool is_anything_owed(void)
{
	for (const struct member *m = crowd.members;
	     m < crowd.members + MEMBERS; m++)
		if (m->badge && (m->left || m->received < m->sent))
			return true;
	return false;
}

static bool is_anybody_here(void)
{
	for (size_t i = 0; i < MEMBERS; i++)
		if (crowd.members[i].badge)
			return true;
	return false;
}

/* Whether a record is in the ring, or has room to get there, however long it is. */
static bool can_receive(void)
{
	const struct bslice_cursor *cursor = crowd.rx.cursor;

	return cursor->sent > cursor->received ||
	       (is_anything_owed() &&
		cursor->sent - cursor->released <= crowd.rx.capacity / 2);
}

static void leave(struct member *member)
{
	/* A child would keep it open. */
	kill_heir();
	if (member->lane.ring)
		lane_close(&member->lane);
	judge(close(member->fd));
	member->left = true;
}

void close_crowd(void)
{
	if (!crowd.rx.ring)
		return;
	kill_heir();
	receiver_close(&crowd.rx);
	for (size_t i = 0; i < MEMBERS; i++)
		if (crowd.members[i].badge && !crowd.members[i].left)
			leave(&crowd.members[i]);
	if (crowd.epoll)
		judge(close(crowd.epoll));
	free(crowd.held);
	memset(&crowd, 0, sizeof(crowd));
}

static void make_crowd(void)
{
	crowd.scans = !one_in(3);
	crowd.rx = receiver_make(crowd.scans ? 0 : BSLICE_CHANNEL_BYTES,
				 PAGE << below(2));
	crowd.held = zalloc(crowd.rx.capacity);
	verdict(bs_set_option(crowd.rx.fd, BSLICE_OPTION_NOTICES, 1));
	verdict(bs_set_option(crowd.rx.fd, BSLICE_OPTION_NUL, one_in(2)));
	if (one_in(2))
		crowd.epoll = edge_watch(crowd.rx.fd, EPOLLIN);
}

/* Makes the channel and fills the slot if need be. NULL if the slot's member has left. */
static struct member *draw_member(void)
{
	struct member *member = &crowd.members[below(MEMBERS)];

	if (!crowd.rx.ring)
		make_crowd();
	if (!member->badge) {
		*member = (struct member){ .badge = ++crowd.badges };
		member->fd =
			verdict(bs_make_sender(crowd.rx.fd, member->badge));
		judge(fcntl(member->fd, F_SETFL, O_NONBLOCK));
	}
	return member->left ? NULL : member;
}

static uint64_t draw_tag(const struct member *member, size_t most)
{
	size_t len = one_in(6) ? most : below(one_in(2) ? 130 : most);

	return member->sent << 32 | len;
}

static void op_send_by_call(void)
{
	struct member *member = draw_member();

	for (int left = 1 + below(3); member && left; left--) {
		uint64_t tag = draw_tag(member, crowd.rx.capacity * 5 / 8);
		struct bslice_span text = span_mem(text_of(member->badge, tag),
						   (uint32_t)tag);

		must_fail(member->cut_off, EPIPE);
		may_fail(is_anything_owed() || crowd.rx.cursor->released !=
						       crowd.rx.cursor->sent,
			 EAGAIN);
		member->sent += verdict(bs_send(member->fd, text, tag)) > 0;
	}
}

static void op_send_by_lane(void)
{
	struct member *member = draw_member();

	if (!member || member->cut_off)
		return;
	if (!member->lane.ring)
		member->lane = lane_make(member->fd, PAGE << below(3));
	for (int left = 1 + below(6); left; left--) {
		uint64_t tag = draw_tag(member, member->lane.max_len);

		may_fail(member->received < member->sent, EAGAIN);
		member->sent += !verdict(
			lane_send(&member->lane, text_of(member->badge, tag),
				  (uint32_t)tag, tag, BSLICE_NOWAIT));
	}
}

static struct member *member_with(uint64_t badge)
{
	for (size_t i = 0; badge && i < MEMBERS; i++)
		if (crowd.members[i].badge == badge)
			return &crowd.members[i];
	fail("a record has the badge of nobody");
}

static void check_record(const struct bslice_record *record)
{
	struct member *member = member_with(record->badge);
	struct bslice_facts facts = {};
	uint8_t *text;

	if (record->flags) {
		CHECK(record->flags, BSLICE_RECORD_GONE);
		CHECK(member->left, true);
		CHECK(member->received, member->sent);
		member->badge = 0;
		return;
	}
	CHECK(member->received < member->sent, true);
	CHECK(record->tag, member->received++ << 32 | record->len);
	text = text_of(record->badge, record->tag);
	if (crowd.scans)
		facts = facts_of(text, record->len);
	check_facts(&record->facts, &facts);
	if (!record->attached)
		check_bytes((const uint8_t *)(record + 1), text, record->len);
}

/* A receiver that was entitled to sleep in epoll must have had its edge by now. */
static void wake_up(void)
{
	const struct bslice_cursor *cursor = crowd.rx.cursor;
	bool slept = crowd.waited ||
		     (crowd.saw_none && cursor->released == cursor->received);

	if (crowd.epoll && slept && can_receive())
		CHECK(next_edge(crowd.epoll), EPOLLIN);
	while (crowd.epoll && can_receive() && next_edge(crowd.epoll))
		;
	crowd.saw_none = crowd.waited = false;
}

static bool receive_one(void)
{
	struct receiver *rx = &crowd.rx;
	int err;

	must_fail(!is_anybody_here(), EPIPE);
	must_fail(is_anybody_here() && !is_anything_owed(), EAGAIN);
	may_fail(is_anybody_here() && !can_receive(), EAGAIN);
	err = verdict(receive(rx, BSLICE_NOWAIT));
	crowd.waited = err == -EAGAIN;
	if (err)
		return false;
	CHECK(rx->cursor->sent - rx->cursor->released <= rx->capacity, true);
	check_record(rx->record);
	for (size_t i = 0; i < rx->record->size; i += RECORD)
		memcpy(crowd.held + (rx->position + i) % rx->capacity,
		       (const char *)rx->record + i, RECORD);
	return true;
}

/* Releases some of the held messages, which must be as they were. */
static void op_release(void)
{
	struct receiver *rx = &crowd.rx;
	uint64_t end;

	if (!rx->ring)
		return;
	for (end = rx->cursor->released; end < rx->cursor->received;
	     end += RECORD)
		check_bytes((uint8_t *)rx->ring + end % rx->capacity,
			    (uint8_t *)crowd.held + end % rx->capacity, RECORD);
	end = rx->cursor->released;
	while (end < rx->cursor->received && !one_in(6))
		end += ((struct bslice_record *)(rx->ring + end % rx->capacity))
			       ->size;
	rx->cursor->released = end;
	if (end >= rx->cursor->notify_at)
		verdict(bs_notify(rx->fd));
}

static void op_receive(void)
{
	bool holds = one_in(2), may_wait = one_in(2);

	if (!crowd.rx.ring)
		return;
	wake_up();
	for (int left = 1 + below(12); left && receive_one(); left--) {
		if (!may_wait &&
		    crowd.rx.cursor->sent == crowd.rx.cursor->received) {
			crowd.saw_none = true;
			break;
		}
		if (!holds)
			op_release();
	}
}

static void op_leave(void)
{
	struct member *member = draw_member();

	if (member)
		leave(member);
}

/* What it has in the ring stays, and the rest is dropped. */
static void op_cut_off(void)
{
	struct member *member = draw_member();
	struct bslice_cut_off_args args = { .size = sizeof(args) };
	const struct receiver *rx = &crowd.rx;
	const struct bslice_record *record;

	if (!member)
		return;
	args.badge = member->badge;
	judge(ioctl(rx->fd, BSLICE_IOC_CUT_OFF, &args));
	member->cut_off = true;
	member->sent = member->received;
	for (uint64_t at = rx->cursor->received; at < rx->cursor->sent;
	     at += record->size) {
		record = (const void *)(rx->ring + at % rx->capacity);
		member->sent += record->badge == member->badge;
	}
}

static void op_poll(void)
{
	struct member *member = draw_member();
	bool readable = can_receive();

	if (member)
		CHECK(!!(verdict(poll_events(member->fd, POLLOUT, 0)) &
			 POLLERR),
		      member->cut_off);
	if (one_in(2))
		CHECK(verdict(poll_events(crowd.rx.fd, 0, 0)) & ~POLLHUP, 0);
	else if (readable || !is_anything_owed())
		CHECK(verdict(poll_events(crowd.rx.fd, POLLIN, 0)),
		      readable ? POLLIN : 0);
}

const struct operation crowd_ops[] = {
	{ "crowd_send_by_call", op_send_by_call, 120 },
	{ "crowd_send_by_lane", op_send_by_lane, 160 },
	{ "crowd_receive", op_receive, 280 },
	{ "crowd_release", op_release, 80 },
	{ "crowd_leave", op_leave, 50 },
	{ "crowd_cut_off", op_cut_off, 6 },
	{ "crowd_poll", op_poll, 40 },
	{ "crowd_close", close_crowd, 2 },
	{},
};
