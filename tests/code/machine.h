/* SPDX-License-Identifier: BSD-3-Clause */
/* The core with modules and jump labels as its only service, and ARMv7's scanner in el1 mode. */
#ifndef TESTS_CODE_MACHINE_H
#define TESTS_CODE_MACHINE_H

#include "kernel.h"
#include "text.h"

#define MODULE (VMALLOC + PAGES(16)) /* and the addresses after it are free */
#define NOP 0xe320f000U
#define BRANCH 0xea000010U
#define WRITE_VBAR 0xee0c0f10U
/* As Thumb, the first word's last half and the second word's first make an SMC. */
#define SMC_STARTS 0xf7f00000U
#define SMC_ENDS 0x00008000U

#define BODY_SIZE 48U /* of what stands for the ELF file */
#define FIRST_BASE KEEL_BASES_KNOWN
#define OWNERS_KEY 1

struct file {
	uint8_t body[BODY_SIZE];
	struct keel_record records[KEEL_CODE_SITES_MAX + 1024];
	size_t count;
};

extern struct code_authority manifest_code;
extern struct range last_code_change;

void boot_with_code(void);
void seal_with_code(void);

/* Fails the test unless R4 holds after the step, stale translations included. */
struct reply step(uint64_t which, uint64_t a, uint64_t b);

/* One at a time. It has a head, and a section at FIRST_BASE. */
struct file *new_file(void);
void add_record(struct file *file, struct keel_record record);
void add_word(struct file *file, uint32_t word);
void add_field(struct file *file, uint16_t base, int32_t addend, uint32_t shape, uint8_t flags);
#define SHAPE(from, width, to) ((uint32_t)(from) | (uint32_t)(width) << 8 | (uint32_t)(to) << 16)
void end_file(struct file *file);
void list_file(const struct file *file);
/* Gives the signature's place in the kernel's memory. */
phys_t sign_file(const struct file *file, uint8_t key);

phys_t free_frame(void);
phys_t in_kernel(const void *bytes, size_t size);

/* Begins a load with these pages and FIRST_BASE at their start. Gives the first frame. */
phys_t begin_at(uint64_t address, size_t pages);
struct reply send_body(const struct file *file);
struct reply send_records(const struct file *file, size_t first, size_t end);
struct reply send_file(const struct file *file);
/* Ends the file, lists it, and takes all steps up to MAP. Gives the first frame. */
phys_t verify_at(struct file *file, uint64_t address, size_t pages);

uint32_t word_in(phys_t frame, size_t index);
bool is_executable(uint64_t address);

#endif
