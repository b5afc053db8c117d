/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * What the files here share. One lock covers all of it, and all writes to the published pages but
 * a new or dead space's domain. Lock order: staging (load.c), this, the log.
 */
#ifndef SELINUX_STATE_H
#define SELINUX_STATE_H

#include "classes.h"
#include "engine.h"
#include "selinux.h"
#include "sids.h"

#define MODULES_MAX 128

/* Exists only if the manifest names a policy. Room for two images follows it. */
struct store {
	struct sid_table sids;
	struct class_table classes;
	struct module modules[MODULES_MAX + 1];
	char text[KEEL_TEXT_MAX + 1]; /* the kernel's, copied once */
};

struct selinux {
	uint32_t lock;
	uint64_t generation; /* 0 until there is a policy; the published one may wrap */
	struct keel_policy *published;
	struct store *store;
	bool store_is_ready; /* under the staging lock */
	struct policy_authority authority;
	const struct public_key *counter_key; /* NULL if there is no rollback counter */
	const uint8_t *boot_nonce;
	struct policy policy;
};

extern struct selinux selinux;

/* Takes the lock, and says whether there is a policy. Either way selinux_leave() must follow. */
MUST_USE static inline bool selinux_enter(void)
{
	spin_lock(&selinux.lock);
	return selinux.generation != 0;
}

/* Drops the lock, and logs a refusal with `detail`. */
struct reply selinux_leave(struct cpu *cpu, struct reply reply, uint64_t detail);

/* For the kernel's first step, before which nothing reads the store. */
void store_init(void);

/* load.c */
void staging_init(uint8_t *first_image, uint8_t *second_image);

#endif
