// SPDX-License-Identifier: GPL-2.0-only
/* Registration: a program's ranges leave the kernel's tables for the monitor's. */
#include <linux/mman.h>
#include <linux/sched/signal.h>
#include <linux/sort.h>
#include <linux/uaccess.h>

#include "internal.h"

static bool is_range(const struct keel_range *range)
{
	return range->size && range->size <= TASK_SIZE && range->start <= TASK_SIZE - range->size &&
	       !((range->start | range->size | range->guard_stride) & (PAGE_SIZE - 1)) &&
	       range->filled <= (range->start && !range->guard_stride ? range->size : 0) &&
	       range->level && range->level < KEEL_LEVELS && range->flags <= KEEL_RANGE_EXECUTE;
}

/* The ranges that name no address get whole slots, one after another. */
static int place_ranges(struct realm *realm, struct keel_range __user *given)
{
	struct keel_range *ranges = realm->ranges;
	unsigned long next;
	unsigned int i;
	u64 size = 0;

	for (i = 0; i < realm->range_count; i++) {
		if (!is_range(&ranges[i]))
			return -ERANGE;
		if (!ranges[i].start)
			size += ALIGN(ranges[i].size, KEEL_SLOT_SIZE);
	}
	if (!size)
		return 0;
	if (size > TASK_SIZE)
		return -ENOMEM;
	mmap_read_lock(realm->mm);
	next = get_unmapped_area(NULL, 0, size + KEEL_SLOT_SIZE, 0, 0);
	mmap_read_unlock(realm->mm);
	if (IS_ERR_VALUE(next))
		return -ENOMEM;
	next = ALIGN(next, KEEL_SLOT_SIZE);
	for (i = 0; i < realm->range_count; i++) {
		if (ranges[i].start)
			continue;
		ranges[i].start = next;
		next += ALIGN(ranges[i].size, KEEL_SLOT_SIZE);
		if (copy_to_user(&given[i].start, &ranges[i].start, sizeof(ranges[i].start)))
			return -EFAULT;
	}
	return 0;
}

static int by_start(const void *left, const void *right)
{
	u64 a = ((const struct keel_range *)left)->start;
	u64 b = ((const struct keel_range *)right)->start;

	return (a > b) - (a < b);
}

static int find_zones(struct realm *realm)
{
	struct keel_layout *layout = &realm->layout;
	struct keel_zone *zone = NULL;
	const struct keel_range *range;
	u64 free = KEEL_SLOT_SIZE; /* no zone may hold address 0 */

	sort(realm->ranges, realm->range_count, sizeof(*range), by_start, NULL);
	for (range = realm->ranges; range < realm->ranges + realm->range_count; range++) {
		u32 first = range->start >> KEEL_SLOT_SHIFT;

		if (range->start < free)
			return -ERANGE;
		if (!zone || first > zone->end || range->level != zone->level) {
			if (zone && first < zone->end)
				return -ERANGE;
			if (layout->zone_count == KEEL_ZONES_MAX)
				return -E2BIG;
			zone = &layout->zones[layout->zone_count++];
			*zone = (struct keel_zone){.first = first, .level = range->level};
		}
		free = range->start + range->size;
		zone->end = ALIGN(free, KEEL_SLOT_SIZE) >> KEEL_SLOT_SHIFT;
	}
	return zone && slot_address(zone->end) > TASK_SIZE ? -ERANGE : 0;
}

static bool is_slack(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	while (start < end) {
		const struct vm_area_struct *vma = find_vma(mm, start);

		if (!vma || vma->vm_start >= end)
			break;
		if (vma->vm_flags & (VM_READ | VM_WRITE | VM_EXEC))
			return false;
		start = vma->vm_end;
	}
	return true;
}

/* What the ranges leave of their slots is lost, so nothing may be using it. */
static int check_slack(const struct realm *realm)
{
	const struct keel_range *range = realm->ranges;
	const struct keel_range *last = range + realm->range_count - 1;
	unsigned long checked = 0;
	bool empty = true;

	mmap_read_lock(realm->mm);
	for (; range < realm->ranges + realm->range_count && empty; range++) {
		unsigned long start = range->start;
		unsigned long end = start + range->size;
		unsigned long before = max(checked, round_down(start, KEEL_SLOT_SIZE));

		checked = ALIGN(end, KEEL_SLOT_SIZE);
		if (range < last)
			checked = min_t(unsigned long, checked, range[1].start);
		empty = is_slack(realm->mm, before, start) && is_slack(realm->mm, end, checked);
	}
	mmap_read_unlock(realm->mm);
	return empty ? 0 : -EEXIST;
}

static int copy_range(const struct keel_range *range, struct list_head *pages)
{
	unsigned long offset;

	for (offset = 0; offset < range->filled; offset += PAGE_SIZE) {
		unsigned long size = min_t(unsigned long, range->filled - offset, PAGE_SIZE);
		struct page *page = keel_new_sealed_page(range->start + offset, 0);

		if (!page)
			return -ENOMEM;
		list_add_tail(&page->lru, pages);
		if (copy_from_user(page_address(page), (void __user *)page->index, size))
			return -EFAULT;
		memset(page_address(page) + size, 0, PAGE_SIZE - size);
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return 0;
}

/* The mapping only keeps the addresses. Each page has its range's permissions. */
static int reserve(struct mm_struct *mm, unsigned long start, unsigned long end)
{
	unsigned long flags = VM_READ | VM_WRITE | VM_EXEC | VM_MAYREAD | VM_MAYWRITE | VM_MAYEXEC |
			      VM_IO | VM_PFNMAP | VM_DONTDUMP;
	int error = vm_munmap(start, end - start);

	if (error)
		return error;
	mmap_write_lock(mm);
	error = PTR_ERR_OR_ZERO(
		_install_special_mapping(mm, start, end - start, flags, &keel_sealed_mapping));
	mmap_write_unlock(mm);
	return error;
}

/* A mapping is dear to make, so zones that touch share one. */
static int take_over_zones(struct realm *realm)
{
	const struct keel_zone *zones = realm->layout.zones;
	unsigned int count = realm->layout.zone_count;
	unsigned int i, first = 0;
	int error = 0;

	for (i = 0; i < count && !error; i++) {
		if (i + 1 < count && zones[i + 1].first == zones[i].end)
			continue;
		error = reserve(realm->mm, slot_address(zones[first].first),
				slot_address(zones[i].end));
		first = i + 1;
	}
	mmap_write_lock(realm->mm);
	error = error ?: keel_begin_realm(realm, KEEL_LEVELS_BEGIN, __pa(&realm->layout));
	mmap_write_unlock(realm->mm);
	return error;
}

static int seal_ranges(struct realm *realm)
{
	struct page *page, *next;
	LIST_HEAD(pages);
	unsigned int i;
	int error = 0;

	for (i = 0; i < realm->range_count && !error; i++)
		error = copy_range(&realm->ranges[i], &pages);
	error = error ?: take_over_zones(realm);
	list_for_each_entry_safe(page, next, &pages, lru) {
		list_del(&page->lru);
		if (error)
			__free_page(page);
		else
			error = keel_seal_page(realm, page);
	}
	return error ?: take_step(KEEL_LEVELS_SEAL, realm->mm, 0, 0).status ? -EPERM : 0;
}

/* From here on no tracer can attach. The mutex waits for one that is attaching now. */
static int shut_out_tracers(void)
{
	int error = 0;

	/* An exiting thread still touches user memory after it stops counting as live. */
	if (get_nr_threads(current) != 1 || !current_is_single_threaded())
		return -EBUSY;
	if (mutex_lock_killable(&current->signal->cred_guard_mutex))
		return -EINTR;
	if (current->ptrace)
		error = -EPERM;
	else
		set_bit(MMF_KEEL_LEVELS, &current->mm->flags);
	mutex_unlock(&current->signal->cred_guard_mutex);
	return error;
}

int keel_register_levels(struct keel_program __user *given)
{
	struct keel_range __user *ranges;
	struct keel_program program;
	struct realm *realm;
	int error;

	if (get_user(program.version, &given->version))
		return -EFAULT;
	if (program.version != KEEL_TRELLIS_VERSION)
		return -EPROTONOSUPPORT;
	if (copy_from_user(&program, given, sizeof(program)))
		return -EFAULT;
	if (keel_has_levels(current->mm))
		return -EALREADY;
	if (program.range_count > KEEL_RANGES_MAX)
		return -E2BIG;
	realm = keel_new_realm(current->mm, program.range_count);
	if (!realm)
		return -ENOMEM;
	memcpy(realm->layout.realm, program.realm, sizeof(program.realm));
	memcpy(realm->layout.sees, program.sees, sizeof(program.sees));
	ranges = u64_to_user_ptr(program.ranges);

	error = copy_from_user(realm->ranges, ranges, program.range_count * sizeof(*ranges))
			? -EFAULT
			: 0;
	error = error ?: place_ranges(realm, ranges);
	error = error ?: find_zones(realm);
	error = error ?: check_slack(realm);
	error = error ?: shut_out_tracers();
	error = error ?: seal_ranges(realm);
	if (error)
		keel_free_realm(realm);
	return error;
}
