/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs the monitor's own boot, from boot_first_cpu() to where it would enter the kernel. */
#ifndef FUZZ_BOARD_H
#define FUZZ_BOARD_H

#include "arm.h"
#include "fuzz.h"

struct loaded_image {
	phys_t address;
	struct manifest manifest;
};

/* Suits the trees of fixtures.py. */
extern const struct loaded_image sound_image;

/* Fails the test unless the boot stops, or else hides the monitor and tells Linux so (R1). */
void try_boot(const struct loaded_image *image, const uint8_t *tree, size_t size);

#endif
