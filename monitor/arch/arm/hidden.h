/* SPDX-License-Identifier: BSD-3-Clause */
/* Included first in every file: no symbol is reached through a table of absolute addresses. */
#pragma GCC visibility push(hidden)
