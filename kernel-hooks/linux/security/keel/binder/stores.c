// SPDX-License-Identifier: GPL-2.0-only
/* The vault's memory, the stores in it, and reclaiming. Lock order: stores_lock, then a store's. */
#define pr_fmt(format) "keel: " format

#include <linux/memblock.h>
#include <linux/random.h>
#include <linux/security.h>
#include <linux/seq_file.h>
#include <linux/slab.h>

#include "../internal.h"
#include "internal.h"

#define RECLAIM_DELAY (HZ / 4)

static unsigned long vault_size __ro_after_init = SZ_8M;
static phys_addr_t vault_base __ro_after_init;
static unsigned long donated;

static DEFINE_MUTEX(stores_lock);
static LIST_HEAD(stores); /* by number */
static LLIST_HEAD(released);

static void reclaim_later(struct work_struct *work)
{
	keel_reclaim(NULL);
}
static DECLARE_DELAYED_WORK(reclaim_work, reclaim_later);

static int __init set_vault_size(char *text)
{
	char *end = text;
	u64 size = text ? memparse(text, &end) : 0;

	if (end == text || *end || size % PMD_SIZE || size > KEEL_VAULT_MAX)
		pr_err("keel.vault is ignored: give a multiple of 2M, from 0 to 32M\n");
	else
		vault_size = size;
	return 0;
}
early_param("keel.vault", set_vault_size);

void __init keel_reserve_vault(void)
{
	vault_base = vault_size ? memblock_phys_alloc(vault_size, PMD_SIZE) : 0;
	if (!vault_base)
		vault_size = 0;
}

static int errno_of(unsigned long status)
{
	switch (status) {
	case KEEL_NO_POLICY:
		return -ENOPKG;
	case KEEL_VAULT_FULL:
		return -ENOSPC;
	case KEEL_QUOTA_SPENT:
		return -EDQUOT;
	case KEEL_TOO_MANY_GRANTS:
		return -EMLINK;
	case KEEL_TOO_DEEP:
		return -ELOOP;
	case KEEL_BAD_URI:
		return -EILSEQ;
	case KEEL_NO_SUCH_GRANT:
		return -ENOENT;
	case KEEL_NO_SUCH_PARTY:
		return -ESRCH;
	case KEEL_NOT_THE_MANAGER:
	case KEEL_NOT_THE_GIVER:
		return -EPERM;
	case KEEL_NOT_THE_HOLDER:
		return -ESTALE;
	case KEEL_NOT_HELD:
		return -EACCES;
	case KEEL_ABOVE_CEILING:
		return -ERANGE;
	case KEEL_NOT_DELEGABLE:
		return -ENOLINK;
	case KEEL_OTHER_APP:
		return -EXDEV;
	default:
		return -EINVAL;
	}
}

s64 keel_vault_call(enum keel_vault_step step, u64 a, u64 b)
{
	struct keel_reply reply = keel_call(KEEL_CALL_VAULT, step, a, b);

	return reply.status ? errno_of(reply.status) : reply.value;
}

u64 keel_running_party(void)
{
	return keel_call(KEEL_CALL_VAULT, KEEL_VAULT_JOIN, 0, 0).value;
}

const struct keel_journal *keel_journal(void)
{
	return smp_load_acquire(&donated) ? __va(vault_base) : NULL;
}

static int find_label(u64 address, u32 *sid)
{
	char *text;
	int error;

	if (!address) {
		security_current_getsecid_subj(sid);
		return 0;
	}
	text = strndup_user(u64_to_user_ptr(address), KEEL_TEXT_MAX + 1);
	if (IS_ERR(text))
		return PTR_ERR(text);
	error = security_secctx_to_secid(text, strlen(text), sid);
	kfree(text);
	return error;
}

/* A boot that never uses the vault does not pay for protecting it. */
static long open_in_monitor(u64 size, u32 label)
{
	while (donated < vault_size && !keel_vault_call(KEEL_VAULT_DONATE, vault_base + donated, 0))
		smp_store_release(&donated, donated + PMD_SIZE);
	return keel_vault_call(KEEL_VAULT_OPEN, size | (u64)label << 32, get_random_u64());
}

static void add_store(struct keel_store *store)
{
	struct keel_store *next;

	list_for_each_entry(next, &stores, link) {
		if (next->number > store->number)
			break;
	}
	list_add_tail(&store->link, &next->link);
}

struct keel_store *keel_open_store(const struct keel_store_request *request, const void *context)
{
	struct keel_store *store;
	long number;
	u32 label;

	if (!request->size || request->size % KEEL_STORE_UNIT || request->size > KEEL_STORE_MAX)
		return ERR_PTR(-EINVAL);
	number = find_label(request->label, &label);
	if (number)
		return ERR_PTR(number);
	store = kzalloc(sizeof(*store), GFP_KERNEL);
	if (!store)
		return ERR_PTR(-ENOMEM);
	kref_init(&store->users);
	mutex_init(&store->lock);
	store->pid = current->tgid;
	store->context = context;

	mutex_lock(&stores_lock);
	number = open_in_monitor(request->size, label);
	if (number > 0) {
		store->number = number;
		store->cells = __va(vault_base + number * KEEL_STORE_UNIT);
		add_store(store);
	}
	mutex_unlock(&stores_lock);
	if (number > 0)
		return store;
	kfree(store);
	return ERR_PTR(number);
}

static void free_store(struct kref *users)
{
	kfree(container_of(users, struct keel_store, users));
}

void keel_put_store(struct keel_store *store)
{
	kref_put(&store->users, free_store);
}

/* A mapping keeps the device's file open, so none is left by now. */
void keel_close_store(struct keel_store *store)
{
	mutex_lock(&stores_lock);
	mutex_lock(&store->lock);
	list_del(&store->link);
	store->cells = NULL;
	keel_vault_call(KEEL_VAULT_CLOSE, store->number, 0);
	mutex_unlock(&store->lock);
	mutex_unlock(&stores_lock);
	keel_put_store(store);
}

/* The driver has checked that the mapping is the opener's, and can never be written. */
int keel_map_store(struct keel_store *store, struct vm_area_struct *vma)
{
	unsigned long size = vma->vm_end - vma->vm_start;

	if (!store || size != store->cells->header.cells * sizeof(struct keel_cell))
		return -EINVAL;
	vma->vm_flags &= ~VM_MIXEDMAP;
	return remap_pfn_range(vma, vma->vm_start, PHYS_PFN(__pa(store->cells)), size,
			       vma->vm_page_prot);
}

struct keel_store *keel_lock_store_from(u32 number)
{
	struct keel_store *store, *found = NULL;

	mutex_lock(&stores_lock);
	list_for_each_entry(store, &stores, link) {
		if (store->number >= number) {
			found = store;
			kref_get(&found->users);
			mutex_lock(&found->lock);
			break;
		}
	}
	mutex_unlock(&stores_lock);
	return found;
}

void keel_unlock_store(struct keel_store *store)
{
	bool untidy = store->untidy;

	mutex_unlock(&store->lock);
	keel_put_store(store);
	if (untidy)
		schedule_delayed_work(&reclaim_work, RECLAIM_DELAY);
}

/* The driver holds a spinlock here. */
void keel_release(struct keel_pin *pin)
{
	llist_add(&pin->link, &released);
	schedule_delayed_work(&reclaim_work, RECLAIM_DELAY);
}

static void release_now(struct keel_pin *pin)
{
	struct keel_store *store = pin->store;

	mutex_lock(&store->lock);
	if (store->cells)
		keel_vault_call(KEEL_VAULT_RELEASE, pin->number, pin->index);
	store->untidy = true;
	mutex_unlock(&store->lock);
	keel_put_store(store);
	kfree(pin);
}

/* Freeing a cell may leave its parent with no users, so this goes round until nothing is freed. */
static void sweep(struct keel_store *store)
{
	long cursor = 0;
	u32 used;

	do {
		used = store->cells->header.used;
		do {
			cursor = keel_vault_call(KEEL_VAULT_SWEEP, store->number, cursor);
			cond_resched();
		} while (cursor > 0);
	} while (cursor == 0 && store->cells->header.used < used);
	store->untidy = false;
}

void keel_reclaim(struct keel_store *also)
{
	struct keel_pin *pin, *next;
	struct keel_store *store;

	mutex_lock(&stores_lock);
	llist_for_each_entry_safe(pin, next, llist_del_all(&released), link) {
		release_now(pin);
		cond_resched();
	}
	list_for_each_entry(store, &stores, link) {
		mutex_lock(&store->lock);
		if (store->untidy || store == also || also == KEEL_EVERY_STORE)
			sweep(store);
		mutex_unlock(&store->lock);
	}
	mutex_unlock(&stores_lock);
}

void keel_show_vault(struct seq_file *file)
{
	unsigned long count = 0, bytes = 0;
	struct keel_store *store;

	mutex_lock(&stores_lock);
	list_for_each_entry(store, &stores, link) {
		count++;
		bytes += store->cells->header.cells * sizeof(struct keel_cell);
	}
	mutex_unlock(&stores_lock);
	seq_printf(file, "vault.bytes %lu\n", vault_size);
	seq_printf(file, "vault.stores %lu\n", count);
	seq_printf(file, "vault.store_bytes %lu\n", bytes);
}
