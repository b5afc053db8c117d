# SPDX-License-Identifier: BSD-3-Clause
import pytest

from keel.bench.suite import require_clean_run
from keel.errors import KeelError

CLEAN = "mode el2\nlocked 1\ndisabled_checks 0\nrefusals 0\n"


@pytest.mark.parametrize(
    ("output", "mode"),
    [(CLEAN, "el1"), (CLEAN, "off"), ("", "el2"), (CLEAN.replace("als 0", "als 1"), "el2")],
)
def test_figures_are_void_unless_the_mode_ran_cleanly(output, mode):
    require_clean_run(CLEAN, "el2")
    with pytest.raises(KeelError, match="void"):
        require_clean_run(output, mode)
