// SPDX-License-Identifier: GPL-2.0-only
/* What the cases work on. Nothing is freed, since each has a process of its own. */
#include "scaling.h"

char *memory(size_t len)
{
	char *bytes = must_map(-1, len, PROT_RW, MAP_PRIVATE | MAP_ANONYMOUS);

	SYS(madvise(bytes, len, MADV_NOHUGEPAGE));
	SYS(madvise(bytes, len, MADV_POPULATE_WRITE));
	return bytes;
}

char *text(size_t len)
{
	static const char line[16] = "café 世 😀.\n";
	char *bytes = memory(len);

	for (size_t at = 0; at < len; at += sizeof(line))
		memcpy(bytes + at, line, sizeof(line));
	return bytes;
}

struct bslice_span text_span(size_t len)
{
	return span_mem(text(len), len);
}

int new_slice(size_t len)
{
	return MUST(bs_bytes(dev, text_span(len)));
}

int new_string(size_t len)
{
	return MUST(bs_string(dev, text_span(len)));
}

int new_frozen(size_t len)
{
	return MUST(bs_freeze(new_slice(len)));
}
