// SPDX-License-Identifier: GPL-2.0-only
/* Random arguments: mostly small and valid, and often at a boundary. */
#include <bslice/rune.h>

#include "fuzz.h"

#define ARENA_SIZE (256 << 20)
#define TEXT_PERIOD 1500

static struct prng prng;
static size_t arena_used;

void draw_seed(uint64_t seed)
{
	prng.state = seed;
}

uint64_t below(uint64_t bound)
{
	return prng_below(&prng, bound);
}

bool one_in(unsigned int n)
{
	return !below(n);
}

uint32_t draw_flag(uint32_t flag, unsigned int n)
{
	return one_in(n) ? flag : 0;
}

/* Memory that lasts until the end of the operation. */
void *from_arena(size_t len)
{
	static uint8_t arena[ARENA_SIZE] __attribute__((aligned(8)));
	uint8_t *memory = arena + arena_used;

	arena_used += (len + 8) & ~(size_t)7;
	if (arena_used > ARENA_SIZE)
		fail("the arena is full");
	return memory;
}

void arena_reset(void)
{
	arena_used = 0;
}

size_t draw_size(void)
{
	if (one_in(2500))
		return (2 << 20) * (1 + below(2)) - 2 * PAGE + below(4 * PAGE);
	if (one_in(200))
		return below(150000);
	if (one_in(14))
		return PAGE * (1 + below(3)) - 2 + below(5);
	if (one_in(14))
		return BSLICE_SHORT_MAX - 2 + below(5);
	if (one_in(8))
		return below(3000);
	return below(one_in(3) ? 5 : 100);
}

/* Up to @limit, but now and then past it, or far enough to overflow a sum. */
uint64_t draw_bound(size_t limit)
{
	if (one_in(60))
		return one_in(2) ? limit + 1 :
				   BSLICE_END - 1 - below(limit + 1);
	if (one_in(5))
		return one_in(2) ? 0 : limit;
	if (limit >= PAGE && one_in(3))
		return below(limit / PAGE + 1) * PAGE;
	return below(limit + 1);
}

/* @repertoire is an enum bslice_kind, or higher for invalid code points. */
uint32_t draw_rune(unsigned int repertoire)
{
	static const uint32_t ranges[][2] = {
		{ 0, 0x7F },	    { 0x80, 0xFF },
		{ 0x100, 0xFFFF },  { 0x10000, BSLICE_RUNE_MAX },
		{ 0xD800, 0xDFFF }, { BSLICE_RUNE_MAX + 1, UINT32_MAX },
	};
	const uint32_t *range = ranges[below(repertoire + 1)];

	if (one_in(2))
		return range[below(2)];
	return range[0] + below(range[1] - range[0] + 1);
}

/* A long text repeats itself, since drawing is slower than copying. */
uint8_t *draw_text(size_t len)
{
	uint8_t *text = (uint8_t *)from_arena(len + 16) + below(8);
	unsigned int repertoire = below(BSLICE_KIND_UCS4 + 1);
	size_t period = smaller(len, TEXT_PERIOD), at = 0;

	while (at < period) {
		size_t width = bslice_rune_encode(text + at,
						  draw_rune(repertoire));

		if (at + width <= len || one_in(8))
			at += width;
	}
	for (; at < len; at *= 2)
		memcpy(text + at, text, smaller(at, len - at));
	while (len && one_in(4)) {
		at = below(len);
		text[at] = 0x80 + below(0x80);
	}
	return text;
}

/* The first handle of a type (of any, given 0) from a random slot on. */
struct handle *draw_typed(enum bslice_type type)
{
	size_t start = below(HANDLE_SLOTS);

	for (size_t i = 0; i < HANDLE_SLOTS; i++) {
		struct handle *handle =
			held.handles[(start + i) % HANDLE_SLOTS];

		if (handle && (!type || handle->type == type))
			return handle;
	}
	return NULL;
}

/* The fuzzer never runs an operation with no handle at all. */
struct handle *draw_handle(void)
{
	return draw_typed(0);
}

/* The handle for a call that needs one of @type. */
struct handle *draw_this(enum bslice_type type)
{
	struct handle *handle = one_in(40) ? NULL : draw_typed(type);

	if (!handle)
		handle = draw_handle();
	must_fail(handle->type != type, EBADFD);
	return handle;
}

struct operand memory_operand(uint8_t *bytes, size_t len)
{
	return (struct operand){ span_mem(bytes, len), NULL, bytes, len };
}

struct operand window_operand(struct handle *handle, uint64_t offset,
			      uint64_t len)
{
	size_t end = len == BSLICE_END ? handle->len : handle->cap;
	bool outside = offset > end ||
		       (len != BSLICE_END && len > end - offset);
	struct operand operand = {
		.span = span_part(handle->fd, offset, len),
		.handle = handle,
		.bytes = window(handle),
	};

	must_fail(handle->table, EBADFD);
	must_fail(outside, ERANGE);
	if (!outside) {
		operand.bytes += offset;
		operand.len = smaller(len, end - offset);
	}
	return operand;
}

/* Large objects are mostly used a small part at a time, to keep the run quick. */
struct operand draw_window(struct handle *handle)
{
	uint64_t offset, len;

	if (one_in(handle->len < 4 * PAGE ? 2 : 12))
		return window_operand(handle, 0,
				      one_in(2) ? BSLICE_END : handle->len);
	offset = draw_bound(one_in(4) ? handle->cap : handle->len);
	if (handle->len < 4 * PAGE && one_in(4))
		return window_operand(handle, offset, BSLICE_END);
	len = handle->cap - smaller(offset, handle->cap);
	len = draw_bound(smaller(len, 2 * draw_size()));
	return window_operand(handle, offset, len);
}

static struct operand draw_faulty(void)
{
	static const struct {
		struct bslice_span span;
		int error;
	} faults[] = {
		{ { BSLICE_SPAN_FD + 1 }, EOPNOTSUPP },
		{ { BSLICE_SPAN_MEMORY, 1 }, EOPNOTSUPP },
		{ { BSLICE_SPAN_FD, -1 }, EBADF },
		{ { BSLICE_SPAN_FD, CLOSED_FD }, EBADF },
		{ { BSLICE_SPAN_FD, STDERR_FILENO }, EBADFD },
	};
	size_t i = below(sizeof(faults) / sizeof(*faults));

	must_fail(true, faults[i].error);
	return (struct operand){ .span = faults[i].span,
				 .bytes = from_arena(0) };
}

struct operand draw_source(void)
{
	struct handle *handle;
	size_t len;

	if (one_in(80))
		return draw_faulty();
	handle = draw_handle();
	if (!one_in(3) && (!handle->table || one_in(8)))
		return draw_window(handle);
	len = draw_size();
	return memory_operand(draw_text(len), len);
}
