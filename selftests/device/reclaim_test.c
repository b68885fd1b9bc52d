// SPDX-License-Identifier: GPL-2.0-only
/* Taking a frozen array back: never while a reader has it, and showing nothing old. */
#include "channels.h"
#include "fixture.h"

#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/epoll.h>

#define CAP (4 * PAGE + 100)
#define LONG_WAIT_MS 60000
#define OLD 'S'

/* What a reader keeps of a string. Letting go closes and unmaps all of it. */
struct hold {
	int fds[2];
	char *map;
	pid_t child;
};

static struct hold hold_string(int string)
{
	return (struct hold){ { MUST(bs_narrow(string, 0)) } };
}

static struct hold hold_substring(int string)
{
	return (struct hold){ { MUST(bs_reslice(string, 0, 100, 100)) } };
}

static struct hold hold_reopened(int string)
{
	return (struct hold){ { MUST(reopen(string, O_RDONLY)) } };
}

static struct hold hold_mapping(int string)
{
	return (struct hold){ .map = map_shared(string, 0, PAGE, PROT_READ) };
}

static struct hold hold_private_mapping(int string)
{
	return (struct hold){ .map = must_map(string, PAGE, PROT_RW,
					      MAP_PRIVATE) };
}

static struct hold hold_spliced_page(int string)
{
	int ends[2];

	MUST(sys(pipe(ends)));
	MUST(sys(splice(string, &(loff_t){ 0 }, ends[1], NULL, 100, 0)));
	return (struct hold){ { replacing(ends[1], ends[0]) } };
}

static struct hold hold_pin(int string)
{
	char *map = map_shared(string, 0, PAGE, PROT_READ);
	struct hold hold = { { MUST(pin(map)) } };

	MUST(sys(munmap(map, PAGE)));
	return hold;
}

static struct hold hold_in_socket(int string)
{
	struct hold hold = {};

	MUST(sys(socketpair(AF_UNIX, SOCK_STREAM, 0, hold.fds)));
	MUST(send_fd(hold.fds[1], string));
	return hold;
}

static struct hold hold_in_channel(int string)
{
	struct hold hold = { { MUST(bs_make_channel(dev, 0, PAGE, 0)) } };

	hold.fds[1] = MUST(bs_make_sender(hold.fds[0], 0));
	MUST(bs_attach(hold.fds[1], span_fd(string), 0));
	return hold;
}

/* The child keeps only the mapping that it inherited. */
static struct hold hold_in_child(int string)
{
	struct hold hold = hold_mapping(string);

	hold.child = MUST(sys(fork()));
	if (!hold.child) {
		closefrom(3);
		raise(SIGSTOP);
		_exit(0);
	}
	MUST(sys(waitpid(hold.child, NULL, WUNTRACED)));
	MUST(sys(munmap(hold.map, PAGE)));
	hold.map = NULL;
	return hold;
}

static void let_go(struct hold hold)
{
	for (int i = 0; i < 2 && hold.fds[i]; i++)
		MUST(sys(close(hold.fds[i])));
	if (hold.map)
		MUST(sys(munmap(hold.map, PAGE)));
	if (hold.child)
		kill_and_reap(hold.child);
}

/* clang-format off */
COUNTING_FIXTURE(reader);

FIXTURE_VARIANT(reader) {
	struct hold (*take)(int string);
};

FIXTURE_VARIANT_ADD(reader, string) { hold_string };
FIXTURE_VARIANT_ADD(reader, substring) { hold_substring };
FIXTURE_VARIANT_ADD(reader, reopened) { hold_reopened };
FIXTURE_VARIANT_ADD(reader, mapping) { hold_mapping };
FIXTURE_VARIANT_ADD(reader, private_mapping) { hold_private_mapping };
FIXTURE_VARIANT_ADD(reader, spliced_page) { hold_spliced_page };
FIXTURE_VARIANT_ADD(reader, pin) { hold_pin };
FIXTURE_VARIANT_ADD(reader, in_socket) { hold_in_socket };
FIXTURE_VARIANT_ADD(reader, in_channel) { hold_in_channel };
FIXTURE_VARIANT_ADD(reader, in_child) { hold_in_child };
/* clang-format on */

TEST_F(reader, keeps_the_claim_waiting)
{
	int slice = slice_of(pattern(CAP), CAP),
	    string = bs_freeze_and_claim(slice);
	struct epoll_event event = { EPOLLIN | EPOLLET };
	struct hold hold = variant->take(string);
	int epoll = epoll_create1(0);

	close(string);
	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, slice, &event));
	EXPECT_EQ(-EBUSY, bs_reclaim(slice));
	EXPECT_EQ(0, epoll_wait(epoll, &event, 1, 40));
	EXPECT_EQ(-EBADF, sys(pwrite(slice, "x", 1, 0)));
	let_go(hold);
	EXPECT_EQ(1, epoll_wait(epoll, &event, 1, LONG_WAIT_MS));
	EXPECT_EQ(0, bs_reclaim(slice));
}

struct race {
	struct hold (*take)(int string);
	int string, slice;
	atomic_bool breached;
};

/* Swaps the string for the other hold, which must leave no gap for the owner. */
static void *run_reader(void *arg)
{
	struct race *race = arg;
	struct hold hold = race->take(race->string);

	close(race->string);
	sched_yield();
	race->breached = bs_info(race->slice).state != BSLICE_STATE_CLAIMED;
	let_go(hold);
	return NULL;
}

TEST_F(reader, wins_any_race_with_the_owner)
{
	int slice = bs_make(dev, 0, CAP), ret;

	for (int round = 0; round < 20; round++) {
		struct race race = { variant->take, .slice = slice };
		pthread_t thread;

		ASSERT_EQ(0, bs_set_len(slice, CAP));
		race.string = MUST(bs_freeze_and_claim(slice));
		ASSERT_EQ(0, pthread_create(&thread, NULL, run_reader, &race));
		while ((ret = bs_reclaim(slice)) == -EBUSY)
			sched_yield();
		ASSERT_EQ(0, ret);
		ASSERT_EQ(0, pthread_join(thread, NULL));
		ASSERT_FALSE(race.breached);
	}
}

TEST_F(bslice, the_same_memory_comes_back_with_a_new_identity)
{
	int slice = slice_of(repeated("S", CAP), CAP);
	struct bslice_query_args before = bs_info(slice), after;
	int64_t bytes = counter("bytes");
	char *map, id[32];

	EXPECT_EQ(-EACCES, bs_reclaim(slice));
	EXPECT_EQ(0, try_map(slice, 0, PAGE, PROT_READ, MAP_SHARED));
	close(bs_freeze_and_claim(slice));
	EXPECT_EQ(BSLICE_STATE_CLAIMED, bs_info(slice).state);
	EXPECT_TRUE(file_has(proc_path("fdinfo", slice),
			     "bslice-state:\tclaimed\n"));
	EXPECT_EQ(POLLIN, poll_events(slice, POLLIN | POLLOUT, 0));
	ASSERT_EQ(0, bs_reclaim(slice));
	EXPECT_EQ(-EACCES, bs_reclaim(slice));

	after = bs_info(slice);
	EXPECT_EQ(0, after.len + after.state);
	EXPECT_EQ(CAP, after.cap);
	EXPECT_EQ(BSLICE_RIGHTS_ALL, after.rights);
	EXPECT_LT(before.array_id, after.array_id);
	EXPECT_EQ(bytes, counter("bytes"));
	map = map_shared(slice, 0, CAP, PROT_RW);
	EXPECT_TRUE(filled(map, OLD, CAP));
	sprintf(id, " %llu ", after.array_id);
	EXPECT_TRUE(file_has("/proc/self/maps", id));
}

TEST_F(bslice, only_the_claiming_handle_has_the_claim)
{
	int slice = slice_from("text"), plain = slice_from("text"),
	    copied = slice_from("text"), alias;
	struct bslice_freeze_args or_copy = { .flags = BSLICE_FREEZE_CLAIM |
						       BSLICE_FREEZE_OR_COPY };

	close(bs_freeze(plain));
	EXPECT_EQ(-EACCES, bs_reclaim(plain));
	ASSERT_NE(NULL, map_shared(copied, 0, 4, PROT_RW));
	EXPECT_LE(0, bs_call(copied, FREEZE, &or_copy));
	EXPECT_EQ(-EACCES, bs_reclaim(copied));

	close(bs_freeze_and_claim(slice));
	alias = bs_reslice(slice, 0, 4, 4);
	EXPECT_EQ(-EBUSY, bs_reclaim(slice));
	EXPECT_EQ(POLLIN, poll_events(replacing(slice, reopen(slice, O_RDONLY)),
				      POLLIN, 0));
	EXPECT_EQ(-EACCES, bs_reclaim(alias));

	slice = slice_from("text");
	slice = replacing(slice, bs_reslice(slice, 0, 3, 3));
	EXPECT_EQ(-ERANGE, bs_freeze_and_claim(slice));
	EXPECT_LE(0, bs_freeze_and_claim(dev));
	EXPECT_EQ(0, bs_reclaim(dev));
}

TEST_F(bslice, an_o_path_descriptor_holds_nothing_and_gets_nothing)
{
	int slice = slice_from("first"), string = bs_freeze_and_claim(slice);
	int path = replacing(string, reopen(string, O_PATH));

	ASSERT_EQ(0, bs_reclaim(slice));
	EXPECT_EQ(-ENXIO, reopen(path, O_RDONLY));
}

TEST_F(bslice, a_read_only_file_of_the_slice_is_a_reader)
{
	int slice = slice_from("first"), reader = reopen(slice, O_RDONLY);
	int path = reopen(reader, O_PATH), epoll = epoll_create1(0);
	struct epoll_event event = { EPOLLIN | EPOLLET };

	close(bs_freeze_and_claim(slice));
	ASSERT_EQ(0, epoll_ctl(epoll, EPOLL_CTL_ADD, slice, &event));
	EXPECT_EQ(0, epoll_wait(epoll, &event, 1, 0));
	EXPECT_EQ(-EBUSY, bs_reclaim(slice));
	close(reader);
	EXPECT_EQ(1, epoll_wait(epoll, &event, 1, 0));
	ASSERT_EQ(0, bs_reclaim(slice));
	EXPECT_EQ(-ENXIO, reopen(path, O_RDONLY));

	/* An empty string holds nothing, so this claim is ready from the start. */
	close(bs_freeze_and_claim(slice));
	EXPECT_EQ(1, epoll_wait(epoll, &event, 1, 0));
}

TEST_F(bslice, a_forked_owner_shares_one_claim)
{
	int slice = slice_from("text"), string = bs_freeze_and_claim(slice);
	pid_t child = fork_idle();

	close(string);
	EXPECT_EQ(-EBUSY, bs_reclaim(slice));
	EXPECT_EQ(-SIGKILL, kill_and_reap(child));
	EXPECT_EQ(0, reap(SPAWN(-bs_reclaim(slice))));
	EXPECT_EQ(-EACCES, bs_reclaim(slice));
}

/* Ways for somebody else to come by a reused slice that holds a short message. */
static int share_by(int way, int slice)
{
	int receiver;

	switch (way) {
	case 0:
		return bs_freeze_and_claim(slice);
	case 1:
		close(bs_freeze(slice));
		return bs_narrow(slice, BSLICE_RIGHT_EDGES);
	case 2:
		return bs_narrow(slice, BSLICE_RIGHTS_ALL);
	case 3:
		return bs_window(slice, 0, 3, 3,
				 BSLICE_RIGHT_EDGES | BSLICE_RIGHT_WRITE);
	case 4:
		return bs_window(slice, PAGE + 5, 2 * PAGE + 5, 2 * PAGE + 5,
				 BSLICE_RIGHT_EDGES);
	case 5:
		return reopen(slice, O_RDONLY);
	case 7:
	case 8:
		/* A len that covered the old bytes for a while does not make them the owner's. */
		MUST(bs_set_len(slice, CAP));
		close(bs_window(slice, 0, way == 7 ? 10 : 0, way == 7 ? 10 : 0,
				0));
		MUST(bs_set_len(slice, 5));
		return way == 7 ? bs_freeze(slice) : bs_narrow(slice, 0);
	case 6:
		MUST(bs_reserve(slice, CAP));
		return bs_narrow(slice, 0);
	default:
		receiver = bs_make_channel(dev, 0, 0, 0);
		MUST(bs_attach(bs_make_sender(receiver, 0),
			       span_part(slice, 0, CAP), BSLICE_RIGHT_EDGES));
		return bs_take(receiver, 0);
	}
}

TEST_F(bslice, nobody_sees_the_end_of_a_longer_message)
{
	for (int way = 0; way < 10; way++) {
		int slice = slice_of(repeated("S", CAP), CAP), shared;
		struct bslice_query_args info;
		char *map = map_shared(slice, 0, CAP, PROT_RW);

		memset(map, OLD, page_round(CAP));
		ASSERT_EQ(0,
			  munmap(map, CAP) | close(bs_freeze_and_claim(slice)));
		ASSERT_EQ(0, bs_reclaim(slice));
		ASSERT_EQ(0, bs_append(slice, span_str("short")));
		shared = MUST(share_by(way, slice));
		info = bs_info(shared);
		map = must_map(shared, info.map_end, PROT_READ, MAP_SHARED);
		EXPECT_EQ(NULL, memchr(map, OLD, info.map_end))
		TH_LOG("way %d", way);
		EXPECT_TRUE(holds_text(slice, "short"));
	}
}

TEST_F(bslice, what_was_stored_after_sharing_is_not_scrubbed_again)
{
	int slice = slice_of(repeated("S", CAP), CAP), worker;

	close(bs_freeze_and_claim(slice));
	ASSERT_EQ(0, bs_reclaim(slice));
	worker = bs_reslice(slice, 0, 0, 10);
	ASSERT_EQ(0, bs_append(worker, span_str("result")));
	EXPECT_TRUE(holds_text(bs_reslice(slice, 0, 6, CAP), "result"));
}

TEST_HARNESS_MAIN
