# SPDX-License-Identifier: BSD-3-Clause
"""Binder programs that know nothing of Keel, from unchanged sources, beside the stock kernel."""

import re
import shutil
from pathlib import Path

import pytest

from keel import bootpolicy, debian, kernel, rootfs
from keel.architecture import ARM64
from keel.guest import run_guest
from keel.initramfs import GuestFile
from keel.options import BootOptions
from keel.programs import Program, build_layer

HELPERS = Path(__file__).parents[1] / "servicemanager"
SCRIPT = """
device=/dev/binderfs/vndbinder
client="client $device"
app="runcon u:r:untrusted_app:s0:c1 $client"
eventually() { for i in $(seq 600); do "$@" >/dev/null 2>&1 && break; sleep 0.1; done; }
serve() { until $client serve $1; do sleep 0.1; done >/dev/null 2>&1; }

servicemanager $device >/tmp/log 2>&1 &
serve open &
eventually $client call open 0
serve closed & loop=$!
eventually $client call closed 0
echo '@@ calls'; $client list; $client call open 21; $client call closed 4; $client call other 1
echo '@@ policy'; $app call open 1; $app call closed 1
echo '@@ death'; child=$(grep -l "^PPid:.$loop$" /proc/[0-9]*/status | cut -d/ -f3)
kill $loop $child; eventually grep died /tmp/log; $client call closed 1
echo '@@ log'; cat /tmp/log
echo '@@ selftest'; binderfs_test 2>&1
"""


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    android = debian.unpacked("android-native") / "root" / "cmds" / "servicemanager"
    libraries = debian.unpacked("android-native-libraries") / "root" / "usr"
    shared = (android / "binder.c", android / "binder.h", *sorted(HELPERS.rglob("*.h")))
    flags = (
        "-static",
        "-s",
        "-w",
        f"-I{HELPERS}/include",
        f"-I{android}",
        f"-I{libraries}/include",
    )
    selinux = (f"-L{libraries}/lib/aarch64-linux-gnu", "-lselinux", "-lpcre2-8", "-lsepol")
    selftest = kernel.kernel_source() / "tools/testing/selftests/filesystems/binderfs"
    programs = [
        Program(
            "/usr/bin/servicemanager", (android / "service_manager.c", *shared), flags + selinux
        ),
        Program("/usr/bin/client", (HELPERS / "client.c", *shared), flags),
        Program("/usr/bin/binderfs_test", (selftest / "binderfs_test.c",), ("-s", "-w")),
    ]
    policy = shutil.copytree(rootfs.POLICY_SOURCES, tmp_path_factory.mktemp("policy") / "policy")
    shutil.copy(HELPERS / "servicemanager.cil", policy)
    return {
        "layers": (build_layer(ARM64, "foreign-binder", programs),),
        "files": (GuestFile(HELPERS / "service_contexts", "/"),),
        "policy": bootpolicy.image_of(policy),
    }


def boot(mode, options):
    machine = BootOptions(mode=mode, firmware="none", cpus=2, timeout=900, **options)
    output = run_guest(machine, ["sh", "-c", SCRIPT]).stdout.decode()
    print(output)
    parts = re.split(r"@@ (.*)\n", output)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


@pytest.fixture(scope="module")
def stock(options):
    return boot("off", options)


@pytest.fixture(scope="module", params=("off", "el2", "el1"))
def guest(request, options, stock):
    return stock if request.param == "off" else boot(request.param, options)


def test_servicemanager_lists_and_hands_out_services(guest):
    assert guest["calls"] == "closed\nopen\n42 with flags 0\n8 with flags 0\nnot found\n"


def test_servicemanager_asks_the_policy_about_its_callers(guest):
    assert guest["policy"] == "2 with flags 0\nnot found\n"
    assert re.search(r"denied +\{ find \} for service=closed .*untrusted_app", guest["log"])


def test_servicemanager_hears_of_a_death(guest):
    assert "service 'closed' died" in guest["log"]
    assert guest["death"] == "not found\n"


def verdicts(output):
    return {name: verdict for verdict, name in re.findall(r"^(ok|not ok) \d+ (.*)", output, re.M)}


def test_the_kernels_binderfs_selftest_passes(guest):
    cases = ("binderfs_stress", "binderfs_test_privileged", "binderfs_test_unprivileged")
    assert verdicts(guest["selftest"]) == {f"global.{case}": "ok" for case in cases}
