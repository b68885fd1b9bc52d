// SPDX-License-Identifier: GPL-2.0-only
/* Sending by reference: waiting for memory, and making the attachment. */
#include <linux/uaccess.h>

#include "channel/attach.h"
#include "channel/report.h"
#include "object/string_handle.h"
#include "text/builder.h"

/* A message that is to be attached. */
struct source {
	/* The handle to attach. If that is NULL, a string is made of @parts, with @rights. */
	struct bslice_handle *handle;
	struct bslice_operand *parts;
	size_t count;
	u32 rights;
	u64 len, tag;
	/* The memory that it will hold. */
	struct bslice_loan loan;
	struct bslice_facts facts;
};

static int find_attachment_facts(struct bslice_send *send,
				 struct bslice_handle *handle,
				 struct bslice_facts *facts)
{
	u32 options = send->sender->channel->options;
	struct bslice_query_args info = {};
	int err;

	if (options & BSLICE_CHANNEL_BYTES)
		return 0;
	err = bslice_handle_describe(handle, &info);
	if (err)
		return err;
	/* A slice can change, so nothing can be promised of it. */
	if (info.type == BSLICE_TYPE_SLICE)
		return options & BSLICE_CHANNEL_VALID_ONLY ? -EBADFD : 0;
	*facts = info.facts;
	return bslice_send_check_valid(send, facts);
}

static struct bslice_handle *convert(const struct source *src)
{
	return bslice_string_handle(
		src->count == 1 ?
			bslice_string_from(src->parts) :
			bslice_string_join(src->parts, src->count, src->len),
		src->rights);
}

/*
 * The memory is counted in the budget already, and other senders may be waiting for it.
 * So this does not wait for an absent page of user memory, but fails with -EFAULT.
 */
static struct bslice_attachment *make_attachment(struct bslice_send *send,
						 struct source *src)
{
	struct bslice_attachment *attachment;
	struct bslice_handle *handle;
	int err;

	if (src->handle)
		return bslice_attachment_alloc(src->handle);
	/* Waiting first spares a full or closed channel the copy, and its memory. */
	err = bslice_send_attachment(send, NULL, src->len, 0, &src->facts);
	if (err)
		return ERR_PTR(err);
	pagefault_disable();
	handle = convert(src);
	pagefault_enable();
	if (IS_ERR(handle))
		return ERR_CAST(handle);
	err = find_attachment_facts(send, handle, &src->facts);
	attachment = err ? ERR_PTR(err) : bslice_attachment_alloc(handle);
	bslice_handle_put(handle);
	return attachment;
}

static int await_memory(struct bslice_send *send,
			struct bslice_request *request)
{
	struct bslice_channel *channel = send->sender->channel;
	DEFINE_WAIT(wait);
	int err = bslice_yield();

	/* While we wait for memory, other senders can use our room in the ring. */
	bslice_ring_leave(&channel->ring, &send->sender->ticket);
	bslice_attachments_watch(&channel->attachments);
	/* Our request is queued by now, so a cut-off that we miss here will wake us. */
	if (READ_ONCE(send->sender->cut_off))
		return -EPIPE;
	bslice_wait_begin(send->sender, BSLICE_FOR_MEMORY,
			  send->deadline.nowait);
	while (!err) {
		prepare_to_wait(request->wait, &wait, TASK_INTERRUPTIBLE);
		if (bslice_budget_ready(&channel->attachments.budget, request))
			break;
		err = send->deadline.nowait ?
			      -EAGAIN :
			      bslice_deadline_sleep(&send->deadline);
	}
	finish_wait(request->wait, &wait);
	if (!send->deadline.nowait)
		bslice_wait_end(send->sender);
	return err;
}

/* Whether the string is larger than a memory limit, so that waiting cannot help. */
static bool is_hopeless(const struct source *src)
{
	return !src->handle && !bslice_could_ever_afford(src->loan.size);
}

/*
 * Returns an attachment whose memory is counted in the budget, NULL if @request was
 * queued to wait for memory, or an ERR_PTR.
 */
static struct bslice_attachment *try_borrow(struct bslice_send *send,
					    struct source *src,
					    struct bslice_request *request)
{
	struct bslice_budget *budget =
		&send->sender->channel->attachments.budget;
	struct bslice_attachment *attachment;
	int err;

	if (!bslice_budget_lend(budget, request, &src->loan)) {
		err = is_hopeless(src) ? bslice_could_afford(src->loan.size) :
					 0;
		return err ? ERR_PTR(err) : NULL;
	}
	attachment = make_attachment(send, src);
	err = PTR_ERR_OR_ZERO(attachment);
	if ((err == -ENOMEM || err == -EDQUOT) && !is_hopeless(src))
		return bslice_budget_starved(budget, request, &src->loan) ?
			       NULL :
			       attachment;
	if (err)
		bslice_budget_return(budget, src->loan.size);
	return attachment;
}

/*
 * Waits for memory, and makes the attachment. A call that gives up, but is likely to be
 * repeated, leaves its place in the queue in the struct bslice_sender.
 */
static struct bslice_attachment *borrow(struct bslice_send *send,
					struct source *src)
{
	struct bslice_budget *budget =
		&send->sender->channel->attachments.budget;
	struct bslice_request own, *kept = &send->sender->request;
	struct bslice_request *request = send->deadline.nowait ? kept : &own;
	DECLARE_WAIT_QUEUE_HEAD_ONSTACK(wait);
	struct bslice_attachment *attachment;
	int err;

	bslice_request_init(&own, &wait, true, send->sender);
	if (request == &own)
		bslice_budget_hand_over(budget, kept, &own);
	do {
		attachment = try_borrow(send, src, request);
		err = attachment ? 0 : await_memory(send, request);
	} while (!attachment && !err);
	if (bslice_is_expected_back(err))
		bslice_budget_hand_over(budget, &own, kept);
	if (err != -EAGAIN)
		bslice_budget_leave(budget, request);
	return err ? ERR_PTR(err) : attachment;
}

static int attach(struct bslice_send *send, struct source *src)
{
	struct bslice_attachments *all = &send->sender->channel->attachments;
	struct bslice_attachment *attachment;
	int err;

	bslice_send_announce(send);
	attachment = borrow(send, src);
	if (IS_ERR(attachment))
		return PTR_ERR(attachment);
	attachment->held = src->loan.size;
	attachment->badge = send->sender->badge;
	err = bslice_send_attachment(send, attachment, src->len, src->tag,
				     &src->facts);
	if (err) {
		bslice_attachment_free(attachment);
		bslice_budget_return(&all->budget, src->loan.size);
	}
	bslice_send_announce(send);
	/* A receiver that releases and never notifies must not make attachments pile up. */
	bslice_attachments_drop_released(all);
	return err;
}

/* Attaches a slice or string handle that nobody else has. The caller keeps its reference. */
int bslice_send_handle(struct bslice_send *send, struct bslice_handle *handle,
		       u64 tag)
{
	struct bslice_header header = bslice_handle_peek(handle);
	struct source src = { .handle = handle,
			      .len = header.len,
			      .tag = tag,
			      .loan.size = bslice_header_held(&header) };
	int err;

	if (src.len > send->sender->channel->max_len)
		return -EMSGSIZE;
	err = find_attachment_facts(send, handle, &src.facts);
	return err ? err : attach(send, &src);
}

/* Makes the string before the budget counts it, and so may wait for page faults. */
static int convert_and_attach(struct bslice_send *send, struct source *src)
{
	struct bslice_handle *handle = convert(src);
	int err;

	if (IS_ERR(handle))
		return PTR_ERR(handle);
	err = bslice_send_handle(send, handle, src->tag);
	bslice_handle_put(handle);
	return err;
}

/* Makes a string of the @len bytes of @parts, and attaches it with @rights. */
int bslice_send_converted(struct bslice_send *send,
			  struct bslice_operand *parts, size_t count, u64 len,
			  u64 tag, u32 rights)
{
	struct source src = {
		.parts = parts,
		.count = count,
		.rights = rights,
		.len = len,
		.tag = tag,
		.loan.size = len,
	};
	struct bslice_sender *sender = send->sender;
	unsigned int tries = 0;
	int err;

	if (len > sender->channel->max_len)
		return -EMSGSIZE;
	/* Part of a long string is not copied, and keeps all of the array. */
	if (count == 1 && parts->string && parts->range.array)
		err = convert_and_attach(send, &src);
	else
		err = attach(send, &src);
	if (err == -EFAULT) {
		bslice_ring_leave(&sender->channel->ring, &sender->ticket);
		err = bslice_operands_fetch(parts, count, &tries);
		if (err)
			return err;
		err = attach(send, &src);
	}
	/* Pages are absent again, so the source does not fit in memory all at once. */
	if (err == -EFAULT) {
		bslice_ring_leave(&sender->channel->ring, &sender->ticket);
		err = bslice_copy_begin(sender);
		if (err)
			return err;
		err = convert_and_attach(send, &src);
		bslice_copy_end(sender);
	}
	/* Keep the place in the ring's queue only if the call is likely to be repeated. */
	if (err && err != -EAGAIN && !bslice_is_expected_back(err))
		bslice_ring_leave(&sender->channel->ring, &sender->ticket);
	return err;
}
