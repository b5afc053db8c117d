/* SPDX-License-Identifier: GPL-2.0-only */
/* Assembly: Linux 6.1's ways to bracket a symbol. */
#include <linux/linkage.h>

/* clang-format off */
#define SYM_L_GLOBAL
#define SYM_FUNC_START(name)			ENTRY(name)
#define SYM_FUNC_END(name)			ENDPROC(name)
#define SYM_CODE_START(name)			ENTRY(name)
#define SYM_CODE_END(name)			END(name)
#define SYM_DATA_START(name)			.globl name; name:
#define SYM_DATA_END(name)			END(name)
#define SYM_INNER_LABEL(name, scope)		.globl name; name:
#define SYM_DATA_END_LABEL(name, scope, label)	SYM_INNER_LABEL(label, scope); END(name)
