// SPDX-License-Identifier: GPL-2.0-only
/*
 * Random sequences of file and memory calls must go alike on a slice and on a
 * memfd. side.h says how. The environment may set:
 *
 * BSLICE_DIFF_SEED	the first sequence's seed; the others count up from it
 * BSLICE_DIFF_SEQUENCES	their number, for each variant
 */
#include <inttypes.h>

#include "side.h"

#define TIME_LIMIT (24 * 60 * 60)
#define SEQUENCES_MIN 4 /* enough for every operation to run */
#define TURNS 12
#define STEPS_PER_TURN 25
#define PROCESSES_MAX 3
#define OPERATIONS_MAX 64

/* A file or a position that passes this is cut back. */
#define LEN_MAX (4 * SPAN_MAX)

static struct side memfd, slice;
static const struct operation *operations[OPERATIONS_MAX];
static unsigned int operation_count, total_weight;

/* What the processes of a sequence share. Only the one whose turn it is uses it. */
struct progress {
	uint64_t seed;
	struct prng prng;
	unsigned int step;
	unsigned int shrinks; /* the steps that shortened the file */
	unsigned int runs[OPERATIONS_MAX]; /* in all sequences, unless IDLE */
};

static struct progress *shared;

static void list_operations(const struct operation *table)
{
	for (; table->name; table++) {
		operations[operation_count++] = table;
		total_weight += table->weight;
	}
}

static unsigned int draw_operation(void)
{
	unsigned int ticket = prng_below(&shared->prng, total_weight), i;

	for (i = 0; ticket >= operations[i]->weight; i++)
		ticket -= operations[i]->weight;
	return i;
}

static void agree(const char *name, const char *what, int64_t of_memfd,
		  int64_t of_slice)
{
	if (of_memfd == of_slice)
		return;
	fprintf(stderr,
		"# seed %" PRIu64 ", step %u, %s(%s): %s is %" PRId64
		" for the memfd, %" PRId64 " for the slice\n",
		shared->seed, shared->step, name, slice.call, what, of_memfd,
		of_slice);
	_exit(1);
}

static void agree_on_bytes(const char *name, const char *what,
			   const char *of_memfd, const char *of_slice,
			   size_t len)
{
	char label[64];
	size_t at = 0;

	if (!memcmp(of_memfd, of_slice, len))
		return;
	while (of_memfd[at] == of_slice[at])
		at++;
	sprintf(label, "byte %zu of the %s", at, what);
	agree(name, label, (uint8_t)of_memfd[at], (uint8_t)of_slice[at]);
}

static void agree_on_state(const char *name)
{
	static char *contents[2];
	size_t len = side_len(&memfd);

	agree(name, "the length", len, side_len(&slice));
	for (int i = 0; i < FILES; i++)
		agree(name, "a position", lseek(memfd.files[i], 0, SEEK_CUR),
		      lseek(slice.files[i], 0, SEEK_CUR));
	for (int i = 0; i < 2; i++) {
		contents[i] = realloc(contents[i], len + 1);
		agree(name, "the length read", len,
		      pread((i ? slice : memfd).files[0], contents[i], len + 1,
			    0));
	}
	agree_on_bytes(name, "file", contents[0], contents[1], len);
}

/* Gives up the mappings that the last steps, of any process, have made differ. */
static void drop_stale_maps(void)
{
	static unsigned int last_shrinks;
	static __u64 last_array;
	__u64 array = bs_info(slice.files[0]).array_id;

	for (int i = 0; i < MAPS; i++) {
		/* Growth: older mappings stay on the old array. */
		bool moved = array != last_array;
		/* Truncation: a private mapping keeps the pages that it copied. */
		bool cut = shared->shrinks != last_shrinks &&
			   !slice.maps[i].shared;

		if (moved || cut) {
			side_unmap(&memfd.maps[i]);
			side_unmap(&slice.maps[i]);
		}
	}
	last_array = array;
	last_shrinks = shared->shrinks;
}

/* Appends would otherwise make the file grow without end. */
static void keep_small(struct side *side)
{
	if (side_len(side) > LEN_MAX)
		MUST(ftruncate(side->files[0], SPAN_MAX / 2));
	for (int i = 0; i < FILES; i++)
		if (lseek(side->files[i], 0, SEEK_CUR) > (off_t)LEN_MAX)
			MUST(lseek(side->files[i], 0, SEEK_SET));
}

static int64_t run_on(struct side *side, const struct operation *operation,
		      uint64_t seed)
{
	side->prng = (struct prng){ seed };
	side->call[0] = '\0';
	memset(side->out, 0, SPAN_MAX);
	return operation->run(side);
}

static void run_step(void)
{
	unsigned int index = draw_operation();
	const struct operation *operation = operations[index];
	uint64_t seed = prng_next(&shared->prng);
	size_t old_len = side_len(&memfd);
	int64_t result;

	drop_stale_maps();
	result = run_on(&memfd, operation, seed);
	agree(operation->name, "the result", result,
	      run_on(&slice, operation, seed));
	agree_on_bytes(operation->name, "output", memfd.out, slice.out,
		       SPAN_MAX);
	agree_on_state(operation->name);
	if (side_len(&memfd) < old_len || side_len(&memfd) > LEN_MAX)
		shared->shrinks++;
	keep_small(&memfd);
	keep_small(&slice);
	shared->runs[index] += result != IDLE;
	shared->step++;
}

static void run_turn(void)
{
	for (int i = 0; i < STEPS_PER_TURN; i++)
		run_step();
}

/* Starts a process that takes a turn for each byte sent to the returned socket. */
static int start_helper(void)
{
	int ends[2];
	char byte;

	MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
	if (MUST(fork()))
		return replacing(ends[1], ends[0]);
	close(ends[0]);
	while (read(ends[1], &byte, 1) == 1) {
		run_turn();
		MUST(write(ends[1], &byte, 1));
	}
	_exit(0);
}

/* Each helper is forked for its first turn, and so inherits files and mappings. */
static int run_sequence(size_t cap, int processes)
{
	int helpers[PROCESSES_MAX];
	char byte = 0;

	side_init(&memfd, MUST(memfd_create("model", 0)));
	side_init(&slice, MUST(bs_make(dev, 0, cap)));
	for (int turn = 0; turn < TURNS; turn++) {
		int who = turn % processes;

		if (!who) {
			run_turn();
			continue;
		}
		if (turn == who)
			helpers[who] = start_helper();
		MUST(write(helpers[who], &byte, 1));
		if (read(helpers[who], &byte, 1) != 1)
			_exit(1);
	}
	for (int who = 1; who < processes; who++)
		MUST(shutdown(helpers[who], SHUT_WR));
	while (wait(NULL) > 0)
		;
	return 0;
}

FIXTURE(sequences) {
	struct counters before;
};

FIXTURE_VARIANT(sequences) {
	bool roomy; /* the slice never has to grow, so its mappings last */
	int processes;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(sequences, growing) { false, 1 };
FIXTURE_VARIANT_ADD(sequences, roomy) { true, 1 };
FIXTURE_VARIANT_ADD(sequences, growing_in_turns) { false, PROCESSES_MAX };
FIXTURE_VARIANT_ADD(sequences, roomy_in_turns) { true, PROCESSES_MAX };
/* clang-format on */

FIXTURE_SETUP(sequences)
{
	fixture_begin(_metadata, &self->before);
	shared = shared_memory(sizeof(*shared));
	ASSERT_NE(NULL, shared);
	list_operations(file_operations);
	list_operations(map_operations);
}

COUNTING_TEARDOWN(sequences);

TEST_F_TIMEOUT(sequences, agree_with_a_memfd, TIME_LIMIT)
{
	uint64_t count = env_number("BSLICE_DIFF_SEQUENCES", SEQUENCES_MIN);
	uint64_t seed = env_number("BSLICE_DIFF_SEED", 1);

	ASSERT_LT(0, count);
	for (uint64_t i = 0; i < count; i++) {
		pid_t child;

		shared->seed = seed + i;
		shared->prng = (struct prng){ 4 * shared->seed +
					      2 * variant->roomy +
					      (variant->processes > 1) };
		shared->step = 0;
		child = SPAWN(run_sequence(variant->roomy ? 2 * LEN_MAX : 0,
					   variant->processes));
		EXPECT_EQ(0, reap(child))
		TH_LOG("seed %" PRIu64 ", step %u", shared->seed, shared->step);
	}
	for (unsigned int i = 0; i < operation_count && count >= SEQUENCES_MIN;
	     i++) {
		EXPECT_LT(0, shared->runs[i])
		TH_LOG("%s never ran", operations[i]->name);
	}
}

TEST_HARNESS_MAIN
