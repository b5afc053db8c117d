# SPDX-License-Identifier: BSD-3-Clause
"""keel caps plan, and so the guest's own reading of manifests."""

import codecs
import json

import pytest

from keel import cli
from keel.apps import weather
from real_inputs import ANDROID_9, KONTALK, KONTALK_OVERLAY, needs_data

EXAMPLE = weather.MANIFEST.read_text()
PACKAGE = "org.example.weather"
NOTHING = '<uses-permission tools:node="removeAll"/>'
ISOLATED = 'android:isolatedProcess="true"'


def uses(name, more=""):
    return f'<uses-permission android:name="android.permission.{name}" {more}/>'


def service(name, inside="", more=None):
    more = f'android:process=":{name}"' if more is None else more
    return f'<service android:name=".{name}" {more}>{inside}</service>'


def manifest(top="", application=""):
    return f"""<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="a.b"
        xmlns:tools="http://schemas.android.com/tools">
        {top}<application>{application}</application></manifest>"""


@pytest.fixture
def run(tmp_path, capsys):
    def run(text, *options, overlay=None):
        path = tmp_path / "AndroidManifest.xml"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        if overlay:
            (tmp_path / "AndroidManifest.overlay.xml").write_text(overlay)
        return cli.main(["caps", "plan", str(path), *map(str, options)]), *capsys.readouterr()

    return run


@pytest.fixture
def plan(run):
    def plan(*arguments, **overlay):
        status, output, errors = run(*arguments, "--json", **overlay)
        assert (status, errors) == (0, "")
        return json.loads(output)

    return plan


def short(names):
    return {name.rpartition(".")[2] for name in names}


def asked(report):
    return {it["name"].rpartition(".")[2]: short(it["permissions"]) for it in report["components"]}


def test_the_example(run):
    lines = [" ".join(line.split()) for line in run(EXAMPLE)[1].splitlines()]
    assert "activity .Main: location(coarse* fine*) contacts(read*)" in lines
    assert "service .Ads: no rights" in lines


def test_the_innermost_list_decides(plan):
    components = service("Silent") + service("Own", uses("VIBRATE")) + service("None", NOTHING)
    components += service("Less", uses("CAMERA", 'tools:node="remove"'))
    components += service("Isolated", more=ISOLATED)
    assert asked(plan(manifest(uses("CAMERA") + uses("INTERNET"), components))) == {
        "Silent": {"CAMERA", "INTERNET"},
        "Own": {"VIBRATE"},
        "Less": {"INTERNET"},
        "None": set(),
        "Isolated": set(),
    }


def test_components_that_share_a_process_share_their_permissions(plan):
    shared = 'android:process="a.b:A"'
    components = service("A", uses("CAMERA")) + service("B", uses("VIBRATE"), shared)
    components += service("C", NOTHING) + service("D", more=f"{shared} {ISOLATED}")
    both = {"CAMERA", "VIBRATE"}
    assert asked(plan(manifest("", components))) == {"A": both, "B": both, "C": set(), "D": set()}


def test_an_alias_has_its_targets_process_and_rights(plan):
    components = f"""<activity android:name="Real" android:process=":x">{uses("CAMERA")}</activity>
        <activity-alias android:name=".Alias" android:targetActivity="${{applicationId}}.Real"/>"""
    real, alias = plan(manifest(uses("READ_CONTACTS"), components))["components"]
    assert alias == real | {"name": "a.b.Alias", "kind": "activity-alias"}
    assert short(alias["permissions"]) == {"CAMERA"}


def test_what_a_manifest_withdraws_is_not_asked_for(plan):
    top = uses("CAMERA", 'tools:node="remove"') + uses("VIBRATE", 'android:maxSdkVersion="22"')
    top += uses("INTERNET", 'android:maxSdkVersion="28"')
    components = service("A") + service("B", uses("CAMERA"))
    components += service("Gone", uses("WAKE_LOCK"), 'tools:node="remove"')
    report = plan(manifest(top, components))
    assert asked(report) == {"A": {"INTERNET"}, "B": set()}
    assert short(item["name"] for item in report["permissions"]) == {"INTERNET"}


@pytest.mark.parametrize(
    ("level", "by_default", "as_platform"),
    [
        ("normal|instant", ["at install"], ["at install"]),
        ("dangerous", ["later"], ["later"]),
        ("0x1001", ["later"], ["later"]),
        ("signature|privileged", [], ["at install"]),
        ("signatureOrSystem", [], ["at install"]),
        (None, [], []),
    ],
)
def test_protection_levels(plan, tmp_path, level, by_default, as_platform):
    def define(level):
        name = "android.permission.READ_CONTACTS"
        return f'<permission android:name="{name}" android:protectionLevel="{level}"/>'

    def when(*options):
        app = manifest(uses("READ_CONTACTS") + define("normal"), service("A"))
        (component,) = plan(app, "--permissions", tmp_path / "list", *options)["components"]
        return ["at install" if component["rights_at_install"] else "later"] * len(
            component["rights"]
        )

    (tmp_path / "list").write_text(manifest(define(level) if level else ""))
    assert (when(), when("--platform")) == (by_default, as_platform)


@pytest.mark.parametrize(
    "saved",
    [
        codecs.BOM_UTF8 + EXAMPLE.replace("\n", "\r\n").encode(),
        EXAMPLE.encode("utf-16"),
        EXAMPLE.replace("android:", "a:").replace("xmlns:android", "xmlns:a").encode(),
        EXAMPLE.replace('".', '"${applicationId}.').replace('":', '"${applicationId}:').encode(),
        EXAMPLE.replace("<uses-permission", "<uses-permission-sdk-23")
        .replace("    ", "\t")
        .encode(),
    ],
    ids=("bom-crlf", "utf-16", "prefix", "placeholders", "sdk-23"),
)
def test_manifests_as_people_keep_them(plan, saved):
    assert plan(saved) == plan(EXAMPLE)


def test_the_package_may_come_from_elsewhere(run, plan):
    bare = EXAMPLE.replace(f'package="{PACKAGE}"', "")
    assert ":2: <manifest> needs a package attribute" in run(bare)[2]
    assert "--package" in run(bare)[2]
    assert plan(bare, "--package", PACKAGE) == plan(EXAMPLE)
    assert plan(bare, overlay=f'<manifest package="{PACKAGE}"/>') == plan(EXAMPLE)


@pytest.mark.parametrize(
    ("text", "line", "remedy"),
    [
        (manifest(uses("${flavor}")), 3, "only Android's build can fill in; write out a name"),
        (manifest("", service("A", more='android:process="@string/p"')), 3, "write out a name"),
        (manifest("", service("A", more='android:exported="yes"')), 3, "write out true or false"),
        (manifest('<uses-permission name="x"/>'), 3, "needs android:name"),
        (manifest(service("A")), 3, "outside <application>; move it in"),
        (manifest("", service("A", uses("CAMERA"), ISOLATED)), 3, "have the app lend it rights"),
        (manifest('<permission android:name="p" android:protectionLevel="x"/>'), 3, "dangerous or"),
        (manifest('<permission android:name="p"/>' * 2), 3, "already defines p"),
        (manifest("".join(uses(f"P{n}") for n in range(1025))), 3, "limit of 1024"),
        (manifest("", '<activity-alias android:name="A" android:targetActivity="B"/>'), 3, "move"),
        ('<manifest package="a.b">\n<a android:name="x"/></manifest>', 2, "declare it with xmlns:"),
        ('\n<?xml version="1.0"?><manifest/>', 2, "remove all that comes before"),
        (b"\x03\x00\x08\x00\x10\x20\x00\x00", 1, "apktool"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_refusal_names_the_line_and_the_remedy(run, text, line, remedy):
    status, output, errors = run(text)
    assert (status, output) == (1, "")
    assert f"AndroidManifest.xml:{line}: " in errors
    assert remedy in errors


def test_an_overlay_cannot_miss_its_component_in_silence(run):
    errors = run(manifest("", service("Ads")), overlay=manifest("", service("Adds", NOTHING)))[2]
    assert "overlay.xml:3: the manifest has no <service> called a.b.Adds" in errors
    replacing = manifest("", service("Ads", more='tools:node="replace"'))
    assert "cannot replace" in run(manifest("", service("Ads")), overlay=replacing)[2]


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ("version 2", ":1: expected: version 1"),
        ("version 1\nright 0 a P", ":2: expected, below a service"),
        ("version 1\nservice s c\nright 32 a P", ":3: expected"),
        ("version 1\nservice s c\nright 0 a P\nright 0 b P", ":4: bit 0 is a already"),
        ("version 1\nservice s c\nservice s c", ":3: s is listed twice"),
    ],
)
def test_a_faulty_table_of_services_is_refused(run, tmp_path, table, reason):
    (tmp_path / "table").write_text(table)
    assert reason in run(EXAMPLE, "--services", tmp_path / "table")[2]


@needs_data
def test_kontalk_is_one_process(plan):
    report = plan(KONTALK.read_bytes(), "--permissions", ANDROID_9)
    assert (len(report["components"]), len(report["permissions"])) == (35, 25)
    for component in report["components"]:
        assert (component["process"], len(component["permissions"])) == ("org.kontalk", 25)
        assert component["rights"] == {
            "location": ["coarse", "fine"],
            "contacts": ["read", "write"],
        }
        assert component["rights_at_install"] == {}
    waiting = [item for item in report["permissions"] if not item["granted_at_install"]]
    assert {item["protection"] for item in waiting} == {"dangerous"}
    assert short(item["name"] for item in waiting) == {
        *("ACCESS_COARSE_LOCATION", "ACCESS_FINE_LOCATION", "CALL_PHONE", "CAMERA", "GET_ACCOUNTS"),
        *("READ_CONTACTS", "READ_PHONE_STATE", "RECORD_AUDIO", "WRITE_CONTACTS"),
        "WRITE_EXTERNAL_STORAGE",
    }


@needs_data
def test_the_overlay_splits_kontalk(plan):
    report = plan(KONTALK.read_bytes(), "--permissions", ANDROID_9, "--overlay", KONTALK_OVERLAY)
    assert {it["process"].partition(":")[2]: it["rights"] for it in report["components"]} == {
        "": {},
        "network": {},
        "camera": {},
        "sync": {"contacts": ["read", "write"]},
        "contacts": {"contacts": ["read"]},
        "position": {"location": ["coarse", "fine"]},
    }
    assert list(asked(report).values()).count(set()) == 28
