/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_OBJECT_HANDLE_H
#define BSLICE_OBJECT_HANDLE_H

#include <linux/bslice.h>
#include <linux/fs.h>
#include <linux/mutex.h>

#include "text/operand.h"

struct bslice_handle;
struct seq_file;

/* A window and its rights. Only long strings and slices with a cap have an array. */
struct bslice_header {
	struct bslice_array *array;
	u64 offset;
	u64 len;
	u64 cap;
	u32 rights;
};

/**
 * struct bslice_handle_ops - all that differs between the types of handle
 * @type: The type, as userspace knows it.
 * @name: Its name in /proc.
 * @fops: The operations of its files.
 * @write_rights: A handle with any of these gets a file that is open for writing.
 * @release: Drops the handle's object. Optional.
 * @derive: Makes a handle on the same object, with a header that lies within this
 *	one's. Called with the lock held.
 * @describe: Adds the type's own fields to a query. Optional.
 * @show: Adds the type's own lines to fdinfo. Optional.
 * @get_bytes: Resolves a span. NULL if the type has no bytes.
 */
struct bslice_handle_ops {
	enum bslice_type type;
	const char *name;
	const struct file_operations *fops;
	u32 write_rights;
	void (*release)(struct bslice_handle *handle);
	struct bslice_handle *(*derive)(struct bslice_handle *handle,
					const struct bslice_header *header);
	int (*describe)(struct bslice_handle *handle,
			struct bslice_query_args *info);
	void (*show)(struct bslice_handle *handle, struct seq_file *seq);
	int (*get_bytes)(struct bslice_handle *handle, u64 offset, u64 len,
			 bool writer, struct bslice_operand *operand);
};

/* What a descriptor refers to: the private data of its file. */
struct bslice_handle {
	const struct bslice_handle_ops *ops;
	/*
	 * Guards @header, and orders appends. It is taken under mmap_lock, and
	 * by every holder of the descriptor, so user memory is touched under it
	 * only with page faults disabled. No two are ever held together.
	 */
	struct mutex lock;
	/* Holds its array, as a writer if it has the right to write. */
	struct bslice_header header;
	/* The rest is constant once the descriptor is installed. */
	union {
		struct bslice_string *string;
		struct bslice_table *table;
	};
	/* Its size follows len. NULL for a handle from open(). */
	struct inode *inode;
};

/* Pages, counted from the one that holds the first byte of a window. */
struct bslice_map_bounds {
	/* Those that the window touches. */
	pgoff_t count;
	/* Those that its rights allow to be mapped. */
	pgoff_t start, end;
};

struct bslice_handle *bslice_handle_alloc(const struct bslice_handle_ops *ops,
					  u32 rights);
void bslice_handle_put(struct bslice_handle *handle);
void bslice_handle_set(struct bslice_handle *handle,
		       const struct bslice_header *header);
int bslice_handle_describe(struct bslice_handle *handle,
			   struct bslice_query_args *info);

int bslice_header_get(struct bslice_handle *handle, bool writer,
		      struct bslice_header *header);
int bslice_window_get(struct bslice_handle *handle, u64 offset, u64 len,
		      bool writer, struct bslice_operand *operand);
struct bslice_map_bounds bslice_map_bounds(const struct bslice_header *header);

/* Gets a handle's len bytes for reading. Its type must have bytes. */
static inline int bslice_contents_get(struct bslice_handle *handle,
				      struct bslice_operand *operand)
{
	return handle->ops->get_bytes(handle, 0, BSLICE_END, false, operand);
}

#endif
