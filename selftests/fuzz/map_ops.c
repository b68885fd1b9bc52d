// SPDX-License-Identifier: GPL-2.0-only
/* Operations that make and use mappings. */
#include <sys/uio.h>

#include "fuzz.h"

static struct mapping **draw_slot(void)
{
	return &held.mappings[below(MAPPING_SLOTS)];
}

static uint8_t *model_bytes(const struct mapping *mapping)
{
	return mapping->array->bytes + mapping->offset;
}

/* Checks all of a small mapping, and two pages of a large one. */
void verify_mapping(const struct mapping *mapping)
{
	size_t len = mapping->len <= 4 * PAGE ? mapping->len : 2 * PAGE;
	size_t at = below(mapping->len - len + 1);

	check_bytes(mapping->addr + at, model_bytes(mapping) + at, len);
}

void unmap(struct mapping **slot)
{
	if (!*slot)
		return;
	judge(munmap((*slot)->addr, (*slot)->len));
	mapping_release(*slot);
	*slot = NULL;
}

static void expect_map(const struct handle *handle, size_t start, size_t end,
		       bool writes)
{
	size_t limit = page_round(handle->offset % PAGE + handle->cap);
	struct page_range range = mappable(handle);

	must_fail(end > limit, ENXIO);
	must_fail(start < range.start || smaller(end, limit) > range.end,
		  EACCES);
	may_fail(end > limit && !(handle->rights & BSLICE_RIGHT_EDGES), EACCES);
	must_fail(writes && !(handle->rights & BSLICE_RIGHT_WRITE), EACCES);
}

static void op_map(void)
{
	struct handle *handle = draw_handle();
	size_t pages = page_round(handle->offset % PAGE + handle->cap) / PAGE;
	struct mapping made = { .processes = 1 }, **slot = draw_slot();
	size_t start;

	if (handle->table)
		return;
	pages += !pages || one_in(15);
	start = one_in(2) ? 0 : below(pages) * PAGE;
	made.len = pages * PAGE - start;
	if (one_in(3))
		made.len = (1 + below(made.len / PAGE)) * PAGE;
	made.shared = !one_in(4);
	made.writable = one_in(handle->rights & BSLICE_RIGHT_WRITE ? 2 : 6);
	expect_map(handle, start, start + made.len,
		   made.shared && made.writable);
	made.addr = mmap(NULL, made.len, made.writable ? PROT_RW : PROT_READ,
			 made.shared ? MAP_SHARED : MAP_PRIVATE, handle->fd,
			 start);
	if (judge(made.addr == MAP_FAILED ? -1 : 0))
		return;
	made.array = handle->array;
	made.offset = handle->offset - handle->offset % PAGE + start;
	array_hold(made.array, made.shared && made.writable);
	unmap(slot);
	*slot = memcpy(zalloc(sizeof(made)), &made, sizeof(made));
}

static void op_unmap(void)
{
	unmap(draw_slot());
}

static void op_peek(void)
{
	struct mapping *mapping = *draw_slot();

	if (mapping)
		verify_mapping(mapping);
}

/* A private write is thrown away at once, and the array shows through again. */
static void op_poke(void)
{
	struct mapping *mapping = *draw_slot();
	size_t at, len;
	uint8_t *text;

	if (!mapping || !mapping->writable)
		return;
	at = below(mapping->len);
	len = smaller(draw_size(), mapping->len - at);
	text = draw_text(len);
	memcpy(mapping->addr + at, text, len);
	if (mapping->shared)
		memcpy(model_bytes(mapping) + at, text, len);
	else
		judge(madvise(mapping->addr, mapping->len, MADV_DONTNEED));
	verify_mapping(mapping);
}

/* Changing one page splits the mapping, and so counts its writers afresh. */
static void op_protect(void)
{
	struct mapping *mapping = *draw_slot();
	uint8_t *page;

	if (!mapping)
		return;
	page = mapping->addr + below(mapping->len / PAGE) * PAGE;
	must_fail(mapping->shared && !mapping->writable, EACCES);
	judge(mprotect(page, PAGE, mapping->writable ? PROT_READ : PROT_RW));
	judge(mprotect(page, PAGE, mapping->writable ? PROT_RW : PROT_READ));
	verify_mapping(mapping);
}

/* The kernel may refuse advice, but none may change a byte or split a folio. */
static void op_advise(void)
{
	static const int advice[] = { MADV_DONTNEED,   MADV_COLD,
				      MADV_PAGEOUT,    MADV_HUGEPAGE,
				      MADV_NOHUGEPAGE, MADV_POPULATE_READ,
				      MADV_WILLNEED,   MADV_FREE,
				      MADV_REMOVE };
	struct mapping *mapping = *draw_slot();
	size_t at, len;

	if (!mapping)
		return;
	at = below(mapping->len / PAGE) * PAGE;
	len = 1 + below(mapping->len - at);
	may_fail(true, EINVAL);
	may_fail(true, EACCES);
	may_fail(true, EOPNOTSUPP);
	judge(madvise(mapping->addr + at, len,
		      advice[below(sizeof(advice) / sizeof(*advice))]));
	verify_mapping(mapping);
}

/* Cuts off the first pages, or moves what may be several VMAs a page at a time. */
static void op_remap(void)
{
	struct mapping *mapping = *draw_slot();
	uint8_t *to;
	size_t cut;

	if (!mapping)
		return;
	cut = below(mapping->len / PAGE) * PAGE;
	if (cut) {
		judge(munmap(mapping->addr, cut));
		mapping->addr += cut;
		mapping->offset += cut;
		mapping->len -= cut;
	}
	to = shared_memory(mapping->len);
	for (size_t at = 0; at < mapping->len; at += PAGE)
		CHECK(mremap(mapping->addr + at, PAGE, PAGE,
			     MREMAP_MAYMOVE | MREMAP_FIXED, to + at) == to + at,
		      true);
	mapping->addr = to;
	verify_mapping(mapping);
}

/* A pinned page keeps its bytes when its mapping, and maybe its array, go. */
static void op_pin(void)
{
	struct mapping **slot = draw_slot();
	uint8_t *before = from_arena(PAGE), *after = from_arena(PAGE);
	const int *ends = the_pipe();
	size_t at;

	if (!*slot)
		return;
	at = below((*slot)->len / PAGE) * PAGE;
	memcpy(before, model_bytes(*slot) + at, PAGE);
	CHECK(vmsplice(ends[1], &(struct iovec){ (*slot)->addr + at, PAGE }, 1,
		       0),
	      PAGE);
	unmap(slot);
	CHECK(read(ends[0], after, PAGE), PAGE);
	check_bytes(after, before, PAGE);
}

const struct operation map_ops[] = {
	{ "map", op_map, 100 },
	{ "unmap", op_unmap, 30 },
	{ "peek", op_peek, 150 },
	{ "poke", op_poke, 150 },
	{ "protect", op_protect, 30 },
	{ "advise", op_advise, 60 },
	{ "remap", op_remap, 20 },
	{ "pin", op_pin, 15 },
	{},
};
