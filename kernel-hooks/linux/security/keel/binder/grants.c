// SPDX-License-Identifier: GPL-2.0-only
/* Turns a process's requests into the monitor's, which must not lie on the stack. */
#include <linux/math64.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "internal.h"

#define LIFETIME_MAX_MS BIT_ULL(40) /* 34 years, and no overflow at 1 GHz */

static u64 expiry_after(u64 ms)
{
	if (!ms)
		return KEEL_NEVER;
	return keel_now() +
	       mul_u64_u32_div(min(ms, LIFETIME_MAX_MS), arch_timer_get_rate(), MSEC_PER_SEC);
}

/* An empty URI is refused, since to the monitor it means the whole object. */
static int read_uri(struct keel_vault_request *request, u64 address)
{
	const char __user *uri = u64_to_user_ptr(address);
	long size = address ? strnlen_user(uri, KEEL_URI_MAX + 1) : 1;

	if (size > KEEL_URI_MAX + 1)
		return -ENAMETOOLONG;
	if (!size || copy_from_user(request->uri, uri, size - 1))
		return -EFAULT;
	request->length = size - 1;
	return address && !request->length ? -EILSEQ : 0;
}

struct keel_gift *keel_read_terms(u64 address)
{
	struct keel_gift *gift = kzalloc(sizeof(*gift), GFP_KERNEL);
	int error = -EFAULT;

	if (!gift)
		return ERR_PTR(-ENOMEM);
	gift->source = u64_to_user_ptr(address);
	if (!copy_from_user(&gift->terms, gift->source, sizeof(gift->terms)))
		error = read_uri(&gift->request, gift->terms.uri_address);
	if (!error && (gift->terms.flags & ~KEEL_TERMS_FLAGS))
		error = -EINVAL;
	if (error) {
		keel_report_gift(gift, error);
		kfree(gift);
		return ERR_PTR(error);
	}
	gift->terms.grant = 0;
	gift->terms.given = 0;
	gift->request.rights = gift->terms.rights;
	gift->request.flags = gift->terms.flags;
	gift->request.expiry = expiry_after(gift->terms.lifetime_ms);
	return gift;
}

#define for_each_share(index, cells, id)                                                      \
	for (index = keel_find_grant(cells, keel_first_in(cells, KEEL_GRANT_BUCKET(id)), id); \
	     index; index = keel_find_grant(cells, cells[index].next, id))

/* NULL if no part of the grant is left. */
static const struct keel_grant *find_live(const struct keel_cell *cells, u64 id)
{
	u32 index;

	for_each_share(index, cells, id) {
		if (keel_now() < keel_remains(cells, &cells[index]).expiry)
			return &cells[index].grant;
	}
	return NULL;
}

/* Only its giver, which SELinux let transfer the handle, may reach a holder in this way. */
int keel_address_to_holder(struct keel_gift *gift, u64 earlier_grant)
{
	const struct keel_cell *cells = gift->store->cells;
	const struct keel_grant *grant = find_live(cells, earlier_grant);

	if (!grant)
		return -ENOENT;
	if (grant->parent ? cells[grant->parent].grant.hold != gift->request.from
			  : !(gift->request.flags & KEEL_OWNS_CONTEXT))
		return -EPERM;
	if (cells[grant->hold].hold.object != gift->request.object)
		return -ENXIO;
	gift->request.to = grant->hold;
	return cells[grant->hold].flags & KEEL_CELL_ENDED ? -ESRCH : 0;
}

int keel_make_gift(struct keel_gift *gift, struct keel_pin **made)
{
	struct keel_store *store = gift->store;
	u32 used = store->cells->header.used;
	struct keel_pin *pin = NULL;
	u32 index;
	s64 id;

	if (!gift->request.to) {
		pin = kzalloc(sizeof(*pin), GFP_KERNEL);
		if (!pin)
			return -ENOMEM;
	}
	gift->request.store = store->number;
	id = keel_vault_call(KEEL_VAULT_GIVE, __pa(&gift->request), 0);
	if (id <= 0) {
		kfree(pin);
		return id;
	}
	gift->is_new = store->cells->header.used != used;
	gift->terms.grant = id;
	for_each_share(index, store->cells, id) {
		gift->terms.given |= store->cells[index].grant.rights;
		if (pin)
			pin->index = store->cells[index].grant.hold;
	}
	if (pin) {
		refcount_set(&pin->users, 1);
		kref_get(&store->users);
		pin->store = store;
		pin->number = store->number;
		*made = pin;
	}
	return 0;
}

int keel_report_gift(struct keel_gift *gift, int error)
{
	size_t at = offsetof(struct keel_terms, grant);
	struct keel_terms terms = error ? (struct keel_terms){.error = error} : gift->terms;

	terms.error = error;
	gift->terms.error = error;
	if (copy_to_user((char __user *)gift->source + at, (char *)&terms + at, sizeof(terms) - at))
		return error ?: -EFAULT;
	return error;
}

/* What is gone already is an everyday answer, so it is kept out of the monitor's log. */
static int narrow(struct keel_vault_request *request, const void *managed_context)
{
	struct keel_store *store = keel_lock_store_from(KEEL_GRANT_STORE(request->grant));
	int error = -ENOENT;

	if (!store)
		return error;
	request->store = store->number;
	if (store->context == managed_context)
		request->flags |= KEEL_OWNS_CONTEXT;
	if (find_live(store->cells, request->grant))
		error = keel_vault_call(KEEL_VAULT_NARROW, __pa(request), 0);
	if (!error && (request->flags & KEEL_REVOKE))
		store->untidy = true;
	keel_unlock_store(store);
	return error;
}

void keel_end_gifts(struct keel_gift *gifts, bool keep)
{
	while (gifts) {
		struct keel_gift *gift = gifts;

		if (!keep && gift->is_new) {
			gift->request.grant = gift->terms.grant;
			gift->request.flags =
				(gift->request.flags & KEEL_OWNS_CONTEXT) | KEEL_REVOKE;
			gift->request.rights = 0;
			narrow(&gift->request, NULL);
		}
		if (!keep && !gift->terms.error)
			keel_report_gift(gift, -ECANCELED);
		if (gift->store)
			keel_put_store(gift->store);
		gifts = gift->next;
		kfree(gift);
	}
}

int keel_narrow(const struct keel_narrow_request *wanted, const void *managed_context)
{
	struct keel_vault_request *request;
	int error;

	if (wanted->revoke > 1)
		return -EINVAL;
	request = kzalloc(sizeof(*request), GFP_KERNEL);
	if (!request)
		return -ENOMEM;
	request->grant = wanted->grant;
	request->rights = wanted->rights;
	request->flags = wanted->revoke ? KEEL_REVOKE : 0;
	request->expiry = expiry_after(wanted->lifetime_ms);
	error = narrow(request, managed_context);
	kfree(request);
	return error;
}

int keel_rights_held(const struct keel_pin *pin, struct keel_held_request *held)
{
	struct keel_vault_request *request = kzalloc(sizeof(*request), GFP_KERNEL);
	s64 result = request ? read_uri(request, held->uri) : -ENOMEM;

	if (!result) {
		request->store = pin->number;
		request->from = pin->index;
		mutex_lock(&pin->store->lock);
		if (pin->store->cells)
			result = keel_vault_call(KEEL_VAULT_HELD, __pa(request), 0);
		mutex_unlock(&pin->store->lock);
	}
	kfree(request);
	if (result < 0)
		return result;
	held->rights = result;
	return 0;
}
