// SPDX-License-Identifier: GPL-2.0-only
/* Who holds what: for a process about itself, and in /proc/keel. docs/abi.md has the formats. */
#include <linux/math64.h>
#include <linux/proc_fs.h>
#include <linux/security.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/string_helpers.h>

#include "../internal.h"
#include "internal.h"

/* A cursor is a store's number and a cell's index. */
#define CURSOR_SHIFT 20
#define CURSOR_INDEX(cursor) ((u32)(cursor) & (BIT(CURSOR_SHIFT) - 1))

struct entry {
	struct keel_listed listed;
	u64 object;
	u32 label;
	u32 domain;
};

static const struct keel_hold *holder_of(const struct keel_cell *cells, u32 grant)
{
	return &cells[cells[grant].grant.hold].hold;
}

static void describe(struct entry *entry, const struct keel_store *store, u32 index, u64 party)
{
	const struct keel_cell *cells = store->cells;
	const struct keel_grant *grant = &cells[index].grant;
	const struct keel_hold *hold = holder_of(cells, index);
	struct keel_remains remains = keel_remains(cells, &cells[index]);
	struct keel_listed *listed = &entry->listed;
	u32 text = grant->text, at;

	memset(entry, 0, sizeof(*entry));
	entry->object = hold->object;
	entry->label = cells->header.label;
	entry->domain = hold->domain;
	listed->cursor = (u64)store->number << CURSOR_SHIFT | (index + 1);
	listed->grant = grant->id;
	listed->rights = remains.rights & hold->ceiling;
	listed->flags = cells[index].flags & ~(grant->length ? 0 : KEEL_PREFIX);
	if (cells[grant->hold].flags & KEEL_CELL_ENDED)
		listed->flags |= KEEL_LISTED_RELEASED;
	if (hold->party == party)
		listed->flags |= KEEL_LISTED_OWN;
	listed->holder_pid = hold->note >> 32;
	listed->handle = (u32)hold->note;
	listed->service_pid = store->pid;
	if (grant->parent) {
		listed->parent = cells[grant->parent].grant.id;
		listed->giver_pid = holder_of(cells, grant->parent)->note >> 32;
	}
	if (remains.expiry != KEEL_NEVER)
		listed->left_ms =
			1 + mul_u64_u32_div(remains.expiry - min(remains.expiry, keel_now()),
					    MSEC_PER_SEC, arch_timer_get_rate());
	for (at = 0; text; text = cells[text].next, at += KEEL_TEXT_PER_CELL)
		memcpy(&listed->uri[at], cells[text].text,
		       min(grant->length - at, KEEL_TEXT_PER_CELL));
}

/* Party 0 is concerned with all. */
static bool concerns(const struct keel_cell *cells, u32 index, u64 party)
{
	u32 parent = cells[index].grant.parent;

	if (cells[index].kind != KEEL_CELL_GRANT ||
	    keel_remains(cells, &cells[index]).expiry <= keel_now() ||
	    (cells[cells[index].grant.hold].flags && !cells[index].users))
		return false;
	return !party || holder_of(cells, index)->party == party ||
	       (parent ? holder_of(cells, parent)->party : cells->header.manager) == party;
}

static bool next_entry(struct entry *entry, u64 cursor, u64 party)
{
	u32 number = min_t(u64, cursor >> CURSOR_SHIFT, U32_MAX);
	struct keel_store *store;
	bool found = false;

	while (!found && (store = keel_lock_store_from(number))) {
		u32 index = store->number == cursor >> CURSOR_SHIFT ? CURSOR_INDEX(cursor) : 0;

		index = max(index, keel_first_cell(store->cells));
		while (index < store->cells->header.top && !concerns(store->cells, index, party))
			index++;
		found = index < store->cells->header.top;
		if (found)
			describe(entry, store, index, party);
		number = store->number + 1;
		keel_unlock_store(store);
		cond_resched();
	}
	return found;
}

int keel_list_own(struct keel_listed __user *listed)
{
	u64 cursor, party = keel_running_party();
	struct entry *entry;
	int result;

	if (get_user(cursor, &listed->cursor))
		return -EFAULT;
	entry = kmalloc(sizeof(*entry), GFP_KERNEL);
	if (!entry)
		return -ENOMEM;
	result = party && next_entry(entry, cursor, party);
	if (result && copy_to_user(listed, &entry->listed, sizeof(*listed)))
		result = -EFAULT;
	kfree(entry);
	return result;
}

static void show_context(struct seq_file *file, u32 sid)
{
	char *text;
	u32 size;

	if (!sid || security_secid_to_secctx(sid, &text, &size)) {
		seq_putc(file, '-');
		return;
	}
	seq_printf(file, "%.*s", (int)size, text);
	security_release_secctx(text, size);
}

/* The position is a cursor from which the next entry is found. */
static void *start_caps(struct seq_file *file, loff_t *position)
{
	if (!*position)
		keel_reclaim(KEEL_EVERY_STORE);
	return next_entry(file->private, *position, 0) ? file->private : NULL;
}

static void *next_caps(struct seq_file *file, void *item, loff_t *position)
{
	*position = ((struct entry *)item)->listed.cursor;
	return start_caps(file, position);
}

static void stop_caps(struct seq_file *file, void *item)
{
}

static int show_caps(struct seq_file *file, void *item)
{
	const struct entry *entry = item;
	const struct keel_listed *listed = &entry->listed;

	seq_printf(file, "0x%llx\t0x%llx\t%d\t", listed->grant, listed->parent,
		   listed->service_pid);
	show_context(file, entry->label);
	seq_printf(file, "\t0x%llx\t%d\t", entry->object, listed->holder_pid);
	show_context(file, entry->domain);
	seq_printf(file, "\t%u\t%s\t0x%x\t0x%x\t%llu\t", listed->handle,
		   listed->flags & KEEL_LISTED_RELEASED ? "released" : "held", listed->rights,
		   listed->flags & KEEL_GRANT_FLAGS, listed->left_ms);
	seq_escape_str(file, listed->uri, ESCAPE_OCTAL | ESCAPE_NAP | ESCAPE_APPEND, "\\");
	seq_putc(file, '\n');
	return 0;
}

static const struct seq_operations caps_operations = {start_caps, stop_caps, next_caps, show_caps};

static int show_stores(struct seq_file *file, void *unused)
{
	struct keel_store *store;
	u32 number = 0;

	keel_reclaim(KEEL_EVERY_STORE);
	while ((store = keel_lock_store_from(number))) {
		const struct keel_header *header = &store->cells->header;

		seq_printf(file, "%u\t%d\t", store->number, store->pid);
		show_context(file, header->label);
		seq_printf(file, "\t%u\t%u\n", header->cells - keel_first_cell(store->cells),
			   header->used);
		number = store->number + 1;
		keel_unlock_store(store);
	}
	return 0;
}

static const char *action_of(const struct keel_event *event)
{
	if (event->receiver)
		return event->flags & KEEL_AS_MANAGER ? "grant" : "delegate";
	return event->flags & KEEL_REVOKE ? "revoke" : "narrow";
}

/* Leaves out a record that a later event has replaced. */
static int show_grants(struct seq_file *file, void *unused)
{
	const struct keel_journal *journal = keel_journal();
	u64 count = journal ? keel_read_count(&journal->count) : 0;
	u64 n;

	for (n = count - min_t(u64, count, KEEL_EVENTS_KEPT); n < count; n++) {
		const struct keel_event *live = &journal->events[n % KEEL_EVENTS_KEPT];
		u32 sequence = smp_load_acquire(&live->sequence);
		struct keel_event event = *live;

		smp_rmb();
		if (sequence != (u32)(n + 1) || READ_ONCE(live->sequence) != sequence)
			continue;
		seq_printf(file, "%llu\t%s\t0x%llx\t0x%x\t", n + 1, action_of(&event), event.grant,
			   event.rights);
		show_context(file, event.actor);
		seq_putc(file, '\t');
		show_context(file, event.receiver);
		seq_putc(file, '\n');
	}
	return 0;
}

void __init keel_publish_vault(struct proc_dir_entry *folder)
{
	proc_create_seq_private("caps", 0400, folder, &caps_operations, sizeof(struct entry), NULL);
	proc_create_single("stores", 0400, folder, show_stores);
	proc_create_single("grants", 0400, folder, show_grants);
}
