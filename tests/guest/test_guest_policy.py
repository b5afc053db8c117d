# SPDX-License-Identifier: BSD-3-Clause
"""The default policy, as a user meets it: on the stock kernel and in both of Keel's modes."""

import re
from dataclasses import replace

import pytest

from keel import rootfs
from keel.apps import package, signer
from keel.guest import run_guest
from keel.initramfs import GuestFile
from keel.options import MODES
from targets import targets

APP = "u:r:untrusted_app:s0:c1,c257,c512,c768"
SERVICES = {"keel-relay": "init", "syslogd": "logd", "pm": "installer", "zygote": "zygote"}
SERVICES |= {"context-manager": "context_manager", "authority": "authority"}
DOMAINS = ("kernel", "setup", "shell", "tee", "untrusted_app", "isolated_app", *SERVICES.values())
LABELS = {
    "/": "system_file",
    "/bin/bash": "system_file",
    "/added": "system_file",
    "/tmp/added": "tmp_file",
    "/sbin/init": "init_exec",
    "/usr/bin/pm": "installer_exec",
    "/data": "system_data_file",
    "/data/app": "apk_data_file",
    "/dev/log": "logd_socket",
    "/dev/null": "null_device",
    "/dev/teepriv0": "tee_device",
    "/var/log/messages": "log_file",
    "/proc/kallsyms": "proc_secret",
    "/data/data": "system_data_file",
}
PERMISSIVE_FLAG = 1

IOCTLS = """
import errno, fcntl, socket
for request in 0x8933, 0x8927:  # an interface's index, and its hardware address
    try:
        fcntl.ioctl(socket.socket(type=socket.SOCK_DGRAM), request, b"lo".ljust(40, b"\\0"))
        print("allowed")
    except OSError as error:
        print(errno.errorcode[error.errno])
"""

MANIFEST = """<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="org.{}">
<application><activity android:name=".Main"/></application></manifest>"""
SECRET = "/data/data/org.owner/secret"
INTRUSIONS = {
    "other app": f"pm start org.other .Main cat {SECRET}",
    "other app, by a link": "pm start org.other .Main cat /link",
    "root daemon": f"runcon u:r:logd:s0 cat {SECRET}",
    "root daemon, by a link": "runcon u:r:logd:s0 cat /link",
}

# In this order: the boot's log is read before anything is denied on purpose.
STEPS = {
    "tee": "xtest -t regression 1004 6001 | grep 'test cases of which'",
    "logger": "logger hello && until grep hello /var/log/messages; do sleep 0.1; done",
    "install": """for app in owner other unwanted; do pm install /$app.kapp; done
        pm start org.unwanted .Main true && pm uninstall org.unwanted && echo removed""",
    "monitor": "grep '^refusals ' /proc/keel/status",
    "boot log": "dmesg",
    "enforcing": "getenforce; cat /sys/fs/selinux/deny_unknown",
    "processes": """for p in /proc/[0-9]*; do
        echo "$(tr -d '\\0' <$p/attr/current) $(cat $p/comm)"; done""",
    "sysctl": "cat /proc/sys/kernel/printk_ratelimit",
    "id": "/usr/bin/id -Z",
    "labels": f"/bin/ls -dZ {' '.join(LABELS)}",
    "verified": "find / -xdev -type d -name python3.11 -prune -o ! -type s -print0"
    " | xargs -0 matchpathcon -V",
    "booleans": "getsebool -a",
    "flags": f"""for domain in {" ".join(DOMAINS)}; do
        exec 3<>/sys/fs/selinux/access
        printf 'u:r:%s:s0 u:object_r:system_file:s0 1' $domain >&3
        cat <&3; echo; done""",
    # The owner opens its folder and its file to all, so that only the policy is in the way.
    "owner": f"""pm start org.owner .Main sh -c 'echo secret | tee secret; chmod 777 . secret'
        ln {SECRET} /link""",
    **INTRUSIONS,
    "escape": f"runcon {APP} runcon u:r:shell:s0 true",
    "shell ioctls": 'python3 -I -c "$IOCTLS"',
    "app ioctls": f'runcon {APP} python3 -I -c "$IOCTLS"',
    "denials": "dmesg | grep avc:",
    "setenforce": "setenforce 0; getenforce",
    **{f"{name}, later": step for name, step in INTRUSIONS.items()},
}


@pytest.fixture(scope="module", params=targets(modes=MODES, armv7=["el1"]))
def target(request):
    return request.param


@pytest.fixture(scope="module")
def mode(target):
    return target.mode


@pytest.fixture(scope="module")
def has_optee(target):
    return target.architecture is rootfs.OPTEE_ARCHITECTURE


@pytest.fixture(scope="module")
def apps(tmp_path_factory):
    """Packages whose one component runs its arguments."""
    folder, key = tmp_path_factory.mktemp("apps"), signer.development()
    for name in ("owner", "other", "unwanted"):
        members = [
            package.Member(b"AndroidManifest.xml", MANIFEST.format(name).encode()),
            package.Member(b"bin/main", b'#!/bin/sh\nexec "$@"\n', executable=True),
        ]
        (folder / f"{name}.kapp").write_bytes(package.assemble(members, key))
    return tuple(map(GuestFile, sorted(folder.iterdir())))


@pytest.fixture(scope="module")
def guest(target, has_optee, apps, tmp_path_factory):
    """What each step printed, from one boot through the whole chain."""
    added = tmp_path_factory.mktemp("files") / "added"
    added.touch()
    options = replace(
        target,
        cpus=2,
        timeout=400,
        append="sysctl.kernel.printk_ratelimit=0",
        files=(GuestFile(added), GuestFile(added, "/tmp"), *apps),
        layers=(rootfs.xtest_layer(),) if has_optee else (),
    )
    # The audit thread prints a denial a little after the call that caused it has returned.
    steps = STEPS | {"denials": f"sleep 1; {STEPS['denials']}"}
    script = "".join(f"echo '@@ {name}'; ({step}) 2>&1\n" for name, step in steps.items())
    output = run_guest(options, ["env", f"IOCTLS={IOCTLS}", "sh", "-c", script]).stdout.decode()
    parts = re.split(r"@@ (.*)\n", output)
    return {name: text.strip() for name, text in zip(parts[1::2], parts[2::2], strict=True)}


def test_the_guest_enforces_and_denies_what_it_does_not_know(guest):
    assert guest["enforcing"].split() == ["Enforcing", "1"]


def test_a_boot_and_its_services_at_work_log_no_denial(guest, has_optee):
    assert not has_optee or guest["tee"] == "2 test cases of which 0 failed"
    assert guest["logger"].endswith("root: hello")
    assert "Run /init" in guest["boot log"]
    assert not re.findall(r".*(?:avc:|not defined in policy).*", guest["boot log"])


def test_sysctl_arguments_take_effect(guest):
    assert guest["sysctl"] == "0"


def test_no_domain_is_permissive(guest):
    flags = [int(line.split()[5], 16) for line in guest["flags"].splitlines()]
    assert [flag & PERMISSIVE_FLAG for flag in flags] == [0] * len(DOMAINS)


def test_each_service_has_its_domain_and_only_the_command_is_the_shell(guest, has_optee):
    running = set(re.findall(r"^u:r:(\w+):s0 (.+)$", guest["processes"], re.MULTILINE))
    assert ("kernel", "kthreadd") in running
    assert {pair for pair in running if pair[0] != "kernel"} == {
        *((domain, name) for name, domain in SERVICES.items()),
        *([("tee", "ld-linux-aarch6")] if has_optee else []),
        ("shell", "sh"),
    }
    assert guest["id"] == "u:r:shell:s0"


def test_files_have_their_labels(guest, has_optee):
    found = re.findall(r"u:object_r:(\w+):s0 (\S+)", guest["labels"])
    expected = {path: label for path, label in LABELS.items() if has_optee or label != "tee_device"}
    assert {path: label for label, path in found} == expected


def test_libselinux_agrees_with_the_labels_set_at_boot(guest):
    lines = guest["verified"].splitlines()
    assert len(lines) > 100
    assert [line for line in lines if not re.search(r"verified\.$|<<none>>$", line)] == []


def test_the_booleans(guest):
    assert sorted(guest["booleans"].splitlines()) == ["app_jit --> off", "app_network --> on"]


@pytest.mark.parametrize("intruder", INTRUSIONS)
def test_only_its_owner_opens_an_apps_file(guest, mode, intruder):
    assert guest["owner"] == "secret"
    assert guest[intruder].endswith("Permission denied")
    # After `setenforce 0`, which only the stock kernel obeys.
    assert guest[f"{intruder}, later"].endswith("secret" if mode == "off" else "Permission denied")


def test_the_life_of_an_app_with_no_module_is_no_refusal(guest, mode):
    assert guest["install"].endswith("removed")
    assert mode == "off" or guest["monitor"] == "refusals 0"


def test_an_app_cannot_become_the_shell(guest):
    assert "Permission denied" in guest["escape"]


def test_an_app_has_only_the_listed_ioctls(guest):
    assert guest["shell ioctls"].split() == ["allowed", "allowed"]
    assert guest["app ioctls"].split() == ["allowed", "EACCES"]


def test_a_denial_is_an_ordinary_avc_line(guest):
    line = (
        r'avc:  denied  \{ search \} for  pid=\d+ comm="cat" name="org.owner" .* '
        r"scontext=u:r:untrusted_app:s0:c[c0-9,]+ tcontext=u:object_r:app_data_file:s0:c[c0-9,]+ "
        r"tclass=dir permissive=0"
    )
    assert re.search(line, guest["denials"])
    assert re.search(r"denied  \{ ioctl \} .* ioctlcmd=0x8927 ", guest["denials"])


def test_only_the_stock_kernel_lets_the_shell_stop_enforcing(guest, mode):
    assert guest["setenforce"].splitlines()[-1] == ("Permissive" if mode == "off" else "Enforcing")
