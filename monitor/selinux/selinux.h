/* SPDX-License-Identifier: BSD-3-Clause */
/* SELinux's state in the monitor (R8 and R9): what the rest of the monitor may use of it. */
#ifndef SELINUX_SELINUX_H
#define SELINUX_SELINUX_H

#include "monitor.h"
#include "signature.h"

/* The manifest's word on the policy. */
struct policy_authority {
	uint32_t capacity; /* the largest image, in bytes; 0 if the boot has no policy */
	uint32_t key_is_for_development;
	struct digest first; /* of the policy that the boot starts with */
	struct public_key key;
};

/*
 * Whole pages, which need not be zero. None is written until the kernel runs, so the boot need not
 * clean them from the caches. monitor_init() comes first.
 */
size_t selinux_memory_size(const struct policy_authority *authority);
void selinux_init(const struct policy_authority *authority, phys_t memory);
/* From then on an update needs a receipt with this key's signature, for the nonce as it is then. */
void selinux_use_counter(const struct public_key *key, const uint8_t *boot_nonce);

/* False while a policy that the manifest names is not yet enforced. */
bool selinux_is_ready(void);
enum keel_status selinux_protection(uint64_t offset);

/* The space's SID: 0 with no policy, or between exec's making the space and labelling it. */
uint32_t selinux_domain(const struct space *space);
/* Whether its context is this text, which ends at a NUL or at `size`. */
bool selinux_domain_is(const struct space *space, const char *text, size_t size);
void selinux_inherit_domain(const struct space *space, const struct space *parent);

/* The calls. docs/abi.md has their arguments. */
struct reply selinux_set_domain(struct cpu *cpu, const struct space *space, uint64_t sid,
				uint64_t how);
struct reply selinux_decide(struct cpu *cpu, uint64_t question);
struct reply selinux_ask(struct cpu *cpu, uint64_t question, phys_t message, uint64_t length);
struct reply selinux_find_sid(struct cpu *cpu, phys_t text, uint64_t length, bool even_invalid);
struct reply selinux_read_context(struct cpu *cpu, phys_t buffer, uint64_t size, uint64_t which);
struct reply selinux_manage(struct cpu *cpu, uint64_t step, uint64_t a, uint64_t b);

#endif
