/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_TEXT_STRING_H
#define BSLICE_TEXT_STRING_H

#include <linux/bslice.h>
#include <linux/refcount.h>
#include <linux/rhashtable-types.h>

#include "memory/account.h"
#include "text/summary.h"

struct bslice_string;

/* What a string knows of the table that it is interned in. */
struct bslice_interner {
	/* Drops a reference, and with the last calls bslice_string_free(). */
	void (*put)(struct bslice_string *string);
	bool closed;
};

/*
 * Immutable bytes. A short string is this struct and its text in one
 * allocation; the struct is 64 bytes, since a table may hold millions. Any other
 * is the tail of a struct bslice_long_string. Fields with no note are constant
 * once the string is shared.
 */
struct bslice_string {
	/* In an interned string, this falls to zero only under the table's lock. */
	refcount_t ref;
	kuid_t user;
	u64 id;
	u64 len;
	/* Zero until it is wanted. Racing callers store the same value. */
	u64 hash;
	struct bslice_interner *interner;
	/* The table's lock guards these two. */
	struct rhlist_head node;
	bool immortal;
	bool is_short;
	/* The facts of a short string. */
	u8 kind;
	u16 runes;
	s16 first_invalid;
	u8 bytes[];
};

struct bslice_long_string {
	/* Says where the bytes are. The string holds their array. */
	struct bslice_summary *own;
	/* Of a text that this string is part of, or NULL. */
	struct bslice_summary *parent;
	struct bslice_string string;
};

static inline struct bslice_long_string *
bslice_long(struct bslice_string *string)
{
	return container_of(string, struct bslice_long_string, string);
}

static inline bool bslice_string_is_static(const struct bslice_string *string)
{
	return string->id <= BSLICE_STATIC_STRINGS;
}

int bslice_strings_init(void);
void bslice_strings_exit(void);

struct bslice_string *bslice_string_empty(void);
struct bslice_string *bslice_string_static(const struct bslice_range *text);
struct bslice_string *bslice_string_alloc(u64 len);
struct bslice_string *bslice_string_on_array(struct bslice_array *array,
					     u64 offset, u64 len);
struct bslice_string *bslice_string_part(struct bslice_string *whole,
					 const struct bslice_range *part);
struct bslice_string *bslice_string_get(struct bslice_string *string);
void bslice_string_put(struct bslice_string *string);
void bslice_string_free(struct bslice_string *string);
struct bslice_range bslice_string_range(struct bslice_string *string);
enum bslice_state bslice_string_state(const struct bslice_string *string);
const struct bslice_index *bslice_string_index(struct bslice_string *string);

void bslice_string_set_facts(struct bslice_string *string,
			     const struct bs_utf8_facts *facts);
bool bslice_string_known_facts(struct bslice_string *string,
			       struct bs_utf8_facts *facts);
bool bslice_string_facts_are_quick(struct bslice_string *string);
bool bslice_string_part_is_quick(struct bslice_string *string, u64 len);
int bslice_string_part_facts(struct bslice_string *string,
			     const struct bslice_range *part,
			     struct bs_utf8_facts *facts);
int bslice_string_facts(struct bslice_string *string,
			struct bs_utf8_facts *facts);

#endif
