// SPDX-License-Identifier: BSD-3-Clause
// Joins the optimiser's pipeline at both ends.
#include "unit.h"

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Passes/PassPlugin.h>

using namespace llvm;

namespace trellis
{
namespace
{

struct Step : PassInfoMixin<Step> {
	std::shared_ptr<Unit> unit;
	void (Unit::*work)(Module &);

	PreservedAnalyses run(Module &module, ModuleAnalysisManager &)
	{
		(*unit.*work)(module);
		return PreservedAnalyses::none();
	}

	static bool isRequired()
	{
		return true;
	}
};

void join(PassBuilder &builder)
{
	auto unit = std::make_shared<Unit>();

	builder.registerPipelineStartEPCallback([=](ModulePassManager &passes, OptimizationLevel) {
		passes.addPass(Step{{}, unit, &Unit::before_optimising});
	});
	builder.registerOptimizerLastEPCallback([=](ModulePassManager &passes, OptimizationLevel) {
		passes.addPass(Step{{}, unit, &Unit::after_optimising});
	});
}

} // namespace
} // namespace trellis

extern "C" __attribute__((visibility("default"))) PassPluginLibraryInfo llvmGetPassPluginInfo()
{
	return {LLVM_PLUGIN_API_VERSION, "trellis", "1", trellis::join};
}
