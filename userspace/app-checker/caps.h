/* SPDX-License-Identifier: BSD-3-Clause */
/* What `keel caps plan` reports. */
#ifndef KEEL_CAPS_H
#define KEEL_CAPS_H

#include <stdbool.h>

/* MANIFEST OVERLAY PACKAGE PERMISSIONS SERVICES SEINFO, with "" for no overlay or package */
#define CAPS_OPERANDS 6

bool plan_caps(char **operands);

#endif
