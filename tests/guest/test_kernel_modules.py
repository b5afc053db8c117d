# SPDX-License-Identifier: BSD-3-Clause
"""Listed modules, in the real kernel. The selftest has the signed ones, and the attacks."""

from dataclasses import replace

import pytest

from keel import authority, machine
from keel.guest import run_guest
from keel.initramfs import GuestFile
from keel.kernel import TEST_IMPORTER, TEST_MODULE, built_with
from keel.kmod import files
from targets import targets

ROUNDS = 10  # in each of two processes, which race
SCRIPT = f"""
cycle() {{
    for round in $(seq {ROUNDS}); do
        while insmod /lib/modules/{TEST_MODULE.name} stay=1 2>&1 | grep -qE 'exists|busy'
        do :; done
        echo 1 >/sys/module/{TEST_MODULE.stem}/parameters/flipped
        rmmod {TEST_MODULE.stem}
    done
}}
cycle & cycle
wait
dmesg | grep -c 'ran, rightly'
dmesg | grep -c 'the module left'
grep -c . /proc/keel/log
insmod /lib/modules/{TEST_MODULE.name} stay=1
insmod /signed.ko 2>&1
insmod /{TEST_IMPORTER.name} 2>&1
rmmod {TEST_MODULE.stem}
echo 1 >/proc/keel/modules_disabled
insmod /lib/modules/{TEST_MODULE.name} stay=1 2>&1
cut -f3 /proc/keel/log | uniq
grep disagreements /sys/kernel/debug/keel_audit
"""


@pytest.mark.parametrize("options", targets(armv7=["el1"]))
def test_a_listed_module_comes_and_goes_and_no_other_loads(options, tmp_path):
    image = machine.kernel_image(options)
    module, importer = (built_with(image, file) for file in (TEST_MODULE, TEST_IMPORTER))
    prepared = files.Kernel(image, options.architecture).prepare(importer)
    signed = authority.sign(prepared, authority.development_key("module"))
    (tmp_path / "signed.ko").write_bytes(signed)
    authority.write_key(tmp_path / "key.pem", authority.new_key())
    options = replace(
        options,
        cpus=2,
        modules=(module,),
        module_key=tmp_path / "key.pem",
        files=(GuestFile(tmp_path / "signed.ko"), GuestFile(importer)),
    )
    result = run_guest(options, ["sh", "-c", SCRIPT])
    loads, unloads, refusals, *rest = result.stdout.decode().splitlines()
    assert int(loads) == int(unloads) == 2 * ROUNDS
    assert (refusals, result.kernel_trouble) == ("0", None)
    assert [line.split(": ")[-1] for line in rest] == [
        *["Operation not permitted"] * 3,
        *("CODE_BAD_SIGNATURE", "CODE_NOT_LISTED", "disagreements 0"),
    ]
