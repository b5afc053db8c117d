// SPDX-License-Identifier: BSD-3-Clause
// C++ across levels, built with -ftrellis-malloc.
#include "probe.h"

#include <stdexcept>
#include <string>
#include <vector>

namespace
{

LEFT int secret = 42;
const void *secret_address;
std::vector<int> destroyed_at;

struct Witness {
	~Witness()
	{
		destroyed_at.push_back(trellis_current_level());
	}
};

struct Failure : std::runtime_error {
	using std::runtime_error::runtime_error;
};

LEFT void fail_on_the_left()
{
	Witness witness;

	secret_address = &secret;
	throw Failure("from the left");
}

RIGHT void fail_by_way_of_the_right()
{
	Witness witness;

	fail_on_the_left();
}

STAFF bool catch_at_staff()
{
	try {
		fail_on_the_left();
	} catch (const Failure &) {
		return trellis_current_level() == 1 && !is_mapped(secret_address);
	}
	return false;
}

void exceptions()
{
	destroyed_at.reserve(4);
	for (int i = 0; i < 70; i++) {
		destroyed_at.clear();
		try {
			Witness witness;

			fail_by_way_of_the_right();
			EXPECT(!"it returned");
		} catch (const std::exception &caught) {
			EXPECT(caught.what() == std::string("from the left"));
			EXPECT(trellis_current_level() == 0 && !is_mapped(secret_address));
		}
		EXPECT((destroyed_at == std::vector<int>{2, 3, 0}));
	}
	EXPECT(catch_at_staff());
}

struct Role {
	virtual ~Role() = default;
	virtual std::string describe(std::string prefix) const = 0;
};

struct Administrator : Role {
	LEFT std::string describe(std::string prefix) const override
	{
		return prefix + std::to_string(secret);
	}
};

template <typename Number> LEFT Number scaled(Number factor)
{
	return factor * secret;
}

LEFT std::vector<int> *make_list()
{
	return new std::vector<int>(100, secret);
}

LEFT const void *drop_list(std::vector<int> *list)
{
	const void *elements = list->data();

	EXPECT(list->back() == 42);
	delete list;
	return elements;
}

void classes()
{
	Administrator administrator;
	const Role *volatile role = &administrator;
	auto lambda = [](int add) LEFT { return secret + add; };

	EXPECT(role->describe("is ") == "is 42");
	EXPECT(scaled(2) == 84 && scaled(0.5) == 21 && lambda(1) == 43);

	std::vector<int> *list = make_list();

	EXPECT(!is_mapped(list) && !is_mapped(drop_list(list)));
}

} // namespace

int main(int count, char **words)
{
	static const test_case cases[] = {{"exceptions", exceptions}, {"classes", classes}, {}};

	return run_cases(cases, count, words);
}
