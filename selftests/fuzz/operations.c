// SPDX-License-Identifier: GPL-2.0-only
/* Choosing each operation by its weight. */
#include <inttypes.h>

#include "fuzz.h"

#define TICKETS_MAX 8192

/* Each operation is here as many times as its weight. */
static const struct operation *tickets[TICKETS_MAX];
static size_t ticket_count;

static void issue_tickets(const struct operation *operation)
{
	for (; operation->name; operation++) {
		CHECK(ticket_count + operation->weight <= TICKETS_MAX, true);
		for (unsigned int i = 0; i < operation->weight; i++)
			tickets[ticket_count++] = operation;
	}
}

static void issue_all_tickets(void)
{
	const struct operation *tables[] = { slice_ops,	  file_ops, map_ops,
					     string_ops,  rune_ops, process_ops,
					     channel_ops, crowd_ops };

	for (size_t i = 0; i < sizeof(tables) / sizeof(*tables); i++)
		issue_tickets(tables[i]);
}

/*
 * An operation that found nothing to work on does not count. With no handle at
 * all, it is the first of slice_ops, which opens the device.
 */
void run_operation(void)
{
	uint64_t verdicts = progress.verdicts;

	if (!ticket_count)
		issue_all_tickets();
	while (progress.verdicts == verdicts) {
		const struct operation *operation =
			draw_handle() ? tickets[below(ticket_count)] :
					slice_ops;

		progress.name = operation->name;
		if (progress.verbose)
			fprintf(stderr, "# %" PRIu64 " %s\n", progress.step,
				progress.name);
		arena_reset();
		operation->run();
	}
}

void drop_everything(void)
{
	close_channel();
	close_crowd();
	kill_heir();
	for (size_t i = 0; i < HANDLE_SLOTS; i++)
		drop(&held.handles[i]);
	for (size_t i = 0; i < MAPPING_SLOTS; i++)
		unmap(&held.mappings[i]);
}
