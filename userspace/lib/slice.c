// SPDX-License-Identifier: MIT
/* Growing and filling slices. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "buf.h"
#include "device.h"
#include "error.h"
#include "mapping.h"
#include "span.h"

/*
 * Makes a call that adds @room bytes to the slice, or room for them. The module
 * extends an array in place only if nothing maps it, so the mapping is dropped
 * first. Its addresses stay reserved, so that it can be restored on failure.
 */
static int ioctl_may_grow(struct bslice_buf *buf, uint64_t room,
			  unsigned long request, void *args)
{
	bool grows = room > buf->cap - buf->len;
	size_t len = buf->len;
	int err;

	if (grows && !(buf->rights & BSLICE_RIGHT_GROW))
		return own_error(ENOSPC);
	err = grows ? bslice__remap(buf, PROT_NONE) : 0;
	if (err)
		return err;
	err = bslice__ioctl(buf->priv.fd, request, args);
	if (err) {
		if (grows && bslice__remap(buf, PROT_READ | PROT_WRITE))
			return -ENOMEM;
		return err;
	}

	if (grows)
		bslice_buf_unmap(buf);
	err = bslice__read_header(buf);
	if (!err && bslice__can_map(buf))
		err = bslice_buf_map(buf);
	if (err)
		buf->len = len;
	return err;
}

int bslice_buf_reserve(struct bslice_buf *buf, size_t room)
{
	struct bslice_reserve_args args = { .size = sizeof(args),
					    .room = room };
	int err;

	if (buf->priv.limit && room <= buf->cap - buf->len)
		return 0;
	err = bslice__prepare_write(buf);
	if (err)
		return err;
	err = ioctl_may_grow(buf, room, BSLICE_IOC_RESERVE, &args);
	if (err)
		return err;
	return bslice_buf_map(buf);
}

/* buf = append(buf, src...), or with @reset append(buf[:0], src...). */
static int append_by_ioctl(struct bslice_buf *buf, struct bslice_span src,
			   bool reset)
{
	struct bslice_append_args args = { .size = sizeof(args),
					   .src = bslice__span_of_own_memory(
						   buf, src) };
	int err = bslice__prepare_write(buf);
	size_t len = buf->len;

	if (!err)
		err = bslice__resolve_len(&args.src);
	if (!err && reset) {
		buf->len = 0;
		err = bslice_buf_sync(buf);
	}
	if (!err)
		err = ioctl_may_grow(buf, args.src.len, BSLICE_IOC_APPEND,
				     &args);
	if (err)
		buf->len = len;
	return err;
}

/* Whether @src can be stored at @offset with no system call, and so no failure. */
static bool fits_mapping(const struct bslice_buf *buf, size_t offset,
			 struct bslice_span src)
{
	return src.type == BSLICE_SPAN_MEMORY && buf->priv.limit &&
	       src.len <= buf->cap - offset;
}

int bslice_buf_append_span(struct bslice_buf *buf, struct bslice_span src)
{
	if (!fits_mapping(buf, buf->len, src))
		return append_by_ioctl(buf, src, false);
	if (src.len)
		memmove(buf->ptr + buf->len, (void *)(uintptr_t)src.offset,
			src.len);
	buf->len += src.len;
	return 0;
}

int bslice_buf_from(struct bslice_buf *dst, struct bslice_span src)
{
	struct bslice_bytes_args args = { .size = sizeof(args), .src = src };

	if (!buf_is_writable(dst))
		return bslice__assign_mapped(
			dst, bslice__device_ioctl(BSLICE_IOC_BYTES, &args));
	if (!fits_mapping(dst, 0, src))
		return append_by_ioctl(dst, src, true);
	dst->len = 0;
	return bslice_buf_append_span(dst, src);
}

/* Formatting in place would store a NUL past len, where an alias may have data. */
int bslice_buf_printf(struct bslice_buf *buf, const char *format, ...)
{
	char line[256], *text = line;
	va_list args;
	int len, err;

	va_start(args, format);
	len = vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	if (len >= (int)sizeof(line)) {
		va_start(args, format);
		len = vasprintf(&text, format, args);
		va_end(args);
	}
	if (len < 0)
		return os_error();
	err = bslice_buf_append(buf, text, len);
	if (text != line)
		free(text);
	return err;
}

ssize_t bslice_buf_copy(struct bslice_buf *buf, size_t offset,
			struct bslice_span src)
{
	struct bslice_copy_args args = { .size = sizeof(args),
					 .offset = offset,
					 .src = bslice__span_of_own_memory(
						 buf, src) };
	int err = bslice__prepare_write(buf);

	if (err)
		return err;
	if (offset > buf->len)
		return -ERANGE;
	args.len = buf->len - offset;
	err = bslice__ioctl(buf->priv.fd, BSLICE_IOC_COPY, &args);
	return err ? err : (ssize_t)args.copied;
}
