# SPDX-License-Identifier: BSD-3-Clause
"""The default policy, as a user meets it: on the stock kernel and in both of Keel's modes."""

import re

import pytest

from keel import rootfs
from keel.guest import run_guest
from keel.initramfs import GuestFile
from keel.options import MODES, BootOptions

APP = "u:r:untrusted_app:s0:c1,c257,c512,c768"
OTHER_APP = "u:r:untrusted_app:s0:c2,c257,c512,c768"
APP_FILE = "u:object_r:app_data_file:s0:c1,c257,c512,c768"
SERVICES = {"keel-relay": "init", "syslogd": "logd"}
DOMAINS = ("kernel", "setup", "shell", "tee", "untrusted_app", "isolated_app", *SERVICES.values())
LABELS = {
    "/": "system_file",
    "/bin/bash": "system_file",
    "/added": "system_file",
    "/tmp/added": "tmp_file",
    "/sbin/init": "init_exec",
    "/data": "system_data_file",
    "/data/app": "apk_data_file",
    "/dev/log": "logd_socket",
    "/dev/null": "null_device",
    "/dev/teepriv0": "tee_device",
    "/var/log/messages": "log_file",
    "/proc/kallsyms": "proc_secret",
    "/proc/sys/kernel/printk": "proc_sysctl",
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

# In this order: the boot's log is read before anything is denied on purpose.
STEPS = {
    "tee": "xtest -t regression 1004 6001 | grep 'test cases of which'",
    "logger": "logger hello && until grep hello /var/log/messages; do sleep 0.1; done",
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
    "prepare": f"mkdir /data/data/a && chcon {APP_FILE} /data/data/a",
    "owner": f"runcon {APP} sh -c 'echo secret >/data/data/a/f; /bin/ls -Z /data/data/a/f'",
    "same categories": f"runcon {APP} cat /data/data/a/f",
    "other categories": f"runcon {OTHER_APP} cat /data/data/a/f",
    "root daemon": "runcon u:r:logd:s0 cat /data/data/a/f",
    "link": f"ln /data/data/a/f /tmp/link; runcon {APP} cat /data/data/a/f; mv /tmp/link /link",
    "other, by a link": f"runcon {OTHER_APP} cat /link",
    "escape": f"runcon {APP} runcon u:r:shell:s0 true",
    "shell ioctls": 'python3 -I -c "$IOCTLS"',
    "app ioctls": f'runcon {APP} python3 -I -c "$IOCTLS"',
    "denials": "dmesg | grep avc:",
    "setenforce": "setenforce 0; getenforce",
}


@pytest.fixture(scope="module", params=MODES)
def mode(request):
    return request.param


@pytest.fixture(scope="module")
def guest(mode, tmp_path_factory):
    """What each step printed, from one boot through the whole chain."""
    added = tmp_path_factory.mktemp("files") / "added"
    added.touch()
    options = BootOptions(
        mode=mode,
        cpus=2,
        timeout=200,
        append="sysctl.kernel.printk_ratelimit=0",
        files=(GuestFile(added), GuestFile(added, "/tmp")),
        layers=(rootfs.xtest_layer(),),
    )
    # The audit thread prints a denial a little after the call that caused it has returned.
    steps = STEPS | {"denials": f"sleep 1; {STEPS['denials']}"}
    script = "".join(f"echo '@@ {name}'; ({step}) 2>&1\n" for name, step in steps.items())
    output = run_guest(options, ["env", f"IOCTLS={IOCTLS}", "sh", "-c", script]).stdout.decode()
    parts = re.split(r"@@ (.*)\n", output)
    return {name: text.strip() for name, text in zip(parts[1::2], parts[2::2], strict=True)}


def test_the_guest_enforces_and_denies_what_it_does_not_know(guest):
    assert guest["enforcing"].split() == ["Enforcing", "1"]


def test_a_boot_and_its_services_at_work_log_no_denial(guest):
    assert guest["tee"] == "2 test cases of which 0 failed"
    assert guest["logger"].endswith("root: hello")
    assert "Run /init" in guest["boot log"]
    assert not re.findall(r".*(?:avc:|not defined in policy).*", guest["boot log"])


def test_sysctl_arguments_take_effect(guest):
    assert guest["sysctl"] == "0"


def test_no_domain_is_permissive(guest):
    flags = [int(line.split()[5], 16) for line in guest["flags"].splitlines()]
    assert [flag & PERMISSIVE_FLAG for flag in flags] == [0] * len(DOMAINS)


def test_each_service_has_its_domain_and_only_the_command_is_the_shell(guest):
    running = set(re.findall(r"^u:r:(\w+):s0 (.+)$", guest["processes"], re.MULTILINE))
    assert ("kernel", "kthreadd") in running
    assert {pair for pair in running if pair[0] != "kernel"} == {
        *((domain, name) for name, domain in SERVICES.items()),
        ("tee", "ld-linux-aarch6"),
        ("shell", "sh"),
    }
    assert guest["id"] == "u:r:shell:s0"


def test_files_have_their_labels(guest):
    found = re.findall(r"u:object_r:(\w+):s0 (\S+)", guest["labels"])
    assert {path: label for label, path in found} == LABELS


def test_libselinux_agrees_with_the_labels_set_at_boot(guest):
    lines = guest["verified"].splitlines()
    assert len(lines) > 100
    assert [line for line in lines if not re.search(r"verified\.$|<<none>>$", line)] == []


def test_the_booleans(guest):
    assert sorted(guest["booleans"].splitlines()) == ["app_jit --> off", "app_network --> on"]


def test_only_an_app_of_the_same_categories_opens_a_file(guest):
    assert guest["owner"] == f"{APP_FILE} /data/data/a/f"
    assert guest["same categories"] == guest["link"] == "secret"
    for step in ("other categories", "other, by a link", "root daemon"):
        assert guest[step].endswith("Permission denied"), step


def test_an_app_cannot_become_the_shell(guest):
    assert "Permission denied" in guest["escape"]


def test_an_app_has_only_the_listed_ioctls(guest):
    assert guest["shell ioctls"].split() == ["allowed", "allowed"]
    assert guest["app ioctls"].split() == ["allowed", "EACCES"]


def test_a_denial_is_an_ordinary_avc_line(guest):
    line = (
        r'avc:  denied  \{ search \} for  pid=\d+ comm="cat" name="a" .* '
        rf"scontext={OTHER_APP} tcontext={APP_FILE} tclass=dir permissive=0"
    )
    assert re.search(line, guest["denials"])
    assert re.search(r"denied  \{ ioctl \} .* ioctlcmd=0x8927 ", guest["denials"])


def test_only_the_stock_kernel_lets_the_shell_stop_enforcing(guest, mode):
    assert guest["setenforce"].splitlines()[-1] == ("Permissive" if mode == "off" else "Enforcing")
