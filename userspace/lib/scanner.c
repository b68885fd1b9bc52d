// SPDX-License-Identifier: MIT
/*
 * Scanning text that arrives in pieces. The module scans the whole runes of each piece.
 * This file decodes a rune that is split between pieces, and adds up the facts.
 */
#include <sys/param.h>

#include <bslice.h>
#include <utf8.h>

#include "span.h"

/* The most bytes that a cut can leave of a rune, on either side. */
#define CUT_MAX (BSLICE_UTF_MAX - 1)

size_t bslice_view_whole_runes(struct bslice_view view)
{
	return bs_utf8_whole(view.ptr, view.len);
}

static struct bslice_span part_of(struct bslice_span span, uint64_t start,
				  uint64_t len)
{
	span.offset += start;
	span.len = len;
	return span;
}

static int read_span(uint8_t *bytes, struct bslice_span span)
{
	ssize_t ret;

	if (!span.len)
		return 0;
	if (span.type == BSLICE_SPAN_MEMORY) {
		memcpy(bytes, (void *)(uintptr_t)span.offset, span.len);
		return 0;
	}
	ret = bslice_span_copy_runes(bslice_span_mem(bytes, span.len), 1, span,
				     1, 0, NULL);
	return ret < 0 ? (int)ret : 0;
}

/* Counts the whole runes in @len bytes that follow those counted so far. */
static void add_facts(struct bslice_scanner *scan, uint64_t len,
		      struct bslice_facts facts)
{
	if (!facts.valid && !scan->priv.invalid) {
		scan->priv.invalid = true;
		scan->priv.first_invalid = scan->len + facts.first_invalid;
	}
	scan->priv.runes += facts.runes;
	scan->priv.kind = MAX(scan->priv.kind, facts.kind);
	scan->len += len;
}

/* Nothing completes the pending bytes, so each of them is one U+FFFD. */
static void reject_pending(struct bslice_scanner *scan)
{
	uint32_t len = scan->pending;

	if (!len)
		return;
	scan->len -= len;
	scan->pending = 0;
	add_facts(scan, len,
		  (struct bslice_facts){ .runes = len,
					 .kind = BSLICE_KIND_UCS2 });
}

static void accept_rune(struct bslice_scanner *scan, uint32_t rune,
			size_t width)
{
	struct bslice_facts facts = { .runes = 1, .valid = true };

	if (rune > 0xFFFF)
		facts.kind = BSLICE_KIND_UCS4;
	else
		facts.kind = rune > 0xFF ? BSLICE_KIND_UCS2 :
					   BSLICE_KIND_LATIN1;
	scan->len -= scan->pending;
	scan->pending = 0;
	add_facts(scan, width, facts);
}

/* Continues the pending rune, and returns how many bytes of @src that took. */
static int join_pending(struct bslice_scanner *scan, struct bslice_span src)
{
	size_t old = scan->pending, more = MIN(src.len, BSLICE_UTF_MAX - old);
	uint8_t *bytes = scan->priv.bytes;
	int err = read_span(bytes + old, part_of(src, 0, more));
	uint32_t rune;
	size_t width;

	if (err)
		return err;
	width = bslice_rune_decode(bytes, old + more, &rune);
	if (width > old) {
		accept_rune(scan, rune, width);
		return (int)(width - old);
	}
	if (bs_utf8_whole(bytes, old + more)) {
		reject_pending(scan);
		return 0;
	}
	scan->pending += more;
	scan->len += more;
	return (int)more;
}

/* Nothing is pending before @src. Its last bytes may become so. */
static int scan_piece(struct bslice_scanner *scan, struct bslice_span src)
{
	size_t last = MIN(src.len, CUT_MAX), cut;
	struct bslice_facts facts;
	uint8_t tail[CUT_MAX];
	int err = read_span(tail, part_of(src, src.len - last, last));

	if (err)
		return err;
	cut = last - bs_utf8_whole(tail, last);
	err = bslice_span_facts(part_of(src, 0, src.len - cut), &facts);
	if (err)
		return err;
	add_facts(scan, src.len, facts);
	memcpy(scan->priv.bytes, tail + last - cut, cut);
	scan->pending = cut;
	return 0;
}

int bslice_scanner_feed(struct bslice_scanner *scanner, struct bslice_span src)
{
	struct bslice_scanner scan = *scanner;
	int ret = bslice__resolve_len(&src);

	if (ret)
		return ret;
	/* bslice_span_range() marks bad bounds so, and gives them no length. */
	if (src.type == BSLICE_SPAN_FD && src.offset > BSLICE_LEN_MAX)
		return -ERANGE;
	if (scan.pending) {
		ret = join_pending(&scan, src);
		if (ret < 0)
			return ret;
		src = part_of(src, ret, src.len - ret);
	}
	if (src.len) {
		ret = scan_piece(&scan, src);
		if (ret)
			return ret;
	}
	*scanner = scan;
	if (scan.priv.invalid)
		return BSLICE_SCAN_INVALID;
	return scan.pending ? BSLICE_SCAN_INCOMPLETE : BSLICE_SCAN_VALID;
}

void bslice_scanner_facts(const struct bslice_scanner *scanner,
			  struct bslice_facts *facts)
{
	struct bslice_scanner scan = *scanner;

	reject_pending(&scan);
	*facts = (struct bslice_facts){
		.runes = scan.priv.runes,
		.first_invalid = scan.priv.invalid ? scan.priv.first_invalid :
						     BSLICE_NONE,
		.valid = !scan.priv.invalid,
		.kind = scan.priv.kind,
	};
}
