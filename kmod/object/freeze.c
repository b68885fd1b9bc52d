// SPDX-License-Identifier: GPL-2.0-only
/* A slice as a string with no copy, once it is certain that nobody can write to it. */
#include "memory/pins.h"
#include "object/claim.h"
#include "object/freeze.h"
#include "object/string_handle.h"

/*
 * The caller has locked a writable handle. If that is the only writer, no other
 * can appear, and no page can be pinned for writing any more. What remains is a
 * pin that outlived its mapping, so it is enough to see each folio free once.
 */
static int check_sole_writer(struct bslice_array *array)
{
	/* Pairs with the release in bslice_array_put(). */
	if (atomic_read_acquire(&array->writers) != 1)
		return -EBUSY;
	return bslice_array_check_unpinned(array);
}

static int freeze_locked(struct bslice_slice *slice,
			 struct bslice_handle *result, bool claim)
{
	struct bslice_string *string = bslice_string_empty();
	struct bslice_header header = slice->header;
	int err;

	lockdep_assert_held(&slice->lock);
	if (!(header.rights & BSLICE_RIGHT_WRITE))
		return -EACCES;
	/* Reclaiming gives back the whole array, which must be no more than it had. */
	if (claim && header.array && header.cap != header.array->size)
		return -ERANGE;
	err = header.array ? check_sole_writer(header.array) : 0;
	if (!err)
		err = bslice_slice_scrub_for_string(slice);
	if (err)
		return err;
	if (header.len)
		string = bslice_string_on_array(header.array, header.offset,
						header.len);
	if (IS_ERR(string))
		return PTR_ERR(string);

	if (header.array)
		bslice_array_zero_padding(header.array);
	header.rights &= ~BSLICE_RIGHT_WRITE;
	bslice_slice_set(slice, &header);
	if (claim)
		bslice_claim_begin(slice);
	bslice_string_handle_fill(result, string, header.rights);
	return 0;
}

/* Fills @result, an empty string handle. */
int bslice_slice_freeze(struct bslice_slice *slice,
			struct bslice_handle *result, bool claim)
{
	int err = mutex_lock_killable(&slice->lock);

	if (err)
		return err;
	err = freeze_locked(slice, result, claim);
	mutex_unlock(&slice->lock);
	return err;
}
