// SPDX-License-Identifier: MIT
/*
 * A recycler has a slot for each of its slices, which is in one of three states:
 *
 * in use: a caller's buffer has the slice, and closing that gives it back.
 * lent:   it is frozen with a claim, unmapped, and watched by the epoll instance
 *         until its readers let go.
 * idle:   it is writable, and waits on the list for its size.
 */
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "buf.h"
#include "clock.h"
#include "device.h"
#include "error.h"
#include "fork.h"

/* Class n has the caps above 2^(n - 1) and up to 2^n. */
#define CLASSES 64

/* At the bound, an idle slice up to this many classes too large is used. */
#define LARGER_CLASSES 2

/* Idle slices may hold 1 / IDLE_SHARE of RLIMIT_NOFILE, or IDLE_MIN if that is more. */
#define IDLE_SHARE 16
#define IDLE_MIN 4

#define AT_BOUND \
	"the recycler is at its bound: its slices, or strings made of them, are still open"

struct slot {
	struct buf_owner owner;
	struct bslice_recycler *recycler;
	size_t cap; /* as counted against the bound */
	uint32_t forks; /* the fork count when the slice was made */
	struct bslice_buf buf; /* nil while in use; never has an owner */

	LIST_ENTRY(slot) link;
};

LIST_HEAD(slot_list, slot);

/*
 * A thread that waits in a get. It has an eventfd of its own, because a thread
 * that wants a larger slice may be refused again, and clear the shared one.
 */
struct waiter {
	int event_fd;

	LIST_ENTRY(waiter) link;
};

struct bslice_recycler {
	size_t max_bytes;
	/* Holds @event_fd and the lent slices. Callers wait on it. */
	int epoll_fd;
	/* Readable once room or an idle slice has appeared since a refusal. */
	int event_fd;

	/* Guards the fields below. It is dropped to make a slice and to wait. */
	struct fork_mutex lock;
	struct slot_list idle[CLASSES];
	struct slot_list lent;
	size_t bytes; /* the caps of all slots */
	size_t idle_bytes;
	size_t idle_counts[CLASSES];
	size_t idle_count;
	size_t lent_count;
	size_t idle_max; /* as of the last look at the limit */
	uint32_t forks; /* the fork count that the lists date from */
	uint32_t births; /* tells whether the descriptors are a parent's */
	bool freed; /* the last slot in use frees the struct */
	bool refused; /* a get has failed since @event_fd was last written */

	LIST_HEAD(, waiter) waiters;
};

static unsigned int class_of(size_t cap)
{
	return 64 - __builtin_clzll(cap - 1);
}

static size_t cap_for(const struct bslice_recycler *rec, size_t size)
{
	uint64_t cap = 1ULL << class_of(MAX(size, bslice_page_round(1)));

	return MIN(cap, rec->max_bytes);
}

static void wake_waiters(struct bslice_recycler *rec)
{
	struct waiter *waiter;

	if (!rec->refused)
		return;
	eventfd_write(rec->event_fd, 1);
	rec->refused = false;
	LIST_FOREACH(waiter, &rec->waiters, link)
	eventfd_write(waiter->event_fd, 1);
}

/* The slot is on no list. */
static void drop_slot(struct bslice_recycler *rec, struct slot *slot)
{
	bslice_buf_close(&slot->buf);
	rec->bytes -= slot->cap;
	free(slot);
	wake_waiters(rec);
}

static struct slot *pop_idle(struct bslice_recycler *rec, unsigned int class)
{
	struct slot *slot = LIST_FIRST(&rec->idle[class]);

	if (slot) {
		LIST_REMOVE(slot, link);
		rec->idle_bytes -= slot->cap;
		rec->idle_counts[class]--;
		rec->idle_count--;
	}
	return slot;
}

static size_t idle_limit(void)
{
	struct rlimit limit = {};

	getrlimit(RLIMIT_NOFILE, &limit);
	return MAX(MIN(limit.rlim_cur, INT_MAX) / IDLE_SHARE, IDLE_MIN);
}

/* Taking from the fullest class keeps a past burst from crowding out other sizes. */
static void limit_idle(struct bslice_recycler *rec)
{
	if (rec->idle_count <= rec->idle_max)
		return;
	rec->idle_max = idle_limit();
	while (rec->idle_count > rec->idle_max) {
		unsigned int fullest = 0;

		for (unsigned int i = 1; i < CLASSES; i++)
			if (rec->idle_counts[i] > rec->idle_counts[fullest])
				fullest = i;
		drop_slot(rec, pop_idle(rec, fullest));
	}
}

static void add_idle(struct bslice_recycler *rec, struct slot *slot)
{
	unsigned int class = class_of(slot->cap);

	LIST_INSERT_HEAD(&rec->idle[class], slot, link);
	rec->idle_bytes += slot->cap;
	rec->idle_counts[class]++;
	rec->idle_count++;
	limit_idle(rec);
	wake_waiters(rec);
}

/* Drops idle slices, the largest first, until at most @target bytes are counted. */
static void shrink_to(struct bslice_recycler *rec, size_t target)
{
	unsigned int class = CLASSES - 1;

	while (class && rec->bytes > target) {
		struct slot *slot = pop_idle(rec, class);

		if (slot)
			drop_slot(rec, slot);
		else
			class -= 1;
	}
}

/* Closing the fd is not enough: epoll watches a file while any process has it open. */
static void remove_lent(struct bslice_recycler *rec, struct slot *slot)
{
	LIST_REMOVE(slot, link);
	rec->lent_count--;
	epoll_ctl(rec->epoll_fd, EPOLL_CTL_DEL, slot->buf.priv.fd, NULL);
}

static void drop_idle_and_lent(struct bslice_recycler *rec)
{
	struct slot *slot = LIST_FIRST(&rec->lent), *next;

	for (; slot; slot = next) {
		next = LIST_NEXT(slot, link);
		remove_lent(rec, slot);
		drop_slot(rec, slot);
	}
	shrink_to(rec, 0);
}

static void close_descriptors(struct bslice_recycler *rec)
{
	if (rec->epoll_fd >= 0)
		close(rec->epoll_fd);
	if (rec->event_fd >= 0)
		close(rec->event_fd);
	rec->epoll_fd = -1;
	rec->event_fd = -1;
	rec->refused = false;
}

static int open_descriptors(struct bslice_recycler *rec)
{
	struct epoll_event event = { .events = EPOLLIN };
	int err;

	if (rec->epoll_fd >= 0)
		return 0;
	rec->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (rec->epoll_fd < 0)
		return os_error();
	rec->event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (rec->event_fd >= 0 &&
	    !epoll_ctl(rec->epoll_fd, EPOLL_CTL_ADD, rec->event_fd, &event))
		return 0;
	err = os_error();
	close_descriptors(rec);
	return err;
}

/*
 * After a fork the other process has every handle too, so neither may reuse one.
 * The child also lets go of the descriptors, and opens its own when it needs them.
 */
static void notice_fork(struct bslice_recycler *rec)
{
	if (rec->forks == bslice__fork_count())
		return;
	rec->forks = bslice__fork_count();
	if (rec->births != bslice__birth_count()) {
		rec->births = bslice__birth_count();
		LIST_INIT(&rec->waiters);
		close_descriptors(rec);
	}
	drop_idle_and_lent(rec);
}

static void lock_recycler(struct bslice_recycler *rec)
{
	pthread_mutex_lock(&rec->lock.mutex);
	notice_fork(rec);
}

static void unlock_recycler(struct bslice_recycler *rec)
{
	pthread_mutex_unlock(&rec->lock.mutex);
}

/* For the calls that can be the last user of a recycler that was freed. */
static void unlock_and_put(struct bslice_recycler *rec)
{
	bool unused = rec->freed && !rec->bytes;

	unlock_recycler(rec);
	if (unused) {
		bslice__fork_mutex_destroy(&rec->lock);
		free(rec);
	}
}

/* Makes idle every lent slice whose readers have let go. */
static void reclaim_ready(struct bslice_recycler *rec)
{
	struct bslice_reclaim_args args = { .size = sizeof(args) };
	struct epoll_event ready[64];
	int count;

	if (LIST_EMPTY(&rec->lent))
		return;
	do {
		count = epoll_wait(rec->epoll_fd, ready, 64, 0);
		for (int i = 0; i < count; i++) {
			struct slot *slot = ready[i].data.ptr;
			int err;

			if (!slot)
				continue;
			err = bslice__ioctl(slot->buf.priv.fd,
					    BSLICE_IOC_RECLAIM, &args);
			if (err == -EBUSY)
				continue;
			remove_lent(rec, slot);
			if (err || bslice__read_header(&slot->buf)) {
				drop_slot(rec, slot);
				continue;
			}
			/* The module hides the old contents from now on. */
			slot->buf.priv.state = 0;
			add_idle(rec, slot);
		}
	} while (count == 64);
}

/* Claims a slice that was shared but not frozen. Other writers make this fail. */
static int claim(struct bslice_buf *buf)
{
	struct bslice_freeze_args args = { .size = sizeof(args),
					   .flags = BSLICE_FREEZE_CLAIM };
	int fd = bslice__ioctl(buf->priv.fd, BSLICE_IOC_FREEZE, &args);

	if (fd < 0)
		return fd;
	close(fd);
	return 0;
}

static int lend(struct bslice_recycler *rec, struct slot *slot)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = slot };
	int err;

	/* Our own mapping would hold the array too. */
	bslice_buf_unmap(&slot->buf);
	if (buf_is_writable(&slot->buf)) {
		err = claim(&slot->buf);
		if (err)
			return err;
	}
	if (epoll_ctl(rec->epoll_fd, EPOLL_CTL_ADD, slot->buf.priv.fd, &event))
		return -errno;
	LIST_INSERT_HEAD(&rec->lent, slot, link);
	rec->lent_count++;
	return 0;
}

/* Makes a slot that was in use idle or lent, if its slice can be reused. */
static bool keep_slot(struct bslice_recycler *rec, struct slot *slot)
{
	struct bslice_buf *buf = &slot->buf;

	if (rec->freed || slot->forks != rec->forks || buf->cap != slot->cap ||
	    (buf->priv.state & BUF_FD_BORROWED))
		return false;
	if (!(buf->priv.state & BUF_REUSABLE))
		return !lend(rec, slot);
	buf->len = 0;
	buf->priv.state |= BUF_OLD_CONTENTS;
	add_idle(rec, slot);
	return true;
}

/* What bslice_buf_close() does with a slice that is in use. */
static void take_back(struct buf_owner *owner, struct bslice_buf *buf)
{
	struct slot *slot = (struct slot *)owner;
	struct bslice_recycler *rec = slot->recycler;

	buf_set_owner(buf, NULL);
	buf_move(&slot->buf, buf);
	lock_recycler(rec);
	if (!keep_slot(rec, slot))
		drop_slot(rec, slot);
	if (rec->lent_count > rec->idle_max)
		reclaim_ready(rec);
	unlock_and_put(rec);
}

/* Finds an idle slot, or adds one with no slice yet. -EAGAIN means no room. */
static int find_slot(struct bslice_recycler *rec, size_t cap,
		     struct slot **found)
{
	unsigned int class = class_of(cap);
	size_t limit = rec->max_bytes - cap;
	unsigned int last = class;

	if (LIST_EMPTY(&rec->idle[class]) || rec->lent_count > rec->idle_max)
		reclaim_ready(rec);
	if (rec->bytes > limit)
		last = MIN(class + LARGER_CLASSES, CLASSES - 1);
	for (; class <= last; class += 1) {
		*found = pop_idle(rec, class);
		if (*found)
			return 0;
	}
	if (rec->bytes - rec->idle_bytes > limit)
		return -EAGAIN;
	shrink_to(rec, limit);

	*found = malloc(sizeof(**found));
	if (!*found)
		return -ENOMEM;
	**found = (struct slot){ .owner.take_back = take_back,
				 .recycler = rec,
				 .cap = cap,
				 .forks = rec->forks };
	rec->bytes += cap;
	return 0;
}

static void note_refusal(struct bslice_recycler *rec)
{
	eventfd_t count;

	eventfd_read(rec->event_fd, &count);
	rec->refused = true;
}

/* Drops the lock while it sleeps. */
static int wait_for_change(struct bslice_recycler *rec, int timeout_ms)
{
	struct waiter waiter = { .event_fd = eventfd(0, EFD_CLOEXEC) };
	struct pollfd changes[] = { { .fd = rec->epoll_fd, .events = POLLIN },
				    { .fd = waiter.event_fd,
				      .events = POLLIN } };
	int ret;

	if (waiter.event_fd < 0)
		return os_error();
	LIST_INSERT_HEAD(&rec->waiters, &waiter, link);
	unlock_recycler(rec);
	ret = (int)os_result(poll(changes, 2, timeout_ms));
	lock_recycler(rec);
	LIST_REMOVE(&waiter, link);
	close(waiter.event_fd);
	return ret < 0 ? ret : 0;
}

static int wait_for_slot(struct bslice_recycler *rec, size_t cap,
			 int timeout_ms, struct slot **found)
{
	int64_t start = timeout_ms > 0 ? now_ms(CLOCK_MONOTONIC) : 0;
	int64_t left = timeout_ms;
	int err = open_descriptors(rec);

	while (!err) {
		err = find_slot(rec, cap, found);
		if (err != -EAGAIN)
			break;
		note_refusal(rec);
		if (!timeout_ms)
			return error_because(EAGAIN, AT_BOUND);
		if (timeout_ms > 0) {
			left = start + timeout_ms - now_ms(CLOCK_MONOTONIC);
			if (left <= 0)
				return error_because(ETIMEDOUT, AT_BOUND);
		}
		err = wait_for_change(rec, (int)left);
	}
	return err;
}

static int get_slice(struct bslice_recycler *recycler, struct bslice_buf *dst,
		     size_t size, int timeout_ms)
{
	struct slot *slot = NULL;
	int err;

	lock_recycler(recycler);
	err = wait_for_slot(recycler, cap_for(recycler, size), timeout_ms,
			    &slot);
	unlock_recycler(recycler);
	if (err)
		return err;

	if (slot->buf.type)
		err = bslice_buf_map(&slot->buf);
	else
		err = bslice_buf_make(&slot->buf, 0, slot->cap);
	if (err) {
		lock_recycler(recycler);
		drop_slot(recycler, slot);
		unlock_recycler(recycler);
		return err;
	}
	slot->buf.priv.state |= BUF_REUSABLE;
	buf_move(dst, &slot->buf);
	buf_set_owner(dst, &slot->owner);
	return 0;
}

int bslice_recycler_get(struct bslice_recycler *recycler,
			struct bslice_buf *dst, size_t size, int timeout_ms)
{
	int err;

	if (size > recycler->max_bytes)
		return error_because(EFBIG, "larger than the recycler's bound");
	err = get_slice(recycler, dst, size, timeout_ms);
	if (err != -EMFILE && err != -ENOMEM && err != -EDQUOT)
		return err;
	/* Idle slices of other sizes may hold just what is lacking. */
	bslice_recycler_trim(recycler);
	return get_slice(recycler, dst, size, timeout_ms);
}

/* Probes with the nil slice: a module that has claims answers that it holds none. */
static int check_module_has_claims(void)
{
	struct bslice_reclaim_args args = { .size = sizeof(args) };
	int fd = bslice__device_fd();

	if (fd < 0)
		return fd;
	return bslice__ioctl(fd, BSLICE_IOC_RECLAIM, &args) == -ENOTTY ?
		       -ENOTTY :
		       0;
}

int bslice_recycler_new(struct bslice_recycler **recycler, size_t max_bytes)
{
	size_t page = bslice_page_round(1);
	struct bslice_recycler *rec;
	int ret;

	if (max_bytes < page)
		return error_because(
			EINVAL, "a recycler needs room for at least a page");
	ret = check_module_has_claims();
	if (ret)
		return ret;
	rec = malloc(sizeof(*rec));
	if (!rec)
		return -ENOMEM;
	*rec = (struct bslice_recycler){
		.max_bytes = bslice_page_round(MIN(max_bytes, PTRDIFF_MAX)),
		.idle_max = idle_limit(),
		.epoll_fd = -1,
		.event_fd = -1,
		.forks = bslice__fork_count(),
		.births = bslice__birth_count(),
	};
	ret = open_descriptors(rec);
	if (ret) {
		free(rec);
		return ret;
	}
	bslice__fork_mutex_init(&rec->lock);
	*recycler = rec;
	return 0;
}

void bslice_recycler_free(struct bslice_recycler *recycler)
{
	if (!recycler)
		return;
	lock_recycler(recycler);
	drop_idle_and_lent(recycler);
	close_descriptors(recycler);
	recycler->freed = true;
	unlock_and_put(recycler);
}

int bslice_recycler_fd(struct bslice_recycler *recycler)
{
	int ret;

	lock_recycler(recycler);
	ret = open_descriptors(recycler);
	if (!ret)
		ret = recycler->epoll_fd;
	unlock_recycler(recycler);
	return ret;
}

size_t bslice_recycler_trim(struct bslice_recycler *recycler)
{
	size_t bytes;

	lock_recycler(recycler);
	reclaim_ready(recycler);
	shrink_to(recycler, 0);
	bytes = recycler->bytes;
	unlock_recycler(recycler);
	return bytes;
}
