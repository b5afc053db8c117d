// SPDX-License-Identifier: BSD-3-Clause
/* All that a shared library with levels carries. The runtime itself is in the program. */
#include "metadata.h"

__attribute__((constructor(101))) static void refuse_to_run_unsealed(void)
{
	__trellis_require_sealed(&__trellis_metadata);
}
