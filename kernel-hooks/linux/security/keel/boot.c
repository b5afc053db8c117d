// SPDX-License-Identifier: GPL-2.0-only
/* From the first table to the lock. */
#define pr_fmt(format) "keel: " format

#include <linux/memblock.h>
#include <linux/stop_machine.h>
#include <linux/umh.h>

#include <keel/batch.h>
#include <keel/start.h>
#include <asm/sections.h>

#include "internal.h"

struct keel_linear_map keel_linear_map __read_mostly;
bool keel_registers_sealed __ro_after_init;
struct keel_boot_memory keel_boot_memory __ro_after_init;

static struct keel_extent boot_tables;
static DEFINE_SPINLOCK(boot_frames_lock);

void __init keel_boot_init(void)
{
	if (keel_log.abi_version != KEEL_ABI_VERSION)
		panic("keel: this kernel runs only from inside a Keel boot image");
	if (!rodata_enabled)
		pr_warn("rodata= is ignored: the monitor decides what is read-only\n");
	rodata_enabled = true;

	/* Here and in the monitor's replies, frame 0 means none. */
	if (memblock_is_memory(0))
		memblock_reserve(0, PAGE_SIZE);
	keel_find_boot_memory(&keel_boot_memory);
	boot_tables = keel_boot_memory.tables;
	keel_reserve_vault();
}

/* Until the lock, tables come from one block, which then starts the pool. 0 if it is used up. */
phys_addr_t keel_boot_frame(void)
{
	phys_addr_t frame = 0;

	spin_lock(&boot_frames_lock);
	if (boot_tables.end < keel_boot_memory.block + PMD_SIZE) {
		frame = boot_tables.end;
		boot_tables.end += PAGE_SIZE;
	}
	spin_unlock(&boot_frames_lock);
	return frame;
}

void *keel_boot_table(void)
{
	phys_addr_t frame = keel_boot_frame();

	return frame ? memset(__va(frame), 0, PAGE_SIZE) : NULL;
}

static void call_or_panic(enum keel_call number, u64 a, u64 b)
{
	unsigned long status = keel_call(number, a, b, 0).status;

	if (status)
		panic("keel: set-up call %d was refused: %s", number, keel_status_meaning(status));
}

void __init keel_seal_registers(void)
{
	keel_linear_map.offset =
		(unsigned long)__va(keel_boot_memory.block) - keel_boot_memory.block;
	call_or_panic(KEEL_CALL_SEAL_REGISTERS, (unsigned long)_stext, keel_linear_map.offset);
	keel_registers_sealed = true;
}

static int lock_while_stopped(void *unused)
{
	call_or_panic(KEEL_CALL_GROW_POOL, keel_boot_memory.block, KEEL_BLOCK_FRAMES);
	call_or_panic(KEEL_CALL_LOCK, 0, 0);
	keel_pool_start(&boot_tables);
	keel_linear_map.size = KEEL_LINEAR_SIZE;
	return 0;
}

void keel_lock(void)
{
	keel_queues_init();
	keel_list_jump_labels();
	stop_machine(lock_while_stopped, NULL, NULL);
	keel_pool_watch();
	pr_info("locked in %s mode, on %u CPUs: %lu KiB of text, %lu tables\n",
		keel_log.mode == KEEL_MODE_EL2 ? "el2" : "el1", num_online_cpus(),
		(unsigned long)(_etext - _stext) / SZ_1K,
		PHYS_PFN(boot_tables.end - boot_tables.start));
}

void keel_start_user_space(void)
{
	keel_load_boot_policy();
	usermodehelper_enable();
}

bool keel_is_locked(void)
{
	return keel_linear_map.size;
}
