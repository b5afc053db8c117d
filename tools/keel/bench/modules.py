# SPDX-License-Identifier: BSD-3-Clause
"""The modules and the apps that bench/modules.c installs."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from keel import cache, rootfs
from keel.apps import package, signer
from keel.architecture import Architecture
from keel.bench.workload import SOURCES
from keel.cpio import Archive
from keel.programs import Program, build_layer

APPS = 100  # with the largest module; one more has none
_LONE_PACKAGE = "bench.module"
_MACROS = SOURCES / "app_macros.cil"
_MAIN = Program("/bench/main", (SOURCES / "empty.c",), ("-s", "-Wl,-z,max-page-size=4096"))


@dataclass(frozen=True)
class Module:
    """Every domain may read every file type, and one of them may change it."""

    package: str
    domains: int
    types: int

    @property
    def block(self) -> str:
        return self.package.replace(".", "_")

    def cil(self, *, for_secilc: bool = False) -> str:
        """secilc needs each domain's tmpfs type spelt out, as SEApp's installer does for it."""
        domains = [f"domain{number}" for number in range(self.domains)]
        lines = ["(typeattribute domains)", f"(typeattributeset domains ({' '.join(domains)}))"]
        for domain in domains:
            lines += [f"(type {domain})", f"(typebounds untrusted_app {domain})"]
            if for_secilc:
                lines.append(f"(type {domain}_tmpfs)")
            arguments = f"{domain} {domain}_tmpfs" if for_secilc else domain
            lines.append(f"(call md_untrusteddomain ({arguments}))")
        for number in range(self.types):
            name, owner = f"files{number}", domains[number % self.domains]
            lines += [
                f"(type {name})",
                f"(typebounds app_data_file {name})",
                f"(call mt_appdatafile ({name}))",
                f"(allow domains {name} (file (getattr open read)))",
                f"(allow {owner} {name} (file (create write append rename unlink)))",
                f"(allow {owner} {name} (dir (search write add_name remove_name)))",
            ]
        return "\n\t".join([f"(block {self.block}", *lines]) + "\n)\n"

    def files(self) -> dict[str, str]:
        processes = [self.package, *(f"{self.package}:p{n}" for n in range(1, self.domains))]
        return {
            "sepolicy.cil": self.cil(),
            "file_contexts": ".* u:object_r:app_data_file:s0\n"
            + "".join(
                f"files/{n}(/.*)? u:object_r:{self.block}.files{n}:s0\n" for n in range(self.types)
            ),
            "seapp_contexts": "".join(
                f"user=_app seinfo=bench name={name} domain={self.block}.domain{n} levelFrom=all\n"
                for n, name in enumerate(processes)
            ),
            "mac_permissions.xml": f'<policy><signer signature="@SELF">'
            f'<package name="{self.package}"><seinfo value="bench"/></package>'
            "</signer></policy>\n",
        }


SIZES = {"small": (1, 1), "medium": (10, 25), "large": (20, 100)}  # SEApp's: domains and types


def _write_app(folder: Path, name: str, main: Path, module: Module | None) -> None:
    files = {f"policy/{file}": text for file, text in (module.files() if module else {}).items()}
    files["AndroidManifest.xml"] = (
        '<manifest xmlns:android="http://schemas.android.com/apk/res/android" '
        f'package="{name}" android:versionCode="1"><application>'
        '<activity android:name=".Main"/></application></manifest>\n'
    )
    for file, text in files.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(text)
    (folder / "bin").mkdir()
    shutil.copy(main, folder / "bin/main")


def layer(arch: Architecture) -> Path:
    main = build_layer(arch, "bench-app", [_MAIN]).with_name("main")
    base = [*sorted(rootfs.POLICY_SOURCES.glob("*.cil")), _MACROS]
    key = signer.development()

    def make(build: cache.Build) -> None:
        archive = Archive()
        archive.add_bytes("/bench/base.cil", b"".join(path.read_bytes() for path in base))
        for size, counts in SIZES.items():
            module = Module(_LONE_PACKAGE, *counts)
            archive.add_bytes(f"/bench/{size}.cil", module.cil(for_secilc=True).encode())
            for file, text in module.files().items():
                archive.add_bytes(f"/bench/{size}/{file}", text.encode())
        for number in range(1, APPS + 2):
            name = f"bench.app{number:03}"
            folder = build.scratch / name
            _write_app(
                folder, name, main, Module(name, *SIZES["large"]) if number <= APPS else None
            )
            archive.add_bytes(f"/bench/apps/{number:03}.kapp", package.pack(folder, key))
        archive.write(build.out / rootfs.LAYER)

    inputs: list[cache.Input] = [Path(__file__), Path(package.__file__), key.certificate]
    inputs += [main, *base]
    title = "packing the benchmark's apps"
    return cache.entry(f"layer-bench-apps-{arch}", inputs, make, title=title) / rootfs.LAYER
