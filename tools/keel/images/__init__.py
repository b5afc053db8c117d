# SPDX-License-Identifier: BSD-3-Clause
"""The files of a board's bundle, each kind in a module of its own."""
