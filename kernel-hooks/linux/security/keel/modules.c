// SPDX-License-Identifier: GPL-2.0-only
/*
 * Linux places and links a module as it always does, in memory that cannot be executed. The
 * monitor then makes the text again from the module's plan, and maps that at the same addresses.
 */
#define pr_fmt(format) "keel: " format

#include <linux/proc_fs.h>
#include <linux/sched.h>
#include <linux/slab.h>
#include <linux/workqueue.h>

#include <asm/keel/code.h>
#include <keel/code.h>
#include <keel/code_hooks.h>

#include "internal.h"

#define SIGNATURE_MAGIC "KEELSIG1"
#define MAGIC_SIZE 8
#define SIGNATURE_SIZE 64

struct parts {
	const void *file;
	size_t size;	    /* without a signature */
	size_t plan_offset; /* `size` if there is no plan */
	const void *signature;
};

/* The text of a module's core, or of its init part. */
struct text {
	struct list_head node;
	struct work_struct freeing;
	unsigned long start;
	size_t count;
	size_t mapped;
	struct page *frames[];
};

static DEFINE_MUTEX(load_mutex);    /* the monitor has one load at a time */
static DEFINE_SPINLOCK(texts_lock); /* Linux 4.9 frees init text from a softirq */
static LIST_HEAD(texts);

static unsigned long step(enum keel_code_step which, u64 a, u64 b)
{
	return keel_call(KEEL_CALL_CODE, which, a, b).status;
}

static struct parts find_parts(const void *file, size_t size)
{
	struct parts parts = {file, size, size, NULL};
	const struct keel_record *end;

	if (size > MAGIC_SIZE + SIGNATURE_SIZE &&
	    !memcmp(file + size - SIGNATURE_SIZE - MAGIC_SIZE, SIGNATURE_MAGIC, MAGIC_SIZE)) {
		parts.signature = file + size - SIGNATURE_SIZE;
		parts.size = parts.plan_offset = size - SIGNATURE_SIZE - MAGIC_SIZE;
	}
	end = file + parts.size - sizeof(*end);
	if (parts.size > sizeof(*end) && IS_ALIGNED(parts.size, sizeof(*end)) &&
	    !memcmp(&end->words[1], KEEL_PLAN_MAGIC, MAGIC_SIZE) && end->words[0] < parts.size &&
	    IS_ALIGNED(end->words[0], sizeof(*end)))
		parts.plan_offset = end->words[0];
	return parts;
}

static unsigned long send(enum keel_code_step which, const void *bytes, size_t size)
{
	unsigned long status = KEEL_OK;

	while (size && !status) {
		size_t length = min_t(size_t, size, PAGE_SIZE - offset_in_page(bytes));

		status = step(which, page_to_phys(vmalloc_to_page(bytes)) + offset_in_page(bytes),
			      length);
		bytes += length;
		size -= length;
		cond_resched();
	}
	return status;
}

static unsigned long verify(const struct parts *parts)
{
	static u8 signature[SIGNATURE_SIZE]; /* the file's own may span two pages */

	if (!parts->signature)
		return step(KEEL_CODE_VERIFY, 0, 0);
	memcpy(signature, parts->signature, sizeof(signature));
	return step(KEEL_CODE_VERIFY, __pa_symbol(signature), 0);
}

static int error_for(unsigned long status)
{
	if (status == KEEL_OK)
		return 0;
	pr_err_ratelimited("the module is refused under R%lu: %s; see `keel kmod --help`\n",
			   KEEL_RULE(status), keel_status_meaning(status));
	switch (status) {
	case KEEL_CODE_MALFORMED:
	case KEEL_CODE_BAD_VERSION:
	case KEEL_CODE_OTHER_KERNEL:
	case KEEL_CODE_MISPLACED:
		return -ENOEXEC;
	case KEEL_TOO_MUCH_CODE:
		return -E2BIG;
	default:
		return -EPERM;
	}
}

int keel_verify_module(const void *file, size_t size, void **copy)
{
	struct parts parts = find_parts(file, size);
	unsigned long status;

	mutex_lock(&load_mutex);
	status = step(KEEL_CODE_BEGIN, 0, 0) ?: send(KEEL_CODE_APPEND, file, parts.size) ?: verify(&parts);
	mutex_unlock(&load_mutex);
	if (status || parts.plan_offset == parts.size)
		return error_for(status ?: KEEL_CODE_MALFORMED);
	*copy = vmalloc(size);
	if (!*copy)
		return -ENOMEM;
	memcpy(*copy, file, size);
	return 0;
}

/* The file is verified by now, so its plan names only what it has. */
static unsigned long base_for(const struct keel_record *record,
			      const struct keel_placed_module *placed)
{
	const Elf_Sym *symbols = (void *)placed->sections[placed->symbols_section].sh_addr;
	u32 index = record->words[0];

	switch (record->detail) {
	case KEEL_FROM_SECTION:
#ifdef CONFIG_SMP
		if (index == placed->per_cpu_section)
			return (unsigned long)placed->module->percpu;
#endif
		return placed->sections[index].sh_addr;
	case KEEL_FROM_SYMBOL:
		return symbols[index].st_value;
	case KEEL_FROM_FEATURE:
		return keel_has_feature(index);
	case KEEL_FROM_WORD:
		return *(u32 *)(placed->sections[index].sh_addr + record->words[1]);
	default:
		return 0;
	}
}

static unsigned long add_bases(const struct parts *parts, const struct keel_placed_module *placed)
{
	const struct keel_record *record = parts->file + parts->plan_offset;
	unsigned long status = KEEL_OK;

	if (record->detail != KEEL_PLAN_VERSION)
		return KEEL_OK; /* the monitor will refuse it by name */
	for (record++; record->kind == KEEL_RECORD_BASE && !status; record++)
		status = step(KEEL_CODE_ADD_BASE, base_for(record, placed), 0);
	return status;
}

/* From here on keel_free_module_region() frees it. NULL if memory is short. */
static struct text *new_text(const struct module_layout *layout)
{
	size_t count = layout->text_size >> PAGE_SHIFT;
	struct text *text = kzalloc(sizeof(*text) + count * sizeof(text->frames[0]), GFP_KERNEL);

	if (!text)
		return NULL;
	text->start = (unsigned long)layout->base;
	spin_lock_bh(&texts_lock);
	list_add(&text->node, &texts);
	spin_unlock_bh(&texts_lock);
	while (text->count < count && (text->frames[text->count] = keel_alloc_free_frame()))
		text->count++;
	return text->count == count ? text : NULL;
}

static unsigned long add_pages(const struct text *text)
{
	unsigned long status = KEEL_OK;
	size_t i;

	for (i = 0; i < text->count && !status; i++)
		status = step(KEEL_CODE_ADD_PAGE, text->start + i * PAGE_SIZE,
			      page_to_phys(text->frames[i]));
	return status;
}

static unsigned long map_pages(struct text *text)
{
	unsigned long status = KEEL_OK;

	if (text->count)
		vunmap_range(text->start, text->start + text->count * PAGE_SIZE);
	while (text->mapped < text->count && !(status = step(KEEL_CODE_MAP, 0, 0)))
		text->mapped++;
	dsb(ishst);
	isb();
	return status;
}

int keel_link_module(const void *copy, size_t size, const struct keel_placed_module *placed)
{
	struct parts parts = find_parts(copy, size);
	struct text *core = new_text(&placed->module->core_layout);
	struct text *init = placed->module->init_layout.base
				    ? new_text(&placed->module->init_layout)
				    : &(struct text){};
	unsigned long status;

	if (!core || !init)
		return -ENOMEM;
	mutex_lock(&load_mutex);
	status = step(KEEL_CODE_BEGIN, 0, 0) ?: add_pages(core) ?: add_pages(init) ?: add_bases(&parts, placed);
	status = status ?: send(KEEL_CODE_APPEND, copy, parts.plan_offset);
	status = status
			 ?: send(KEEL_CODE_LINK, copy + parts.plan_offset,
				 parts.size - parts.plan_offset);
	status = status ?: verify(&parts) ?: map_pages(core) ?: map_pages(init);
	step(KEEL_CODE_BEGIN, 0, 0); /* the frames that were not mapped are free again */
	mutex_unlock(&load_mutex);
	return error_for(status);
}

static struct text *take_text(unsigned long start)
{
	struct text *text, *found = NULL;

	spin_lock_bh(&texts_lock);
	list_for_each_entry(text, &texts, node) {
		if (text->start == start)
			found = text;
	}
	if (found)
		list_del(&found->node);
	spin_unlock_bh(&texts_lock);
	return found;
}

static void free_region(struct work_struct *work)
{
	struct text *text = container_of(work, struct text, freeing);
	size_t i;

	for (i = 0; i < text->count; i++) {
		if (i >= text->mapped ||
		    !WARN_ON_ONCE(step(KEEL_CODE_UNMAP, text->start + i * PAGE_SIZE, 0)))
			keel_free_table(text->frames[i]);
	}
	vfree((void *)text->start);
	kfree(text);
}

bool keel_free_module_region(void *region)
{
	struct text *text = take_text((unsigned long)region);

	if (!text)
		return false;
	INIT_WORK(&text->freeing, free_region);
	/* There vfree() would queue the region by writing to its first page, which is text. */
	if (in_interrupt())
		schedule_work(&text->freeing);
	else
		free_region(&text->freeing);
	return true;
}

/* Linux's own switch of this name is kernel data, so the monitor is told too. */
static ssize_t disable_modules(struct file *file, const char __user *text, size_t size, loff_t *at)
{
	unsigned int value;

	if (!capable(CAP_SYS_MODULE))
		return -EPERM;
	if (kstrtouint_from_user(text, size, 10, &value) || value != 1)
		return -EINVAL;
	mutex_lock(&load_mutex);
	modules_disabled = 1;
	WARN_ON_ONCE(step(KEEL_CODE_CLOSE, 0, 0));
	mutex_unlock(&load_mutex);
	return size;
}

void __init keel_publish_modules(struct proc_dir_entry *folder)
{
	static const struct proc_ops operations = {.proc_write = disable_modules};

	proc_create("modules_disabled", 0200, folder, &operations);
}
