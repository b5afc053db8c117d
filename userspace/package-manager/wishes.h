/* SPDX-License-Identifier: BSD-3-Clause */
/* The <uses-permission> elements of one <manifest>, <application> or component. */
#ifndef KEEL_WISHES_H
#define KEEL_WISHES_H

#include "attribute.h"

/* Every permission that such an element names. A wish knows it by its place here. */
struct mentions {
	struct permission *at[PERMISSIONS_MAX];
	unsigned int count;
};

struct wishes {
	const struct wishes *outer; /* NULL for the manifest's */
	bool is_whole;		    /* it takes the place of the outer list */
	bool asks[PERMISSIONS_MAX];
	bool removes[PERMISSIONS_MAX];
};

bool is_uses_permission(const struct xml *element);
bool wishes_read(struct wishes *wishes, struct mentions *mentions, const struct document *document,
		 const struct xml *element);
bool wishes_include(const struct wishes *wishes, unsigned int place);

#endif
