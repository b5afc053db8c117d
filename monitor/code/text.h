/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Executable memory as it changes. The caller holds code_call()'s lock, and these hold:
 *
 *   C1  A FRAME_CODE is the current load's, or else has one executable mapping, which is pinned.
 *   C2  Each executable word has been scanned together with the executable word after it.
 *   C3  Each site lies in the kernel's text or in a FRAME_CODE.
 */
#ifndef CODE_TEXT_H
#define CODE_TEXT_H

#include <keel/code.h>

#include "code.h"

#define WORD_SIZE sizeof(uint32_t)

/* A free frame of the pool becomes a FRAME_CODE of zeroes, and back. */
MUST_USE bool text_take_frame(struct cpu *cpu, phys_t frame);
void text_free_frame(phys_t frame);

struct reply text_map(struct cpu *cpu, uint64_t address, phys_t frame);
struct reply text_unmap(struct cpu *cpu, uint64_t address);

/* From now on the word may be flipped between what it holds and `other`. */
MUST_USE enum keel_status text_add_site(phys_t word, uint32_t other);
struct reply text_list_site(struct cpu *cpu, uint64_t address, uint64_t other);
struct reply text_flip_site(struct cpu *cpu, uint64_t address);

#endif
