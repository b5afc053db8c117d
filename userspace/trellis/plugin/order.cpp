// SPDX-License-Identifier: BSD-3-Clause
// The order of the levels, which the driver has checked.
#include "plugin.h"

#include <cstdlib>
#include <cstring>
#include <vector>

namespace trellis
{
namespace
{

struct Level {
	std::string name;
	unsigned long reach;
};

std::vector<Level> parse(const char *text)
{
	std::vector<Level> levels;

	while (const char *colon = std::strchr(text, ':')) {
		char *end;

		levels.push_back({std::string(text, colon), std::strtoul(colon + 1, &end, 10)});
		text = *end ? end + 1 : end;
	}
	return levels;
}

const std::vector<Level> &levels()
{
	static const std::vector<Level> parsed = parse(order_text());

	return parsed;
}

} // namespace

const char *order_text()
{
	const char *text = std::getenv("KEEL_TRELLIS_ORDER");

	return text ? text : ":1";
}

int level_count()
{
	return static_cast<int>(levels().size());
}

bool dominates(int high, int low)
{
	return levels()[high].reach >> low & 1;
}

std::string describe(int level)
{
	const std::string &name = levels()[level].name;

	return "level " + std::to_string(level) + (name.empty() ? "" : " (" + name + ")");
}

std::map<std::string, int> &declared_levels()
{
	static std::map<std::string, int> declared;

	return declared;
}

} // namespace trellis
