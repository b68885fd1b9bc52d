// SPDX-License-Identifier: GPL-2.0-only
/*
 * Coverage-guided fuzzing. A sequence is a list of seeds, one for each operation,
 * and starts with nothing held. Those that make the module take a branch that it
 * had not taken are kept, and new ones are mutations of them.
 */
#include <inttypes.h>
#include <linux/kcov.h>

#include "fuzz.h"

#define TRACE_WORDS (256 * 1024)
#define EDGES (1 << 20)
#define STEPS_MAX 96
#define CORPUS_MAX 4096

struct sequence {
	size_t count;
	/* How long a step took, on average. */
	uint64_t step_ns;
	uint64_t steps[STEPS_MAX];
};

static struct sequence corpus[CORPUS_MAX], current;
static size_t corpus_count, edge_count;
static struct prng prng;

/* The number of addresses, and then the addresses. */
static uint64_t *trace;

static void start_tracing(void)
{
	int kcov = judge(open("/sys/kernel/debug/kcov", O_RDWR));

	judge(ioctl(kcov, KCOV_INIT_TRACE, TRACE_WORDS));
	trace = (uint64_t *)map_shared(kcov, 0, TRACE_WORDS * sizeof(*trace),
				       PROT_RW);
	CHECK(!trace, false);
	judge(ioctl(kcov, KCOV_ENABLE, KCOV_TRACE_PC));
}

static void note_edges(void)
{
	static bool seen[EDGES];

	for (uint64_t i = 2; i <= trace[0]; i++) {
		bool *edge = &seen[(trace[i - 1] * 31 + trace[i]) % EDGES];

		edge_count += !*edge;
		*edge = true;
	}
	trace[0] = 0;
}

static void insert_steps(size_t at, const uint64_t *steps, size_t count)
{
	count = smaller(count, STEPS_MAX - current.count);
	memmove(current.steps + at + count, current.steps + at,
		(current.count - at) * sizeof(*steps));
	memcpy(current.steps + at, steps, count * sizeof(*steps));
	current.count += count;
}

/* The quicker of two, or the few that fork or fill megabytes would take most of the time. */
static const struct sequence *draw_sequence(void)
{
	const struct sequence *a = &corpus[prng_below(&prng, corpus_count)],
			      *b = &corpus[prng_below(&prng, corpus_count)];

	return a->step_ns < b->step_ns ? a : b;
}

static void mutate(void)
{
	const struct sequence *other = draw_sequence();
	size_t at = prng_below(&prng, current.count),
	       from = prng_below(&prng, other->count);
	uint64_t fresh = prng_next(&prng);

	switch (prng_below(&prng, 4)) {
	case 0:
		current.steps[at] = fresh;
		break;
	case 1:
		insert_steps(at, &fresh, 1);
		break;
	case 2:
		insert_steps(at, other->steps + from, other->count - from);
		break;
	default:
		current.count = at + 1;
	}
}

static void choose_sequence(void)
{
	current = *draw_sequence();
	for (uint64_t left = prng_below(&prng, 4); current.count && left;
	     left--)
		mutate();
	/* Fresh steps at the end explore onwards from the state that was reached. */
	for (int left = 24; left && current.count < STEPS_MAX; left--)
		current.steps[current.count++] = prng_next(&prng);
}

/* Coverage varies from run to run, so a seed alone would not repeat a failure. */
void print_sequence(void)
{
	if (!current.count)
		return;
	fputs("# BSLICE_FUZZ_STEPS='", stderr);
	for (size_t i = 0; i < current.count; i++)
		fprintf(stderr, " %" PRIx64, current.steps[i]);
	fputs("'\n", stderr);
}

void replay_sequence(const char *steps)
{
	for (char *end; *steps; steps = end, progress.step++) {
		draw_seed(strtoull(steps, &end, 16));
		CHECK(end > steps, true);
		run_operation();
	}
}

void run_guided(uint64_t seed, uint64_t count)
{
	prng.state = seed;
	start_tracing();
	while (progress.step < count) {
		uint64_t start = now_ns();
		size_t useful = 0;

		choose_sequence();
		for (size_t i = 0; i < current.count; i++, progress.step++) {
			size_t before = edge_count;

			draw_seed(current.steps[i]);
			run_operation();
			note_edges();
			if (edge_count == before)
				continue;
			useful = i + 1;
			current.step_ns = (now_ns() - start) / useful;
		}
		drop_everything();
		trace[0] = 0;
		current.count = useful;
		if (useful && corpus_count < CORPUS_MAX)
			corpus[corpus_count++] = current;
	}
	CHECK(corpus_count > 0, true);
	fprintf(stderr, "# seed %" PRIu64 ": %zu edges, %zu sequences kept\n",
		seed, edge_count, corpus_count);
}
