// SPDX-License-Identifier: MIT
/* Making and examining strings. */
#include <sys/mman.h>
#include <unistd.h>

#include "buf.h"
#include "device.h"
#include "mapping.h"

static int make_string(struct bslice_buf *dst, struct bslice_span src,
		       unsigned int flags)
{
	struct bslice_string_args args = { .size = sizeof(args),
					   .flags = flags,
					   .src = src };

	return bslice__assign_fd(dst, bslice__device_ioctl(BSLICE_IOC_STRING,
							   &args));
}

int bslice_string_from(struct bslice_buf *dst, struct bslice_span src)
{
	return make_string(dst, src, 0);
}

int bslice_string_clone(struct bslice_buf *dst, struct bslice_span src)
{
	return make_string(dst, src, BSLICE_STRING_CLONE);
}

/* With BSLICE_FREEZE_OR_COPY, a recycler's slice under 1 / SPARSE_FILL full is copied. */
#define SPARSE_FILL 16

static int freeze_in_place(struct bslice_buf *dst, struct bslice_buf *src,
			   unsigned int flags)
{
	struct bslice_freeze_args args = { .size = sizeof(args),
					   .flags = flags };
	int fd, err;

	/* Our own writable mapping would make the array busy. */
	err = bslice__remap(src, PROT_READ);
	if (err)
		return err;

	/*
	 * Even if the freeze fails or copies, which suggests that something else holds
	 * the array.
	 */
	bslice__mark_shared(src);
	fd = bslice__ioctl(src->priv.fd, BSLICE_IOC_FREEZE, &args);
	if (fd >= 0 && !args.copied) {
		src->rights &= ~BSLICE_RIGHT_WRITE;
	} else if (bslice__remap(src, PROT_READ | PROT_WRITE)) {
		if (fd >= 0)
			close(fd);
		return -ENOMEM;
	}
	err = bslice__assign_fd(dst, fd);
	return err ? err : (int)args.copied;
}

int bslice_string_freeze(struct bslice_buf *dst, struct bslice_buf *src,
			 unsigned int flags)
{
	int err;

	if (flags & ~BSLICE_FREEZE_OR_COPY)
		return -EOPNOTSUPP;
	err = bslice__prepare_write(src);
	if (err)
		return err;
	if (buf_owner(src) && flags && src->len < src->cap / SPARSE_FILL) {
		err = bslice_string_from(dst, bslice_span_buf(src));
		return err ? err : 1;
	}
	/*
	 * The claim lets the recycler reuse the array. Other holders of the fd would
	 * share it.
	 */
	if (buf_owner(src) && !(src->priv.state & BUF_FD_BORROWED))
		flags |= BSLICE_FREEZE_CLAIM;
	err = bslice__clear_old_contents(src);
	if (err)
		return err;
	return freeze_in_place(dst, src, flags);
}

int bslice_string_concat(struct bslice_buf *dst,
			 const struct bslice_span *parts, size_t count)
{
	struct bslice_concat_args args = { .size = sizeof(args),
					   .parts = (uintptr_t)parts,
					   .count = count };

	return bslice__assign_fd(dst, bslice__device_ioctl(BSLICE_IOC_CONCAT,
							   &args));
}

static int repair(struct bslice_buf *dst, struct bslice_span src,
		  unsigned int flags)
{
	struct bslice_repair_args args = { .size = sizeof(args),
					   .flags = flags,
					   .src = src };

	return bslice__assign_fd(dst, bslice__device_ioctl(BSLICE_IOC_REPAIR,
							   &args));
}

int bslice_string_repair(struct bslice_buf *dst, struct bslice_span src)
{
	return repair(dst, src, 0);
}

int bslice_string_repair_maximal(struct bslice_buf *dst, struct bslice_span src)
{
	return repair(dst, src, BSLICE_REPAIR_MAXIMAL);
}

int bslice_span_facts(struct bslice_span src, struct bslice_facts *facts)
{
	struct bslice_scan_args args = { .size = sizeof(args), .src = src };
	int err = bslice__device_ioctl(BSLICE_IOC_SCAN, &args);

	if (!err)
		*facts = args.facts;
	return err;
}

int bslice_span_compare(struct bslice_span a, struct bslice_span b, int *order)
{
	struct bslice_compare_args args = { .size = sizeof(args),
					    .a = a,
					    .b = b };
	int err = bslice__device_ioctl(BSLICE_IOC_COMPARE, &args);

	if (!err)
		*order = (int)args.order;
	return err;
}

int bslice_span_hash(struct bslice_span src, uint64_t *hash)
{
	struct bslice_hash_args args = { .size = sizeof(args), .src = src };
	int err = bslice__device_ioctl(BSLICE_IOC_HASH, &args);

	if (!err)
		*hash = args.hash;
	return err;
}

int bslice_table_make(struct bslice_buf *dst)
{
	struct bslice_make_table_args args = { .size = sizeof(args) };

	return bslice__assign_fd(
		dst, bslice__device_ioctl(BSLICE_IOC_MAKE_TABLE, &args));
}

int bslice_table_intern(struct bslice_buf *dst, const struct bslice_buf *table,
			struct bslice_span src, unsigned int flags,
			uint64_t *id)
{
	struct bslice_intern_args args = {
		.size = sizeof(args),
		.flags = flags | (dst ? 0 : BSLICE_INTERN_NO_FD),
		.src = src,
	};
	int ret;

	if (flags & ~(BSLICE_INTERN_IMMORTAL | BSLICE_INTERN_LOOKUP))
		return -EOPNOTSUPP;
	if (table->type != BSLICE_TYPE_TABLE)
		return -EBADFD;
	ret = bslice__ioctl(table->priv.fd, BSLICE_IOC_INTERN, &args);
	if (dst)
		ret = bslice__assign_fd(dst, ret);
	if (!ret && id)
		*id = args.id;
	return ret;
}

static struct bslice_view copy_short(struct bslice_tmp *tmp,
				     struct bslice_view src, size_t cap)
{
	struct bslice_view view = bslice_view_wrap(tmp->bytes, src.len, cap);

	bslice_view_copy(view, src);
	memset(tmp->bytes + src.len, 0, cap - src.len);
	return view;
}

int bslice_tmp_string(struct bslice_tmp *tmp, struct bslice_view src,
		      struct bslice_view *view)
{
	int err;

	if (src.len <= BSLICE_TMP_MAX) {
		*view = copy_short(tmp, src, src.len);
		return 0;
	}
	err = bslice_string_from(&tmp->buf, bslice_span_view(src));
	return err ? err : bslice_buf_view(&tmp->buf, view);
}

int bslice_tmp_bytes(struct bslice_tmp *tmp, struct bslice_view src,
		     struct bslice_view *view)
{
	int err;

	if (src.len <= BSLICE_TMP_MAX) {
		*view = copy_short(tmp, src, BSLICE_TMP_MAX);
		return 0;
	}
	err = bslice_buf_from(&tmp->buf, bslice_span_view(src));
	return err ? err : bslice_buf_view(&tmp->buf, view);
}
