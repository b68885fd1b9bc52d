// SPDX-License-Identifier: GPL-2.0-only
/* Handles of strings. Their headers never change, and so need no lock. */
#include <linux/seq_file.h>

#include "fops.h"
#include "object/string_handle.h"
#include "text/builder.h"
#include "text/scan.h"

static void string_release(struct bslice_handle *handle)
{
	bslice_string_put(handle->string);
}

static struct bslice_handle *string_derive(struct bslice_handle *handle,
					   const struct bslice_header *header)
{
	struct bslice_operand part = bslice_string_operand(handle->string);

	part.range.offset = header->offset;
	part.range.len = header->len;
	return bslice_string_handle(bslice_string_from(&part), header->rights);
}

static int string_describe(struct bslice_handle *handle,
			   struct bslice_query_args *info)
{
	struct bslice_string *string = handle->string;
	struct bs_utf8_facts facts;
	int err;

	info->id = string->id;
	info->state = bslice_string_state(string);
	if (info->flags & BSLICE_QUERY_NO_FACTS)
		return 0;
	if (info->flags & BSLICE_QUERY_NOWAIT &&
	    !bslice_string_facts_are_quick(string))
		return -EAGAIN;
	err = bslice_string_facts(string, &facts);
	if (!err)
		info->facts = bslice_facts_to_user(&facts);
	return err;
}

static void string_show(struct bslice_handle *handle, struct seq_file *seq)
{
	static const char *const states[] = {
		[BSLICE_STATE_NOT_INTERNED] = "not-interned",
		[BSLICE_STATE_MORTAL] = "mortal",
		[BSLICE_STATE_IMMORTAL] = "immortal",
		[BSLICE_STATE_STATIC] = "static",
	};
	struct bs_utf8_facts facts;

	seq_printf(seq, "bslice-state:\t%s\n",
		   states[bslice_string_state(handle->string)]);
	if (bslice_string_facts_are_quick(handle->string) &&
	    !bslice_string_facts(handle->string, &facts))
		seq_printf(seq, "bslice-runes:\t%llu\nbslice-valid:\t%d\n",
			   facts.runes, facts.first_invalid == BS_UTF8_VALID);
}

static int string_get_bytes(struct bslice_handle *handle, u64 offset, u64 len,
			    bool writer, struct bslice_operand *operand)
{
	int err;

	if (writer)
		return -EBADFD;
	err = bslice_window_get(handle, offset, len, false, operand);
	if (err)
		return err;
	operand->rights = handle->header.rights;
	operand->string = bslice_string_get(handle->string);
	if (operand->string->is_short)
		operand->range.flat = operand->string->bytes;
	return 0;
}

static const struct bslice_handle_ops string_ops = {
	.type = BSLICE_TYPE_STRING,
	.name = "string",
	.fops = &bslice_string_fops,
	.bytes_ready = bslice_handle_bytes_after,
	.release = string_release,
	.derive = string_derive,
	.describe = string_describe,
	.show = string_show,
	.get_bytes = string_get_bytes,
};

/* For a caller that must have the handle before it has the string. */
struct bslice_handle *bslice_string_handle_alloc(void)
{
	return bslice_handle_alloc(&string_ops, 0);
}

/* The handle takes over the caller's reference to @string. */
void bslice_string_handle_fill(struct bslice_handle *handle,
			       struct bslice_string *string, u32 rights)
{
	struct bslice_range range = bslice_string_range(string);
	struct bslice_header header = {
		.array = range.array,
		.offset = range.offset,
		.len = range.len,
		.cap = range.len,
		.rights = rights & BSLICE_RIGHT_EDGES,
	};

	handle->string = string;
	bslice_handle_set(handle, &header);
}

/* Uses up the reference to @string, or passes on its ERR_PTR(). */
struct bslice_handle *bslice_string_handle(struct bslice_string *string,
					   u32 rights)
{
	struct bslice_handle *handle;

	if (IS_ERR(string))
		return ERR_CAST(string);
	handle = bslice_string_handle_alloc();
	if (IS_ERR(handle))
		bslice_string_put(string);
	else
		bslice_string_handle_fill(handle, string, rights);
	return handle;
}
