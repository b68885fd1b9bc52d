// SPDX-License-Identifier: MIT
/* bslice cat, runes and repair. */
#include "reader.h"

static int cat_file(struct reader *reader, const char *path)
{
	int err = reader_open(reader, path);

	if (err)
		return err;
	while (!reader->ended) {
		err = reader_fill(reader);
		if (err)
			break;
		print_buf(&reader->buf);
		reader->taken = reader->buf.len;
	}
	input_close(&reader->in);
	return err;
}

int cmd_cat(int argc, char **argv)
{
	struct reader reader = {};
	int status = EXIT_SUCCESS;

	no_options(argc, argv);
	do {
		if (cat_file(&reader, optind < argc ? argv[optind] : "-"))
			status = EXIT_FAILURE;
	} while (++optind < argc);
	bslice_buf_close(&reader.buf);
	return status;
}

int cmd_runes(int argc, char **argv)
{
	struct reader reader = { .wants_utf8 = true };

	no_options(argc, argv);
	reader_open_operand(&reader, argc, argv);
	while (!reader.ended) {
		struct bslice_view view;

		reader_must_fill(&reader);
		reader_take_runes(&reader);
		view = bslice_view_wrap(reader.buf.ptr, reader.taken,
					reader.taken);
		bslice_for_each_rune(rune, view)
			printf("%" PRIu64 "\tU+%04" PRIX32 "\t%" PRIu32 "\n",
			       reader.offset + rune.offset, rune.value,
			       rune.width);
	}
	reader_free(&reader);
	return EXIT_SUCCESS;
}

static void repair_piece(struct reader *reader, bool maximal)
{
	struct bslice_span piece = reader_take_runes(reader);
	struct bslice_buf repaired = {};
	struct bslice_facts facts;

	check(bslice_span_facts(piece, &facts), reader->in.name);
	if (facts.valid) {
		fwrite(reader->buf.ptr, 1, reader->taken, stdout);
		return;
	}
	check(maximal ? bslice_string_repair_maximal(&repaired, piece) :
			bslice_string_repair(&repaired, piece),
	      reader->in.name);
	print_buf(&repaired);
	bslice_buf_close(&repaired);
}

int cmd_repair(int argc, char **argv)
{
	bool maximal = flag_option(argc, argv, "maximal");
	struct reader reader = { .wants_utf8 = true };

	reader_open_operand(&reader, argc, argv);
	while (!reader.ended) {
		reader_must_fill(&reader);
		repair_piece(&reader, maximal);
	}
	reader_free(&reader);
	return EXIT_SUCCESS;
}
