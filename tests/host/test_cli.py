# SPDX-License-Identifier: BSD-3-Clause
import json
import os
import pkgutil
import subprocess

import pytest

from keel import cli, commands
from keel.commands import doctor
from keel.options import BootOptions, boot_options
from keel.paths import SOURCE_ROOT

pytestmark = pytest.mark.usefixtures("empty_cache")


@pytest.mark.parametrize(
    "name", [module.name for module in pkgutil.iter_modules(commands.__path__)]
)
def test_every_command_has_help(keel, name):
    result = keel(name, "--help")
    assert result.returncode == 0
    assert result.stdout.startswith(f"usage: keel {name}".encode())


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("", 2, "COMMAND"),
        ("run --mode el3", 2, "el3"),
        ("run --memory lots", 2, "lots"),
        ("run --memory 1", 125, "1 MiB"),
        ("run --cpus 0", 125, "0 CPUs"),
        ("run --cpus 5", 125, "at most 4 CPUs"),
        ("run --timeout nan", 125, "time limit"),
        ("run --board ../qemu-virt", 125, "no board"),
        ("run --under xen", 125, "Xen occupies EL2"),
        ("run --add absent:/x", 125, "'absent' does not exist"),
        ("run --kernel absent", 125, "absent is not a file"),
        ("run --kernel /bin/sh", 125, "not an arm64 Image"),
        ("run --board qemu-virt-armv7 --kernel /bin/sh", 125, "not an ARMv7 Image"),
        ("run --board qemu-virt-armv7 --icount --cpus 2", 125, "starves a second ARMv7 CPU"),
        ("run --board qemu-virt-armv7 --mode el1 --under xen", 125, "run Xen on qemu-virt-armv7"),
        pytest.param(f"run --board qemu-virt-armv7 --append {'x' * 990}", 125, "short", id="long"),
    ],
)
def test_a_mistake_gets_cause_and_remedy_before_any_build(
    keel, empty_cache, arguments, status, cause
):
    result = keel(*arguments.split())
    first, last = result.stderr.decode().splitlines()
    assert (result.returncode, result.stdout) == (status, b"")
    assert first.startswith("keel: error: ")
    assert cause in first
    assert last.startswith("remedy: ")
    assert not empty_cache.exists()


def test_defaults():
    options = boot_options(cli.build_parser().parse_args(["run"]))
    assert options == BootOptions(mode="el2", cpus=4, memory_mib=1024, firmware="chain")


@pytest.mark.parametrize(
    ("arguments", "has_el2"),
    [
        ("--mode el1", True),
        ("--mode el1 --firmware none", False),
        ("--mode el1 --firmware none --entry el2", True),
        ("--mode el1 --firmware none --under xen", True),
        ("--mode el2 --firmware none", True),
        ("--mode el2 --entry el1", False),
    ],
)
def test_when_the_machine_has_el2(arguments, has_el2):
    parsed = cli.build_parser().parse_args(["run", *arguments.split()])
    assert boot_options(parsed).has_el2 == has_el2


def fake_programs(folder, **scripts):
    for name, script in scripts.items():
        program = folder / name.replace("_", "-")
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
    return f"{folder}:{os.environ['PATH']}"


def host_without(folder, absent):
    rows = [line.split() for line in doctor.PACKAGE_LIST.read_text().splitlines()]
    names = " ".join(row[0] for row in rows if row[0] not in ("#", absent))
    return fake_programs(folder, dpkg_query=rf"printf 'installed\t%s\t1.0\n' {names}")


@pytest.mark.parametrize(("absent", "ok"), [("qemu-system-arm", False), ("shellcheck", True)])
def test_doctor_names_a_missing_package_and_the_apt_command(keel, tmp_path, absent, ok):
    path = host_without(tmp_path, absent)
    result = keel("doctor", "--json", PATH=path)
    report = json.loads(result.stdout)
    assert (report["version"], report["ok"], report["missing"]) == (1, ok, [absent])
    assert report["install"].endswith(f"apt-get install --no-install-recommends {absent}")
    assert result.returncode == (0 if ok else 1)
    text = keel("doctor", PATH=path)
    assert report["install"].encode() in (text.stdout if ok else text.stderr)


@pytest.mark.parametrize("place", ["file/cache", "my cache"])
def test_doctor_finds_an_unusable_cache(keel, tmp_path, place):
    (tmp_path / "file").touch()
    result = keel("doctor", PATH=host_without(tmp_path, None), KEEL_CACHE=tmp_path / place)
    assert result.returncode == 1
    assert b"KEEL_CACHE" in result.stderr


@pytest.mark.parametrize(("user", "prefix"), [(0, ""), (1000, "sudo ")])
def test_make_installs_only_what_is_missing_from_its_group(tmp_path, user, prefix):
    path = fake_programs(
        tmp_path,
        id=f"echo {user}",
        sudo='printf "sudo "; exec "$@"',
        apt_get='echo apt-get "$@"',
        dpkg_query='case "$4" in flex | shellcheck) exit 1 ;; *) echo installed ;; esac',
    )
    result = subprocess.run(
        [SOURCE_ROOT / "tools/install-packages", "run"],
        env={"PATH": path},
        capture_output=True,
        text=True,
        check=True,
    )
    expected = f"{prefix}apt-get -q install -y --no-install-recommends flex"
    assert result.stderr.splitlines()[-1] == expected
