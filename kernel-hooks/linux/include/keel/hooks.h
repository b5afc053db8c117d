/* SPDX-License-Identifier: GPL-2.0-only */
/* What the anchored edits call. Nearly every file includes this, so it declares and no more. */
#ifndef _KEEL_HOOKS_H
#define _KEEL_HOOKS_H

#include <linux/types.h>

struct mm_struct;
struct page;

#define keel_skip(...) ((void)0)

void keel_boot_init(void);
void keel_seal_registers(void);
void keel_lock(void);
bool keel_is_locked(void);

void keel_start_entry(void);
void keel_resume_entry(void);
#define KEEL_START_ADDRESS(stock) ((unsigned long)keel_start_entry)
#define KEEL_RESUME_ADDRESS(stock) ((unsigned long)keel_resume_entry)

phys_addr_t keel_boot_frame(void);
void *keel_boot_table(void);
void keel_free_table(struct page *page);
#define keel_boot_frame_instead(...) keel_boot_frame()
#define keel_boot_table_instead(...) keel_boot_table()

void *keel_alloc_root(void);
void keel_free_root(struct mm_struct *mm, void *root);
int keel_create_space(struct mm_struct *mm);
void keel_switch_space(struct mm_struct *mm);

void keel_set_entry(void *slot, u64 descriptor);
void keel_report_fault(unsigned long address, unsigned long syndrome, unsigned long pc);

#endif
