/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_OBJECT_HANDLE_H
#define BSLICE_OBJECT_HANDLE_H

#include <linux/bslice.h>
#include <linux/fs.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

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

/* What only a slice handle has. */
struct bslice_slice_state {
	/* The slice loses the right to write with the last of these. */
	unsigned int writable_files;
	unsigned int read_only_files;
	unsigned long reclaims;
	/* It was frozen with a claim. Pollers peek at this without the lock. */
	bool claimed;
	/* It was reclaimed, so bytes past both len and @clean may be from before. */
	bool reused;
	/* @recheck has been scheduled at some time. */
	bool rechecked;
	u64 clean;
	wait_queue_head_t claim_wait;
	struct delayed_work recheck;
};

/**
 * struct bslice_handle_ops - all that differs between the types of handle
 * @type: The type, as userspace knows it.
 * @name: Its name in /proc.
 * @fops: The operations of its files.
 * @is_stream: Its files are FIFOs, and have no position.
 * @access: The access mode of its first file.
 * @write_rights: A handle with any of these gets O_RDWR instead.
 * @open: Allows another file, opened through /proc. *@epoch is 0, or what an
 *	earlier call stored there for the file that this one comes from. Optional.
 * @close: Notes the end of any file. Optional.
 * @truncate: Sets the size. Optional.
 * @bytes_ready: Answers FIONREAD for a file at @pos. Optional.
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
	bool is_stream;
	int access;
	u32 write_rights;
	int (*open)(struct bslice_handle *handle, bool writing,
		    unsigned long *epoch);
	void (*close)(struct bslice_handle *handle, bool writing);
	int (*truncate)(struct bslice_handle *handle, u64 len);
	s64 (*bytes_ready)(struct bslice_handle *handle, loff_t pos);
	void (*release)(struct bslice_handle *handle);
	struct bslice_handle *(*derive)(struct bslice_handle *handle,
					const struct bslice_header *header);
	int (*describe)(struct bslice_handle *handle,
			struct bslice_query_args *info);
	void (*show)(struct bslice_handle *handle, struct seq_file *seq);
	int (*get_bytes)(struct bslice_handle *handle, u64 offset, u64 len,
			 bool writer, struct bslice_operand *operand);
};

/*
 * What a descriptor refers to: the private data of its files. It is freed after a
 * grace period, since its inode and a claimed array point to it without a reference.
 */
struct bslice_handle {
	const struct bslice_handle_ops *ops;
	/* One for each file, or for the attachment that will become the first. */
	refcount_t ref;
	/*
	 * Guards @header and @slice, and orders appends. It is taken under
	 * mmap_lock, and by every holder of the descriptor, so user memory is
	 * touched under it only with page faults disabled. No two are ever held
	 * together.
	 */
	struct mutex lock;
	/* Holds its array, as a writer if it has the right to write. */
	struct bslice_header header;
	/* The pointers are constant once the descriptor is installed. */
	union {
		struct bslice_slice_state slice;
		struct bslice_string *string;
		struct bslice_table *table;
		struct bslice_channel *channel;
		struct bslice_sender *sender;
	};
	/* Held by the handle, and its size follows len. NULL for the device and for attachments. */
	struct inode *inode;
	/* Guards @name, which d_path() reads where it cannot sleep. */
	spinlock_t name_lock;
	char name[BSLICE_NAME_MAX + 1];
	struct rcu_head rcu;
};

/* s[lo:hi:max], as BSLICE_IOC_RESLICE has it. */
struct bslice_cut {
	u64 lo, hi, max;
	u32 rights;
	/* Keep the handle's rights, in place of @rights. */
	bool same_rights;
	/* End the window at @hi, in place of @max. */
	bool trim;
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
void bslice_handle_set_inode(struct bslice_handle *handle, struct inode *inode);
struct bslice_handle *bslice_inode_handle(struct inode *inode);
void bslice_handle_get_name(struct bslice_handle *handle,
			    char name[BSLICE_NAME_MAX + 1]);
void bslice_handle_set_name(struct bslice_handle *handle,
			    const char name[BSLICE_NAME_MAX + 1]);
void bslice_handle_inherit_name(struct bslice_handle *handle,
				struct bslice_handle *from);
struct bslice_handle *bslice_handle_cut(struct bslice_handle *handle,
					const struct bslice_cut *cut,
					u32 allowed);
s64 bslice_handle_bytes_after(struct bslice_handle *handle, loff_t pos);
int bslice_handle_describe(struct bslice_handle *handle,
			   struct bslice_query_args *info);

int bslice_header_get(struct bslice_handle *handle, bool writer,
		      struct bslice_header *header);
int bslice_window_get(struct bslice_handle *handle, u64 offset, u64 len,
		      bool writer, struct bslice_operand *operand);
struct bslice_map_bounds bslice_map_bounds(const struct bslice_header *header);

static inline struct bslice_handle *
bslice_handle_get(struct bslice_handle *handle)
{
	refcount_inc(&handle->ref);
	return handle;
}

/* Gets a handle's len bytes for reading. Its type must have bytes. */
static inline int bslice_contents_get(struct bslice_handle *handle,
				      struct bslice_operand *operand)
{
	return handle->ops->get_bytes(handle, 0, BSLICE_END, false, operand);
}

#endif
