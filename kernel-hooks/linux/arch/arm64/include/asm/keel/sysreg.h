/* SPDX-License-Identifier: GPL-2.0-only */
/* Makes write_sysreg() call out for the registers that the monitor owns. The rest fold away. */
#ifndef __ASM_KEEL_SYSREG_H
#define __ASM_KEEL_SYSREG_H

void keel_write_ttbr0(u64 value);
void keel_write_ttbr1(u64 value);
void keel_write_tcr(u64 value);
void keel_write_mair(u64 value);
void keel_write_sctlr(u64 value);
void keel_write_vbar(u64 value);

#define keel_names(name, wanted) (!__builtin_strcmp(__stringify(name), wanted))

#undef write_sysreg
#define write_sysreg(value, name)                                                          \
	do {                                                                               \
		u64 keel_value = (u64)(value);                                             \
		if (keel_names(name, "ttbr0_el1"))                                         \
			keel_write_ttbr0(keel_value);                                      \
		else if (keel_names(name, "ttbr1_el1"))                                    \
			keel_write_ttbr1(keel_value);                                      \
		else if (keel_names(name, "tcr_el1"))                                      \
			keel_write_tcr(keel_value);                                        \
		else if (keel_names(name, "mair_el1"))                                     \
			keel_write_mair(keel_value);                                       \
		else if (keel_names(name, "sctlr_el1"))                                    \
			keel_write_sctlr(keel_value);                                      \
		else if (keel_names(name, "vbar_el1"))                                     \
			keel_write_vbar(keel_value);                                       \
		else                                                                       \
			asm volatile("msr " __stringify(name) ", %x0" ::"rZ"(keel_value)); \
	} while (0)

#endif
