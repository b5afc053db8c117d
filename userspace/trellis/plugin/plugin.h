// SPDX-License-Identifier: BSD-3-Clause
// What the plugin's Clang half and its LLVM half share. They run in one process.
#pragma once

#include <map>
#include <string>

namespace trellis
{

constexpr int untagged = -1;

// Annotations, which carry what the front end knows into the IR.
constexpr char level_note[] = "trellis.level:";	      // then the level
constexpr char constant_note[] = "trellis.constant:"; // then a level, a space and a name

// The order, as `keel cc` passes it: "NAME:MASK,..." with bit n set if level n is at or below.
const char *order_text();
int level_count();
bool dominates(int high, int low);
std::string describe(int level);

// Tags by symbol. The IR keeps no annotation of a mere declaration.
std::map<std::string, int> &declared_levels();

} // namespace trellis
