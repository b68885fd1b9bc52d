// SPDX-License-Identifier: MIT
/* Dividing the module's total among what is held, each thing once. */
#include <unistd.h>

#include "holders.h"

#define TOTAL "/sys/class/misc/bslice/bytes"

const char *const use_names[USES] = {
	[USE_RINGS] = "rings",
	[USE_LANES] = "lanes",
	[USE_ATTACHMENTS] = "attachments",
	[USE_ARRAYS] = "arrays",
	[USE_MAPPED] = "mapped",
	[USE_STRINGS] = "strings",
	[USE_TABLES] = "tables",
	[USE_REMAINDER] = "remainder",
	[USE_TOTAL] = "total",
};

/* What one holder says of a thing that several may hold. */
struct charge {
	enum use use;
	uint64_t id, bytes;
	/* For a ring or lane, and for a mapping of one, which of the two. */
	bool is_ring, is_lane;
	uint64_t held; /* by a ring's attachments */
};

/* Rings and lanes that have a descriptor are counted by the log of each array's size. */
#define SIZES 64

static uint64_t page_size(void)
{
	return (uint64_t)sysconf(_SC_PAGESIZE);
}

static struct charge charge_of_mapping(const struct holder *holder)
{
	struct charge charge = {
		.use = USE_MAPPED,
		.id = holder->number[KEY_ARRAY],
		.bytes = holder->number[KEY_OFFSET] + holder->number[KEY_LEN],
		.is_ring = has_word(holder, KEY_TYPE, "receiver"),
		.is_lane = has_word(holder, KEY_TYPE, "sender"),
	};

	/* A ring is mapped twice over, and its cursor is one page. */
	if (charge.is_ring || charge.is_lane)
		charge.bytes = MAX(charge.bytes / 2, page_size());
	return charge;
}

static struct charge charge_of(const struct holder *holder)
{
	const uint64_t *number = holder->number;
	/* A table counts its immortal strings, and a static one takes nothing. */
	bool is_free = has_word(holder, KEY_STATE, "immortal") ||
		       has_word(holder, KEY_STATE, "static");
	struct charge charge = { .use = USE_STRINGS, .id = number[KEY_ID] };

	if (holder->fd < 0)
		return charge_of_mapping(holder);
	if (has_word(holder, KEY_TYPE, "receiver")) {
		charge.use = USE_RINGS;
		charge.bytes = number[KEY_CAPACITY] + page_size();
		charge.held = number[KEY_HELD];
	} else if (has_key(holder, KEY_LANE)) {
		charge.use = USE_LANES;
		charge.id = holder->inode;
		charge.bytes = number[KEY_LANE] + page_size();
	} else if (has_word(holder, KEY_TYPE, "table")) {
		charge.use = USE_TABLES;
		charge.bytes = holder->memory;
	} else if (has_key(holder, KEY_ARRAY)) {
		charge.use = USE_ARRAYS;
		charge.id = number[KEY_ARRAY];
		charge.bytes = is_free ? 0 : holder->memory;
	} else if (!is_free) {
		charge.bytes = number[KEY_LEN];
	}
	return charge;
}

/* Mappings and descriptors name an array by the same number. */
static enum use id_space(const struct charge *charge)
{
	return charge->use == USE_MAPPED ? USE_ARRAYS : charge->use;
}

static bool is_same_thing(const struct charge *a, const struct charge *b)
{
	return id_space(a) == id_space(b) && a->id == b->id;
}

/* Rings and lanes come before mappings, and the best witness of each thing first. */
static int compare(const void *first, const void *second)
{
	const struct charge *a = first, *b = second;

	if (id_space(a) != id_space(b))
		return id_space(a) < id_space(b) ? -1 : 1;
	if (a->id != b->id)
		return a->id < b->id ? -1 : 1;
	if (a->use != b->use)
		return a->use < b->use ? -1 : 1;
	return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

static size_t *of_size(size_t *sizes, uint64_t bytes)
{
	return &sizes[63 - __builtin_clzll(bytes | 1)];
}

/*
 * /proc does not say which channel a mapped ring belongs to. So one counts as held
 * only by its mapping once the descriptors of that size have been paired off.
 */
static void add(const struct charge *charge, size_t *rings, size_t *lanes,
		int64_t bytes[USES])
{
	size_t *sizes = charge->use == USE_LANES || charge->is_lane ? lanes :
								      rings;

	if (charge->use == USE_RINGS || charge->use == USE_LANES) {
		++*of_size(sizes, charge->bytes - page_size());
		++*of_size(sizes, page_size());
	} else if ((charge->is_ring || charge->is_lane) &&
		   *of_size(sizes, charge->bytes)) {
		--*of_size(sizes, charge->bytes);
		return;
	}
	bytes[charge->use] += (int64_t)charge->bytes;
	bytes[USE_ATTACHMENTS] += (int64_t)charge->held;
}

/* With no module, nothing is charged. */
static int64_t read_total(void)
{
	FILE *file = fopen(TOTAL, "re");
	char line[32];

	if (!file && errno == ENOENT)
		return 0;
	if (!file || !fgets(line, sizeof(line), file))
		err(EXIT_FAILURE, "%s", TOTAL);
	fclose(file);
	return strtoll(line, NULL, 10);
}

void add_up_charges(const struct holders *holders, int64_t bytes[USES])
{
	struct charge *charges = calloc(holders->count + 1, sizeof(*charges));
	size_t rings[SIZES] = {}, lanes[SIZES] = {};

	if (!charges)
		err(EXIT_FAILURE, "list");
	memset(bytes, 0, USES * sizeof(*bytes));
	bytes[USE_REMAINDER] = bytes[USE_TOTAL] = read_total();
	for (size_t i = 0; i < holders->count; i++)
		charges[i] = charge_of(&holders->all[i]);
	qsort(charges, holders->count, sizeof(*charges), compare);
	for (size_t i = 0; i < holders->count; i++)
		if (!i || !is_same_thing(&charges[i - 1], &charges[i]))
			add(&charges[i], rings, lanes, bytes);
	for (int use = 0; use < USE_REMAINDER; use++)
		bytes[USE_REMAINDER] -= bytes[use];
	free(charges);
}
