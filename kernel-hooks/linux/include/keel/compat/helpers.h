/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Linux 6.1's helpers, over those of 4.9. Each is a macro that follows the header which might
 * declare it, so that it makes no difference whether a vendor has added that helper.
 */
#include <linux/audit.h>
#include <linux/cpu.h>
#include <linux/fs.h>
#include <linux/kmod.h>
#include <linux/list_sort.h>
#include <linux/memblock.h>
#include <linux/mm.h>
#include <linux/proc_fs.h>
#include <linux/random.h>
#include <linux/sched.h>
#include <linux/security.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#undef static_assert
#define static_assert(...) keel_static_assert(__VA_ARGS__, "", )
#define keel_static_assert(condition, text, ...) _Static_assert(condition, text)
#undef sizeof_field
#define sizeof_field FIELD_SIZEOF
#define noinstr noinline notrace

#define audit_context() (current->audit_context)
#define cpumask_last(mask) find_last_bit(cpumask_bits(mask), nr_cpumask_bits)
#define get_random_u64() ((u64)get_random_int() << 32 | get_random_int())
#define list_sort(data, list, compare) list_sort(data, list, (void *)(compare))
#define security_current_getsecid_subj(sid) security_task_getsecid(current, sid)
#define wait_for_initramfs() ((void)0)

/* Tasks and CPUs */

#define cpus_mask cpus_allowed
#define mmget(mm) atomic_inc(&(mm)->mm_users)
#define find_get_task_by_vpid keel_find_get_task
#define add_cpu(cpu) keel_change_cpu(cpu, device_online)
#define remove_cpu(cpu) keel_change_cpu(cpu, device_offline)

static inline struct task_struct *keel_find_get_task(pid_t number)
{
	struct pid *pid = find_get_pid(number);
	struct task_struct *task = get_pid_task(pid, PIDTYPE_PID);

	put_pid(pid);
	return task;
}

static inline int keel_change_cpu(unsigned int cpu, int (*change)(struct device *))
{
	int error;

	lock_device_hotplug();
	error = change(get_cpu_device(cpu));
	unlock_device_hotplug();
	return error;
}

#ifdef CONFIG_HOTPLUG_CPU
extern struct mutex *const keel_hotplug_lock;
#define cpus_read_trylock() mutex_trylock(keel_hotplug_lock)
#define cpus_read_unlock() mutex_unlock(keel_hotplug_lock)
#else
#define cpus_read_trylock() true
#define cpus_read_unlock() ((void)0)
#endif

struct keel_dead_cpu_watcher {
	struct notifier_block block;
	int (*clean_up)(unsigned int cpu);
};

static inline int keel_notice_cpu(struct notifier_block *block, unsigned long event, void *cpu)
{
	if ((event & ~CPU_TASKS_FROZEN) == CPU_DEAD)
		container_of(block, struct keel_dead_cpu_watcher, block)->clean_up((long)cpu);
	return NOTIFY_OK;
}

/* Only as CPUHP_BP_PREPARE_DYN, and with nothing to do as a CPU starts. */
#define cpuhp_setup_state_nocalls(state, name, start, clean_up)                              \
	({                                                                                   \
		static struct keel_dead_cpu_watcher watcher = {{keel_notice_cpu}, clean_up}; \
		register_cpu_notifier(&watcher.block);                                       \
	})

/* Memory */

#define memblock_phys_alloc(size, align) \
	__memblock_alloc_base(size, align, MEMBLOCK_ALLOC_ACCESSIBLE)
#define mmap_read_lock(mm) down_read(&(mm)->mmap_sem)
#define mmap_read_unlock(mm) up_read(&(mm)->mmap_sem)
#define mmap_write_lock(mm) down_write(&(mm)->mmap_sem)
#define mmap_write_unlock(mm) up_write(&(mm)->mmap_sem)
#define p4d_offset(pgd, address) (pgd)
#define vm_map_ram(pages, count, node) vm_map_ram(pages, count, node, PAGE_KERNEL)
#define vunmap_range(start, end) unmap_kernel_range(start, (end) - (start))
#define copy_from_kernel_nofault probe_kernel_read
#define copy_to_kernel_nofault probe_kernel_write
#define copy_from_user_nofault(...) KEEL_WITHOUT_FAULTS(copy_from_user(__VA_ARGS__))
#define copy_to_user_nofault(...) KEEL_WITHOUT_FAULTS(copy_to_user(__VA_ARGS__))
#define vmemdup_user keel_vmemdup_user

#define KEEL_WITHOUT_FAULTS(copy)        \
	({                               \
		long keel_left;          \
		pagefault_disable();     \
		keel_left = (copy);      \
		pagefault_enable();      \
		keel_left ? -EFAULT : 0; \
	})

static inline void *keel_vmemdup_user(const void __user *bytes, size_t size)
{
	void *copy = vmalloc(size);

	if (copy && !copy_from_user(copy, bytes, size))
		return copy;
	vfree(copy);
	return ERR_PTR(copy ? -EFAULT : -ENOMEM);
}

struct keel_page_visitor {
	int (*visit)(pte_t *entry, unsigned long address, void *data);
	void *data;
};

static inline int keel_visit_page(pte_t *entry, pgtable_t table, unsigned long address, void *data)
{
	const struct keel_page_visitor *visitor = data;

	return visitor->visit(entry, address, visitor->data);
}

#define apply_to_page_range(mm, start, size, visit, data)     \
	apply_to_page_range(mm, start, size, keel_visit_page, \
			    &(struct keel_page_visitor){visit, data})

/* Files */

#define kernel_read_file_from_path(path, offset, bytes, limit, file_size, id)            \
	({                                                                               \
		loff_t keel_size;                                                        \
		kernel_read_file_from_path((char *)(path), bytes, &keel_size, limit, id) \
			?: keel_size;                                                    \
	})

#define proc_ops file_operations
#define proc_write write

static inline int keel_open_single(struct inode *inode, struct file *file)
{
	return single_open(file, PDE_DATA(inode), NULL);
}

#define KEEL_SEQ_FILE(opener, closer)                                                    \
	{                                                                                \
		.open = opener, .read = seq_read, .llseek = seq_lseek, .release = closer \
	}

#undef DEFINE_SHOW_ATTRIBUTE
#define DEFINE_SHOW_ATTRIBUTE(name)                                    \
	static int name##_open(struct inode *inode, struct file *file) \
	{                                                              \
		return single_open(file, name##_show, NULL);           \
	}                                                              \
	static const struct file_operations name##_fops = KEEL_SEQ_FILE(name##_open, single_release)

#undef proc_create_single
#define proc_create_single(name, mode, folder, show)                     \
	({                                                               \
		static const struct file_operations operations =         \
			KEEL_SEQ_FILE(keel_open_single, single_release); \
		proc_create_data(name, mode, folder, &operations, show); \
	})

struct keel_sequence {
	const struct seq_operations *steps;
	size_t private_size;
};

static inline int keel_open_sequence(struct inode *inode, struct file *file)
{
	const struct keel_sequence *sequence = PDE_DATA(inode);

	return seq_open_private(file, sequence->steps, sequence->private_size);
}

#define proc_create_seq_private(name, mode, folder, steps, size, unused)        \
	({                                                                      \
		static struct keel_sequence sequence = {steps, size};           \
		static const struct file_operations operations =                \
			KEEL_SEQ_FILE(keel_open_sequence, seq_release_private); \
		proc_create_data(name, mode, folder, &operations, &sequence);   \
	})

/* Only as ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND. */
#define seq_escape_str(file, text, flags, also) keel_escape(file, text, also)

static inline void keel_escape(struct seq_file *file, const char *text, const char *also)
{
	for (; *text; text++) {
		u8 byte = *text;

		seq_printf(file, byte < ' ' || byte > '~' || strchr(also, byte) ? "\\%03o" : "%c",
			   byte);
	}
}
