# SPDX-License-Identifier: BSD-3-Clause
"""Drives the gate through QEMU's gdb stub. docs/gate.md describes the method."""
