/* SPDX-License-Identifier: MIT */
/*
 * The libbslice(3) manual page is generated from the comments in this header
 * and in those that it includes.
 */
#ifndef BSLICE_H
#define BSLICE_H

/**
 * DOC: Overview
 *
 * libbslice gives processes Go's []byte, string and chan string through
 * /dev/bslice. Include <bslice.h>, and build
 * with "pkg-config --cflags --libs bslice".
 *
 * A buffer, struct bslice_buf, owns one handle and its mapping: a slice, a
 * string or a table. A view, struct bslice_view, is a borrowed pointer, len and
 * cap, whose operations are inline and make no system call. A span, struct
 * bslice_span, names the bytes that a call reads: memory, or a range of a slice
 * or string, which need not be mapped. Filled with zeroes, each of the three is
 * a usable nil, so declare them with "= {}".
 *
 * Each inline function is also exported by libbslice.so, for foreign-function
 * interfaces.
 *
 * A parameter @dst that is a buffer is assigned to, as a Go variable is. It
 * must be nil or live. On success what it held is closed, or reused where the
 * call says so; on failure it keeps what it held. It may be the buffer that the
 * call reads.
 */

/**
 * DOC: Lifetimes
 *
 * A buffer's pointer, and every view and memory span taken from it, lasts until
 * the buffer is closed, unmapped, put in a pool, assigned to as a @dst, or
 * grows past its cap. No process that it was shared with or received from can
 * invalidate it. A span of the buffer itself also outlasts growth and unmapping.
 *
 * A buffer can be moved by copying the struct, if only one copy is used
 * afterwards. Threads may use different buffers freely, and may share one while
 * none of them changes or maps it; sharing, sending or reslicing a slice counts
 * as changing it. After fork(2) the two processes' buffers are like two copies
 * of a Go slice: they share bytes, and each has its own len and grows alone.
 * The exception is a slice whose raw descriptor was taken: whoever has that
 * handle, a child included, can change its len and grow it, with the effects
 * that bslice_buf_sync() describes.
 */

/**
 * DOC: Errors
 *
 * A call that can fail returns a negative errno value, and bslice_strerror()
 * puts it in words. The values are those of bslice(4), those that each call
 * lists, and these.
 *
 * Errors:
 * * ENODEV - There is no /dev/bslice, or no module behind it.
 * * EACCES - The user may not open /dev/bslice, a handle lacks a right, or a
 *   security policy refused.
 * * ENOTTY, EOPNOTSUPP - The loaded module is too old for the call.
 * * EOVERFLOW - The object is too large for a 32-bit process.
 */

#include <bslice/view.h>
#include <bslice/buf.h>
#include <bslice/slice.h>
#include <bslice/text.h>
#include <bslice/share.h>
#include <bslice/pool.h>
#include <bslice/channel.h>
#include <bslice/conn.h>
#include <bslice/recycler.h>
#include <bslice/stream.h>

#ifdef __cplusplus
extern "C" {
#endif

/**
 * bslice_init() - open the device, or use an inherited descriptor
 * @fd: Any bslice descriptor, which stays the caller's, or -1 for the device.
 *
 * The library keeps one close-on-exec descriptor, of a nil slice, through which
 * it makes objects. It gets that when it first needs one, from the device or
 * from the first handle that it takes in, so most programs need no set-up. Call
 * this to find out early whether the device works, before entering a sandbox,
 * or inside one. It does nothing if the library has its descriptor.
 *
 * Return: 0.
 *
 * Errors:
 * * EBADFD - @fd is not a bslice descriptor.
 */
int bslice_init(int fd);

/**
 * bslice_fini() - close the library's own descriptor
 *
 * Call this before closing descriptors wholesale, or to let the module be
 * unloaded, while no other thread is in the library. Buffers stay valid, and a
 * later call opens a new descriptor.
 */
void bslice_fini(void);

/**
 * bslice_version() - the release of the library
 *
 * Return: A static string such as "0.1.0".
 */
const char *bslice_version(void);

/**
 * bslice_abi_version() - the ABI version of the loaded module
 *
 * Return: The module's BSLICE_ABI_VERSION.
 */
int bslice_abi_version(void);

/**
 * bslice_strerror() - say what an error means to bslice, and what to do
 * @err: The negative result of a library call.
 *
 * The same value can come from the module, from another file or from a security
 * policy. The library remembers which it was for each thread's last failure, so
 * call this next, in the same thread. Otherwise the words cover every source.
 *
 * Return: A string that the caller must not free: the text of strerror(3) if
 * bslice was not the cause, or gives the value no meaning of its own.
 */
const char *bslice_strerror(int err);

/**
 * bslice_take_cause() - get the cause of an error, to keep with it
 * @err: The negative result of this thread's last library call.
 *
 * This is for a binding, whose errors may be printed later or by another thread. The
 * library forgets the cause, so it cannot be taken for that of a later error.
 *
 * Return: A string that is constant for the life of the process, or NULL if strerror(3)
 * says all that is known.
 */
const char *bslice_take_cause(int err);

#ifdef __cplusplus
}
#endif

#endif
