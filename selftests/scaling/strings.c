// SPDX-License-Identifier: GPL-2.0-only
/* The calls on text and tables. */
#include "scaling.h"

#define CALLS 100

/* Every seventh byte is bad. */
static struct bslice_span bad_span(size_t len)
{
	char *bytes = text(len);

	for (size_t at = 0; at < len; at += 7)
		bytes[at] = 0xff;
	return span_mem(bytes, len);
}

/* Has the index built. */
static int indexed_string(struct bslice_span src)
{
	struct bslice_rune_at_args found;
	int fd = MUST(bs_string(dev, src));

	MUST(bs_rune_at(dev, span_fd(fd), src.len / 4, &found));
	return fd;
}

LINEAR(scan, BULK / 4)
{
	struct bslice_span good = text_span(n), bad = bad_span(n);
	struct bslice_facts facts;

	start();
	MUST(bs_scan(dev, good, &facts));
	MUST(bs_scan(dev, bad, &facts));
}

LINEAR(query_first, BULK / 4)
{
	int fd = new_frozen(n);

	start();
	EXPECT(bs_facts(fd).valid);
}

FLAT(query_again, TEXT)
{
	int fd = new_frozen(n);

	bs_facts(fd);
	start();
	for (int i = 0; i < CALLS; i++)
		bs_facts(fd);
}

static void query_windows(struct bslice_span src)
{
	int fd = indexed_string(src);

	start();
	for (int i = 0; i < CALLS; i++)
		bs_facts(MUST(bs_string(dev, span_part(fd, 501 * i + 1,
						       src.len / 2))));
}

FLAT(query_windows, 2 * TEXT)
{
	query_windows(text_span(n));
}

FLAT(query_windows_of_bad_text, 2 * TEXT)
{
	query_windows(bad_span(n));
}

LINEAR(string, BULK / 4)
{
	struct bslice_span src = text_span(n);

	start();
	MUST(bs_clone(dev, span_fd(MUST(bs_string(dev, src)))));
}

LINEAR(concat_parts, BSLICE_CONCAT_MAX / 10)
{
	struct bslice_span parts[n], part = text_span(100);
	int fd = new_string(2000);

	for (size_t i = 0; i < n; i++)
		parts[i] = i % 2 ? part : span_fd(fd);
	start();
	MUST(bs_concat(dev, parts, n));
}

LINEAR(repair, TEXT)
{
	struct bslice_repair_args args = { .src = bad_span(n) };

	start();
	MUST(bs_call(dev, REPAIR, &args));
	args.flags = BSLICE_REPAIR_MAXIMAL;
	MUST(bs_call(dev, REPAIR, &args));
}

LINEAR(rune_at_first, BULK / 4)
{
	struct bslice_rune_at_args found;
	int fd = new_string(n);

	start();
	MUST(bs_rune_at(dev, span_fd(fd), n / 2, &found));
}

LINEAR(rune_at_in_memory, TEXT)
{
	struct bslice_span src = text_span(n);
	struct bslice_rune_at_args found;

	start();
	MUST(bs_rune_at(dev, src, -1, &found));
}

FLAT(rune_at_again, TEXT)
{
	int fd = indexed_string(text_span(n));
	struct bslice_rune_at_args found;

	start();
	for (int i = 0; i < CALLS; i++)
		MUST(bs_rune_at(dev, span_part(fd, i, n - i),
				random() % (n / 2), &found));
}

FLAT(rune_index, TEXT)
{
	struct bslice_span src = span_fd(indexed_string(text_span(n)));
	__u64 found;

	start();
	for (int i = 0; i < CALLS; i++)
		MUST(bs_rune_index(dev, src, random() % n, &found));
}

/* s = s[500:], to the end. */
LINEAR(rune_slice_repeated, TEXT)
{
	int fd = new_string(n);

	start();
	while (bs_info(fd).len)
		fd = MUST(bs_rune_slice(dev, span_fd(fd), 500, 0, 1,
					BSLICE_RUNE_SLICE_NO_STOP));
}

LINEAR(rune_slice_stepped, TEXT / 4)
{
	const __u32 all = BSLICE_RUNE_SLICE_NO_START |
			  BSLICE_RUNE_SLICE_NO_STOP;
	struct bslice_span src = span_fd(new_string(n));

	start();
	MUST(bs_rune_slice(dev, src, 0, 0, 3, all));
	MUST(bs_rune_slice(dev, src, 0, 0, -1, all));
	MUST(bs_rune_slice(dev, src, 0, 0, -1000, all));
}

static void decode_and_encode(size_t n, __u32 width, __u32 flags)
{
	struct bslice_decode_args decode = {
		.flags = flags,
		.dst = span_mem(memory(4 * n), 4 * n),
		.src = text_span(n),
		.width = width,
	};
	struct bslice_encode_args encode = { .flags = flags,
					     .src = decode.dst,
					     .width = width };

	start();
	MUST(bs_call(dev, DECODE, &decode));
	encode.src.len = decode.runes * width;
	EXPECT(bs_info(MUST(bs_call(dev, ENCODE, &encode))).len == n);
}

LINEAR(decode_and_encode, TEXT)
{
	decode_and_encode(n, 4, 0);
}

LINEAR(decode_and_encode_utf16, TEXT)
{
	decode_and_encode(n, 2, BSLICE_UTF16BE);
}

LINEAR(copy_runes, TEXT)
{
	struct bslice_span narrow = text_span(n);
	int fd = MUST(bs_make(dev, 4 * n, 4 * n));

	start();
	EXPECT(bs_copy_runes(dev, span_fd(fd), 4, narrow, 1) == n);
	EXPECT(bs_copy_runes(dev, span_fd(fd), 2, span_fd(fd), 4) == n);
}

LINEAR(compare, TEXT)
{
	struct bslice_span a = text_span(n), b = span_fd(new_string(n));
	__s64 order;

	start();
	MUST(bs_compare(dev, a, b, &order));
	EXPECT(order == 0);
}

LINEAR(hash, TEXT)
{
	struct bslice_span src = text_span(n);
	__u64 hash;

	start();
	MUST(bs_hash(dev, src, &hash));
}

FLAT(hash_again, TEXT)
{
	struct bslice_span src = span_fd(new_string(n));
	__u64 hash;

	MUST(bs_hash(dev, src, &hash));
	start();
	for (int i = 0; i < CALLS; i++)
		MUST(bs_hash(dev, src, &hash));
}

LINEAR(intern_long, TEXT)
{
	struct bslice_span src = text_span(n);
	int table = MUST(bs_make_table(dev));

	start();
	MUST(bs_intern(table, src, 0, NULL));
	MUST(bs_intern(table, src, BSLICE_INTERN_LOOKUP, NULL));
}

static void intern_many(size_t n, __u32 flags)
{
	int table = MUST(bs_make_table(dev));

	start();
	for (size_t key = 0; key < n; key++)
		MUST(bs_intern(table, span_mem(&key, sizeof(key)), flags,
			       NULL));
	SYS(close_range(table, ~0U, 0));
}

LINEAR(intern_many_mortal, 500)
{
	intern_many(n, 0);
}

LINEAR(intern_many_immortal, 1000)
{
	intern_many(n, BSLICE_INTERN_IMMORTAL | BSLICE_INTERN_NO_FD);
}

#define CGROUP "/sys/fs/cgroup/bslice-scaling/"

/* The disk's cache fills a cgroup that has @n children. */
FLAT(string_in_a_full_cgroup, 20)
{
	int disk = SYS(open(getenv("BSLICE_DISK"), O_RDONLY));
	char *buf = memory(MIB), path[64];

	mkdir(CGROUP, 0755);
	MUST(write_number(CGROUP "memory.max", 32 * MIB));
	MUST(write_text(CGROUP "cgroup.subtree_control", "+memory"));
	for (size_t i = 0; i < n; i++) {
		sprintf(path, CGROUP "%zu", i);
		mkdir(path, 0755);
	}
	MUST(write_text(CGROUP "0/cgroup.procs", "0"));
	while (SYS(read(disk, buf, MIB)))
		;
	start();
	for (int i = 0; i < 2000; i++)
		SYS(close(MUST(bs_string(dev, span_str("hello")))));
}
