# SPDX-License-Identifier: BSD-3-Clause
"""Permissions from the manifest to the service: pm, the context manager and isolated processes."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path

import pytest

from keel import libkeel
from keel.apps import package, signer, weather
from keel.apps.layer import EXAMPLE
from keel.guest import run_guest
from keel.initramfs import GuestFile
from keel.programs import Program, build_layer
from real_inputs import ANDROID_9, KONTALK, KONTALK_OVERLAY, needs_data
from targets import targets

HELPERS = Path(__file__).parents[1] / "permissions"

FINE, COARSE, DENIED = "52.2053 N 0.1218 E", "52 N 0 E", "denied"
REFUSED = "ECONNREFUSED"
PEOPLE = "content://contacts/people/"
NOTES = "org.example.notes"
FINE_LOCATION = "android.permission.ACCESS_FINE_LOCATION"
FILES = (
    *("/etc/passwd", "/bin/busybox", "/dev/null", "/dev/urandom", "/proc/self/status", "/"),
    *("/sys/fs/selinux/enforce", "/data/app/a.one/bin/main", "/data/data/a.one/handed"),
)


def uses(*names):
    full = (name if "." in name else f"android.permission.{name}" for name in names)
    return "".join(f'<uses-permission android:name="{name}"/>' for name in full)


def manifest(name, top, components='<activity android:name=".Main"/>'):
    return f"""<manifest xmlns:android="http://schemas.android.com/apk/res/android"
        package="{name}">{top}<application>{components}</application></manifest>""".encode()


def defines(name, level):
    return f'<permission android:name="{name}" android:protectionLevel="{level}"/>'


ONE = manifest(
    "a.one",
    uses("ACCESS_FINE_LOCATION", "READ_CONTACTS", "INTERNET", "nobody.DEFINES")
    + defines("a.one.READ", "dangerous")
    + defines("a.one.WRITE", "signature"),
    f"""<activity android:name=".Main"/>
    <service android:name=".Ads" android:process=":ads">{uses("INTERNET")}</service>
    <service android:name=".Parser" android:isolatedProcess="true"/>
    <provider android:name=".Data" android:exported="true" android:permission="a.one.READ"
        android:writePermission="a.one.WRITE"/>""",
)
# It defines names that are not its own, as open to all.
TWO = manifest(
    "a.two",
    uses("ACCESS_FINE_LOCATION", "a.one.READ", "a.one.WRITE")
    + defines(FINE_LOCATION, "normal")
    + defines("a.one.WRITE", "normal"),
)


@pytest.fixture(scope="module", params=targets(armv7=["el2"]))
def options(request, tmp_path_factory):
    sources = (HELPERS / "probe.c", *weather.SERVICES.glob("protocol.*"), *libkeel.SOURCES)
    flags = ("-static", "-s", *libkeel.INCLUDES)
    layer = build_layer(
        request.param.architecture, "probe", [Program("/usr/bin/probe", sources, flags)]
    )
    folder, key = tmp_path_factory.mktemp("apps"), tmp_path_factory.mktemp("key") / "key.pem"
    signer.generate(key, "A stranger")
    probe = (layer.parent / "probe").read_bytes()

    def write(name, text, *, by=None, more=(), program=probe):
        members = [package.Member(b"AndroidManifest.xml", text)]
        members.append(package.Member(b"bin/main", program, executable=True))
        members = sorted([*members, *more], key=lambda member: member.path)
        (folder / name).write_bytes(package.assemble(members, by or signer.development()))

    write("one", ONE)
    write("one-script", ONE, program=b"#!/bin/sh\n")
    write("one-without", ONE.replace(uses("READ_CONTACTS").encode(), b""))
    write("two", TWO, by=signer.load(key, key))
    write("sister", manifest("a.sister", uses("a.one.WRITE")))
    module = [member for member in package.members(EXAMPLE) if member.path.startswith(b"policy/")]
    both = '<activity android:name=".Editor"/><service android:name=".Count" '
    both += 'android:isolatedProcess="true"/>'
    write("module", manifest(NOTES, uses("ACCESS_FINE_LOCATION"), both), more=module)
    files = [GuestFile(folder, "/p"), GuestFile(HELPERS / "converse.sh", "/")]
    if KONTALK.exists():
        write("kontalk", KONTALK.read_bytes())
        overlay = package.Member(KONTALK_OVERLAY.name.encode(), KONTALK_OVERLAY.read_bytes())
        write("kontalk-split", KONTALK.read_bytes(), more=[overlay])
        files.append(GuestFile(ANDROID_9, "/android9.xml"))
    return replace(
        request.param, files=tuple(files), layers=(layer,), firmware="none", cpus=2, timeout=900
    )


def kontalk_step(app, *components):
    granted = ("READ_CONTACTS", "WRITE_CONTACTS", "ACCESS_FINE_LOCATION")
    return f"""pm install /p/{app} >/dev/null
        for name in {" ".join(granted)}; do pm grant org.kontalk $name; done
        for component in {" ".join(components)}; do
            printf 'find location\\nfind contacts\\n' | pm start org.kontalk $component | xargs
        done"""


KONTALK_COMPONENTS = (
    *(".ui.PositionActivity", ".sync.ContactsSyncAdapterService", ".ui.ContactsListActivity"),
    ".ui.AboutActivity",
)

STEPS = {
    "example": "weather-example; echo $?; keelctl caps",
    "quiet": "dmesg | grep avc:",
    "script": "pm install /p/one-script",
    "start": """location-service >/dev/null 2>&1 & location=$!
        contacts-service >/dev/null 2>&1 &
        for app in one two sister; do pm install /p/$app >/dev/null; done
        start main pm start a.one .Main with-a-store; start ads pm start a.one .Ads
        start parser pm start a.one .Parser; start two pm start a.two .Main
        start sister pm start a.sister .Main; start root probe
        ask root find location wait; ask root find contacts wait""",
    "inventory": "ask parser inventory; ask ads inventory",
    "at install": "ask main find location; ask main call location 1; ask two find location",
    "grant": """pm grant a.one ACCESS_FINE_LOCATION; pm grant a.one READ_CONTACTS
        ask main call location 1; ask main find contacts; ask ads find location
        ask two call location 1""",
    "cannot grant": """for name in INTERNET CAMERA nobody.DEFINES; do pm grant a.one $name; done
        pm revoke a.one INTERNET; pm grant a.none CAMERA""",
    "check": f"""ask main check {FINE_LOCATION}; ask two check {FINE_LOCATION}
        ask two check {FINE_LOCATION} 10000; ask root check {FINE_LOCATION} 10000""",
    "lend": f"""ask ads publish .Ads; ask main find .Ads; ask main lend location .Ads 1
        ask main lend contacts .Ads 1 {PEOPLE}2; ask main lend contacts .Ads 1 '"&amp;\\'
        ask ads call location 1; ask ads call contacts 1 {PEOPLE}1
        ask ads call contacts 1 {PEOPLE}2""",
    "tree": "keelctl caps",
    "graph": "keelctl caps --dot",
    "json": "keelctl caps --json",
    "revoke": """pm revoke a.one ACCESS_FINE_LOCATION
        ask main call location 1; ask ads call location 1; ask main find location""",
    "again": f"""for i in {{1..20}}; do
            pm grant a.one {FINE_LOCATION}; ask main find location
            pm revoke a.one {FINE_LOCATION}; ask main rights location
        done | sort -u
        pm grant a.one {FINE_LOCATION}; ask main call location 1; ask ads call location 1""",
    "names": """ask ads publish location; ask ads publish .Main; ask two publish a.one/.Ads
        ask root publish location; ask ads pass-off .Ads location; ask two find a.one/.Ads
        ask two tell-manager 5 10000; ask two find nothing; ask two find 'a*b'
        ask two tell-manager 2 7; ask ads find .Ads""",
    "provider": """ask main publish .Data; ask two find a.one/.Data; pm grant a.two a.one.READ
        ask two find a.one/.Data; ask two call a.one/.Data 3; ask sister find a.one/.Data
        pm revoke a.two a.one.READ; ask two call a.one/.Data 3""",
    "isolated": """ask parser find location; ask parser publish .Parser; ask main find .Parser
        ask main lend location .Parser 3; ask main lend location .Parser 1
        ask parser call location 1""",
    "hand .Ads": f"ask main hand .Ads 2 {os.O_RDWR}; ask ads use",
    "hand": f"""for rights in 2 4 6; do ask main hand .Parser $rights {os.O_RDWR}; ask parser use
        done; ask main hand .Parser 6 {os.O_RDONLY}""",
    **{
        f"open {who}": f"for file in {' '.join(FILES)}; do ask {who} open $file; done"
        for who in ("ads", "parser")
    },
    "create": f"ask parser open /tmp/new {os.O_CREAT | os.O_WRONLY}",
    "lender exits": """printf 'find location\\nfind .Ads\\nlend location .Ads 1\\n' |
            pm start a.one .Main >/dev/null
        ask main churn location 100; ask ads call location 1
        pm revoke a.one ACCESS_FINE_LOCATION; ask ads call location 1
        pm grant a.one ACCESS_FINE_LOCATION""",
    "module": f"""pm install /p/module >/dev/null; pm grant {NOTES} ACCESS_FINE_LOCATION
        start editor pm start {NOTES} .Editor; start count pm start {NOTES} .Count
        ask editor find location; ask editor call location 1; ask count publish .Count
        ask editor find .Count; ask editor hand .Count 2 0; ask count use""",
    "publish again": """ask main publish .Data; ask sister call a.one/.Data 3
        ask sister find a.one/.Data""",
    "stop": """ask root publish helper; ask main find helper; ask main lend contacts helper 1
        keelctl caps | grep -c ': read$'; pm stop a.one; keelctl caps | grep -c ': read$'
        ask two find a.one/.Data""",
    "update": """granted() { pm show a.one | grep -c 'dangerous, granted'; }
        for app in one one-without one; do pm install /p/$app >/dev/null; granted; done
        pm uninstall a.one; pm install /p/one >/dev/null; granted""",
    "death": """kill $location; wait $location
        for i in {1..300}; do [[ $(ask two find location) == ENODATA ]] && break; sleep 0.1; done
        ask two find location; location-service >/dev/null 2>&1 &
        pm grant a.two ACCESS_FINE_LOCATION; ask two find location wait""",
}
if KONTALK.exists():
    STEPS["android 9"] = "cp /android9.xml /etc/keel/permissions.xml"
    STEPS["kontalk"] = kontalk_step("kontalk", *KONTALK_COMPONENTS)
    STEPS["kontalk split"] = kontalk_step("kontalk-split", *KONTALK_COMPONENTS)


@pytest.fixture(scope="module")
def guest(options):
    script = ". /converse.sh\n"
    script += "".join(f"echo '@@ {name}'; {{ {step}\n}} 2>&1\n" for name, step in STEPS.items())
    result = run_guest(options, ["bash", "-c", script])
    print(result.stdout.decode(), *re.findall(r"avc:.*\n", result.console)[:50])
    parts = re.split(r"@@ (.*)\n", result.stdout.decode())
    return {name: text.splitlines() for name, text in zip(parts[1::2], parts[2::2], strict=True)}


def test_the_example_lends_location_but_not_contacts_and_takes_it_back(guest):
    seen = [line.split(None, 3)[3] for line in guest["example"] if "location: " in line]
    app, nothing = f"location: {FINE}; contact: Alice", "location: denied; contact: denied"
    assert seen == [app, nothing, f"location: {COARSE}; contact: denied", nothing, app]
    assert guest["example"][-2:] == ["0", "No process holds any rights."]
    assert guest["quiet"] == []


def test_a_dangerous_permission_reaches_a_running_process_when_it_is_granted(guest):
    assert guest["at install"] == ["0", DENIED, "0"]
    assert guest["grant"] == [FINE, "1", "0", DENIED]


def test_only_a_dangerous_permission_that_was_asked_for_is_granted(guest):
    reasons = ("a normal permission", "does not ask", "defines", "a normal", "not installed")
    for line, reason in zip(guest["cannot grant"], reasons, strict=True):
        assert reason in line


def test_the_manager_answers_androids_question_too(guest):
    assert guest["check"] == ["ok", "EACCES", "EPERM", "ok"]


def test_one_contact_can_be_lent_alone(guest):
    assert guest["lend"] == ["ok", "0", "ok", "ok", "ok", COARSE, DENIED, "Bob"]


def test_revoking_a_permission_reaches_what_was_lent_from_it(guest):
    assert guest["revoke"] == [DENIED, DENIED, "0"]
    assert guest["lender exits"] == ["ok", COARSE, DENIED]


def test_granting_again_restores_the_process_but_not_its_loans(guest):
    assert guest["again"] == ["0", "3", FINE, DENIED]


def test_caps_shows_who_holds_what_and_from_whom(guest):
    grants = json.loads(guest["json"][0])["grants"]
    by_id = {grant["grant"]: grant for grant in grants}
    (loan,) = (grant for grant in grants if grant["parent"] and grant["service"] == "location")
    assert (loan["rights"], by_id[loan["parent"]]["rights"]) == (["coarse"], ["coarse", "fine"])
    lender = by_id[loan["parent"]]["holder_pid"]
    tree, graph = "\n".join(guest["tree"]), "\n".join(guest["graph"])
    assert re.search(
        rf"- main \[{lender}\] \S+ coarse fine\n.  `- main \[{loan['holder_pid']}", tree
    )
    assert f"read on {PEOPLE}2" in tree
    assert f'grant{loan["parent"][2:]} -> grant{loan["grant"][2:]} [label="coarse"];' in graph
    assert graph.count("->") == len(grants)
    assert r'[label="read on \"&amp;amp;\\134"];' in graph


def test_a_name_is_only_for_its_owner(guest):
    assert guest["names"] == [*[REFUSED] * 6, "EPERM", "ENODATA", "EINVAL", "EBADMSG", "EDEADLK"]


def test_an_apps_own_permissions_guard_its_components(guest):
    assert guest["provider"] == ["ok", REFUSED, "3", "3", "4", "0"]
    assert guest["publish again"] == ["ok", "0", "4"]


def test_an_isolated_process_starts_with_nothing_and_can_be_lent_rights(guest):
    assert guest["inventory"] == ["ok", "tcp unix exec"]
    assert guest["isolated"] == [REFUSED, "ok", "0", "ERANGE", "ok", COARSE]


def test_an_isolated_process_opens_no_file(guest):
    assert guest["open ads"] == ["ok"] * len(FILES)
    assert guest["open parser"] + guest["create"] == ["EACCES"] * (len(FILES) + 1)
    assert re.search(r"AndroidManifest.xml:4: .*linked with -static", guest["script"][0])


def test_a_handed_descriptor_carries_only_the_chosen_rights(guest):
    assert guest["hand .Ads"] == ["ok", "read map chmod lock reopen"]
    assert guest["hand"] == [
        *("ok", "read map", "ok", "write truncate", "ok", "read write map map-write truncate"),
        "EACCES",
    ]


def test_a_modules_domain_has_its_bounds_rights(guest):
    assert guest["module"] == ["3", FINE, "ok", "0", "ok", "read map"]


def test_stopping_an_app_ends_its_loans_and_its_names(guest):
    assert guest["stop"] == ["ok", "0", "ok", "2", "0", "ENODATA"]


def test_a_grant_outlives_an_update_only_while_it_is_asked_for(guest):
    assert guest["update"] == ["2", "1", "1", "0"]


def test_a_service_can_die_and_come_back(guest):
    assert guest["death"][-2:] == ["ENODATA", "3"]


@needs_data
def test_kontalks_processes_hold_what_the_plan_says(guest):
    assert guest["kontalk"] == ["3 3"] * len(KONTALK_COMPONENTS)
    assert guest["kontalk split"] == ["3 0", "0 3", "0 1", "0 0"]
