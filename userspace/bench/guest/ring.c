// SPDX-License-Identifier: MIT
/*
 * A link that is a ring in a memfd, which every process maps writable. It makes
 * a system call only to sleep or to wake, and the receiver must trust the senders.
 */
#include <linux/futex.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "traffic.h"

/* A count of messages, and whether the other side sleeps until it rises. */
struct count {
	atomic_uint value;
	atomic_uint awaited;
} __attribute__((aligned(128)));

struct ring {
	pthread_mutex_t lock; /* among the senders */
	struct count sent, received;
	uint8_t slots[] __attribute__((aligned(PAGE)));
};

static void make(struct link *link)
{
	size_t size = sizeof(struct ring) + link->capacity;
	int fd = SYS(memfd_create("ring", 0));
	pthread_mutexattr_t shared;
	struct ring *r;

	SYS(ftruncate(fd, size));
	r = (struct ring *)map(size, PROT_READ | PROT_WRITE, MAP_SHARED, fd);
	pthread_mutexattr_init(&shared);
	pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(&r->lock, &shared);
	link->state = r;
}

/* The futex is the flag, since a late wake-up for an older count may clear that. */
static void await_change(struct count *count, unsigned int old)
{
	while (count->value == old) {
		count->awaited = true;
		if (count->value == old)
			syscall(SYS_futex, &count->awaited, FUTEX_WAIT, 1,
				NULL);
	}
}

static void wake(struct count *count)
{
	if (count->awaited && atomic_exchange(&count->awaited, false))
		SYS(syscall(SYS_futex, &count->awaited, FUTEX_WAKE, 1));
}

static void send_outbox(struct link *link)
{
	unsigned int slots = link->capacity / link->size, sent;
	struct ring *r = link->state;

	if (link->senders > 1)
		pthread_mutex_lock(&r->lock);
	sent = r->sent.value;
	await_change(&r->received, sent - slots);
	store_message(link, r->slots + sent % slots * link->size);
	r->sent.value = sent + 1;
	if (link->senders > 1)
		pthread_mutex_unlock(&r->lock);
	wake(&r->sent);
}

static int receive(struct link *link)
{
	unsigned int slots = link->capacity / link->size;
	struct ring *r = link->state;
	unsigned int received = r->received.value;

	await_change(&r->sent, received);
	read_message(link, r->slots + received % slots * link->size);
	r->received.value = ++received;
	/* A sender that was woken for each slot would fill only that one. */
	if (r->sent.value - received <= slots / 2)
		wake(&r->received);
	return 1;
}

const struct transport ring = { make, NULL, NULL, send_outbox, receive };
