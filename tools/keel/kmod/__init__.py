# SPDX-License-Identifier: BSD-3-Clause
"""Prepares kernel modules for the monitor. docs/kernel-modules.md has the format."""
