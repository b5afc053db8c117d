// SPDX-License-Identifier: BSD-3-Clause
#include "wishes.h"

#include "../module/memory.h"

#define API_LEVEL 28 /* Android 9 */

bool is_uses_permission(const struct xml *element)
{
	return xml_is(element, "uses-permission") || xml_is(element, "uses-permission-sdk-23") ||
	       xml_is(element, "uses-permission-sdk-m");
}

static bool mention(struct mentions *mentions, const struct document *document,
		    const struct xml *element, unsigned int *place)
{
	const char *name = "";

	if (!read_name(document, element, ANDROID("name"), ".-", &name))
		return false;
	for (*place = 0; *place < mentions->count; ++*place)
		if (strcmp(mentions->at[*place]->name, name) == 0)
			return true;
	if (mentions->count == PERMISSIONS_MAX)
		return refuse(document->source, element->line,
			      "more permissions than the limit of %d", PERMISSIONS_MAX);

	struct permission *permission = allocate(sizeof(*permission));

	*permission = (struct permission){
		.name = name, .source = document->source, .line = element->line};
	mentions->at[mentions->count++] = permission;
	return true;
}

bool wishes_read(struct wishes *wishes, struct mentions *mentions, const struct document *document,
		 const struct xml *element)
{
	unsigned int place = 0, newest = API_LEVEL;

	if (is_marked(element, "removeAll")) {
		memset(wishes->asks, 0, sizeof(wishes->asks));
		wishes->is_whole = true;
		return true;
	}
	if (!mention(mentions, document, element, &place) ||
	    !read_number(document, element, ANDROID("maxSdkVersion"), &newest))
		return false;
	if (is_marked(element, "remove")) {
		wishes->removes[place] = true;
	} else {
		wishes->asks[place] |= newest >= API_LEVEL;
		wishes->is_whole = true;
	}
	return true;
}

/* The innermost list decides, and a removal holds for all that lies within its element. */
bool wishes_include(const struct wishes *wishes, unsigned int place)
{
	const struct wishes *list = NULL;

	for (; wishes; wishes = wishes->outer) {
		if (wishes->removes[place])
			return false;
		if (!list && wishes->is_whole)
			list = wishes;
	}
	return list && list->asks[place];
}
