// SPDX-License-Identifier: BSD-3-Clause
/* Loads a library with levels too late for them to be sealed. Link it with -rdynamic. */
#include <dlfcn.h>
#include <stdio.h>

__attribute__((trellis_level(1))) void raised(void)
{
}

int main(int count, char **words)
{
	puts(count == 2 && dlopen(words[1], RTLD_NOW) ? "loaded" : dlerror());
	return 0;
}
