/* SPDX-License-Identifier: GPL-2.0-only */
/* Part of binder.c, by way of the header that suits the driver's locks. */

/* Sets `handle` to the process's handle for the node, or to 0 if it has none. */
static struct keel_pin *keel_pin_of(struct binder_proc *proc, struct binder_node *node, u32 *handle)
{
	struct keel_pin *pin;
	struct binder_ref *ref;

	binder_proc_lock(proc);
	ref = binder_get_ref_for_node_olocked(proc, node, NULL);
	pin = ref ? keel_pin(ref->keel_pin) : NULL;
	*handle = ref ? keel_handle_of(ref) : 0;
	binder_proc_unlock(proc);
	return pin;
}

/* The handle may have been released since it was looked up, and then so is the hold. */
static void keel_attach(struct binder_proc *proc, struct binder_node *node, struct keel_pin *pin)
{
	struct binder_ref *ref;

	binder_proc_lock(proc);
	ref = binder_get_ref_for_node_olocked(proc, node, NULL);
	if (ref)
		swap(ref->keel_pin, pin);
	binder_proc_unlock(proc);
	keel_unpin(&pin);
}

static int keel_give_to_process(struct keel_gift *gift, struct binder_node *node,
				struct binder_proc *receiver)
{
	struct keel_pin *pin, *made = NULL;
	u32 handle;
	int error;

	pin = keel_pin_of(receiver, node, &handle);
	gift->request.to = pin ? pin->index : 0;
	gift->request.party = receiver->keel_party;
	gift->request.note = (u64)receiver->pid << 32 | handle;
	error = handle ? keel_make_gift(gift, &made) : -ENXIO;
	if (made)
		keel_attach(receiver, node, made);
	keel_unpin(&pin);
	return error;
}

static int keel_try_gift(struct keel_gift *gift, struct binder_node *node,
			 struct binder_proc *receiver, u64 earlier_grant)
{
	int error;

	mutex_lock(&gift->store->lock);
	if (receiver)
		error = keel_give_to_process(gift, node, receiver);
	else
		error = keel_address_to_holder(gift, earlier_grant) ?: keel_make_gift(gift, NULL);
	mutex_unlock(&gift->store->lock);
	return error;
}

/* The use of the service keeps its store open. */
static int keel_give_on_node(struct keel_gift *gift, struct binder_proc *proc,
			     struct binder_node *node, struct binder_proc *receiver,
			     u64 earlier_grant)
{
	struct binder_proc *service = keel_owner_of(node);
	struct keel_pin *own;
	int error = -EOPNOTSUPP;
	u32 handle;

	if (!service)
		return -EPIPE;
	own = keel_pin_of(proc, node, &handle);
	/* A call to handle 0 goes through no reference, so it could carry no rights. */
	gift->store = handle ? smp_load_acquire(&service->keel_store) : NULL;
	if (gift->store) {
		kref_get(&gift->store->users);
		gift->request.object = node->ptr;
		gift->request.from = own ? own->index : 0;
		if (keel_managed_context(proc))
			gift->request.flags |= KEEL_OWNS_CONTEXT;
		error = keel_try_gift(gift, node, receiver, earlier_grant);
	}
	if (error == -EDQUOT || error == -ENOSPC || error == -EMLINK) {
		keel_reclaim(gift->store);
		error = keel_try_gift(gift, node, receiver, earlier_grant);
	}
	keel_unpin(&own);
	binder_proc_dec_tmpref(service);
	return error;
}

/* Adds the gift to `sending` even if it fails. With no receiver it follows the earlier grant. */
static int keel_give(struct keel_sending *sending, struct binder_proc *proc, u32 handle, u64 terms,
		     struct binder_proc *receiver, u64 earlier_grant)
{
	struct keel_gift *gift = keel_read_terms(terms);
	struct keel_gift *other;
	struct binder_node *node;
	int count = 0, error;

	if (IS_ERR(gift))
		return PTR_ERR(gift);
	gift->next = sending->gifts;
	sending->gifts = gift;
	for (other = gift; other; other = other->next)
		count++;
	if (count > KEEL_TERMS_PER_TRANSACTION)
		return keel_report_gift(gift, -E2BIG);
	node = binder_get_node_from_ref(proc, handle, false, NULL);
	if (!node)
		return keel_report_gift(gift, -EBADF);
	error = keel_give_on_node(gift, proc, node, receiver, earlier_grant);
	binder_put_node(node);
	return keel_report_gift(gift, error);
}

/* As keel_owner_of(), but with an error in place of NULL. */
static struct binder_proc *keel_owner_of_handle(struct binder_proc *proc, u32 handle)
{
	struct binder_node *node = binder_get_node_from_ref(proc, handle, false, NULL);
	struct binder_proc *owner;

	if (!node)
		return ERR_PTR(-EBADF);
	owner = keel_owner_of(node);
	binder_put_node(node);
	return owner ?: ERR_PTR(-EPIPE);
}

/* Without this, an app could have the manager make rights to another's object by publishing it. */
static int keel_owners_pid(struct binder_proc *proc, u32 handle)
{
	struct binder_proc *owner =
		keel_managed_context(proc) ? keel_owner_of_handle(proc, handle) : ERR_PTR(-EPERM);
	pid_t pid;

	if (IS_ERR(owner))
		return PTR_ERR(owner);
	pid = task_tgid_vnr(owner->tsk);
	binder_proc_dec_tmpref(owner);
	return pid ?: -EPIPE;
}

static int keel_give_directly(struct binder_proc *proc, const struct keel_give_request *give)
{
	struct binder_proc *receiver = NULL;
	struct keel_sending sending = {};
	int error = 0;

	if (!give->to_holder_of) {
		receiver = keel_owner_of_handle(proc, give->to_owner_of);
		if (IS_ERR(receiver))
			return PTR_ERR(receiver) == -EPIPE ? -ESRCH : PTR_ERR(receiver);
		if (security_binder_transfer_binder(keel_subject_of(proc),
						    keel_subject_of(receiver)))
			error = -EPERM;
	}
	if (!error)
		error = keel_give(&sending, proc, give->handle, give->terms, receiver,
				  give->to_holder_of);
	keel_end_sending(&sending, !error);
	if (receiver)
		binder_proc_dec_tmpref(receiver);
	return error;
}

static int keel_add_store(struct binder_proc *proc, const struct keel_store_request *request)
{
	struct keel_store *store = keel_open_store(request, keel_context_of(proc));

	if (IS_ERR(store))
		return PTR_ERR(store);
	if (!cmpxchg(&proc->keel_store, NULL, store))
		return 0;
	keel_close_store(store);
	return -EBUSY;
}

static int keel_answer_held(struct binder_proc *proc, struct keel_held_request *held)
{
	struct keel_pin *pin;
	struct binder_ref *ref;
	int error;

	binder_proc_lock(proc);
	ref = binder_get_ref_olocked(proc, held->handle, false);
	pin = ref ? keel_pin(ref->keel_pin) : NULL;
	binder_proc_unlock(proc);
	held->rights = 0;
	if (!pin)
		return ref ? 0 : -EBADF;
	error = keel_rights_held(pin, held);
	keel_unpin(&pin);
	return error;
}

static noinline long keel_binder_ioctl(struct binder_proc *proc, unsigned int command,
				       void __user *argument)
{
	union {
		struct keel_store_request store;
		struct keel_give_request give;
		struct keel_narrow_request narrow;
		struct keel_held_request held;
		u32 handle;
	} request;

	if (command == KEEL_IOCTL_LIST)
		return keel_list_own(argument);
	if (_IOC_SIZE(command) > sizeof(request))
		return -EINVAL;
	if (copy_from_user(&request, argument, _IOC_SIZE(command)))
		return -EFAULT;

	switch (command) {
	case KEEL_IOCTL_VERSION:
		return KEEL_RIGHTS_VERSION;
	case KEEL_IOCTL_OPEN_STORE:
		return keel_add_store(proc, &request.store);
	case KEEL_IOCTL_GIVE:
		return keel_give_directly(proc, &request.give);
	case KEEL_IOCTL_NARROW:
		return keel_narrow(&request.narrow, keel_managed_context(proc));
	case KEEL_IOCTL_OWNER:
		return keel_owners_pid(proc, request.handle);
	case KEEL_IOCTL_HELD:
		return keel_answer_held(proc, &request.held)
			       ?: (copy_to_user(argument, &request, sizeof(request.held)) ? -EFAULT
											  : 0);
	default:
		return -EINVAL;
	}
}
