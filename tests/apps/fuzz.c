// SPDX-License-Identifier: BSD-3-Clause
/*
 * fuzz BASE PACKAGE SYSTEM SEED ROUNDS: damages one file of a sound package at a time, or the
 * package itself, and reads it as the installer does. Prints how many were accepted and refused.
 */
#include <err.h>
#include <stdlib.h>

#include "../../userspace/module/memory.h"
#include "../../userspace/package-manager/package.h"

#define GROWTH_MAX 4096
#define PIECE_MAX 96
#define TARGETS (MODULE_FILES + 2)
#define TARGET_MANIFEST MODULE_FILES
#define TARGET_PACKAGE (MODULE_FILES + 1)

static size_t below(size_t limit)
{
	return limit ? (size_t)random() % limit : 0;
}

static size_t word_start(const struct source *source)
{
	size_t at = below(source->size);

	while (at && !strchr(" \n(\"=", source->text[at - 1]))
		at--;
	return at;
}

/* Puts `length` bytes in the place of `removed`. */
static void splice_in(struct source *source, size_t at, size_t removed, const char *bytes,
		      size_t length)
{
	char *text = allocate(source->size - removed + length + 1);

	memcpy(mempcpy(mempcpy(text, source->text, at), bytes, length), source->text + at + removed,
	       source->size - at - removed);
	source->text = text;
	source->size += length - removed;
}

static void damage(struct source *source)
{
	static const char *const words[] = {
		"(",	 ")",	  "\"", "\r",	 "\n", ";", "#",	  ".",
		"*",	 "..",	  "/",	"=",	 "<",  "&", "self",	  "\xef\xbb\xbf",
		"(all)", "(.*)+", "-d", "tmpfs", "[",  ":", "4294967296", "${applicationId}",
	};
	size_t at = word_start(source), from = word_start(source);
	size_t word_length = strcspn(source->text + at, " \n)\"");
	const char *word = words[below(sizeof(words) / sizeof(*words))];
	size_t length = below(GROWTH_MAX);
	char byte = (char)random();

	switch (below(7)) {
	case 0:
		splice_in(source, below(source->size), source->size != 0, &byte, 1);
		break;
	case 1:
		splice_in(source, at, below(2) * word_length, word, strlen(word));
		break;
	case 2:
		splice_in(source, at, below(source->size - at) % PIECE_MAX, "", 0);
		break;
	case 3:
		splice_in(source, at, 0, memset(allocate(length), source->text[from], length),
			  length);
		break;
	case 4:
		splice_in(source, at, source->size - at, "", 0);
		break;
	case 5:
		splice_in(source, at, 0, source->text + from, strcspn(source->text + from, "\n"));
		break;
	default:
		splice_in(source, at, word_length, source->text + from,
			  strcspn(source->text + from, " \n)\""));
	}
}

static bool take(const struct package *package, const char *path, struct source *source, bool harm)
{
	if (!package_source(package, path, source))
		return false;
	for (size_t count = harm ? 1 + below(2) : 0; count; count--)
		damage(source);
	return true;
}

static bool read_package(char **argv, struct base_policy *base, unsigned int target)
{
	struct app_module module = {0};
	struct package package;
	struct manifest manifest;
	struct source source;
	struct record record;

	if (!package_read(&package, argv[2]))
		errx(EXIT_FAILURE, "%s", problem_text());
	if (target == TARGET_PACKAGE) {
		damage(&package.source);
		if (!package_parse(&package))
			return false;
	}
	for (enum module_file file = 0; file < MODULE_FILES; file++)
		if (!take(&package, format_text("policy/%s", module_file_names[file]),
			  &module.sources[file], target == file))
			return false;
	if (!take(&package, MANIFEST_NAME, &source, target == TARGET_MANIFEST) ||
	    !manifest_parse(&manifest, &source) || !app_module_compile(&module, base))
		return false;
	file_contexts_lookup(module.file_lines, "notes/aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa/b.txt", 0);
	return plan_app(&record, &manifest, &module, &package.certificate, argv[3], APP_UID_FIRST);
}

int main(int argc, char **argv)
{
	unsigned long counts[TARGETS][2] = {0};

	if (argc != 6)
		errx(EXIT_FAILURE, "usage: fuzz BASE PACKAGE SYSTEM SEED ROUNDS");
	srandom((unsigned int)strtoul(argv[4], NULL, 10));

	struct base_policy *base = base_open(argv[1]);

	if (!base)
		errx(EXIT_FAILURE, "%s", problem_text());
	for (unsigned long round = strtoul(argv[5], NULL, 10); round; round--) {
		problem = (struct problem){0};

		bool accepted = read_package(argv, base, round % TARGETS);

		/* The compiler must find, with a line, whatever the monitor would refuse. */
		if (!accepted && (!problem.file || strstr(problem.reason, "monitor would refuse")))
			errx(EXIT_FAILURE, "round %lu: %s", round, problem_text());
		counts[round % TARGETS][accepted]++;
		release_memory();
	}
	for (unsigned int target = 0; target < TARGETS; target++)
		printf("%lu %lu\n", counts[target][true], counts[target][false]);
	return EXIT_SUCCESS;
}
