# SPDX-License-Identifier: BSD-3-Clause
"""Where Keel's own sources are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

# An installed package carries the sources that it builds; in a checkout they lie above it.
SOURCE_ROOT = _PACKAGE / "source" if (_PACKAGE / "source").is_dir() else _PACKAGE.parents[1]
