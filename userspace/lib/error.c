// SPDX-License-Identifier: MIT
/*
 * Errors in words. One errno value can come from the module, from another file
 * or from a security policy, so each thread notes the cause of its last failure.
 */
#include <bslice.h>

#include "error.h"

static __thread struct {
	int code;
	const char *text; /* NULL if bslice was not the cause */
} last_error;

/* What a value means when the module or the library is its source, or NULL. */
const char *bslice__meaning(int code)
{
	switch (code) {
	case EACCES:
		return "the handle lacks the right to do that";
	case EPERM:
		return "not permitted: a memfd needs both F_SEAL_WRITE and F_SEAL_SHRINK, or its bytes could change or vanish";
	case ENXIO:
		return "the slice shares a page with bytes outside its window, and lacks the edges right: map a copy from bslice_string_from(), or use pread and pwrite; or have the sender freeze it into a string, grant BSLICE_RIGHT_EDGES, or cut whole pages with bslice_buf_cut()";
	case ENOSPC:
		return "no room is left, and the destination may not grow";
	case EDQUOT:
		return "the user's bslice memory would pass /sys/module/bslice/parameters/user_limit";
	case ENOMEM:
		return "out of memory, in the cgroup or on the machine, or past /sys/module/bslice/parameters/total_limit";
	case EFBIG:
		return "larger than the limit of 512 GiB, or of 1 GiB for a channel's ring";
	case EOVERFLOW:
		return "too large for a 32-bit process";
	case ERANGE:
		return "a bound or index is out of range";
	case EBADFD:
		return "not a bslice object of the expected type";
	case EBUSY:
		return "another handle, mapping or pin can still write the array";
	case EILSEQ:
		return "a rune does not fit the encoding";
	case EMSGSIZE:
		return "longer than the receiver accepts";
	case EBADMSG:
		return "the message did not carry the expected descriptors";
	case E2BIG:
		return "too many parts or messages for one call: the limit is 1024";
	case EPIPE:
		return "the peer has closed its end";
	case EMFILE:
		return "no room for another descriptor: raise the limit with 'ulimit -n'";
	case ENOTTY:
	case EOPNOTSUPP:
		return "a call or flag is unknown: the loaded module may be older than the program";
	default:
		return NULL;
	}
}

/* For a value whose source is unknown: words that are true of either source. */
static const char *neutral_meaning(int code)
{
	switch (code) {
	case ENODEV:
		return "no such device: if that is " DEVICE_PATH
		       ", load the module with 'sudo modprobe bslice'";
	case EACCES:
		return "permission denied, or a handle lacks the right to do that";
	case ENOSPC:
		return "no space left on the device, or in a slice or view that may not grow";
	case EDQUOT:
		return "a disk quota or bslice's user_limit is exceeded";
	case EFBIG:
		return "larger than the file's limit, or than bslice's of 512 GiB";
	case EPERM:
	case E2BIG:
	case EBUSY:
		return NULL;
	default:
		return bslice__meaning(code);
	}
}

void bslice__note_error(int code, const char *text)
{
	last_error.code = code;
	last_error.text = text;
}

void bslice__note_os_error(int code)
{
	bool same_anywhere = code == EMFILE || code == ENOMEM || code == EPIPE;

	bslice__note_error(code, same_anywhere ? bslice__meaning(code) : NULL);
}

/*
 * Returns -errno after a call on a handle that the module would not refuse for
 * lack of a right, so that a refusal must come from the kernel's own checks.
 */
int bslice__handle_error(void)
{
	if (errno == EACCES)
		return error_because(
			EACCES,
			"permission denied by a security policy such as SELinux: see the audit log");
	return errno == EPERM ? os_error() : own_error(errno);
}

static const char *cause_of(int err)
{
	return -err == last_error.code ? last_error.text :
					 neutral_meaning(-err);
}

const char *bslice_strerror(int err)
{
	const char *text = cause_of(err);

	return text ? text : strerror(-err);
}

const char *bslice_take_cause(int err)
{
	const char *text = cause_of(err);

	bslice__note_error(0, NULL);
	return text;
}
