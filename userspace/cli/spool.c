// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "spool.h"

#define MEMORY_MAX (MIB / 2)

static const char *temporary_folder(void)
{
	const char *folder = getenv("TMPDIR");

	return folder && *folder ? folder : P_tmpdir;
}

static void write_file(struct spool *spool, const void *bytes, size_t len)
{
	if (write_all(spool->fd, bytes, len))
		die("cannot keep the input in %s: %s; set TMPDIR, or give a regular file",
		    temporary_folder(), strerror(errno));
}

/* Where no file can be made, the copy stays in memory, within user_limit. */
static void move_to_file(struct spool *spool)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/bslice-XXXXXX", temporary_folder());
	spool->fd = mkostemp(path, O_CLOEXEC);
	if (spool->fd < 0)
		return;
	unlink(path);
	spool->in_file = true;
	write_file(spool, spool->memory.ptr, spool->memory.len);
	bslice_buf_close(&spool->memory);
}

void spool_add(struct spool *spool, const void *bytes, size_t len)
{
	size_t held = spool->memory.len;

	if (!spool->in_file && held <= MEMORY_MAX && held + len > MEMORY_MAX)
		move_to_file(spool);
	if (spool->in_file)
		write_file(spool, bytes, len);
	else
		check(bslice_buf_append(&spool->memory, bytes, len),
		      "cannot keep the input in TMPDIR or in memory");
}

/* Returns a descriptor of the copy, at any position, and empties @spool. */
int spool_finish(struct spool *spool)
{
	int fd = spool->in_file ? spool->fd :
				  bslice_buf_share(&spool->memory, 0, 0);

	check(fd, "cannot keep the input");
	bslice_buf_close(&spool->memory);
	spool->in_file = false;
	return fd;
}
