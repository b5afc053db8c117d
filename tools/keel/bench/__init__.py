# SPDX-License-Identifier: BSD-3-Clause
"""Counts instructions under Keel and under the stock kernel. docs/benchmarks.md has the method."""
