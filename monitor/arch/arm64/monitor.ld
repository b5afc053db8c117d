/* SPDX-License-Identifier: BSD-3-Clause */
/* Linked at 0 and run anywhere: every reference is relative to the PC. */
ENTRY(monitor_start)
SECTIONS
{
	. = 0;
	.text : { KEEP(*(.head)) *(.text .text.*) }
	. = ALIGN(4096);
	monitor_text_end = .;

	.rodata : {
		manifest = .;
		BYTE(0)
		. = manifest + 512;
		*(.rodata .rodata.*)
	}
	. = ALIGN(4096);
	monitor_data_start = .;

	/* The packer writes .bss out as zeroes, so the monitor does not clear it. */
	.data : { *(.data .data.*) }
	.bss : { *(SORT_BY_ALIGNMENT(.bss*)) }
	. = ALIGN(4096);
	monitor_end = .;

	.rela.dyn : { *(.rela.*) }
	ASSERT(SIZEOF(.rela.dyn) == 0, "the monitor holds an absolute address, which nothing relocates")
	/DISCARD/ : { *(.dyn* .*hash .interp .eh_frame* .note* .comment) }
}
