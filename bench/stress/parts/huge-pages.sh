# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Transparent huge pages: faults, both kinds of split, and khugepaged's collapses.

khugepaged=/sys/kernel/mm/transparent_hugepage/khugepaged
tune $khugepaged/scan_sleep_millisecs 10
tune $khugepaged/alloc_sleep_millisecs 10

# A kernel that cannot page out on request splits a page for MADV_FREE, but only if it has swap.
swap 0 2>/dev/null || swap_on_zram 16M

events=(thp_fault_alloc thp_split_pmd thp_split_page thp_collapse_alloc)
start_counting "${events[@]}"
on_every_cpu huge "$(scaled 1 5)"
expect_rises "${events[@]}"
