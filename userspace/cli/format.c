// SPDX-License-Identifier: MIT
/* Printing facts and quoted text, in words or as JSON. */
#include "cli.h"

static const char *const kind_names[] = {
	[BSLICE_KIND_ASCII] = "ascii",
	[BSLICE_KIND_LATIN1] = "latin1",
	[BSLICE_KIND_UCS2] = "ucs2",
	[BSLICE_KIND_UCS4] = "ucs4",
};

static bool is_control(uint32_t rune)
{
	return rune < ' ' || (rune >= 0x7F && rune < 0xA0) || rune == 0x2028 ||
	       rune == 0x2029;
}

/* No text can end the line or send control codes to the terminal. */
void print_quoted(const void *text, size_t len, bool json)
{
	struct bslice_view view = bslice_view_wrap((void *)text, len, len);

	putchar('"');
	bslice_for_each_rune(rune, view) {
		const uint8_t *bytes = view.ptr + rune.offset;
		bool replacement = rune.value == BSLICE_RUNE_ERROR;

		if (rune.value == '"' || rune.value == '\\')
			printf("\\%c", *bytes);
		else if (!json && rune.value == '\n')
			fputs("\\n", stdout);
		else if (!json && rune.value == '\t')
			fputs("\\t", stdout);
		else if (!json && replacement && rune.width == 1)
			printf("\\x%02x", *bytes);
		else if (replacement || is_control(rune.value))
			printf("\\u%04" PRIx32, rune.value);
		else
			fwrite_unlocked(bytes, 1, rune.width, stdout);
	}
	putchar('"');
}

static void print_json_facts(uint64_t bytes, const struct bslice_facts *facts)
{
	printf("\"bytes\": %" PRIu64 ", \"runes\": %" PRIu64, bytes,
	       (uint64_t)facts->runes);
	if (facts->valid)
		printf(", \"valid\": true, \"first_invalid\": null");
	else
		printf(", \"valid\": false, \"first_invalid\": %" PRIu64,
		       (uint64_t)facts->first_invalid);
	printf(", \"kind\": \"%s\"", kind_names[facts->kind]);
}

void print_facts(uint64_t bytes, const struct bslice_facts *facts, bool json)
{
	if (json) {
		print_json_facts(bytes, facts);
		return;
	}
	printf("%" PRIu64 " bytes, %" PRIu64 " runes, %s, ", bytes,
	       (uint64_t)facts->runes, kind_names[facts->kind]);
	if (facts->valid)
		fputs("valid", stdout);
	else
		printf("invalid at byte %" PRIu64,
		       (uint64_t)facts->first_invalid);
}
