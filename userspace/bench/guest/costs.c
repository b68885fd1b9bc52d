// SPDX-License-Identifier: MIT
/* What one process pays for queries, lookups, growth and memory. */
#include "bench.h"

/* Lookups in a run, to spread them over the text or table. */
#define LOOKUPS 100

static void race_and_close(struct entrant *list)
{
	race(list, 0);
	for (; list->name; list++)
		bslice_buf_close(&list->buf);
}

static void query(struct entrant *e)
{
	struct bslice_query_args info;

	LIB(bslice_buf_query(&e->buf, 0, &info));
}

void facts(void)
{
	struct entrant list[] = { { "query", query, .size = KIB },
				  { "query", query, .size = 256 * MIB },
				  {} };
	long scanned;

	for (struct entrant *e = list; e->name; e++) {
		int fd;

		frozen_string(&e->buf, e->size, 0);
		fd = LIB(bslice_buf_share(&e->buf, 0, 0));
		LIB(bslice_buf_from_fd(&e->buf, fd, BSLICE_TYPE_STRING,
				       e->size));
		close(fd);
	}
	/* A median would hide a scan in the first query. */
	scanned = read_number(COUNTERS "scanned", "");
	race_and_close(list);
	if (read_number(COUNTERS "scanned", "") != scanned)
		errx(1, "a receiver's query scanned the string");
}

/* Starts at a rune, but hardly ever at a page or a block of the index. */
static size_t window_start(size_t size)
{
	return random() % (size / PAGE) * PAGE + random() % (PAGE / 3) * 3;
}

static void query_window(struct entrant *e)
{
	struct bslice_span part = bslice_span_buf(&e->buf);
	struct bslice_query_args info;
	struct bslice_buf window = {};

	part.offset = window_start(e->size);
	part.len = e->size;
	LIB(bslice_string_from(&window, part));
	LIB(bslice_buf_query(&window, 0, &info));
	check_facts(info.facts, e->size);
	bslice_buf_close(&window);
}

static void scan_window(struct entrant *e)
{
	const uint8_t *window = e->buf.ptr + window_start(e->size);

	check_facts(scan_text(NULL, window, e->size), e->size);
}

void window_facts(void)
{
	const size_t size = 16 * MIB;
	struct bslice_query_args info;
	struct bslice_buf parent = {};

	frozen_string(&parent, 2 * size, 0);
	LIB(bslice_buf_query(&parent, 0, &info));
	LIB(bslice_buf_map(&parent));
	race(LIST({ "bslice", query_window, .buf = parent },
		  { "scan", scan_window, .buf = parent }),
	     size);
	bslice_buf_close(&parent);
}

static void find_runes(struct entrant *e)
{
	struct bslice_rune rune;

	for (int i = 0; i < LOOKUPS; i++)
		LIB(bslice_span_rune_at(bslice_span_buf(&e->buf),
					random() % (e->size / 3), &rune));
}

void runes(void)
{
	struct entrant list[] = { { "lookups", find_runes, .size = MIB },
				  { "lookups", find_runes, .size = 256 * MIB },
				  {} };

	for (struct entrant *e = list; e->name; e++) {
		long before;

		frozen_string(&e->buf, e->size, 0);
		before = read_number(COUNTERS "bytes", "");
		find_runes(e);
		report(e->size, "bytes",
		       read_number(COUNTERS "bytes", "") - before);
	}
	race_and_close(list);
}

static void intern(struct entrant *e, uint64_t key, unsigned int flags)
{
	LIB(bslice_table_intern(NULL, &e->buf,
				bslice_span_mem(&key, sizeof(key)), flags,
				NULL));
}

static void find_strings(struct entrant *e)
{
	for (int i = 0; i < LOOKUPS; i++)
		intern(e, random() % e->size, BSLICE_INTERN_LOOKUP);
}

void interning(void)
{
	struct entrant list[] = { { "lookups", find_strings, .size = 1000 },
				  { "lookups", find_strings, .size = 1000000 },
				  {} };

	for (struct entrant *e = list; e->name; e++) {
		long before = read_number(COUNTERS "bytes", "");

		LIB(bslice_table_make(&e->buf));
		for (uint64_t key = 0; key < e->size; key++)
			intern(e, key, BSLICE_INTERN_IMMORTAL);
		report(e->size, "bytes",
		       read_number(COUNTERS "bytes", "") - before -
			       e->size * sizeof(uint64_t));
	}
	race_and_close(list);
}

static void append_slice(struct entrant *e)
{
	while (e->buf.len < e->size)
		LIB(bslice_buf_append(&e->buf, text, PAGE));
	bslice_buf_close(&e->buf);
}

static void append_memfd(struct entrant *e)
{
	int fd = SYS(memfd_create("bench", 0));

	for (size_t len = 0; len < e->size; len += PAGE)
		SYS(write(fd, text, PAGE));
	close(fd);
}

static void append_heap(struct entrant *e)
{
	uint8_t *bytes = NULL;

	for (size_t len = 0, cap = 0; len < e->size; len += PAGE) {
		if (len == cap) {
			cap = cap ? 2 * cap : PAGE;
			bytes = realloc(bytes, cap);
		}
		if (!bytes)
			err(1, "realloc");
		memcpy(bytes + len, text, PAGE);
	}
	/* Or the compiler could drop the copies. */
	read_pages(bytes, e->size);
	free(bytes);
}

void appends(void)
{
	race((struct entrant[]){ { "bslice", append_slice },
				 { "memfd, write", append_memfd },
				 { "realloc, doubling", append_heap },
				 {} },
	     256 * MIB);
}

/*
 * All that the cgroup pays for a mapped slice beyond its pages: handle, inodes,
 * page list and page tables. It is charged in batches, so take many slices.
 */
static void overhead(size_t size)
{
	static struct bslice_buf bufs[640];
	size_t n = 640 * MIB / size;
	long used = -read_number(CGROUP "/memory.current", "");

	for (size_t i = 0; i < n; i++) {
		LIB(bslice_buf_make(&bufs[i], size, size));
		for (size_t at = 0; at < size; at += PAGE)
			bufs[i].ptr[at] = 1;
	}
	used += read_number(CGROUP "/memory.current", "");
	report(size, "bytes", (double)used / n - bslice_page_round(size));
	while (n)
		bslice_buf_close(&bufs[--n]);
}

void memory(void)
{
	overhead(MIB);
	/* The page list's allocation is at its most wasteful here. */
	overhead(MIB + PAGE);
	overhead(64 * MIB);
	overhead(640 * MIB);
}
