// SPDX-License-Identifier: GPL-2.0-only
/* The lifetimes of the model's objects. Nothing here calls the module. */
#include <bslice/rune.h>
#include <err.h>

#include "model.h"

struct holdings held;

void *zalloc(size_t size)
{
	void *memory = calloc(1, size ?: 1);

	if (!memory)
		err(1, "calloc");
	return memory;
}

struct bslice_facts facts_of(const uint8_t *text, size_t len)
{
	struct bslice_facts facts = { .first_invalid = BSLICE_NONE,
				      .valid = 1 };
	uint32_t rune, largest = 0;

	for (size_t at = 0, width; at < len; at += width, facts.runes++) {
		width = bslice_rune_decode(text + at, len - at, &rune);
		if (rune > largest)
			largest = rune;
		if (facts.valid && rune == BSLICE_RUNE_ERROR && width == 1) {
			facts.valid = 0;
			facts.first_invalid = at;
		}
	}
	facts.kind = (largest > 0x7F) + (largest > 0xFF) + (largest > 0xFFFF);
	return facts;
}

/* An array that starts with @len bytes; there is none of size 0. */
struct array *array_new(size_t size, const uint8_t *bytes, size_t len)
{
	struct array *array;

	if (!size)
		return NULL;
	array = zalloc(sizeof(*array));
	array->bytes = zalloc(page_round(size));
	array->size = size;
	if (len)
		memcpy(array->bytes, bytes, len);
	return array;
}

void array_hold(struct array *array, bool writer)
{
	if (!array)
		return;
	array->refs++;
	array->writers += writer;
}

void array_release(struct array *array, bool writer)
{
	if (!array)
		return;
	array->writers -= writer;
	if (--array->refs)
		return;
	free(array->bytes);
	free(array);
}

void array_clear_from(struct array *array, size_t offset)
{
	memset(array->bytes + offset, 0, page_round(array->size) - offset);
}

struct string *string_on(struct array *array, size_t offset, size_t len)
{
	struct string *string = zalloc(sizeof(*string));

	array_hold(array, false);
	string->array = array;
	string->offset = offset;
	string->len = len;
	string->facts = facts_of(array ? array->bytes + offset : NULL, len);
	return string;
}

static struct string *string_new_copy(const uint8_t *text, size_t len)
{
	struct string *string = string_on(array_new(len, text, len), 0, len);

	if (len)
		string->array->is_short = len <= BSLICE_SHORT_MAX;
	string->scanned = true;
	return string;
}

/* The static string that equals a text, or NULL. */
struct string *string_static(const uint8_t *text, size_t len)
{
	static struct string *statics[257];
	uint32_t rune = 256;

	if (len && (bslice_rune_decode(text, len, &rune) != len || rune > 255))
		return NULL;
	if (!statics[rune]) {
		statics[rune] = string_new_copy(text, len);
		statics[rune]->state = BSLICE_STATE_STATIC;
	}
	return statics[rune];
}

struct string *string_copy(const uint8_t *text, size_t len)
{
	return string_static(text, len) ?: string_new_copy(text, len);
}

struct string *string_part(struct string *whole, size_t offset, size_t len)
{
	const uint8_t *text;

	if (len == whole->len)
		return whole;
	offset += whole->offset;
	text = whole->array->bytes + offset;
	if (whole->array->is_short || string_static(text, len))
		return string_copy(text, len);
	return string_on(whole->array, offset, len);
}

struct string *table_find(struct table *table, const uint8_t *text, size_t len)
{
	struct string *string = string_static(text, len);

	if (string)
		return string;
	for (string = table->first; string; string = string->next)
		if (string->len == len &&
		    !memcmp(string->array->bytes, text, len))
			break;
	return string;
}

struct string *table_add(struct table *table, const uint8_t *text, size_t len)
{
	struct string *string = string_new_copy(text, len);

	string->state = BSLICE_STATE_MORTAL;
	string->table = table;
	string->next = table->first;
	table->first = string;
	table->count++;
	return string;
}

static void table_remove(struct table *table, struct string *string)
{
	struct string **link = &table->first;

	while (*link != string)
		link = &(*link)->next;
	*link = string->next;
	table->count--;
	string->table = NULL;
	string->state = BSLICE_STATE_NOT_INTERNED;
}

static void string_free_if_unheld(struct string *string)
{
	if (string->handles || string->state == BSLICE_STATE_IMMORTAL ||
	    string->state == BSLICE_STATE_STATIC)
		return;
	if (string->table)
		table_remove(string->table, string);
	array_release(string->array, false);
	free(string);
}

static void table_close(struct table *table)
{
	while (table->first) {
		struct string *string = table->first;

		table_remove(table, string);
		string_free_if_unheld(string);
	}
	free(table);
}

struct handle *handle_of_slice(int fd, uint32_t rights, struct array *array,
			       size_t offset, size_t len, size_t cap)
{
	struct handle *handle = zalloc(sizeof(*handle));

	*handle = (struct handle){
		.fd = fd,
		.type = BSLICE_TYPE_SLICE,
		.rights = rights,
		.array = cap ? array : NULL,
		.offset = cap ? offset : 0,
		.len = len,
		.cap = cap,
		.processes = 1,
	};
	array_hold(handle->array, rights & BSLICE_RIGHT_WRITE);
	return handle;
}

struct handle *handle_of_string(int fd, uint32_t rights, struct string *string)
{
	struct handle *handle = handle_of_slice(fd, rights, string->array,
						string->offset, string->len,
						string->len);

	handle->type = BSLICE_TYPE_STRING;
	handle->string = string;
	string->handles++;
	return handle;
}

struct handle *handle_of_table(int fd, uint32_t rights, struct table *table)
{
	struct handle *handle = handle_of_slice(fd, rights, NULL, 0, 0, 0);

	handle->type = BSLICE_TYPE_TABLE;
	handle->table = table;
	table->handles++;
	return handle;
}

/* Somebody else is about to reach a slice's array, up to the offset @end. */
void scrub(struct handle *slice, size_t end)
{
	size_t start = slice->clean > slice->len ? slice->clean : slice->len;

	if (!slice->reused)
		return;
	end = page_round(end);
	if (start < end)
		memset(slice->array->bytes + start, 0, end - start);
	if (slice->clean < end)
		slice->clean = end;
}

/* One process has let go of a handle. */
void handle_release(struct handle *handle)
{
	if (--handle->processes)
		return;
	array_release(handle->array, handle->rights & BSLICE_RIGHT_WRITE);
	if (handle->string) {
		handle->string->handles--;
		string_free_if_unheld(handle->string);
	}
	if (handle->table && !--handle->table->handles)
		table_close(handle->table);
	free(handle);
}

void mapping_release(struct mapping *mapping)
{
	if (--mapping->processes)
		return;
	array_release(mapping->array, mapping->shared && mapping->writable);
	free(mapping);
}
