# SPDX-License-Identifier: BSD-3-Clause
"""`make mutate`, but for the gate's mutants, which test_gate_mutants.py has."""

import os
import subprocess
import sys

from keel.paths import SOURCE_ROOT


def test_a_test_fails_without_any_one_rule_check():
    paths = {"PYTHONPATH": f"{SOURCE_ROOT}/tools:{SOURCE_ROOT}/tests"}
    subprocess.run([sys.executable, "-m", "mutation"], env=os.environ | paths, check=True)
