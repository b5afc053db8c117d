/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef KEEL_INTERNAL_H
#define KEEL_INTERNAL_H

#include <linux/mm.h>

#include <asm/keel/arch.h>
#include <keel/call.h>

#define KEEL_BLOCK_ORDER (PMD_SHIFT - PAGE_SHIFT)
#define KEEL_BLOCK_FRAMES (1UL << KEEL_BLOCK_ORDER)

/* boot.c */
struct keel_linear_map {
	unsigned long size; /* 0 until the lock, while the kernel writes its own tables */
	unsigned long offset;
};
extern struct keel_linear_map keel_linear_map;
extern bool keel_registers_sealed;

/* The architecture's boot.c. */
struct keel_extent {
	phys_addr_t start;
	phys_addr_t end;
};
struct keel_boot_memory {
	phys_addr_t block;	   /* reserved for the first tables, and then the pool's */
	struct keel_extent tables; /* within it, those that the kernel has made already */
	struct keel_extent tree;   /* what the device tree's mapping covers */
};
extern struct keel_boot_memory keel_boot_memory;
void keel_find_boot_memory(struct keel_boot_memory *memory);

/* jump_labels.c */
#ifdef CONFIG_JUMP_LABEL
void keel_list_jump_labels(void);
#else
#define keel_list_jump_labels() ((void)0)
#endif

/* selinux/load.c */
struct proc_dir_entry;
#ifdef CONFIG_SECURITY_SELINUX
void keel_load_boot_policy(void);
void keel_publish_policy(struct proc_dir_entry *folder);
#else
static inline void keel_load_boot_policy(void)
{
	if (keel_policy.flags & KEEL_POLICY_EXPECTED)
		panic("keel: stopped: the manifest names a policy, and this kernel has no SELinux");
}
static inline void keel_publish_policy(struct proc_dir_entry *folder)
{
}
#endif

/* modules.c */
#ifdef CONFIG_MODULES
void keel_publish_modules(struct proc_dir_entry *folder);
#else
#define keel_publish_modules(folder) ((void)0)
#endif

/* binder/ */
struct seq_file;
#ifdef CONFIG_ANDROID_BINDER_IPC
void keel_reserve_vault(void);
void keel_publish_vault(struct proc_dir_entry *folder);
void keel_show_vault(struct seq_file *file);
#else
#define keel_reserve_vault() ((void)0)
#define keel_publish_vault(folder) ((void)0)
#define keel_show_vault(file) ((void)0)
#endif

/* trellis/ */
void keel_publish_levels(struct proc_dir_entry *folder);
void keel_show_levels(struct seq_file *file);

/* pool.c: the free lists. */
struct page *keel_alloc_free_frame(void);
void keel_pool_start(const struct keel_extent *boot_tables);
void keel_pool_watch(void);
unsigned long keel_pool_frames(void);
unsigned long keel_pool_free_frames(void);

/* pool_frames.c: moving frames between the page allocator and the pool. */
extern atomic_long_t keel_split_blocks;
bool keel_split_block(struct page *page);
struct page *keel_alloc_unaliased(gfp_t flags, unsigned int order);
struct page *keel_take_frames(unsigned long *count);
bool keel_return_frames(struct page *first, unsigned long count);
bool keel_can_return(struct page *first, unsigned long count);

#endif
