# SPDX-License-Identifier: BSD-3-Clause
"""keel cc: the compiler driver, and the link step that infers and lays out levels.

Python starts once for each file compiled and once more for each link. So driver.py, link.py and
what they import keep to the few modules of the standard library that load at no cost.
"""
