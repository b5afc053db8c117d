# SPDX-License-Identifier: BSD-3-Clause
"""Upstream parts, fetched from the host's Debian mirror by an apt that leaves the host alone."""

import os
import re
import shlex
import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from keel import cache, process
from keel.architecture import ARM64, Architecture
from keel.errors import KeelError
from keel.paths import SOURCE_ROOT

PINS = SOURCE_ROOT / "firmware" / "pins.toml"
PINS_VERSION = 1
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
APT_HELPER = "/usr/lib/apt/apt-helper"
_HOST_SUITES = ("bookworm", "trixie", "stable", "oldstable")
_MIRROR_REMEDY = (
    "check the network and try again, or set KEEL_MIRROR to the URL of another Debian mirror"
)


@dataclass(frozen=True)
class Pin:
    """One table of pins.toml."""

    suite: str
    packages: tuple[str, ...]
    release: str = ""  # the upstream release of the first package
    source: bool = False
    flat: bool = field(default=False, repr=False)  # follows from the rest, so not in a cache key


@dataclass(frozen=True)
class Archive:
    """A file that the mirror's signed index lists."""

    uri: str
    name: str
    checksum: str

    @property
    def package(self) -> str:
        return self.name.partition("_")[0]

    @property
    def version(self) -> str:
        return unquote(re.sub(r"\.orig\.tar\.\w+$", "", self.name).split("_")[1])


def load_pin(part: str) -> Pin:
    try:
        pins = tomllib.loads(PINS.read_text(encoding="utf-8-sig"))
        if pins["version"] != PINS_VERSION:
            raise ValueError(f"its version is not {PINS_VERSION}")
        return Pin(**pins[part] | {"packages": tuple(pins[part]["packages"])})
    except (KeyError, TypeError, ValueError) as error:
        raise KeelError(
            f"{PINS} has no usable [{part}]: {error}", "correct it; its first lines give the keys"
        ) from error


def is_release(version: str, release: str) -> bool:
    """Whether a Debian version packages the given upstream release, or a point release of it."""
    return re.match(rf"(\d+:)?{re.escape(release)}($|[.+-])", version) is not None


def unpacked(part: str, arch: Architecture = ARM64) -> Path:
    """The cache entry with the files of a part of pins.toml, under `root/`.

    Its manifest has the exact versions and hashes. The mirror is asked only the first time.
    Leave out `arch` only for a part that is the same everywhere, such as source.
    """
    pin = load_pin(part)

    def make(build: cache.Build) -> None:
        archives = _resolve(pin, arch, build)
        if pin.release and not is_release(archives[0].version, pin.release):
            raise KeelError(
                f"{pin.suite} has {archives[0].package} {archives[0].version}, "
                f"but Keel is pinned to {pin.release}",
                f"change the release of [{part}] in {PINS}, then run `make test`",
            )
        tree = build.out / "root"
        tree.mkdir()
        records = []
        for archive in archives:
            file = _download(archive, build)
            if pin.flat:
                build.run(["tar", "-xf", file, "-C", tree, "--no-same-owner"])
            elif pin.source:
                untar(build, file, tree)
            else:
                build.run(["dpkg-deb", "--extract", file, tree])
            records.append(
                {"name": archive.package, "version": archive.version, "sha256": cache.sha256(file)}
            )
        build.manifest.update(suite=pin.suite, packages=records)

    title = f"fetching {part} from Debian {pin.suite}"
    return cache.entry(f"debian-{part}", [repr(pin), arch.debian], make, title=title)


def untar(build: cache.Build, tarball: Path, tree: Path) -> None:
    """Unpack an upstream tarball's one top directory as `tree`."""
    tree.mkdir(exist_ok=True)
    build.run(["tar", "-xf", tarball, "-C", tree, "--strip-components=1", "--no-same-owner"])


def packages(*entries: Path) -> list[object]:
    """The package records of these entries, for the manifest of what is built from them."""
    return [record for path in entries for record in cache.manifest(path)["packages"]]


def _mirrors() -> tuple[str, str | None]:
    """The main archive and, if the host has one, the security archive."""
    if mirror := os.environ.get("KEEL_MIRROR"):
        if not re.fullmatch(r"[a-z+]+:\S+", mirror):
            raise KeelError(f"KEEL_MIRROR is not a URL: {mirror!r}", "correct it or unset it")
        return mirror, None
    listing = process.output(
        ["apt-get", "indextargets", "--no-release-info", "--format", "$(RELEASE) $(REPO_URI)"]
    )
    sources = [line.split() for line in listing.splitlines() if len(line.split()) == 2]
    # A vendor's repository may use Debian's suite names too, so prefer Debian's usual path.
    sources.sort(key=lambda source: not re.search(r"/debian(-security)?(\.list)?/?$", source[1]))
    main = [uri for suite, uri in sources if suite in _HOST_SUITES]
    security = [uri for suite, uri in sources if suite.endswith("-security")]
    if not main:
        raise KeelError(
            "the host's apt sources name no Debian mirror",
            "set KEEL_MIRROR to the URL of a Debian mirror",
        )
    return main[0], next(iter(security), None)


def _network_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}


def _configure(pin: Pin, arch: Architecture, home: Path) -> Path:
    """Write an apt configuration that keeps only the host's proxies and credentials."""
    main, security = _mirrors()
    kind = "deb-src" if pin.source else "deb"
    sources = [(main, pin.suite)] + ([(security, f"{pin.suite}-security")] if security else [])
    (home / "sources.list").write_text(
        "".join(f"{kind} [signed-by={KEYRING}] {uri} {suite} main\n" for uri, suite in sources)
    )
    for name in ("lists/partial", "archives/partial", "empty"):
        (home / name).mkdir(parents=True, exist_ok=True)
    (home / "status").touch()
    settings = {
        "Dir::Etc::sourcelist": home / "sources.list",
        "Dir::Etc::sourceparts": home / "empty",
        "Dir::Etc::preferences": home / "status",
        "Dir::Etc::preferencesparts": home / "empty",
        "Dir::State::lists": home / "lists",
        "Dir::State::status": home / "status",
        "Dir::Cache": home,
        "Dir::Cache::pkgcache": "pkgcache.bin",
        "APT::Architecture": arch.debian,
        "APT::Architectures::": arch.debian,
        "APT::Default-Release": "",
        "APT::Update::Error-Mode": "any",
        "Acquire::Languages": "none",
        "Acquire::Retries": "2",
    }
    cleared = (
        "APT::Architectures",
        "APT::Update",
        "Acquire::Languages",
        "Acquire::IndexTargets::deb::DEP-11",
        "Acquire::IndexTargets::deb::DEP-11-icons-small",
        "Acquire::IndexTargets::deb::DEP-11-icons",
        "Acquire::IndexTargets::deb::Contents-deb",
        "Acquire::IndexTargets::deb-src::Contents-dsc",
    )
    config = home / "apt.conf"
    config.write_text(
        "".join(f"#clear {name};\n" for name in cleared)
        + "".join(f'{name} "{value}";\n' for name, value in settings.items())
    )
    return config


def _resolve(pin: Pin, arch: Architecture, build: cache.Build) -> list[Archive]:
    """The files of a pin, in the order of its packages."""
    name = f"{pin.suite}-{'source' if pin.source else arch.debian}"
    with cache.lock(f"apt-{name}"):
        config = _configure(pin, arch, cache.directory("apt", name))
        apt: process.Argv = ["apt-get", "-c", config]
        build.run([*apt, "update"], env=_network_environment(), remedy=_MIRROR_REMEDY)
        verb = ["source", "--only-source"] if pin.source else ["download"]
        listing = process.output(
            [*apt, *verb, "--print-uris", *pin.packages],
            remedy=f"correct the package names in {PINS}",
        )
    rows = [shlex.split(line) for line in listing.splitlines() if line.startswith("'")]
    archives = [Archive(uri, file, checksum) for uri, file, _size, checksum in rows]
    wanted = {
        archive.package: archive
        for archive in archives
        if re.search(r"\.(deb|orig\.tar\.\w+)$", archive.name)
    }
    if missing := [package for package in pin.packages if package not in wanted]:
        raise KeelError(f"{pin.suite} lists no file for {', '.join(missing)}", _MIRROR_REMEDY)
    return [wanted[package] for package in pin.packages]


def _download(archive: Archive, build: cache.Build) -> Path:
    """Fetch a file, which apt checks against the signed index, unless it is already here."""
    kept = cache.directory("downloads") / archive.name
    if kept.exists() and archive.checksum == f"SHA256:{cache.sha256(kept)}":
        return kept
    partial = build.scratch / archive.name
    build.run(
        [APT_HELPER, "download-file", archive.uri, partial, archive.checksum],
        env=_network_environment(),
        remedy=f"the mirror did not supply {archive.name}: {_MIRROR_REMEDY}",
    )
    return partial.rename(kept)
