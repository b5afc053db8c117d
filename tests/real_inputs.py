# SPDX-License-Identifier: BSD-3-Clause
"""Other people's policies and manifests, which are kept beside the checkout."""

import pytest

from keel.paths import SOURCE_ROOT

DATA = SOURCE_ROOT.parent / "shared" / "data"
KONTALK = DATA / "manifests" / "kontalk-4.2.0.AndroidManifest.xml"
KONTALK_OVERLAY = SOURCE_ROOT / "userspace" / "examples" / "kontalk" / "AndroidManifest.overlay.xml"
ANDROID_9 = DATA / "manifests" / "android9-framework.AndroidManifest.xml"

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")
