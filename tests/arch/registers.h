/* SPDX-License-Identifier: BSD-3-Clause */
/* Comes first in every file of these tests, and turns the system registers into variables. */
#ifndef TESTS_ARCH_REGISTERS_H
#define TESTS_ARCH_REGISTERS_H

#include "arm.h"

uint64_t *register_named_as(const char *name);
#define REGISTER_AT(name) (*register_named_as(#name))

#undef INSTRUCTIONS
#undef READ_REGISTER
#undef WRITE_REGISTER
#define INSTRUCTIONS(text) ((void)0)

#ifdef HOST_ARMV7
#undef READ_PAIR
#undef WRITE_PAIR
#undef READ_BANKED
#undef WRITE_BANKED
#define READ_REGISTER(name) ((uint32_t)REGISTER_AT(name))
#define WRITE_REGISTER(name, value) (REGISTER_AT(name) = (uint32_t)(value))
#define READ_PAIR(name) REGISTER_AT(name)
#define WRITE_PAIR(name, value) (REGISTER_AT(name) = (value))
#define READ_BANKED READ_REGISTER
#define WRITE_BANKED WRITE_REGISTER
#else
#define READ_REGISTER(name) REGISTER_AT(name)
#define WRITE_REGISTER(name, value) (REGISTER_AT(name) = (value))
#endif

#endif
