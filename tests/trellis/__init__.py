# SPDX-License-Identifier: BSD-3-Clause
"""Programs that test keel cc and its runtime."""
