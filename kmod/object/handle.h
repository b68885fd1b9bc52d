/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef BSLICE_OBJECT_HANDLE_H
#define BSLICE_OBJECT_HANDLE_H

#include <linux/fs.h>

#include "object/header.h"

struct bslice_handle;
struct seq_file;

/**
 * struct bslice_handle_ops - all that differs between the types of handle
 * @type: The type, as userspace knows it.
 * @name: Its name in /proc.
 * @extra: The bytes that the type keeps after its struct bslice_handle.
 * @fops: The operations of its files.
 * @is_stream: Its files are FIFOs, and have no position.
 * @access: The access mode of its first file.
 * @write_rights: A handle with any of these gets O_RDWR instead.
 * @open: Allows another file, opened through /proc. *@epoch is 0, or what an
 *	earlier call stored there for the file that this one comes from. Optional.
 * @close: Notes the end of any file. Optional.
 * @truncate: Sets the size. Optional.
 * @bytes_ready: Answers FIONREAD for a file at @pos. Optional.
 * @release: Drops the handle's object.
 * @header: Gives the header, with no lock and no reference. NULL if the type has
 *	no bytes.
 * @derive: Makes another handle on the same object, for BSLICE_IOC_RESLICE.
 * @describe: Adds the type's own fields to a query.
 * @show: Adds the type's own lines to fdinfo. Optional.
 * @held: The memory that it keeps, for st_blocks, if that is not in a header. Optional.
 * @get_bytes: Resolves a span. NULL if the type has no bytes.
 */
struct bslice_handle_ops {
	enum bslice_type type;
	const char *name;
	size_t extra;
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
	struct bslice_header (*header)(struct bslice_handle *handle);
	struct bslice_handle *(*derive)(struct bslice_handle *handle,
					const struct bslice_cut *cut);
	int (*describe)(struct bslice_handle *handle,
			struct bslice_query_args *info);
	void (*show)(struct bslice_handle *handle, struct seq_file *seq);
	u64 (*held)(struct bslice_handle *handle);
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
	/* What it was made with. A slice's header says whether it may still write. */
	u32 rights;
	/* It is a sender through which no other object can be made. Constant. */
	bool send_only;
	/* Constant once the descriptor is installed. A slice has none of these. */
	union {
		struct bslice_string *string;
		struct bslice_table *table;
		struct bslice_channel *channel;
		struct {
			struct bslice_sender *sender;
			/* NULL unless the handle was made for a lane. */
			struct bslice_lane *lane;
		};
	};
	/* Held by the handle, and its size follows len. NULL for the device and for attachments. */
	struct inode *inode;
	/* Guards @name, which d_path() reads where it cannot sleep. */
	spinlock_t name_lock;
	char name[BSLICE_NAME_MAX + 1];
	struct rcu_head rcu;
};

struct bslice_handle *bslice_handle_alloc(const struct bslice_handle_ops *ops,
					  u32 rights);
void bslice_handle_put(struct bslice_handle *handle);
void bslice_handle_update_inode(struct bslice_handle *handle);
void bslice_handle_set_inode(struct bslice_handle *handle, struct inode *inode);
struct bslice_handle *bslice_inode_handle(struct inode *inode);
void bslice_handle_get_name(struct bslice_handle *handle,
			    char name[BSLICE_NAME_MAX + 1]);
void bslice_handle_set_name(struct bslice_handle *handle,
			    const char name[BSLICE_NAME_MAX + 1]);
void bslice_handle_inherit_name(struct bslice_handle *handle,
				struct bslice_handle *from);
struct bslice_handle *bslice_handle_cut(struct bslice_handle *handle,
					const struct bslice_cut *cut);
struct bslice_handle *bslice_handle_copy(struct bslice_handle *handle,
					 const struct bslice_cut *cut);
s64 bslice_handle_bytes_after(struct bslice_handle *handle, loff_t pos);
int bslice_handle_describe(struct bslice_handle *handle,
			   struct bslice_query_args *info);

static inline struct bslice_handle *
bslice_handle_get(struct bslice_handle *handle)
{
	refcount_inc(&handle->ref);
	return handle;
}

/* The type must have bytes. A slice's header may be out of date at once. */
static inline struct bslice_header
bslice_handle_peek(struct bslice_handle *handle)
{
	return handle->ops->header(handle);
}

/* Gets a handle's len bytes for reading. Its type must have bytes. */
static inline int bslice_contents_get(struct bslice_handle *handle,
				      struct bslice_operand *operand)
{
	return handle->ops->get_bytes(handle, 0, BSLICE_END, false, operand);
}

#endif
