// SPDX-License-Identifier: GPL-2.0-only
/* Tables of interned strings. */
#include <linux/cred.h>
#include <linux/rhashtable.h>

#include "fops.h"
#include "object/table.h"
#include "text/builder.h"
#include "text/compare.h"

/* rhashtable charges nobody for its buckets, so each entry pays for this much. */
#define BUCKET_CHARGE (3 * sizeof(void *))

/*
 * The table holds a reference to an immortal string and none to a mortal one.
 * Each of its strings holds a reference to this struct.
 */
struct bslice_table {
	struct bslice_interner interner;
	refcount_t ref;
	/* The table closes with the last of these, which together hold one @ref. */
	refcount_t handles;
	kuid_t user;
	u64 id;
	/*
	 * Guards the fields below, and interner.closed. Lookups take it too, so
	 * that a string needs no grace period, nor room for an rcu_head. No bytes
	 * are compared under it.
	 */
	struct mutex lock;
	struct rhltable strings;
	u64 count;
	/* About the memory of the immortal strings. */
	u64 immortal_bytes;
	/* No entry or static string was ever longer. Read without the lock, as a hint. */
	u64 longest;
};

static const struct rhashtable_params params = {
	.head_offset = offsetof(struct bslice_string, node),
	.key_offset = offsetof(struct bslice_string, hash),
	.key_len = sizeof_field(struct bslice_string, hash),
	.nelem_hint = 3,
	.automatic_shrinking = true,
};

static void table_put(struct bslice_table *table)
{
	if (refcount_dec_and_test(&table->ref))
		bslice_free(table->user, table, sizeof(*table));
}

static struct bslice_table *table_of(const struct bslice_string *string)
{
	return container_of(string->interner, struct bslice_table, interner);
}

static void free_interned(struct bslice_string *string)
{
	struct bslice_table *table = table_of(string);

	bslice_string_free(string);
	table_put(table);
}

/* The last reference goes under the lock, so no lookup ever finds a dying string. */
static void put_interned(struct bslice_string *string)
{
	struct bslice_table *table = table_of(string);
	bool last;

	if (refcount_dec_not_one(&string->ref))
		return;

	/* If a lookup revives the string, it no longer keeps the table for us. */
	refcount_inc(&table->ref);
	mutex_lock(&table->lock);
	last = refcount_dec_and_test(&string->ref);
	if (last && !table->interner.closed) {
		rhltable_remove(&table->strings, &string->node, params);
		WRITE_ONCE(table->count, table->count - 1);
		bslice_uncharge(string->user, BUCKET_CHARGE);
	}
	mutex_unlock(&table->lock);
	table_put(table);
	if (last)
		free_interned(string);
}

/* Gets the oldest entry with @hash that is newer than the identity @after. */
static struct bslice_string *next_entry(struct bslice_table *table, u64 hash,
					u64 after)
{
	struct bslice_string *entry, *oldest = NULL;
	struct rhlist_head *list, *pos;

	lockdep_assert_held(&table->lock);
	rcu_read_lock();
	list = rhltable_lookup(&table->strings, &hash, params);
	rhl_for_each_entry_rcu(entry, pos, list, node)
		if (entry->id > after && (!oldest || entry->id < oldest->id))
			oldest = entry;
	rcu_read_unlock();
	return bslice_string_get(oldest);
}

static struct bslice_string *insert_entry(struct bslice_table *table,
					  struct bslice_string *string)
{
	int err = bslice_charge(string->user, BUCKET_CHARGE);

	lockdep_assert_held(&table->lock);
	if (err)
		return ERR_PTR(err);
	if (rhltable_insert(&table->strings, &string->node, params)) {
		bslice_uncharge(string->user, BUCKET_CHARGE);
		return ERR_PTR(-ENOMEM);
	}
	/* Identities must rise in the order of insertion, for next_entry(). */
	string->id = bslice_next_id();
	string->interner = &table->interner;
	refcount_inc(&table->ref);
	WRITE_ONCE(table->count, table->count + 1);
	WRITE_ONCE(table->longest, max(table->longest, string->len));
	return bslice_string_get(string);
}

/*
 * Gets the entry equal to @text. If there is none, adds @fresh, a private string
 * of that text, or without one returns NULL.
 *
 * The text may be huge or in user memory, so each entry with its hash is compared
 * outside the lock. One that is added meanwhile is newer, and so is not missed.
 */
static struct bslice_string *find_entry(struct bslice_table *table,
					const struct bslice_operand *text,
					struct bslice_string *fresh)
{
	struct bslice_string *entry = bslice_string_static(&text->range);
	u64 hash, after = 0;
	int err;

	if (entry)
		return entry;
	err = bslice_hash(text, &hash);
	while (!err) {
		struct bslice_range candidate;
		s64 order;

		if (mutex_lock_killable(&table->lock))
			return ERR_PTR(-EINTR);
		entry = next_entry(table, hash, after);
		if (!entry && fresh)
			entry = insert_entry(table, fresh);
		mutex_unlock(&table->lock);
		if (IS_ERR_OR_NULL(entry))
			return entry;

		candidate = bslice_string_range(entry);
		err = bslice_compare(&text->range, &candidate, &order);
		if (!err && !order)
			return entry;
		after = entry->id;
		bslice_string_put(entry);
	}
	return ERR_PTR(err);
}

struct bslice_string *bslice_table_lookup(struct bslice_table *table,
					  const struct bslice_operand *src)
{
	struct bslice_string *entry = find_entry(table, src, NULL);

	return entry ? entry : ERR_PTR(-ENOENT);
}

struct bslice_string *bslice_table_intern(struct bslice_table *table,
					  const struct bslice_operand *src)
{
	struct bslice_string *fresh, *entry = NULL;
	struct bslice_operand text;

	/* Skipping a hopeless lookup refuses a text past the limit before reading it. */
	if (src->range.len <= READ_ONCE(table->longest))
		entry = find_entry(table, src, NULL);
	if (entry)
		return entry;
	fresh = bslice_string_copy(src);
	if (IS_ERR(fresh))
		return fresh;
	/* The source may have changed since it was hashed; the copy cannot. */
	text = bslice_string_operand(fresh);
	entry = find_entry(table, &text, fresh);
	bslice_string_put(fresh);
	return entry;
}

static u64 string_bytes(const struct bslice_string *string)
{
	return string->is_short ? struct_size(string, bytes, string->len) :
				  PAGE_ALIGN(string->len);
}

void bslice_table_make_immortal(struct bslice_table *table,
				struct bslice_string *string)
{
	if (bslice_string_is_static(string))
		return;
	mutex_lock(&table->lock);
	if (!string->immortal) {
		refcount_inc(&string->ref);
		WRITE_ONCE(table->immortal_bytes,
			   table->immortal_bytes + string_bytes(string));
	}
	WRITE_ONCE(string->immortal, true);
	mutex_unlock(&table->lock);
}

static void evict_entry(void *entry, void *unused)
{
	struct bslice_string *string = entry;

	bslice_uncharge(string->user, BUCKET_CHARGE);
	if (string->immortal && refcount_dec_and_test(&string->ref))
		free_interned(string);
}

static void table_release(struct bslice_handle *handle)
{
	struct bslice_table *table = handle->table;

	if (!table || !refcount_dec_and_test(&table->handles))
		return;
	mutex_lock(&table->lock);
	WRITE_ONCE(table->interner.closed, true);
	rhltable_free_and_destroy(&table->strings, evict_entry, NULL);
	mutex_unlock(&table->lock);
	table_put(table);
}

static struct bslice_handle *table_derive(struct bslice_handle *handle,
					  const struct bslice_cut *cut)
{
	struct bslice_handle *copy = bslice_handle_copy(handle, cut);

	if (IS_ERR(copy))
		return copy;
	refcount_inc(&handle->table->handles);
	copy->table = handle->table;
	return copy;
}

static int table_describe(struct bslice_handle *handle,
			  struct bslice_query_args *info)
{
	info->id = handle->table->id;
	info->len = READ_ONCE(handle->table->count);
	return 0;
}

static u64 table_held(struct bslice_handle *handle)
{
	return READ_ONCE(handle->table->immortal_bytes) +
	       READ_ONCE(handle->table->count) * BUCKET_CHARGE;
}

static const struct bslice_handle_ops table_ops = {
	.type = BSLICE_TYPE_TABLE,
	.name = "table",
	.fops = &bslice_table_fops,
	.release = table_release,
	.derive = table_derive,
	.describe = table_describe,
	.held = table_held,
};

static struct bslice_table *table_alloc(void)
{
	struct bslice_table *table = bslice_alloc(current_uid(),
						  sizeof(*table));
	int err;

	if (IS_ERR(table))
		return table;
	*table = (struct bslice_table){
		.interner.put = put_interned,
		.ref = REFCOUNT_INIT(1),
		.handles = REFCOUNT_INIT(1),
		.user = current_uid(),
		.id = bslice_next_id(),
		.longest = BSLICE_UTF_MAX,
	};
	mutex_init(&table->lock);
	err = rhltable_init(&table->strings, &params);
	if (err) {
		table_put(table);
		return ERR_PTR(err);
	}
	return table;
}

struct bslice_handle *bslice_table_make(void)
{
	struct bslice_handle *handle = bslice_handle_alloc(&table_ops,
							   BSLICE_RIGHT_WRITE);
	struct bslice_table *table;

	if (IS_ERR(handle))
		return handle;
	table = table_alloc();
	if (IS_ERR(table)) {
		bslice_handle_put(handle);
		return ERR_CAST(table);
	}
	handle->table = table;
	return handle;
}
