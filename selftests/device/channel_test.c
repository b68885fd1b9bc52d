// SPDX-License-Identifier: GPL-2.0-only
/* Channels within one process: messages, options, closing and the two ends as files. */
#include "channels.h"
#include "fixture.h"

#include <poll.h>
#include <sys/sendfile.h>

#define CAPACITY (64 * KIB)
#define MAX_COPY (CAPACITY / 2 - RECORD)

static struct receiver rx;
static int tx;

static void open_channel(__u32 flags)
{
	rx = receiver_make(flags, CAPACITY);
	tx = MUST(bs_make_sender(rx.fd, 42));
}

static struct bslice_facts facts_of(const void *data, size_t len)
{
	struct bslice_facts facts;

	MUST(bs_scan(dev, span_mem(data, len), &facts));
	return facts;
}

TEST_F(bslice, a_message_has_its_bytes_facts_tag_and_badge)
{
	open_channel(0);
	ASSERT_EQ(1, bs_send(tx, span_str("héllo \xff"), UINT64_MAX - 1));
	ASSERT_EQ(0, receive(&rx, BSLICE_NOWAIT));
	EXPECT_EQ(8, rx.record->len);
	EXPECT_EQ(0, memcmp(rx.bytes, "héllo \xff", 8));
	EXPECT_EQ(UINT64_MAX - 1, rx.record->tag);
	EXPECT_EQ(42, rx.record->badge);
	EXPECT_EQ(0, rx.record->attached);
	EXPECT_EQ(2 * RECORD, rx.record->size);
	expect_facts(_metadata,
		     (struct bslice_facts){ 7, 7, 0, BSLICE_KIND_UCS2 },
		     rx.record->facts);
	EXPECT_EQ(-EAGAIN, receive(&rx, BSLICE_NOWAIT));
}

TEST_F(bslice, sizes_are_rounded_and_reported)
{
	int receiver = bs_make_channel(dev, BSLICE_CHANNEL_BYTES, 3 * PAGE, 0);
	int sender = bs_make_sender(receiver, 5);
	struct bslice_channel_info_args info;

	ASSERT_EQ(1, bs_send(sender, span_str("x"), 0));
	info = bs_channel_info(receiver);
	EXPECT_EQ(4 * PAGE, info.capacity);
	EXPECT_EQ(2 * PAGE - RECORD, info.max_copy);
	EXPECT_EQ(BSLICE_LEN_MAX, info.max_len);
	EXPECT_EQ(BSLICE_CHANNEL_BYTES, info.options);
	EXPECT_EQ(1, info.senders);
	EXPECT_EQ(2 * RECORD, info.queued);
	EXPECT_EQ(1, counter("channels"));

	info = bs_channel_info(sender);
	EXPECT_EQ(bs_info(receiver).id, info.id);
	EXPECT_EQ(5, info.badge);
	EXPECT_EQ(0, info.senders + info.queued);
	EXPECT_EQ(PAGE,
		  bs_channel_info(bs_make_channel(dev, 0, 1, 0)).capacity);
	EXPECT_EQ(MIB, bs_channel_info(bs_make_channel(dev, 0, 0, 0)).capacity);
	EXPECT_EQ(
		4 * MIB,
		bs_channel_info(bs_make_channel(dev, 0, 16 * MIB, 0)).max_copy);

	EXPECT_EQ(5, read_field(proc_path("fdinfo", sender), "bslice-badge:"));
	EXPECT_EQ(2 * RECORD,
		  read_field(proc_path("fdinfo", receiver), "bslice-queued:"));
}

TEST_F(bslice, an_empty_message_is_one)
{
	open_channel(BSLICE_CHANNEL_VALID_ONLY);
	ASSERT_EQ(1, bs_send(tx, (struct bslice_span){}, 3));
	ASSERT_EQ(0, receive(&rx, BSLICE_NOWAIT));
	EXPECT_EQ(RECORD, rx.record->size);
	EXPECT_EQ(0, rx.record->len);
	EXPECT_EQ(3, rx.record->tag);
	EXPECT_EQ(1, rx.record->facts.valid);
	EXPECT_EQ(0, bs_send_items(tx, NULL, 0, 0));
}

/* The first message of each pair ends that many records before the ring does. */
TEST_F(bslice, messages_are_contiguous_at_the_end_of_the_ring)
{
	char *text = repeated("a世😀", MAX_COPY);

	for (size_t short_by = 0; short_by < 4; short_by++) {
		size_t len = MAX_COPY - short_by * RECORD;

		open_channel(0);
		ASSERT_EQ(1, bs_send(tx, span_mem(text, MAX_COPY), 0));
		ASSERT_EQ(1, bs_send(tx, span_mem(text, len), 0));
		EXPECT_EQ(CAPACITY - short_by * RECORD, rx.cursor->sent);
		EXPECT_TRUE(receives(&rx, text, MAX_COPY));
		EXPECT_TRUE(receives(&rx, text, len));
		ASSERT_EQ(1, bs_send(tx, span_mem(text, 1001), 0));
		EXPECT_TRUE(receives(&rx, text, 1001));
		expect_facts(_metadata, facts_of(text, 1001), rx.record->facts);
	}
}

TEST_F(bslice, parts_are_gathered_and_may_split_a_rune)
{
	struct bslice_send_item items[40] = {
		{ span_str("a\xe4"), 7, BSLICE_ITEM_MORE },
		{ span_fd(slice_from("\xb8")), 0, BSLICE_ITEM_MORE },
		{ span_fd(string_from("\x96!")) },
		{ span_str("next"), 8 },
	};

	open_channel(BSLICE_CHANNEL_VALID_ONLY);
	ASSERT_EQ(2, bs_send_items(tx, items, 4, 0));
	EXPECT_TRUE(receives_text(&rx, "a世!"));
	EXPECT_EQ(7, rx.record->tag);
	EXPECT_EQ(3, rx.record->facts.runes);
	EXPECT_TRUE(receives_text(&rx, "next"));

	items[1].tag = 1;
	EXPECT_EQ(-EOPNOTSUPP, bs_send_items(tx, items, 4, 0));
	for (size_t i = 0; i < ARRAY_SIZE(items); i++)
		items[i] = (struct bslice_send_item){
			span_str("é"), 0, i < 39 ? BSLICE_ITEM_MORE : 0
		};
	ASSERT_EQ(1, bs_send_items(tx, items, ARRAY_SIZE(items), 0));
	EXPECT_TRUE(receives(&rx, repeated("é", 80), 80));
}

TEST_F(bslice, a_batch_stops_at_the_first_failure)
{
	struct bslice_send_item *items = (void *)scratch(2 * PAGE);
	size_t count = PAGE / sizeof(*items) < 100 ? PAGE / sizeof(*items) :
						     100;

	open_channel(0);
	ASSERT_EQ(0, mprotect((char *)items + PAGE, PAGE, PROT_NONE));
	items = (struct bslice_send_item *)((char *)items + PAGE) - count;
	for (size_t i = 0; i < count; i++)
		items[i] = (struct bslice_send_item){ span_str("item"), i };
	EXPECT_EQ(count, bs_send_items(tx, items, count + 5, 0));
	items[20].src = span_mem(NULL, 1);
	EXPECT_EQ(20, bs_send_items(tx, items, count, 0));
	EXPECT_EQ(-EFAULT, bs_send_items(tx, items + 20, count - 20, 0));
	for (size_t i = 0; i < count + 20; i++) {
		ASSERT_TRUE(receives_text(&rx, "item"));
		ASSERT_EQ(i % count, rx.record->tag);
	}
	EXPECT_EQ(-EAGAIN, receive(&rx, BSLICE_NOWAIT));
}

TEST_F(bslice, known_facts_are_not_found_again)
{
	int valid = string_of(repeated("é", 20000), 20000),
	    bad = string_from("ab\xff");
	int64_t scanned = counter("scanned");

	open_channel(0);
	ASSERT_EQ(1, bs_send(tx, span_fd(valid), 0));
	ASSERT_EQ(1, bs_send(tx, span_fd(bad), 0));
	EXPECT_EQ(scanned, counter("scanned"));
	/* This builds the index. */
	bs_facts(MUST(bs_string(dev, span_part(valid, 0, 19998))));
	scanned = counter("scanned");
	ASSERT_EQ(1, bs_send(tx, span_part(valid, 1, 19999), 0));
	EXPECT_GT(scanned + 5 * KIB, counter("scanned"));

	ASSERT_EQ(0, receive(&rx, 0));
	expect_facts(_metadata, bs_facts(valid), rx.record->facts);
	ASSERT_EQ(0, receive(&rx, 0));
	expect_facts(_metadata, bs_facts(bad), rx.record->facts);
	ASSERT_EQ(0, receive(&rx, 0));
	expect_facts(_metadata, facts_of(rx.bytes, 19999), rx.record->facts);
}

TEST_F(bslice, copying_a_window_builds_no_index)
{
	int string = string_of(repeated("é", MIB), MIB);
	int64_t bytes;

	open_channel(0);
	bytes = counter("bytes");
	ASSERT_EQ(1, bs_send(tx, span_part(string, 1, 20000), 0));
	EXPECT_EQ(bytes, counter("bytes"));
	ASSERT_EQ(0, receive(&rx, 0));
	expect_facts(_metadata, facts_of(rx.bytes, 20000), rx.record->facts);
}

TEST_F(bslice, a_bytes_channel_scans_nothing)
{
	int64_t scanned = counter("scanned");

	open_channel(BSLICE_CHANNEL_BYTES);
	ASSERT_EQ(1, bs_send(tx, span_str("\xff\xfe"), 0));
	ASSERT_EQ(3, write(tx, "abc", 3));
	ASSERT_EQ(1, bs_attach(tx, span_fd(frozen_of(pattern(PAGE), PAGE)), 0));
	EXPECT_TRUE(receives_text(&rx, "\xff\xfe"));
	expect_facts(_metadata, (struct bslice_facts){}, rx.record->facts);
	EXPECT_TRUE(receives_text(&rx, "abc"));
	EXPECT_EQ(scanned, counter("scanned"));
}

TEST_F(bslice, valid_only_refuses_with_the_offset)
{
	char *text = repeated("a", CAPACITY);
	const struct bslice_send_item bad[] = {
		{ span_mem(text, 200) },
		{ span_fd(string_of(memset(text + 100, 0xe4, 1) - 100, 200)) },
		{ span_mem(text, CAPACITY) },
		{ span_fd(frozen_of(text, 2000)), 0, BSLICE_ITEM_ATTACH },
	};

	open_channel(BSLICE_CHANNEL_VALID_ONLY);
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		struct bslice_send_args args = { .items = (uintptr_t)&bad[i],
						 .count = 1 };

		EXPECT_EQ(-EILSEQ, bs_call(tx, SEND, &args));
		EXPECT_EQ(100, args.first_invalid);
	}
	EXPECT_EQ(-EILSEQ, sys(write(tx, "\xc3", 1)));
	EXPECT_EQ(-EBADFD, bs_attach(tx, span_fd(slice_from("may change")), 0));
	EXPECT_EQ(-EAGAIN, receive(&rx, BSLICE_NOWAIT));
	ASSERT_EQ(1, bs_send(tx, span_str("good"), 0));
	EXPECT_TRUE(receives_text(&rx, "good"));
}

TEST_F(bslice, the_longest_message_binds_copies_and_attachments)
{
	int receiver = bs_make_channel(dev, 0, 0, 5),
	    sender = bs_make_sender(receiver, 0);

	EXPECT_EQ(1, bs_send(sender, span_str("12345"), 0));
	EXPECT_EQ(-EMSGSIZE, bs_send(sender, span_str("123456"), 0));
	EXPECT_EQ(-EMSGSIZE, sys(write(sender, "123456", 6)));
	EXPECT_EQ(-EMSGSIZE,
		  bs_attach(sender, span_fd(string_from("123456")), 0));
	EXPECT_EQ(-EMSGSIZE, bs_send(sender, span_mem(NULL, 1ULL << 30), 0));
	EXPECT_EQ(2 * RECORD, bs_channel_info(receiver).queued);
}

TEST_F(bslice, a_copy_allocates_nothing)
{
	struct counters before;

	open_channel(0);
	before = counters_now();
	EXPECT_LT(0, fill_channel(tx, 3000));
	expect_counters(_metadata, before);
}

TEST_F(bslice, a_message_stays_until_it_is_released)
{
	open_channel(0);
	ASSERT_EQ(1, bs_send(tx, span_str("kept"), 0));
	ASSERT_EQ(0, receive(&rx, 0));
	EXPECT_EQ(CAPACITY / RECORD - 2, fill_channel(tx, 0));
	EXPECT_EQ(0, memcmp(rx.bytes, "kept", 4));
	release(&rx);
	EXPECT_EQ(2, fill_channel(tx, 0));
}

TEST_F(bslice, a_badge_is_kept_by_copies_and_cannot_be_chosen)
{
	int copies[3];

	open_channel(0);
	copies[0] = bs_narrow(tx, 0);
	copies[1] = reopen(tx, O_WRONLY | O_TRUNC);
	copies[2] = dup(tx);
	EXPECT_EQ(-EBADFD, bs_make_sender(tx, 1));
	EXPECT_EQ(-EBADFD, bs_narrow(rx.fd, 0));
	close(tx);
	for (size_t i = 0; i < ARRAY_SIZE(copies); i++) {
		ASSERT_EQ(2, write(copies[i], "hi", 2));
		EXPECT_TRUE(receives_text(&rx, "hi"));
		EXPECT_EQ(42, rx.record->badge);
		EXPECT_EQ(-EAGAIN, receive(&rx, BSLICE_NOWAIT));
		close(copies[i]);
	}
	EXPECT_EQ(-EPIPE, receive(&rx, 0));
}

TEST_F(bslice, a_sender_cannot_see_the_ring)
{
	char byte;
	int both;

	open_channel(0);
	ASSERT_EQ(1, bs_send(tx, span_str("secret"), 0));
	both = MUST(reopen(tx, O_RDWR));
	EXPECT_EQ(-EBADF, sys(read(tx, &byte, 1)));
	EXPECT_EQ(-EINVAL, sys(read(both, &byte, 1)));
	EXPECT_EQ(-EACCES,
		  try_map(tx, BSLICE_RING_OFFSET, PAGE, PROT_READ, MAP_SHARED));
	EXPECT_EQ(-ENODEV, try_map(both, BSLICE_RING_OFFSET, PAGE, PROT_READ,
				   MAP_SHARED));
	EXPECT_EQ(-ENODEV, try_map(both, 0, PAGE, PROT_READ, MAP_PRIVATE));
	EXPECT_EQ(-ENOTTY, bs_ioctl(both, FIONREAD, &both));
}

TEST_F(bslice, the_receiver_cannot_write_the_ring)
{
	size_t ring = BSLICE_RING_OFFSET;

	open_channel(0);
	ASSERT_EQ(1, bs_send(tx, span_str("fixed"), 0));
	EXPECT_EQ(-EACCES, try_map(rx.fd, ring, PAGE, PROT_RW, MAP_SHARED));
	EXPECT_EQ(-EACCES, sys(mprotect(rx.ring, PAGE, PROT_RW)));
	EXPECT_EQ(-EIO, force_write(rx.ring + RECORD, 'x'));
	EXPECT_EQ(-ENXIO, try_map(rx.fd, ring + PAGE, 2 * CAPACITY, PROT_READ,
				  MAP_SHARED));
	EXPECT_EQ(-ENXIO,
		  try_map(rx.fd, ring - PAGE, PAGE, PROT_READ, MAP_SHARED));
	EXPECT_EQ(-ENXIO, try_map(rx.fd, 0, 2 * PAGE, PROT_RW, MAP_SHARED));
	EXPECT_EQ(-EINVAL, sys(write(rx.fd, "x", 1)));
	EXPECT_TRUE(receives_text(&rx, "fixed"));
}

TEST_F(bslice, write_and_read_move_one_message)
{
	struct iovec parts[] = { { "one ", 4 }, { "message", 7 } };
	char *large = pattern(3 * CAPACITY), *buf = scratch(3 * CAPACITY);
	struct stat st;
	int ready;

	open_channel(0);
	ASSERT_EQ(11, writev(tx, parts, 2));
	ASSERT_EQ(3 * CAPACITY, write(tx, large, 3 * CAPACITY));
	ASSERT_EQ(1, write(tx, "z", 1));
	ASSERT_EQ(0, ioctl(rx.fd, FIONREAD, &ready));
	EXPECT_EQ(11, ready);
	EXPECT_EQ(-EMSGSIZE, sys(read(rx.fd, buf, 10)));
	EXPECT_EQ(-EFAULT, sys(read(rx.fd, rx.ring, 11)));
	EXPECT_EQ(11, read(rx.fd, buf, 100));
	EXPECT_STREQ("one message", buf);
	EXPECT_EQ(-EMSGSIZE, sys(read(rx.fd, buf, CAPACITY)));
	EXPECT_EQ(3 * CAPACITY, read(rx.fd, buf, 3 * CAPACITY));
	EXPECT_EQ(0, memcmp(buf, large, 3 * CAPACITY));
	EXPECT_EQ(0, counter("strings"));
	EXPECT_TRUE(receives_text(&rx, "z"));

	ASSERT_EQ(0, ioctl(rx.fd, FIONREAD, &ready));
	EXPECT_EQ(0, ready);
	ASSERT_EQ(0, fcntl(rx.fd, F_SETFL, O_NONBLOCK));
	EXPECT_EQ(-EAGAIN, sys(read(rx.fd, buf, 100)));
	EXPECT_EQ(-EINVAL, sys(sendfile(tx, string_from("text"), NULL, 4)));
	EXPECT_EQ(-ESPIPE, sys(lseek(tx, 0, SEEK_SET)));
	ASSERT_EQ(0, fstat(tx, &st));
	EXPECT_TRUE(S_ISFIFO(st.st_mode));
	close(tx);
	EXPECT_EQ(0, read(rx.fd, buf, 100));
}

TEST_F(bslice, end_of_file_comes_after_the_last_message)
{
	rx = receiver_make(0, CAPACITY);
	EXPECT_EQ(-EAGAIN, receive(&rx, BSLICE_NOWAIT));
	EXPECT_EQ(0, poll_events(rx.fd, POLLIN, 0));
	tx = bs_make_sender(rx.fd, 0);
	ASSERT_EQ(1, bs_send(tx, span_str("last"), 0));
	close(tx);
	EXPECT_EQ(POLLIN, poll_events(rx.fd, POLLIN, 0));
	EXPECT_EQ(POLLHUP, poll_events(rx.fd, 0, 0));
	EXPECT_TRUE(receives_text(&rx, "last"));
	EXPECT_EQ(POLLHUP, poll_events(rx.fd, POLLIN, 0));
	EXPECT_EQ(-EPIPE, receive(&rx, 0));
	ASSERT_LE(0, bs_make_sender(rx.fd, 0));
	EXPECT_EQ(-EAGAIN, receive(&rx, BSLICE_NOWAIT));
}

TEST_F(bslice, without_a_receiver_a_send_is_epipe_and_the_ring_is_freed)
{
	open_channel(0);
	fill_channel(tx, 100);
	receiver_close(&rx);
	EXPECT_EQ(0, counter("arrays"));
	EXPECT_EQ(-EPIPE, bs_send(tx, span_str("late"), 0));
	EXPECT_EQ(-EPIPE, sys(write(tx, "late", 4)));
	EXPECT_EQ(-EPIPE, bs_send(tx, span_mem(scratch(MIB), MIB), 0));
	EXPECT_EQ(-EPIPE, bs_attach(tx, span_fd(string_from("late")), 0));
	EXPECT_EQ(POLLERR | POLLOUT, poll_events(tx, POLLOUT, 0));
	EXPECT_EQ(-EPIPE, bs_send(bs_narrow(tx, 0), span_str("late"), 0));
}

static void use_with_any_cursor(struct __test_metadata *_metadata, char *buf)
{
	int64_t ret = bs_try_send(tx, span_mem(buf, 500));
	int ready;

	ASSERT_TRUE(ret == 1 || ret == -EAGAIN);
	ret = bs_attach(tx, span_str("attached"), 0);
	ASSERT_TRUE(ret == 1 || ret == -EAGAIN);
	ret = bs_wait(rx.fd, BSLICE_NOWAIT, 0);
	ASSERT_TRUE(!ret || ret == -EAGAIN || ret == -EPROTO);
	ret = sys(read(rx.fd, buf + CAPACITY, CAPACITY));
	ASSERT_TRUE(ret >= 0 || ret == -EAGAIN || ret == -EPROTO);
	ASSERT_TRUE(!ioctl(rx.fd, FIONREAD, &ready) || errno == EPROTO);
	poll_events(rx.fd, POLLIN, 0);
	ASSERT_GE(CAPACITY, bs_channel_info(rx.fd).queued);
}

/* The messages hold records, so that a cursor in the middle of one finds a forgery. */
TEST_F(bslice, garbage_in_the_cursor_hurts_only_its_channel)
{
	struct receiver other = receiver_make(0, CAPACITY);
	int other_tx = bs_make_sender(other.fd, 0);
	char *buf = scratch(2 * CAPACITY);
	struct prng prng = { 1 };

	open_channel(0);
	ASSERT_EQ(0, fcntl(rx.fd, F_SETFL, O_NONBLOCK));
	for (int i = 0; i < 1500; i++) {
		__u64 sent = rx.cursor->sent,
		      *field = i % 2 ? &rx.cursor->received :
				       &rx.cursor->released;
		struct bslice_record forged = { 1U << prng_below(&prng, 32),
						prng_below(&prng, 2),
						prng_next(&prng) >>
							prng_below(&prng, 64) };

		for (size_t at = 0; at < 512; at += RECORD)
			memcpy(buf + at, &forged, RECORD);
		*field = sent - prng_below(&prng, 12) * RECORD;
		if (i % 7 == 0)
			*field += prng_next(&prng) >> prng_below(&prng, 64);
		if (i % 50 == 0)
			prng_fill(&prng, rx.cursor, PAGE);
		use_with_any_cursor(_metadata, buf);
	}
	ASSERT_EQ(1, bs_send(other_tx, span_str("fine"), 0));
	EXPECT_TRUE(receives_text(&other, "fine"));
}

TEST_HARNESS_MAIN
