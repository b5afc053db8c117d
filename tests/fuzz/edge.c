// SPDX-License-Identifier: BSD-3-Clause
/* Compiled twice, to mark where a machine's variables begin and end. */
#ifdef FIRST
_Alignas(1 << 16) char first_data[1] = {1}, first_bss[1];
#else
_Alignas(1 << 16) char last_data[1] = {1}, last_bss[1];
#endif
