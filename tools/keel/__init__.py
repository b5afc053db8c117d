# SPDX-License-Identifier: BSD-3-Clause
"""Host tools for Keel, a small security monitor under Linux."""

__version__ = "0.1.0"
