/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * The rights that are due to a process, which any of its components stands for. The context manager
 * and `keel caps plan` both ask here.
 */
#ifndef KEEL_ENTITLEMENT_H
#define KEEL_ENTITLEMENT_H

#include <stdint.h>

#include "../package-manager/record.h"
#include "table.h"

uint32_t rights_to_system_service(const struct record *app, const struct component *process,
				  const struct system_service *service);
/* `service` is a component of `owner`. A bit for each enum guard. */
uint32_t rights_to_component(const struct record *app, const struct component *process,
			     const struct record *owner, const struct component *service);

#endif
