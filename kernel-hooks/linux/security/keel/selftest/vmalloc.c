// SPDX-License-Identifier: GPL-2.0-only
/* Each read maps memory in every way that vmalloc space offers, for `keel stress`. */
#include <linux/debugfs.h>
#include <linux/mm.h>
#include <linux/seq_file.h>
#include <linux/vmalloc.h>

#include <keel/compat.h>

#define AREA_SIZE (2 * PMD_SIZE)
#define ALIAS_PAGES 32
#define HUGE_TRIES 8

struct tally {
	unsigned long pages;
	unsigned long blocks;
	unsigned long mismatches;
};

/* What is written through the mapping must show in the linear map. */
static void check(struct tally *tally, void *area, unsigned long size)
{
	void *page;

	for (page = area; page < area + size; page += PAGE_SIZE) {
		unsigned long *frame = page_address(vmalloc_to_page(page));
		unsigned long mark = ~READ_ONCE(*frame);

		WRITE_ONCE(*(unsigned long *)page, mark);
		tally->mismatches += READ_ONCE(*frame) != mark;
		tally->pages++;
	}
}

static int map_aliases(struct tally *tally, struct page **pages)
{
	void *alias = vmap(pages, ALIAS_PAGES, VM_MAP, PAGE_KERNEL);

	if (!alias)
		return -ENOMEM;
	check(tally, alias, ALIAS_PAGES * PAGE_SIZE);
	vunmap(alias);

	alias = vm_map_ram(pages, ALIAS_PAGES, NUMA_NO_NODE);
	if (!alias)
		return -ENOMEM;
	check(tally, alias, ALIAS_PAGES * PAGE_SIZE);
	vm_unmap_ram(alias, ALIAS_PAGES);
	return 0;
}

static int map_by_pages(struct tally *tally)
{
	void *area = vmalloc(AREA_SIZE);
	int error;

	if (!area)
		return -ENOMEM;
	check(tally, area, AREA_SIZE);
	error = map_aliases(tally, find_vm_area(area)->pages);
	vfree(area);
	return error;
}

#ifdef CONFIG_HAVE_ARCH_HUGE_VMALLOC
/* Addresses that once had a leaf table take no block, so keep those until past them. */
static void map_by_blocks(struct tally *tally)
{
	void *areas[HUGE_TRIES];
	int count = 0;

	while (count < HUGE_TRIES && !tally->blocks) {
		void *area = vmalloc_huge(AREA_SIZE, GFP_KERNEL);
		unsigned long offset;

		if (!area)
			break;
		areas[count++] = area;
		check(tally, area, AREA_SIZE);
		for (offset = 0; offset < AREA_SIZE; offset += PMD_SIZE)
			tally->blocks += pmd_sect(*pmd_off_k((unsigned long)area + offset));
	}
	while (count--)
		vfree(areas[count]);
}
#else
#define map_by_blocks(tally) ((void)0)
#endif

static int exercise_show(struct seq_file *file, void *unused)
{
	struct tally tally = {};
	int error;

	map_by_blocks(&tally);
	error = map_by_pages(&tally);
	seq_printf(file, "pages %lu\nmismatches %lu\n", tally.pages, tally.mismatches);
	if (IS_ENABLED(CONFIG_HAVE_ARCH_HUGE_VMALLOC))
		seq_printf(file, "blocks %lu\n", tally.blocks);
	return error;
}
DEFINE_SHOW_ATTRIBUTE(exercise);

static int __init publish_exercise(void)
{
	debugfs_create_file("keel_vmalloc", 0400, NULL, NULL, &exercise_fops);
	return 0;
}
late_initcall(publish_exercise);
