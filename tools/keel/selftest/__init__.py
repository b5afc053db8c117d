# SPDX-License-Identifier: BSD-3-Clause
"""Attempts to break each rule, each beside its control. docs/selftest.md says what they show."""
