// SPDX-License-Identifier: MIT
/* bslice list: printing who holds what. */
#include <unistd.h>

#include "holders.h"

/* Scripts count on this table's columns, and on its being all that they get. */
#define ROW "%7s %5s %-8s %-16s %11s %11s %8s %11s %8s "
#define ROW_END "%-15s %-12s %s\n"
#define END_ROW "%8s %7s %5s %-8s %8s %10s %13s %10s %11s %8s %s\n"

struct cell {
	char text[24];
};

static struct cell decimal(uint64_t number)
{
	struct cell cell;

	snprintf(cell.text, sizeof(cell.text), "%" PRIu64, number);
	return cell;
}

static struct cell cell(const struct holder *holder, enum key key)
{
	return has_key(holder, key) ? decimal(holder->number[key]) :
				      (struct cell){ "-" };
}

/* The columns after COMMAND are left out where they do not apply. */
static void print_row_end(const struct holder *holder)
{
	enum key key = has_key(holder, KEY_SENDERS) ? KEY_SENDERS : KEY_BADGE;
	const char *name = holder->word[KEY_NAME];
	char channel[48];

	if (!has_key(holder, key)) {
		printf("%-*s%s\n", *name ? 16 : 0, holder->command, name);
		return;
	}
	snprintf(channel, sizeof(channel), "%s=%" PRIu64, key_names[key],
		 holder->number[key]);
	printf(ROW_END, holder->command, *name ? name : "-", channel);
}

static void print_row(const struct holder *holder)
{
	enum key len = has_key(holder, KEY_QUEUED) ? KEY_QUEUED : KEY_LEN;
	enum key cap = has_key(holder, KEY_CAPACITY) ? KEY_CAPACITY : KEY_CAP;
	bool mapping = holder->fd < 0;

	printf(ROW, decimal(holder->pid).text,
	       mapping ? "map" : decimal(holder->fd).text,
	       holder->word[KEY_TYPE], holder->word[KEY_RIGHTS],
	       cell(holder, len).text, cell(holder, cap).text,
	       cell(holder, KEY_ARRAY).text,
	       mapping ? "-" : cell(holder, KEY_OFFSET).text,
	       cell(holder, KEY_ID).text);
	print_row_end(holder);
}

static void print_holders(const struct holders *holders)
{
	printf(ROW, "PID", "FD", "TYPE", "RIGHTS", "LEN", "CAP", "ARRAY",
	       "OFFSET", "ID");
	printf(ROW_END, "COMMAND", "NAME", "CHANNEL");
	for (size_t i = 0; i < holders->count; i++)
		print_row(&holders->all[i]);
}

static void print_end(const struct holder *end)
{
	const char *state = end->number[KEY_WAITING] ? "waiting" : "-";

	printf(END_ROW, cell(end, KEY_ID).text, decimal(end->pid).text,
	       decimal(end->fd).text,
	       has_key(end, KEY_LANE) ? "lane" : end->word[KEY_TYPE],
	       cell(end, KEY_BADGE).text, cell(end, KEY_MESSAGES).text,
	       cell(end, KEY_BYTES).text, cell(end, KEY_QUEUED).text,
	       cell(end, KEY_HELD).text, cell(end, KEY_WAITS).text,
	       has_key(end, KEY_STATE) ? end->word[KEY_STATE] : state);
}

/* Each channel's receiver, and then its senders by badge. */
static int compare_ends(const void *first, const void *second)
{
	const struct holder *a = first, *b = second;
	const uint64_t pairs[][2] = {
		{ a->number[KEY_ID], b->number[KEY_ID] },
		{ has_key(a, KEY_BADGE), has_key(b, KEY_BADGE) },
		{ a->number[KEY_BADGE], b->number[KEY_BADGE] },
		{ a->pid, b->pid },
		{ a->fd, b->fd },
	};

	for (size_t i = 0; i < ARRAY_SIZE(pairs); i++)
		if (pairs[i][0] != pairs[i][1])
			return pairs[i][0] < pairs[i][1] ? -1 : 1;
	return 0;
}

static void print_channels(struct holders *holders)
{
	bool first = true;

	if (holders->count)
		qsort(holders->all, holders->count, sizeof(*holders->all),
		      compare_ends);
	for (size_t i = 0; i < holders->count; i++) {
		if (!has_key(&holders->all[i], KEY_CAPACITY))
			continue;
		if (first)
			printf("\n" END_ROW, "ID", "PID", "FD", "END", "BADGE",
			       "MESSAGES", "BYTES", "QUEUED", "HELD", "WAITS",
			       "STATE");
		first = false;
		print_end(&holders->all[i]);
	}
}

static void print_memory(const struct holders *holders)
{
	int64_t bytes[USES];

	add_up_charges(holders, bytes);
	printf("\n%-11s %13s\n", "MEMORY", "BYTES");
	for (int use = 0; use < USES; use++)
		printf("%-11s %13" PRId64 "\n", use_names[use], bytes[use]);
}

static void print_json_holder(const struct holder *holder)
{
	printf("{\"pid\": %d, \"command\": ", holder->pid);
	print_quoted(holder->command, strlen(holder->command), true);
	if (holder->fd >= 0)
		printf(", \"fd\": %d, \"memory\": %" PRIu64, holder->fd,
		       holder->memory);
	for (int key = 0; key < KEYS; key++) {
		if (!has_key(holder, key))
			continue;
		printf(", \"%s\": ", key_names[key]);
		if (key < KEY_LEN)
			print_quoted(holder->word[key],
				     strlen(holder->word[key]), true);
		else if (key == KEY_VALID)
			fputs(holder->number[key] ? "true" : "false", stdout);
		else
			printf("%" PRIu64, holder->number[key]);
	}
	putchar('}');
}

static void print_json_holders(const struct holders *holders, bool mappings)
{
	const char *comma = "";

	for (size_t i = 0; i < holders->count; i++) {
		if ((holders->all[i].fd < 0) != mappings)
			continue;
		printf("%s\n", comma);
		print_json_holder(&holders->all[i]);
		comma = ",";
	}
}

static void print_json(const struct holders *holders)
{
	int64_t bytes[USES];

	add_up_charges(holders, bytes);
	fputs("{\"descriptors\": [", stdout);
	print_json_holders(holders, false);
	fputs("],\n\"mappings\": [", stdout);
	print_json_holders(holders, true);
	fputs("],\n\"memory\": {", stdout);
	for (int use = 0; use < USES; use++)
		printf("%s\"%s\": %" PRId64, use ? ", " : "", use_names[use],
		       bytes[use]);
	puts("}}");
}

int cmd_list(int argc, char **argv)
{
	static const struct option options[] = {
		{ "long", no_argument, NULL, 'l' },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	bool json = false, is_long = isatty(STDOUT_FILENO);
	struct holders holders = {};
	const char *pid;
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		json |= option == 'j';
		is_long |= option == 'l';
	}
	pid = last_operand(argc, argv, NULL);
	if (pid) {
		parse_number(pid, "PID");
		errno = find_holders_in(&holders, pid);
		if (errno)
			err(EXIT_FAILURE, "process %s", pid);
	} else {
		find_all_holders(&holders);
	}

	if (json)
		print_json(&holders);
	else
		print_holders(&holders);
	if (is_long && !json) {
		print_channels(&holders);
		print_memory(&holders);
	}
	free(holders.all);
	return EXIT_SUCCESS;
}
