// SPDX-License-Identifier: GPL-2.0-only
/* Calls that scan, compare and hash bytes without converting them. */
#include "ioctl/call.h"
#include "ioctl/handlers.h"
#include "text/compare.h"
#include "text/scan.h"

int bslice_ioctl_scan(struct bslice_call *call)
{
	struct bslice_scan_args *args = call->args;
	struct bs_utf8_facts facts;
	struct bslice_operand src;
	int err;

	err = bslice_span_get(&args->src, false, &src);
	if (err)
		return err;
	err = bslice_operand_facts(&src, &facts);
	bslice_operand_put(&src);
	if (err)
		return err;
	args->facts = bslice_facts_to_user(&facts);
	return bslice_call_reply(call);
}

int bslice_ioctl_compare(struct bslice_call *call)
{
	struct bslice_compare_args *args = call->args;
	struct bslice_operand a, b;
	int err;

	err = bslice_span_get(&args->a, false, &a);
	if (err)
		return err;
	err = bslice_span_get(&args->b, false, &b);
	if (!err) {
		err = bslice_compare(&a.range, &b.range, &args->order);
		bslice_operand_put(&b);
	}
	bslice_operand_put(&a);
	if (err)
		return err;
	return bslice_call_reply(call);
}

int bslice_ioctl_hash(struct bslice_call *call)
{
	struct bslice_hash_args *args = call->args;
	struct bslice_operand src;
	int err;

	err = bslice_span_get(&args->src, false, &src);
	if (err)
		return err;
	err = bslice_hash(&src, &args->hash);
	bslice_operand_put(&src);
	if (err)
		return err;
	return bslice_call_reply(call);
}
