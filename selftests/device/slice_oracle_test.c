// SPDX-License-Identifier: GPL-2.0-only
/*
 * Replays the random programs of oracle/slices.go. After every step each
 * variable must have the bytes, len, cap and aliases that it had in Go.
 */
#include "fixture.h"
#include "replay.h"

#define SLICES 4
#define VARIABLES 6
#define PANICKED (-1)

enum op {
	OP_MAKE,
	OP_RESLICE,
	OP_SET_LEN,
	OP_APPEND_MEMORY,
	OP_APPEND,
	OP_RESERVE,
	OP_COPY,
	OP_WRITE,
	OP_STORE,
	OP_STRING,
	OP_BYTES,
};

struct step {
	int64_t op, dst, src, lo, hi, n;
};

static int assign(int *variable, int fd)
{
	if (fd < 0)
		return fd;
	*variable = replacing(*variable, fd);
	return 0;
}

/* copy(s[at:cap(s)], data), through a mapping. */
static int64_t store(int fd, size_t at, struct blob data)
{
	struct bslice_query_args info = bs_info(fd);
	size_t len = info.cap - at < data.len ? info.cap - at : data.len;
	char *map;

	if (!info.cap)
		return 0;
	map = map_shared(fd, 0, info.map_end, PROT_RW);
	if (!map)
		return -errno;
	memcpy(map + info.page_offset + at, data.data, len);
	munmap(map, info.map_end);
	return (int64_t)len;
}

static int64_t run(int *variables, const struct step *step, struct blob data)
{
	int *dst = &variables[step->dst], src = variables[step->src];
	struct bslice_span part = span_part(src, step->lo, step->hi - step->lo);

	switch (step->op) {
	case OP_MAKE:
		return assign(dst, bs_make(dev, step->hi, step->n));
	case OP_RESLICE:
		return assign(dst,
			      bs_reslice(src, step->lo, step->hi, step->n));
	case OP_SET_LEN:
		return bs_set_len(*dst, step->n);
	case OP_APPEND_MEMORY:
		return bs_append(*dst, span_mem(data.data, data.len));
	case OP_APPEND:
		return bs_append(*dst, part);
	case OP_RESERVE:
		return bs_reserve(*dst, step->n);
	case OP_COPY:
		return bs_copy(*dst, step->n, BSLICE_END, part);
	case OP_WRITE:
		return sys(pwrite(*dst, data.data, data.len, step->n));
	case OP_STORE:
		return store(*dst, step->n, data);
	case OP_STRING:
		return assign(dst, bs_string(dev, part));
	case OP_BYTES:
		return assign(dst, bs_bytes(dev, part));
	default:
		return -ENOTTY;
	}
}

static void expect_headers(struct __test_metadata *_metadata, struct replay *go,
			   const int *slices)
{
	int64_t go_array[SLICES];
	__u64 array[SLICES];

	for (int i = 0; i < SLICES; i++) {
		struct bslice_query_args info = bs_info(slices[i]);

		EXPECT_EQ(next(go), info.len);
		EXPECT_EQ(next(go), info.cap);
		go_array[i] = next(go);
		array[i] = info.array_id;
		EXPECT_EQ(!go_array[i], !array[i]);
		EXPECT_EQ(next(go), info.array_offset);
		for (int j = 0; j < i; j++)
			EXPECT_EQ(go_array[i] == go_array[j],
				  array[i] == array[j]);
	}
}

/* The bytes between len and cap count too: a reslice can show them. */
static void expect_windows(struct __test_metadata *_metadata, struct replay *go,
			   const int *variables)
{
	for (int i = 0; i < VARIABLES; i++) {
		struct bslice_query_args info = bs_info(variables[i]);
		bool widen = info.len < info.cap;

		if (widen)
			bs_set_len(variables[i], info.cap);
		expect_contents(_metadata, go, variables[i]);
		if (widen)
			bs_set_len(variables[i], info.len);
	}
}

static void replay_step(struct __test_metadata *_metadata, struct replay *go,
			int *variables)
{
	struct step step;
	int64_t seen, want;

	memcpy(&step, next_bytes(go, sizeof(step)), sizeof(step));
	seen = run(variables, &step, next_blob(go));
	want = next(go);
	EXPECT_EQ(want == PANICKED ? -ERANGE : want, seen);
	expect_headers(_metadata, go, variables);
	expect_windows(_metadata, go, variables);
	ASSERT_TRUE(__test_passed(_metadata))
	TH_LOG("op %d, dst %d, src %d, lo %d, hi %d, n %d", (int)step.op,
	       (int)step.dst, (int)step.src, (int)step.lo, (int)step.hi,
	       (int)step.n);
}

TEST_F(bslice, sequences_match_go)
{
	struct replay go = replay_open(
		_metadata, PAGE == 16 * KIB ? "slices-16k" : "slices");
	int variables[VARIABLES];
	int64_t steps;

	ASSERT_EQ(next(&go), PAGE);
	steps = next(&go);
	ASSERT_LT(0, steps);
	ASSERT_TRUE(replay_more(&go));
	while (replay_more(&go)) {
		for (int i = 0; i < VARIABLES; i++)
			variables[i] = i < SLICES ? bs_open() : string_from("");
		for (int i = 0; i < steps; i++)
			replay_step(_metadata, &go, variables);
		for (int i = 0; i < VARIABLES; i++)
			close(variables[i]);
	}
}

TEST_HARNESS_MAIN
