// SPDX-License-Identifier: GPL-2.0-only
/* BSLICE_IOC_SEND: turning a list of items into messages. */
#include <linux/file.h>
#include <linux/uaccess.h>

#include "channel/attach.h"
#include "channel/report.h"
#include "file/open.h"
#include "ioctl/call.h"
#include "ioctl/handlers.h"
#include "yield.h"

/* The items that are copied in at once. */
#define ITEM_BLOCK 8

struct batch {
	struct bslice_send send;
	/* The items that are still in user memory. */
	const struct bslice_send_item __user *unread;
	size_t unread_count;
	/* Those that are copied in, and not used yet. */
	struct bslice_send_item *next, *end;
	struct bslice_send_item block[ITEM_BLOCK];
};

static size_t items_left(const struct batch *batch)
{
	return batch->end - batch->next + batch->unread_count;
}

static bool copy_items(struct batch *batch, size_t count)
{
	return !copy_from_user(batch->block, batch->unread,
			       count * sizeof(*batch->block));
}

static int read_block(struct batch *batch)
{
	size_t count = min_t(size_t, batch->unread_count, ITEM_BLOCK);
	bool copied = false;

	/* What has been sent must not wait, unannounced, for a page of the list. */
	if (batch->send.unannounced) {
		pagefault_disable();
		copied = copy_items(batch, count);
		pagefault_enable();
	}
	if (!copied) {
		bslice_send_announce(&batch->send);
		copied = copy_items(batch, count);
	}
	/* A failed copy does not say exactly how far the list is readable. */
	if (!copied) {
		count = 1;
		if (!copy_items(batch, count))
			return -EFAULT;
	}
	batch->unread += count;
	batch->unread_count -= count;
	batch->next = batch->block;
	batch->end = batch->block + count;
	return bslice_yield();
}

/* The item lasts until the next call. */
static const struct bslice_send_item *next_item(struct batch *batch)
{
	const struct bslice_send_item *item;
	int err;

	if (batch->next == batch->end) {
		err = batch->unread_count ? read_block(batch) : -EINVAL;
		if (err)
			return ERR_PTR(err);
	}
	item = batch->next++;
	if (item->flags & ~(BSLICE_ITEM_MORE | BSLICE_ITEM_ATTACH) ||
	    item->rights &
		    ~(item->flags & BSLICE_ITEM_ATTACH ? BSLICE_RIGHTS_ALL : 0))
		return ERR_PTR(-EOPNOTSUPP);
	/* A descriptor's lock can be held by others, and its string may need a scan. */
	if (item->src.type != BSLICE_SPAN_MEMORY)
		bslice_send_announce(&batch->send);
	return item;
}

static int send_single(struct batch *batch, const struct bslice_send_item *item)
{
	struct bslice_operand src;
	int err;

	err = bslice_span_get(&item->src, false, &src);
	if (err)
		return err;
	if (!(item->flags & BSLICE_ITEM_ATTACH))
		err = bslice_send_parts(&batch->send, &src, 1, src.range.len,
					item->tag);
	else if (item->rights & ~src.rights)
		err = -EACCES;
	else
		err = bslice_send_converted(&batch->send, &src, 1,
					    src.range.len, item->tag,
					    item->rights);
	bslice_operand_put(&src);
	return err;
}

/* Makes the handle that the receiver will get for part of a slice or string. */
static struct bslice_handle *
derive_attachment(const struct bslice_send_item *item)
{
	const struct bslice_span *span = &item->src;
	struct bslice_cut cut = { .lo = span->offset,
				  .hi = BSLICE_END,
				  .trim = true,
				  .rights = item->rights };
	struct bslice_handle *source, *result;
	struct file *file = fget(span->fd);

	if (!file)
		return ERR_PTR(-EBADF);
	source = bslice_file_handle(file);
	if (source)
		cut.allowed = bslice_file_rights(file);
	if (!source || !source->ops->get_bytes)
		result = ERR_PTR(-EBADFD);
	else if (span->len != BSLICE_END &&
		 (check_add_overflow(cut.lo, span->len, &cut.hi) ||
		  cut.hi == BSLICE_END))
		result = ERR_PTR(-ERANGE);
	else
		result = bslice_handle_cut(source, &cut);
	fput(file);
	return result;
}

static int send_window(struct batch *batch, const struct bslice_send_item *item)
{
	struct bslice_handle *handle = derive_attachment(item);
	int err;

	if (IS_ERR(handle))
		return PTR_ERR(handle);
	err = bslice_send_handle(&batch->send, handle, item->tag);
	bslice_handle_put(handle);
	return err;
}

static int gather_parts(struct batch *batch,
			const struct bslice_send_item *item,
			struct bslice_gather *gather)
{
	for (;;) {
		int err;

		if (item->flags & BSLICE_ITEM_ATTACH)
			return -EINVAL;
		/* An allocation can take long. */
		if (gather->count == gather->room)
			bslice_send_announce(&batch->send);
		err = bslice_gather_add(gather, &item->src);
		if (err || !(item->flags & BSLICE_ITEM_MORE))
			return err;
		item = next_item(batch);
		if (IS_ERR(item))
			return PTR_ERR(item);
		if (item->tag && !(item->flags & BSLICE_ITEM_ATTACH))
			return -EOPNOTSUPP;
	}
}

static noinline_for_stack int send_gathered(struct batch *batch,
					    const struct bslice_send_item *item)
{
	struct bslice_gather gather;
	u64 tag = item->tag;
	int err;

	bslice_gather_init(&gather);
	err = gather_parts(batch, item, &gather);
	if (!err)
		err = bslice_send_parts(&batch->send, gather.parts,
					gather.count, gather.len, tag);
	bslice_gather_put(&gather);
	return err;
}

static int send_next(struct batch *batch)
{
	const struct bslice_send_item *item = next_item(batch);
	int err;

	if (IS_ERR(item))
		return PTR_ERR(item);
	if (!item->flags && item->src.type == BSLICE_SPAN_MEMORY &&
	    !item->src.fd) {
		err = bslice_send_small(&batch->send,
					u64_to_user_ptr(item->src.offset),
					item->src.len, item->tag);
		if (err != -EAGAIN)
			return err;
	}
	if (item->flags & BSLICE_ITEM_MORE)
		return send_gathered(batch, item);
	if (item->flags & BSLICE_ITEM_ATTACH &&
	    item->src.type == BSLICE_SPAN_FD)
		return send_window(batch, item);
	return send_single(batch, item);
}

int bslice_ioctl_send(struct bslice_call *call)
{
	struct bslice_send_args *args = call->args;
	int sent = 0, err = 0;
	struct batch batch;

	if (args->count > BSLICE_SEND_MAX)
		return -E2BIG;
	batch.send = (struct bslice_send){
		.sender = call->handle->sender,
		.deadline = { bslice_call_nowait(call), args->timeout_ns },
	};
	if (unlikely(args->resume))
		err = bslice_call_resume(call, &batch.send.deadline.expires,
					 &args->resume);
	if (err)
		return err;
	batch.unread = u64_to_user_ptr(args->items);
	batch.unread_count = args->count;
	batch.next = batch.end = batch.block;

	while (items_left(&batch)) {
		err = send_next(&batch);
		if (err)
			break;
		sent++;
	}
	bslice_send_announce(&batch.send);
	if (err)
		bslice_report_refusal(batch.send.sender, err);
	if (sent)
		return sent;
	if (err == -ERESTARTNOHAND)
		return bslice_call_suspend(call, batch.send.deadline.expires,
					   &args->resume);
	if (err != -EILSEQ)
		return err;
	args->first_invalid = batch.send.first_invalid;
	return bslice_call_reply(call) ? -EFAULT : err;
}
