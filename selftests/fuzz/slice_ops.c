// SPDX-License-Identifier: GPL-2.0-only
/* Operations that make, cut, grow, fill and freeze slices. */

#include "fuzz.h"

#define DOUBLING_LIMIT 1024

static void keep_slice(int fd, struct array *array, size_t len)
{
	keep(handle_of_slice(fd, BSLICE_RIGHTS_ALL, array, 0, len,
			     array ? array->size : 0));
}

static void op_open(void)
{
	bool read_only = one_in(8);
	int fd = judge(open(BS_DEVICE, read_only ? O_RDONLY : O_RDWR));

	keep(handle_of_slice(fd,
			     read_only ? BSLICE_RIGHT_EDGES : BSLICE_RIGHTS_ALL,
			     NULL, 0, 0, 0));
}

static void op_close(void)
{
	drop(&held.handles[below(HANDLE_SLOTS)]);
}

static void op_make(void)
{
	struct bslice_make_args args = {
		.flags = draw_flag(BSLICE_INHERIT, 4),
	};
	int fd;

	args.cap = one_in(3) ? below(6 * PAGE) : draw_size();
	args.len = draw_bound(args.cap);
	if (one_in(60))
		args.cap += BSLICE_LEN_MAX + 1;
	must_fail(args.len > args.cap, ERANGE);
	must_fail(args.cap > BSLICE_LEN_MAX || args.len > BSLICE_LEN_MAX,
		  EFBIG);
	fd = CALL(draw_handle()->fd, MAKE, &args);
	if (fd < 0)
		return;
	CHECK(fcntl(fd, F_GETFD), args.flags ? 0 : FD_CLOEXEC);
	keep_slice(fd, array_new(args.cap, NULL, 0), args.len);
}

static void op_bytes(void)
{
	struct operand src = draw_source();
	struct bslice_bytes_args args = { .src = src.span };
	int fd = CALL(device, BYTES, &args);

	if (fd >= 0)
		keep_slice(fd,
			   array_new(page_round(src.len), src.bytes, src.len),
			   src.len);
}

static struct handle *resliced(int fd, uint32_t rights, struct handle *from,
			       size_t lo, size_t hi, size_t max)
{
	if (from->table)
		return handle_of_table(fd, rights, from->table);
	if (from->string)
		return handle_of_string(fd, rights,
					string_part(from->string, lo, hi - lo));
	scrub(from, max);
	return handle_of_slice(fd, rights, from->array, from->offset + lo,
			       hi - lo, max - lo);
}

static void op_reslice(void)
{
	struct handle *from = draw_handle();
	struct bslice_reslice_args args = {};
	uint32_t rights = from->rights;
	uint64_t hi, max;
	int fd;

	args.max = one_in(2) ? BSLICE_END : draw_bound(from->cap);
	max = args.max == BSLICE_END ? from->cap : args.max;
	args.hi = max >= from->len && one_in(3) ?
			  BSLICE_END :
			  draw_bound(smaller(max, from->cap));
	hi = args.hi == BSLICE_END ? from->len : args.hi;
	args.lo = one_in(3) ? 0 : draw_bound(smaller(hi, from->cap));
	if (one_in(2)) {
		args.flags = BSLICE_RESLICE_SAME_RIGHTS;
	} else {
		rights = below(BSLICE_RIGHTS_ALL + 1);
		rights &= one_in(10) ? BSLICE_RIGHTS_ALL : from->rights;
		args.rights = rights;
	}
	must_fail(args.lo > hi || hi > max || max > from->cap, ERANGE);
	must_fail(rights & ~from->rights, EACCES);
	fd = CALL(from->fd, RESLICE, &args);
	if (fd >= 0)
		keep(resliced(fd, rights, from, args.lo, hi, max));
}

static void op_set_len(void)
{
	struct handle *slice = draw_this(BSLICE_TYPE_SLICE);
	struct bslice_set_len_args args = { .len = draw_bound(slice->cap) };

	must_fail(args.len > slice->cap, ERANGE);
	if (!CALL(slice->fd, SET_LEN, &args))
		slice->len = args.len;
}

/* Records the errors to expect if @slice has to hold @needed bytes. */
void expect_room(const struct handle *slice, uint64_t needed)
{
	must_fail(needed > slice->cap && !(slice->rights & BSLICE_RIGHT_GROW),
		  ENOSPC);
	must_fail(needed > BSLICE_LEN_MAX, EFBIG);
}

/*
 * Whether a write is to fail on its source. It may have cleared the array's
 * padding by then, which the model could not read back.
 */
bool draw_bad_address(const struct handle *slice)
{
	bool bad = (!slice->array || slice->array->size % PAGE == 0) &&
		   one_in(20);

	must_fail(bad, EFAULT);
	return bad;
}

static size_t grown_cap(const struct handle *slice, size_t needed)
{
	size_t cap = slice->cap;

	if (needed > 2 * cap)
		return page_round(needed);
	if (slice->len < DOUBLING_LIMIT)
		return page_round(2 * cap);
	while (cap < needed)
		cap += cap / 4;
	return page_round(cap);
}

/* @may_copy: the call itself may have counted as a holder of the array. */
void make_room(struct handle *slice, size_t needed, bool may_copy)
{
	struct array *old = slice->array, *grown;

	if (needed <= slice->cap)
		return;
	slice->stale_end = 0;
	grown = array_new(grown_cap(slice, needed), window(slice), slice->len);
	if (old && old->refs == 1 && slice->cap == old->size &&
	    (!may_copy || query(slice->fd, 0).array_id == old->id))
		grown->id = old->id;
	array_hold(grown, true);
	array_release(old, true);
	slice->array = grown;
	slice->reused = false;
	slice->offset = 0;
	slice->cap = grown->size;
}

size_t page_end(const struct handle *slice, size_t len)
{
	return smaller(page_round(slice->offset + len) - slice->offset,
		       slice->cap);
}

/* Models a write or truncation that takes len up to @len. */
void lengthen(struct handle *slice, size_t len)
{
	size_t end = smaller(page_end(slice, len), slice->stale_end);

	if (len < end && len > page_end(slice, slice->len))
		memset(window(slice) + len, 0, end - len);
	slice->len = len;
}

/* Models a write of @src at @at, which may lie past len and cap. */
void store(struct handle *slice, size_t at, const struct operand *src)
{
	uint8_t *bytes = memcpy(from_arena(src->len), src->bytes, src->len);

	if (!src->len)
		return;
	make_room(slice, at + src->len, src->handle == slice);
	if (at > slice->len)
		memset(window(slice) + slice->len, 0, at - slice->len);
	memcpy(window(slice) + at, bytes, src->len);
	if (at + src->len > slice->len)
		lengthen(slice, at + src->len);
	verify_range(slice, at, src->len);
}

static struct handle *draw_target(void)
{
	struct handle *slice = draw_this(BSLICE_TYPE_SLICE);

	must_fail(!(slice->rights & BSLICE_RIGHT_WRITE), EACCES);
	return slice;
}

static void op_append(void)
{
	struct handle *slice = draw_target();
	struct operand src = one_in(10) ? draw_window(slice) : draw_source();
	struct bslice_append_args args = { .src = src.span };

	if (slice->len + src.len > LEN_LIMIT) {
		src.len = 0;
		args.src.type = ~0U;
		must_fail(true, EOPNOTSUPP);
	} else if (src.len && !src.handle && draw_bad_address(slice)) {
		args.src.offset = 0;
	}
	expect_room(slice, slice->len + src.len);
	if (CALL(slice->fd, APPEND, &args))
		reload_range(slice, slice->len, args.src.offset ? 0 : src.len);
	else
		store(slice, slice->len, &src);
	if (one_in(3))
		verify(slice);
}

static void op_reserve(void)
{
	struct handle *slice = draw_target();
	struct bslice_reserve_args args = { .room = draw_size() };

	if (slice->cap < LEN_LIMIT / 2 && one_in(2))
		args.room += slice->cap - slice->len;
	if (slice->len > LEN_LIMIT || one_in(30))
		args.room = BSLICE_LEN_MAX + 1;
	expect_room(slice, slice->len + args.room);
	if (!CALL(slice->fd, RESERVE, &args))
		make_room(slice, slice->len + args.room, false);
	verify(slice);
}

static void op_copy(void)
{
	struct handle *slice = draw_target();
	struct operand dst = draw_window(slice);
	struct operand src = one_in(4) ? draw_window(slice) : draw_source();
	struct bslice_copy_args args = {
		.offset = dst.span.offset,
		.len = dst.span.len,
		.src = src.span,
	};

	if (CALL(slice->fd, COPY, &args))
		return;
	CHECK(args.copied, smaller(dst.len, src.len));
	memmove(dst.bytes, src.bytes, args.copied);
	verify_range(slice, args.offset, args.copied);
}

static struct string *freeze(struct handle *slice)
{
	slice->clean = smaller(slice->clean, slice->len);
	scrub(slice, slice->len);
	slice->rights &= ~BSLICE_RIGHT_WRITE;
	if (slice->array) {
		slice->array->writers--;
		array_clear_from(slice->array, slice->array->size);
	}
	if (!slice->len)
		return string_static(NULL, 0);
	return string_on(slice->array, slice->offset, slice->len);
}

static void op_freeze(void)
{
	struct handle *slice = draw_target();
	bool busy = slice->array && slice->array->writers > 1;
	struct bslice_freeze_args args = {
		.flags = draw_flag(BSLICE_FREEZE_OR_COPY, 3) |
			 draw_flag(BSLICE_FREEZE_CLAIM, 2),
	};
	struct string *string;
	int fd;

	must_fail(busy && !(args.flags & BSLICE_FREEZE_OR_COPY), EBUSY);
	must_fail(args.flags & BSLICE_FREEZE_CLAIM && slice->array &&
			  slice->cap != slice->array->size,
		  ERANGE);
	fd = CALL(slice->fd, FREEZE, &args);
	if (fd < 0) {
		verify(slice);
		return;
	}
	CHECK(args.copied, busy);
	string = busy ? string_copy(window(slice), slice->len) : freeze(slice);
	slice->claimed = !busy && args.flags & BSLICE_FREEZE_CLAIM;
	verify(slice);
	keep(handle_of_string(fd, slice->rights & BSLICE_RIGHT_EDGES, string));
}

static struct handle *draw_claimed(void)
{
	for (size_t i = 0; i < HANDLE_SLOTS; i++)
		if (held.handles[i] && held.handles[i]->claimed && one_in(2))
			return held.handles[i];
	return draw_this(BSLICE_TYPE_SLICE);
}

static void op_reclaim(void)
{
	struct handle *slice = draw_claimed();
	struct bslice_reclaim_args args = {};
	struct array *array = slice->array;

	must_fail(!slice->claimed, EACCES);
	must_fail(slice->claimed && array && array->refs > 1, EBUSY);
	if (CALL(slice->fd, RECLAIM, &args))
		return;
	slice->claimed = false;
	slice->reused = array;
	slice->clean = slice->len = 0;
	slice->rights |= BSLICE_RIGHT_WRITE;
	if (array) {
		array->writers++;
		array->id = 0;
	}
	verify(slice);
}

static void op_query(void)
{
	struct handle *handle = draw_handle();
	struct string *string = handle->string;
	struct bslice_query_args args = {
		.flags = draw_flag(BSLICE_QUERY_NOWAIT, 2),
	};

	may_fail(args.flags && string && !string->scanned, EAGAIN);
	if (!CALL(handle->fd, QUERY, &args) && string) {
		check_facts(&args.facts, &string->facts);
		string->scanned = true;
	}
	verify(handle);
}

const struct operation slice_ops[] = {
	{ "open", op_open, 10 },
	{ "close", op_close, 40 },
	{ "make", op_make, 90 },
	{ "bytes", op_bytes, 40 },
	{ "reslice", op_reslice, 200 },
	{ "set_len", op_set_len, 150 },
	{ "append", op_append, 350 },
	{ "reserve", op_reserve, 60 },
	{ "copy", op_copy, 250 },
	{ "freeze", op_freeze, 70 },
	{ "query", op_query, 300 },
	{ "reclaim", op_reclaim, 120 },
	{},
};
