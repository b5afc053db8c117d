# SPDX-License-Identifier: BSD-3-Clause
"""The package manager, the zygote and apps with modules, as a user meets them."""

import json
import re
import shlex
from pathlib import Path

import pytest

from apps.samples import CIL, FILES, MAC, MANIFEST, PACKAGE, App
from keel.apps import package, signer
from keel.apps.layer import GUEST_EXAMPLE
from keel.guest import run_guest
from keel.initramfs import GuestFile
from keel.options import BootOptions
from keel.programs import Program, build_layer
from targets import targets

HELPERS = Path(__file__).parents[1] / "apps"
LEVEL = "s0:c0,c256,c512,c768"
EDITOR = f"u:r:org_example_notes.editor:{LEVEL}"
DATA = f"/data/data/{PACKAGE}"
NOTE, SHARED = "org_example_notes.note_file", "app_data_file"
DENIED = "Permission denied"
SOCKET = "python3 -I -c 'import socket; socket.socket()' 2>&1 | tail -1"
# pm-label resolves links before it asks, and an app need not use it.
THROUGH_LINK = f"""import socket
service = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
service.connect("/run/installer")
service.send(b"label\\0{DATA}/out/notes\\0")
print(service.recv(999)[1:].decode())"""

REFUSED = {
    "unsigned": "is unsigned",
    "tampered": "the signature is wrong",
    "truncated": "cut short",
    "future": "format has version 2",
    "text": "not an app's package",
    "escaping": "not inside the package",
    "forged-record": "is hidden",
    "stranger": "has another signer",
    "older": "version 0 is older than the installed 1",
    "greedy": r"AndroidManifest.xml:4: .*REBOOT: /etc/keel/mac_permissions.xml:\d+ denies it",
    "unbounded": r"policy/sepolicy.cil:\d+: 'a' has no bound",
    "unknown-name": r"policy/sepolicy.cil:\d+: .* declares 'nothing'",
    "three-files": "policy/file_contexts: the file is missing",
    "wrong-certificate": r"policy/mac_permissions.xml:3: .*not the certificate",
    "same-block": "block is taken",
}


def write_packages(folder, sources):
    ours = signer.development()
    signer.generate(sources / "platform.pem", "A platform")
    platform = signer.load(sources / "platform.pem", sources / "platform.pem")
    (folder / "PLATFORM.der").write_bytes(platform.certificate)

    def app(name):
        return App(sources / name).as_shells()

    apps = {name: app(name) for name in ("first", "second", "unbounded", "unknown-name")}
    apps["second"].version(2).edit(FILES, "backup\\.txt", "b")
    apps["second"].edit(CIL, "(type ads)", "(type ads) (type more) (typebounds ads more)")
    apps["unbounded"].append(CIL, "(type a)")
    apps["unknown-name"].append(CIL, "(allow ads nothing (file (read)))")
    apps["plain"] = app("plain").version(3).without_module()
    apps["other"] = app("other").rename("org.example.other")
    apps["same-block"] = app("same-block").rename("org.example_notes")
    apps["older"] = app("older").version(0)
    apps["greedy"] = app("greedy").rename("a.greedy").ask_for("android.permission.REBOOT")
    apps["wrong-certificate"] = app("wrong").edit(MAC, "@SELF", platform.certificate.hex())
    apps["three-files"] = app("three-files")
    (apps["three-files"].folder / FILES).unlink()

    files = {name: package.members(app.folder) for name, app in apps.items()}
    files["escaping"] = [*files["first"], package.Member(b"z/../../../x", b"")]
    files["forged-record"] = [package.Member(b".record", b""), *files["first"]]
    packages = {name: package.assemble(members, ours) for name, members in files.items()}
    first = packages["first"]
    packages |= {
        "stranger": package.assemble(files["first"], platform),
        "platform": package.assemble(files["greedy"], platform),
        "unsigned": first[:-256],
        "tampered": first.replace(b'eval "$1"', b'eval "$2"'),
        "truncated": first[:-300],
        "future": first[:4] + b"\2" + first[5:],
        "text": (apps["first"].folder / MANIFEST).read_bytes(),
    }
    for name, data in packages.items():
        (folder / f"{name}.kapp").write_bytes(data)
    App(folder / "alone").rename("org.example.alone")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    write_packages(folder, tmp_path_factory.mktemp("sources"))
    return GuestFile(folder, "/p"), GuestFile(folder / "PLATFORM.der", "/etc/keel/keys/")


def run_steps(steps, **options):
    script = "".join(f'echo "@@ {name}"; ({step}) 2>&1\n' for name, step in steps.items())
    boot = BootOptions(firmware="none", cpus=1, timeout=900, **options)
    parts = re.split(r"@@ (.*)\n", run_guest(boot, ["sh", "-c", script]).stdout.decode())
    return {name: text.strip() for name, text in zip(parts[1::2], parts[2::2], strict=True)}


def start(component, command, app=PACKAGE):
    return f"pm start {app} {component} {shlex.quote(command)}"


def labels(*paths):
    return f"cd {DATA}; /bin/ls -dZU {' '.join(paths)} | cut -d: -f3"


STATE = "pm list --json; sort /proc/keel/modules; find /data | sort | grep -v floor"
WHO = (
    "/usr/bin/id -Z; id -u; id -G; grep -E 'CapPrm|NoNewPrivs' /proc/self/status; ls /proc/self/fd"
)
ESCAPE = "setsid sh -c ': >running; exec sleep 901' & sleep 902"
LINGER = f"""{start(".Editor", ESCAPE)} & child=$!
    until [ -e {DATA}/running ]; do sleep 0.1; done; rm {DATA}/running"""
SLEEPERS = "sleep 1; pidof sleep | wc -w"

STEPS = {
    "empty": f"pm install {GUEST_EXAMPLE} >/dev/null; pm uninstall {PACKAGE}; {STATE}",
    "example": f"""pm install {GUEST_EXAMPLE}; pm start {PACKAGE} .Editor add 'two words'
        pm start {PACKAGE} .Editor backup
        pm start {PACKAGE} .Editor show""",
    "quiet": "sleep 1; dmesg | grep avc:",
    "example's ads": f"pm start {PACKAGE} .Ads",
    "shells": "pm install /p/first.kapp; pm install /p/other.kapp",
    **{f"who {name}": start(name, WHO) for name in ("Editor", "Ads")},
    **{f"socket {name}": start(name, SOCKET) for name in ("Editor", "Ads")},
    "share": start("Editor", "echo open >shared"),
    "shared with ads": start("Ads", "cat shared"),
    "widen": f"chmod -R a+rwX {DATA}",
    "other app": start("Editor", f"cat {DATA}/shared", "org.example.other"),
    "label another's": start("Editor", "pm-label /data/data", "org.example.other"),
    "leave": start("Ads", f"bash -c 'echo {EDITOR} >/proc/self/attr/current'"),
    "status": f"{start('Editor', 'exit 7')}; echo $?; {start('Editor', 'kill $$')}; echo $?",
    "no component": f"pm start {PACKAGE} .Nobody; echo $?",
    "labels": labels(".", "notes", "notes/all", "backup.txt", "shared"),
    "moved": f"""{start("Editor", "mkdir d; : >d/f")}; chcon -t {NOTE} {DATA}/d/f
        {start("Ads", "mv d e; pm-label e/f")}""",
    "link": start("Editor", f"ln -s ../org.example.other out; python3 -I -c '{THROUGH_LINK}'"),
    "twice": "pm serve; zygote",
    "before": STATE,
    **{name: f"pm install /p/{name}.kapp; echo $?" for name in REFUSED},
    "after": STATE,
    "platform": "pm install /p/platform.kapp --json; pm uninstall a.greedy",
    "client ends": f"{LINGER}; kill $child; {SLEEPERS}",
    "stop": f"pm stop {PACKAGE}; {SLEEPERS}",
    "update": f"""{start("Editor", "echo b >b; mkfifo notes/../pipe")}; {LINGER}
        pm install /p/second.kapp >/dev/null; wait $child; echo $?; {SLEEPERS}""",
    "updated labels": labels("notes/all", "backup.txt", "b", "e/f", "out", "pipe"),
    "updated data": start("Editor", "cat notes/all"),
    "restart": f"""printf {PACKAGE} >/proc/keel/module_remove; {start("Editor", "true")}
        killall pm; while grep -q /run/installer /proc/net/unix; do sleep 0.1; done
        pm serve; {start("Editor", "pm-label b; cat b")}""",
    "no module": f"pm install /p/plain.kapp >/dev/null; {start('Ads', 'cat notes/all')}",
    "modules": "cut -f1 /proc/keel/modules",
    "alone": """pm load-module /p/alone/policy; grep -c alone /proc/keel/modules
        pm unload-module org.example.alone; grep -c alone /proc/keel/modules
        pm unload-module org.example.other""",
    "deep": start("Editor", f"mkdir -p {'d/' * 100}; chmod 0 d/d"),
    "removed": f"pm uninstall {PACKAGE}; pm uninstall org.example.other; {STATE}",
}


@pytest.fixture(scope="module", params=targets(armv7=[]))
def guest(request, files):
    return run_steps(STEPS, board=request.param.board, mode=request.param.mode, files=files)


def test_the_example_works_with_no_denial_until_its_ads_reach_for_the_notes(guest):
    assert guest["example"].splitlines() == [
        f"installed {PACKAGE}, version 1 (development key)",
        "two words",
    ]
    assert guest["quiet"] == ""
    assert guest["example's ads"].count(DENIED) == 2


@pytest.mark.parametrize("component", ["Editor", "Ads"])
def test_a_component_has_its_domain_and_nothing_of_the_zygotes(guest, component):
    assert guest[f"who {component}"].split() == [
        *(f"u:r:org_example_notes.{component.lower()}:{LEVEL}", "10000", "10000"),
        {"Editor": "50000", "Ads": "50001"}[component],  # its process's mark
        *("CapPrm:", "0" * 16, "NoNewPrivs:", "1"),
        *"0123",  # the last is ls's own
    ]


def test_only_the_domain_that_asked_for_it_has_the_network(guest):
    assert guest["socket Ads"] == ""
    assert DENIED in guest["socket Editor"]


def test_policy_and_not_file_modes_keeps_components_and_apps_apart(guest):
    assert guest["shared with ads"] == "open"
    assert DENIED in guest["other app"]
    assert DENIED in guest["leave"]


def test_without_the_module_the_same_component_reads_the_notes(guest):
    assert guest["no module"] == "two words"
    assert guest["modules"] == "org.example.other"


def test_start_gives_the_components_status(guest):
    assert guest["status"].split() == ["7", "143"]
    assert re.fullmatch(r"pm: error: .* has no component .*\n125", guest["no component"])


def test_files_are_labelled_at_install_and_on_request(guest):
    assert guest["labels"].split() == [SHARED, NOTE, NOTE, NOTE, SHARED]


def test_a_request_reaches_only_the_apps_own_new_files(guest):
    assert "only a new file" in guest["moved"]
    assert "must lie in /data/data/org.example.other/" in guest["label another's"]
    assert guest["link"] == "cannot read the label of out/notes: Not a directory"


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_package_is_refused_by_name(guest, name):
    assert re.fullmatch(f"pm: error: .*{REFUSED[name]}.*\n1", guest[name])


def test_refusals_change_nothing(guest):
    assert guest["after"] == guest["before"]


def test_the_platforms_signer_gets_its_seinfo_and_the_denied_permission(guest):
    app = json.loads(guest["platform"])["app"]
    assert (app["seinfo"], app["permissions"]) == ("platform", ["android.permission.REBOOT"])
    assert not app["development_key"]


def test_a_component_ends_with_its_client_and_stop_ends_what_it_left(guest):
    assert (guest["client ends"], guest["stop"]) == ("1", "0")


def test_an_update_stops_the_app_keeps_its_data_and_relabels_it(guest):
    assert guest["update"].split() == ["137", "0"]
    assert guest["updated data"] == "two words"
    assert guest["updated labels"].split() == [NOTE, SHARED, NOTE, NOTE, SHARED, SHARED]


def test_the_service_restores_modules_as_it_starts(guest):
    assert re.fullmatch(r"zygote: error: the policy does not let .*\nb", guest["restart"])


def test_a_second_service_leaves_the_first_alone(guest):
    assert guest["twice"].count("already listens") == 2


def test_a_module_alone(guest):
    assert re.fullmatch(r"1\n0\npm: error: .* is installed, .*", guest["alone"])


def test_removal_leaves_nothing_however_deep(guest):
    assert guest["deep"] == ""
    assert guest["removed"] == guest["empty"]


def test_the_stock_kernel_runs_apps_and_takes_no_modules(files):
    steps = {
        "module": "pm install /p/first.kapp; pm list",
        "plain": f"pm install /p/plain.kapp >/dev/null; {start('Ads', '/usr/bin/id -Z')}",
    }
    guest = run_steps(steps, mode="off", files=files)
    assert re.fullmatch("pm: error: this kernel takes no policy modules.*", guest["module"])
    assert guest["plain"] == f"u:r:untrusted_app:{LEVEL}"


@pytest.mark.parametrize("target", targets(modes=["el2"], armv7=[]))
def test_a_change_cut_off_at_any_step_happens_wholly_or_not_at_all(files, target):
    steps = {"cut": f"python3 /cut_each_step.py {PACKAGE} /p/first.kapp /p/second.kapp"}
    layer = build_layer(target.architecture, "cut", [Program("/cut", (HELPERS / "cut.c",))])
    script = GuestFile(HELPERS / "cut_each_step.py")
    output = run_steps(steps, board=target.board, files=(*files, script), layers=(layer,))["cut"]
    assert output.startswith("{"), output
    for change, cuts in json.loads(output).items():
        assert re.fullmatch("(before )+(after )+", "".join(f"{cut['state']} " for cut in cuts)), (
            change
        )
        assert sum(cut["torn"] for cut in cuts) > 10, change
        print(change, len(cuts))
