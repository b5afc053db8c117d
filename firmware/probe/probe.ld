/* SPDX-License-Identifier: BSD-3-Clause */
/* Runs anywhere: it holds no address, and writes only to its stack. */
ENTRY(start)
SECTIONS
{
	. = 0;
	.text : {
		KEEP(*(.head))
		*(.text .text.* .rodata .rodata.*)
		. = ALIGN(4096) + 4096;
		end = .;
	}
	.unwanted : { *(.rel.* .rela.* .data .data.* .bss .bss.*) }
	ASSERT(SIZEOF(.unwanted) == 0, "the probe has relocations or variables")
	/DISCARD/ : { *(.dyn* .*hash .interp .eh_frame* .note* .comment .ARM.exidx*) }
}
