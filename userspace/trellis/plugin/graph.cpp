// SPDX-License-Identifier: BSD-3-Clause
// Uses are recorded twice. Those of the source decide errors, which so do not depend on -O.
// Those after optimising cover what the optimiser has made or merged.
#include "unit.h"

#include <llvm/ADT/SmallPtrSet.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/xxhash.h>

#include <cstdlib>

using namespace llvm;

namespace trellis
{
namespace
{

constexpr size_t label_length = 24;

// The C library's functions that are done with a callback when they return.
constexpr StringRef calls_back_at_once[] = {
	"bsearch",   "dl_iterate_phdr", "ftw",		"ftw64", "lfind",   "lsearch",
	"nftw",	     "nftw64",		"pthread_once", "qsort", "qsort_r", "scandir",
	"scandir64", "tdelete",		"tdestroy",	"tfind", "tsearch", "twalk",
};

bool is_bookkeeping(const GlobalValue &value)
{
	return value.getName().startswith("llvm.") || value.getSection() == "llvm.metadata";
}

// Why an untagged definition has to stay at level 0.
char pin_of(const GlobalValue &value)
{
	StringRef name = value.getName();

	if (value.isThreadLocal())
		return 't';
	if (value.hasCommonLinkage())
		return 'c';
	if (const auto *object = dyn_cast<GlobalObject>(&value); object && object->hasSection())
		return 's';
	if (const auto *variable = dyn_cast<GlobalVariable>(&value)) {
		if (variable->hasImplicitSection())
			return 's';
		if (name.startswith("_ZT"))
			return 'v';
	}
	return isa<GlobalIFunc>(value) ? 'u' : '-';
}

char kind_of(const GlobalValue &value)
{
	if (value.isDeclaration())
		return 'x';
	if (value.hasPrivateLinkage() && isa<GlobalVariable>(value))
		return 'k';
	return value.getValueType()->isFunctionTy() ? 'f' : 'd';
}

char section_of(const GlobalObject &object)
{
	const auto *variable = dyn_cast<GlobalVariable>(&object);

	if (!variable)
		return 't';
	if (variable->isConstant())
		return variable->getInitializer()->needsRelocation() ? 'o' : 'r';
	return variable->getInitializer()->isNullValue() ? 'b' : 'd';
}

const char *section_prefix(char section)
{
	switch (section) {
	case 't':
		return ".text";
	case 'r':
		return ".rodata";
	case 'o':
		return ".data.rel.ro";
	case 'b':
		return ".bss";
	default:
		return ".data";
	}
}

std::string label_of(const GlobalValue &value)
{
	const auto *variable = dyn_cast<GlobalVariable>(&value);
	const auto *text =
		variable ? dyn_cast<ConstantDataArray>(variable->getInitializer()) : nullptr;

	if (!text || !text->isCString())
		return "";
	return text->getAsCString().take_front(label_length).str();
}

// How `instruction` uses its operand, if that is a function: 'c' if no pointer outlives it.
char manner(const Instruction &instruction, const Use &operand)
{
	const auto *call = dyn_cast<CallBase>(&instruction);

	if (!call)
		return isa<CmpInst>(instruction) ? 'c' : 'p';
	if (call->isCallee(&operand))
		return 'c';

	StringRef callee = call->getCalledOperand()->stripPointerCasts()->getName();

	if (callee == "__cxa_atexit")
		return 'e';
	return is_contained(calls_back_at_once, callee) ? 'c' : 'p';
}

// A field holds no tab or newline, nor anything that the assembler would interpret.
std::string field(StringRef text)
{
	std::string plain;

	for (char c : text.ltrim('\1'))
		plain += (isPrint(c) || (c & 0x80)) && c != '"' && c != '\\' ? c : '?';
	return plain;
}

std::string level_field(int level)
{
	return level == untagged ? "-" : std::to_string(level);
}

} // namespace

unsigned Graph::index(StringRef name)
{
	auto [entry, added] = indices.try_emplace(name, nodes.size());

	if (added)
		nodes.emplace_back().name = name.str();
	return entry->second;
}

Graph::Node &Graph::node(StringRef name)
{
	return nodes[index(name)];
}

unsigned Graph::owner(const GlobalValue &value)
{
	StringRef name = value.getName();

	if (!name.consume_back(body_suffix))
		name.consume_back(entry_suffix);
	return index(name);
}

bool Graph::is_gate(const GlobalValue &value)
{
	return isa<Function>(value) && !value.getName().contains(body_suffix) &&
	       node(value.getName()).tag > 0;
}

void Graph::describe(const GlobalValue &value)
{
	Node &described = nodes[owner(value)];

	if (described.kind != 'x' || value.isDeclaration())
		return;
	described.kind = kind_of(value);
	if (value.hasLocalLinkage())
		described.binding = 'l';
	else if (!value.hasExternalLinkage())
		described.binding = value.hasAvailableExternallyLinkage() ? 'i' : 'w';
	if (described.pin == '-')
		described.pin = pin_of(value);
	if (described.kind == 'k')
		described.label = label_of(value);
}

void Graph::add_use(unsigned user, const Value *used, char how)
{
	SmallVector<const Value *, 8> pending{used};
	SmallPtrSet<const Value *, 8> seen;

	while (!pending.empty()) {
		const Value *next = pending.pop_back_val();

		if (const auto *global = dyn_cast<GlobalValue>(next)) {
			if (is_bookkeeping(*global))
				continue;

			bool data = !global->getValueType()->isFunctionTy();
			char kind = how == 'p' && data ? 'c' : how;
			unsigned target = owner(*global);
			char &recorded = nodes[user].uses[target];

			if (!recorded || (recorded == 'c' && kind != 'o'))
				recorded = kind;
		} else if (!isa<ConstantData, BlockAddress>(next) && seen.insert(next).second) {
			append_range(pending, cast<Constant>(next)->operand_values());
		}
	}
}

void Graph::add_uses(const GlobalValue &value, bool optimised)
{
	unsigned user = owner(value);

	// An initialiser, an aliasee or a personality.
	for (const Value *operand : value.operand_values())
		add_use(user, operand, optimised ? 'o' : isa<GlobalAlias>(value) ? 'c' : 'p');

	const auto *function = dyn_cast<Function>(&value);

	if (!function)
		return;
	for (const BasicBlock &block : *function)
		for (const Instruction &instruction : block)
			for (const Use &operand : instruction.operands())
				if (isa<Constant>(operand) && !isa<ConstantData>(operand))
					add_use(user, operand,
						optimised ? 'o' : manner(instruction, operand));
}

void Graph::record_source(Module &module)
{
	for (GlobalValue &value : module.global_values())
		if (!value.hasName())
			value.setName("unnamed");
	for (GlobalValue &value : module.global_values()) {
		if (!is_bookkeeping(value)) {
			describe(value);
			add_uses(value, false);
		} else if (value.hasAppendingLinkage() &&
			   value.getName() != "llvm.global.annotations") {
			// Constructors, destructors and what is marked used: the loader's, or
			// assembly's.
			unsigned system = index("");

			nodes[system].kind = 'r';
			add_use(system, value.getOperand(0), 'c');
		}
	}
	for (const auto &[name, level] : declared_levels())
		node(name).declared = level;
}

void Graph::record_optimised(Module &module)
{
	for (GlobalValue &value : module.global_values())
		if (!value.hasName())
			value.setName("unnamed");
	for (GlobalValue &value : module.global_values()) {
		if (is_bookkeeping(value) || is_gate(value))
			continue;
		describe(value);
		add_uses(value, true);

		Node &placed = nodes[owner(value)];
		auto *object = dyn_cast<GlobalObject>(&value);

		if (object && !value.isDeclarationForLinker() && !isa<GlobalIFunc>(value) &&
		    (placed.tag > 0 || (placed.pin == '-' && !object->hasSection())))
			placed.section = section_of(*object);
	}
}

std::string Graph::text() const
{
	std::string lines;

	for (const Node &each : nodes) {
		lines += {each.kind, each.binding, each.pin, each.section};
		lines += "\\t" + level_field(each.tag) + "\\t" + level_field(each.declared);
		lines += "\\t" + field(each.name) + "\\t" + field(each.label) + "\\t";
		for (auto [target, how] : each.uses)
			lines += how + std::to_string(target) + " ";
		for (const std::string &constant : each.constants)
			lines += "\\t" + field(constant);
		lines += "\\n";
	}
	return lines;
}

void Graph::emit(Module &module)
{
	std::string lines = text();
	std::string source = field(module.getSourceFileName());
	// Files with one identity have one graph, and so the same levels.
	std::string identity = utohexstr(xxHash64(source + lines), true);

	for (GlobalObject &object : module.global_objects()) {
		if (is_bookkeeping(object) || is_gate(object) || object.isDeclaration())
			continue;

		unsigned place = owner(object);

		if (nodes[place].section != '-')
			object.setSection(section_prefix(nodes[place].section) +
					  (".trellis." + identity) + "." + std::to_string(place));
	}
	module.appendModuleInlineAsm(".pushsection .trellis.graph,\"\",%progbits\n"
				     ".ascii \"trellis-graph\\t1\\t" +
				     identity + "\\t" + order_text() + "\\t" +
				     (std::getenv("KEEL_TRELLIS_MALLOC") ? "malloc" : "-") + "\\t" +
				     source + "\\n" + lines + "\"\n.popsection");
}

} // namespace trellis
