# SPDX-License-Identifier: BSD-3-Clause
"""Both authorities, from enrolment to a raised level, and what OP-TEE remembers after a reboot."""

import base64
import functools
import io
import json
import re
import tarfile
from dataclasses import replace

import pytest

from keel import authority, programs, rootfs
from keel.architecture import ARM64, ARMV7
from keel.guest import run_guest
from keel.initramfs import GuestFile
from keel.options import BootOptions
from keel.paths import SOURCE_ROOT
from keel.policy import compile_policy
from keel.policy.image import Image

EACH = pytest.mark.parametrize("kind", ["optee", "pam", "pam on armv7"])
STORAGE = "/var/lib/optee-client"
LONGEST = "x" * 255
WRONG = "wrong credential; stayed; 0 ms; next"
THROTTLED = "too many wrong credentials; wait before trying again; stayed; 0 ms; next"

FUNCTIONS = r"""
enrol() { lines=$1; shift; printf "$lines" | $AS keelctl enrol "$@" 2>&1 | grep -E 'error|Level'; }
rise() { printf 'first\n%s\nnext\n' "$3" | $AS /probe rise "$1" "$2" 2>/dev/null; }
policy() { dd if="/t/$1" of=/sys/fs/selinux/load bs=4M 2>&1 | grep -o 'writing.*'; serial; }
serial() { awk '$1 == "policy.serial" { print $2 }' /proc/keel/status; }
nobody="start-stop-daemon -S -c nobody -n none -x /usr/bin/env --"
"""
STEPS = {
    "unenrolled": "rise shop 1 right",
    "first by a user": "AS=$nobody enrol 'mine\\n' shop 1",
    "enrol": f"enrol 'old\\n' shop 1; enrol '{LONGEST}\\n' shop 2; enrol 'own\\n' bank 1",
    "change": r"AS=$nobody enrol '\357\273\277old\r\nright\r\n' shop 1 --lease 5000",
    "too long": f"enrol '{LONGEST}x\\n' shop 3",
    "app": "AS='runcon u:r:untrusted_app:s0:c1' rise shop 1 right",
    "longest": f"rise shop 2 {LONGEST}",
    "malformed": "/probe malformed shop right",
    "others": f"rise shop 1 old; rise shop 1 own; rise shop 1 {LONGEST}",
    "throttled": "kill $(pidof authority); sleep 1; authority; rise shop 1 right; rise bank 1 own",
    "waited": "sleep 301; rise shop 1 right",
    "closed": "keelctl enrol --close; enrol 'new\\n' shop 3",
    "denials": "dmesg | grep 'avc: '",
    "secrets": """for file in /etc/shadow /lib/optee_armtz/*; do
        [ -e "$file" ] && runcon u:r:logd:s0 cat "$file"; done""",
    "status": "keelctl status --json",
    "status text": "keelctl status",
}
OPTEE_ONLY = {
    "doubling": """for try in 1 2 3; do rise bank 1 guess; done >/dev/null
        sleep 31; rise bank 1 guess; sleep 31; rise bank 1 own""",
    "update": "policy 5",
    "storage": f"tar -c -C {STORAGE} . | base64",
    "no counter": "rm /lib/optee_armtz/*; policy 6",
}
AFTER_REBOOT = {
    "kept": "rise shop 1 right; rise bank 1 own; enrol 'new\\n' shop 3",
    "older": "policy 4; tail -n 1 /proc/keel/log | cut -f 3",
    "same": "policy 5",
}


def boot(options, steps):
    script = "".join(f"echo '@@ {name}'; ({step}) 2>&1\n" for name, step in steps.items())
    parts = re.split(
        r"@@ (.*)\n", run_guest(options, ["bash", "-c", FUNCTIONS + script]).stdout.decode()
    )
    return {name: text.strip() for name, text in zip(parts[1::2], parts[2::2], strict=True)}


def probe_layer(arch):
    sources = (
        SOURCE_ROOT / "tests" / "authority" / "probe.c",
        rootfs.AUTHORITY_SOURCES / "client.c",
        rootfs.AUTHORITY_SOURCES / "include",
        rootfs.MONITOR_INCLUDE,
    )
    probe = programs.Program("/probe", sources, ("-static", *rootfs.GUEST_INCLUDES))
    return programs.build_layer(arch, "authority-probe", [probe])


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    updates = tmp_path_factory.mktemp("t")
    image = Image(compile_policy(sorted(rootfs.POLICY_SOURCES.glob("*.cil"))))
    for serial in (4, 5, 6):
        signed = authority.sign(image.with_serial(serial).data, authority.development_key())
        (updates / str(serial)).write_bytes(signed)
    # With icount, a sleep takes no time.
    return BootOptions(
        cpus=1, icount=True, layers=(probe_layer(ARM64),), files=(GuestFile(updates, "/t"),)
    )


@pytest.fixture(scope="module")
def guest(options):
    @functools.cache
    def first_boot(kind):
        if kind == "optee":
            return boot(options, STEPS | OPTEE_ONLY)
        if kind == "pam on armv7":
            return boot(
                replace(options, board="qemu-virt-armv7", layers=(probe_layer(ARMV7),)), STEPS
            )
        return boot(replace(options, mode="el1", firmware="none"), STEPS)

    return first_boot


@EACH
def test_root_enrols_first_and_then_whoever_knows_the_credential(guest, kind):
    said = guest(kind)
    assert said["unenrolled"].startswith("no credential is enrolled")
    assert "only root may enrol" in said["first by a user"]
    assert said["enrol"].count("credential enrolled") == 3
    assert said["change"] == "Level 1 of shop: credential changed, for leases of 5000 ms."
    assert "1 to 255 bytes" in said["too long"]
    assert "error: enrolment has been closed" in said["closed"]


@EACH
def test_the_credential_raises_its_own_level_and_no_other(guest, kind):
    said = guest(kind)
    assert said["app"] == "granted; rose; 5000 ms; next"
    assert said["longest"] == "granted; rose; 60000 ms; next"
    assert said["others"].splitlines() == [WRONG] * 3
    assert said["denials"] == ""


@EACH
def test_three_wrong_credentials_throttle_one_level_for_a_time(guest, kind):
    said = guest(kind)
    assert said["throttled"].splitlines() == [THROTTLED, "granted; rose; 60000 ms; next"]
    assert said["waited"] == "granted; rose; 5000 ms; next"


@EACH
def test_a_malformed_request_is_refused_and_costs_no_guess(guest, kind):
    verdicts = dict(line.split(": ") for line in guest(kind)["malformed"].splitlines())
    assert verdicts.pop("whole") == "granted"
    assert "another version" in verdicts.pop("version")
    assert "1 to 255 bytes" in verdicts.pop("unended")
    assert "enrolled already" in verdicts.pop("enrol again")
    assert len(verdicts) == 6
    assert all("takes no such" in verdict for verdict in verdicts.values())


@EACH
def test_a_confined_root_daemon_reads_no_secret(guest, kind):
    assert guest(kind)["secrets"].endswith("Permission denied")


@EACH
def test_status_names_the_authority_and_its_limits(guest, kind):
    report = json.loads(guest(kind)["status"])["authority"]
    assert (report["name"], report["rollback_counter"]) == (kind.split()[0], kind == "optee")
    text = " ".join(guest(kind)["status text"].split())
    assert "does not resist root" in text
    assert ("published signing key and has no RPMB" in text) == (kind == "optee")


def test_the_applications_wait_doubles(guest):
    assert guest("optee")["doubling"].splitlines() == [WRONG, THROTTLED]


def test_an_update_needs_the_counter(guest):
    assert guest("optee")["update"] == "5"
    assert guest("optee")["no counter"].endswith("Input/output error\n5")


def test_credentials_throttling_and_the_counter_outlast_a_reboot(guest, options, tmp_path):
    with tarfile.open(fileobj=io.BytesIO(base64.b64decode(guest("optee")["storage"]))) as storage:
        storage.extractall(tmp_path / "optee-client")
    kept = GuestFile(tmp_path / "optee-client", "/var/lib")
    said = boot(replace(options, files=(*options.files, kept)), AFTER_REBOOT)
    credential, throttled, closed = said["kept"].splitlines()
    assert (credential, throttled) == ("granted; rose; 5000 ms; next", THROTTLED)
    assert "closed" in closed
    # It is newer than the policy that this boot runs, so only the counter stands against it.
    assert said["older"].splitlines()[1:] == ["1", "POLICY_ROLLED_BACK"]
    assert said["same"] == "5"
