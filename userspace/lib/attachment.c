// SPDX-License-Identifier: MIT
/* The attachments that a receiver holds. Any thread may find or close one. */
#include <search.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "attachment.h"
#include "mapping.h"

/* A private copy is aligned as it was in the ring. */
#define ALIGNMENT sizeof(struct bslice_record)

static int compare_ends(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

void bslice__attachments_init(struct attachments *all)
{
	*all = (struct attachments){ .lock = PTHREAD_MUTEX_INITIALIZER };
	TAILQ_INIT(&all->list);
}

void bslice__attachments_destroy(struct attachments *all)
{
	/* If another thread held the lock across a fork, the child's list may be torn. */
	if (pthread_mutex_trylock(&all->lock))
		return;
	pthread_mutex_unlock(&all->lock);
	bslice__attachments_close_to(all, UINT64_MAX);
}

/*
 * Adds an entry with room for @bytes, or returns NULL if there is no memory. @end must be
 * the highest key so far.
 */
struct attachment *bslice__attachment_add(struct attachments *all, uint64_t end,
					  size_t bytes)
{
	struct attachment *new = malloc(sizeof(*new) + bytes);
	bool added;

	if (!new)
		return NULL;
	*new = (struct attachment){ .end = end, .fd = -1 };
	pthread_mutex_lock(&all->lock);
	added = tsearch(new, &all->tree, compare_ends);
	if (added) {
		TAILQ_INSERT_TAIL(&all->list, new, link);
		__atomic_store_n(&all->count, all->count + 1, __ATOMIC_RELAXED);
	}
	pthread_mutex_unlock(&all->lock);
	if (added)
		return new;
	free(new);
	return NULL;
}

static const uint8_t *map_copy(struct attachment *held, const void *from,
			       size_t len)
{
	size_t size = len + PADDING;
	void *map = mmap(NULL, size, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	if (map == MAP_FAILED)
		return NULL;
	held->map = map;
	held->map_size = size;
	return mprotect(memcpy(map, from, len), size, PROT_READ) ? NULL : map;
}

/* Adds a padded copy of @message, and returns its bytes, or NULL if there is no memory. */
const uint8_t *bslice__attachment_copy(struct attachments *all,
				       const struct bslice_message *message,
				       bool read_only)
{
	size_t len = message->len,
	       room = read_only ? 0 : ALIGNMENT + len + PADDING;
	struct attachment *held;
	uint8_t *to;

	/* An earlier try may have left one. */
	bslice__attachment_close(all, message->priv.end);
	held = bslice__attachment_add(all, message->priv.end, room);
	if (!held)
		return NULL;
	if (read_only)
		return map_copy(held, message->ptr, len);
	to = held->bytes + -(uintptr_t)held->bytes % ALIGNMENT;
	memset(mempcpy(to, message->ptr, len), 0, PADDING);
	return to;
}

static struct attachment *find_locked(struct attachments *all, uint64_t end)
{
	struct attachment **node = tfind(&end, &all->tree, compare_ends);

	return node ? *node : NULL;
}

struct attachment *bslice__attachment_find(struct attachments *all,
					   uint64_t end)
{
	struct attachment *held;

	if (!has_attachments(all))
		return NULL;
	pthread_mutex_lock(&all->lock);
	held = find_locked(all, end);
	pthread_mutex_unlock(&all->lock);
	return held;
}

/*
 * Removes and frees @old, and returns false if it is NULL. Unmapping is slow, so the lock
 * is dropped first.
 */
static bool unlock_and_close(struct attachments *all, struct attachment *old)
{
	if (!old) {
		pthread_mutex_unlock(&all->lock);
		return false;
	}
	tdelete(old, &all->tree, compare_ends);
	TAILQ_REMOVE(&all->list, old, link);
	__atomic_store_n(&all->count, all->count - 1, __ATOMIC_RELAXED);
	pthread_mutex_unlock(&all->lock);
	if (old->fd >= 0)
		close(old->fd);
	if (old->map)
		munmap(old->map, old->map_size);
	bslice_buf_close(&old->buf);
	free(old);
	return true;
}

/* Frees the entry of the message that ends at @end, if it has one. */
void bslice__attachment_close(struct attachments *all, uint64_t end)
{
	if (!has_attachments(all))
		return;
	pthread_mutex_lock(&all->lock);
	unlock_and_close(all, find_locked(all, end));
}

/* The same for all messages up to that one. */
void bslice__attachments_close_to(struct attachments *all, uint64_t end)
{
	struct attachment *oldest;

	do {
		pthread_mutex_lock(&all->lock);
		oldest = TAILQ_FIRST(&all->list);
	} while (unlock_and_close(all, oldest && oldest->end <= end ? oldest :
								      NULL));
}

/*
 * Maps an attached buffer. Unless @flags has BSLICE_RECEIVE_SLICES, a slice is first
 * copied into a string, so that it cannot change.
 */
int bslice__attachment_map(struct bslice_buf *buf, unsigned int flags)
{
	int err;

	if (buf->type == BSLICE_TYPE_SLICE &&
	    !(flags & BSLICE_RECEIVE_SLICES)) {
		err = bslice_string_from(buf, bslice_span_buf(buf));
		if (err)
			return err;
	}
	if (buf->type == BSLICE_TYPE_STRING)
		return bslice_buf_map_padded(buf);
	err = bslice_buf_map(buf);
	return err == -ENXIO ? 0 : err;
}

/* Gives @dst the buffer that @held has, if any, or else a copy of @message. */
int bslice__attachment_keep(struct attachment *held,
			    const struct bslice_message *message,
			    struct bslice_buf *dst)
{
	if (held && held->buf.type)
		return bslice_buf_slice(dst, &held->buf, 0, held->buf.len);
	return bslice_string_from(dst,
				  bslice_span_mem(message->ptr, message->len));
}
