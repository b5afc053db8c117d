# SPDX-License-Identifier: BSD-3-Clause
"""The readers of an app's files, which the host and the guest's installer share."""

import json
import os
import re
import subprocess

import pytest

from apps.samples import CIL, FILES, MAC, MANIFEST, PACKAGE, SEAPP, TEXTS, App
from keel import bootpolicy, cache, rootfs
from keel.apps import checker, package, signer, sources
from keel.apps.layer import EXAMPLE
from keel.architecture import ARCHITECTURES
from keel.errors import KeelError
from keel.paths import SOURCE_ROOT
from keel.policy import build, compile_policy
from real_inputs import ANDROID_9, DATA, KONTALK, needs_data

LEVEL = "s0:c0,c256,c512,c768"
LINE = f"user=_app seinfo=notes name={PACKAGE}:x domain=untrusted_app levelFrom=all"
NOTE_FILE = "u:object_r:org_example_notes.note_file:s0"


@pytest.fixture(scope="module")
def base():
    return bootpolicy.image_of(rootfs.POLICY_SOURCES)


@pytest.fixture(scope="module")
def development():
    return signer.development()


@pytest.fixture
def app(tmp_path):
    return App(tmp_path / "app")


def plan(folder, system=rootfs.POLICY_SOURCES, certificate="absent", uid=10000):
    return checker.run("plan", folder, system, certificate, str(uid))


def android_9(folder):
    """Makes the folder a system's too."""
    for name in ("seapp_contexts", "mac_permissions.xml"):
        (folder / name).symlink_to(DATA / "aosp-9" / name)
    (folder / "permissions.xml").symlink_to(ANDROID_9)
    return folder


def contexts(record):
    return {it["name"].rpartition(".")[2]: it["context"] for it in record["components"]}


def refusal(check, *arguments):
    with pytest.raises(checker.RefusedError) as caught:
        check(*arguments)
    return caught.value


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        (CIL, "(typepermissive ads)", "may not use 'typepermissive'"),
        (CIL, "(allowx ads self (ioctl file (1)))", "may not use 'allowx'"),
        (CIL, "(allow untrusted_app note_file (file (read)))", "source must be"),
        (CIL, "(allow ads org_other.file (file (read)))", "another block"),
        (CIL, "(allow ads nothing (file (read)))", "declares 'nothing'"),
        (CIL, "(allow ads self (nothing (read)))", "no class 'nothing'"),
        (CIL, "(allow ads self (file (fly)))", "no permission 'fly'"),
        (CIL, "(allow ads self (file (all)))", "one by one"),
        (CIL, f"(allow ads self (file ({'read ' * 300})))", "limit of 1023"),
        (CIL, "(typeattributeset mlstrustedsubject (ads))", "only the macros"),
        (CIL, "(typeattribute a) (typeattributeset a (shell))", "a member must be"),
        (CIL, "(typeattribute a) (typeattributeset a (a))", "hold itself"),
        (CIL, "(call md_netdomain (logd))", "argument must be"),
        (CIL, "(call md_netdomain (note_file))", "for domains"),
        (CIL, "(call manage_files (ads))", "unknown macro"),
        (CIL, "(typebounds ads untrusted_app)", "what is bounded must be"),
        (CIL, "(typebounds app_data_file ads)", "already has a bound"),
        (CIL, "(type a)", "has no bound"),
        (CIL, "(type a) (typebounds shell a)", "cannot be a bound"),
        (CIL, "(type a) (type b) (typebounds a b) (typebounds b a)", "no cycle"),
        (CIL, "(type ads)", "already declared"),
        (CIL, "(typetransition ads tmpfs dir system_file)", "result must be"),
        (CIL, "(" * 9, "nested deeper"),
        (CIL, "".join(f"(type t{n})" for n in range(256)), "limit of 256"),
        (FILES, "a u:object_r:system_file:s0", "neither app_data_file"),
        (FILES, "a u:object_r:org_example_notes.ads:s0", "neither app_data_file"),
        (FILES, f"../a {NOTE_FILE}", "must be relative"),
        (FILES, f"/data/a {NOTE_FILE}", "must be relative"),
        (FILES, f"a( {NOTE_FILE}", "not a regular expression"),
        (FILES, f"a {NOTE_FILE}:c1", "adds the categories"),
        (FILES, f"notes/ -d {NOTE_FILE}", "same path"),
        (SEAPP, LINE.replace("untrusted_app", "shell"), "neither untrusted_app"),
        (SEAPP, LINE.replace("=_app", "=system"), "_app or _isolated"),
        (SEAPP, LINE.replace("=_app", "=_isolated"), "needs domain=isolated_app"),
        (SEAPP, LINE.replace("=notes", "=platform"), "seinfo must be notes"),
        (SEAPP, LINE.replace(":x", "2"), "name must be"),
        (SEAPP, LINE.replace("=all", "=none"), "levelFrom=all"),
        (SEAPP, f"{LINE} type=app_data_file", "may not have type="),
        (SEAPP, LINE.replace(":x", ":ads"), "same selectors"),
        (MAC, "<policy/>", "malformed XML"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_in_a_module_has_its_file_line_and_reason(app, base, name, text, reason):
    line = app.append(name, text)
    error = refusal(checker.check_module, app.folder / "policy", base)
    assert (error.file, error.line) == (str(app.folder / name), line)
    assert reason in error.reason


@pytest.mark.parametrize(
    ("name", "old", "new", "reason"),
    [
        (CIL, "(block org_example_notes", "(block org_other", "must be named org_example_notes"),
        (MAC, "</signer>", '</signer><signer signature="@B"/>', "one <signer>"),
        (MAC, "<policy>", "<!DOCTYPE policy><policy>", "DOCTYPE"),
        (MANIFEST, '".Ads"', '"Editor"', "already declares"),
        (MANIFEST, '"bin/ads"', '"../ads"', "path in the package"),
        (MANIFEST, '":ads"', '"a b"', "android:process"),
        (MANIFEST, "<application>", "<a>" * 40, "nested deeper"),
    ],
)
def test_a_fault_in_an_edited_line(app, name, old, new, reason):
    error = refusal(checker.check_app, app.edit(name, old, new).folder)
    assert (error.file, error.line) == (str(app.folder / name), app.line_of(name, new))
    assert reason in error.reason


@pytest.mark.parametrize("name", TEXTS)
def test_a_missing_huge_or_binary_file_is_named(app, name):
    path = app.folder / name
    for content, reason in (
        (b" " * (600 << 10), "limit of 512 KiB"),
        (b"\0\1", ""),
        (None, "missing"),
    ):
        path.write_bytes(content) if content else path.unlink()
        error = refusal(checker.check_app, app.folder)
        assert error.file == str(path)
        assert reason in error.reason


def with_comments(name, text):
    if name.endswith(".xml"):
        return text.replace(">\n", "> <!-- é ( -->\n")
    return text.replace("\n", f" {';' if name == CIL else '#'} é (\n\n")


@pytest.mark.parametrize(
    "resave",
    [
        lambda _, text: text.replace("\n", "\r\n"),
        lambda _, text: "\ufeff" + text,
        lambda _, text: text.replace(" ", "\t"),
        lambda _, text: text.replace(" ", "  ").replace("\n", " \n "),
        lambda _, text: text.rstrip(),
        with_comments,
    ],
    ids=["crlf", "bom", "tabs", "spaces", "no last newline", "comments"],
)
def test_files_as_people_save_them_read_like_clean_ones(app, base, resave):
    for name in TEXTS:
        (app.folder / name).write_bytes(resave(name, (EXAMPLE / name).read_text()).encode())
    module = checker.check_module(app.folder / "policy", base)
    assert module == checker.check_module(EXAMPLE / "policy", base)
    assert plan(app.folder) == plan(EXAMPLE)


def test_crlf_keeps_the_numbers_of_lines(app):
    line = app.append(CIL, "(role r)")
    app.edit(CIL, "\n", "\r\n")
    assert refusal(checker.check_app, app.folder).line == line


def test_each_component_gets_its_domain_and_the_apps_categories(app):
    isolated = '<service android:name=".Count" android:isolatedProcess="true" />'
    app.edit(MANIFEST, "</application>", f"{isolated}</application>")
    assert contexts(plan(app.folder)) == {
        "Editor": f"u:r:org_example_notes.editor:{LEVEL}",
        "Ads": f"u:r:org_example_notes.ads:{LEVEL}",
        "Count": f"u:r:isolated_app:{LEVEL}",
    }
    assert contexts(plan(app.without_module().folder))["Ads"] == f"u:r:untrusted_app:{LEVEL}"


def test_files_and_processes_agree_on_categories_past_app_255():
    for number, categories in ((255, "c255,c256"), (256, "c0,c257"), (9999, "c15,c295")):
        record = plan(EXAMPLE, uid=10000 + number)
        for context in (record["data_context"], *contexts(record).values()):
            assert context.endswith(f":s0:{categories},c512,c768")


def test_seinfo_and_permissions_follow_the_certificate(app, tmp_path):
    system, certificate = tmp_path / "system", tmp_path / "certificate"
    system.mkdir()
    (system / "seapp_contexts").write_text(
        "user=_isolated domain=isolated_app\nuser=_app domain=untrusted_app type=app_data_file\n"
        "user=_app seinfo=platform domain=platform_app levelFrom=user\n"
    )
    (system / "mac_permissions.xml").write_text("""<policy>
        <signer signature="0A"><seinfo value="platform"/></signer>
        <signer signature="0b"><seinfo value="general"/>
            <package name="org.example.notes"><seinfo value="named"/></package></signer>
        <signer signature="0c"><allow-permission name="a.b"/></signer>
        <signer signature="0d"><deny-permission name="android.permission.INTERNET"/></signer>
        </policy>""")
    (system / "permissions.xml").write_text(
        '<manifest xmlns:a="http://schemas.android.com/apk/res/android"><permission '
        'a:name="android.permission.INTERNET" a:protectionLevel="signature"/></manifest>'
    )

    def signed_by(byte):
        certificate.write_bytes(bytes([byte]))
        return plan(app.folder, system, certificate)

    # A module names its own seinfo, which must not select the system's lines.
    app.edit(MAC, '"notes"', '"platform"').edit(SEAPP, "=notes", "=platform")
    app.edit(MANIFEST, ":ads", ":unnamed")
    assert contexts(signed_by(0xFF))["Ads"] == f"u:r:untrusted_app:{LEVEL}"
    app.without_module()
    assert contexts(signed_by(0x0A))["Ads"] == "u:r:platform_app:s0:c512,c768"
    assert [signed_by(byte)["seinfo"] for byte in (0x0B, 0xFF)] == ["named", "default"]
    assert [len(signed_by(byte)["granted"]) for byte in (0x0A, 0x0B)] == [1, 0]
    for byte, line in ((0x0C, 5), (0x0D, 6)):
        assert f"mac_permissions.xml:{line} denies" in refusal(signed_by, byte).reason


def test_check_module_reports_as_text_and_as_json(keel, app, base):
    command = ("policy", "check-module", app.folder, "--base", base)
    assert keel(*command).stdout.startswith(b"org.example.notes: accepted: 5 types")
    line = app.append(CIL, "(type a)")
    result = keel(*command, "--json")
    report = json.loads(result.stdout)
    assert (result.returncode, report["ok"], report["line"]) == (1, False, line)
    assert f"{app.folder / CIL}:{line}: {report['reason']}" in result.stderr.decode()


def test_a_base_that_is_no_image_is_refused():
    assert "keel policy compile" in refusal(checker.check_module, EXAMPLE, EXAMPLE / CIL).reason


def test_pack_repeats_and_leaves_out_hidden_files_and_its_own_output(keel, app, development):
    (app.folder / ".git").write_text("secret")
    (app.folder / "old.kapp").touch()
    result = keel("app", "pack", app.folder, "-o", app.folder / "new.kapp", "--json")
    assert b"DEVELOPMENT" in result.stderr
    assert json.loads(result.stdout)["package"] == PACKAGE
    assert (app.folder / "new.kapp").read_bytes() == package.pack(EXAMPLE, development)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda app, _: (app.folder / "bin/ads").chmod(0o644), "not executable"),
        (lambda app, _: app.edit("bin/ads", "\n", "\r\n"), "CRLF"),
        (lambda app, _: app.edit("bin/ads", "#!", "\ufeff#!"), "BOM"),
        (lambda app, _: (app.folder / "loop").symlink_to("."), "nested deeper"),
        (lambda app, key: (app.folder / "key").symlink_to(key), "signing key"),
        (lambda app, _: app.edit(MANIFEST, PACKAGE, "a.b"), "the app is a.b"),
    ],
)
def test_pack_refuses(app, development, spoil, cause):
    spoil(app, development.key)
    with pytest.raises(KeelError, match=cause):
        package.pack(app.folder, development)


@needs_data
def test_seapps_example_on_android_9(tmp_path):
    source, example = DATA / "aosp-9" / "plat_sepolicy.cil", DATA / "seapp" / "sepolicytestapp"

    def make(made):
        (made.out / "image").write_bytes(compile_policy([source], check_neverallow=False))

    image = cache.entry("android-9", [build.compiler(), source], make, title="compiling") / "image"
    report, module = checker.check_module(example, image)
    assert report["package"] == "com.example.sepolicytestapp"

    (tmp_path / "module").write_bytes(module)
    block = "com_example_sepolicytestapp"
    files = (f"{block}.top_secret_file", f"{block}.unclassified_file", "app_data_file")
    queries = "".join(
        f"u:r:{block}.{domain}:{LEVEL} u:object_r:{file}:{LEVEL} file open read write\n"
        for domain in ("top_secret", "unclassified")
        for file in files
    )
    query = [SOURCE_ROOT / "keel", "policy", "query", image, "--module", tmp_path / "module"]
    answers = subprocess.run(query, input=queries, capture_output=True, text=True, check=True)
    assert [" ".join(sorted(line.split())) for line in answers.stdout.splitlines()] == [
        *("read", "read", "open read write"),
        *("", "read", "open read write"),
    ]

    (tmp_path / "policy").symlink_to(example)
    (tmp_path / MANIFEST).symlink_to(example / MANIFEST)
    assert contexts(plan(tmp_path, android_9(tmp_path))) == {
        "MainActivity": f"u:r:{block}.init:{LEVEL}",
        "TopSecretActivity": f"u:r:{block}.top_secret:{LEVEL}",
        "UnclassifiedActivity": f"u:r:{block}.unclassified:{LEVEL}",
    }


@needs_data
def test_a_real_manifest_under_android_9s_contexts(tmp_path):
    (tmp_path / MANIFEST).symlink_to(KONTALK)
    record = plan(tmp_path, android_9(tmp_path))
    assert (len(record["permissions"]), len(record["components"])) == (25, 35)
    assert set(contexts(record).values()) == {"u:r:untrusted_app_25:s0:c512,c768"}


def test_damaged_files_are_accepted_or_refused_and_nothing_else(app, base, development, tmp_path):
    """KEEL_FUZZ_SEED and KEEL_FUZZ_ROUNDS give a longer run."""
    flags = ["-O1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    flags += ["-Wl,--no-as-needed", *sources.HOST_LIBRARIES]
    files = [SOURCE_ROOT / "tests" / "apps" / "fuzz.c", *sources.readers()]
    fuzz = build.program("app-fuzzer", files, sources.headers(), flags)

    app.edit(CIL, "; The editor", ";").append(
        CIL,
        "(typeattribute one) (typeattribute two) (typeattributeset one (ads two))\n"
        "(typeattributeset two (editor)) (type child) (typebounds ads child)\n"
        '(typetransition one app_data_file file "a" note_file) (allow one two (fd (use)))',
    )
    app.append(FILES, f"notes/(a|b)+/.*\\.txt {NOTE_FILE}")
    (tmp_path / "app.kapp").write_bytes(package.pack(app.folder, development))
    run = [os.environ.get("KEEL_FUZZ_SEED", "1"), os.environ.get("KEEL_FUZZ_ROUNDS", "3000")]
    result = subprocess.run(
        [fuzz, base, tmp_path / "app.kapp", rootfs.POLICY_SOURCES, *run],
        capture_output=True,
        text=True,
        env={"ASAN_OPTIONS": "detect_leaks=0"},
        check=False,
    )
    assert result.returncode == 0, result.stderr
    # Each of the five files, and the package, was both accepted and refused.
    assert re.fullmatch(r"([1-9]\d* [1-9]\d*\n){6}", result.stdout)


@pytest.mark.parametrize("arch", ARCHITECTURES.values(), ids=str)
def test_an_isolated_program_of_either_architecture_must_be_static(app, arch):
    app.edit(MANIFEST, 'android:process=":ads"', 'android:isolatedProcess="true"')
    link = [arch.cc, "-nostdlib", "-Wl,-e0", "-x", "assembler", "-o", app.folder / "bin/ads", "-"]
    subprocess.run([*link, "-static"], input=b"nop\n", check=True)
    checker.run("app", app.folder)
    subprocess.run([*link, "-pie"], input=b"nop\n", check=True)
    with pytest.raises(checker.RefusedError, match="-static"):
        checker.run("app", app.folder)
