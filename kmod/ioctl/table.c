// SPDX-License-Identifier: GPL-2.0-only
/* Calls on tables of interned strings. */
#include "ioctl/call.h"
#include "ioctl/handlers.h"
#include "object/table.h"

int bslice_ioctl_make_table(struct bslice_call *call)
{
	return bslice_call_return(call, bslice_table_make());
}

static int check_intern(const struct bslice_handle *handle, u32 flags)
{
	bool lookup = flags & BSLICE_INTERN_LOOKUP;
	bool immortal = flags & BSLICE_INTERN_IMMORTAL;

	if ((lookup && immortal) ||
	    (flags & BSLICE_INTERN_NO_FD && !lookup && !immortal))
		return -EINVAL;
	/* A table's rights are constant, so this needs no lock. */
	if (!lookup && !(handle->rights & BSLICE_RIGHT_WRITE))
		return -EACCES;
	return 0;
}

int bslice_ioctl_intern(struct bslice_call *call)
{
	struct bslice_table *table = call->handle->table;
	struct bslice_intern_args *args = call->args;
	struct bslice_string *string;
	struct bslice_operand src;
	int err;

	err = check_intern(call->handle, args->flags);
	if (err)
		return err;
	err = bslice_span_get(&args->src, false, &src);
	if (err)
		return err;
	if (args->flags & BSLICE_INTERN_LOOKUP)
		string = bslice_table_lookup(table, &src);
	else
		string = bslice_table_intern(table, &src);
	bslice_operand_put(&src);
	if (IS_ERR(string))
		return PTR_ERR(string);

	args->id = string->id;
	err = bslice_call_reply(call);
	if (!err && !(args->flags & BSLICE_INTERN_NO_FD))
		err = bslice_call_return_string(call, bslice_string_get(string),
						BSLICE_RIGHT_EDGES);
	/* This comes last, since a mortal string leaves by itself on failure. */
	if (!err && args->flags & BSLICE_INTERN_IMMORTAL)
		bslice_table_make_immortal(table, string);
	bslice_string_put(string);
	return err;
}
