// SPDX-License-Identifier: GPL-2.0-only
/* The ends of a channel as files. */
#include "channel/attach.h"
#include "channel/lane.h"
#include "channel/read.h"
#include "channel/report.h"
#include "file/channel.h"
#include "file/mmap.h"

static struct bslice_deadline deadline_of(const struct kiocb *iocb)
{
	return (struct bslice_deadline){
		.nowait = iocb->ki_filp->f_flags & O_NONBLOCK ||
			  iocb->ki_flags & IOCB_NOWAIT,
	};
}

ssize_t bslice_receiver_read_iter(struct kiocb *iocb, struct iov_iter *to)
{
	struct bslice_handle *handle = iocb->ki_filp->private_data;
	struct bslice_deadline deadline = deadline_of(iocb);

	return bslice_channel_read(handle->channel, to, &deadline);
}

__poll_t bslice_receiver_poll(struct file *file, poll_table *wait)
{
	struct bslice_handle *handle = file->private_data;

	poll_wait(file, &handle->channel->ring.pollers, wait);
	bslice_attachments_note_wait(&handle->channel->attachments);
	return bslice_channel_poll_messages(handle->channel,
					    poll_requested_events(wait));
}

/* A ring and a lane are mapped alike, but only a lane may be written. */
static int map_ring(struct vm_area_struct *vma,
		    struct bslice_array *cursor_page, struct bslice_array *ring,
		    bool writable)
{
	pgoff_t pgoff = vma->vm_pgoff - PFN_DOWN(BSLICE_RING_OFFSET);
	pgoff_t pages = PFN_DOWN(2 * ring->size);
	bool writer = bslice_vma_is_writer(vma);

	if (vma->vm_pgoff == PFN_DOWN(BSLICE_CURSOR_OFFSET) &&
	    vma_pages(vma) == 1)
		return bslice_map_array(vma, cursor_page, 0, writer);
	if (pgoff >= pages || vma_pages(vma) > pages - pgoff)
		return -ENXIO;
	if (writer && !writable)
		return -EACCES;
	return bslice_map_array(vma, ring, pgoff, writer);
}

int bslice_receiver_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct bslice_handle *handle = file->private_data;
	struct bslice_ring *ring = &handle->channel->ring;

	return map_ring(vma, ring->cursor_page, ring->array, false);
}

int bslice_lane_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct bslice_handle *handle = file->private_data;

	return map_ring(vma, handle->lane->cursor_page, handle->lane->array,
			true);
}

ssize_t bslice_sender_write_iter(struct kiocb *iocb, struct iov_iter *from)
{
	struct bslice_handle *handle = iocb->ki_filp->private_data;
	struct bslice_send send = { .sender = handle->sender,
				    .deadline = deadline_of(iocb) };
	/* A copy, so that a failed write consumes nothing. */
	struct iov_iter iter = *from;
	struct bslice_operand src =
		bslice_range_operand(bslice_iter_range(&iter));
	size_t len = src.range.len;
	int err;

	err = bslice_send_parts(&send, &src, 1, len, 0);
	bslice_send_announce(&send);
	bslice_operand_put(&src);
	if (err)
		return bslice_report_refusal(send.sender, err);
	iov_iter_advance(from, len);
	return len;
}

__poll_t bslice_sender_poll(struct file *file, poll_table *wait)
{
	struct bslice_handle *handle = file->private_data;
	struct bslice_sender *sender = handle->sender;
	struct bslice_channel *channel = sender->channel;

	poll_wait(file, &sender->ticket.pollers, wait);
	if (READ_ONCE(sender->cut_off))
		return EPOLLERR | EPOLLOUT | EPOLLWRNORM;
	if (!bslice_budget_ready(&channel->attachments.budget,
				 &sender->request) ||
	    READ_ONCE(sender->lane_full))
		return 0;
	return bslice_ring_poll_room(&channel->ring, &sender->ticket);
}
