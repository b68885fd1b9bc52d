// SPDX-License-Identifier: GPL-2.0-only
/* Finding the facts of a range, by feeding it to the scanner a chunk at a time. */
#include <linux/mm.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "memory/account.h"
#include "simd/simd.h"
#include "text/scan.h"
#include "yield.h"

/* User memory that is copied and then scanned goes in chunks that fit the L1 cache. */
#define USER_CHUNK SZ_16K

int bslice_scan_feed(struct bs_utf8_scan *scan, const struct bslice_range *src)
{
	u8 *chunk, *bounce = NULL;
	int err = 0;
	u64 pos = 0;

	if (src->is_user) {
		bounce = kmalloc(BSLICE_BOUNCE, BSLICE_GFP);
		if (!bounce)
			return -ENOMEM;
	}
	while (pos < src->len && !err) {
		ssize_t n = bslice_range_peek(src, pos, bounce, BSLICE_BOUNCE,
					      &chunk);

		if (n < 0) {
			err = n;
			break;
		}
		bslice_simd_scan(scan, chunk, n);
		pos += n;
		err = bslice_yield_or_stop();
	}
	bslice_count_scanned(pos);
	kfree(bounce);
	return err;
}

/*
 * Takes references on the present pages behind some of the caller's private memory,
 * and never waits. On a page of an array, a reference would look like a pin.
 */
static int get_private_pages(unsigned long start, size_t len,
			     struct page **pages)
{
	struct mm_struct *mm = current->mm;
	struct vm_area_struct *vma;
	int count = 0;

	if (!mmap_read_trylock(mm))
		return 0;
	vma = vma_lookup(mm, start);
	if (vma && vma_is_anonymous(vma) && len <= vma->vm_end - start)
		count = get_user_pages_fast_only(
			start & PAGE_MASK, PFN_UP(offset_in_page(start) + len),
			0, pages);
	mmap_read_unlock(mm);
	return count;
}

/*
 * Copies and scans a chunk of user memory in one pass. The vector routines cannot
 * take a fault, so they read the kernel's mapping of the pages. Returns the bytes
 * done, which may be none.
 */
static size_t copy_through_pages(struct bs_utf8_scan *scan, u8 *to,
				 const u8 __user *from, size_t len)
{
	struct page *pages[PFN_UP(BS_UTF8_CHUNK) + 1];
	int count = get_private_pages((unsigned long)from, len, pages);
	size_t done = 0, skip = offset_in_page(from);
	int first, end;

	for (first = 0; first < count; first = end) {
		u8 *run = page_address(pages[first]);
		size_t n = PAGE_SIZE;

		for (end = first + 1;
		     end < count && page_address(pages[end]) == run + n; end++)
			n += PAGE_SIZE;
		n = min(n - skip, len - done);
		bslice_simd_copy(scan, to + done, run + skip, n);
		done += n;
		skip = 0;
	}
	while (count > 0)
		put_page(pages[--count]);
	return done;
}

/* Returns how many of the @len bytes at @pos it copied and scanned, or -EFAULT. */
static ssize_t copy_user_chunk(struct bs_utf8_scan *scan, u8 *to,
			       const struct bslice_range *src, u64 pos,
			       size_t len)
{
	size_t done = 0;
	int err;

	if (src->user && len >= BSLICE_ONE_PASS_MIN)
		done = copy_through_pages(scan, to,
					  src->user + src->offset + pos, len);
	if (done)
		return done;
	len = min_t(size_t, len, USER_CHUNK);
	err = bslice_range_read(src, pos, to, len);
	if (err)
		return err;
	bslice_simd_scan(scan, to, len);
	return len;
}

/*
 * Copies @src to @pos in @dst, which nobody else may write. What is fed to @scan
 * is what was stored, however @src changes.
 */
int bslice_scan_copy(struct bs_utf8_scan *scan, const struct bslice_range *dst,
		     u64 pos, const struct bslice_range *src)
{
	u8 *to, *from;
	int err = 0;
	ssize_t n;
	u64 done;

	for (done = 0; done < src->len && !err; done += n) {
		n = bslice_range_chunk(dst, pos + done, src->len - done, &to);
		if (src->is_user) {
			n = copy_user_chunk(scan, to, src, done, n);
			if (n < 0) {
				err = n;
				break;
			}
		} else {
			n = bslice_range_chunk(src, done, n, &from);
			bslice_simd_copy(scan, to, from, n);
		}
		err = bslice_yield_or_stop();
	}
	bslice_count_scanned(done);
	return err;
}

int bslice_scan(const struct bslice_range *src, struct bs_utf8_facts *facts)
{
	struct bs_utf8_scan scan;
	int err;

	bs_utf8_scan_init(&scan, src->len);
	err = bslice_scan_feed(&scan, src);
	bs_utf8_scan_finish(&scan, facts);
	return err;
}
