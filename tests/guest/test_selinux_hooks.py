# SPDX-License-Identifier: BSD-3-Clause
"""Linux's SELinux on the monitor's decisions: the same as stock, but for who may change them."""

import functools
import json
import re
import subprocess
from dataclasses import replace

import pytest

from keel import authority, rootfs
from keel.architecture import ARM64
from keel.guest import GuestError, run_guest
from keel.initramfs import GuestFile
from keel.options import BootOptions
from keel.paths import SOURCE_ROOT
from keel.policy import binary_policy, compile_policy
from keel.policy.engine import Engine
from keel.policy.image import Image
from policy import tools
from selinux import images

POLICY = sorted(rootfs.POLICY_SOURCES.glob("*.cil"))
PROBE = SOURCE_ROOT / "tests" / "selinux" / "guest" / "probe.c"
APP = "u:r:untrusted_app:s0"
MORE_RULES = """(typetransition shell tmp_file file "special" home_file)
(type loose) (typeattributeset domain (loose)) (typepermissive loose)
"""
MODES = pytest.mark.parametrize("mode", ["el2", "el1"])

FUNCTIONS = r"""
counter() { awk -v name="$1" '$1 == name { print $2 }' /proc/keel/status; }
give() { dd if="/t/$1" of="$2" bs=4M 2>&1 | grep error; }
policy() { give "$1" /sys/fs/selinux/load; }
module() { give "$1" /proc/keel/module; }
refusal() { tail -n 1 /proc/keel/log | cut -f 3; }
probe() { /t/probe "$1" /binder/binder; }
"""
LIKE_STOCK = {
    "mount": "mkdir /binder && mount -t binder binder /binder && chmod 666 /binder/binder",
    "shell": "probe u:r:shell:s0",
    "app": f"probe {APP}",
    "daemon": "probe u:r:logd:s0",
    "permissive": "probe u:r:loose:s0",
    "threads": f"/t/probe {APP}",
    "inherited": f"runcon {APP} sh -c 'cat <&5' 5</proc/kallsyms",
    "first status page": "od -An -tu4 -N20 /sys/fs/selinux/status",
    "named": "touch /tmp/special /tmp/plain; /bin/ls -Z /tmp/special /tmp/plain",
    "bad label": "chcon u:object_r:absent:s0 /tmp/plain; /bin/ls -Z /tmp/plain",
    "selinuxfs": """cd /sys/fs/selinux
        grep . enforce deny_unknown mls checkreqprot initial_contexts/* policy_capabilities/*
        for file in create member relabel access; do
            exec 3<>$file; printf 'u:r:logd:s0 u:object_r:logd_exec:s0 1' >&3
            tr -d '\\0' <&3; echo
        done""",
    "denials": "sleep 2; dmesg | grep -o 'avc: .*'",
}
KEEL_ONLY = {
    "quiet": "counter refusals",
    "hits": """stats() { n=0; while [ $((n += 1)) -le 500 ]; do [ -e /etc/keel/x$((n%2)) ]; done; }
        for round in 1 2; do before=$(counter entries.decide); stats; done
        echo $(($(counter entries.decide) - before))""",
    "switches": """setenforce 0; getenforce; echo 1 >/sys/fs/selinux/booleans/app_jit
        echo 1 >/sys/fs/selinux/commit_pending_bools; echo 1 >/sys/fs/selinux/checkreqprot
        getsebool app_jit; cat /sys/fs/selinux/checkreqprot""",
    "module": "module module; cat /proc/keel/modules; runcon u:r:a_b_c.own:s0 /usr/bin/id -Z",
    "bad updates": "for f in $(cat /t/updates); do policy $f >/dev/null; echo $f $(refusal); done",
    "bad modules": "for f in $(cat /t/modules); do module $f >/dev/null; echo $f $(refusal); done",
    "kept": f"counter policy.serial; counter policy.generation; probe {APP} | grep execmem",
    "busy update": """(while [ ! -e /tmp/done ]; do cat /etc/passwd >/tmp/copy || echo lost; done) &
        policy update; touch /tmp/done; wait""",
    "updated": f"getsebool app_jit; probe {APP} | grep execmem; cat /proc/keel/modules",
    "status page": "od -An -tu4 -N20 /sys/fs/selinux/status",
    "removal": """echo a.b_c >/proc/keel/module_remove; cat /proc/keel/modules
        runcon u:r:a_b_c.own:s0 true""",
    "status": "keelctl status --json",
    "transitions": "cut -f 3- /proc/keel/transitions",
    "trouble": "dmesg | grep -E 'WARNING|BUG|denied under R8'",
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """The guest's /t, and the refusal that each bad file must get."""
    folder = tmp_path_factory.mktemp("t")
    key, other_key = (images.new_key(folder / name) for name in ("key.pem", "other.pem"))
    (folder / "more.cil").write_text(MORE_RULES)
    sources = [*POLICY, folder / "more.cil"]
    first = compile_policy(sources, serial=5, check_neverallow=False)
    second = compile_policy(sources, serial=6, booleans={"app_jit": True}, check_neverallow=False)
    updates, modules = images.bad_updates(second, key, other_key), images.bad_modules()
    development = authority.sign(second, authority.development_key())
    updates["development-key"] = ("POLICY_BAD_SIGNATURE", development)
    made = {
        "first": first,
        "update": authority.sign(second, key),
        "module": images.module("a.b_c", macros=8),
        "updates": " ".join(updates).encode(),
        "modules": " ".join(modules).encode(),
        **{name: content for name, (_, content) in (updates | modules).items()},
    }
    for name, content in made.items():
        (folder / name).write_bytes(content)
    subprocess.run([ARM64.cc, *rootfs.CFLAGS, "-o", folder / "probe", PROBE], check=True)
    return folder, {name: refusal for name, (refusal, _) in (updates | modules).items()}


@pytest.fixture(scope="module")
def options(files):
    folder, _ = files
    return BootOptions(
        firmware="none",
        cpus=2,
        policy=folder / "first",
        policy_key=folder / "key.pem",
        append="sysctl.kernel.printk_ratelimit=0",
        files=(GuestFile(folder, "/t"),),
    )


@pytest.fixture(scope="module")
def guest(options):
    """What each step printed, from one boot in each mode."""

    @functools.cache
    def boot(mode):
        steps = LIKE_STOCK if mode == "off" else LIKE_STOCK | KEEL_ONLY
        script = "".join(f"echo '@@ {name}'; ({step}) 2>&1\n" for name, step in steps.items())
        result = run_guest(replace(options, mode=mode), ["sh", "-c", FUNCTIONS + script])
        parts = re.split(r"@@ (.*)\n", result.stdout.decode())
        return {name: text.strip() for name, text in zip(parts[1::2], parts[2::2], strict=True)}

    return boot


@MODES
@pytest.mark.parametrize("step", [name for name in LIKE_STOCK if name != "denials"])
def test_it_is_as_on_the_stock_kernel(guest, mode, step):
    assert guest(mode)[step] == guest("off")[step]


@MODES
def test_the_probes_meet_both_grants_and_denials(guest, mode):
    said = guest(mode)
    for what in ("tcp socket", "signal", "read", "create", "execmem", "binder call"):
        assert f"{what}: done" in said["shell"]
        assert f"{what}: done" in said["permissive"]
        assert f"{what}: done" not in said["daemon"]
    assert "\nlisted ioctl: done\nunlisted ioctl: EACCES" in said["app"]
    assert said["threads"] == "setcon: EPERM"
    assert "home_file:s0 /tmp/special" in said["named"]


@MODES
def test_denials_are_the_stock_kernels_lines(guest, mode):
    def lines(which):
        return re.sub(r"\b(pid|ino)=\d+|\[\d+\]", "", guest(which)["denials"]).splitlines()

    assert lines(mode) == lines("off")
    classes = {re.search(r"tclass=(\w+)", line)[1] for line in lines(mode)}
    assert classes >= {"file", "dir", "tcp_socket", "unix_stream_socket", "process", "binder"}


@MODES
def test_ordinary_use_is_never_refused_and_a_hit_costs_no_entry(guest, mode):
    said = guest(mode)
    assert (said["quiet"], said["trouble"]) == ("0", "")
    assert int(said["hits"]) < 50, "500 look-ups, and the programs that read the counter"


@MODES
def test_root_cannot_turn_a_switch(guest, mode):
    assert guest(mode)["switches"].count("Operation not permitted") == 4
    assert re.search(r"(?s)\nEnforcing\n.*app_jit --> off\n0$", guest(mode)["switches"])


@MODES
def test_each_bad_image_is_refused_by_name_and_the_policy_stays(guest, files, mode):
    said = guest(mode)
    lines = f"{said['bad updates']}\n{said['bad modules']}".splitlines()
    assert dict(line.split() for line in lines) == files[1]
    assert said["kept"] == "5\n2\nexecmem: EACCES"


@MODES
def test_a_signed_update_takes_effect_and_keeps_the_modules(guest, files, mode):
    said = guest(mode)
    assert said["module"] == "a.b_c\t1\tactive\nu:r:a_b_c.own:s0"
    assert said["busy update"] == ""
    assert said["updated"] == "app_jit --> on\nexecmem: done\na.b_c\t1\tactive"
    assert said["status page"].split()[2:] == ["1", "3", "1"]  # enforcing, loads, deny_unknown
    assert re.fullmatch(r"runcon: invalid context.*", said["removal"])
    policy = json.loads(said["status"])["policy"]
    assert (policy["serial"], policy["modules"], policy["development_key"]) == (6, 0, False)


@MODES
def test_the_monitor_records_transitions(guest, mode):
    recorded = guest(mode)["transitions"].splitlines()
    assert "exec\tu:r:init:s0\tu:r:logd:s0" in recorded
    assert f"setcon\tu:r:shell:s0\t{APP}" in recorded


def test_a_boot_with_another_policy_stops_before_any_program(options, files):
    swapped = GuestFile(files[0] / "unsigned", "/etc/keel/policy.img")
    with pytest.raises(GuestError, match="POLICY_NOT_IN_MANIFEST") as stop:
        run_guest(replace(options, files=(swapped,)), ["true"])
    assert "as init process" not in stop.value.console


def test_a_running_system_takes_androids_policy_and_answers_as_stock(tmp_path):
    """It renumbers every class and type, and lacks most of the contexts that are in use."""
    (tmp_path / "loose.cil").write_text("(typepermissive init) (typepermissive shell)")
    image = tools.write_image([*tools.android(), tmp_path / "loose.cil"], tmp_path, serial=2)
    data, binary, update = image.read_bytes(), tmp_path / "binary", tmp_path / "update"
    binary.write_bytes(binary_policy(data))
    update.write_bytes(authority.sign(data, authority.development_key()))
    engine = Engine(Image(data))
    listing = tools.run(tools.comparer(), image, binary, "1", "500", "list")
    queries = [
        (source, target, source, engine.class_number(class_), name)
        for source, target, class_, name in (line.split(" ") for line in listing.splitlines())
    ]
    (tmp_path / "queries.json").write_text(json.dumps(queries))

    def answers(mode, policy):
        added = (tmp_path / "queries.json", tools.HERE / "ask_kernel.py")
        files = (*map(GuestFile, added), GuestFile(policy, "/policy.bin"))
        options = BootOptions(mode=mode, firmware="none", cpus=1, append="audit=0", files=files)
        result = run_guest(options, ["python3", "/ask_kernel.py"])
        assert result.status == 0, result.stderr
        return json.loads(result.stdout)

    expected = answers("off", binary)
    assert sum(answer["access"][0] != 0 for answer in expected) > 100
    assert answers("el2", update) == expected
