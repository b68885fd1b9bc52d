// SPDX-License-Identifier: MIT
/* The experiments on bslice.multiprocessing, whose entrants are as in bindings.c. */
#include <sys/param.h>

#include "bench.h"

static const size_t sizes[] = { KIB,	  4 * KIB,   16 * KIB,
				64 * KIB, 128 * KIB, 256 * KIB,
				MIB,	  4 * MIB,   16 * MIB };

static struct entrant entrant(const char *name, int messages)
{
	struct entrant e = in_python(name, messages);

	e.program =
		"\"$BSLICE_BUILD\"/python/python3 -B userspace/bench/python/objects.py";
	return e;
}

void python_arrays(void)
{
	for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++) {
		int calls = (int)MAX(MIN(MIB / sizes[i], 16), 1);
		bool last = sizes[i] == 16 * MIB;

		race(LIST(entrant("bslice", calls), entrant("standard", calls),
			  entrant(last ? "shared_memory, new" : NULL, calls),
			  entrant("shared_memory, reused", calls)),
		     sizes[i]);
	}
}

void python_queue(void)
{
	race(LIST(entrant("bslice", 2048), entrant("standard", 2048)), 64);
}

void python_queue_bytes(void)
{
	for (size_t i = 0; i < sizeof(sizes) / sizeof(*sizes); i++) {
		int items = (int)MAX(MIN(8 * MIB / sizes[i], 512), 2);

		race(LIST(entrant("bslice", items), entrant("standard", items)),
		     sizes[i]);
	}
}
