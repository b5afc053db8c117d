/* SPDX-License-Identifier: BSD-3-Clause */
/* All that the vault asks of the policy. Domains and labels are SIDs, and 0 is allowed nothing. */
#ifndef VAULT_CEILING_H
#define VAULT_CEILING_H

#include "space.h"

uint32_t space_domain(const struct space *space);
bool domain_may_manage(uint32_t domain);
bool domains_share_app(uint32_t one, uint32_t other);
/* Equal for the domains of one app, which so share a quota, and seldom for others. */
uint32_t domain_app(uint32_t domain);

uint32_t ceiling_of(uint32_t domain, uint32_t label);
/* Changes whenever a ceiling may have. */
uint32_t ceiling_generation(void);

#endif
