// SPDX-License-Identifier: MIT
/*
 * bslice convert. Each piece goes through a UTF-8 string, unless both encodings
 * have a fixed width. A conversion that can refuse a rune must then have printed
 * nothing, so it makes a first pass that prints nothing at all.
 */
#include <byteswap.h>

#include "encoding.h"
#include "reader.h"

#define BOM 0xFEFF
#define SWAPPED_BOM 0xFFFE
#define UTF8_BOM "\xEF\xBB\xBF"

struct job {
	const struct encoding *from, *to;
	bool strict;
	struct reader reader;
	const char *name;
	struct bslice_buf text; /* the piece in UTF-8 */
	struct bslice_buf out; /* the piece in UTF-16 or fixed-width runes */

	/* Of the current pass: */
	bool printing, warned;
	bool swapped; /* the input is not in the machine's byte order */
	uint64_t offset; /* of the piece, in the input */
	uint64_t runes; /* those before the piece */
};

/* The unit at byte @at of the buffer, for an encoding of 2 or 4 bytes. */
static uint32_t unit_at(const struct job *job, size_t at)
{
	const void *unit = job->reader.buf.ptr + at;

	if (job->from->width == 4)
		return job->swapped ? bswap_32(*(const uint32_t *)unit) :
				      *(const uint32_t *)unit;
	return job->swapped ? bswap_16(*(const uint16_t *)unit) :
			      *(const uint16_t *)unit;
}

static void swap_units(void *units, size_t len, unsigned int width)
{
	uint16_t *narrow = units;
	uint32_t *wide = units;

	if (width == 2)
		for (size_t i = 0; i < len / 2; i++)
			narrow[i] = bswap_16(narrow[i]);
	else
		for (size_t i = 0; i < len / 4; i++)
			wide[i] = bswap_32(wide[i]);
}

static unsigned int utf16_order(bool swapped)
{
	return (BYTE_ORDER == BIG_ENDIAN) != swapped ? BSLICE_UTF16BE :
						       BSLICE_UTF16LE;
}

/* A change of width keeps values that are no runes as they are. */
static bool only_changes_width(const struct job *job)
{
	return job->from->form == FORM_FIXED && !job->from->only_runes &&
	       job->to->form == FORM_FIXED && !job->to->only_runes;
}

/* Whether bad input still has to be looked for in this pass. */
static bool minds_bad_input(const struct job *job)
{
	return job->strict || (job->printing && !job->warned);
}

/* Refuses bad input under --strict. Otherwise it warns, once. */
static void bad_input(struct job *job, const char *problem, const char *outcome,
		      const char *advice)
{
	if (job->strict)
		die("%s: %s%s", job->name, problem, advice);
	complain("%s: warning: %s%s%s", job->name, problem, outcome, advice);
	job->warned = true;
}

/* What to add to a message about a value of the input, if --from may be wrong. */
static const char *advice_on(const struct job *job, uint32_t value)
{
	const struct encoding *from = job->from;

	if (from->form == FORM_FIXED && from->width == 2 && value >= 0xD800 &&
	    value <= 0xDFFF)
		return ": for UTF-16 use --from utf-16";
	if (value <= BSLICE_RUNE_MAX || bswap_32(value) > BSLICE_RUNE_MAX)
		return "";
	if (differs_from_iconv(from))
		return ": ucs4 is little-endian here; for iconv's big-endian UCS-4 use --from ucs-4be";
	return utf16_order(job->swapped) == BSLICE_UTF16LE ?
		       ": for big-endian input use --from utf-32be" :
		       ": for little-endian input use --from utf-32le";
}

/* Looks at the first unit. Returns the bytes to skip, which are a BOM. */
static size_t read_bom(struct job *job)
{
	const struct encoding *from = job->from;
	uint32_t first = unit_at(job, 0);
	bool swapped = first ==
		       (from->width == 2 ? SWAPPED_BOM : bswap_32(BOM));

	if (from->bom) {
		job->swapped ^= swapped;
		return swapped || first == BOM ? from->width : 0;
	}
	if (swapped && minds_bad_input(job))
		bad_input(job, "its BOM is in the other byte order", "",
			  from->width == 2 ? ": use --from utf-16" :
					     ": use --from utf-32");
	return 0;
}

/* After a pass. */
static void check_whole_units(const struct job *job)
{
	uint64_t size = job->reader.offset + job->reader.buf.len;
	const struct encoding *from = job->from;

	if (size % from->width)
		die("%s: %" PRIu64
		    " bytes are not a whole number of %u-byte %s %s",
		    job->name, size, from->width, from->name,
		    from->form == FORM_FIXED ? "runes" : "units");
}

static void find_non_runes(struct job *job, size_t lo, size_t hi)
{
	unsigned int width = job->from->width;
	char problem[128];

	for (size_t at = lo; at < hi; at += width) {
		uint32_t value = unit_at(job, at);

		if (value <= BSLICE_RUNE_MAX &&
		    (value < 0xD800 || value > 0xDFFF))
			continue;
		snprintf(problem, sizeof(problem),
			 "U+%04" PRIX32 " at position %" PRIu64 " is no rune",
			 value, job->runes + (at - lo) / width);
		bad_input(job, problem, ", and became U+FFFD",
			  advice_on(job, value));
		return;
	}
}

/* Each of these two takes the whole runes, and returns where they start. */
static size_t take_units(struct job *job)
{
	const struct encoding *from = job->from;
	struct reader *reader = &job->reader;
	size_t lo = 0, hi = reader->buf.len - reader->buf.len % from->width;

	if (hi && !reader->offset && from->width > 1)
		lo = read_bom(job);
	/* The second half of a surrogate pair may be to come, or cut short. */
	if (from->form == FORM_UTF16 && hi &&
	    (!reader->ended || hi < reader->buf.len) &&
	    (unit_at(job, hi - 2) & 0xFC00) == 0xD800)
		hi -= 2;
	reader->taken = hi;
	if (from->form != FORM_FIXED || from->width == 1)
		return lo;
	if (minds_bad_input(job) && (job->strict || !only_changes_width(job)))
		find_non_runes(job, lo, hi);
	if (job->swapped)
		swap_units(reader->buf.ptr, hi, from->width);
	return lo;
}

static size_t take_utf8(struct job *job)
{
	struct reader *reader = &job->reader;
	size_t len = strlen(UTF8_BOM);

	reader_take_runes(reader);
	if (job->from->bom && !reader->offset && reader->taken >= len &&
	    !memcmp(reader->buf.ptr, UTF8_BOM, len))
		return len;
	return 0;
}

static __attribute__((noreturn)) void
explain_misfit(const struct job *job, const struct bslice_misfit *misfit)
{
	bool bad = misfit->rune > job->from->max_rune;
	struct bslice_rune rune;

	complain("%s: rune U+%04" PRIX32 " at position %" PRIu64 " %s %s%s",
		 job->name, misfit->rune, job->runes + (uint64_t)misfit->index,
		 bad ? "is not" : "does not fit",
		 (bad ? job->from : job->to)->name,
		 advice_on(job, misfit->rune));
	if (misfit->rune == BOM && !job->offset && !misfit->index)
		complain("it is a BOM: to drop it, use --from %s",
			 job->from->width == 1 ? "utf-8-sig" :
			 job->from->width == 2 ? "utf-16" :
						 "utf-32");
	if (job->from->form == FORM_UTF8 &&
	    !bslice_span_rune_at(bslice_span_buf(&job->text),
				 (int64_t)misfit->index, &rune) &&
	    rune.width == 1 && rune.value == BSLICE_RUNE_ERROR)
		complain("it stands for byte %" PRIu64
			 ", which is not valid UTF-8: check --from",
			 job->offset + rune.offset);
	exit(EXIT_FAILURE);
}

static void check_fit(const struct job *job, ssize_t result,
		      const struct bslice_misfit *misfit)
{
	if (result == -EILSEQ)
		explain_misfit(job, misfit);
	if (result < 0)
		check((int)result, job->name);
}

/* The library takes 0 for "no limit". */
static uint32_t max_rune(const struct job *job)
{
	uint32_t max = MIN(job->from->max_rune, job->to->max_rune);

	return max == UINT32_MAX ? 0 : max;
}

static void read_utf16(struct job *job, struct bslice_span piece)
{
	unsigned int strict = minds_bad_input(job) ? BSLICE_ENCODE_STRICT : 0;
	unsigned int order = utf16_order(job->swapped);
	struct bslice_misfit misfit;
	char problem[128];
	int err = bslice_string_from_utf16(&job->text, piece, order | strict,
					   &misfit);

	if (err == -EILSEQ) {
		uint64_t at = job->offset + 2 * misfit.index;

		snprintf(problem, sizeof(problem),
			 "U+%04" PRIX32 " at byte %" PRIu64
			 " is a lone surrogate",
			 misfit.rune, at);
		bad_input(job, problem, ", and became U+FFFD", "");
		err = bslice_string_from_utf16(&job->text, piece, order, NULL);
	}
	check(err, job->name);
}

/* Sets job->text to the piece, and returns its number of runes. */
static uint64_t read_text(struct job *job, struct bslice_span piece)
{
	struct bslice_misfit misfit;
	struct bslice_facts facts;
	char problem[128];

	if (job->from->form == FORM_UTF8)
		check(bslice_string_from(&job->text, piece), job->name);
	else if (job->from->form == FORM_UTF16)
		read_utf16(job, piece);
	else
		check_fit(job,
			  bslice_string_encode(&job->text, piece,
					       job->from->width, max_rune(job),
					       &misfit),
			  &misfit);

	check(bslice_span_facts(bslice_span_buf(&job->text), &facts),
	      job->name);
	if (!facts.valid && minds_bad_input(job)) {
		snprintf(problem, sizeof(problem),
			 "not valid UTF-8 at byte %" PRIu64,
			 job->offset + (uint64_t)facts.first_invalid);
		bad_input(job, problem, "; bad bytes became U+FFFD", "");
	}
	return facts.runes;
}

/* Returns job->text in the encoding of the output. */
static struct bslice_buf *write_text(struct job *job)
{
	struct bslice_span text = bslice_span_buf(&job->text);
	const struct encoding *to = job->to;
	struct bslice_misfit misfit;

	if (to->form == FORM_UTF8) {
		check(bslice_string_repair(&job->text, text), job->name);
		return &job->text;
	}
	if (to->form == FORM_UTF16)
		check(bslice_buf_to_utf16(&job->out, text,
					  utf16_order(to->order != BYTE_ORDER)),
		      job->name);
	else
		check_fit(job,
			  bslice_buf_decode(&job->out, text, to->width,
					    max_rune(job), &misfit),
			  &misfit);
	return &job->out;
}

/* Sets job->out to the piece at another width, and returns its number of runes. */
static uint64_t change_width(struct job *job, struct bslice_span piece)
{
	size_t runes = piece.len / job->from->width;
	size_t size = runes * job->to->width;
	struct bslice_misfit misfit;

	bslice_buf_set_len(&job->out, 0);
	check(bslice_buf_reserve(&job->out, size), job->name);
	bslice_buf_set_len(&job->out, size);
	check_fit(job,
		  bslice_span_copy_runes(
			  bslice_span_buf(&job->out), job->to->width, piece,
			  job->from->width, max_rune(job), &misfit),
		  &misfit);
	return runes;
}

static void print_bom(const struct encoding *to)
{
	static const uint16_t narrow = BOM;
	static const uint32_t wide = BOM;

	if (to->width == 1)
		fputs(UTF8_BOM, stdout);
	else if (to->width == 2)
		fwrite(&narrow, sizeof(narrow), 1, stdout);
	else
		fwrite(&wide, sizeof(wide), 1, stdout);
}

static void print_result(const struct job *job, struct bslice_buf *result)
{
	const struct encoding *to = job->to;

	if (to->bom && !job->runes)
		print_bom(to);
	if (to->form == FORM_FIXED && to->order != BYTE_ORDER) {
		check(bslice_buf_map(result), "cannot map the result");
		swap_units(result->ptr, result->len, to->width);
	}
	print_buf(result);
}

static void convert_piece(struct job *job, struct bslice_span piece)
{
	bool direct = only_changes_width(job);
	uint64_t runes = direct ? change_width(job, piece) :
				  read_text(job, piece);
	struct bslice_buf *result = direct ? &job->out : write_text(job);

	if (job->printing)
		print_result(job, result);
	job->runes += runes;
	bslice_buf_close(&job->text);
}

static void run_pass(struct job *job, bool printing)
{
	struct reader *reader = &job->reader;

	job->printing = printing;
	job->swapped = job->from->order != BYTE_ORDER;
	job->runes = 0;
	while (!reader->ended) {
		size_t lo;

		reader_must_fill(reader);
		lo = job->from->form == FORM_UTF8 ? take_utf8(job) :
						    take_units(job);
		job->offset = reader->offset + lo;
		if (lo < reader->taken)
			convert_piece(job, bslice_span_range(&reader->buf, lo,
							     reader->taken));
	}
	if (printing || job->strict)
		check_whole_units(job);
}

static bool can_refuse_a_rune(const struct job *job)
{
	return job->strict || job->from->max_rune < UINT8_MAX ||
	       job->to->max_rune < job->from->max_rune;
}

int cmd_convert(int argc, char **argv)
{
	static const struct option options[] = {
		{ "from", required_argument, NULL, 'f' },
		{ "to", required_argument, NULL, 't' },
		{ "strict", no_argument, NULL, 's' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct job job = {};
	struct reader *reader = &job.reader;
	int option;

	while ((option = next_option(argc, argv, options)) != -1) {
		if (option == 'f')
			job.from = find_encoding(optarg);
		else if (option == 't')
			job.to = find_encoding(optarg);
		else
			job.strict = true;
	}
	if (!job.from || !job.to)
		usage_error("%s is missing", job.from ? "--to" : "--from");
	reader->wants_utf8 = job.from->form == FORM_UTF8;
	reader_open_operand(reader, argc, argv);
	job.name = reader->in.name;

	if (can_refuse_a_rune(&job)) {
		reader_keep(reader);
		run_pass(&job, false);
		reader_reread(reader, 0, reader->offset + reader->buf.len);
	}
	run_pass(&job, true);
	/* For no text, Python's utf-8-sig writes a BOM, and iconv's encodings none. */
	if (!job.runes && job.to->bom && job.to->form == FORM_UTF8)
		print_bom(job.to);
	bslice_buf_close(&job.out);
	reader_free(reader);
	return EXIT_SUCCESS;
}
