// SPDX-License-Identifier: GPL-2.0-only
/* Charging memory to users and to the machine, and showing who holds it. */
#include <linux/cred.h>
#include <linux/pfn.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "memory/account.h"
#include "memory/headroom.h"
#include "memory/limits.h"

#define USAGE_FILE "driver/bslice"

/*
 * An atomic_long_t of bytes for each uid that was ever charged. Entries stay
 * until the module is unloaded, so that only a user's first charge takes a lock.
 */
static DEFINE_XARRAY(usage);

static atomic_long_t *usage_of(kuid_t user)
{
	atomic_long_t *bytes = xa_load(&usage, __kuid_val(user));
	int err;

	if (bytes)
		return bytes;
	bytes = kzalloc(sizeof(*bytes), GFP_KERNEL);
	if (!bytes)
		return NULL;
	err = xa_insert(&usage, __kuid_val(user), bytes, GFP_KERNEL);
	if (err)
		kfree(bytes);
	return xa_load(&usage, __kuid_val(user));
}

/* Adding first and checking afterwards would let a huge request fail small ones. */
static bool add_within(atomic_long_t *counter, size_t bytes,
		       unsigned long limit)
{
	long used = atomic_long_read(counter);

	do {
		if (used + bytes > limit)
			return false;
	} while (!atomic_long_try_cmpxchg(counter, &used, used + bytes));
	return true;
}

int bslice_charge(kuid_t user, size_t bytes)
{
	atomic_long_t *used = usage_of(user);

	if (!used)
		return -ENOMEM;
	if (!add_within(used, bytes, READ_ONCE(bslice_user_limit)))
		return -EDQUOT;
	if (!add_within(&bslice_counters.bytes, bytes,
			READ_ONCE(bslice_total_limit))) {
		atomic_long_sub(bytes, used);
		return -ENOMEM;
	}
	return 0;
}

void bslice_uncharge(kuid_t user, size_t bytes)
{
	atomic_long_sub(bytes, &bslice_counters.bytes);
	atomic_long_sub(bytes, xa_load(&usage, __kuid_val(user)));
}

/* Gives the error that allocating @bytes would give now, and takes nothing. */
int bslice_could_afford(size_t bytes)
{
	int err = bslice_charge(current_uid(), bytes);

	if (err)
		return err;
	bslice_uncharge(current_uid(), bytes);
	return bslice_headroom_check(bytes);
}

/* Whether @bytes are within each limit, however much is in use now. */
bool bslice_could_ever_afford(u64 bytes)
{
	return bytes < READ_ONCE(bslice_user_limit) &&
	       bytes < READ_ONCE(bslice_total_limit) &&
	       PFN_UP(bytes) < bslice_headroom_max();
}

/* Returns uninitialised memory charged to @user, or an ERR_PTR(). */
void *bslice_alloc(kuid_t user, size_t size)
{
	size_t charge = kmalloc_size_roundup(size);
	void *ptr = NULL;
	int err;

	err = bslice_charge(user, charge);
	if (err)
		return ERR_PTR(err);
	err = bslice_headroom_check(charge);
	if (!err)
		ptr = kvmalloc(size, BSLICE_GFP);
	if (ptr)
		return ptr;
	bslice_uncharge(user, charge);
	return ERR_PTR(err ? err : -ENOMEM);
}

void bslice_free(kuid_t user, void *ptr, size_t size)
{
	if (!ptr)
		return;
	kvfree(ptr);
	bslice_uncharge(user, kmalloc_size_roundup(size));
}

static int usage_show(struct seq_file *seq, void *unused)
{
	bool all = file_ns_capable(seq->file, &init_user_ns, CAP_SYS_ADMIN);
	atomic_long_t *used;
	unsigned long uid;

	xa_for_each(&usage, uid, used) {
		long bytes = atomic_long_read(used);
		kuid_t user = KUIDT_INIT(uid);

		if (bytes && (all || uid_eq(user, seq->file->f_cred->uid)))
			seq_printf(seq, "%u %ld\n",
				   from_kuid_munged(seq_user_ns(seq), user),
				   bytes);
		cond_resched();
	}
	return 0;
}

int __init bslice_account_init(void)
{
	bslice_limits_init();
	if (!proc_create_single(USAGE_FILE, 0444, NULL, usage_show) &&
	    IS_ENABLED(CONFIG_PROC_FS))
		return -ENOMEM;
	return 0;
}

void bslice_account_exit(void)
{
	atomic_long_t *used;
	unsigned long uid;

	remove_proc_entry(USAGE_FILE, NULL);
	xa_for_each(&usage, uid, used)
		kfree(used);
	xa_destroy(&usage);
}
