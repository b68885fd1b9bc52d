// SPDX-License-Identifier: GPL-2.0-only
/* The string object: its two forms, its lifetime, its facts, and the static ones. */
#include <linux/cred.h>
#include <linux/slab.h>

#include "memory/array.h"
#include "text/scan.h"
#include "text/string.h"

static_assert(sizeof(struct bslice_string) == 64);
static_assert(BSLICE_SHORT_MAX <= S16_MAX);

/* U+0000 to U+00FF, then the empty string. They are neither counted nor charged. */
#define EMPTY (BSLICE_STATIC_STRINGS - 1)
#define STATIC_LEN_MAX 2
static struct bslice_string *statics[BSLICE_STATIC_STRINGS] __ro_after_init;

void bslice_strings_exit(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(statics); i++)
		kfree(statics[i]);
}

int __init bslice_strings_init(void)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(statics); i++) {
		struct bslice_string *string;

		string = kzalloc(struct_size(string, bytes, BSLICE_UTF_MAX),
				 GFP_KERNEL);
		if (!string) {
			bslice_strings_exit();
			return -ENOMEM;
		}
		string->id = i + 1;
		string->is_short = true;
		string->first_invalid = -1;
		if (i != EMPTY) {
			string->len = bslice_rune_encode(string->bytes, i);
			string->runes = 1;
			string->kind = i < 0x80 ? BS_UTF8_ASCII :
						  BS_UTF8_LATIN1;
		}
		statics[i] = string;
	}
	return 0;
}

struct bslice_string *bslice_string_empty(void)
{
	return statics[EMPTY];
}

/* Returns the static string equal to @text, NULL if none is, or an ERR_PTR(). */
struct bslice_string *bslice_string_static(const struct bslice_range *text)
{
	u8 bytes[BSLICE_UTF_MAX];
	u32 rune;
	int err;

	if (!text->len)
		return statics[EMPTY];
	if (text->len > STATIC_LEN_MAX)
		return NULL;
	err = bslice_range_read(text, 0, bytes, text->len);
	if (err)
		return ERR_PTR(err);
	if (bslice_rune_decode(bytes, text->len, &rune) != text->len ||
	    rune >= EMPTY)
		return NULL;
	return statics[rune];
}

static struct bslice_string *string_init(struct bslice_string *string, u64 len,
					 bool is_short)
{
	*string = (struct bslice_string){
		.ref = REFCOUNT_INIT(1),
		.user = current_uid(),
		.id = bslice_next_id(),
		.len = len,
		.is_short = is_short,
	};
	atomic_long_inc(&bslice_counters.strings);
	return string;
}

/* Makes a string of part of an array that nobody will write to again. */
struct bslice_string *bslice_string_on_array(struct bslice_array *array,
					     u64 offset, u64 len)
{
	struct bslice_range text = bslice_array_range(array, offset, len);
	struct bslice_summary *own = bslice_summary_alloc(&text);
	struct bslice_long_string *body;

	if (IS_ERR(own))
		return ERR_CAST(own);
	body = bslice_alloc(current_uid(), sizeof(*body));
	if (IS_ERR(body)) {
		bslice_summary_put(own);
		return ERR_CAST(body);
	}
	bslice_array_get(array, false);
	body->own = own;
	body->parent = NULL;
	return string_init(&body->string, len, false);
}

/*
 * The summary that serves parts of a long string: the larger one, unless only the
 * string's own has facts. Summaries have no parents, so no chain can form.
 */
static struct bslice_summary *best_summary(struct bslice_string *string)
{
	struct bslice_long_string *body = bslice_long(string);

	if (body->parent && (bslice_summary_has_facts(body->parent) ||
			     !bslice_summary_has_facts(body->own)))
		return body->parent;
	return body->own;
}

/* Makes a substring of a long string, with no copy. */
struct bslice_string *bslice_string_part(struct bslice_string *whole,
					 const struct bslice_range *part)
{
	struct bslice_string *string =
		bslice_string_on_array(part->array, part->offset, part->len);
	struct bslice_summary *parent = best_summary(whole);

	if (IS_ERR(string))
		return string;
	refcount_inc(&parent->ref);
	bslice_long(string)->parent = parent;
	return string;
}

/* The caller stores every byte, and sets the facts, before anyone else sees the string. */
struct bslice_string *bslice_string_alloc(u64 len)
{
	struct bslice_string *string;
	struct bslice_array *array;

	if (len <= BSLICE_SHORT_MAX) {
		string = bslice_alloc(current_uid(),
				      struct_size(string, bytes, len));
		return IS_ERR(string) ? string : string_init(string, len, true);
	}
	array = bslice_array_alloc_unfilled(len);
	if (IS_ERR(array))
		return ERR_CAST(array);
	string = bslice_string_on_array(array, 0, len);
	bslice_array_put(array, false);
	return string;
}

void bslice_string_free(struct bslice_string *string)
{
	if (string->is_short) {
		bslice_free(string->user, string,
			    struct_size(string, bytes, string->len));
	} else {
		struct bslice_long_string *body = bslice_long(string);

		bslice_array_put(body->own->array, false);
		bslice_summary_put(body->own);
		bslice_summary_put(body->parent);
		bslice_free(string->user, body, sizeof(*body));
	}
	atomic_long_dec(&bslice_counters.strings);
}

struct bslice_string *bslice_string_get(struct bslice_string *string)
{
	if (string && !bslice_string_is_static(string))
		refcount_inc(&string->ref);
	return string;
}

void bslice_string_put(struct bslice_string *string)
{
	if (!string || bslice_string_is_static(string))
		return;
	if (string->interner)
		string->interner->put(string);
	else if (refcount_dec_and_test(&string->ref))
		bslice_string_free(string);
}

struct bslice_range bslice_string_range(struct bslice_string *string)
{
	if (string->is_short)
		return bslice_flat_range(string->bytes, string->len);
	return bslice_summary_range(bslice_long(string)->own);
}

enum bslice_state bslice_string_state(const struct bslice_string *string)
{
	if (bslice_string_is_static(string))
		return BSLICE_STATE_STATIC;
	if (!string->interner || READ_ONCE(string->interner->closed))
		return BSLICE_STATE_NOT_INTERNED;
	return READ_ONCE(string->immortal) ? BSLICE_STATE_IMMORTAL :
					     BSLICE_STATE_MORTAL;
}

void bslice_string_set_facts(struct bslice_string *string,
			     const struct bs_utf8_facts *facts)
{
	if (string->is_short) {
		string->runes = facts->runes;
		/* BS_UTF8_VALID goes in as -1, and comes back by sign extension. */
		string->first_invalid = facts->first_invalid;
		string->kind = facts->kind;
		return;
	}
	bslice_summary_set_facts(bslice_long(string)->own, facts);
}

/* Gives the facts only if the string has them already, and so never sleeps. */
bool bslice_string_known_facts(struct bslice_string *string,
			       struct bs_utf8_facts *facts)
{
	if (string->is_short) {
		facts->runes = string->runes;
		facts->first_invalid = string->first_invalid;
		facts->kind = string->kind;
		return true;
	}
	if (!bslice_summary_has_facts(bslice_long(string)->own))
		return false;
	*facts = bslice_long(string)->own->facts;
	return true;
}

/* Whether this string, or one that it is part of, has been scanned. */
static bool was_scanned(struct bslice_string *string)
{
	return string->is_short ||
	       bslice_summary_has_facts(best_summary(string));
}

/* Whether bslice_string_facts() would take constant time. */
bool bslice_string_facts_are_quick(struct bslice_string *string)
{
	return string->is_short ||
	       bslice_summary_has_facts(bslice_long(string)->own) ||
	       bslice_summary_part_is_quick(bslice_long(string)->parent,
					    string->len);
}

/* The same for bslice_string_part_facts() of @len bytes. */
bool bslice_string_part_is_quick(struct bslice_string *string, u64 len)
{
	if (string->is_short || len == string->len)
		return bslice_string_facts_are_quick(string);
	return bslice_summary_part_is_quick(best_summary(string), len);
}

int bslice_string_facts(struct bslice_string *string,
			struct bs_utf8_facts *facts)
{
	if (bslice_string_known_facts(string, facts))
		return 0;
	return bslice_summary_facts(bslice_long(string)->own,
				    bslice_long(string)->parent, facts);
}

/* @part is a range within the string. */
int bslice_string_part_facts(struct bslice_string *string,
			     const struct bslice_range *part,
			     struct bs_utf8_facts *facts)
{
	if (part->len == string->len)
		return bslice_string_facts(string, facts);
	if (string->is_short || !was_scanned(string))
		return bslice_scan(part, facts);
	return bslice_summary_part_facts(best_summary(string), part, facts);
}

/* An index that covers a long string whose facts are known, or NULL. */
const struct bslice_index *bslice_string_index(struct bslice_string *string)
{
	struct bslice_summary *own = bslice_long(string)->own,
			      *best = best_summary(string);
	const struct bslice_index *index = bslice_summary_index(best,
								string->len);

	return index || best == own ? index :
				      bslice_summary_index(own, string->len);
}
