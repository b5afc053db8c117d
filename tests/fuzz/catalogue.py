# SPDX-License-Identifier: BSD-3-Clause
"""Each target: what it is built from, and how long it runs."""

import functools
import re
from dataclasses import dataclass, replace

from fuzz.build import GUIDED, GUIDED_BY_COMPARISONS, HERE, TESTS, Part, files
from keel import kernel, monitor
from keel.paths import SOURCE_ROOT
from keel.policy import build as policy

STEP_SIZE = 16  # as in steps.c


@dataclass(frozen=True)
class Target:
    name: str
    long_run: int  # inputs in `make fuzz`
    short_run: int  # and in `make test`
    steps: int = 0  # the most that an input has; 0 for a parser's target
    shortens: bool = True  # libFuzzer prefers a shorter input that covers as much

    @property
    def program(self):
        return _programs()[self.name]


TARGETS = {
    target.name: target
    for target in [
        Target("core", 8_000_000, 20_000, steps=13),
        Target("core-armv7", 2_000_000, 10_000, steps=13),
        Target("core-long", 500_000, 1000, steps=64, shortens=False),
        Target("lock", 200_000, 3000, steps=16),
        Target("services", 600_000, 4000, steps=24),
        Target("levels", 300_000, 2000, steps=24),
        Target("vault", 300_000, 2000, steps=24),
        Target("selinux", 100_000, 1000, steps=16),
        Target("code", 200_000, 1000, steps=16),
        Target("kernel-module", 500_000, 3000),
        Target("device-tree", 600_000, 4000),
        Target("manifest", 300_000, 2000),
        Target("policy-image", 300_000, 3000),
        Target("app-module", 500_000, 3000),
        Target("layout", 500_000, 4000),
        Target("level-metadata", 1_000_000, 10_000),
    ]
}


_SERVICES = tuple((SOURCE_ROOT / "monitor" / name).resolve() for name in monitor.PORTABLE[1:])
_HEADERS = (HERE, *TESTS, *_SERVICES)
_ARM = files("monitor/arch/arm")


def _model(name, *patterns, also=()):
    """Code that judges. The folders of its sources are where its headers are."""
    sources = files(*patterns)
    folders = dict.fromkeys([*(source.parent for source in sources), *_HEADERS, *also])
    return Part(name, sources, tuple(folders))


def _scanner():
    """ARMv7's, which is plain C."""
    return Part("scanner", files("monitor/arch/armv7/scan.c"), _ARM)


def _library(name, sources, folders, guide=None, flags=()):
    return Part(name, tuple(sources), tuple(folders), ("-w", *flags), guide)


def _bearssl():
    root = monitor.bearssl_source()
    names = re.findall(r"(?m)^\w+/\w+", (policy.MONITOR / "services/bearssl.txt").read_text())
    names += ["ec/ecdsa_i31_sign_raw", "int/i31_decred", "mac/hmac", "rand/hmac_drbg"]
    return _library("bearssl", (root / f"src/{n}.c" for n in sorted(set(names))), [root / "src"])


def _boot_parts():
    libfdt = kernel.kernel_source() / "scripts/dtc/libfdt"
    folders = (HERE / "boot", *_ARM, libfdt, *_HEADERS)
    names = ("fdt.c", "fdt_ro.c", "fdt_rw.c", "fdt_wip.c", "fdt_addresses.c")
    header = ("-include", "fdt_header.h")
    own = files("monitor/arch/arm/boot.c", "monitor/arch/arm/machine.c")
    return [
        Part("boot", own, folders, guide=GUIDED_BY_COMPARISONS),
        _library("libfdt", (libfdt / n for n in names), folders, GUIDED_BY_COMPARISONS, header),
        Part("board", files("tests/fuzz/boot/*.c"), folders),
    ]


def _for_armv7(part):
    return replace(part, name=f"{part.name}-armv7", flags=(*part.flags, "-DHOST_ARMV7"))


def _trellis_start():
    """Its start() is called by the target, and not before main()."""
    flags = ("-Ddl_iterate_phdr=each_object", '-Dsection(name)=section("trellis_start")')
    folders = files("userspace/trellis/runtime", "userspace/trellis/include")
    start = files("userspace/trellis/runtime/start.c")
    return Part("trellis", start, folders, flags, GUIDED_BY_COMPARISONS)


@functools.cache
def _programs():
    """Each target's parts, and its flags for the linker."""

    def under_test(name, *patterns, guide=GUIDED):
        return Part(name, files(*patterns), _SERVICES, guide=guide)

    def target(name, *folders):
        source = files(f"tests/fuzz/targets/{name}.c")
        return Part(f"target-{name}", source, (*folders, *_HEADERS))

    engine_sources = tuple(policy.engine_sources())
    core = [under_test("core", "monitor/core/*.c"), _model("host", "monitor/arch/host/*.c")]
    core += [_model("dispatcher", "tests/fuzz/dispatcher.c")]
    engine = Part("engine", engine_sources, guide=GUIDED_BY_COMPARISONS, folders=_SERVICES)
    levels = [under_test("levels", "monitor/levels/*.c"), _bearssl()]
    levels += [under_test("signature", "monitor/services/signature.c")]
    vault = under_test("vault", "capability-vault/*.c")
    ceiling = SOURCE_ROOT / "capability-vault/ceiling.c"
    vault = replace(vault, sources=tuple(path for path in vault.sources if path != ceiling))
    rest = ("monitor/selinux/*.c", "monitor/services/dispatch.c", "capability-vault/ceiling.c")
    whole = [*core, *levels, vault, engine, under_test("selinux", *rest)]
    whole += [under_test("code", "monitor/code/*.c", guide=GUIDED_BY_COMPARISONS)]
    with_code = [*whole, _scanner(), _model("modules", "tests/code/machine.c", also=_ARM)]
    whole += [_model("no-scanner", "tests/selinux/no_scanner.c")]

    # The audit has its own copies of what it calls, so it adds nothing to the core's coverage.
    audited = files("monitor/testing/audit.c", "monitor/core/walk.c", "monitor/core/frame.c")
    oracle = [Part("audit", audited, TESTS, exports="audit_tables")]
    oracle += [_model("oracle", *(f"tests/monitor/{n}.c" for n in ("calls", "kernel", "oracle")))]
    steps = _model("steps", "tests/fuzz/steps.c")
    players = ("tests/monitor/adversary.c", "tests/monitor/secure_world.c", "tests/fuzz/game.c")
    game = [*oracle, steps, _model("game", *players)]
    alone = [*core, *game, _model("no-services", "tests/monitor/no_services.c")]
    realms = [*core, *levels, *oracle]
    realms += [_model("realms", "tests/levels/machine.c", "tests/levels/model.c")]
    stores = _model("store-audit", "tests/vault/store_audit.c")
    world = _model("world", *(f"tests/vault/{n}.c" for n in ("world", "reference", "model")))
    hostile = _model("hostile", "tests/selinux/machine.c", "tests/selinux/hostile.c")
    engine_use = _model("engine-use", "tests/fuzz/engine_use.c")
    boot, trellis = _boot_parts(), _trellis_start()
    notes = replace(target("level_metadata"), folders=(*trellis.folders, HERE, *TESTS))

    calls = ["-Wl,--wrap=monitor_call,--wrap=firmware_call"]
    boots = [*calls, "-Wl,--defsym=manifest=given_manifest"]
    return {
        "core": ([*alone, target("core")], calls),
        "core-armv7": ([_for_armv7(part) for part in [*alone, target("core")]], calls),
        "core-long": ([*alone, target("core")], calls),
        "lock": ([*alone, target("lock")], calls),
        "services": ([*whole, *game, stores, target("services", *stores.folders)], calls),
        "levels": ([*realms, steps, target("levels", *realms[-1].folders)], calls),
        "vault": (
            [vault, world, stores, steps, target("vault", *world.folders)],
            ["-Wl,--wrap=vault_call,--wrap=vault_send"],
        ),
        "selinux": ([*whole, hostile, steps, target("selinux", *hostile.folders)], calls),
        "code": ([*with_code, *game, target("code", *with_code[-1].folders)], calls),
        "kernel-module": (
            [*with_code, *oracle, target("kernel_module", *with_code[-1].folders)],
            calls,
        ),
        "device-tree": ([*whole, *boot, target("device_tree", *boot[0].folders)], boots),
        "manifest": ([*whole, *boot, target("manifest", *boot[0].folders)], boots),
        "policy-image": ([engine, engine_use, target("policy_image")], []),
        "app-module": ([engine, engine_use, target("app_module")], []),
        "layout": ([*realms, target("layout", *realms[-1].folders)], calls),
        "level-metadata": (
            [trellis, notes],
            ["-Wl,--defsym=__trellis_metadata=program_note"],
        ),
    }
