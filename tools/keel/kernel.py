# SPDX-License-Identifier: BSD-3-Clause
"""Each architecture's kernels, built from one source: stock or Keel's, test or release."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from keel import cache, debian, hooks, toolchain
from keel.architecture import ARM64, Architecture
from keel.errors import KeelError
from keel.paths import SOURCE_ROOT

_CONFIGS = SOURCE_ROOT / "kernel-hooks" / "config"
_MAKE_VARIABLES = (
    "KBUILD_BUILD_TIMESTAMP=Wed Jan  1 00:00:00 UTC 2020",
    "KBUILD_BUILD_USER=keel",
    "KBUILD_BUILD_HOST=keel",
    "KBUILD_BUILD_VERSION=1",
)
_RESULTS = ("arch/{}/boot/Image", "vmlinux", "System.map", ".config")
TEST_MODULE = Path("security/keel/selftest/keel_selftest_module.ko")
TEST_IMPORTER = TEST_MODULE.with_name("keel_selftest_importer.ko")


@dataclass(frozen=True)
class Variant:
    keel: bool
    testing: bool
    architecture: Architecture = ARM64
    unbatched: bool = False  # two files differ, so it shares its name and objects with Keel's
    pkvm: bool = False  # a stock kernel that puts pKVM under itself

    @property
    def name(self) -> str:
        name = "keel" if self.keel else "pkvm" if self.pkvm else "stock"
        name += "-test" if self.testing else ""
        return name if self.architecture == ARM64 else f"{name}-{self.architecture}"

    @property
    def has_all_edits(self) -> bool:
        """arm64's stock kernel has them too, and so shows that CONFIG_KEEL=n disables them."""
        return self.keel or (self.architecture == ARM64 and not self.pkvm)

    def config(self) -> str:
        """The options to set over allnoconfig."""
        options = _fragment("common") | _fragment(self.architecture.linux)
        options |= {"CONFIG_KEEL": "y" if self.keel else "n", "CONFIG_KEEL_SELFTEST": "n"}
        if self.testing:
            options |= _fragment("testing")
        if self.unbatched:
            options["CONFIG_KEEL_UNBATCHED"] = "y"
        if self.pkvm:
            options |= _fragment("pkvm")
        return "".join(f"{name}={value}\n" for name, value in options.items())


@dataclass(frozen=True)
class Kernel:
    """A finished build. Its directory's name identifies it, and suits a cache key."""

    directory: Path

    @property
    def image(self) -> Path:
        return self.directory / "Image"

    @property
    def vmlinux(self) -> Path:
        return self.directory / "vmlinux"

    @property
    def config(self) -> Path:
        return self.directory / ".config"


@dataclass(frozen=True)
class Workspace:
    """The source tree with the hooks attached, and one variant's O= directory."""

    tree: Path
    objects: Path
    architecture: Architecture

    def make(self, *arguments: str) -> list[str]:
        """The command line for these make targets and variables."""
        place = ["-C", str(self.tree), f"O={self.objects}"]
        target = [
            f"ARCH={self.architecture.linux}",
            f"CROSS_COMPILE={self.architecture.cross_compile}",
        ]
        return ["make", toolchain.make_jobs(), *place, *target, *_MAKE_VARIABLES, *arguments]


def built_with(image: Path, file: Path) -> Path | None:
    """A file of the same build: beside the Image, or where `make` left it, at `file`."""
    image = image.resolve()
    places = [image.with_name(file.name), *(top / file for top in image.parents[3:4])]
    return next((place for place in places if place.is_file()), None)


def parse_config(text: str) -> dict[str, str]:
    options = {}
    for line in map(str.strip, text.splitlines()):
        if match := re.fullmatch(r"(CONFIG_\w+)=(.*)", line):
            options[match[1]] = match[2]
        elif match := re.fullmatch(r"# (CONFIG_\w+) is not set", line):
            options[match[1]] = "n"
    return options


def _fragment(name: str) -> dict[str, str]:
    return parse_config((_CONFIGS / f"{name}.config").read_text(encoding="utf-8-sig"))


def verify_config(requested: str, actual: str) -> None:
    """Kconfig drops an option in silence when it is unknown or its dependencies are unmet."""
    result = parse_config(actual)
    wrong = [
        f"{name} is {result.get(name, 'n')}, not {value}"
        for name, value in parse_config(requested).items()
        if result.get(name, "n") != value
    ]
    if wrong:
        raise KeelError(
            f"the kernel's configuration is not the one requested: {'; '.join(wrong)}",
            f"check each option's spelling, and add what it depends on to a file in {_CONFIGS}",
        )


def _source_entry() -> Path:
    package = debian.unpacked("linux")

    def make(build: cache.Build) -> None:
        (tarball,) = (package / "root/usr/src").glob("linux-source-*.tar.*")
        debian.untar(build, tarball, build.out / "linux")
        build.manifest["packages"] = debian.packages(package)

    return cache.entry("linux-source", [package / cache.MANIFEST], make, title="unpacking Linux")


def kernel_source() -> Path:
    """Debian's kernel tree, as shipped. Never write to it."""
    return _source_entry() / "linux"


def build_kernel(variant: Variant) -> Kernel:
    source = _source_entry()
    compiler = toolchain.version(variant.architecture.cross_compile)

    def make(build: cache.Build) -> None:
        objects = _compile(variant, source, build).objects
        for result in _RESULTS:
            shutil.copy(objects / result.format(variant.architecture.linux), build.out)
        for module in (TEST_MODULE, TEST_IMPORTER) if variant.testing else ():
            shutil.copy(objects / module, build.out)
        build.manifest.update(
            variant=variant.name,
            compiler=compiler,
            packages=debian.packages(source),
            image_sha256=cache.sha256(build.out / "Image"),
        )

    inputs: list[cache.Input] = [source.name, compiler, variant.config(), *_MAKE_VARIABLES]
    files, _ = hooks.plan(
        source / "linux", variant.architecture.linux, stock=not variant.has_all_edits
    )
    for name in sorted(files):
        inputs += [str(name), files[name]]
    title = f"building the {variant.name} kernel (a few minutes, the first time)"
    return Kernel(cache.entry(f"kernel-{variant.name}", inputs, make, title=title))


def build_modules(variant: Variant, folder: Path) -> list[Path]:
    """Compiles a folder's modules in place, against the objects of Keel's own kernel."""
    folder = folder.resolve()
    if not any((folder / name).is_file() for name in ("Kbuild", "Makefile")):
        raise KeelError(f"{folder} has no Kbuild or Makefile", "write `obj-m += NAME.o` in Kbuild")
    if not re.fullmatch(r"[\w/.+@-]+", str(folder)):
        raise KeelError(
            f"Linux's build cannot take the path {folder}", "use one without spaces or punctuation"
        )
    source = _source_entry()
    with cache.unkept(f"kernel-{variant.name}", title="building the modules") as build:
        space = _compile(variant, source, build)
        build.run(space.make(f"M={folder}", "modules"), remedy="correct the error above")
    return sorted(folder.rglob("*.ko"))


def _compile(variant: Variant, source: Path, build: cache.Build) -> Workspace:
    """Bring a variant's O= directory up to date. The lock on its cache entry guards that too."""
    home = cache.directory("work", source.name, variant.name)
    space = Workspace(home / "linux", home / "objects", variant.architecture)
    if not space.tree.exists():
        _link_tree(build, source / "linux", space.tree)
    hooks.install(space.tree, variant.architecture.linux, stock=not variant.has_all_edits)

    requested = build.scratch / "requested.config"
    requested.write_text(variant.config())
    build.run(space.make(f"KCONFIG_ALLCONFIG={requested}", "allnoconfig"))
    verify_config(requested.read_text(), (space.objects / ".config").read_text())
    build.run(space.make("Image", "modules"))
    return space


def _link_tree(build: cache.Build, source: Path, destination: Path) -> None:
    """Copy a tree as hard links, so that it appears whole or not at all."""
    partial = build.scratch / "copy"
    build.run(["cp", "--archive", "--link", source, partial])
    partial.rename(destination)
