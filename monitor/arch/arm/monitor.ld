/* SPDX-License-Identifier: BSD-3-Clause */
/* Linked at 0 and run anywhere: code is relative to the PC, and boot.c relocates data. */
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
		. = manifest + 4096;
		*(.rodata .rodata.*)
	}
	.relocations : ALIGN(8) {
		relocations_start = .;
		*(.rela.* .rel.*)
		relocations_end = .;
	}
	. = ALIGN(4096);
	monitor_data_start = .;

	/* The packer writes .bss out as zeroes, so the monitor does not clear it. */
	.data : { *(.data .data.* .got .got.plt) }
	.bss : { *(SORT_BY_ALIGNMENT(.bss*)) }
	. = ALIGN(4096);
	monitor_end = .;

	/DISCARD/ : { *(.dyn* .*hash .interp .eh_frame* .ARM.ex* .note* .comment) }
}
