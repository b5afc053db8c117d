// SPDX-License-Identifier: BSD-3-Clause
/* Prints what pm's own readers find in a package, then the record of an app in this folder. */
#include "../../userspace/package-manager/package.h"

#undef APPS_FOLDER
#define APPS_FOLDER "."

#include "../../userspace/package-manager/record.c" /* NOLINT(bugprone-suspicious-include) */

int main(int argc, char **argv)
{
	struct package package;
	struct record record;

	if (argc != 3)
		return 2;
	if (!package_read(&package, argv[1]) || !record_find(&record, argv[2], NULL)) {
		puts(problem_text());
		return 1;
	}
	for (const struct packed_file *file = package.files;
	     file < package.files + package.file_count; file++)
		printf("%s%s\n", file->path, file->executable ? " runs" : "");
	printf("%zu bytes of signature\n", package.source.size - package.signed_size);
	record_write(&record, stdout);
	return 0;
}
