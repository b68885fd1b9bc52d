// SPDX-License-Identifier: MIT
/* The ways to get the same text to another process, which checks each page. */
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "bench.h"
#include "utf8.h"

#define SEALS (F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW)
#define RUNES_PER_PAGE (PAGE / 3 + 1)
#define LEAD_BYTE 0xe4

uint8_t *text;

uint8_t *map(size_t size, int prot, int flags, int fd)
{
	return (uint8_t *)SYS(mmap(NULL, size, prot, flags, fd, 0));
}

uint8_t *map_huge(size_t size)
{
	uint8_t *bytes = map(size, PROT_READ | PROT_WRITE,
			     MAP_PRIVATE | MAP_ANONYMOUS, -1);

	SYS(madvise(bytes, size, MADV_HUGEPAGE));
	return bytes;
}

/* Each page is a line of Chinese. A longer message repeats the text. */
void make_text(void)
{
	/* Aligned like a destination, it would share its slots in QEMU's TLB. */
	text = map_huge(2 * TEXT_SIZE) + 37 * PAGE;
	for (size_t i = 0; i < PAGE / 3; i++)
		bslice_rune_encode(text + 3 * i, 0x4e00 + i);
	text[PAGE - 1] = '\n';
	for (size_t at = PAGE; at < TEXT_SIZE; at += PAGE)
		memcpy(text + at, text, PAGE);
}

void fill(uint8_t *bytes, size_t size, unsigned int form)
{
	if (form & TOUCH)
		for (size_t at = 0; at < size; at += PAGE)
			bytes[at] = LEAD_BYTE;
	else
		for (size_t at = 0; at < size; at += TEXT_SIZE)
			memcpy(bytes + at, text, MIN(size - at, TEXT_SIZE));
}

void read_pages(const uint8_t *bytes, size_t size)
{
	for (size_t at = 0; at < size; at += PAGE)
		if (((const volatile uint8_t *)bytes)[at] != LEAD_BYTE)
			errx(1, "wrong byte at %zu", at);
}

void check_facts(struct bslice_facts facts, size_t size)
{
	if (facts.runes != size / PAGE * RUNES_PER_PAGE || !facts.valid)
		errx(1, "wrong facts");
}

static void write_text_to(int fd, size_t size)
{
	for (size_t at = 0; at < size;)
		at += SYS(write(fd, text, MIN(size - at, TEXT_SIZE)));
}

int sealed_memfd(size_t size, unsigned int form)
{
	int fd = SYS(memfd_create("bench", MFD_ALLOW_SEALING));
	int populate = form & POPULATE_SENDER ? MAP_POPULATE : 0;
	uint8_t *bytes;

	if (form & WRITE) {
		write_text_to(fd, size);
	} else {
		SYS(ftruncate(fd, size));
		bytes = map(size, PROT_READ | PROT_WRITE, MAP_SHARED | populate,
			    fd);
		fill(bytes, size, form);
		munmap(bytes, size);
	}
	SYS(fcntl(fd, F_ADD_SEALS, SEALS));
	return fd;
}

/* Sends @fd, or receives a descriptor if that is -1. */
static int pass(int sock, int fd)
{
	_Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(fd))] = "";
	struct cmsghdr *cmsg = (struct cmsghdr *)control;
	struct msghdr msg = { .msg_iov = &(struct iovec){ &(char){ 0 }, 1 },
			      .msg_iovlen = 1,
			      .msg_control = control,
			      .msg_controllen = sizeof(control) };

	*cmsg = (struct cmsghdr){ CMSG_LEN(sizeof(fd)), SOL_SOCKET,
				  SCM_RIGHTS };
	memcpy(CMSG_DATA(cmsg), &fd, sizeof(fd));
	SYS(fd < 0 ? recvmsg(sock, &msg, 0) : sendmsg(sock, &msg, 0));
	memcpy(&fd, CMSG_DATA(cmsg), sizeof(fd));
	return fd;
}

void send_memfd(struct entrant *e)
{
	int fd = sealed_memfd(e->size, e->form);

	for (int i = 0; i < e->receivers; i++)
		pass(e->socks[i], fd);
	close(fd);
}

static const struct bs_utf8_ops *best_ops(void)
{
	if (__builtin_cpu_supports("avx512vbmi2"))
		return &bs_utf8_avx512;
	return __builtin_cpu_supports("avx2") ? &bs_utf8_avx2 :
						&bs_utf8_portable;
}

static void scan_chunks(const struct bs_utf8_ops *ops, uint8_t *copy,
			const uint8_t *bytes, size_t size,
			struct bs_utf8_facts *found)
{
	struct bs_utf8_scan scan;

	bs_utf8_scan_init(&scan, size);
	for (size_t at = 0; at < size; at += BS_UTF8_CHUNK) {
		size_t len = MIN(size - at, BS_UTF8_CHUNK);

		if (copy)
			ops->copy(&scan, copy + at, bytes + at, len);
		else
			ops->scan(&scan, bytes + at, len);
	}
	bs_utf8_scan_finish(&scan, found);
}

/*
 * With the module's own routines, so that only the number of scans and copies
 * differs. Unless @copy is NULL, the same pass copies the bytes there.
 */
struct bslice_facts scan_text(uint8_t *copy, const uint8_t *bytes, size_t size)
{
	const struct bs_utf8_ops *ops = best_ops();
	struct bs_utf8_facts found;

	if (size > BS_UTF8_CHUNK)
		scan_chunks(ops, copy, bytes, size, &found);
	else if (copy)
		ops->copy_whole(copy, bytes, size, &found);
	else
		ops->facts_of(bytes, size, &found);
	return (struct bslice_facts){ found.runes, found.first_invalid,
				      found.first_invalid == BS_UTF8_VALID,
				      found.kind };
}

void read_memfd(struct entrant *e)
{
	int populate = e->form & POPULATE_RECEIVER ? MAP_POPULATE : 0;
	/* Before Linux 6.7 a sealed file can only be mapped privately. */
	uint8_t *bytes = map(e->size, PROT_READ, MAP_PRIVATE | populate,
			     e->memfd);

	if (e->form & FACTS)
		check_facts(scan_text(NULL, bytes, e->size), e->size);
	read_pages(bytes, e->size);
	munmap(bytes, e->size);
}

/* Like bslice_buf_recv(), it does not trust the sender. */
void receive_memfd(struct entrant *e)
{
	struct stat file;

	e->memfd = pass(e->socks[0], -1);
	SYS(fstat(e->memfd, &file));
	if ((SYS(fcntl(e->memfd, F_GET_SEALS)) & SEALS) != SEALS ||
	    (size_t)file.st_size != e->size)
		errx(1, "wrong memfd");
	read_memfd(e);
	close(e->memfd);
}

void frozen_string(struct bslice_buf *buf, size_t size, unsigned int form)
{
	LIB(bslice_buf_make(buf, size, size));
	fill(buf->ptr, size, form);
	bslice_buf_unmap(buf);
	LIB(bslice_string_freeze(buf, buf, 0));
}

static void send_and_close(struct entrant *e)
{
	for (int i = 0; i < e->receivers; i++)
		LIB(bslice_buf_send(&e->buf, e->socks[i], BSLICE_RIGHT_EDGES,
				    BSLICE_SHARE_NO_SCAN));
	bslice_buf_close(&e->buf);
}

void send_string(struct entrant *e)
{
	if (e->form & WRITE)
		LIB(bslice_string_from(&e->buf,
				       bslice_span_mem(text, e->size)));
	else
		frozen_string(&e->buf, e->size, e->form);
	send_and_close(e);
}

/* The recycler has room for one slice, so each run must get the last one back. */
void send_reused(struct entrant *e)
{
	LIB(bslice_recycler_get(e->recycler, &e->buf, e->size, 0));
	fill(e->buf.ptr, e->size, e->form);
	LIB(bslice_buf_set_len(&e->buf, e->size));
	LIB(bslice_string_freeze(&e->buf, &e->buf, 0));
	send_and_close(e);
}

void read_string(struct entrant *e)
{
	LIB(bslice_buf_map(&e->buf));
	read_pages(e->buf.ptr, e->size);
	bslice_buf_unmap(&e->buf);
}

void receive_string(struct entrant *e)
{
	struct bslice_query_args info;

	LIB(bslice_buf_recv(&e->buf, e->socks[0], BSLICE_TYPE_STRING, e->size));
	if (e->form & FACTS) {
		LIB(bslice_buf_query(&e->buf, 0, &info));
		check_facts(info.facts, e->size);
	}
	read_string(e);
	bslice_buf_close(&e->buf);
}

void send_stream(struct entrant *e)
{
	write_text_to(e->form & PIPE ? e->pipe[1] : e->socks[0], e->size);
}

/* One buffer serves every message, so a stream never pays for new pages. */
void receive_stream(struct entrant *e)
{
	int fd = e->form & PIPE ? e->pipe[0] : e->socks[0];

	for (size_t at = 0, got = 1; got && at < e->size; at += got)
		got = SYS(read(fd, e->bytes + at, e->size - at));
	read_pages(e->bytes, e->size);
}

/*
 * These two stand in for bslice where no module is loaded. Private huge pages
 * are as costly to clear, fill and read, but are neither passed nor mapped again.
 */
void cycle_private(struct entrant *e)
{
	uint8_t *bytes = map_huge(e->size);

	fill(bytes, e->size, 0);
	read_pages(bytes, e->size);
	munmap(bytes, e->size);
}

void read_private(struct entrant *e)
{
	read_pages(e->bytes, e->size);
}
