# SPDX-License-Identifier: BSD-3-Clause
"""A bill of materials, in SPDX 2.3's JSON form."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from urllib.parse import quote

from keel import __version__, debian
from keel.board import Board


@dataclass(frozen=True)
class Material:
    name: str
    use: str
    licence: str  # as its upstream declares it
    package: str
    version: str
    sha256: str  # of Debian's file
    in_monitor: bool


def list_materials(board: Board) -> list[Material]:
    parts = [
        ("BearSSL", "bearssl", "MIT", "SHA-256 and ECDSA in the monitor", True),
        ("libfdt", "linux", "GPL-2.0-or-later OR BSD-2-Clause", "the monitor's boot", True),
        ("Linux", "linux", "GPL-2.0-only", "the kernel, trusted until the lock", False),
    ]
    if board.firmware:
        parts.append(("TF-A", "tf-a", "BSD-3-Clause", "secure firmware", False))
        parts.append(("U-Boot", "u-boot", "GPL-2.0-or-later", "the boot loader", False))
        if board.firmware.optee:
            parts.append(("OP-TEE", "optee", "BSD-2-Clause", "the secure world", False))
    materials = []
    for name, pin, licence, use, in_monitor in parts:
        record = debian.packages(debian.unpacked(pin))[0]
        assert isinstance(record, dict)
        package, version, sha256 = (record[key] for key in ("name", "version", "sha256"))
        materials.append(Material(name, use, licence, package, version, sha256, in_monitor))
    return materials


def _package(name: str, version: str, licence: str, sha256: str) -> dict[str, object]:
    return {
        "SPDXID": f"SPDXRef-{name}",
        "name": name,
        "versionInfo": version,
        "downloadLocation": "NOASSERTION",
        "filesAnalyzed": False,
        "licenseDeclared": licence,
        "checksums": [{"algorithm": "SHA256", "checksumValue": sha256}],
    }


def _relationship(element: str, kind: str, other: str) -> dict[str, str]:
    return {
        "spdxElementId": f"SPDXRef-{element}",
        "relationshipType": kind,
        "relatedSpdxElement": f"SPDXRef-{other}",
    }


def as_spdx(title: str, monitor_sha256: str, materials: Iterable[Material]) -> dict[str, object]:
    epoch = os.environ.get("SOURCE_DATE_EPOCH", "")
    created = datetime.fromtimestamp(int(epoch), UTC) if epoch.isdecimal() else datetime.now(UTC)
    packages = [_package("keel-monitor", __version__, "BSD-3-Clause", monitor_sha256)]
    relationships = [_relationship("DOCUMENT", "DESCRIBES", "keel-monitor")]
    for material in materials:
        locator = f"pkg:deb/debian/{material.package}@{quote(material.version)}"
        reference = {"referenceCategory": "PACKAGE-MANAGER", "referenceType": "purl"}
        packages.append(
            _package(material.name, material.version, material.licence, material.sha256)
            | {"summary": material.use, "externalRefs": [reference | {"referenceLocator": locator}]}
        )
        kind = "STATIC_LINK" if material.in_monitor else "DEPENDS_ON"
        relationships.append(_relationship("keel-monitor", kind, material.name))
    return {
        "spdxVersion": "SPDX-2.3",
        "dataLicense": "CC0-1.0",
        "SPDXID": "SPDXRef-DOCUMENT",
        "name": title,
        "documentNamespace": f"urn:keel:spdx:{quote(title)}:{monitor_sha256}",
        "creationInfo": {
            "created": f"{created:%Y-%m-%dT%H:%M:%SZ}",
            "creators": [f"Tool: keel-{__version__}"],
        },
        "packages": packages,
        "relationships": relationships,
    }
