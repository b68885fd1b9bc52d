// SPDX-License-Identifier: GPL-2.0-only
/* Finding the facts of a range, by feeding it to the scanner a chunk at a time. */
#include <linux/sizes.h>
#include <linux/slab.h>

#include "memory/account.h"
#include "simd/simd.h"
#include "text/scan.h"
#include "yield.h"

/* User memory is copied and then scanned, in chunks that stay in the L1 cache. */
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
 * Copies @src to @pos in @dst, which nobody else may write. What is fed to @scan
 * is what was stored, however @src changes.
 */
int bslice_scan_copy(struct bs_utf8_scan *scan, const struct bslice_range *dst,
		     u64 pos, const struct bslice_range *src)
{
	u8 *to, *from;
	int err = 0;
	u64 done, n;

	for (done = 0; done < src->len && !err; done += n) {
		n = bslice_range_chunk(dst, pos + done, src->len - done, &to);
		if (src->is_user) {
			n = min_t(u64, n, USER_CHUNK);
			err = bslice_range_read(src, done, to, n);
			if (err)
				break;
			bslice_simd_scan(scan, to, n);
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
