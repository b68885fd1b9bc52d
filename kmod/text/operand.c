// SPDX-License-Identifier: GPL-2.0-only
/* The bytes that a call works on, with the references that keep them. */
#include "memory/array.h"
#include "text/operand.h"
#include "text/scan.h"

void bslice_operand_put(struct bslice_operand *operand)
{
	bslice_array_put(operand->range.array, operand->writer);
	bslice_string_put(operand->string);
}

/* Replaces bytes that could change by a private copy. */
int bslice_operand_snapshot(struct bslice_operand *operand)
{
	u64 len = operand->range.len;
	struct bslice_operand copy;
	struct bslice_array *array;
	int err;

	if (operand->string || !len)
		return 0;
	array = bslice_array_alloc_unfilled(len);
	if (IS_ERR(array))
		return PTR_ERR(array);
	copy = bslice_range_operand(bslice_array_range(array, 0, len));
	err = bslice_range_copy(&copy.range, 0, &operand->range, len);
	if (!err)
		swap(*operand, copy);
	bslice_operand_put(&copy);
	return err;
}

/*
 * For a caller whose copy, with page faults disabled, found a page of @parts absent.
 * It holds no lock now, and tries again if this returns 0. *@tries starts at 0.
 */
int bslice_operands_fetch(struct bslice_operand *parts, size_t count,
			  unsigned int *tries)
{
	unsigned int try = (*tries)++;
	int err = try < 2 ? 0 : -EFAULT;

	/* A source that does not stay in memory all at once might never do so. */
	for (; count && !err; count--, parts++)
		err = try ? bslice_operand_snapshot(parts) :
			    bslice_range_fault_in(&parts->range);
	return err;
}

int bslice_operand_facts(const struct bslice_operand *operand,
			 struct bs_utf8_facts *facts)
{
	if (operand->string)
		return bslice_string_part_facts(operand->string,
						&operand->range, facts);
	return bslice_scan(&operand->range, facts);
}

/* As bslice_scan_copy(), but a string that is known to be valid is not scanned again. */
int bslice_operand_copy_scanned(struct bs_utf8_scan *scan,
				const struct bslice_range *dst, u64 pos,
				const struct bslice_operand *src)
{
	struct bslice_string *whole = bslice_whole_string(src);
	struct bs_utf8_facts facts;

	/* Bad bytes could join their neighbours, so only valid facts add up. */
	if (!whole || !bslice_string_known_facts(whole, &facts) ||
	    facts.first_invalid != BS_UTF8_VALID)
		return bslice_scan_copy(scan, dst, pos, &src->range);
	bs_utf8_scan_known(scan, &facts, src->range.len);
	return bslice_range_copy(dst, pos, &src->range, src->range.len);
}
