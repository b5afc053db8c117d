// SPDX-License-Identifier: BSD-3-Clause
#include "base_policy.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../../monitor/policy/engine.h"
#include "../../monitor/policy/image.h"

#define SLOTS 2 /* the engine keeps one free */

struct base_policy {
	struct policy policy;
	struct module modules[SLOTS];
};

static const char *meaning(enum policy_fault fault)
{
#define FAULT_MEANING(name, meaning) [name] = (meaning),
	static const char *const meanings[] = {POLICY_FAULTS(FAULT_MEANING)};

	return meanings[fault];
}

static bool map_image(struct base_policy *base, const struct source *source, int file)
{
	struct stat status;

	if (file < 0 || fstat(file, &status) != 0)
		return refuse(source, 0, "cannot open it: %s", strerror(errno));

	size_t size = (size_t)status.st_size;
	const struct image_header *header = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
	enum policy_fault fault = POLICY_BAD_MAGIC;

	if (header != MAP_FAILED) {
		/* A signature may follow the image. */
		if (size >= sizeof(*header) && header->size >= sizeof(*header) &&
		    header->size < size)
			size = header->size;
		fault = policy_open(&base->policy, header, size, base->modules, SLOTS);
	}
	return fault == POLICY_OK ||
	       refuse(source, 0, "%s; make a policy image with `keel policy compile`",
		      meaning(fault));
}

struct base_policy *base_open(const char *path)
{
	static struct base_policy base;
	int file = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	bool mapped = map_image(&base, &(struct source){.name = path}, file);

	if (file >= 0)
		close(file);
	return mapped ? &base : NULL;
}

bool base_has_type(const struct base_policy *base, const char *name)
{
	return image_symbol(&base->policy, SYMBOL_TYPE, name, strlen(name)) != 0;
}

bool base_has_class(const struct base_policy *base, const char *name)
{
	return policy_class(&base->policy, name, strlen(name)) != 0;
}

bool base_has_permission(const struct base_policy *base, const char *class_name, const char *name)
{
	uint32_t number = policy_class(&base->policy, class_name, strlen(class_name));

	return policy_permission(&base->policy, number, name, strlen(name)) != 0;
}

const char *base_objection(struct base_policy *base, const struct keel_module_header *image)
{
	enum policy_fault fault = module_add(&base->policy, image, image->size);
	const char *package =
		(const char *)image + image->size - image->names_size + image->package;

	if (fault == POLICY_OK)
		fault = module_remove(&base->policy, package, strlen(package));
	return fault == POLICY_OK ? NULL : meaning(fault);
}
