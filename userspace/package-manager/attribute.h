/* SPDX-License-Identifier: BSD-3-Clause */
/* The attributes of a manifest's elements. Each reader leaves its result alone if one is absent. */
#ifndef KEEL_ATTRIBUTE_H
#define KEEL_ATTRIBUTE_H

#include "../module/xml.h"
#include "manifest.h"

#define ANDROID(name) "http://schemas.android.com/apk/res/android " name
#define TOOLS(name) "http://schemas.android.com/tools " name

struct document {
	const struct source *source;
	const char *package; /* what ${applicationId} stands for */
};

bool read_optional_name(const struct document *document, const struct xml *element,
			const char *attribute, const char *punctuation, const char **value);
/* The same, but refuses an absent one. */
bool read_name(const struct document *document, const struct xml *element, const char *attribute,
	       const char *punctuation, const char **value);
bool read_number(const struct document *document, const struct xml *element, const char *attribute,
		 unsigned int *number);
bool read_flag(const struct document *document, const struct xml *element, const char *attribute,
	       bool *flag);
bool read_protection(const struct document *document, const struct xml *element,
		     enum protection *protection);
/* Whether tools:node, which directs Android's manifest merger, is `action`. */
bool is_marked(const struct xml *element, const char *action);

#endif
