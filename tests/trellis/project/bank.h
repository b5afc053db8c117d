/* SPDX-License-Identifier: BSD-3-Clause */
/* A program of two files, a static archive and a shared library, for three build systems. */
__attribute__((trellis_level(1))) int teller(int amount);
__attribute__((trellis_level(2))) const void *open_vault(void); /* in the shared library */
int with_fee(int amount);					/* in the archive */
int doubled(int amount);					/* likewise */
