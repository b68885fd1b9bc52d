// SPDX-License-Identifier: MIT
/* Spans that name part of a buffer. */
#include "device.h"
#include "internal.h"
#include "span.h"

struct bslice_span bslice_span_range(const struct bslice_buf *buf, size_t lo,
				     size_t hi)
{
	struct bslice_span span = { .type = BSLICE_SPAN_FD,
				    .offset = lo,
				    .len = hi - lo };

	if (!buf->type && !lo && !hi)
		return (struct bslice_span){};
	/* The library's own nil slice stands in for a nil buffer. */
	span.fd = buf->type ? buf->priv.fd : bslice__device_fd();
	/* A bad len could equal BSLICE_END, so force ERANGE with the offset. */
	if (lo > hi || span.len == BSLICE_END) {
		span.offset = BSLICE_LEN_MAX + 1;
		span.len = 0;
	}
	return span;
}

struct bslice_span bslice_span_buf(const struct bslice_buf *buf)
{
	return bslice_span_range(buf, 0, buf->len);
}

/*
 * If @span is memory in the mapping of @buf, returns it as a range of the
 * handle, so that the module sees the overlap and the span stays valid when the
 * buffer is unmapped. Any other span is returned unchanged.
 */
struct bslice_span bslice__span_of_own_memory(const struct bslice_buf *buf,
					      struct bslice_span span)
{
	uint64_t at = span.offset - (uintptr_t)buf->ptr;

	if (span.type != BSLICE_SPAN_MEMORY || !buf->ptr || at >= buf->cap ||
	    span.len > buf->cap - at)
		return span;
	return bslice_span_range(buf, at, at + span.len);
}

/* Replaces a len of BSLICE_END by the number of bytes that it stands for. */
int bslice__resolve_len(struct bslice_span *span)
{
	struct bslice_query_args info;
	int err;

	if (span->type != BSLICE_SPAN_FD || span->len != BSLICE_END)
		return 0;
	err = bslice__query_fd(span->fd, &info);
	if (err)
		return err;
	if (span->offset > info.len)
		return -ERANGE;
	span->len = info.len - span->offset;
	return 0;
}
