# SPDX-License-Identifier: BSD-3-Clause
"""Faults that a target must find from its seeds alone, and words that its verdict must have."""

import pytest

from fuzz import runner
from fuzz.build import Fault
from fuzz.catalogue import TARGETS

INPUTS_MAX = 500_000

FAULTS = {
    "hidden-memory": (
        *("core", "R1: "),
        Fault("monitor/core/frame.c", "? KEEL_MONITOR_MEMORY : KEEL_OK", "? KEEL_OK : KEEL_OK"),
    ),
    "stale-table": (
        *("core", "R2: "),
        Fault("monitor/core/pool.c", "bool stale = state != FRAME_FREE;", "bool stale = false;"),
    ),
    "stale-link": (
        *("core", "R2: "),
        Fault("monitor/core/pool.c", "if (!joining)", "if (false)"),
    ),
    "stale-asid": (
        *("core-armv7", "R3: "),
        Fault("monitor/core/space.c", "arch_flush_asid(space->asid);", ""),
    ),
    "unpinned-text": (
        *("core", "R4: "),
        Fault("monitor/core/table.c", "else if (is_pinned(old, table))", "else if (false)"),
    ),
    "user-maps-tables": (
        *("core", "R5: "),
        Fault("monitor/core/table.c", "if (!frame_is_published(state))", "if (false)"),
    ),
    "leaked-count": (
        *("core-long", "disagreements"),
        Fault("monitor/core/table.c", "put_frames(desc_address(removed), leaf_size(table));", ";"),
    ),
    "kernels-entry-point": (
        *("core", "R6: "),
        Fault("monitor/core/firmware.c", "entry[0] = (uintptr_t)arch_cpu_entry_point();", ""),
    ),
    "long-buffer": (
        *("core", "R7: "),
        Fault(
            "monitor/core/optee.c", "parameter->address, parameter->size)", "parameter->address, 0)"
        ),
    ),
    "uncached-ram": (
        *("lock", "another memory type"),
        Fault("monitor/core/lock.c", "if (linear || image)", "if (false)"),
    ),
    "borrowed-in-use": (
        *("services", "R2: |disagreements"),
        Fault("monitor/levels/realm.c", "!(state & FRAME_LINKED) && pool_table", "pool_table"),
    ),
    "any-setcon": (
        *("selinux", "R8: "),
        Fault("monitor/selinux/domains.c", 'allows(from, to, "process", "dyntransition")', "true"),
    ),
    "unsigned-update": (
        *("selinux", "R9: "),
        Fault("monitor/selinux/load.c", "return KEEL_POLICY_BAD_SIGNATURE;", ";"),
    ),
    "rolled-back": (
        *("selinux", "R9: "),
        Fault("monitor/selinux/load.c", "return KEEL_POLICY_ROLLED_BACK;", ";"),
    ),
    "no-ceiling": (
        *("vault", "verdict.refusals"),
        Fault("capability-vault/give.c", "? KEEL_ABOVE_CEILING : KEEL_OK", "? KEEL_OK : KEEL_OK"),
    ),
    "stale-sealed-page": (
        *("levels", r"cpus\[cpu\].cached"),
        Fault("monitor/levels/zones.c", "arch_flush_asid(space->asid);", ""),
    ),
    "unlisted-code": (
        *("code", "R4: "),
        Fault("monitor/code/load.c", "return KEEL_CODE_NOT_LISTED;", "return KEEL_OK;"),
    ),
    "unscanned-code": (
        *("kernel-module", "R4: "),
        Fault("monitor/code/text.c", "!arch_allows_code(word, next)", "false"),
    ),
    "reservation-ignored": (
        *("device-tree", "R1: "),
        Fault(
            "monitor/arch/arm/machine.c",
            "add_regions(tree, parent, node, &machine->occupied, false);",
            "",
        ),
    ),
    "any-denied-count": (
        *("manifest", "runtime error|Sanitizer|R1: "),
        Fault("monitor/arch/arm/boot.c", "manifest.denied_count <= MANIFEST_DENIED_MAX", "true"),
    ),
    "long-section": (
        *("policy-image", "AddressSanitizer"),
        Fault("monitor/policy/image.c", "size > header->size - offset ||", ""),
    ),
    "module-widens": (
        *("app-module", "most.decision.allowed"),
        Fault(
            "monitor/policy/engine.c",
            "decision->allowed = bounds_allow(policy, &parties, class, decision->allowed);",
            "decision->allowed |= policy->modules != 0;",
        ),
    ),
    "overlapping-zones": (
        *("layout", "R11: "),
        Fault("monitor/levels/realm.c", "zone->first < free ||", ""),
    ),
    "any-levels": (
        *("level-metadata", "runtime error|Sanitizer"),
        Fault("userspace/trellis/runtime/start.c", "|| metadata->levels >> KEEL_LEVELS", ""),
    ),
}


def expect_found(name, folder):
    target, verdict, fault = FAULTS[name]
    with pytest.raises(runner.FindingError, match=verdict):
        runner.fuzz(TARGETS[target], folder / "corpus", INPUTS_MAX, seed=1, fault=fault)
    assert list(folder.glob("corpus-crash-*"))
