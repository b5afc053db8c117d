/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Takes a program's files out of the page cache. An initramfs has no disk to read them back from,
 * so they go to swap on zram. Where that cannot be done, the running workload is skipped.
 */
#ifndef BENCH_COLD_H
#define BENCH_COLD_H

/* Notes each file of the root file system that is read or mapped during `use`. Call it once. */
void find_used_files(void (*use)(void));

/* As drop_caches does, this leaves the pages that a running process maps. */
void evict_used_files(void);

/* Since the boot. */
long long pages_read_back(void);

#endif
