// SPDX-License-Identifier: GPL-2.0-only
/* Handles of strings. They never change, and so need no lock. */
#include <linux/seq_file.h>

#include "fops.h"
#include "object/string_handle.h"
#include "text/builder.h"
#include "text/scan.h"

static void string_release(struct bslice_handle *handle)
{
	bslice_string_put(handle->string);
}

/* It is empty until the handle is filled. */
static struct bslice_header string_header(struct bslice_handle *handle)
{
	struct bslice_range range = {};

	if (handle->string)
		range = bslice_string_range(handle->string);
	return (struct bslice_header){ range.array, range.offset, range.len,
				       range.len, handle->rights };
}

static struct bslice_handle *string_derive(struct bslice_handle *handle,
					   const struct bslice_cut *cut)
{
	struct bslice_operand part = bslice_string_operand(handle->string);
	struct bslice_header header = string_header(handle);
	int err = bslice_header_cut(&header, cut);

	if (err)
		return ERR_PTR(err);
	part.range.offset = header.offset;
	part.range.len = header.len;
	return bslice_string_handle(bslice_string_from(&part), header.rights);
}

static int string_describe(struct bslice_handle *handle,
			   struct bslice_query_args *info)
{
	struct bslice_string *string = handle->string;
	struct bslice_header header = string_header(handle);
	struct bs_utf8_facts facts;
	int err;

	bslice_header_describe(&header, info);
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
	struct bslice_header header = string_header(handle);
	int err;

	if (writer)
		return -EBADFD;
	*operand = (struct bslice_operand){ .rights = handle->rights };
	err = bslice_header_span(&header, offset, len, &operand->range);
	if (err)
		return err;
	bslice_array_get(header.array, false);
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
	.header = string_header,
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
	handle->string = string;
	handle->rights = rights & BSLICE_RIGHT_EDGES;
	bslice_handle_update_inode(handle);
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
