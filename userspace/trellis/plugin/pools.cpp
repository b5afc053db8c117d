// SPDX-License-Identifier: BSD-3-Clause
// On arm64 the back end pools a file's floating-point and vector constants in one section, which
// would be at level 0. As variables they get their users' level, like any other data.
#include "unit.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace trellis
{
namespace
{

bool may_be_pooled(const Value *value)
{
	if (!isa<ConstantFP, ConstantDataVector, ConstantVector>(value))
		return false;

	const auto *constant = cast<Constant>(value);
	const auto *splat = dyn_cast_or_null<ConstantInt>(
		isa<ConstantFP>(value) ? nullptr : constant->getSplatValue());

	// These fit in an instruction.
	return !constant->isZeroValue() && !(splat && splat->getValue().isSignedIntN(8));
}

} // namespace

void unpool_constants(Function &function)
{
	std::vector<Use *> uses;
	std::map<Value *, Value *> loads;

	for (Instruction &instruction : instructions(function))
		for (Use &use : instruction.operands())
			if (may_be_pooled(use) &&
			    canReplaceOperandWithVariable(&instruction, use.getOperandNo()))
				uses.push_back(&use);
	for (Use *use : uses) {
		auto *constant = cast<Constant>(use->get());
		Value *&load = loads[constant];

		if (!load) {
			auto *variable =
				new GlobalVariable(*function.getParent(), constant->getType(), true,
						   GlobalValue::PrivateLinkage, constant, "number");

			load = new LoadInst(constant->getType(), variable, "",
					    &function.getEntryBlock().front());
		}
		use->set(load);
	}
}

} // namespace trellis
