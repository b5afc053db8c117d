/* SPDX-License-Identifier: BSD-3-Clause */
/* Precedes each of the kernel's vm selftests. Without it, two give up before testing anything. */
#include <asm/unistd.h> /* mrelease_test takes a call whose number it lacks for absent */
#include <linux/userfaultfd.h>

/* userfaultfd asks for every feature to learn which there are, and the kernel refuses that. */
#undef UFFD_API_FEATURES
#define UFFD_API_FEATURES 0
