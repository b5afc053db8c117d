/* SPDX-License-Identifier: BSD-3-Clause */
/* An XML document as a tree of elements. Text and comments are dropped. */
#ifndef KEEL_XML_H
#define KEEL_XML_H

#include "source.h"

#define XML_DEPTH_MAX 32

struct xml {
	const char *name;
	const char **attributes; /* name, value, ..., NULL; a name in a namespace is "URI name" */
	unsigned int line;
	struct xml *parent, *first, *last, *next;
};

/* Refuses a root element that is not called `root`. */
const struct xml *xml_parse(const struct source *source, const char *root);
const char *xml_attribute(const struct xml *element, const char *name);
bool xml_is(const struct xml *element, const char *name);

#endif
