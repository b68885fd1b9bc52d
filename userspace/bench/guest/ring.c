// SPDX-License-Identifier: MIT
/*
 * A link that is a ring for each sender, in a memfd whose size is sealed. It makes
 * a system call only to sleep or to wake. With COPY the receiver takes each message
 * out before it looks, and so need not trust the senders.
 *
 * Like the socket it has no framing. It is also spared a memfd for each sender, and
 * a way to wait for many that no sender could upset.
 */
#include <fcntl.h>
#include <linux/futex.h>
#include <stdatomic.h>
#include <sys/syscall.h>

#include "traffic.h"

/* About what a sleep and a wake-up cost. */
#define SPIN_NS 50000
/* Room is given back after this much, so that both sides can work at once. */
#define TURN_BYTES (32 * KIB)

#define OWN_LINE __attribute__((aligned(128)))

struct ring {
	atomic_uint sent OWN_LINE;
	atomic_uint received OWN_LINE;
	atomic_uint sender_sleeps OWN_LINE;
};

struct shared {
	atomic_uint receiver_sleeps;
	struct ring rings[];
};

/* Each side keeps both counts, and reads the other's again only when it runs out. */
struct counts {
	unsigned int sent, received;
};

struct end {
	struct shared *shared;
	uint8_t *bytes, *inbox;
	size_t capacity; /* of each ring */
	unsigned int slots; /* a power of two */
	int next; /* the sender whose turn it is */
	struct counts counts[MAX_SENDERS];
};

static void make(struct link *link)
{
	struct end *end = new_state(link, sizeof(*end));
	int fd = SYS(memfd_create("ring", MFD_ALLOW_SEALING));
	size_t header = bslice_page_round(sizeof(struct shared) +
					  link->senders * sizeof(struct ring));
	size_t size;

	end->capacity = link->senders > FEW_SENDERS ? SMALL_RING :
						      link->capacity;
	end->slots = end->capacity / link->size;
	size = header + link->senders * end->capacity;
	SYS(ftruncate(fd, size));
	SYS(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL));
	end->shared = (struct shared *)map(size, PROT_READ | PROT_WRITE,
					   MAP_SHARED | MAP_POPULATE, fd);
	end->bytes = (uint8_t *)end->shared + header;
}

static uint8_t *slot(struct link *link, int sender, unsigned int count)
{
	struct end *end = link->state;

	return end->bytes + sender * end->capacity +
	       (count & (end->slots - 1)) * link->size;
}

static void open_sender(struct link *link)
{
	struct end *end = link->state;

	SYS(madvise(slot(link, link->sender, 0), end->capacity,
		    MADV_POPULATE_WRITE));
}

static void open_receiver(struct link *link)
{
	struct end *end = link->state;

	end->inbox = map_huge(MAX(link->size, TEXT_SIZE));
}

static void await(struct link *link, bool (*ready)(struct link *link),
		  atomic_uint *sleeps, bool own_cpu)
{
	double until = own_cpu ? now() + SPIN_NS : 0;

	while (own_cpu && now() < until) {
		for (int i = 0; i < 16; i++) {
			if (ready(link))
				return;
			__builtin_ia32_pause();
		}
	}
	/* The futex is the flag, since a late wake-up may clear that. */
	for (*sleeps = true; !ready(link); *sleeps = true)
		syscall(SYS_futex, sleeps, FUTEX_WAIT, true, NULL);
	*sleeps = false;
}

static void wake(atomic_uint *sleeps)
{
	if (*sleeps && atomic_exchange(sleeps, false))
		SYS(syscall(SYS_futex, sleeps, FUTEX_WAKE, 1));
}

static bool has_room(struct link *link)
{
	struct end *end = link->state;
	struct counts *c = &end->counts[link->sender];

	if (c->sent - c->received + link->batch > end->slots)
		c->received = end->shared->rings[link->sender].received;
	return c->sent - c->received + link->batch <= end->slots;
}

static void send_outbox(struct link *link)
{
	struct end *end = link->state;
	struct ring *r = &end->shared->rings[link->sender];
	struct counts *c = &end->counts[link->sender];

	if (!has_room(link))
		await(link, has_room, &r->sender_sleeps,
		      link->cpus > 1 && link->senders == 1);
	store_message(link, slot(link, link->sender, c->sent));
	c->sent += link->batch;
	r->sent = c->sent;
	wake(&end->shared->receiver_sleeps);
}

/* Passes the turn on until a sender has a message. */
static bool has_message(struct link *link)
{
	struct end *end = link->state;

	for (int i = 0; i < link->senders; i++) {
		struct counts *c;

		if (++end->next >= link->senders)
			end->next = 0;
		c = &end->counts[end->next];
		if (c->sent == c->received)
			c->sent = end->shared->rings[end->next].sent;
		if (c->sent - c->received > end->slots)
			errx(1, "a ring's count is out of bounds");
		if (c->sent != c->received)
			return true;
	}
	return false;
}

static int receive(struct link *link)
{
	struct end *end = link->state;
	struct counts *c;
	struct ring *r;
	size_t n = 0;

	if (!has_message(link))
		await(link, has_message, &end->shared->receiver_sleeps,
		      link->cpus > 1);
	c = &end->counts[end->next];
	r = &end->shared->rings[end->next];
	do {
		read_message(link, link->form & COPY ? end->inbox : NULL,
			     slot(link, end->next, c->received++));
	} while (++n * link->size < TURN_BYTES && c->received != c->sent &&
		 !(link->form & QUIET));
	r->received = c->received;
	/* A sender that was woken for each slot would fill only that one. */
	if (r->sender_sleeps && r->sent - c->received <= end->slots / 2)
		wake(&r->sender_sleeps);
	return n;
}

const struct transport ring = { make, open_sender, open_receiver, send_outbox,
				receive };
