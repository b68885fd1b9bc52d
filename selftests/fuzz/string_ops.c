// SPDX-License-Identifier: GPL-2.0-only
/* Operations that make, compare and intern strings. */
#include <bslice/rune.h>

#include "fuzz.h"

#define PARTS_MAX 5

static struct string *string_of(const struct operand *src)
{
	return src->handle ? src->handle->string : NULL;
}

/* Models a new string that copies @text. @src is its source, if it has just one. */
void keep_copy(int fd, const struct operand *src, const uint8_t *text,
	       size_t len)
{
	uint32_t rights = src && string_of(src) ? src->handle->rights :
						  BSLICE_RIGHT_EDGES;

	keep(handle_of_string(fd, rights, string_copy(text, len)));
}

/* Keeps part of @src as a string, which shares storage if @src is one. */
void keep_part(int fd, const struct operand *src, size_t offset, size_t len)
{
	struct string *whole = string_of(src);

	if (whole)
		keep(handle_of_string(
			fd, src->handle->rights,
			string_part(whole, src->span.offset + offset, len)));
	else
		keep_copy(fd, src, src->bytes + offset, len);
}

static void op_string(void)
{
	struct operand src = draw_source();
	struct bslice_string_args args = {
		.flags = draw_flag(BSLICE_STRING_CLONE, 4),
		.src = src.span,
	};
	int fd = CALL(device, STRING, &args);

	if (fd >= 0 && args.flags)
		keep_copy(fd, &src, src.bytes, src.len);
	else if (fd >= 0)
		keep_part(fd, &src, 0, src.len);
}

static void op_adopt(void)
{
	int seals = F_SEAL_WRITE | F_SEAL_SHRINK, fd;
	size_t len = draw_size(), hole = one_in(4) ? draw_size() : 0;
	uint8_t *text = draw_text(len);
	struct bslice_adopt_args args = {
		.memfd = judge(memfd_create("fuzz", MFD_ALLOW_SEALING)),
	};
	struct string *string = string_static(NULL, 0);

	CHECK(write(args.memfd, text, len), len);
	judge(ftruncate(args.memfd, len + hole));
	if (one_in(8))
		seals = one_in(2) ? F_SEAL_WRITE : F_SEAL_SHRINK;
	judge(fcntl(args.memfd, F_ADD_SEALS, seals));
	must_fail(seals != (F_SEAL_WRITE | F_SEAL_SHRINK), EPERM);
	fd = CALL(device, ADOPT, &args);
	close(args.memfd);
	if (fd < 0)
		return;
	if (len + hole)
		string = string_on(array_new(len + hole, text, len), 0,
				   len + hole);
	keep(handle_of_string(fd, BSLICE_RIGHT_EDGES, string));
}

static void op_concat(void)
{
	struct bslice_span spans[PARTS_MAX];
	struct operand parts[PARTS_MAX], *longest = NULL;
	struct bslice_concat_args args = { .parts = (uintptr_t)spans };
	size_t count = below(PARTS_MAX + 1), len = 0;
	uint8_t *text;
	int fd;

	for (; args.count < count && len < LEN_LIMIT / 2; args.count++) {
		struct operand *part = &parts[args.count];

		*part = draw_source();
		spans[args.count] = part->span;
		len += part->len;
		if (part->len > (longest ? longest->len : 0))
			longest = part;
	}
	fd = CALL(device, CONCAT, &args);
	if (fd < 0)
		return;
	if (longest && longest->len == len) {
		keep_part(fd, longest, 0, len);
		return;
	}
	text = from_arena(len);
	for (size_t i = 0, at = 0; i < args.count; at += parts[i++].len)
		memcpy(text + at, parts[i].bytes, parts[i].len);
	keep_copy(fd, NULL, text, len);
}

static void op_repair(void)
{
	struct operand src = draw_source();
	struct bslice_repair_args args = { .src = src.span };
	int fd = CALL(device, REPAIR, &args);
	uint8_t *text = from_arena(3 * src.len);
	size_t len = 0;
	uint32_t rune;

	if (fd < 0)
		return;
	for (size_t at = 0; at < src.len;) {
		at += bslice_rune_decode(src.bytes + at, src.len - at, &rune);
		len += bslice_rune_encode(text + len, rune);
	}
	if (len == src.len)
		keep_part(fd, &src, 0, len);
	else
		keep_copy(fd, &src, text, len);
}

static void op_scan(void)
{
	struct operand src = draw_source();
	struct bslice_scan_args args = { .src = src.span };
	struct bslice_facts facts = facts_of(src.bytes, src.len);

	if (!CALL(device, SCAN, &args))
		check_facts(&args.facts, &facts);
}

/* A copy of @src in memory, equal to it or only just different. */
static struct operand near_copy(const struct operand *src)
{
	uint8_t *bytes = memcpy(from_arena(src->len), src->bytes, src->len);
	size_t len = src->len;

	if (len && one_in(3))
		bytes[below(len)] ^= 0x80;
	else if (len && one_in(3))
		len--;
	return memory_operand(bytes, len);
}

static int order_of(const struct operand *a, const struct operand *b)
{
	int order = memcmp(a->bytes, b->bytes, smaller(a->len, b->len));

	if (order)
		return order < 0 ? -1 : 1;
	return (a->len > b->len) - (a->len < b->len);
}

static void op_compare(void)
{
	struct operand a = draw_source();
	struct operand b = one_in(2) ? near_copy(&a) : draw_source();
	struct bslice_compare_args args = { .a = a.span, .b = b.span };

	if (!CALL(device, COMPARE, &args))
		CHECK(args.order, order_of(&a, &b));
}

/* The key is secret, so all that can be known is which hashes are equal. */
static void op_hash(void)
{
	struct operand a = draw_source(), b = near_copy(&a);
	struct bslice_hash_args of_a = { .src = a.span };
	struct bslice_hash_args of_b = { .src = b.span };

	if (!CALL(device, HASH, &of_a) && !CALL(device, HASH, &of_b))
		CHECK(of_a.hash == of_b.hash, !order_of(&a, &b));
}

static void op_make_table(void)
{
	int fd = CALL(device, MAKE_TABLE, &(struct bslice_make_table_args){});

	if (fd >= 0)
		keep(handle_of_table(fd, BSLICE_RIGHT_WRITE,
				     zalloc(sizeof(struct table))));
}

/* Favours what the table already has. */
static struct operand draw_key(const struct table *table)
{
	struct string *entry = table && one_in(2) ? table->first : NULL;

	if (!entry)
		return draw_source();
	for (size_t skip = below(table->count); skip; skip--)
		entry = entry->next;
	return memory_operand(entry->array->bytes, entry->len);
}

static void op_intern(void)
{
	struct handle *handle = draw_this(BSLICE_TYPE_TABLE);
	struct table *table = handle->table;
	struct operand key = draw_key(table);
	struct string *string = table ? table_find(table, key.bytes, key.len) :
					NULL;
	bool lookup = one_in(2), immortal = one_in(lookup ? 30 : 2);
	bool no_fd = lookup || immortal ? !one_in(4) : one_in(30);
	struct bslice_intern_args args = {
		.flags = lookup * BSLICE_INTERN_LOOKUP |
			 immortal * BSLICE_INTERN_IMMORTAL |
			 no_fd * BSLICE_INTERN_NO_FD,
		.src = key.span,
	};
	int fd;

	must_fail(lookup ? immortal : no_fd && !immortal, EINVAL);
	must_fail(!lookup && !(handle->rights & BSLICE_RIGHT_WRITE), EACCES);
	must_fail(lookup && !string, ENOENT);
	fd = CALL(handle->fd, INTERN, &args);
	if (fd < 0)
		return;
	if (!string)
		string = table_add(table, key.bytes, key.len);
	if (immortal && string->table)
		string->state = BSLICE_STATE_IMMORTAL;
	check_id(&string->id, args.id, false);
	if (no_fd)
		CHECK(fd, 0);
	else
		keep(handle_of_string(fd, BSLICE_RIGHT_EDGES, string));
}

const struct operation string_ops[] = {
	{ "string", op_string, 100 }, { "adopt", op_adopt, 8 },
	{ "concat", op_concat, 70 },  { "repair", op_repair, 50 },
	{ "scan", op_scan, 250 },     { "compare", op_compare, 250 },
	{ "hash", op_hash, 150 },     { "make_table", op_make_table, 25 },
	{ "intern", op_intern, 250 }, {},
};
