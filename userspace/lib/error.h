/* SPDX-License-Identifier: MIT */
#ifndef BSLICE_LIB_ERROR_H
#define BSLICE_LIB_ERROR_H

#include <errno.h>
#include <sys/types.h>

#define DEVICE_PATH "/dev/bslice"

const char *bslice__meaning(int code);
void bslice__note_error(int code, const char *text);
void bslice__note_os_error(int code);

/* Returns -@code, for which bslice_strerror() will now give the static @text. */
static inline int error_because(int code, const char *text)
{
	bslice__note_error(code, text);
	return -code;
}

/* Returns -@code, in the meaning that bslice(4) gives it. */
static inline int own_error(int code)
{
	return error_because(code, bslice__meaning(code));
}

/* Returns -errno after a call that failed for no reason of bslice's. */
static inline int os_error(void)
{
	int code = errno;

	bslice__note_os_error(code);
	return -code;
}

/* The result of such a call, as a value or -errno. */
static inline ssize_t os_result(ssize_t ret)
{
	return ret < 0 ? os_error() : ret;
}

int bslice__handle_error(void);

#endif
