# SPDX-License-Identifier: BSD-3-Clause
"""SELinux policy: compiling it to an image, and asking the monitor's engine about it."""

from keel.policy.compiler import compile_policy
from keel.policy.image import binary_policy

__all__ = ["binary_policy", "compile_policy"]
