// SPDX-License-Identifier: BSD-3-Clause
// operator new under -ftrellis-malloc. The library's operator delete calls free, which is ours.
#include <new>
#include <trellis.h>

extern "C" void *__trellis_new(std::size_t size)
{
	if (trellis_current_level() == 0)
		return operator new(size);
	for (;;) {
		if (void *block = trellis_malloc(size))
			return block;
		if (!std::get_new_handler())
			throw std::bad_alloc();
		std::get_new_handler()();
	}
}
