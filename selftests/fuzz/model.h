/* SPDX-License-Identifier: GPL-2.0-only */
/* What the UAPI says that the module's objects are, in plain memory. */
#ifndef FUZZ_MODEL_H
#define FUZZ_MODEL_H

#include "helpers.h"

#define HANDLE_SLOTS 40
#define MAPPING_SLOTS 8

/* An id is 0 until the module has been asked for it. */
struct array {
	uint8_t *bytes; /* with the padding of the last page */
	size_t size;
	uint64_t id;
	bool is_short; /* stands in for the text of a short string */
	unsigned int refs;
	unsigned int writers;
};

struct table {
	uint64_t id;
	struct string *first;
	size_t count;
	unsigned int handles;
};

struct string {
	struct array *array;
	size_t offset;
	size_t len;
	uint64_t id;
	struct bslice_facts facts;
	bool scanned; /* the module must have cached the facts */
	enum bslice_state state;
	struct table *table;
	struct string *next; /* in the table */
	unsigned int handles;
};

/* The window of a string's handle repeats that of the string. */
struct handle {
	int fd;
	enum bslice_type type;
	uint32_t rights;
	struct array *array;
	size_t offset;
	size_t len;
	size_t cap;
	size_t pos;
	bool appends;
	bool claimed;
	/* It was reclaimed, so bytes past both len and @clean are from before. */
	bool reused;
	size_t clean;
	size_t stale_end; /* of the bytes that were truncated */
	struct string *string;
	struct table *table;
	unsigned int processes;
};

struct mapping {
	uint8_t *addr;
	size_t len;
	struct array *array;
	size_t offset; /* in the array */
	bool shared;
	bool writable;
	unsigned int processes;
};

/* What this process holds. An empty slot is NULL. */
struct holdings {
	struct handle *handles[HANDLE_SLOTS];
	struct mapping *mappings[MAPPING_SLOTS];
};

extern struct holdings held;

static inline size_t smaller(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint8_t *window(const struct handle *handle)
{
	static uint8_t nil[1];

	return handle->array ? handle->array->bytes + handle->offset : nil;
}

void *zalloc(size_t size);
struct bslice_facts facts_of(const uint8_t *text, size_t len);

struct array *array_new(size_t size, const uint8_t *bytes, size_t len);
void array_hold(struct array *array, bool writer);
void array_release(struct array *array, bool writer);
void array_clear_from(struct array *array, size_t offset);

struct string *string_static(const uint8_t *text, size_t len);
struct string *string_on(struct array *array, size_t offset, size_t len);
struct string *string_copy(const uint8_t *text, size_t len);
struct string *string_part(struct string *whole, size_t offset, size_t len);

struct string *table_find(struct table *table, const uint8_t *text, size_t len);
struct string *table_add(struct table *table, const uint8_t *text, size_t len);

struct handle *handle_of_slice(int fd, uint32_t rights, struct array *array,
			       size_t offset, size_t len, size_t cap);
struct handle *handle_of_string(int fd, uint32_t rights, struct string *string);
struct handle *handle_of_table(int fd, uint32_t rights, struct table *table);
void scrub(struct handle *slice, size_t end);
void handle_release(struct handle *handle);
void mapping_release(struct mapping *mapping);

#endif
