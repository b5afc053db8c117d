// SPDX-License-Identifier: BSD-3-Clause
// An exception is caught on the stack where it was thrown and thrown again on the caller's. So the
// unwinder never reads a stack that is not mapped, and the way down is that of any return.
#include <cxxabi.h>
#include <exception>
#include <new>
#include <utility>

extern "C" {
#include "runtime.h"
}

namespace
{

// Not on a stack, since after a call sideways the two ends see none in common.
alignas(std::exception_ptr) __thread char in_flight[sizeof(std::exception_ptr)];
__thread bool thrown;

void invoke_and_catch(entry_fn *entry, void *frame)
{
	try {
		entry(frame);
	} catch (abi::__forced_unwind &) {
		throw; // the thread is exiting
	} catch (...) {
		new (in_flight) std::exception_ptr(std::current_exception());
		thrown = true;
	}
}

} // namespace

void __trellis_call(unsigned level, entry_fn *entry, void *frame, size_t size)
{
	// This may be a signal handler that came between another call's catch and throw.
	auto *slot = reinterpret_cast<std::exception_ptr *>(in_flight);
	std::exception_ptr interrupted = thrown ? std::move(*slot) : nullptr;

	thrown = false;
	__trellis_cross(level, entry, frame, size, invoke_and_catch);

	std::exception_ptr caught = thrown ? std::move(*slot) : nullptr;
	bool rethrow = std::exchange(thrown, static_cast<bool>(interrupted));

	if (interrupted)
		new (in_flight) std::exception_ptr(std::move(interrupted));
	if (caught)
		std::rethrow_exception(std::move(caught));
	if (rethrow)
		std::terminate(); // another language's exception, which C++ cannot hold
}
