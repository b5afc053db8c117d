// SPDX-License-Identifier: BSD-3-Clause
// One file's IR on its way through the optimiser.
#pragma once

#include "plugin.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringRef.h>

#include <set>
#include <vector>

namespace llvm
{
class Function;
class GlobalValue;
class Module;
class Value;
} // namespace llvm

namespace trellis
{

// A tagged function's body and the entry that unpacks its arguments are its name with these.
constexpr char body_suffix[] = ".trellis";
constexpr char entry_suffix[] = ".trellis.entry";

// Who uses what. tools/keel/trellis/graph.py reads it, and gives the format.
class Graph
{
      public:
	struct Node {
		std::string name;
		char kind = 'x';
		char binding = 'g';
		char pin = '-';
		char section = '-';
		int tag = untagged;
		int declared = untagged;
		std::string label;
		std::set<std::string> constants;
		std::map<unsigned, char> uses;
	};

	Node &node(llvm::StringRef name);
	void record_source(llvm::Module &module);
	void record_optimised(llvm::Module &module);
	// Gives each definition a section of its own, for the linker to place, and adds the graph.
	void emit(llvm::Module &module);

      private:
	unsigned index(llvm::StringRef name);
	unsigned owner(const llvm::GlobalValue &value);
	bool is_gate(const llvm::GlobalValue &value);
	void describe(const llvm::GlobalValue &value);
	void add_use(unsigned user, const llvm::Value *used, char how);
	void add_uses(const llvm::GlobalValue &value, bool optimised);
	std::string text() const;

	std::vector<Node> nodes;
	llvm::StringMap<unsigned> indices;
};

// Puts a gate in the place of a tagged function, which becomes the body.
void add_gate(llvm::Function &body, int level);

// Moves the constants that the back end would pool into variables.
void unpool_constants(llvm::Function &function);

class Unit
{
      public:
	void before_optimising(llvm::Module &module);
	void after_optimising(llvm::Module &module);

      private:
	void take_annotations(llvm::Module &module);

	Graph graph;
	bool has_tags = false;
	std::vector<std::string> constants; // tagged, and variables for the optimiser's time
	std::vector<std::string> bodies;
};

} // namespace trellis
