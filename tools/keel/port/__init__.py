# SPDX-License-Identifier: BSD-3-Clause
"""Bringing Keel to another board: a draft of its description, checks, and boots."""
