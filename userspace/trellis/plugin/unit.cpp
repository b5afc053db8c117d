// SPDX-License-Identifier: BSD-3-Clause
// Keeps the optimiser from moving anything tagged into lower code.
#include "unit.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <cstdlib>

using namespace llvm;

namespace trellis
{
namespace
{

// Marks IR that has been here already, as that of -save-temps or -emit-llvm has.
constexpr char done[] = "trellis.done";

// With -ftrellis-malloc. The runtime has each of these under a prefix.
constexpr const char *allocators[] = {
	"malloc",  "calloc",	    "realloc",	      "reallocarray",	    "strdup",
	"strndup", "aligned_alloc", "posix_memalign", "malloc_usable_size",
};
// operator new and new[], for either size of size_t.
constexpr const char *operators[] = {"_Znwm", "_Znam", "_Znwj", "_Znaj"};

void redirect(Module &module, const char *name, const std::string &replacement)
{
	Function *function = module.getFunction(name);

	if (function && function->isDeclaration())
		function->replaceAllUsesWith(
			module.getOrInsertFunction(replacement, function->getFunctionType())
				.getCallee());
}

void redirect_allocators(Module &module)
{
	for (const char *name : allocators)
		redirect(module, name, std::string("__trellis_") + name);
	for (const char *name : operators)
		redirect(module, name, "__trellis_new");
}

} // namespace

void Unit::take_annotations(Module &module)
{
	GlobalVariable *list = module.getNamedGlobal("llvm.global.annotations");

	if (!list)
		return;
	for (Value *operand : list->getInitializer()->operands()) {
		auto *entry = cast<Constant>(operand);
		auto *text = cast<GlobalVariable>(entry->getOperand(1)->stripPointerCasts());
		auto *characters = dyn_cast<ConstantDataArray>(text->getInitializer());
		StringRef name = entry->getOperand(0)->stripPointerCasts()->getName();
		StringRef note = characters ? characters->getAsCString() : "";
		int level;

		has_tags |= note.startswith(constant_note) || note.startswith(level_note);
		if (note.consume_front(constant_note))
			graph.node(name).constants.insert(note.str());
		else if (note.consume_front(level_note) && !note.getAsInteger(10, level) &&
			 level >= 0 && level < level_count())
			graph.node(name).tag = level;
	}
}

void Unit::before_optimising(Module &module)
{
	std::vector<GlobalValue *> opaque;
	std::vector<std::pair<Function *, int>> gated;

	if (module.getNamedMetadata(done))
		return;
	take_annotations(module);
	graph.record_source(module);

	for (GlobalVariable &variable : module.globals()) {
		if (variable.isDeclaration() || graph.node(variable.getName()).tag <= 0)
			continue;
		if (variable.isConstant())
			constants.push_back(variable.getName().str());
		if (variable.hasCommonLinkage())
			variable.setLinkage(GlobalValue::WeakAnyLinkage);
		variable.setConstant(false);
		variable.setExternallyInitialized(true);
		opaque.push_back(&variable);
	}
	appendToCompilerUsed(module, opaque);

	for (Function &function : module)
		if (!function.isDeclaration() && graph.node(function.getName()).tag > 0)
			gated.emplace_back(&function, graph.node(function.getName()).tag);
	for (auto [function, level] : gated) {
		if (function->hasAvailableExternallyLinkage()) {
			function->deleteBody();
			continue;
		}
		add_gate(*function, level);
		// The optimiser assumes nothing of a weak function, not even what it returns.
		function->setLinkage(GlobalValue::WeakAnyLinkage);
		bodies.push_back(function->getName().str());
	}
}

void Unit::after_optimising(Module &module)
{
	if (module.getNamedMetadata(done))
		return;
	module.getOrInsertNamedMetadata(done);
	for (const std::string &name : constants)
		module.getNamedGlobal(name)->setConstant(true);
	for (const std::string &name : bodies)
		if (Function *body = module.getFunction(name))
			body->setLinkage(GlobalValue::InternalLinkage);
	for (Function &function : module) {
		if (function.isDeclaration())
			continue;
		if (!StringRef(module.getTargetTriple()).startswith("aarch64"))
			// A jump between ARM and Thumb code needs a veneer, and the linker would
			// put one at some level and use it from all. A call needs none.
			function.addFnAttr("disable-tail-calls", "true");
		else if (has_tags) // it costs some speed
			unpool_constants(function);
	}
	if (std::getenv("KEEL_TRELLIS_MALLOC"))
		redirect_allocators(module);
	graph.record_optimised(module);
	graph.emit(module);
}

} // namespace trellis
