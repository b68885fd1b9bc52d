// SPDX-License-Identifier: GPL-2.0-only
/* The calls on slices and handles. */
#include "scaling.h"

#define CALLS 100

LINEAR(make_and_close, BULK)
{
	start();
	close(MUST(bs_make(dev, n, n)));
}

LINEAR(make_many, 300)
{
	start();
	for (size_t i = 0; i < n; i++)
		MUST(bs_make(dev, PAGE, PAGE));
}

LINEAR(reslice_chain, 500)
{
	int fd = new_slice(BULK);

	start();
	for (size_t i = 0; i < n; i++)
		fd = MUST(bs_reslice(fd, 1, BSLICE_END, BSLICE_END));
}

/* The calls that only read or write a header. */
FLAT(header, BULK)
{
	int fd = MUST(bs_make(dev, n, n));

	start();
	for (int i = 0; i < CALLS; i++) {
		MUST(bs_version(fd));
		MUST(bs_set_len(fd, i % 2 ? n : 0));
		EXPECT(bs_info(fd).cap == n);
		MUST(bs_set_name(fd, "name"));
		close(MUST(bs_reslice(fd, 1, n, n)));
	}
}

LINEAR(append_once, BULK)
{
	struct bslice_span src = text_span(n);

	start();
	MUST(bs_append(dev, src));
}

static void append_pages(size_t n, bool aliased)
{
	struct bslice_span src = text_span(PAGE);
	int alias = -1;

	start();
	for (size_t len = 0; len < n; len += PAGE) {
		MUST(bs_append(dev, src));
		if (!aliased)
			continue;
		close(alias);
		alias = MUST(bs_narrow(dev, 0));
	}
}

LINEAR(append_in_place, BULK)
{
	append_pages(n, false);
}

/* An alias makes each growth a move. */
LINEAR(append_moving, BULK / 4)
{
	append_pages(n, true);
}

LINEAR(append_absent_source, BULK)
{
	struct bslice_span src = text_span(n);

	SYS(madvise((void *)src.offset, n, MADV_DONTNEED));
	start();
	MUST(bs_append(dev, src));
}

LINEAR(reserve, BULK)
{
	start();
	for (size_t room = PAGE; room <= n; room += PAGE) {
		MUST(bs_reserve(dev, PAGE));
		MUST(bs_set_len(dev, room));
	}
}

LINEAR(copy_from_memory, BULK)
{
	struct bslice_span src = text_span(n);
	int fd = MUST(bs_make(dev, n, n));

	start();
	EXPECT(bs_copy(fd, 0, n, src) == n);
}

LINEAR(copy_overlapping, BULK)
{
	int fd = MUST(bs_make(dev, n, n));

	start();
	EXPECT(bs_copy(fd, 1, n - 1, span_fd(fd)) == n - 1);
	EXPECT(bs_copy(fd, 0, n, span_part(fd, 1, n - 1)) == n - 1);
}

LINEAR(bytes, BULK)
{
	struct bslice_span src = text_span(n);

	start();
	MUST(bs_bytes(dev, src));
}

LINEAR(freeze_many, 100)
{
	int fds[n];

	for (size_t i = 0; i < n; i++)
		fds[i] = MUST(bs_make(dev, PAGE, PAGE));
	start();
	for (size_t i = 0; i < n; i++)
		MUST(bs_freeze(fds[i]));
}

LINEAR(freeze_by_copy, BULK)
{
	int fd = new_slice(n);
	__u64 copied;

	MUST(bs_narrow(fd, BSLICE_RIGHTS_ALL));
	start();
	MUST(bs_freeze_or_copy(fd, &copied));
	EXPECT(copied);
}

/* Nothing is allocated or cleared, and a huge folio is checked at once. */
FLAT(freeze_and_reclaim, BULK)
{
	int fd = MUST(bs_make(dev, n, n));

	start();
	for (int i = 0; i < CALLS; i++) {
		close(MUST(bs_freeze_and_claim(fd)));
		MUST(bs_reclaim(fd));
		MUST(bs_set_len(fd, n));
	}
}

LINEAR(claims_outstanding, 200)
{
	int slices[n], strings[n];

	start();
	for (size_t i = 0; i < n; i++) {
		slices[i] = MUST(bs_make(dev, PAGE, PAGE));
		strings[i] = MUST(bs_freeze_and_claim(slices[i]));
	}
	for (size_t i = 0; i < n; i++) {
		close(strings[i]);
		MUST(bs_reclaim(slices[i]));
	}
}

LINEAR(adopt, BULK)
{
	int seals = F_SEAL_WRITE | F_SEAL_SHRINK;
	int memfd = MUST(sealed_memfd(text(n), n, seals));

	start();
	close(MUST(bs_adopt(dev, memfd)));
}
