/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_LIB_ATTACHMENT_H
#define BSLICE_LIB_ATTACHMENT_H

#include <pthread.h>
#include <sys/queue.h>

#include <bslice.h>

/*
 * Holds the bytes of a message that is not read in place from the ring, until its
 * release: an attached buffer, a private copy, or a block of a connection's input.
 */
struct attachment {
	uint64_t end; /* the key: where the message ends, or a connection's serial number */
	int fd; /* from the module, until @buf has taken it over; then -1 */
	struct bslice_buf buf;
	/* If @buf is nil, a private copy of the message is in @map, or else in @bytes. */
	void *map;
	size_t map_size;
	size_t users; /* a connection's count of the messages that are here */

	TAILQ_ENTRY(attachment) link;
	_Alignas(16) uint8_t bytes[];
};

struct attachments {
	/* Guards the list and the tree. An entry's contents belong to its holder. */
	pthread_mutex_t lock;

	TAILQ_HEAD(, attachment) list; /* oldest first */
	void *tree;
	/* Written under the lock, and read without it. */
	size_t count;
};

void bslice__attachments_init(struct attachments *all);
void bslice__attachments_destroy(struct attachments *all);
struct attachment *bslice__attachment_add(struct attachments *all, uint64_t end,
					  size_t bytes);
const uint8_t *bslice__attachment_copy(struct attachments *all,
				       const struct bslice_message *message,
				       bool read_only);
struct attachment *bslice__attachment_find(struct attachments *all,
					   uint64_t end);
void bslice__attachment_close(struct attachments *all, uint64_t end);
void bslice__attachments_close_to(struct attachments *all, uint64_t end);
int bslice__attachment_map(struct bslice_buf *buf, unsigned int flags);
int bslice__attachment_keep(struct attachment *held,
			    const struct bslice_message *message,
			    struct bslice_buf *dst);

static inline bool has_attachments(const struct attachments *all)
{
	return __atomic_load_n(&all->count, __ATOMIC_RELAXED);
}

#endif
