// SPDX-License-Identifier: GPL-2.0-only
/* Compares a handle's header and bytes with the model's. */
#include <inttypes.h>

#include "fuzz.h"

#define RECENT_IDS 8191
#define SAMPLE_LEN 600

struct bslice_query_args query(int fd, uint32_t flags)
{
	struct bslice_query_args args = { sizeof(args), flags };

	judge(ioctl(fd, BSLICE_IOC_QUERY, &args));
	return args;
}

/* An identity is new when first seen, and the same ever after. */
void check_id(uint64_t *known, uint64_t seen, bool of_array)
{
	static uint64_t recent[2][RECENT_IDS];
	uint64_t *slot = &recent[of_array][seen % RECENT_IDS];

	if (!*known) {
		if (!seen || *slot == seen)
			fail("a new object has the old identity %" PRIu64,
			     seen);
		*known = seen;
		*slot = seen;
	}
	check_equal(of_array ? "array_id" : "id", seen, *known);
}

/* The mmap offsets of the pages that a handle's rights let it map. */
struct page_range mappable(const struct handle *handle)
{
	size_t head = handle->offset % PAGE, end = head + handle->cap;
	struct page_range range = { 0, page_round(end) };

	if (!handle->cap || handle->rights & BSLICE_RIGHT_EDGES)
		return range;
	if (head)
		range.start = PAGE;
	if (handle->offset + handle->cap < handle->array->size)
		range.end = end - end % PAGE;
	return range;
}

static void verify_storage(const struct handle *handle,
			   const struct bslice_query_args *seen)
{
	struct page_range range = mappable(handle);

	if (handle->array && !handle->array->is_short)
		check_id(&handle->array->id, seen->array_id, true);
	else
		CHECK(seen->array_id, 0);
	CHECK(seen->array_offset, handle->offset);
	CHECK(seen->page_offset, handle->offset % PAGE);
	if (range.start < range.end) {
		CHECK(seen->map_start, range.start);
		CHECK(seen->map_end, range.end);
	} else {
		CHECK(seen->map_end, seen->map_start);
	}
}

/* Starts no scan, so that later calls meet strings without facts too. */
static void verify_header(struct handle *handle)
{
	struct string *string = handle->string;
	bool scanned = string && string->scanned;
	struct bslice_query_args seen = query(handle->fd,
					      scanned ? BSLICE_QUERY_NOWAIT :
							BSLICE_QUERY_NO_FACTS);

	CHECK(seen.type, handle->type);
	CHECK(seen.rights, handle->rights);
	CHECK(seen.len, handle->table ? handle->table->count : handle->len);
	CHECK(seen.cap, handle->cap);
	CHECK(seen.state,
	      string ? string->state : handle->claimed * BSLICE_STATE_CLAIMED);
	check_facts(&seen.facts,
		    scanned ? &string->facts : &(struct bslice_facts){});
	if (string)
		check_id(&string->id, seen.id, false);
	else if (handle->table)
		check_id(&handle->table->id, seen.id, false);
	else
		CHECK(seen.id, 0);
	verify_storage(handle, &seen);
}

static void read_window(const struct handle *handle, size_t offset, size_t len,
			uint8_t *bytes)
{
	struct bslice_copy_runes_args past_len = {
		.size = sizeof(past_len),
		.dst = span_mem(bytes, len),
		.src = span_part(handle->fd, offset, len),
		.dst_width = 1,
		.src_width = 1,
	};

	if (offset + len <= handle->len)
		CHECK(judge(pread(handle->fd, bytes, len, offset)), len);
	else
		judge(ioctl(handle->fd, BSLICE_IOC_COPY_RUNES, &past_len));
}

/* Checks some bytes of the window, and a few on each side of them. */
void verify_range(const struct handle *handle, size_t offset, size_t len)
{
	size_t end = smaller(offset + len + 8, handle->cap);
	uint8_t *bytes;

	offset -= smaller(offset, 8);
	if (offset >= end)
		return;
	bytes = from_arena(end - offset);
	read_window(handle, offset, end - offset, bytes);
	check_bytes(bytes, window(handle) + offset, end - offset);
}

void verify(struct handle *handle)
{
	verify_header(handle);
	if (handle->cap < 4 * PAGE || one_in(30))
		verify_range(handle, 0, handle->cap);
	else
		verify_range(handle, below(handle->cap), SAMPLE_LEN);
}

/* A call that fails may have written any part of its destination. */
void reload_range(struct handle *handle, size_t offset, size_t len)
{
	if (offset < handle->cap && handle->rights & BSLICE_RIGHT_WRITE)
		read_window(handle, offset, smaller(len, handle->cap - offset),
			    window(handle) + offset);
}

void drop(struct handle **slot)
{
	if (!*slot)
		return;
	judge(close((*slot)->fd));
	handle_release(*slot);
	*slot = NULL;
}

/*
 * Checks a new handle and gives it a slot, closing whatever was there. Each
 * type has its own slots, so that none crowds out another.
 */
void keep(struct handle *handle)
{
	const size_t tables = 3, strings = 17;
	size_t slot;

	if (handle->table)
		slot = below(tables);
	else if (handle->string)
		slot = tables + below(strings);
	else
		slot = tables + strings +
		       below(HANDLE_SLOTS - tables - strings);
	verify(handle);
	drop(&held.handles[slot]);
	held.handles[slot] = handle;
}
