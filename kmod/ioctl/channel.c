// SPDX-License-Identifier: GPL-2.0-only
/* Calls that make channels, and all others on them but sending. */
#include "channel/badge.h"
#include "channel/ends.h"
#include "channel/lane.h"
#include "channel/receive.h"
#include "ioctl/call.h"
#include "ioctl/handlers.h"

int bslice_ioctl_make_channel(struct bslice_call *call)
{
	const u32 both = BSLICE_CHANNEL_VALID_ONLY | BSLICE_CHANNEL_BYTES;
	struct bslice_make_channel_args *args = call->args;
	u32 options = args->flags & both;

	if (options == both)
		return -EINVAL;
	return bslice_call_return(call,
				  bslice_receiver_make(options, args->capacity,
						       args->max_len));
}

int bslice_ioctl_make_sender(struct bslice_call *call)
{
	struct bslice_channel *channel = call->handle->channel;
	struct bslice_make_sender_args *args = call->args;
	struct bslice_handle *sender = bslice_sender_make(channel, args->badge);
	int err;

	bslice_handle_inherit_name(sender, call->handle);
	err = bslice_call_return(call, sender);
	if (err)
		return err;
	sender->send_only = args->flags & BSLICE_SEND_ONLY;
	sender->sender->send_only = sender->send_only;
	WRITE_ONCE(sender->sender->owner->given_out, true);
	/* Only now, or a failed call would cause end of file. Pairs with bslice_channel_at_eof(). */
	smp_store_release(&channel->had_senders, true);
	return 0;
}

int bslice_ioctl_make_lane(struct bslice_call *call)
{
	struct bslice_make_lane_args *args = call->args;
	struct bslice_handle *handle = bslice_lane_make(call->handle,
							args->capacity);
	int err;

	bslice_handle_inherit_name(handle, call->handle);
	err = bslice_call_return(call, handle);
	if (err)
		return err;
	args->capacity = handle->lane->capacity;
	args->max_len = handle->lane->max_len;
	err = bslice_call_reply(call);
	if (!err)
		WRITE_ONCE(handle->sender->had_lane, true);
	return err;
}

int bslice_ioctl_channel_info(struct bslice_call *call)
{
	bslice_channel_info(call->handle, call->args);
	return bslice_call_reply(call);
}

static bool on_sender(const struct bslice_call *call)
{
	return call->handle->ops->type == BSLICE_TYPE_SENDER;
}

int bslice_ioctl_wait(struct bslice_call *call)
{
	struct bslice_wait_args *args = call->args;
	struct bslice_deadline deadline = {
		.nowait = bslice_call_nowait(call),
		.timeout_ns = args->timeout_ns,
	};
	int err = 0;

	if (on_sender(call) && !call->handle->lane)
		return -EBADFD;
	if (!on_sender(call))
		bslice_attachments_note_wait(
			&call->handle->channel->attachments);
	if (args->resume)
		err = bslice_call_resume(call, &deadline.expires,
					 &args->resume);
	if (!err)
		err = on_sender(call) ?
			      bslice_lane_wait(call->handle->lane, &deadline) :
			      bslice_channel_wait(call->handle->channel,
						  &deadline);
	if (err == -ERESTARTNOHAND)
		return bslice_call_suspend(call, deadline.expires,
					   &args->resume);
	return err;
}

int bslice_ioctl_set_option(struct bslice_call *call)
{
	struct bslice_channel *channel = call->handle->channel;
	struct bslice_set_option_args *args = call->args;

	if (args->value > 1 && (args->option == BSLICE_OPTION_BYTE_STREAM ||
				args->option == BSLICE_OPTION_NOTICES ||
				args->option == BSLICE_OPTION_NUL))
		return -EINVAL;
	switch (args->option) {
	case BSLICE_OPTION_MAX_HELD:
		bslice_budget_set_max(&channel->attachments.budget,
				      args->value ? args->value : BSLICE_NONE);
		return 0;
	case BSLICE_OPTION_BYTE_STREAM:
		WRITE_ONCE(channel->byte_stream, args->value);
		return 0;
	case BSLICE_OPTION_NOTICES:
		WRITE_ONCE(channel->notices, args->value);
		/* End of file may have waited for a notice that will not come now. */
		if (!args->value)
			bslice_ring_wake_all(&channel->ring);
		return 0;
	case BSLICE_OPTION_NUL:
		/* No message may take over half of the ring. */
		WRITE_ONCE(channel->ring.pad_below,
			   args->value ? channel->ring.capacity / 2 -
						 BSLICE_RECORD_SIZE :
					 0);
		return 0;
	case BSLICE_OPTION_SPIN:
		if (args->value > BSLICE_SPIN_MAX)
			return -EINVAL;
		WRITE_ONCE(channel->spin.max_ns, args->value);
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

int bslice_ioctl_cut_off(struct bslice_call *call)
{
	struct bslice_cut_off_args *args = call->args;

	return bslice_channel_cut_off(call->handle->channel, args->badge);
}

int bslice_ioctl_notify(struct bslice_call *call)
{
	if (on_sender(call))
		return call->handle->lane ?
			       bslice_lane_notify(call->handle->lane) :
			       -EBADFD;
	bslice_channel_notify(call->handle->channel);
	return 0;
}

int bslice_ioctl_take(struct bslice_call *call)
{
	struct bslice_channel *channel = call->handle->channel;
	struct bslice_take_args *args = call->args;
	struct bslice_handle *handle;
	int err;

	/* Without the lock, two callers could each make a file and an inode for it. */
	if (mutex_lock_killable(&channel->receive_lock))
		return -EINTR;
	handle = bslice_attachments_get(&channel->attachments, args->position);
	err = handle ? bslice_call_return(call, handle) : -ENOENT;
	if (!err)
		bslice_attachments_take(&channel->attachments, args->position);
	mutex_unlock(&channel->receive_lock);
	return err;
}
