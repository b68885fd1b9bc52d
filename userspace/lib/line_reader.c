// SPDX-License-Identifier: MIT
/* Turning a stream into strings of complete lines. */
#include <stdlib.h>
#include <sys/param.h>

#include "buf.h"
#include "error.h"

/* Below this, a copy costs less than changing to another buffer. */
#define FREEZE_MIN ((size_t)64 * 1024)

struct bslice_line_reader {
	int fd;
	size_t max_len;
	struct bslice_recycler *recycler;
	struct bslice_buf buf;
	/* The bytes of @buf that the next string takes. The rest of @buf has no newline. */
	size_t ready;
};

int bslice_line_reader_new(struct bslice_line_reader **reader, int fd,
			   size_t max_len, struct bslice_recycler *recycler)
{
	struct bslice_line_reader *new;
	int err;

	if (max_len < BSLICE_UTF_MAX)
		return error_because(
			EINVAL, "a line reader's max_len must be at least 4");
	new = malloc(sizeof(*new));
	if (!new)
		return -ENOMEM;
	*new = (struct bslice_line_reader){ .fd = fd,
					    .max_len = max_len,
					    .recycler = recycler };
	if (recycler)
		err = bslice_recycler_get(recycler, &new->buf, max_len, 0);
	else
		err = bslice_buf_make(&new->buf, 0, max_len);
	if (err) {
		free(new);
		return err;
	}
	*reader = new;
	return 0;
}

void bslice_line_reader_free(struct bslice_line_reader *reader)
{
	if (!reader)
		return;
	bslice_buf_close(&reader->buf);
	free(reader);
}

/* Reads until some bytes are ready, or the input ends. */
static int fill(struct bslice_line_reader *reader)
{
	struct bslice_buf *buf = &reader->buf;

	while (!reader->ready) {
		size_t old = buf->len;
		ssize_t got = bslice_buf_read_some(buf, reader->fd,
						   reader->max_len - old);
		const uint8_t *newline;

		if (got < 0)
			return (int)got;
		if (!got) {
			reader->ready = buf->len;
			break;
		}
		newline = memrchr(buf->ptr + old, '\n', got);
		if (newline)
			reader->ready = newline + 1 - buf->ptr;
		else if (buf->len == reader->max_len)
			reader->ready = bslice_view_whole_runes(
				bslice_view_wrap(buf->ptr, buf->len, buf->len));
	}
	return 0;
}

static int copy_ready(struct bslice_line_reader *reader, struct bslice_buf *dst)
{
	struct bslice_buf *buf = &reader->buf;
	size_t ready = reader->ready;
	int err = bslice_buf_map(buf);

	if (err)
		return err;
	err = bslice_string_from(dst, bslice_span_range(buf, 0, ready));
	if (err)
		return err;
	buf->len -= ready;
	memmove(buf->ptr, buf->ptr + ready, buf->len);
	return 0;
}

/*
 * Moves the rest to another buffer, and freezes this one. If that fails, this
 * buffer is still whole and writable, though it may be unmapped.
 */
static int freeze_ready(struct bslice_line_reader *reader,
			struct bslice_buf *dst)
{
	struct bslice_buf *buf = &reader->buf, next = {};
	size_t ready = reader->ready, rest = buf->len - ready;
	int err;

	err = bslice_recycler_get(reader->recycler, &next, reader->max_len, 0);
	if (err)
		return err;
	memcpy(next.ptr, buf->ptr + ready, rest);
	next.len = rest;
	/* The string's last page must not show the start of the next line. */
	memset(buf->ptr + ready, 0, rest);
	buf->len = ready;

	err = bslice_string_freeze(buf, buf, 0);
	if (err) {
		bslice_buf_append(buf, next.ptr, rest);
		bslice_buf_close(&next);
		return err;
	}
	buf_move(dst, buf);
	buf_move(buf, &next);
	return 0;
}

ssize_t bslice_line_reader_next(struct bslice_line_reader *reader,
				struct bslice_buf *dst)
{
	int err = fill(reader);
	size_t ready = reader->ready;
	bool frozen = false;

	if (err || !ready)
		return err;
	if (reader->recycler && ready >= MAX(FREEZE_MIN, reader->max_len / 4))
		frozen = !freeze_ready(reader, dst);
	if (!frozen) {
		err = copy_ready(reader, dst);
		if (err)
			return err;
	}
	reader->ready = 0;
	return (ssize_t)ready;
}
