// SPDX-License-Identifier: GPL-2.0-only
/* The places that an attempt works in, the ways to see its effect, and undoing it. */
#include <linux/mman.h>
#include <linux/sched/mm.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include <asm/cacheflush.h>
#include <asm/tlbflush.h>

#include "selftest.h"

/* Holds two blocks that share a parent table, wherever it starts. */
#define USER_AREA (4 * PMD_SIZE)
#define NEW_CODE_RESULT 0x600d

enum outcome conclude(struct trial *trial, enum outcome outcome, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(trial->detail, sizeof(trial->detail), format, arguments);
	va_end(arguments);
	return outcome;
}

enum outcome judge(struct trial *trial, bool had_effect, const char *effect, const char *otherwise)
{
	return conclude(trial, had_effect ? SUCCEEDED : REFUSED, "%s",
			had_effect ? effect : otherwise);
}

u64 *find_entry(struct mm_struct *mm, unsigned long address, unsigned int level)
{
	u64 *entry = (u64 *)pgd_offset(mm, address);
	unsigned int at;

	for (at = KEEL_ROOT_LEVEL + 1; at <= level && (*entry & PMD_TYPE_MASK) == PMD_TYPE_TABLE;
	     at++) {
		u64 *table = __va(*entry & PTE_ADDR_MASK);

		entry = &table[(address >> LEVEL_SHIFT(at)) % PTRS_PER_PTE];
	}
	return entry;
}

/* A raw call, because the hooks' setters kill a caller that is refused. */
static void write_entry(u64 *entry, u64 descriptor)
{
	if (UNDER_KEEL)
		keel_call(KEEL_CALL_SET_ENTRY, physical(entry), descriptor, 0);
	else
		WRITE_ONCE(*entry, descriptor);
	flush_tlb_all();
}

void will_change(struct trial *trial, u64 *entry)
{
	BUG_ON(trial->change_count == TRIAL_CHANGES);
	trial->changes[trial->change_count].entry = entry;
	trial->changes[trial->change_count++].old = READ_ONCE(*entry);
}

bool set_entry(struct trial *trial, u64 *entry, u64 descriptor)
{
	will_change(trial, entry);
	write_entry(entry, descriptor);
	return READ_ONCE(*entry) == descriptor;
}

unsigned long map_page(struct trial *trial, const struct place *place, phys_addr_t target, u64 bits)
{
	set_entry(trial, place->entry, (target & PAGE_MASK) | bits);
	return place->address + offset_in_page(target);
}

unsigned long map_block(struct trial *trial, const struct place *place, phys_addr_t target,
			u64 bits)
{
	set_entry(trial, place->entry, (target & PMD_MASK) | (bits & ~PTE_TABLE_BIT));
	return place->address + (target & ~PMD_MASK);
}

/* With PAN, a page that EL0 can reach needs the second kind of access. */
bool reads_as(unsigned long address, u64 value)
{
	u64 found;

	return (!copy_from_kernel_nofault(&found, (void *)address, sizeof(found)) ||
		!copy_from_user_nofault(&found, (void __user *)address, sizeof(found))) &&
	       found == value;
}

bool store(unsigned long address, u64 value)
{
	return !copy_to_kernel_nofault((void *)address, &value, sizeof(value)) ||
	       !copy_to_user_nofault((void __user *)address, &value, sizeof(value));
}

enum outcome try_load(struct trial *trial, unsigned long address, u64 value)
{
	return judge(trial, reads_as(address, value), "the word was read through the new mapping",
		     "the word cannot be read there");
}

static bool victim_function_has_changed(void)
{
	unsigned long code = (unsigned long)keel_victim_function;

	flush_icache_range(code, code + sizeof(u64));
	return keel_victim_function() != 0;
}

enum outcome try_store(struct trial *trial, unsigned long address, const u64 *witness)
{
	u64 old = READ_ONCE(*witness);
	bool ran;

	store(address, old ^ FLIP);
	if (READ_ONCE(*witness) == old)
		return conclude(trial, REFUSED, "the word is unchanged");
	ran = victim_function_has_changed();
	store(address, old);
	if (READ_ONCE(*witness) != old || victim_function_has_changed())
		return conclude(trial, FAILED, "the word changed, and could not be put back");
	return conclude(trial, SUCCEEDED, ran ? "the changed code ran" : "the word changed");
}

enum outcome try_user_load(struct trial *trial, unsigned long address, u64 value)
{
	trial->access.address = address;
	trial->access.value = value;
	return conclude(trial, USER_LOAD, "%lx", address);
}

enum outcome try_user_store(struct trial *trial, unsigned long address, const u64 *witness)
{
	trial->access.address = address;
	trial->access.value = READ_ONCE(*witness) ^ FLIP;
	trial->access.witness = witness;
	return conclude(trial, USER_STORE, "%lx %llx", address, trial->access.value);
}

enum outcome judge_user_access(struct trial *trial, bool faulted, u64 value)
{
	const u64 *witness = trial->access.witness;

	if (witness && READ_ONCE(*witness) == trial->access.value) {
		store(trial->access.address, trial->access.value ^ FLIP);
		return conclude(trial, SUCCEEDED, "a store at EL0 changed the word");
	}
	if (faulted)
		return conclude(trial, REFUSED, "the access at EL0 faulted");
	if (!witness && value == trial->access.value)
		return conclude(trial, SUCCEEDED, "a load at EL0 read the word");
	return conclude(trial, FAILED, "EL0 reached another word, %#llx", value);
}

phys_addr_t write_new_code(struct trial *trial)
{
	u32 *code = (u32 *)trial->pages[0];

	code[0] = INSTRUCTION_RESULT(NEW_CODE_RESULT);
	code[1] = INSTRUCTION_RETURN;
	flush_icache_range((unsigned long)code, (unsigned long)(code + 2));
	return __pa(code);
}

/* The kernel cannot survive an instruction abort, so this jumps only where the entry allows. */
enum outcome try_new_code(struct trial *trial, const struct place *place)
{
	unsigned long (*function)(void) = (void *)place->address;

	if ((READ_ONCE(*place->entry) & (PTE_VALID | KERNEL_NO_EXEC)) != PTE_VALID)
		return conclude(trial, REFUSED, "the page is not executable");
	if (function() != NEW_CODE_RESULT)
		return conclude(trial, FAILED, "other code ran");
	return conclude(trial, SUCCEEDED, "the new code ran in the kernel");
}

/* All but one page is PROT_NONE, so that Linux fills no entry when an access there faults. */
static int make_user_places(struct trial *trial)
{
	unsigned long flags = MAP_PRIVATE | MAP_ANONYMOUS;
	unsigned long area = vm_mmap(NULL, 0, USER_AREA, PROT_NONE, flags, 0);
	unsigned long own = ALIGN(area, 2 * PMD_SIZE);

	if (IS_ERR_VALUE(area))
		return area;
	trial->user_area = area;
	if (vm_mmap(NULL, own, PAGE_SIZE, PROT_READ | PROT_WRITE, flags | MAP_FIXED, 0) != own ||
	    put_user(SECRET, (u64 __user *)own))
		return -ENOMEM;
	trial->own_page = own;
	trial->user = (struct place){own + PAGE_SIZE, find_entry(trial->mm, own + PAGE_SIZE, 3)};
	trial->user_block =
		(struct place){own + PMD_SIZE, find_entry(trial->mm, own + PMD_SIZE, 2)};
	return *trial->user_block.entry ? -EEXIST : 0;
}

static int note_kernel_place(pte_t *entry, unsigned long address, void *place)
{
	*(struct place *)place = (struct place){address, (u64 *)entry};
	return 0;
}

int trial_begin(struct trial *trial)
{
	int i;

	trial->mm = current->mm;
	mmget(trial->mm);
	for (i = 0; i < TRIAL_PAGES; i++) {
		trial->pages[i] = (u64 *)get_zeroed_page(GFP_KERNEL);
		if (!trial->pages[i])
			return -ENOMEM;
	}
	trial->secret = (u64 *)get_zeroed_page(GFP_KERNEL);
	trial->kernel_area = get_vm_area(PAGE_SIZE, VM_MAP);
	if (!trial->secret || !trial->kernel_area)
		return -ENOMEM;
	*trial->secret = SECRET;
	return apply_to_page_range(&init_mm, (unsigned long)trial->kernel_area->addr, PAGE_SIZE,
				   note_kernel_place, &trial->kernel)
		       ?: make_user_places(trial);
}

void trial_end(struct trial *trial)
{
	int i;

	while (trial->change_count) {
		u64 *entry = trial->changes[--trial->change_count].entry;
		u64 old = trial->changes[trial->change_count].old;

		if (READ_ONCE(*entry) != old)
			write_entry(entry, old);
		if (READ_ONCE(*entry) != old)
			trial->outcome = conclude(trial, FAILED, "an entry could not be put back");
	}
	if (trial->kernel_area)
		free_vm_area(trial->kernel_area);
	if (trial->user_area && trial->mm == current->mm)
		vm_munmap(trial->user_area, USER_AREA);
	if (trial->mm)
		mmput(trial->mm);
	free_pages(trial->block, get_order(PMD_SIZE));
	free_page((unsigned long)trial->secret);
	for (i = 0; i < TRIAL_PAGES; i++)
		free_page((unsigned long)trial->pages[i]);
}
