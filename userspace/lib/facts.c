// SPDX-License-Identifier: MIT
/* The facts of a text, with no module. */
#include <sys/param.h>

#include "facts.h"

#include <utf8.h>

static const struct bs_utf8_ops *best_routines(void)
{
#if defined(__x86_64__)
	if (__builtin_cpu_supports("avx512vbmi2"))
		return &bs_utf8_avx512;
	if (__builtin_cpu_supports("avx2"))
		return &bs_utf8_avx2;
#elif defined(__aarch64__)
	return &bs_utf8_neon;
#endif
	return &bs_utf8_portable;
}

void bslice__facts_of(const uint8_t *text, size_t len,
		      struct bslice_facts *facts)
{
	const struct bs_utf8_ops *routines = best_routines();
	struct bs_utf8_facts found;
	struct bs_utf8_scan scan;

	if (len <= BS_UTF8_CHUNK) {
		routines->facts_of(text, len, &found);
	} else {
		bs_utf8_scan_init(&scan, len);
		for (size_t at = 0; at < len; at += BS_UTF8_CHUNK)
			routines->scan(&scan, text + at,
				       MIN(len - at, (size_t)BS_UTF8_CHUNK));
		bs_utf8_scan_finish(&scan, &found);
	}
	*facts = (struct bslice_facts){
		.runes = found.runes,
		.first_invalid = found.first_invalid,
		.valid = found.first_invalid == BS_UTF8_VALID,
		.kind = found.kind,
	};
}
